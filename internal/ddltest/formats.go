package ddltest

import (
	"fmt"
	"slices"

	"lakeplan/internal/format/delta"
	"lakeplan/internal/format/hudi"
	"lakeplan/lakeschema"
)

// CasesOf returns the cases for Delta, Hudi or ORC: those that such a table can be declared for.
func CasesOf(format string) []Case {
	switch format {
	case delta.Format:
		cases := slices.DeleteFunc(FieldCases(format), func(c Case) bool {
			return c.Op.Kind == lakeschema.OpRelax && c.Place != "column" && c.Place != "struct"
		})
		return append(cases, promotions("b_", [][2]string{
			{"byte", "int"}, {"float", "double"}, {"int", "double"}, {"int", "decimal(10,0)"}, {"decimal(9,2)", "decimal(20,2)"},
			{"decimal(9,2)", "decimal(12,4)"}, {"long", "double"}, {"long", "int"}, {"int", "string"},
		})...)
	case hudi.Format:
		cases := slices.DeleteFunc(FieldCases(format), func(c Case) bool {
			return c.Place == "map key" || c.Op.Kind == lakeschema.OpRelax || c.Op.Kind == lakeschema.OpComment
		})
		for i, c := range cases {
			if c.Place == "map value" {
				c.Columns[0].Type.Fields[0].Type = lakeschema.Primitive(lakeschema.String)
			} else if c.Place == "column" && c.Op.Place != nil { // Hudi's own columns come first
				cases[i].Op.Place = &lakeschema.Place{After: "a_first"}
			}
		}
		return append(cases, promotions("b_", [][2]string{{"decimal(9,2)", "decimal(20,2)"}, {"long", "int"}})...)
	}
	return byPosition()
}

// promotions widens one column for each pair of types. Their names are the prefix and a number.
func promotions(prefix string, pairs [][2]string) []Case {
	var cases []Case
	for i, pair := range pairs {
		column, to := field(fmt.Sprint(prefix, i), pair[0]), Type(pair[1])
		cases = append(cases, Case{
			Change: pair[0] + " to " + pair[1], Columns: []lakeschema.Field{column},
			Op: lakeschema.Op{Kind: lakeschema.OpWiden, Path: lakeschema.Path{column.Name}, Type: &to},
		})
	}
	return cases
}

// byPosition returns new declarations of files that some readers match by position. Each Op.Table
// holds all columns of a table that has only that case's.
func byPosition() []Case {
	var cases []Case
	for _, change := range [][2]string{
		{"append", "struct<a: int, b: int, x: int>"},
		{"add in the middle", "struct<a: int, x: int, b: int>"},
		{"drop", "struct<b: int>"},
		{"move", "struct<b: int, a: int>"},
	} {
		for _, p := range places[:4] {
			from, to := Type("struct<a: int, b: int>").Fields, Type(change[1]).Fields
			if p.name != "column" {
				from = []lakeschema.Field{field("c", fmt.Sprintf(p.wrap, "struct<a: int, b: int>"))}
				to = []lakeschema.Field{field("c", fmt.Sprintf(p.wrap, change[1]))}
			}
			declared := &lakeschema.Table{Fields: append([]lakeschema.Field{field("a_first", "int")}, to...)}
			cases = append(cases, Case{change[0], p.name, from, lakeschema.Op{Kind: lakeschema.OpRedeclare, Table: declared}})
		}
	}
	return cases
}
