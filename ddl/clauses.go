package ddl

import (
	"fmt"
	"slices"
	"strings"

	"lakeplan/lakeschema"
)

// column spells a name, its type, and its NOT NULL and comment.
func (e engine) column(name string, f lakeschema.Field, typ lakeschema.Type) (string, error) {
	spelt, err := e.sql.Declaration(typ)
	if err != nil {
		return "", fmt.Errorf("column %s: %w", lakeschema.Path{f.Name}, err)
	}
	return name + " " + spelt + e.constraints(f), nil
}

func (e engine) constraints(f lakeschema.Field) string {
	var text string
	if f.Null == lakeschema.Required {
		text += " NOT NULL"
	}
	if f.Doc != "" {
		text += " COMMENT " + e.sql.String(f.Doc)
	}
	return text
}

// columnList spells fields in brackets, one to a line.
func columnList(fields []lakeschema.Field, write func(lakeschema.Field) (string, error)) (string, error) {
	lines := make([]string, len(fields))
	for i, f := range fields {
		var err error
		if lines[i], err = write(f); err != nil {
			return "", err
		}
	}
	return block(lines), nil
}

func block(lines []string) string { return "(\n  " + strings.Join(lines, ",\n  ") + "\n)" }

func (e engine) place(p *lakeschema.Place) string {
	switch {
	case p == nil:
		return ""
	case p.After == "":
		return " FIRST"
	}
	return " AFTER " + e.sql.Name(p.After)
}

// placeOfMove returns where a field goes. No dialect can say "last", so that becomes "after the last",
// or nil if the field is last already.
func placeOfMove(t *lakeschema.Table, op lakeschema.Op) *lakeschema.Place {
	if op.Place != nil {
		return op.Place
	}
	siblings := t.Fields
	if parent := t.Field(op.Path.Parent()); parent != nil {
		siblings = parent.Type.Fields
	}
	if len(siblings) == 0 || lakeschema.SameName(siblings[len(siblings)-1].Name, op.Path.Last()) {
		return nil
	}
	return &lakeschema.Place{After: siblings[len(siblings)-1].Name}
}

func (e engine) alterTable(t *lakeschema.Table, clauses ...string) []string {
	statements := make([]string, len(clauses))
	for i, clause := range clauses {
		statements[i] = "ALTER TABLE " + e.sql.Table(t.Name) + " " + clause
	}
	return statements
}

// hiveTransform spells a transform as Spark and Athena do, with the width first.
func (e engine) hiveTransform(source lakeschema.Path, transform string) string {
	name, width := splitTransform(transform)
	switch {
	case name == lakeschema.Identity:
		return e.sql.Path(source)
	case width != "":
		return fmt.Sprintf("%s(%s, %s)", name, width, e.sql.Path(source))
	}
	return fmt.Sprintf("%s(%s)", name, e.sql.Path(source))
}

func direction(f lakeschema.SortField) string {
	text := " ASC"
	if f.Descending {
		text = " DESC"
	}
	if f.NullsFirst {
		return text + " NULLS FIRST"
	}
	return text + " NULLS LAST"
}

// inOrder returns how many of want's first fields stand in that order in have.
func inOrder(have, want []lakeschema.PartitionField) int {
	n := 0
	for _, p := range have {
		if n < len(want) && p.Equal(want[n]) {
			n++
		}
	}
	return n
}

// formatVersion is the table property by which Iceberg's format version is asked for.
const formatVersion = "format-version"

// reportedProperties are printed by SHOW CREATE TABLE, but describe a table and cannot be given to a new one.
var reportedProperties = []string{
	"current-snapshot-id", "external", "format", formatVersion, "identifier-fields", "location", "metadata_location",
	"owner", "path", "previous_metadata_location", "provider", "sort-order", "table_type", "transient_lastddltime",
}

// ownProperties returns the properties that a CREATE TABLE in this dialect gave t. Those of another
// dialect, or of a live table, would not mean the same.
func ownProperties(t *lakeschema.Table, dialect string) map[string]string {
	properties := map[string]string{}
	for name, value := range t.Properties {
		if t.Dialect == dialect && !slices.Contains(reportedProperties, strings.ToLower(name)) {
			properties[name] = value
		}
	}
	return properties
}

func mapped[T any](items []T, write func(T) string) []string {
	spelt := make([]string, len(items))
	for i, item := range items {
		spelt[i] = write(item)
	}
	return spelt
}

func joined[T any](items []T, write func(T) string) string {
	return strings.Join(mapped(items, write), ", ")
}
