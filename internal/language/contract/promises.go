package contract

import (
	"cmp"
	"fmt"
	"slices"

	"lakeplan/internal/input"
	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
)

// Promises gathers the quality rules and service levels of a contract in another standard, as a
// reader maps its fields.
type Promises struct {
	schemafile.Mapper
	Quality []lakeschema.QualityRule
	// promised has the kind and path of each rule in Quality.
	promised map[[2]string]bool
	// unchecked counts the others, of which firstUnchecked is the first in its file.
	unchecked      int
	firstUnchecked lakeschema.Position
}

// Promise records a rule on the current field, which n states, if lakeplan can test it there.
func (p *Promises) Promise(rule lakeschema.QualityRule, n *input.Node) {
	rule.Path, rule.Pos = p.Path(), n.Position()
	if len(rule.Path) == 0 || rule.Kind == lakeschema.Unique && slices.ContainsFunc(rule.Path, func(name string) bool {
		return name == lakeschema.Element || len(rule.Path) > 1 && (name == lakeschema.Key || name == lakeschema.Value)
	}) {
		p.Unchecked(n)
	} else if key := [2]string{string(rule.Kind), rule.Path.Key()}; !p.promised[key] {
		if p.promised == nil {
			p.promised = map[[2]string]bool{}
		}
		p.Quality, p.promised[key] = append(p.Quality, rule), true
	}
}

// Constraints reads the keys of a field that ODCS and datacontract.yaml share: unique in field, and
// the bounds and patterns in limits.
func (p *Promises) Constraints(t lakeschema.Type, field, limits *input.Node) {
	if unique := field.Get("unique"); unique.Bool() && t.Nested() {
		p.Unchecked(unique)
	} else if unique.Bool() {
		p.Promise(lakeschema.QualityRule{Kind: lakeschema.Unique}, unique)
	}
	low, high := limits.Get("minimum"), limits.Get("maximum")
	numeric := slices.Contains([]lakeschema.Kind{lakeschema.Byte, lakeschema.Short, lakeschema.Int, lakeschema.Long, lakeschema.Float, lakeschema.Double, lakeschema.Decimal}, t.Kind)
	// In ODCS 3.0, as in JSON Schema's draft 4, exclusiveMinimum is a flag on minimum.
	inclusive := func(bound *input.Node, flag string) bool {
		return bound == nil || number().MatchString(bound.Text()) && limits.Get(flag).Text() != "true"
	}
	if (low != nil || high != nil) && numeric && inclusive(low, "exclusiveMinimum") && inclusive(high, "exclusiveMaximum") {
		p.Promise(lakeschema.QualityRule{Kind: lakeschema.Range, Min: low.Text(), Max: high.Text()}, cmp.Or(low, high))
		low, high = nil, nil
	}
	p.Unchecked(low, high)
	for _, key := range []string{"exclusiveMinimum", "exclusiveMaximum", "pattern", "minLength", "maxLength"} {
		p.Unchecked(limits.Get(key))
	}
}

// Unchecked records promises that have no equal among lakeplan's own. It passes over absent ones.
func (p *Promises) Unchecked(nodes ...*input.Node) {
	for _, n := range nodes {
		if n == nil {
			continue
		}
		if p.unchecked++; p.unchecked == 1 || n.Pos.Line < p.firstUnchecked.Line {
			p.firstUnchecked = n.Pos
		}
	}
}

// Conclude completes t, whose Fields are mapped, with the promises and the extensions, of which the
// last has the last word. It returns the first error of root or of the mapping.
func (p *Promises) Conclude(t *lakeschema.Table, root *input.Node, extensions []*input.Node, own ...string) (*lakeschema.Table, error) {
	if p.unchecked > 0 {
		count := "1 quality rule or service level is"
		if p.unchecked > 1 {
			count = fmt.Sprintf("%d quality rules and service levels are", p.unchecked)
		}
		p.NoteAt(schemafile.PromiseUnchecked, p.firstUnchecked, "%s not evaluated", count)
	}
	if err := cmp.Or(root.Err(), p.Err()); err != nil {
		return nil, err
	}
	if t.Contract != nil {
		t.Contract.Quality = p.Quality
	}
	for _, n := range extensions {
		p.Check(extend(t, n, own...))
	}
	return p.Finish(t)
}
