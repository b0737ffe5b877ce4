package planner

import (
	"slices"
	"strings"
	"sync"

	"lakeplan/lakeschema"
)

// Rules returns the planner's rules, by group and id.
func Rules() []lakeschema.Rule {
	return slices.SortedFunc(slices.Values(slices.Concat(refusalRules, gateRules, hazardRules, adviceRules)), func(a, b lakeschema.Rule) int {
		return strings.Compare(a.Group+" "+a.ID, b.Group+" "+b.ID)
	})
}

var rulesByID = sync.OnceValue(func() map[string]lakeschema.Rule {
	byID := map[string]lakeschema.Rule{}
	for _, r := range Rules() {
		byID[r.ID] = r
	}
	return byID
})
