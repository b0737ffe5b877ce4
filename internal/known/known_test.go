package known_test

import (
	"os"
	"strings"
	"testing"

	"lakeplan/ddl"
	"lakeplan/internal/known"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
)

// These tests tell whoever adds a line to a list what else it needs.

func wantInSchema(t *testing.T, file, text string) {
	t.Helper()
	schema, err := os.ReadFile("../../docs/schemas/" + file)
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(schema), text) {
		t.Errorf("docs/schemas/%s lacks %s", file, text)
	}
}

func enum(names []string) string { return `["` + strings.Join(names, `", "`) + `"]` }

func TestEveryFormatIsPlannedFor(t *testing.T) {
	for _, f := range known.Formats {
		table, err := source.Assume(&lakeschema.Table{Format: f.Name}, "")
		if err != nil || table.Can.PlainFiles != f.Plain {
			t.Errorf("%s: package source does not take it as listed: %v", f.Name, err)
		}
	}
	wantInSchema(t, "values.schema.json", enum(known.FormatNames()))
}

func TestEveryEngineIsPlannedFor(t *testing.T) {
	if ddl.Embedded != known.Embedded {
		t.Errorf("package ddl calls the embedded engine %s", ddl.Embedded)
	}
	for _, name := range known.EngineNames() {
		if _, err := ddl.Lookup(name); err != nil {
			t.Errorf("%s: package ddl does not have it: %v", name, err)
		}
	}
	for _, e := range ddl.Engines() {
		if known.EngineNamed(e.Name).Name == "" {
			t.Errorf("%s is not in known.Engines", e)
		}
	}
	wantInSchema(t, "lakeplan.schema.json", enum(known.EngineNames()))
	wantInSchema(t, "lakeplan.schema.json", "("+strings.Join(known.SQLEngineNames(), "|")+")@")
	for _, name := range known.SQLEngineNames() {
		wantInSchema(t, "intents.schema.json", `"`+name+`": {`)
	}
}
