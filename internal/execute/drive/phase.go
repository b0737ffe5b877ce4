package drive

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lakeplan/internal/execute"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// phase runs a phase behind its guard.
func (a *Apply) phase(ctx context.Context, phase planner.Phase, o Observer) error {
	steps, conditions := phase.Steps, phase.Guard.Conditions
	for len(steps) > 0 && a.Outcome == Planned {
		n := slices.IndexFunc(steps, func(s planner.Step) bool { return execute.OnRows(s.Op.Kind) })
		if n < 0 {
			n = len(steps)
		}
		var err error
		if n > 0 {
			err = a.alter(ctx, phase.Name, steps[:n], conditions, o)
		} else if err = a.guard(ctx, conditions, o); err == nil {
			n, err = 1, a.onRows(ctx, phase.Name, steps[0], o)
		}
		if err != nil {
			return err
		}
		steps, conditions = steps[n:], nil
	}
	return nil
}

func (a *Apply) guard(ctx context.Context, conditions []lakeschema.Condition, o Observer) error {
	for _, c := range conditions {
		if err := observed(o, "Check the rows", func() error { return a.check(ctx, c) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *Apply) check(ctx context.Context, c lakeschema.Condition) error {
	breaches, err := a.table.Executor.Check(ctx, a.table.live(), c)
	if err == nil && len(breaches) > 0 {
		return breaches
	}
	return err
}

// alter makes a run of changes to the definition, and reads the table again to see them.
func (a *Apply) alter(ctx context.Context, phase lakeschema.Phase, steps []planner.Step, conditions []lakeschema.Condition, o Observer) error {
	start := a.table.live()
	change, label := execute.Change{Start: start, Conditions: conditions}, "Change the schema"
	for _, step := range steps {
		change.Ops = append(change.Ops, step.Op)
	}
	if len(conditions) > 0 {
		label = "Check the rows, and change the schema"
	}
	var unchecked bool
	err := observed(o, label, func() (err error) {
		unchecked, err = a.table.alter(ctx, change)
		return err
	})
	var handover *execute.Handover
	if err != nil && !errors.As(err, &handover) {
		return err
	}
	for _, step := range steps {
		a.record(Done{Phase: phase, Step: stepOf(step)}, step.Op, o)
		a.shown.follow(step.Op)
		a.done.follow(step.Op)
		if step.Op.Kind == lakeschema.OpRepoint {
			a.moved(step.Op, handover)
		}
	}
	if unchecked {
		a.overtaken(phase, "Pause writers and run `lakeplan rollback --phase cutover`, which names any row whose two fields disagree.")
	}
	if a.Outcome != Planned {
		return nil
	}
	if err := a.table.refresh(ctx); err != nil {
		return err
	}
	return a.seen(start, change.Ops)
}

// moved ends the run, since `from` no longer names the table.
func (a *Apply) moved(repoint lakeschema.Op, handover *execute.Handover) {
	a.Outcome, a.MovedTo = Reached, repoint.Table.Location
	if handover != nil {
		a.MovedTo = handover.Location
		a.Notes = append(a.Notes, "No catalog was changed, and the original files are as they were. Point readers and writers at the new location.")
	}
}

// seen makes sure that the table, read again, shows a change that the executor has reported.
func (a *Apply) seen(start *lakeschema.Table, ops []lakeschema.Op) error {
	if start == nil {
		if a.table.live() == nil {
			a.Outcome = Finished
			a.Notes = append(a.Notes, "Give the new table's location as its `from`, so that later plans can read it.")
		}
		return nil
	}
	var made stepSet
	for _, op := range ops {
		if !traceless(op, start) {
			made.add(op)
		}
	}
	for _, phase := range a.table.Plan.Phases {
		for _, step := range phase.Steps {
			if phase.Gate.Open() && made.has(step.Op) {
				return fmt.Errorf("%s has carried out %q, and the table does not show it. Its `from` must name the table itself, "+
					"and not a copy or one version of it", a.Executor, step.Summary)
			}
		}
	}
	return nil
}

func (a *Apply) record(done Done, op lakeschema.Op, o Observer) {
	a.Ran = append(a.Ran, done)
	a.done.add(op)
	o.Done(done)
}

func (a *Apply) onRows(ctx context.Context, phase lakeschema.Phase, step planner.Step, o Observer) error {
	op, executor, table := step.Op, a.table.Executor, a.table.live()
	if op.Kind != lakeschema.OpProbe && a.done.has(op) {
		return nil
	}
	done := Done{Phase: phase, Step: stepOf(step)}
	err := observed(o, step.Summary, func() (err error) {
		switch op.Kind {
		case lakeschema.OpDualWrite:
			if !a.backfills(op.Conversions) { // or the count would be out of date at once
				done.Tally = new(execute.Tally)
				*done.Tally, err = executor.Count(ctx, table, op.Conversions)
			}
		case lakeschema.OpPreflight:
			err = a.check(ctx, lakeschema.Condition{Kind: lakeschema.Lossless, Conversions: op.Conversions, Table: op.Table})
		case lakeschema.OpVerify:
			err = a.check(ctx, lakeschema.Condition{Kind: lakeschema.Converted, Conversions: op.Conversions, Table: op.Table})
		case lakeschema.OpProbe:
			err = executor.Probe(ctx, table, op.Path)
		default:
			if op.Table == nil {
				if err := a.ownTargets(ctx, op); err != nil {
					return err
				}
			}
			done.Written = new(execute.Written)
			*done.Written, err = executor.Fill(ctx, table, op, o.Progress)
		}
		return err
	})
	if err == nil {
		a.record(done, op, o)
	} else if done.Written != nil && done.Written.Commits > 0 {
		done.Summary += " (in part)"
		a.Ran = append(a.Ran, done)
	}
	return err
}

func (a *Apply) backfills(conversions []lakeschema.Conversion) bool {
	return a.shown.has(lakeschema.Op{Kind: lakeschema.OpBackfill, Conversions: conversions})
}
