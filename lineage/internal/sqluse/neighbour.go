package sqluse

import (
	"slices"

	"lakeplan/internal/clash"
	"lakeplan/lineage/internal/gather"
)

// A table's users must not depend on which other tables are asked about, so a neighbour's schema counts
// as a wanted table's does. But it may be costly to read, and most have no bearing. So scripts are
// first resolved without, and some of them again.

// besideNeighbours returns the places of the sessions that use a neighbour, and also a wanted table
// or a dataset that is defined from one.
func besideNeighbours(targets *gather.Targets, sessions []*session) []int {
	isNeighbour := func(m gather.Match) bool { return !m.Wanted() }
	if !slices.ContainsFunc(targets.All(), isNeighbour) {
		return nil
	}
	var reached []int
	readers, hasNeighbour := map[string][]int{}, make([]bool, len(sessions))
	for i, s := range sessions {
		for _, st := range s.statements {
			for _, t := range st.tables {
				hasNeighbour[i] = hasNeighbour[i] || slices.ContainsFunc(t.matches, isNeighbour)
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
		if seen[i] = true; hasNeighbour[i] {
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
