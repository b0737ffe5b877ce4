package drift

import (
	"slices"

	"lakeplan/internal/project"
	"lakeplan/lakeschema"
)

// An outline is what lineage asks of a table, in a tenth of the table's memory: its names and fields,
// and those columns of its other schemas that differ.
type outline struct {
	name             string
	aliases          []string
	current, desired *sketch
}

type sketch struct {
	name, format, location, file string
	live                         bool
	contract                     *lakeschema.Contract
	fields                       []node
	past                         [][]node
}

// node is a field. Its children follow it.
type node struct {
	name         string
	kind         lakeschema.Kind
	id, children int32
}

func outlineOf(t *project.Table) *outline {
	var seen [][]lakeschema.Field
	differing := func(columns []lakeschema.Field) []node {
		kept := slices.DeleteFunc(slices.Clone(columns), func(f lakeschema.Field) bool {
			return slices.ContainsFunc(seen, func(others []lakeschema.Field) bool {
				at := lakeschema.Index(others, f.Name)
				return at >= 0 && sameField(others[at], f)
			})
		})
		seen = append(seen, kept)
		return slices.Clone(flatten(nil, kept))
	}
	draw := func(table *lakeschema.Table) *sketch {
		if table == nil {
			return nil
		}
		s := &sketch{table.Name, table.Format, table.Location, table.Pos.File, table.Live, table.Contract, differing(table.Fields), nil}
		for _, version := range table.History.Schemas {
			if nodes := differing(version.Fields); len(nodes) > 0 {
				s.past = append(s.past, nodes)
			}
		}
		return s
	}
	return &outline{t.Name, t.Settings.Aliases, draw(t.Request.Current), draw(t.Request.Desired)}
}

// sameField takes a field with no id for any.
func sameField(a, b lakeschema.Field) bool {
	return a.Name == b.Name && a.Type.Kind == b.Type.Kind && (b.ID == 0 || a.ID == b.ID) && slices.EqualFunc(a.Type.Fields, b.Type.Fields, sameField)
}

func flatten(nodes []node, fields []lakeschema.Field) []node {
	for _, f := range fields {
		nodes = flatten(append(nodes, node{f.Name, f.Type.Kind, int32(f.ID), int32(len(f.Type.Fields))}), f.Type.Fields)
	}
	return nodes
}

// fill makes fields of the first nodes, and returns the others.
func fill(fields []lakeschema.Field, nodes []node) []node {
	for i := range fields {
		n := nodes[0]
		fields[i] = lakeschema.Field{Name: n.name, ID: int(n.id), Type: lakeschema.Type{Kind: n.kind, Fields: make([]lakeschema.Field, n.children)}}
		nodes = fill(fields[i].Type.Fields, nodes[1:])
	}
	return nodes
}

func unflatten(nodes []node) (columns []lakeschema.Field) {
	for len(nodes) > 0 {
		columns = append(columns, lakeschema.Field{})
		nodes = fill(columns[len(columns)-1:], nodes)
	}
	return columns
}

// table returns a stand-in for the listed table, for LoadLineage.
func (o *outline) table(listed *project.Table) *project.Table {
	t := &project.Table{Settings: listed.Settings, Name: o.name}
	t.Settings.Aliases, t.Request.Current, t.Request.Desired = o.aliases, o.current.table(), o.desired.table()
	return t
}

func (s *sketch) table() *lakeschema.Table {
	if s == nil {
		return nil
	}
	t := &lakeschema.Table{Name: s.name, Format: s.format, Location: s.location, Pos: lakeschema.Position{File: s.file}, Live: s.live, Contract: s.contract, Fields: unflatten(s.fields)}
	for _, nodes := range s.past {
		t.History.Schemas = append(t.History.Schemas, lakeschema.SchemaVersion{Fields: unflatten(nodes)})
	}
	return t
}
