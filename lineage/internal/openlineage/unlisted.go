package openlineage

import (
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/tablename"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/gather"
)

// A producer that cannot parse a job's SQL still sends it, with no inputs or with only some.

var tableInSQL = input.Pattern("(?i)(?:\\b(?:from|join|into|update|using|table)\\s+|(,)\\s*)([\\pL\\pM\\d_.`\"]+)")

// namedTables returns the targets that a query names with their schema, and those that it names bare.
func namedTables(query string, targets *gather.Targets) (qualified, bare []gather.Match) {
	seen := map[string]bool{}
	for _, m := range tableInSQL().FindAllStringSubmatch(query, -1) {
		dotted := strings.Contains(m[2], ".")
		if seen[m[2]] || !dotted && m[1] != "" {
			continue
		}
		seen[m[2]] = true
		if matches := targets.ByName(tablename.Split(m[2])); dotted {
			qualified = append(qualified, matches...)
		} else {
			bare = append(bare, matches...)
		}
	}
	return qualified, bare
}

// reportUnlisted makes a job a possible user of each target that its SQL names and none of its events lists.
func (r *reporter) reportUnlisted(runs []*run, met []*contact) {
	type pair struct {
		job    id
		target int
	}
	told, named := map[pair]bool{}, map[string][2][]gather.Match{}
	for _, c := range met {
		told[pair{c.job, c.match.Index}] = true
	}
	for _, run := range runs {
		// ALTER TABLE and the like use no field.
		if slices.ContainsFunc(run.outputs, func(out *output) bool { return out.structural }) {
			continue
		}
		for _, query := range run.queries {
			tables, known := named[query]
			if !known {
				tables[0], tables[1] = namedTables(query, r.catalog.targets)
				named[query] = tables
			}
			matches := tables[0]
			if len(run.inputs) == 0 { // beside inputs, a bare name is mostly a CTE's
				matches = slices.Concat(tables[:]...)
			}
			for _, m := range matches {
				if key := (pair{run.job, m.Index}); !told[key] {
					told[key] = true
					m.Add(lineage.Use{Consumer: r.names[run.job], Owner: run.owner, Access: lineage.Possible, Pos: run.pos,
						Reason: "its SQL names the table, though its events do not list it"})
				}
			}
		}
	}
}
