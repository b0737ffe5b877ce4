package gather

import (
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/clash"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// Targets finds the tables that a source speaks of, and collects what is said about each.
// Looking up is safe from many goroutines; adding is not.
type Targets struct {
	all        []Match
	byLastName map[string][]knownName
	byLocation map[string][]int
	// byPath is byLocation without scheme and host.
	byPath map[string][]int
	// beneath gives the targets' locations under each folder that holds any.
	beneath map[string][]string
}

type knownName struct {
	target int
	name   lakeschema.Path
}

// Certainty says how sure it is that a dataset is a target.
type Certainty int

// The degrees of certainty.
const (
	// Maybe is a name that fits several targets, or fits but for its catalog, which each engine
	// names in its own way, or but for the form of an accent. Its uses are only possible.
	Maybe Certainty = iota
	// Likely is a name that fits one target, where one of the two lacks a schema. Its uses count,
	// but it could be another schema's table, so it gives no coverage.
	Likely
	// Certain is the target itself.
	Certain
)

// Match is a target that a dataset is, or may be.
type Match struct {
	// Index is the target's place in the list given to NewTargets.
	Index     int
	Target    *lineage.Target
	Usage     *lineage.Usage
	Certainty Certainty
	// Dataset is the name or location that was looked up.
	Dataset string
}

// Covers reports whether a read of the dataset shows that its source sees the target.
func (m Match) Covers() bool { return m.Certainty == Certain }

// Wanted reports whether the target's users are asked for, as a neighbour's are not.
func (m Match) Wanted() bool { return m.Target.Neighbour == nil }

// Add records a use of the dataset, as a possible one if the match is in doubt.
func (m Match) Add(use lineage.Use) {
	if !m.Wanted() {
		return
	}
	if m.Certainty == Maybe && use.Access != lineage.Possible {
		use.Reason = fmt.Sprintf("%s %s, which may be this table; if it is, list it under the table's aliases", use.Access, m.Dataset)
		use.Access = lineage.Possible
	}
	m.Usage.Uses = append(m.Usage.Uses, use)
}

// NewTargets indexes tables by their names and locations. Each starts with an empty Usage.
func NewTargets(targets []lineage.Target) *Targets {
	ts := &Targets{byLastName: map[string][]knownName{}, byLocation: map[string][]int{}, byPath: map[string][]int{}, beneath: map[string][]string{}}
	for i := range targets {
		t := &targets[i]
		ts.all = append(ts.all, Match{Index: i, Target: t, Usage: &lineage.Usage{Complete: t.Complete}, Certainty: Certain, Dataset: t.Name})
		locations := []string{t.Location}
		for _, name := range append([]string{t.Name}, t.Aliases...) {
			if strings.ContainsAny(name, `/\`) {
				locations = append(locations, name)
			}
			if parts := tablename.Split(name); len(parts) > 0 {
				last := clash.Look(parts.Last())
				ts.byLastName[last] = append(ts.byLastName[last], knownName{i, parts})
			}
		}
		for _, location := range locations {
			if key := locationKey(location); key != "" && !slices.Contains(ts.byLocation[key], i) {
				ts.byLocation[key] = append(ts.byLocation[key], i)
				ts.byPath[pathOf(key)] = append(ts.byPath[pathOf(key)], i)
				for folder := parentKey(key); folder != ""; folder = parentKey(folder) {
					ts.beneath[folder] = append(ts.beneath[folder], key)
				}
			}
		}
	}
	return ts
}

// All returns every target, in order, as a certain match. The caller must not change the slice.
func (ts *Targets) All() []Match { return ts.all }

// ByName returns the targets that a table name may mean, in their order. Case does not count, nor
// does a catalog that only one side gives.
func (ts *Targets) ByName(name lakeschema.Path) []Match {
	matches := ts.byName(name)
	// Some engines quote a whole name at once, as `shop.orders`.
	if len(matches) == 0 && slices.ContainsFunc(name, func(part string) bool { return strings.Contains(part, ".") }) {
		return ts.byName(strings.Split(strings.Join(name, "."), "."))
	}
	return matches
}

func (ts *Targets) byName(name lakeschema.Path) []Match {
	candidates := ts.byLastName[clash.Look(name.Last())]
	if len(candidates) == 0 {
		return nil
	}
	fits := map[int]fit{}
	for _, known := range candidates {
		fits[known.target] = max(fits[known.target], fitOf(name, known.name))
	}
	var counts [exact + 1]int
	for _, f := range fits {
		counts[f]++
	}
	var matches []Match
	for index, f := range fits {
		m := ts.all[index]
		m.Dataset, m.Certainty = name.String(), Maybe
		switch {
		case f == unrelated, f == nearly && counts[exact] > 0:
			continue
		case f == exact, f == sameSchema && counts[exact]+counts[sameSchema] == 1:
			m.Certainty = Certain
		case f == noSchema && counts[exact]+counts[sameSchema]+counts[noSchema] == 1:
			m.Certainty = Likely
		}
		matches = append(matches, m)
	}
	slices.SortFunc(matches, func(a, b Match) int { return a.Index - b.Index })
	return matches
}

type fit int

const (
	unrelated fit = iota
	// nearly is a name with another catalog, or with an accent in its other form.
	nearly
	noSchema
	sameSchema
	exact
)

func fitOf(a, b lakeschema.Path) fit {
	shorter, shared := min(len(a), len(b)), 0
	lookalike := false
	for ; shared < shorter; shared++ {
		if x, y := a[len(a)-1-shared], b[len(b)-1-shared]; clash.Lookalike(x, y) {
			lookalike = true
		} else if !lakeschema.SameName(x, y) {
			break
		}
	}
	switch {
	case lookalike && shared >= min(shorter, 2):
		return nearly
	case shared == len(a) && shared == len(b):
		return exact
	case shared == shorter && shared >= 2:
		return sameSchema
	case shared == shorter:
		return noSchema
	case shared >= 2:
		return nearly
	}
	return unrelated
}
