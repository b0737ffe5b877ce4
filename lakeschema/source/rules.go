package source

import (
	"slices"

	catalogrules "lakeplan/internal/catalog/rules"
	"lakeplan/internal/format/formats"
	"lakeplan/internal/language/createtable"
	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
)

// Rules returns a rule for every finding that a reader can make.
func Rules() []lakeschema.Rule {
	return slices.Concat(ownRules, formats.Rules, schemafile.Rules, catalogrules.All)
}

var ownRules = []lakeschema.Rule{
	// Any source.
	{ID: "names-differ-by-case", Severity: lakeschema.Error, Summary: "Two sibling fields differ only by case.",
		Reason: "The formats allow it, but Spark and Trino cannot tell the two apart, and queries fail or read the wrong one.",
		Remedy: "Rename one with a case-sensitive client before planning other changes."},

	// Schema files.
	{ID: ruleAssumed, Severity: lakeschema.Info, Summary: "The current schema comes from a file, so the table's format and history are assumed.",
		Reason: "Earlier names, old partition specs and equality deletes can make a change unsafe, and only the table shows them.",
		Remedy: "Plan against the table itself before running anything."},
	{ID: createtable.RuleDialectGuessed, Severity: lakeschema.Info, Summary: "The meaning of a bare TIMESTAMP rests on a guess of the dialect.",
		Reason: "The word is an instant in Spark, and a time with no zone in Trino and Athena.",
		Remedy: "Name the dialect, or write a type that has one meaning, such as TIMESTAMP_NTZ or timestamp with time zone."},
	{ID: createtable.RuleClauseIgnored, Severity: lakeschema.Warning, Summary: "A column has a clause that plans do not carry.",
		Reason: "The clause is not compared with the table, and no statement in a plan sets it.",
		Remedy: "Set it yourself once the column exists, or take it out."},
}
