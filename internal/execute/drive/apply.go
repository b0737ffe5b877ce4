package drive

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"lakeplan/ddl"
	"lakeplan/internal/execute"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// tries is how often a run plans again after conflicts in a row.
const tries = 6

// Apply is one run over one table. It does only what its Result showed before it began.
type Apply struct {
	Result

	table *Table
	only  lakeschema.Phase
	saved *Saved
	first planner.Request
	// shown are the steps that may run, and done those that have.
	shown, done stepSet
	pause       func(ctx context.Context, try int) error
}

// NewApply works out what a run would do, and writes nothing. The run covers only one phase, if that is given,
// and only what a saved plan holds, if that is not nil. Unless the outcome is Planned, there is nothing to run.
func NewApply(ctx context.Context, t *Table, only lakeschema.Phase, saved *Saved) (*Apply, error) {
	a := &Apply{Result: Result{About: t.about(), Outcome: Planned}, table: t, only: only, saved: saved, first: t.Plan.Request, pause: execute.Pause}
	if !a.admitted() {
		return a, nil
	}
	phases := a.agenda()
	if a.Outcome != Planned {
		return a, nil
	}
	if len(phases) == 0 {
		a.settle()
		return a, nil
	}
	if saved != nil {
		if why := saved.lacks(phases); why != "" {
			a.refuse("%s", why)
			return a, nil
		}
	}
	work := execute.Work{Table: t.live()}
	for _, phase := range phases {
		work.Conditions = append(work.Conditions, phase.Guard.Conditions...)
		for _, step := range phase.Steps {
			work.Ops = append(work.Ops, step.Op)
			a.shown.add(step.Op)
		}
	}
	if err := t.Executor.Accept(ctx, work); errors.Is(err, execute.ErrChanged) {
		return a, a.conclude("", fmt.Errorf("%w. Nothing was written; run the command again", err))
	} else if err != nil {
		return a, a.conclude("", err)
	}
	a.Findings = slices.DeleteFunc(slices.Clone(t.Plan.Findings), func(f lakeschema.Finding) bool { return f.Severity == lakeschema.Info })
	for _, phase := range phases {
		shown := phaseOf(t.Plan.Request.Engine, phase)
		if a.Executor == ddl.Embedded { // which makes one commit of both
			for i, note := range shown.Notes {
				shown.Notes[i], _, _ = strings.Cut(note, " Between two renames")
			}
		}
		a.Phases = append(a.Phases, shown)
	}
	return a, nil
}

// admitted refuses the run unless the latest plan is one to act on.
func (a *Apply) admitted() bool {
	plan := a.table.Plan
	if a.saved != nil {
		if why := a.saved.admits(a.table.live()); why != "" {
			a.refuse("%s", why)
			return false
		}
	}
	if plan.Refused() {
		a.Outcome, a.Waits = Refused, refusals(plan)
	}
	return !plan.Refused()
}

// agenda returns the phases of the first plan that the run will take. The drop after a swap is never among them,
// as the planner keeps it closed until the swap has been made.
func (a *Apply) agenda() []planner.Phase {
	var phases []planner.Phase
	var skipped lakeschema.Phase
	for _, phase := range a.table.Plan.Phases {
		switch {
		case !opensInTurn(phase) || a.only != "" && !phase.Gate.Open():
			return a.withoutIdleVerify(phases)
		case !a.chosen(phase.Name):
			if skipped == "" && slices.ContainsFunc(phase.Steps, func(s planner.Step) bool { return !traceless(s.Op, phase.Start) }) {
				skipped = phase.Name
			}
		case skipped != "" && phase.Name == a.only:
			a.refuse("%s comes before %s; run it first, or leave --phase out", skipped, a.only)
			return nil
		default:
			phases = append(phases, phase)
		}
	}
	return a.withoutIdleVerify(phases)
}

// chosen reports whether the run takes a phase. Rows are verified before a cutover or a contract, whatever was asked.
func (a *Apply) chosen(phase lakeschema.Phase) bool {
	return a.only == "" || phase == a.only || phase == lakeschema.Verify && phase.Before(a.only)
}

func (a *Apply) withoutIdleVerify(phases []planner.Phase) []planner.Phase {
	if a.only != "" && !slices.ContainsFunc(phases, func(p planner.Phase) bool { return p.Name == a.only }) {
		return nil
	}
	return phases
}

// Run carries the phases out. An error leaves the outcome Failed or Interrupted.
func (a *Apply) Run(ctx context.Context, o Observer) error {
	for conflicts := 0; a.Outcome == Planned; {
		// People may have taken their time over the question, and a phase may have taken hours.
		if err := a.table.refresh(ctx); err != nil {
			return a.conclude("", err)
		}
		if !a.unchanged() {
			return nil
		}
		phase, found := a.next()
		if !found {
			a.settle()
			return nil
		}
		err := a.phase(ctx, phase, o)
		switch retry := errors.Is(err, execute.ErrChanged) || errors.Is(err, execute.ErrConflict); {
		case err == nil:
			conflicts = 0
		case retry && conflicts+1 < tries:
			conflicts++
			o.Retry(err)
			if err := a.pause(ctx, conflicts); err != nil {
				return a.conclude(phase.Name, err)
			}
		default:
			return a.conclude(phase.Name, err)
		}
	}
	return nil
}

// unchanged stops the run if the latest plan is for something other than what was shown.
func (a *Apply) unchanged() bool {
	now, phases := a.table.Plan.Request, a.Phases
	// A schema to create is given its format's types, and one for a table that exists is not.
	created := a.first.Current == nil && now.Current != nil
	switch {
	case !reflect.DeepEqual(now.Intents, a.first.Intents) || !created && now.Desired.Fingerprint() != a.first.Desired.Fingerprint():
		a.refuse("the desired schema or the intents changed during the run; run it again")
	case now.Current != nil && a.first.Current != nil && now.Current.UUID != a.first.Current.UUID:
		a.refuse("another table took this one's place during the run")
	case a.admitted():
		return true
	}
	if a.Phases = phases; len(a.Ran) > 0 {
		a.Outcome = Stopped
	}
	return false
}

// next returns the first open phase that has something left to do, unless that was not shown.
func (a *Apply) next() (planner.Phase, bool) {
	for _, phase := range a.table.Plan.Phases {
		if !phase.Gate.Open() {
			break
		}
		if !a.chosen(phase.Name) || a.finished(phase) {
			continue
		}
		shown := slices.DeleteFunc(slices.Clone(phase.Steps), func(s planner.Step) bool { return !a.shown.has(s.Op) })
		// A swap of this run opens its drop, beside drops that were shown. No drop needs another.
		if phase.Name == lakeschema.ContractPhase && len(shown) > 0 {
			phase.Steps = shown
		}
		return phase, len(shown) == len(phase.Steps)
	}
	return planner.Phase{}, false
}

func (a *Apply) finished(phase planner.Phase) bool {
	return !slices.ContainsFunc(phase.Steps, func(s planner.Step) bool { return !traceless(s.Op, phase.Start) || !a.done.has(s.Op) })
}

// settle gives the outcome of a run that has nothing left to do.
func (a *Apply) settle() {
	plan := a.table.Plan
	a.Intents = missingIntents(plan)
	if a.only != "" {
		a.Outcome = Reached
		for _, phase := range plan.Phases {
			ran := slices.ContainsFunc(a.Ran, func(d Done) bool { return d.Phase == a.only })
			if phase.Name == a.only && !phase.Gate.Open() && !ran {
				a.Outcome, a.Waits = Stopped, appendWaits(a.Waits, phase.Name, phase.Gate.Reasons)
			}
		}
		return
	}
	for _, phase := range plan.Phases {
		if phase.Gate.Open() && !a.finished(phase) {
			wait := Wait{Phase: phase.Name, Reason: "it has opened during this run, which did not show it; run apply again"}
			if phase.Name == lakeschema.ContractPhase && slices.ContainsFunc(a.Ran, func(d Done) bool { return d.Op == lakeschema.OpRename }) {
				wait.Rule, wait.Reason = "swap-first", "the drop is never in the same run as the swap; see that readers work, then run apply again"
			}
			a.Outcome, a.Waits = Stopped, []Wait{wait}
			return
		}
	}
	if a.Outcome, a.Waits = Stopped, heldUp(plan); len(a.Waits) > 0 {
		return
	}
	if a.Outcome, a.Waits = Reached, nextGate(plan); len(a.Waits) == 0 {
		a.Outcome = Finished
	}
}
