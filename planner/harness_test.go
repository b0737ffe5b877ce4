package planner_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"lakeplan/ddl"
	"lakeplan/internal/format/delta"
	"lakeplan/internal/format/hudi"
	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/format/orc"
	"lakeplan/internal/format/parquet"
	"lakeplan/internal/intents"
	"lakeplan/internal/language/createtable"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/planner"
)

var today = time.Date(2027, 3, 1, 9, 0, 0, 0, time.UTC)

// declare reads a column list, which may close its own bracket to add clauses.
func declare(t testing.TB, columns string) *lakeschema.Table {
	t.Helper()
	if !strings.Contains(columns, "PARTITIONED") && !strings.Contains(columns, "USING") {
		columns += ")"
	}
	tables, err := createtable.Parse("want.sql", "CREATE TABLE db.t ("+columns, "spark")
	if err != nil {
		t.Fatal(err)
	}
	return tables[0]
}

// live returns a table as its reader would give it.
func live(declared *lakeschema.Table, format string) *lakeschema.Table {
	table := &lakeschema.Table{
		Name: "db.t", Format: format, Live: true, Location: "/lake/t", Fields: lakeschema.Clone(declared.Fields),
		Partition: declared.Partition, PartitionStated: true,
	}
	switch format {
	case parquet.Format, orc.Format:
		if table.Can, table.Declared = parquet.Capabilities(), true; format == orc.Format {
			table.Can = orc.Capabilities()
		}
		table.Data.FileSchemas = []lakeschema.FileSchema{{Fields: table.Fields}}
	case delta.Format:
		table.Properties, table.Bindings = declared.Properties, declared.Bindings
		delta.Assume(table)
	case hudi.Format:
		table.Properties, table.Version = declared.Properties, 9
		hudi.Assume(table)
	default:
		table.Can, table.Version, table.UUID = iceberg.Capabilities(2, false), 2, "uuid"
	}
	for _, f := range lakeschema.Walk(table.Fields) {
		if f.Null = cmp.Or(f.Null, lakeschema.Optional); table.Can.FieldIDs {
			table.History.LastID++
			f.ID, f.DocStated = table.History.LastID, true
		}
	}
	return remember(table)
}

func remember(table *lakeschema.Table) *lakeschema.Table {
	schemas := slices.Clip(table.History.Schemas)
	table.History.Schemas = append(schemas, lakeschema.SchemaVersion{ID: len(schemas), Fields: table.Fields})
	return table
}

func apply(t testing.TB, table *lakeschema.Table, op lakeschema.Op) *lakeschema.Table {
	t.Helper()
	next, err := lakeschema.Simulate(table, op)
	if err != nil {
		t.Fatal(err)
	}
	if next.Can.FieldIDs && !table.Can.FieldIDs {
		number(next)
	} else if changesSchema(op) {
		remember(next)
	}
	return next
}

// number gives ids to a table that had none, and to its earlier schemas by name, as readers do.
func number(table *lakeschema.Table) {
	ids := map[string]int{}
	numbered := func(fields []lakeschema.Field) []lakeschema.Field {
		fields = lakeschema.Clone(fields)
		for path, f := range lakeschema.Walk(fields) {
			if ids[path.Key()] == 0 && (len(path) == 1 || lakeschema.Find(fields, path.Parent()).Type.Kind == lakeschema.Struct) {
				table.History.LastID++
				ids[path.Key()] = table.History.LastID
			}
			f.ID = ids[path.Key()]
		}
		return fields
	}
	table.Fields, table.History.Schemas = numbered(table.Fields), slices.Clone(table.History.Schemas)
	for i := range table.History.Schemas {
		table.History.Schemas[i].Fields = numbered(table.History.Schemas[i].Fields)
	}
}

func changesSchema(op lakeschema.Op) bool {
	return len(op.Conversions) == 0 && op.Kind != lakeschema.OpProbe && op.Kind != lakeschema.OpCreate
}

func engine(t testing.TB, name string) lakeschema.Engine {
	t.Helper()
	e, err := ddl.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func parseIntents(t testing.TB, lines ...string) []lakeschema.Intent {
	t.Helper()
	if len(lines) == 0 {
		return nil
	}
	list, err := intents.Parse("intents.yaml", []byte("intents:\n- {"+strings.Join(lines, "}\n- {")+"}\n"))
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func covered(uses ...lineage.Use) *lineage.Usage { return &lineage.Usage{Complete: true, Uses: uses} }

func use(consumer string, access lineage.Access, path string) lineage.Use {
	u := lineage.Use{Consumer: consumer, Access: access}
	if path != "" {
		u.Path = strings.Split(path, ".")
	}
	return u
}

func makePlan(t testing.TB, req planner.Request) *planner.Plan {
	t.Helper()
	plan, err := planner.Make(req)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// outline prints a plan's changes, its findings other than advice, and its phases with the rules
// that close them and the conditions that guard them.
func outline(plan *planner.Plan) string {
	var lines, found []string
	for _, c := range plan.Changes {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(c.Kind, c.Path, c.Class, c.Strategy)), " "))
	}
	for _, f := range plan.Findings {
		if !slices.ContainsFunc(planner.Rules(), func(r lakeschema.Rule) bool { return r.ID == f.Rule && r.Group == "Advice" }) {
			found = append(found, f.Rule)
		}
	}
	if len(found) > 0 {
		lines = append(lines, "findings: "+strings.Join(found, " "))
	}
	for _, phase := range plan.Phases {
		line := string(phase.Name)
		var rules, steps []string
		for _, r := range phase.Gate.Reasons {
			rules = append(rules, r.Rule)
		}
		if len(rules) > 0 {
			line += " [" + strings.Join(rules, " ") + "]"
		}
		for _, c := range phase.Guard.Conditions {
			line += " if " + strings.TrimSuffix(string(c.Kind)+"@"+c.Branch, "@")
		}
		for _, step := range phase.Steps {
			steps = append(steps, spellOp(step.Op))
		}
		lines = append(lines, line+": "+strings.Join(steps, "; "))
	}
	return strings.Join(lines, "\n")
}

func spellOp(op lakeschema.Op) string {
	words := []string{string(op.Kind), op.Path.String()}
	if op.Kind == lakeschema.OpRename || op.Kind == lakeschema.OpSetProperty {
		words = append(words, op.Name)
	}
	if op.Place != nil {
		words = append(words, ">"+op.Place.After)
	}
	for _, c := range op.Conversions {
		if op.Table == nil {
			words = append(words, c.To.String()+map[bool]string{true: "?"}[c.OnlyNulls])
		}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
