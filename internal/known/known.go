// Package known lists the table formats and the engines by name, for all that reads such a name from
// a user or offers a choice of them. Package source reads the formats, and package ddl knows the engines.
package known

import (
	"slices"

	"lakeplan/internal/sqltext"
)

// Format is a table format.
type Format struct {
	// Name is how files and flags spell it, and Title how a sentence does.
	Name, Title string
	// Plain is set if a table is only a declaration over files.
	Plain bool
	// AfterIntWidens and AfterSwap tell of a fault in some engine's connector for the format, which its
	// readers meet whichever engine runs the plan: once an int column is wider, and once two fields have swapped names.
	AfterIntWidens, AfterSwap string
}

// Formats are all that lakeplan plans for.
var Formats = []Format{
	{
		Name: "iceberg", Title: "Iceberg",
		AfterIntWidens: "Trino 476 fails to filter on a column that was widened from int until the table's next write.",
		AfterSwap:      "Until the drop, Trino 434 judges a filter on the new field by the old one's statistics in a query that reads both, such as SELECT *. Trino 476 does not.",
	},
	{Name: "delta", Title: "Delta"},
	{Name: "hudi", Title: "Hudi"},
	{Name: "parquet", Title: "Parquet", Plain: true},
	{Name: "orc", Title: "ORC", Plain: true},
}

// FormatNamed returns a format, or the zero value if there is none of this name.
func FormatNamed(name string) Format {
	if i := slices.IndexFunc(Formats, func(f Format) bool { return f.Name == name }); i >= 0 {
		return Formats[i]
	}
	return Format{}
}

// FormatNames returns the name of each format.
func FormatNames() []string {
	var names []string
	for _, f := range Formats {
		names = append(names, f.Name)
	}
	return names
}

// Engine is an engine that takes SQL.
type Engine struct {
	Name string
	// Definitions spells CREATE and ALTER, and Queries all else.
	Definitions, Queries sqltext.Dialect
}

// Engines are all that take SQL.
var Engines = []Engine{
	{"spark", sqltext.Spark, sqltext.Spark},
	{"trino", sqltext.Trino, sqltext.Trino},
	{"athena", sqltext.AthenaDDL, sqltext.AthenaDML},
}

// Embedded is the name of the engine inside lakeplan, which takes no SQL.
const Embedded = "embedded"

// EngineNamed returns an engine that takes SQL, or the zero value if there is none of this name.
func EngineNamed(name string) Engine {
	if i := slices.IndexFunc(Engines, func(e Engine) bool { return e.Name == name }); i >= 0 {
		return Engines[i]
	}
	return Engine{}
}

// SQLEngineNames returns the name of each engine that takes SQL.
func SQLEngineNames() []string {
	var names []string
	for _, e := range Engines {
		names = append(names, e.Name)
	}
	return names
}

// EngineNames returns all that a plan can be made for.
func EngineNames() []string { return append(SQLEngineNames(), Embedded) }
