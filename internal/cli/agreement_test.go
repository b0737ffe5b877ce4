package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/cli"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
)

// shopTables are those that the lineage in testdata/agreement is about.
var shopTables = map[string]string{
	"orders": "order_id bigint, customer_id bigint, total int, note string, coupon string, " +
		"address struct<city: string, zip: string, fax: string>, items array<struct<sku: string, qty: int, gift: boolean>>",
	"customers": "id bigint, name string, profile struct<age: string, lang: string>, contacts array<struct<kind: string, val: string>>",
	"products":  "sku string, price int, note string, dims struct<w: int, h: int>",
	"returns":   "order_id bigint, cause string",
	"stock":     "sku string, shelf string",
	"stocks":    "sku string, ticker string",
}

// alteration is a change of one table's desired schema.
type alteration struct {
	table, path, old, new, intent string
	// users are those of the field, with ? after one that is only possible.
	users string
	// An add upsets only some of them, which are the ones that plan and check name.
	adds   bool
	upsets string
}

func dropping(table, path, text, users string) alteration {
	return alteration{table: table, path: path, old: text, intent: "retire: " + path + ", since: 2026-01-01", users: users}
}

func TestCommandsAgreeOnWhoIsAffected(t *testing.T) {
	const viewers = "session_next.sql? session_start.sql views.sql"
	var (
		note     = dropping("orders", "note", "note string, ", "")
		fax      = dropping("orders", "address.fax", ", fax: string", "faxes stg_orders")
		goodNote = dropping("products", "note", "note string, ", "correlated.sql over_views.sql stale.sql?")
		age      = alteration{table: "customers", path: "profile.age", old: "age: string", new: "age: int", intent: "convert: profile.age, was: string", users: "over_views.sql " + viewers}
		zip      = alteration{table: "orders", path: "address.zip", old: "zip:", new: "postcode:", intent: "rename: address.zip, to: postcode", users: "fraud-model load_returns.sql stg_orders"}
	)
	for name, changes := range map[string][]alteration{
		"drop a column whose name a neighbour has": {note},
		"drop the neighbour's":                     {goodNote},
		"drop a nested field, through dbt":         {fax},
		"drop in a list":                           {dropping("orders", "items.element.gift", ", gift: boolean", "")},
		"drop beside a query that is broken":       {dropping("stock", "shelf", ", shelf string", "stale.sql?")},
		"drop beside a name that is nearly alike":  {dropping("stock", "sku", "sku string, ", "stale.sql stock.sql")},
		"drop what writers fill":                   {dropping("returns", "cause", ", cause string", "load_returns.sql merge_returns.sql union.sql")},
		"rename a nested field":                    {zip},
		"rename a column":                          {{table: "orders", path: "total", old: "total", new: "amount", intent: "rename: total, to: amount", users: "bare_names.sql load_returns.sql"}},
		"retype behind two views":                  {age},
		"retype in a list":                         {{table: "orders", path: "items.element.qty", old: "qty: int", new: "qty: string", intent: "convert: items.element.qty, was: int", users: "cte.sql"}},
		"add a column":                             {{table: "returns", path: "day", old: "cause string", new: "cause string, day date", adds: true, users: "load_returns.sql merge_returns.sql", upsets: "load_returns.sql merge_returns.sql"}},
		"add a nested field":                       {{table: "products", path: "dims.d", old: "h: int", new: "h: int, d: int", adds: true, users: "fraud-model stale.sql?"}},
		"drop in two tables":                       {note, goodNote},
		"rename in one and retype in another":      {zip, age},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, changes)
			whole := map[string]affected{}
			for _, command := range []string{"plan", "check --against main", "check --live", "drift"} {
				whole[command] = s.affected(command)
			}
			for _, c := range changes {
				table := "shop." + c.table
				assert.Equal(t, c.users, s.affected("impact "+c.path+" --table "+table).of(table), "impact")
				for command, all := range whole {
					want := c.users
					if c.adds && command != "drift" {
						want = c.upsets
					}
					assert.Equal(t, want, all.of(table), command)
					assert.Equal(t, want, s.affected(command+" "+table).of(table), "%s %s", command, table)
				}
			}
		})
	}
}

// A table's new schema must not draw a name away from the table beside it.
func TestPullRequestCannotMoveAUseToANeighbour(t *testing.T) {
	const query = "SELECT order_id FROM shop.orders WHERE EXISTS (SELECT 1 FROM shop.%s WHERE coupon = 'x')"
	s := newShop(t, nil)
	s.write("queries/changed.sql", fmt.Sprintf(query, "products"))
	s.write("queries/added.sql", fmt.Sprintf(query, "vouchers"))
	s.commit(1)
	s.alter([]alteration{dropping("orders", "coupon", "coupon string, ", ""), {table: "products", old: "price int", new: "price int, coupon string"}})
	s.write("schemas/vouchers.sql", "CREATE TABLE shop.vouchers (coupon string)")
	s.extend("  - {name: shop.vouchers, to: schemas/vouchers.sql}\n")
	for _, command := range []string{"check --against main", "check --against main shop.orders"} {
		assert.Equal(t, "added.sql changed.sql union.sql", s.affected(command).of("shop.orders"), command)
	}
}

// Offline, an intent that is left after its contract must not make the field seem to be there still.
func TestDroppedFieldOfANeighbourHidesNoUse(t *testing.T) {
	gone := dropping("products", "note", "note string, ", "")
	gone.intent += ", stage: contract"
	s := newShop(t, []alteration{gone})
	s.commit(1)
	s.alter([]alteration{gone, dropping("orders", "note", "note string, ", "")})
	assert.Equal(t, "correlated.sql", s.affected("check --against main").of("shop.orders"))
}

// A retirement under the wrong table must not make the field seem to be that table's.
func TestStrayIntentOfANeighbourHidesNoUse(t *testing.T) {
	stray := alteration{table: "products", old: "price", new: "price", intent: "retire: coupon, since: 2026-01-01"}
	pending := dropping("returns", "order_id", "order_id bigint, ", "")
	s := newShop(t, []alteration{stray, pending})
	s.write("queries/hidden.sql", "SELECT 1 FROM shop.orders WHERE EXISTS (SELECT 1 FROM shop.products WHERE coupon = 'x')")
	s.write("queries/theirs.sql", "SELECT 1 FROM shop.orders WHERE EXISTS (SELECT 1 FROM shop.returns WHERE order_id = 1)")
	s.commit(1)
	s.alter([]alteration{stray, pending, dropping("orders", "coupon", "coupon string, ", "")})
	assert.Contains(t, s.affected("check --against main").of("shop.orders"), "hidden.sql")
	s.alter([]alteration{stray, pending, dropping("orders", "order_id", "order_id bigint, ", "")})
	assert.NotContains(t, s.affected("check --against main").of("shop.orders"), "theirs.sql", "git shows that returns has the field")
}

// Only the lake shows what a neighbour has. Its location may be mistyped, or not mounted.
func TestMissingNeighbourHidesNoUse(t *testing.T) {
	s := newShop(t, []alteration{dropping("orders", "coupon", "coupon string, ", ""), {table: "products", old: "price int", new: "price int, coupon string"}})
	s.write("queries/hidden.sql", "SELECT 1 FROM shop.orders WHERE EXISTS (SELECT 1 FROM shop.products WHERE coupon = 'x')")
	require.NoError(t, os.RemoveAll(filepath.Join(s.dir, "lake", "products")))
	for _, command := range []string{"impact coupon --table shop.orders", "plan", "plan shop.orders", "drift", "drift shop.orders",
		"check --live", "check --live shop.orders", "check --live --against main", "check --live --against main shop.orders"} {
		assert.Contains(t, s.affected(command).of("shop.orders"), "hidden.sql", command)
	}
}

func TestNeighbourThatCannotBeReadIsNamed(t *testing.T) {
	s := newShop(t, []alteration{dropping("orders", "note", "note string, ", "")})
	for _, table := range []string{"products", "stocks"} {
		require.NoError(t, os.Remove(filepath.Join(s.dir, "schemas", table+".sql")))
	}
	out := strings.Join(strings.Fields(s.run(0, "impact", "note", "--table", "shop.orders")), " ")
	assert.Contains(t, out, "correlated.sql")
	assert.Contains(t, out, "shop.products cannot be read")
	assert.NotContains(t, out, "shop.stocks", "no query joins it, so it is not opened")
}

// shop is a git repository with a lake that matches main.
type shop struct{ remoteLake }

func newShop(t *testing.T, changes []alteration) shop {
	s := shop{remoteLake{T: t, dir: t.TempDir()}}
	require.NoError(t, os.CopyFS(s.dir, os.DirFS("testdata/agreement")))
	for table, columns := range shopTables {
		laketest.Iceberg{Schemas: [][]lakeschema.Field{laketest.Fields(t, columns)}}.Write(t, filepath.Join(s.dir, "lake", table))
	}
	s.alter(nil)
	s.commit(2)
	s.alter(changes)
	return s
}

// alter writes the config and the schemas, with these changes.
func (s shop) alter(changes []alteration) {
	config := "lineage: [queries, consumers.yaml, target/manifest.json]\ntables:\n"
	for _, table := range slices.Sorted(maps.Keys(shopTables)) {
		columns, intents := shopTables[table], ""
		for _, c := range changes {
			if c.table != table {
				continue
			}
			require.Equal(s, 1, strings.Count(columns, c.old), c.old)
			if columns = strings.Replace(columns, c.old, c.new, 1); c.intent != "" {
				intents = "{" + c.intent + "}"
			}
		}
		s.write("schemas/"+table+".sql", fmt.Sprintf("CREATE TABLE shop.%s (%s) USING iceberg", table, columns))
		config += fmt.Sprintf("  - {name: shop.%[1]s, from: lake/%[1]s, to: schemas/%[1]s.sql, intents: [%[2]s]}\n", table, intents)
	}
	s.write("lakeplan.yaml", config)
}

// affected has the keys under which each command's JSON names consumers.
type affected struct {
	Table, Name string
	Consumers   []struct{ Name, Use string }
	Tables      []affected
}

func (s shop) affected(command string) (a affected) {
	var out, errs strings.Builder
	cli.Run(s.Context(), append(strings.Fields(command), "--format", "json", "-c", s.dir), &out, &errs)
	require.NoError(s, json.Unmarshal([]byte(out.String()), &a), "%s: %s", command, &errs)
	return a
}

func (a affected) of(table string) string {
	for _, t := range append(a.Tables, a) {
		if t.Table != table && t.Name != table {
			continue
		}
		certain := map[string]bool{}
		for _, c := range t.Consumers {
			certain[c.Name] = certain[c.Name] || c.Use != "possible"
		}
		names := slices.Sorted(maps.Keys(certain))
		for i, name := range names {
			if !certain[name] {
				names[i] += "?"
			}
		}
		return strings.Join(names, " ")
	}
	return "no such table"
}
