package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lakeplan/ddl"
	"lakeplan/internal/amount"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// NewDiff returns a plan's changes and findings. Notes say what was assumed.
func NewDiff(plan *planner.Plan, notes []string) *Diff {
	table, engine := plan.Table(), plan.Request.Engine
	return &Diff{
		Table: table.Name, Format: table.Format, TableVersion: table.Version,
		Engine: engine.String(), EngineTested: engine.Tested,
		Notes: list(notes), Changes: changesOf(plan.Changes), Findings: listFindings(plan.Findings),
		volume: volume(table.Data),
	}
}

func changesOf(changes []planner.Change) []Change {
	listed := make([]Change, len(changes))
	for i, c := range changes {
		c.Path = list(c.Path)
		listed[i] = Change{c, c.Pos}
	}
	return listed
}

// Render spells every operation of a plan for its engine.
func Render(plan *planner.Plan, notes []string) (*Plan, error) {
	engine := plan.Request.Engine
	p := &Plan{
		Diff: *NewDiff(plan, notes), Consumers: []Duty{}, Migrations: []Migration{}, Phases: []Phase{},
		Remaining: changesOf(plan.Remaining), client: ddl.Client(engine), embedded: engine.Name == ddl.Embedded,
	}
	if current := plan.Request.Current; current != nil {
		p.Fingerprint = current.Fingerprint()
		p.start = &lakeschema.Table{Format: current.Format, Fields: current.Fields, Partition: current.Partition}
	}
	for _, d := range plan.Duties {
		p.Consumers = append(p.Consumers, Duty{
			Name: d.Consumer, Owner: d.Owner, Use: d.Access, Path: list(d.Path), Before: d.Before, Action: d.Action,
			Settled: d.Settled, File: d.Pos.File, Line: d.Pos.Line, position: place(d.Pos),
		})
	}
	for _, m := range plan.Migrations {
		p.Migrations = append(p.Migrations, Migration{
			Verb: m.Verb, Path: list(m.Path), Old: list(m.Old), New: list(m.New), Stage: m.Stage, Done: m.Done,
			Started: day(m.Started), Since: day(m.Since), Due: day(m.Due),
		})
	}
	for i, phase := range plan.Phases {
		rendered, err := renderPhase(engine, phase)
		if err != nil {
			return nil, fmt.Errorf("%s: phase %d, %s: %w", p.Table, i+1, phase.Name, err)
		}
		rendered.number = i + 1
		p.Phases = append(p.Phases, rendered)
	}
	return p, nil
}

func renderPhase(engine lakeschema.Engine, phase planner.Phase) (p Phase, err error) {
	p = Phase{Name: phase.Name, Notes: list(phase.Notes), Gate: Gate{Open: phase.Gate.Open(), Reasons: []string{}, Rules: []string{}}}
	p.guarded = guarded(phase.Guard)
	for _, reason := range phase.Gate.Reasons {
		p.Gate.Reasons, p.Gate.Rules = append(p.Gate.Reasons, reason.Text), append(p.Gate.Rules, reason.Rule)
	}
	if p.Guard, p.Steps, err = renderSteps(engine, phase.Start, phase.Guard, phase.Steps); err != nil {
		return p, err
	}
	if p.UndoGuard, p.UndoSteps, err = renderSteps(engine, phase.End, phase.UndoGuard, phase.Undo); err != nil {
		return p, fmt.Errorf("undo: %w", err)
	}
	var ops []lakeschema.Op
	for _, step := range phase.Steps {
		ops = append(ops, step.Op)
	}
	if p.Gate.Open && len(ops) > 0 && engine.Name != ddl.Embedded {
		p.job, err = ddl.Job(engine, phase.Start, phase.Guard, ops)
	}
	return p, err
}

func renderSteps(engine lakeschema.Engine, start *lakeschema.Table, g lakeschema.Guard, steps []planner.Step) (guard []string, rendered []Step, err error) {
	if len(steps) == 0 {
		return []string{}, []Step{}, nil
	}
	embedded := engine.Name == ddl.Embedded
	if !embedded {
		if guard, err = ddl.Guard(engine, start, g); err != nil {
			return nil, nil, err
		}
	}
	for before, step := range planner.Replay(start, steps) {
		r := Step{
			Op: step.Op.Kind, Path: list(step.Op.Path), Summary: step.Summary, Cost: step.Cost,
			Undoable: step.Undoable, Undo: step.Undo, op: step.Op,
		}
		if len(r.Path) == 0 && len(step.Op.Conversions) == 1 {
			r.Path = list(step.Op.Conversions[0].To)
		}
		if embedded {
			r.Detail = detail(engine, before, step.Op)
		} else if r.SQL, err = ddl.Statements(engine, before, step.Op); err != nil {
			return nil, nil, err
		}
		r.SQL = list(r.SQL)
		if step.Op.Kind == lakeschema.OpDualWrite {
			assignments, err := ddl.WriterExpressions(engine, before, step.Op)
			if err != nil && !embedded { // which has types that Spark's SQL cannot spell
				return nil, nil, err
			}
			for _, a := range assignments {
				r.Writer = append(r.Writer, Writer{a.Column, a.SQL})
			}
		}
		rendered = append(rendered, r)
	}
	return list(guard), rendered, nil
}

// detail spells what a step's summary leaves out, where no statement does.
func detail(engine lakeschema.Engine, before *lakeschema.Table, op lakeschema.Op) []string {
	var lines []string
	switch op.Kind {
	case lakeschema.OpAdd:
		lines = append(lines, fmt.Sprintf("%s: %s", op.Path, op.Field.Type))
	case lakeschema.OpComment:
		lines = append(lines, fmt.Sprintf("%s: %q", op.Path, op.Doc))
	case lakeschema.OpCreate:
		for _, f := range op.Table.Fields {
			lines = append(lines, fmt.Sprintf("%s: %s", lakeschema.Path{f.Name}, f.Type))
		}
	case lakeschema.OpBackfill:
		assignments, _ := ddl.WriterExpressions(engine, before, op) // the summary does without
		for _, a := range assignments {
			lines = append(lines, a.Column+" = "+a.SQL)
		}
	}
	return lines
}

var conditionWords = map[lakeschema.ConditionKind]string{
	lakeschema.Converted:     "every row is converted",
	lakeschema.Lossless:      "every value converts without loss",
	lakeschema.NoneOnlyNew:   "the old field is set wherever the new is",
	lakeschema.NoneOnlyOld:   "the new field is set wherever the old is",
	lakeschema.AgreeWhereOld: "old and new agree wherever the old is set",
	lakeschema.NoValues:      "the field is NULL in every row",
}

// guarded says in words what a guard checks.
func guarded(g lakeschema.Guard) string {
	var demands []string
	if n := len(g.Columns); n > 4 {
		demands = append(demands, amount.Count(n, "column")+" are as planned")
	} else if n > 0 {
		names := make([]string, n)
		for i, name := range g.Columns {
			names[i] = lakeschema.Path{name}.String()
		}
		demands = append(demands, "the schema is as planned for "+strings.Join(names, ", "))
	}
	for _, c := range g.Conditions {
		if demand := cmp.Or(conditionWords[c.Kind], string(c.Kind)) + labelled(" on branch ", c.Branch); !slices.Contains(demands, demand) {
			demands = append(demands, demand)
		}
	}
	return labelled("stops unless ", strings.Join(demands, "; and "))
}
