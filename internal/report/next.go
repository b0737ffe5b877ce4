package report

import (
	"fmt"
	"path/filepath"
	"slices"

	"lakeplan/internal/shell"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// next returns the one thing to do: settle a refusal, else run the first open phase, else open the
// first closed one, which may take an intent. If the plans were written as files, dir is their folder.
func next(plans []*Plan, dir string) string {
	if i := slices.IndexFunc(plans, func(p *Plan) bool { return p.Refused() }); i >= 0 {
		refused := plans[i].refusals()
		c := refused[max(slices.IndexFunc(refused, func(c Change) bool { return c.Class == planner.Dangerous }), 0)]
		return fmt.Sprintf("settle the refused change to %s in %s: follow the fix under Findings, then plan again.", c.subject(), Printable(plans[i].Table))
	}
	for i, p := range plans {
		if len(p.Phases) > 0 && p.Phases[0].Gate.Open {
			return recycling(plans) + p.runFirst(dir, folders(plans)[i])
		}
	}
	for _, p := range plans {
		if i := slices.IndexFunc(p.Changes, func(c Change) bool { return c.MissingIntent != "" }); i >= 0 {
			return fmt.Sprintf("add this to the intents of %s, then plan again:\n%s", Printable(p.Table), p.Changes[i].MissingIntent)
		}
		if len(p.Phases) > 0 {
			return Printable(fmt.Sprintf("nothing may run yet. Phase 1 (%s) of %s is closed: %s", p.Phases[0].Name, p.Table, p.Phases[0].Gate.Reasons[0]))
		}
	}
	switch {
	case slices.ContainsFunc(plans, func(p *Plan) bool { return len(p.Changes) > 0 }):
		return "nothing. No statement of this engine removes what still differs."
	case len(plans) == 1:
		return "nothing. The table matches its desired schema."
	}
	return "nothing. Every table matches its desired schema."
}

// recycling returns what to settle before anything runs, if a plan gives away the name of an earlier field.
func recycling(plans []*Plan) string {
	for _, p := range plans {
		for _, f := range p.Findings {
			if f.Rule == "name-recycled" {
				return Printable(fmt.Sprintf("see the finding name-recycled for %s in %s. If a new field is meant, ", f.Path, p.Table))
			}
		}
	}
	return ""
}

// runnable returns the first plan with an open phase that writes, unless a refusal is to be settled first.
func runnable(plans []*Plan) *Plan {
	if slices.ContainsFunc(plans, (*Plan).Refused) {
		return nil
	}
	for _, p := range plans {
		if slices.ContainsFunc(p.Phases, func(phase Phase) bool {
			return phase.Gate.Open && phase.Name != lakeschema.DualWrite && phase.Name != lakeschema.Verify
		}) {
			return p
		}
	}
	return nil
}

func (p *Plan) runFirst(dir, folder string) string {
	first, table := p.Phases[0], Printable(p.Table)
	if p.embedded && runnable([]*Plan{p}) != nil {
		if p.apply == "" {
			return fmt.Sprintf("only apply can run this plan, and it would refuse %s. `lakeplan status` says why.", table)
		}
		if dir == "." {
			return "read the notes on the open phases, then run lakeplan apply."
		}
		return "read the notes on the open phases, then run\n  " + p.apply
	} else if p.embedded {
		dir = ""
	}
	file := " " + filepath.ToSlash(filepath.Join(dir, folder, first.fileName(".sql")))
	if quoted := shell.Word(file[1:]); quoted != file[1:] {
		file = "\n  " + quoted // a line of its own is not wrapped
	}
	run := fmt.Sprintf("run phase 1 (%s) of %s", first.Name, table)
	if len(first.Notes) > 0 {
		run = fmt.Sprintf("read the notes on phase 1 (%s) of %s, then run it", first.Name, table)
	}
	switch {
	case first.Name == lakeschema.DualWrite && dir == "":
		return fmt.Sprintf("have every writer of %s fill the new field, as phase 1 shows.", table)
	case first.Name == lakeschema.DualWrite:
		return fmt.Sprintf("have every writer of %s fill the new field. To see that they do, run%s", table, file)
	case dir == "":
		return run + ". Add --out DIR to get it as a file, with its guard."
	}
	return run + ":" + file
}
