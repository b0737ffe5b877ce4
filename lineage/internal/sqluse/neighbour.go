package sqluse

import (
	"slices"

	"lakeplan/internal/clash"
	"lakeplan/lineage/internal/gather"
)

// A table's users must not depend on which other tables are asked about, so a neighbour's schema counts
// as a wanted table's does. But it may be costly to read, and most have no bearing. So scripts are
// first resolved without, and some of them again.

// informed returns the catalog for the second time, which also knows the sessions' other datasets.
func (c catalog) informed(sessions []*session) *catalog {
	c.neighbours, c.temporary, c.strangers = true, map[string]bool{}, map[string]bool{}
	for _, s := range sessions {
		for _, st := range s.statements {
			for _, t := range st.tables {
				if t.matches == nil && len(t.name) > 1 {
					c.strangers[clash.Look(t.name.Last())] = true
				}
			}
			if st.view && len(st.into) > 1 && c.targets.ByName(st.into) == nil {
				c.strangers[clash.Look(st.into.Last())] = true
			}
		}
		for _, view := range s.defined {
			c.temporary[clash.Look(view.name.Last())] = true
		}
	}
	return &c
}

// toRepeat returns the places of the sessions that use a wanted table or a dataset that is defined
// from one, and also a table about which the informed catalog knows more.
func toRepeat(informed *catalog, sessions []*session) []int {
	isNeighbour := func(m gather.Match) bool { return !m.Wanted() }
	var reached []int
	readers, differs := map[string][]int{}, make([]bool, len(sessions))
	for i, s := range sessions {
		for _, st := range s.statements {
			for _, t := range st.tables {
				differs[i] = differs[i] || slices.ContainsFunc(t.matches, isNeighbour) || informed.isUnsure(t)
				if slices.ContainsFunc(t.matches, gather.Match.Wanted) {
					reached = append(reached, i)
				} else {
					last := clash.Look(t.name.Last())
					readers[last] = append(readers[last], i)
				}
			}
		}
	}
	follow := func(dataset string) {
		last := clash.Look(dataset)
		reached = append(reached, readers[last]...)
		delete(readers, last)
	}
	var again []int
	seen := make([]bool, len(sessions))
	for n := 0; n < len(reached); n++ {
		i := reached[n]
		if seen[i] {
			continue
		}
		if seen[i] = true; differs[i] {
			again = append(again, i)
		}
		for _, st := range sessions[i].statements {
			if st.defines && st.into != nil {
				follow(st.into.Last())
			}
		}
		for _, view := range sessions[i].defined {
			follow(view.name.Last())
		}
	}
	return again
}
