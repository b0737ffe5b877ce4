package iceberg

import (
	"fmt"
	"slices"
	"strings"

	"lakeplan/lakeschema"
)

// layout is a partition spec or a sort order. The two have much the same shape.
type layout struct {
	id    int
	terms []term
}

type term struct {
	id                     int // of a partition field
	name, transform        string
	sources                []int
	descending, nullsFirst bool
}

const firstPartitionID = 1000

// void is what version 1 leaves in place of a partition field that was dropped.
const void = "void"

func (m *metadata) layouts(at span) []layout {
	if !m.seek(at) {
		return nil
	}
	var all []layout
	for range m.items() {
		var l layout
		for key := range m.members() {
			switch string(key) {
			case "spec-id", "order-id":
				l.id = m.int()
			case "fields":
				l.terms = m.terms()
			default:
				m.skip()
			}
		}
		all = append(all, l)
	}
	return all
}

func (m *metadata) terms() []term {
	var terms []term
	for at := range m.items() {
		t := term{id: firstPartitionID + len(terms)}
		for key := range m.members() {
			switch string(key) {
			case "field-id":
				t.id = m.int()
			case "name":
				t.name = m.text()
			case "transform":
				t.transform = strings.ToLower(m.text())
			case "source-id":
				t.sources = append(t.sources, m.int())
			case "source-ids":
				for range m.items() {
					t.sources = append(t.sources, m.int())
				}
			case "direction":
				t.descending = strings.EqualFold(m.text(), "desc")
			case "null-order":
				t.nullsFirst = strings.EqualFold(m.text(), "nulls-first")
			default:
				m.skip()
			}
		}
		if t.sources = slices.Compact(t.sources); t.transform == "" || len(t.sources) == 0 {
			m.failAt(at, "a partition or sort field lacks its transform or its source-id")
		}
		terms = append(terms, t)
	}
	return terms
}

// readPartitioning fills in the partitioning, and returns the fields of the current spec that divide rows.
func (m *metadata) readPartitioning(t *lakeschema.Table) []term {
	specs := m.layouts(m.specs)
	if m.version == 1 && (m.specID == unset || len(specs) == 0) {
		if m.seek(m.loneSpec) {
			m.specID = max(m.specID, 0)
			specs = append(specs, layout{id: m.specID, terms: m.terms()})
		} else {
			for _, spec := range specs {
				m.specID = max(m.specID, spec.id)
			}
		}
	}
	current, old, found := split(specs, m.specID)
	if !found {
		m.failAt(m.specs.from, "no partition spec is the default one")
	}
	for _, spec := range specs {
		for _, field := range spec.terms {
			if t.History.PartitionNames == nil {
				t.History.PartitionNames = map[string]int{}
			}
			for _, source := range field.sources {
				t.History.PartitionNames[field.name] = source
			}
		}
	}
	var active []term
	for _, field := range current {
		if field.transform == void {
			old = append(old, field.sources...)
			continue
		}
		active = append(active, field)
		for _, source := range sourcePaths(t, field.sources, "partitioning") {
			t.Partition = append(t.Partition, lakeschema.PartitionField{Source: source, Transform: field.transform, Name: field.name})
		}
	}
	t.PartitionStated, t.History.OldPartitionSources = true, sortedSet(old)
	return active
}

func (m *metadata) readSortOrder(t *lakeschema.Table) {
	current, old, found := split(m.layouts(m.orders), m.orderID)
	// Order 0 is the unsorted one, and need not be listed.
	if !found && m.orderID > 0 {
		m.failAt(m.orders.from, "default-sort-order-id is %d, but no sort order has that id", m.orderID)
	}
	for _, field := range current {
		for _, source := range sourcePaths(t, field.sources, "sort order") {
			t.Sort = append(t.Sort, lakeschema.SortField{
				Source: source, Transform: field.transform, Descending: field.descending, NullsFirst: field.nullsFirst,
			})
		}
	}
	t.History.OldSortSources = sortedSet(old)
}

// split returns the terms of one layout, and the sources of all the others.
func split(all []layout, id int) (current []term, old []int, found bool) {
	for _, l := range all {
		if l.id == id {
			current, found = l.terms, true
			continue
		}
		for _, t := range l.terms {
			old = append(old, t.sources...)
		}
	}
	return current, old, found
}

func sourcePaths(t *lakeschema.Table, ids []int, user string) []lakeschema.Path {
	var paths []lakeschema.Path
	for _, id := range ids {
		if path := pathOf(t.Fields, id); path != nil {
			paths = append(paths, path)
			continue
		}
		t.Findings = append(t.Findings, lakeschema.Finding{
			Rule: ruleDanglingID, Severity: lakeschema.Error, Pos: t.Pos,
			Message: fmt.Sprintf("the table's %s refers to field id %d, which its schema no longer has", user, id),
			Fix:     "repair the table first: register the metadata file from before the field was dropped",
		})
	}
	return paths
}

func sortedSet(ids []int) []int {
	slices.Sort(ids)
	return slices.Compact(ids)
}
