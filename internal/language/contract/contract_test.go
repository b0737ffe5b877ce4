package contract

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

const full = `apiVersion: v1
kind: DataContract
metadata:
  id: urn:orders
  name: shop.orders
  version: 1.10.0
  status: deprecated
  deprecation: {since: 2026-11-01, reason: split, replacement: shop.sales}
  changelog:
    - 1.10.0: add tags
    - {version: 1.0.0, changes: [first, second]}
spec:
  producer: order-service
  owner: checkout
  format: iceberg
  consumers:
    - analytics
    - {name: fraud, owner: risk, reads: [address.zip], streaming: true}
  schema:
    fields:
      - {name: id, type: bigint, required: true, doc: Unique per order}
      - {name: at, type: timestamptz, required: false}
      - {name: amount, type: "decimal(9,2)", aliases: [betrag], default: 0}
      - {name: address, type: "struct<city: string, zip: string>"}
      - name: items
        type: array
        fields:
          - {name: qty, type: int}
      - name: tags
        description: |
          Free text
        type: map
        key: string
        value: {type: string, required: true}
    partition: [days(at), "bucket(8, id)"]
  sla: {max_latency: 5m, min_completeness: 99.9%, ready_by: "6:30", time_zone: Europe/Berlin}
  quality:
    - not_null: id
    - {range: amount, min: 0, max: 1e6}
    - {allowed_keys: tags, keys: [color, no]}
  intents:
    - {retire: address.street, since: 2026-11-01}
`

func decode(file string, data []byte) (*lakeschema.Table, error) {
	root, err := input.DecodeYAML(file, data)
	if err != nil {
		return nil, err
	}
	return Read(root)
}

func parse(t testing.TB, text string) *lakeschema.Table {
	t.Helper()
	table, err := decode("c.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return table
}

// same compares every part of a type but its positions; Type.Equal would leave out comments.
var same = cmp.Options{
	cmpopts.IgnoreTypes(lakeschema.Position{}, map[string]lakeschema.Position{}),
	cmp.Transformer("parts", func(t lakeschema.Type) []any { return []any{t.Name(), t.Fields} }),
	cmp.Transformer("text", func(p lakeschema.Path) string { return p.String() }),
}

func flatten(fields []lakeschema.Field) (all []string) {
	for path, f := range lakeschema.Walk(fields) {
		all = append(all, fmt.Sprintf("%s %s %s %q %t %q %q", path, f.Type.Name(), f.Null, f.Doc, f.DocStated, f.Aliases, f.Default))
	}
	return all
}

func TestParse(t *testing.T) {
	table := parse(t, full)
	if diff := cmp.Diff([]string{
		`id long required "Unique per order" true [] ""`,
		`at timestamptz optional "" false [] ""`,
		`amount decimal(9,2)  "" false ["betrag"] "0"`,
		`address struct  "" false [] ""`,
		`address.city string  "" false [] ""`,
		`address.zip string  "" false [] ""`,
		`items list  "" false [] ""`,
		`items.element struct  "" false [] ""`,
		`items.element.qty int  "" false [] ""`,
		`tags map  "Free text" true [] ""`,
		`tags.key string required "" false [] ""`,
		`tags.value string required "" false [] ""`,
	}, flatten(table.Fields)); diff != "" {
		t.Error(diff)
	}
	day := time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)
	if diff := cmp.Diff(&lakeschema.Contract{
		ID: "urn:orders", Version: "1.10.0", Changelog: "- 1.10.0: add tags\n- 1.0.0: first; second", Producer: "order-service", Owner: "checkout",
		Status: lakeschema.Deprecated, Deprecation: lakeschema.Deprecation{Since: day, Reason: "split", Replacement: "shop.sales"},
		Consumers: []lakeschema.Consumer{{Name: "analytics"}, {Name: "fraud", Owner: "risk", Reads: []lakeschema.Path{{"address", "zip"}}, Streaming: true}},
		SLA:       lakeschema.SLA{MaxLatency: 5 * time.Minute, MinCompleteness: 0.999, ReadyBy: "06:30", TimeZone: "Europe/Berlin"},
		Quality: []lakeschema.QualityRule{
			{Kind: lakeschema.NotNull, Path: lakeschema.Path{"id"}},
			{Kind: lakeschema.Range, Path: lakeschema.Path{"amount"}, Min: "0", Max: "1e6"},
			{Kind: lakeschema.AllowedKeys, Path: lakeschema.Path{"tags"}, Keys: []string{"color", "no"}},
		},
		Intents: []lakeschema.Intent{{Verb: lakeschema.Retire, Path: lakeschema.Path{"address", "street"}, Since: day}},
	}, table.Contract, same); diff != "" {
		t.Error(diff)
	}
	if got := fmt.Sprintln(table.Name, table.Format, table.Partition); got != "shop.orders iceberg [day(at) bucket[8](id)]\n" {
		t.Errorf("got %s", got)
	}
	lines := []int{table.Contract.Keys["metadata.version"].Line, table.Field(lakeschema.Path{"address", "zip"}).Pos.Line, table.Contract.Consumers[1].Pos.Line}
	if !reflect.DeepEqual(lines, []int{6, 24, 18}) {
		t.Errorf("lines %v", lines)
	}
}

func TestParseReadsAFileSavedOnWindows(t *testing.T) {
	saved := []byte{0xff, 0xfe}
	for _, c := range []byte(strings.ReplaceAll(full, "\n", "\r\n")) {
		saved = append(saved, c, 0)
	}
	if !reflect.DeepEqual(parse(t, string(saved)), parse(t, full)) {
		t.Error("it reads differently")
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct{ old, changed, want string }{
		{full, "", `c.yaml: the file needs "spec"; add it, as in spec: {schema: {fields: [...]}}`},
		{"apiVersion: v1", "apiVersion: v3.0.2", `c.yaml:1:13: "apiVersion" cannot be "v3.0.2"; use one of: v1`},
		{"  consumers:", "  consumer:", `c.yaml:16:3: unknown key "consumer" in "spec"; did you mean "consumers"?`},
		{"status: deprecated", "status: active", "c.yaml:8:3: an active contract has a deprecation; add status: deprecated, or remove it"},
		{"- analytics", "- Fraud", `c.yaml:18:7: the consumer "fraud" is repeated from line 17; keep one entry`},
		{"name: at,", "name: ID,", `c.yaml:22:9: the field "ID" is repeated from line 21; rename or remove one, as names match in any case`},
		{"type: bigint, ", "", `c.yaml:21:9: an entry of "fields" needs "type"; add it, as in type: string`},
		{"required: false", "nullable: true", `c.yaml:22:39: there is no key "nullable"; write required: true for a field that is never NULL, else required: false`},
		{`"decimal(9,2)"`, "decimal(9,2)", `c.yaml:23:40: unknown key "2)" in an entry of "fields"; inside { }, put a value that holds a comma in quotes`},
		{"type: array", "type: int", `c.yaml:27:9: "items" has the type "int", which takes no "fields"; use type: struct with fields, type: list with element, or type: map with key and value`},
		{"key: string", "key: {type: string, required: false}", "c.yaml:33:14: a map's key cannot be optional; remove required: false"},
		{"days(at)", "dya(at)", `c.yaml:35:17: unknown partition transform "dya"; did you mean "day"?`},
		{"days(at)", "amonut", `c.yaml:35:17: the partitioning names amonut, which is not a field; did you mean "amount"?`},
		{"days(at)", "items.element.qty", "c.yaml:35:17: cannot partition by items.element.qty; choose a primitive field outside any list or map"},
		{"bucket(8, id)", "bucket(id)", "c.yaml:35:27: bucket needs one number above 0; write it like bucket(8, id)"},
		{"99.9%", "99.9", `c.yaml:36:44: "99.9" is not a share from 0 to 1; write it like 0.999 or 99.9%`},
		{"6:30", "25:00", `c.yaml:36:61: "25:00" is not a time of day; write it like 06:30, with any zone under time_zone`},
		{"Europe/Berlin", "Berlin", `c.yaml:36:80: unknown time zone "Berlin"; use an IANA name such as Europe/Berlin`},
		{"min: 0", "min: 2e6", "c.yaml:39:7: min 2e6 is above max 1e6; swap them"},
		{"street, since: 2026-11-01", "street", `c.yaml:42:7: a retire intent needs "since"; add since: YYYY-MM-DD`},
	} {
		if _, err := decode("c.yaml", []byte(strings.Replace(full, c.old, c.changed, 1))); err == nil || err.Error() != c.want {
			t.Errorf("%s:\n got %v\nwant %s", c.changed, err, c.want)
		}
	}
	_, err := decode("c.yaml", []byte(strings.Replace(full, "bigint", "strng", 1)))
	if err == nil || !strings.HasPrefix(err.Error(), "c.yaml:21:26: ") || !strings.Contains(err.Error(), "did you mean") {
		t.Errorf("an unknown type: %v", err)
	}
}

// Whatever line is lost or whatever value is given the wrong form, the answer is a table or a placed error.
func TestDamagedContractsDoNotPanic(t *testing.T) {
	lines := strings.SplitAfter(full, "\n")
	for i, line := range lines {
		key, _, _ := strings.Cut(line, ":")
		for _, changed := range []string{"", key + ":\n", key + ": []\n", key + ": {}\n", key + ": x\n", key + ": [~, [x]]\n"} {
			text := strings.Join(lines[:i], "") + changed + strings.Join(lines[i+1:], "")
			if _, err := decode("c.yaml", []byte(text)); err != nil && !strings.HasPrefix(err.Error(), "c.yaml:") {
				t.Errorf("line %d as %q: %v", i+1, changed, err)
			}
		}
	}
}

func TestFormatReadsBack(t *testing.T) {
	table := parse(t, full)
	if diff := cmp.Diff(table, parse(t, Format(table)), same); diff != "" {
		t.Error(diff)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		table := &lakeschema.Table{Name: "t", Fields: randomFields(random, 3)}
		if diff := cmp.Diff(flatten(table.Fields), flatten(parse(t, Format(table)).Fields)); diff != "" {
			t.Fatal(Format(table), diff)
		}
	}
}

var awkward = []string{"a", "null", "a.b", "x: y", "größe", "#1", " padded ", "two\nlines\n", "`", `"`, "element", "1.10", "[", " "}

func randomFields(r *rand.Rand, depth int) (fields []lakeschema.Field) {
	for _, i := range r.Perm(len(awkward))[:1+r.IntN(3)] {
		fields = append(fields, randomField(r, awkward[i], depth))
	}
	return fields
}

func randomField(r *rand.Rand, name string, depth int) lakeschema.Field {
	f := lakeschema.Field{Name: name, Null: []lakeschema.Nullability{lakeschema.Unstated, lakeschema.Optional, lakeschema.Required}[r.IntN(3)]}
	if r.IntN(3) == 0 {
		f.Doc, f.DocStated = awkward[r.IntN(len(awkward))], true
	}
	switch n := r.IntN(6); {
	case depth > 0 && n == 0:
		f.Type = lakeschema.StructOf(randomFields(r, depth-1)...)
	case depth > 0 && n == 1:
		f.Type = lakeschema.Type{Kind: lakeschema.List, Fields: []lakeschema.Field{randomField(r, lakeschema.Element, depth-1)}}
	case depth > 0 && n == 2:
		key := randomField(r, lakeschema.Key, depth-1)
		key.Null = lakeschema.Required
		f.Type = lakeschema.Type{Kind: lakeschema.Map, Fields: []lakeschema.Field{key, randomField(r, lakeschema.Value, depth-1)}}
	default:
		f.Type = primitives[r.IntN(len(primitives))]
	}
	return f
}

var primitives = func() []lakeschema.Type {
	all := []lakeschema.Type{lakeschema.DecimalOf(9, 2), {Kind: lakeschema.Fixed, Length: 4}, {Kind: lakeschema.Varchar, Length: 9}, {Kind: lakeschema.Char, Length: 2}, {Kind: lakeschema.Geometry, Params: "srid:4326"}}
	for kind := range strings.FieldsSeq("boolean byte short int long uint8 uint16 uint32 uint64 float16 float double date time timestamp timestamptz timestamp_ns timestamptz_ns interval string uuid binary variant geography unknown") {
		all = append(all, lakeschema.Primitive(lakeschema.Kind(kind)))
	}
	return all
}()

func BenchmarkParse1000Contracts(b *testing.B) {
	b.ReportAllocs()
	data := []byte(full)
	for b.Loop() {
		for range 1000 {
			if _, err := decode("c.yaml", data); err != nil {
				b.Fatal(err)
			}
		}
	}
}

// Whatever is read, Format writes so that it is read again as the same.
func FuzzParse(f *testing.F) {
	f.Add(full)
	f.Add("spec: {schema: {fields: [{name: a, type: 'map<string, array<int>>', doc: ''}], partition: []}}")
	f.Fuzz(func(t *testing.T, text string) {
		table, err := decode("c.yaml", []byte(text))
		if err != nil {
			return
		}
		written := Format(table)
		again, err := decode("c.yaml", []byte(written))
		if err != nil || Format(again) != written || !lakeschema.StructOf(again.Fields...).Equal(lakeschema.StructOf(table.Fields...)) {
			t.Fatalf("%v in\n%s", err, written)
		}
	})
}
