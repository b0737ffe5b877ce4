// Package ddltest holds the cases behind the support matrix in docs/engines.md and, under the build
// tag engines, checks them on a running engine: what Fit accepts must work, and what it refuses
// must not.
package ddltest

import (
	"fmt"
	"strings"

	"lakeplan/internal/format/delta"
	"lakeplan/internal/format/hudi"
	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/format/orc"
	"lakeplan/internal/format/parquet"
	"lakeplan/internal/language/createtable"
	"lakeplan/lakeschema"
)

// Case is one cell of the matrix.
type Case struct {
	// Change and Place name its row and its column. A change to the whole table has no place.
	Change, Place string
	// Columns are what it needs in the table. No two cases share one.
	Columns []lakeschema.Field
	Op      lakeschema.Op
}

// place is a column type, with %s for what lies at the end of the path.
type place struct {
	name, wrap string
	path       lakeschema.Path
}

var places = []place{
	{"column", "%s", nil},
	{"struct", "%s", nil},
	{"list", "list<%s>", lakeschema.Path{lakeschema.Element}},
	{"map value", "map<int, %s>", lakeschema.Path{lakeschema.Value}},
	{"map key", "map<%s, int>", lakeschema.Path{lakeschema.Key}},
}

// Type parses a type that is known to be valid.
func Type(text string) lakeschema.Type {
	typ, err := createtable.ParseType(text)
	if err != nil {
		panic(err)
	}
	return typ
}

func field(name, typ string) lakeschema.Field {
	return lakeschema.Field{Name: name, Type: Type(typ), Null: lakeschema.Optional}
}

// A field's first letter says what it holds: a is 1, b is 2, r is 3 and NOT NULL, and x is new.
var fieldChanges = []struct {
	name, target string
	op           lakeschema.Op
}{
	{"add", "x", lakeschema.Op{Kind: lakeschema.OpAdd}},
	{"add at a position", "x", lakeschema.Op{Kind: lakeschema.OpAdd, Place: &lakeschema.Place{}}},
	{"drop", "b", lakeschema.Op{Kind: lakeschema.OpDrop}},
	{"rename", "b", lakeschema.Op{Kind: lakeschema.OpRename}},
	{"widen", "b", lakeschema.Op{Kind: lakeschema.OpWiden, Type: &lakeschema.Type{Kind: lakeschema.Long}}},
	{"move", "b", lakeschema.Op{Kind: lakeschema.OpMove, Place: &lakeschema.Place{}}},
	{"comment", "b", lakeschema.Op{Kind: lakeschema.OpComment, Doc: "it's new"}},
	{"drop NOT NULL", "r", lakeschema.Op{Kind: lakeschema.OpRelax}},
	{"set NOT NULL", "b", lakeschema.Op{Kind: lakeschema.OpRequire}},
}

// FieldCases returns each operation on a field, at each place.
func FieldCases(format string) []Case {
	var cases []Case
	for _, change := range fieldChanges {
		if change.target == "r" && format == parquet.Format {
			continue
		}
		for _, p := range places {
			n := len(cases)
			c := Case{Change: change.name, Place: p.name, Op: change.op}
			if p.name == "column" {
				c.Op.Path = lakeschema.Path{fmt.Sprint(change.target, n)}
				if change.target != "x" {
					c.Columns = []lakeschema.Field{field(c.Op.Path[0], "int")}
				}
			} else {
				inner := "struct<a: int, b: int>"
				if change.target == "r" {
					inner = "struct<a: int, r: int>"
				}
				c.Columns = []lakeschema.Field{field(fmt.Sprint("c", n), fmt.Sprintf(p.wrap, inner))}
				c.Op.Path = lakeschema.Path{c.Columns[0].Name}.Child(p.path...).Child(change.target)
			}
			switch c.Op.Kind {
			case lakeschema.OpAdd:
				added := field(c.Op.Path.Last(), "int")
				c.Op.Field = &added
			case lakeschema.OpRename:
				c.Op.Name = c.Op.Path.Last() + "_new"
			case lakeschema.OpRelax:
				lakeschema.Find(c.Columns, c.Op.Path).Null = lakeschema.Required
			}
			cases = append(cases, c)
		}
	}
	for _, p := range places[2:] {
		column := field(fmt.Sprint("c", len(cases)), fmt.Sprintf(p.wrap, "int"))
		cases = append(cases, Case{"widen the entry itself", p.name, []lakeschema.Field{column}, lakeschema.Op{
			Kind: lakeschema.OpWiden, Path: lakeschema.Path{column.Name}.Child(p.path...), Type: &lakeschema.Type{Kind: lakeschema.Long},
		}})
	}
	return cases
}

// TableCases returns the operations on an Iceberg table as a whole, and the promotions. They run in
// this order, from format version 1.
func TableCases() []Case {
	partition := func(texts ...string) lakeschema.Op {
		op := lakeschema.Op{Kind: lakeschema.OpRepartition}
		for _, text := range texts {
			transform, source, _ := strings.Cut(text, " ")
			op.Partition = append(op.Partition, lakeschema.PartitionField{Source: strings.Split(source, "."), Transform: transform})
		}
		return op
	}
	order := func(transform string, source ...string) lakeschema.Op {
		return lakeschema.Op{Kind: lakeschema.OpSort, Sort: []lakeschema.SortField{{Source: source, Transform: transform, Descending: true}}}
	}
	required := field("r", "int")
	required.Null = lakeschema.Required
	cases := []Case{
		{
			Change:  "upgrade to format version 2",
			Columns: []lakeschema.Field{field("a", "int"), field("b", "int"), required, field("at", "timestamp"), field("s", "struct<a: int>")},
			Op:      lakeschema.Op{Kind: lakeschema.OpSetProperty, Name: "format-version", Value: "2"},
		},
		{Change: "add partition fields", Op: partition("day at", "bucket[4] a")},
		{Change: "replace a partition field", Op: partition("bucket[4] a", "month at")},
		{Change: "reorder partition fields", Op: partition("month at", "bucket[4] a")},
		{Change: "partition by a struct's field", Op: partition("identity s.a", "truncate[10] b")},
		{Change: "remove the partitioning", Op: partition()},
		{Change: "sort by a column", Op: order(lakeschema.Identity, "b")},
		{Change: "sort by a struct's field", Op: order(lakeschema.Identity, "s", "a")},
		{Change: "sort by a transform", Op: order("bucket[4]", "b")},
		{Change: "remove the sort order", Op: lakeschema.Op{Kind: lakeschema.OpSort}},
		{Change: "set identifier fields", Op: lakeschema.Op{Kind: lakeschema.OpIdentify, Identifiers: []lakeschema.Path{{"r"}}}},
	}
	return append(cases, promotions("b", [][2]string{
		{"float", "double"}, {"decimal(9,2)", "decimal(20,2)"}, {"decimal(9,2)", "decimal(12,4)"}, {"long", "int"}, {"int", "double"}, {"int", "string"},
	})...)
}

// Redeclarations returns changes to plain files by a new declaration. Each Op.Table holds the case's
// own columns as they are to be.
func Redeclarations() []Case {
	var cases []Case
	add := func(change, at, from, to string) {
		name := fmt.Sprint("b", len(cases))
		cases = append(cases, Case{change, at, []lakeschema.Field{field(name, from)}, lakeschema.Op{
			Kind: lakeschema.OpRedeclare, Table: &lakeschema.Table{Fields: []lakeschema.Field{field(name, to)}},
		}})
	}
	for _, change := range [][2]string{
		{"add", "struct<a: int, x: int, b: int>"},
		{"drop", "struct<a: int>"},
		{"move", "struct<b: int, a: int>"},
		{"widen int to long", "struct<a: int, b: long>"},
		{"replace every field", "struct<x: int>"},
	} {
		for _, p := range places[1:] {
			add(change[0], p.name, fmt.Sprintf(p.wrap, "struct<a: int, b: int>"), fmt.Sprintf(p.wrap, change[1]))
		}
	}
	for _, pair := range [][2]string{
		{"byte", "short"}, {"short", "int"}, {"short", "long"}, {"int", "long"}, {"float", "double"},
		{"decimal(5,2)", "decimal(9,2)"}, {"decimal(10,2)", "decimal(18,2)"}, {"decimal(19,2)", "decimal(38,2)"},
		{"decimal(9,2)", "decimal(12,2)"}, {"decimal(9,2)", "decimal(20,2)"}, {"decimal(9,2)", "decimal(12,4)"},
		{"long", "int"}, {"string", "int"},
	} {
		add(pair[0]+" to "+pair[1], "", pair[0], pair[1])
	}
	return cases
}

// Table returns a table with the columns of all the cases.
func Table(name, format string, cases []Case) *lakeschema.Table {
	t := &lakeschema.Table{Name: name, Format: format, Fields: []lakeschema.Field{field("a_first", "int")}}
	for _, c := range cases {
		t.Fields = append(t.Fields, lakeschema.Clone(c.Columns)...)
	}
	switch format {
	case iceberg.Format:
		t.Version, t.Can = 2, iceberg.Capabilities(2, false)
	case delta.Format:
		t.Dialect, t.Properties = "spark", map[string]string{"delta.columnMapping.mode": "name", "delta.enableTypeWidening": "true"}
		delta.Assume(t)
	case hudi.Format:
		t.Version, t.Dialect, t.Properties = 9, "spark", map[string]string{hudi.SchemaOnRead: "true", "hoodie.metadata.enable": "false"}
		hudi.Assume(t)
	case orc.Format:
		t.Location, t.Can = "s3://lake/files", orc.Capabilities()
	default:
		t.Location, t.Can = "s3://lake/files", declaredFiles()
	}
	return t
}

// declaredFiles is what plain files allow once a catalog declares them.
func declaredFiles() lakeschema.Capabilities {
	can := parquet.Capabilities()
	can.Comments = true
	return can
}

// Accepted reports whether e takes on the case.
func (c Case) Accepted(e lakeschema.Engine, format string, all []Case) bool {
	if format == orc.Format { // where one case's columns would shift another's
		all = []Case{c}
	}
	_, err := e.Fit(Table("db.t", format, all), c.Op)
	return err == nil
}
