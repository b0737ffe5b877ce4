package planner

import (
	"errors"
	"fmt"
	"slices"

	"lakeplan/internal/numbering"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// planning holds one plan while it is made. The passes run in the order of Make: fields are paired
// into a tree of nodes, their differences classified and routed, the work laid out in tracks with
// their gates, and the tracks merged into phases by simulating every step.
type planning struct {
	Request
	table    *lakeschema.Table
	root     *node
	changes  []*change
	findings []lakeschema.Finding
	tracks   []*track
	duties   []Duty
	readers  []reader
	// failures are what earlier attempts at this plan found that the engine cannot do.
	failures       []*failure
	past           *past
	expandedFields []lakeschema.Field
	shaped         []lineage.Use
	// features are those that table is taken to have and Current lacks.
	features []feature
	// grows is set if a struct or the table gains a field.
	grows bool
}

func newPlanning(req Request) *planning {
	if req.Policy.Order == "" {
		req.Policy.Order = Append
	}
	req.Intents = slices.Clone(req.Intents)
	if req.Current != nil && len(req.Desired.Origin.Numbers) > 0 {
		desired := *req.Desired
		fields, found := numbering.Trace(desired.Origin, desired.Fields, req.Current.Origin, req.Current.Fields)
		desired.Fields, desired.Findings = fields, slices.Concat(desired.Findings, found)
		req.Desired = &desired
	}
	if req.Current != nil && req.Current.Can.Declares != nil && !req.Desired.Live {
		desired := *req.Desired
		req.Current.Can.Declares(&desired)
		req.Desired = &desired
	}
	p := &planning{Request: req, table: req.Current}
	p.assumeFeatures()
	return p
}

// Make returns the plan for a request. A change that cannot be made safely is no error: the plan
// holds it as Refused, with a finding that gives the way forward. Errors are for bad input, such as
// a `using` that does not type-check.
func Make(req Request) (*Plan, error) {
	switch {
	case req.Desired == nil:
		return nil, errors.New("the request has no desired schema")
	case req.Engine.Fit == nil:
		return nil, errors.New("the request has no engine; take one from ddl.Lookup")
	}
	plan := &Plan{Request: req}
	if plan.Table().Can.Store == nil {
		return nil, fmt.Errorf("%s: the table's format is not known; pass a schema file through source.Assume", plan.Table().Name)
	}
	plan.Request.Engine.Tested = req.Engine.TestedOn(plan.Table())
	p, err := attempt(plan, nil)
	if err != nil {
		return nil, err
	}
	p.advise()
	p.warn()
	for _, c := range p.changes {
		plan.Changes = append(plan.Changes, c.Change)
	}
	if plan.Remaining, err = p.remaining(plan); err != nil {
		return nil, err
	}
	plan.Findings, plan.Migrations, plan.Duties = p.sortedFindings(), p.migrations(), p.distinctDuties()
	return plan, nil
}

// attempt fills in the plan's phases. Routes are chosen on the table as it is now; if the engine
// turns a step down on the table as it will be by then, its change is refused in a new attempt.
func attempt(plan *Plan, failures []*failure) (*planning, error) {
	p := newPlanning(plan.Request)
	p.failures = failures
	if p.Current == nil {
		p.create()
	} else if err := p.alter(); err != nil {
		return nil, err
	}
	var err error
	plan.Phases, plan.End, err = p.build()
	var f *failure
	if errors.As(err, &f) && !slices.ContainsFunc(failures, f.same) {
		return attempt(plan, append(failures, f))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w; this is a fault in lakeplan, please report it with both schemas", plan.Table().Name, err)
	}
	return p, nil
}

func (p *planning) alter() error {
	p.compare()
	p.noteFills()
	p.refuseUnclear()
	p.route()
	p.refuseAnchored()
	p.refuseBound()
	p.refuseFailed()
	p.settle()
	if err := p.layTracks(); err != nil {
		return err
	}
	p.schedule()
	return nil
}

// compare pairs the two schemas and lists their differences.
func (p *planning) compare() {
	p.root = &node{
		have: &lakeschema.Field{Type: lakeschema.StructOf(p.table.Fields...)},
		want: &lakeschema.Field{Type: lakeschema.StructOf(p.Desired.Fields...), Pos: p.Desired.Pos},
	}
	var intents []placed
	for i := range p.Intents {
		if intent := &p.Intents[i]; intent.Verb != lakeschema.Waive && len(intent.Path) > 0 {
			intents = append(intents, placed{intent, intent.Path})
		}
	}
	known := len(p.findings)
	p.pair(p.root, intents)
	if findings := p.forgetRetired(); len(findings) > 0 || p.forgetPassing() {
		p.findings, p.past = append(p.findings[:known], findings...), nil
		p.compare()
		return
	}
	p.classify(p.root)
	p.classifyPartitioning()
}

// remaining compares the simulated end with the desired schema. Only what touches no value may be
// left without a refusal that explains it; anything else is a fault of ours, and no plan is given.
func (p *planning) remaining(plan *Plan) ([]Change, error) {
	if plan.End == nil {
		return plan.Changes, nil
	}
	req := p.Request
	req.Current = plan.End
	end := newPlanning(req)
	end.compare()
	explained := plan.Refused() || slices.ContainsFunc(p.tracks, func(t *track) bool { return t.keepsShadowName })
	var left []Change
	for _, c := range end.changes {
		if c.Strategy = Skipped; !c.cosmetic() && c.Kind != Reorder {
			if !explained {
				return nil, fmt.Errorf("%s: the plan would not reach the desired schema (%s %s would be left); "+
					"this is a fault in lakeplan, please report it with both schemas", plan.Table().Name, c.Kind, c.Path)
			}
			c.Strategy = Refused
		}
		left = append(left, c.Change)
	}
	return left, nil
}

// create plans a table that does not exist yet.
func (p *planning) create() {
	table := *p.Desired
	p.table = &table
	p.root = &node{want: &lakeschema.Field{Type: lakeschema.StructOf(table.Fields...), Pos: table.Pos}}
	c := p.note(p.root, Create, Safe, "", "")
	c.Strategy = InPlace
	p.refuseUnstorable(p.root)
	p.refuseDottedClashes()
	for _, f := range table.Fields {
		p.refuseReservedName(p.root, lakeschema.Path{f.Name}, nil)
		p.refuseFlagType(p.root, &f)
	}
	if !p.root.refused {
		table.Fields = p.declared(*p.root.want).Type.Fields
		op := lakeschema.Op{Kind: lakeschema.OpCreate, Table: &table}
		if _, err := p.Engine.Fit(nil, op); err != nil {
			p.refuseForEngine(p.root, nil, op, err)
		} else {
			t := p.newTrack(p.root, "")
			t.in(lakeschema.Expand).do(rankAlter, op)
		}
	}
	if p.root.refused {
		c.Strategy = Refused
	}
}
