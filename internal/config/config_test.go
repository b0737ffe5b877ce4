package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"lakeplan/lakeschema"
	"lakeplan/planner"
)

const project = `engine: spark
lineage: [queries/, consumers.yaml]
warehouses: ["warehouse/*/*"]
owners:
  Checkout: ["@ada", grace]
  platform: linus
policy:
  cooldown: 14d
  compatibility: backward_transitive
  rules: {no-comment: off}
  approvals: {caution: producer, dangerous: [producer, consumer, platform]}
tables:
  - name: shop.orders
    from: warehouse/shop/orders
    to: schemas/orders.sql
    owner: checkout
    aliases: [legacy.orders]
    lineage_complete: true
    policy: {max_depth: 2, rules: {deep: error}}
    intents:
      - {fill: c, using: "'${KEPT}'"}
  - {name: shop.items, to: items.yaml, engine: Trino@476, format: parquet, declared: items.sql}
environments:
  prod:
    root: s3://${BUCKET}
    catalog: ${CATALOG:-lake}
    policy: {cooldown: 60d}
    tables:
      SHOP.ITEMS: catalog:glue/shop.items
`

func getenv(name string) (string, bool) {
	value, set := map[string]string{"BUCKET": "b", "EMPTY": "", "NESTED": "${BUCKET}: [x"}[name]
	return value, set
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}

func TestParse(t *testing.T) {
	local := filepath.FromSlash
	c, err := Parse(local("repo/lakeplan.yaml"), []byte("\ufeff"+strings.ReplaceAll(project, "\n", "\r\n")), "", nil)
	if err != nil {
		t.Fatal(err)
	}
	orders, items := c.Tables[0], c.Tables[1]
	equal(t, c.Lineage, []string{local("repo/queries"), local("repo/consumers.yaml")})
	equal(t, c.Warehouses, []string{local("repo/warehouse/*/*")})
	equal(t, []string{orders.SQLName, orders.From, orders.To, orders.Engine}, []string{"shop.orders", local("repo/warehouse/shop/orders"), local("repo/schemas/orders.sql"), "spark"})
	equal(t, []string{items.From, items.Declared, items.Engine, items.Format}, []string{"", local("repo/items.sql"), "trino@476", "parquet"})
	equal(t, []any{orders.Aliases, orders.LineageComplete, orders.Intents[0].Using.Text}, []any{[]string{"legacy.orders"}, true, "'${KEPT}'"})
	equal(t, c.Logins(orders.Owner), []string{"ada", "grace"})

	want := DefaultPolicy()
	want.Cooldown, want.Compatibility = 14*24*time.Hour, "BACKWARD_TRANSITIVE"
	want.Severities = map[string]lakeschema.Severity{"no-comment": planner.Off}
	want.Approvals = map[planner.Class][]Role{"caution": {Producer}, "dangerous": {Producer, Consumer, Platform}}
	equal(t, items.Policy, want)
	want.MaxDepth, want.WarnDepth, want.Severities["deep"] = 2, 2, lakeschema.Error
	equal(t, orders.Policy, want)
}

func TestEnvironment(t *testing.T) {
	c, err := Parse(DefaultFile, []byte(project), "prod", getenv)
	if err != nil {
		t.Fatal(err)
	}
	orders, err := c.Table("LAKE.shop.`orders`")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []string{orders.SQLName, orders.From, c.Tables[1].From, c.Warehouses[0]}, []string{"lake.shop.orders", "s3://b/warehouse/shop/orders", "catalog:glue/shop.items", "s3://b/warehouse/*/*"})
	equal(t, []any{orders.Policy.Cooldown, orders.Policy.MaxDepth}, []any{60 * 24 * time.Hour, 2})
	_, err = c.Table("shop.order")
	wantError(t, err, `lakeplan.yaml: there is no table "shop.order"; did you mean "shop.orders"?`)
	_, err = Parse(DefaultFile, []byte(project), "prd", getenv)
	wantError(t, err, `lakeplan.yaml: there is no environment "prd"; did you mean "prod"?`)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || err.Error() != want {
		t.Errorf("\n got %v\nwant %s", err, want)
	}
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{"a${BUCKET}c": "abc", "${EMPTY:-x}${UNSET:-}": "x", "$${BUCKET} $BUCKET": "${BUCKET} $BUCKET", "${NESTED}": "${BUCKET}: [x"} {
		if got, err := expand(text, getenv); got != want || err != nil {
			t.Errorf("%s: %q, %v", text, got, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct{ old, changed, want string }{
		{"lineage:", "linage:", `2:1: unknown key "linage" in the file; did you mean "lineage"?`},
		{"spark", "sprak", `1:9: unknown engine "sprak"; did you mean "spark"?`},
		{"spark", "${EMPTY}", "1:9: the environment variable EMPTY is not set, or is empty; set it, or give a default as in ${EMPTY:-value}"},
		{"spark", "${1}", `1:9: "${1}" is not a variable; write ${NAME} or ${NAME:-default}, or $${ for the text itself`},
		{"/*/*", "/[", `3:14: "warehouse/[" is not a valid pattern; write it like warehouse/*/*`},
		{"platform: linus", "checkout: linus", `6:3: the team "checkout" is listed twice; keep one entry, as names match in any case`},
		{"14d", "14", `8:13: "14" is not a duration; write it like 30d, 12h, 5m or 1h30m`},
		{"cooldown: 14d", "lineage_window: 0d", "8:19: this duration cannot be 0; give one such as 30d"},
		{"cooldown: 14d", "warn_depth: 9", "8:15: warn_depth 9 is above max_depth 5; raise max_depth too"},
		{"backward_transitive", "backwards", `9:18: "compatibility" cannot be "backwards"; did you mean "BACKWARD"?`},
		{"off", "warn", `10:23: "no-comment" cannot be "warn"; use one of: error, warning, info, off`},
		{"caution: producer", "cuation: producer", `11:15: unknown key "cuation" in "approvals"; did you mean "caution"?`},
		{"consumer,", "consumers,", `11:56: an entry of "dangerous" cannot be "consumers"; did you mean "consumer"?`},
		{"    to: schemas/orders.sql\n", "", `13:5: an entry of "tables" needs "to"; add it, as in to: schemas/orders.sql`},
		{"name: shop.items", "name: Shop.Orders", `22:5: the table "Shop.Orders" is repeated from line 13; keep one entry`},
		{"fill: c", "fil: c", `21:10: unknown key "fil" in an entry of "intents"; did you mean "fill"?`},
		// An environment is checked also on the days when it is not chosen.
		{"60d", "soon", `27:24: "soon" is not a duration; write it like 30d, 12h, 5m or 1h30m`},
		{"SHOP.ITEMS", "shop.itmes", `29:7: there is no table "shop.itmes" to override; did you mean "shop.items"?`},
	} {
		_, err := Parse(DefaultFile, []byte(strings.Replace(project, c.old, c.changed, 1)), "", getenv)
		wantError(t, err, "lakeplan.yaml:"+c.want)
	}
}

func TestDamagedConfigurationsDoNotPanic(t *testing.T) {
	lines := strings.SplitAfter(project, "\n")
	for i, line := range lines {
		key, _, _ := strings.Cut(line, ":")
		for _, changed := range []string{"", key + ":\n", key + ": []\n", key + ": {}\n", key + ": x\n", key + ": [~, [x], {}]\n"} {
			text := strings.Join(lines[:i], "") + changed + strings.Join(lines[i+1:], "")
			for _, env := range []string{"", "prod"} {
				if _, err := Parse(DefaultFile, []byte(text), env, getenv); err != nil && !strings.HasPrefix(err.Error(), "lakeplan.yaml:") {
					t.Errorf("line %d as %q: %v", i+1, changed, err)
				}
			}
		}
	}
}

func TestCheckRules(t *testing.T) {
	c, err := Parse(DefaultFile, []byte("policy:\n  rules: {no-coment: off}"), "", nil)
	if err != nil {
		t.Fatal(err)
	}
	wantError(t, c.CheckRules([]lakeschema.Rule{{ID: "no-comment"}}), `lakeplan.yaml:2:11: unknown rule "no-coment"; did you mean "no-comment"?`)
	wantError(t, c.CheckRules([]lakeschema.Rule{{ID: "no-coment"}}), "lakeplan.yaml:2:11: a policy cannot change the rule \"no-coment\"; remove the line, and see `lakeplan rules no-coment` for the way forward")
	equal(t, c.CheckRules([]lakeschema.Rule{{ID: "no-coment", Adjustable: true}}), nil)
}

func TestLoadReadsIntentsFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(DefaultFile, "tables: [{name: t, to: t.sql, intents: i.yaml}]")
	_, err := Load(DefaultFile, "", nil)
	wantError(t, err, "lakeplan.yaml:1:31: cannot read the intents of t: i.yaml: no such file or folder; check the path")
	if errors.Is(err, fs.ErrNotExist) {
		t.Error("a missing intents file passes for a missing configuration")
	}
	write("i.yaml", "- convert: tags")
	c, err := Load(DefaultFile, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, c.Tables[0].Intents[0].Pos, lakeschema.Position{File: "i.yaml", Line: 1, Column: 3})
}

// A configuration is refused with its place, or gives each table a name and a desired schema.
func FuzzParse(f *testing.F) {
	f.Add(project, "")
	f.Add("storage: {s3: {secret: '${SECRET}'}}\ntables: [{from: 'catalog:c/a.b', to: '${DIR:-x}/b.sql'}]\nenvironments: {e: {root: '${DIR}', tables: {a.b: y}}}", "e")
	f.Fuzz(func(t *testing.T, text, env string) {
		c, err := Parse("lakeplan.yaml", []byte(text), env, func(name string) (string, bool) { return "v", name == "DIR" })
		if err != nil {
			if worded, ok := errors.AsType[*lakeschema.InputError](err); !ok || worded.Pos.File == "" {
				t.Fatal(err)
			}
			return
		}
		for _, table := range c.Tables {
			if found, err := c.Table(table.SQLName); table.Name == "" || table.To == "" || found == nil {
				t.Fatalf("%+v: %v", table, err)
			}
		}
	})
}
