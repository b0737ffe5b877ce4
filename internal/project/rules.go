package project

import (
	"cmp"
	"slices"
	"strings"

	checkrules "lakeplan/internal/check/rules"
	driftrules "lakeplan/internal/drift/rules"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
	"lakeplan/planner"
)

const reading = "Reading"

var locationDoubtful = lakeschema.Rule{ID: "location-doubtful", Group: reading, Severity: lakeschema.Warning,
	Summary: "Nothing is at a table's `from`, and something is spelt nearly so, or the folder above is missing too.",
	Reason:  "The plan creates the table. If the location is mistyped, or its volume is not mounted, the real table is left as it is.",
	Remedy:  "Correct `from`. If the table is new, run the plan."}

// Rules returns the rules of the planner, check, drift and the readers, by group and id.
func Rules() []lakeschema.Rule {
	rules := slices.Concat(planner.Rules(), checkrules.All, driftrules.All, []lakeschema.Rule{locationDoubtful})
	for _, r := range source.Rules() {
		r.Group = reading
		rules = append(rules, r)
	}
	slices.SortStableFunc(rules, func(a, b lakeschema.Rule) int {
		return cmp.Or(strings.Compare(a.Group, b.Group), strings.Compare(a.ID, b.ID))
	})
	return rules
}
