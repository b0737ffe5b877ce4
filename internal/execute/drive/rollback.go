package drive

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"lakeplan/ddl"
	"lakeplan/internal/execute"
	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// Rollback takes back the phase that has run last on one table. It finds that phase in the table's own history of
// schemas, by field ids, so it does not matter who ran it, or with which engine.
type Rollback struct {
	Result

	table *Table
	phase lakeschema.Phase
	// change is the inverse DDL, and tighten makes fields required again, where the rows still allow that.
	change  execute.Change
	steps   []Step
	tighten []lakeschema.Path
	// restored is the schema with dropped fields back in it.
	restored []lakeschema.Field
	// unchecked is set if a writer came between the check of the rows and the swap back.
	unchecked bool
}

// NewRollback works out what a rollback would do, and writes nothing. If only is given, it takes back no other
// phase. If restore is, it brings those dropped fields back instead, whenever they went.
func NewRollback(ctx context.Context, t *Table, only lakeschema.Phase, restore []lakeschema.Path) (*Rollback, error) {
	r, live := &Rollback{Result: Result{About: t.about(), Outcome: Planned}, table: t}, t.live()
	switch {
	case live == nil:
		r.Outcome = Finished
		return r, nil
	case !live.Can.FieldIDs || len(live.History.Schemas) == 0:
		r.refuse("this table keeps no history of its fields to go back along; use the undo files that `plan --out` wrote")
		return r, nil
	}
	now := newSchema(live.Fields)
	if len(restore) > 0 {
		r.phase = lakeschema.ContractPhase
		r.restoreNamed(restore, now)
	} else if err := r.takeBack(ctx, only, now); err != nil {
		return r, r.conclude(r.phase, err)
	}
	if r.Outcome != Planned {
		return r, nil
	}
	if r.restored != nil && r.Executor != ddl.Embedded {
		r.refuse("only the embedded executor can bring a dropped field back; add --executor embedded")
		return r, nil
	}
	if err := t.Executor.Accept(ctx, execute.Work{Table: live, Ops: r.change.Ops, Conditions: r.change.Conditions}); err != nil {
		return r, r.conclude(r.phase, err)
	}
	steps := r.steps
	for _, path := range r.tighten {
		steps = append(slices.Clip(steps), requireStep(path))
	}
	r.Phases = []Phase{{Name: r.phase, Notes: append([]string{}, r.Notes...), Steps: steps, Guard: lakeschema.Guard{Conditions: r.change.Conditions}}}
	r.Notes = nil
	return r, nil
}

func requireStep(path lakeschema.Path) Step {
	return Step{Op: lakeschema.OpRequire, Path: path, Summary: fmt.Sprintf("Make %s required again, unless it has NULLs by now", path)}
}

func (r *Rollback) takeBack(ctx context.Context, only lakeschema.Phase, now *schema) error {
	way, longer := trail(r.table.Plan)
	if len(way) == 0 { // the table has never had a field
		r.Outcome = Finished
		return nil
	}
	known, target := named(r.table.Plan, way), way[len(way)-1]
	switch {
	case slices.ContainsFunc(now.ids, func(id int) bool {
		return now.byID[id].Null == lakeschema.Required && target.byID[id].Null != lakeschema.Required
	}):
		r.phase = lakeschema.Cutover // which made a field required, and did nothing else
	case len(way) == 1, only != "" && longer != nil && takenBack(r.table.Plan, longer, only, way):
		r.Outcome = Finished
		return nil
	default:
		r.phase, target = lastPhase(r.table.Plan, way, known)
	}
	switch dropped := target.only(now); {
	case only != "" && r.phase.Before(only):
		r.Outcome = Finished
	case only != "" && r.phase != only:
		r.refuse("%s has run since %s; take it back first", r.phase, only)
	case len(dropped) == 0:
		return r.invert(ctx, now, target, known)
	case slices.ContainsFunc(dropped, func(f placed) bool { return !known[f.ID] }):
		i := slices.IndexFunc(dropped, func(f placed) bool { return !known[f.ID] })
		r.refuse("the last change dropped %s, which no intent names; to bring it back, give --restore %[1]s", dropped[i].path)
	default:
		fields := lakeschema.Clone(now.fields)
		for _, f := range dropped {
			fields = r.restore(fields, target, f)
		}
	}
	return nil
}

// takenBack reports whether all of a phase lies between the end of way and that of longer, which it begins.
func takenBack(plan *planner.Plan, longer []*schema, phase lakeschema.Phase, way []*schema) bool {
	last, start := lastPhase(plan, longer, named(plan, longer))
	return last == phase && len(way) <= slices.Index(longer, start)+1
}

// restoreNamed brings back, for each path, the field that had it when it was dropped.
func (r *Rollback) restoreNamed(paths []lakeschema.Path, now *schema) {
	fields := lakeschema.Clone(now.fields)
	for _, path := range paths {
		found := false
		for _, version := range slices.Backward(r.table.live().History.Schemas) {
			if f := lakeschema.Find(version.Fields, path); f != nil && f.ID != 0 && !now.has(f.ID) {
				from := newSchema(version.Fields)
				fields, found = r.restore(fields, from, from.byID[f.ID]), true
				break
			}
		}
		if !found {
			remedy := "`lakeplan history` lists them"
			if near := input.Suggest(path.String(), droppedPaths(r.table.live(), now)); near != "" {
				remedy = fmt.Sprintf("did you mean %q?", near)
			}
			r.refuse("no schema that the table remembers has a dropped field %s; %s", path, remedy)
		}
	}
}

func droppedPaths(t *lakeschema.Table, now *schema) []string {
	var paths []string
	for _, version := range t.History.Schemas {
		for _, f := range newSchema(version.Fields).only(now) {
			paths = append(paths, f.path.String())
		}
	}
	return paths
}

// restore puts a field of an earlier schema back into fields, after the sibling that it followed then.
func (r *Rollback) restore(fields []lakeschema.Field, from *schema, f placed) []lakeschema.Field {
	now := newSchema(fields)
	parentPath := from.into(now, f.path.Parent())
	siblings, earlier := &fields, from.fields
	if len(parentPath) > 0 {
		parent, was := lakeschema.Find(fields, parentPath), lakeschema.Find(from.fields, f.path.Parent())
		if parent == nil || parent.ID != was.ID {
			r.refuse("%s was inside %s, which has been dropped too; restore that", f.path, f.path.Parent())
			return fields
		}
		siblings, earlier = &parent.Type.Fields, was.Type.Fields
	}
	if lakeschema.Index(*siblings, f.Name) >= 0 {
		r.refuse("another field is now called %s; rename it first", f.path)
		return fields
	}
	at := 0
	for _, sibling := range earlier[:lakeschema.Index(earlier, f.Name)] {
		at = max(at, slices.IndexFunc(*siblings, func(s lakeschema.Field) bool { return s.ID == sibling.ID })+1)
	}
	back := lakeschema.Clone([]lakeschema.Field{*f.Field})[0]
	back.Null = lakeschema.Optional // rows that were written since have no value
	*siblings = slices.Insert(*siblings, at, back)
	path := parentPath.Child(f.Name)
	r.restored = fields
	r.steps = append(r.steps, Step{Op: "restore", Path: path, Summary: fmt.Sprintf("Bring %s back, with the values that the files still hold", path)})
	return fields
}

// Run carries the rollback out. It does not plan again: if the table has changed, the last phase may be another.
func (r *Rollback) Run(ctx context.Context, o Observer) error {
	if r.Outcome != Planned {
		return nil
	}
	var err error
	for try := 1; ; try++ {
		if err = observed(o, "Take back "+string(r.phase), func() error { return r.commit(ctx) }); !errors.Is(err, execute.ErrConflict) || try == tries {
			break
		}
		o.Retry(err)
		if err = execute.Pause(ctx, try); err != nil {
			break
		}
	}
	var breaches execute.Breaches
	if errors.As(err, &breaches) {
		for i := range breaches {
			breaches[i].Remedy = r.remedy(breaches[i])
		}
		err = r.conclude(r.phase, breaches)
		r.Outcome = Refused
		return err
	} else if errors.Is(err, execute.ErrChanged) {
		return r.conclude(r.phase, fmt.Errorf("%w; see `lakeplan status` before you try again", err))
	} else if err != nil {
		return r.conclude(r.phase, err)
	}
	for _, step := range r.steps {
		r.record(step, o)
	}
	for _, path := range r.tighten {
		if err := r.require(ctx, path, o); err != nil {
			return r.conclude(r.phase, err)
		}
	}
	if r.Outcome = Reached; r.unchecked {
		r.overtaken(r.phase, "See that its rows have a value in the old field.")
	}
	return nil
}

// onlyOld matches what every executor says of a breach of NoneOnlyOld.
var onlyOld = regexp.MustCompile(` is set and .* is not`)

func (r *Rollback) remedy(b execute.Breach) string {
	switch {
	case r.phase == lakeschema.Expand:
		return "A rollback would lose those values. Keep them elsewhere and clear them, or go on with the migration."
	case onlyOld.MatchString(b.What):
		return "If a writer filled the old field alone, give the new field its conversion in those rows. " +
			"If one cleared the new field, clear the old one too, or a rollback would bring its value back."
	}
	return "A rollback would lose those values. Where the new field is the later one, make the old field agree; or go on with the migration."
}

func (r *Rollback) record(step Step, o Observer) {
	r.Ran = append(r.Ran, Done{Phase: r.phase, Step: step})
	o.Done(r.Ran[len(r.Ran)-1])
}

func (r *Rollback) commit(ctx context.Context) (err error) {
	if r.restored == nil {
		// Each try checks the rows as they are then, and still expects the fields that were shown.
		start := *r.change.Start
		if live := r.table.live(); live != nil {
			start.Data = live.Data
		}
		r.change.Start = &start
		r.unchecked, err = r.table.alter(ctx, r.change)
		return err
	}
	restored, err := r.table.Executor.Restore(ctx, r.table.live(), r.restored)
	if err == nil && restored.Without > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d of %d rows are in files that lack a restored field, and read it as NULL.", restored.Without, restored.Rows))
	}
	return err
}

func (r *Rollback) require(ctx context.Context, path lakeschema.Path, o Observer) error {
	if err := r.table.refresh(ctx); err != nil {
		return err
	}
	change := execute.Change{Start: r.table.live(), Ops: []lakeschema.Op{{Kind: lakeschema.OpRequire, Path: path}}}
	err := observed(o, "Look for NULLs in "+path.String(), func() error { return r.table.Executor.Alter(ctx, change) })
	if errors.As(err, new(execute.Breaches)) || errors.As(err, new(*execute.Refusal)) {
		r.Notes = append(r.Notes, fmt.Sprintf("%s stays optional: %v", path, err))
		return nil
	} else if err == nil {
		r.record(requireStep(path), o)
	}
	return err
}
