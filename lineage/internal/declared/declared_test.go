package declared_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"lakeplan/internal/language"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/sources"
)

const schema = `
metadata: {name: lake.shop.orders}
spec:
  schema:
    fields:
      - {name: id, type: long}
      - {name: address, type: "struct<city: string, street: string, zip: string>"}
      - {name: items, type: "array<struct<qty: int>>"}
`

func load(t *testing.T, contractText string, files map[string]string) (*lineage.Usage, error) {
	t.Helper()
	table, err := language.Parse("orders.yaml", []byte(contractText), language.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	var paths []string
	for name, text := range files {
		paths = []string{"."}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	target := lineage.TargetOf(nil, table)
	target.Location = "s3://lake/orders"
	usages, err := sources.Load(t.Context(), paths, []lineage.Target{target}, sources.Options{})
	if err != nil {
		return nil, err
	}
	return usages[0], nil
}

var zip = lakeschema.Path{"address", "zip"}

// Another consumer covers the table, so whatever is missed here shows as a false clear.
func TestVerdictBesideACoveringConsumer(t *testing.T) {
	for entry, want := range map[string]lineage.Verdict{
		"reads: {shop.orders: [address.city, 'items[].qty']}": lineage.Clear,
		"reads: {shop.returns: [address.zip]}":                lineage.Clear,
		"reads: {archive.orders: ['*']}":                      lineage.Clear,
		"reads: {shop.order: [id]}":                           lineage.Clear,
		"reads: {shop.orders: [address_v2.zip]}":              lineage.Clear,
		"reads: {shop.orders: [address.zip]}":                 lineage.Readers,
		"reads: {SHOP.ORDERS: Address.ZIP}":                   lineage.Readers,
		"reads: {orders: [address]}":                          lineage.Readers,
		"reads: [{shop.orders: [address.*]}]":                 lineage.Readers,
		"reads: {'s3a://lake/orders/': [address.zip]}":        lineage.Readers,
		"reads: {'*': [address.zip]}":                         lineage.Readers,
		"writes: {shop.orders: [address.zip]}":                lineage.Readers,
		"writes: {shop.orders: '*'}, positional: true":        lineage.Readers,
		"owner: nobody":                                       lineage.Unknown,
		"reads: shop.orders":                                  lineage.Unknown,
		"reads: {shop.orders: []}":                            lineage.Unknown,
		"reads: {shop.orders: }":                              lineage.Unknown,
		"writes: {shop.orders: ['*']}":                        lineage.Unknown,
		"reads: {glue.shop.orders: [address.zip]}":            lineage.Unknown,
		"reads: {shop.orders: [address.zpi]}":                 lineage.Unknown,
		"reads: {shop.orders: [adress.zip]}":                  lineage.Unknown,
		"reads: {shop.orders: [zip]}":                         lineage.Unknown,
		"reads: {shop.orders: 'id, address.zip'}":             lineage.Unknown,
		"reads: {shop.orders: [address_zip]}":                 lineage.Unknown,
		"reads: {shop.order: [address.zip]}":                  lineage.Unknown,
		"reads: {shpo.orders: [address.zip]}":                 lineage.Unknown,
		"reads: {shop_orders: [address.zip]}":                 lineage.Unknown,
		"reads: {shop/orders: [address.zip]}":                 lineage.Unknown,
		"reads: {ordres: ['*']}":                              lineage.Unknown,
		"reads: [shop.orders.address.zip]":                    lineage.Unknown,
		"reads: [orders.address.zip]":                         lineage.Unknown,
		"reads: [address.zip]":                                lineage.Unknown,
	} {
		usage, err := load(t, schema, map[string]string{"teams.yml": "consumers:\n- {name: a, reads: {shop.orders: [id]}}\n- {name: b, " + entry + "}"})
		if got := usage.Verdict(zip); got != want || err != nil {
			t.Errorf("%s: got %s, want %s; %v", entry, got, want, err)
		}
	}
}

func TestOnlyAReadOfTheTableItselfCovers(t *testing.T) {
	for _, entry := range []string{"writes: {shop.orders: [id]}", "reads: {orders: [id]}", "reads: {glue.shop.orders: [id]}", "reads: {shop.order: [id]}", "reads: {'*': [id]}"} {
		usage, err := load(t, schema, map[string]string{"consumers.yaml": "- {name: a, " + entry + "}"})
		if err != nil || usage.Covered() || len(usage.Evidence) != 1 {
			t.Errorf("%s: %+v, %v", entry, usage, err)
		}
	}
}

func TestUsesSayWhoAndWhere(t *testing.T) {
	const text = "consumers:\r\n  - name: fraud\r\n    owner: risk\r\n    streaming: yes\r\n    reads:\r\n      shop.orders:\r\n        - address.zip\r\n      shop.orders_eu: [id]\r\n"
	usage, err := load(t, schema, map[string]string{"consumers.yaml": "\ufeff" + text})
	if err != nil {
		t.Fatal(err)
	}
	at := func(line, column int) lakeschema.Position {
		return lakeschema.Position{File: "consumers.yaml", Line: line, Column: column}
	}
	want := []lineage.Use{
		{Consumer: "fraud", Owner: "risk", Access: lineage.Reads, Path: zip, Streaming: true, Pos: at(7, 11)},
		{
			Consumer: "fraud", Owner: "risk", Access: lineage.Possible, Path: lakeschema.Path{"id"}, Streaming: true, Pos: at(8, 24),
			Reason: "reads shop.orders_eu; did you mean lake.shop.orders? If not, list it under other_tables",
		},
	}
	if !reflect.DeepEqual(usage.Uses, want) {
		t.Errorf("got %+v", usage.Uses)
	}
	usage, err = load(t, schema, map[string]string{"consumers.yaml": text + "other_tables: [shop.orders_eu]"})
	if err != nil || !reflect.DeepEqual(usage.Uses, want[:1]) {
		t.Errorf("with other_tables: %+v, %v", usage, err)
	}
}

func TestAContractsConsumers(t *testing.T) {
	for consumers, want := range map[string]lineage.Verdict{
		"[]":                                 lineage.Unknown,
		"[analytics]":                        lineage.Unknown,
		"[{name: a, reads: [id, '*']}]":      lineage.Unknown,
		"[{name: a, reads: [address.zipp]}]": lineage.Unknown,
		"[{name: a, reads: [address]}]":      lineage.Readers,
		"[{name: a, reads: [address.city]}]": lineage.Clear,
		"[{name: a, reads: id}, b]":          lineage.Unknown,
	} {
		usage, err := load(t, schema+"  consumers: "+consumers, nil)
		if got := usage.Verdict(zip); got != want || err != nil {
			t.Errorf("%s: got %s, want %s; %v", consumers, got, want, err)
		}
	}
}

func TestAMistypedFileInAFolderIsNotPassedOver(t *testing.T) {
	for _, text := range []string{"consumer:\n- b", "Consumers:\n- b", "consumres:\n- {name: b, reads: shop.orders}", "name: b\nreads: shop.orders", "version: 1\nconsumres:\n- {name: b, reads: shop.orders}"} {
		_, err := load(t, schema, map[string]string{"consumers.yaml": "consumers: [a]", "more.yaml": text})
		if err == nil || !strings.HasPrefix(err.Error(), "more.yaml:1:1: unknown key") {
			t.Errorf("%q: %v", text, err)
		}
	}
	others := map[string]string{"consumers.yaml": "consumers: [a]", "orders.yaml": schema + "  consumers: [{name: b, reads: id}]", "consumers.yml": "version: 2\nmodels: []"}
	if _, err := load(t, schema, others); err != nil {
		t.Errorf("a contract or a dbt file was taken for consumers: %v", err)
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"consumers:\n- {name: a, raeds: t}":       `2:13: unknown key "raeds" in an entry of "consumers"; did you mean "reads"?`,
		"consumers:\n- {reads: t}":                `2:3: an entry of "consumers" needs "name"; add it, as in name: fraud-model`,
		"consumers:\n  a: {reads: t}":             `2:3: "consumers" must be a list, not a map of keys; start each entry with "- "`,
		"# to do":                                 " the file is empty; list the consumers, or write consumers: [] if there are none",
		"- a\n- A":                                `2:3: the consumer "A" is repeated from line 1; keep one entry, with all of its tables`,
		"- {name: a, reads: [{table: t}]}":        `1:22: "table" stands where the name of a table belongs; write it like reads: {shop.orders: [address.zip]}`,
		"- name: a\n  reads: shop.a, shop.b":      `2:10: "shop.a, shop.b" is not the name of one table; list each table, like reads: {shop.orders: [address.zip]}`,
		"- name: a\n  reads: shop.*":              `2:10: "shop.*" is not the name of one table; list each table, like reads: {shop.orders: [address.zip]}`,
		"- {name: a, reads: {t: [address.]}}":     "1:25: path \"address.\" has an empty name; write it like address.zip or `a.b`.c",
		"- {name: a, reads: {t: [id], t: [b]}}":   `1:30: the key "t" is repeated from line 1; keep one, or start a new entry with a dash`,
		"- {name: a, reads: {t: {address: zip}}}": `1:24: "t" must be a list, not a map of keys; start each entry with "- "`,
	} {
		if _, err := load(t, schema, map[string]string{"consumers.yaml": text}); err == nil || err.Error() != "consumers.yaml:"+want {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}
