package drive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/execute"
	"lakeplan/internal/expr"
	"lakeplan/internal/marks"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// inversion builds the DDL that leads back to an earlier schema, on a simulated table.
type inversion struct {
	*Rollback
	now, target *schema
	simulated   *lakeschema.Table
}

func (r *Rollback) invert(ctx context.Context, now, target *schema, known map[int]bool) error {
	v := &inversion{Rollback: r, now: now, target: target, simulated: r.table.live()}
	r.change.Start = v.simulated
	if err := v.guard(known); err != nil {
		return err
	}
	for _, f := range now.only(target) {
		if err := v.do(lakeschema.Op{Kind: lakeschema.OpDrop, Path: f.path}, "Drop %s", f.path); err != nil {
			return err
		}
		v.warnUsers(f.path)
	}
	if err := v.renameBack(); err != nil {
		return err
	}
	if err := v.alterBack(ctx); err != nil {
		return err
	}
	if len(r.change.Ops) == 0 {
		return &execute.Refusal{Problem: "nothing of the last change can be taken back", Remedy: strings.Join(r.Notes, " ")}
	}
	return nil
}

func (v *inversion) do(op lakeschema.Op, summary string, args ...any) error {
	next, err := lakeschema.Simulate(v.simulated, op)
	if err != nil {
		return &execute.Refusal{Problem: "cannot " + err.Error()}
	}
	v.simulated, v.change.Ops = next, append(v.change.Ops, op)
	v.steps = append(v.steps, Step{Op: op.Kind, Path: op.Path, Summary: fmt.Sprintf(summary, args...)})
	return nil
}

// guard demands what must hold of the rows for no value to be lost, and refuses what it cannot judge.
func (v *inversion) guard(known map[int]bool) error {
	const remedy = "rollback needs the desired schema and the intents as they were when it ran"
	plan, live := v.table.Plan, v.table.live()
	conversions := conversionsOf(plan)
	for _, f := range v.now.only(v.target) {
		i := slices.IndexFunc(conversions, func(c liveConversion) bool { return len(c.From) > 0 && c.To.Equal(f.path) })
		switch {
		case slices.Contains(live.History.OldPartitionSources, f.ID):
			return &execute.Refusal{Problem: fmt.Sprintf("a partitioning has used %s, so it must stay", f.path)}
		case live.Data.EqualityDeletes > 0 && (live.Data.EqualityFields == nil || slices.ContainsFunc(live.Data.EqualityFields, func(id int) bool {
			return v.now.has(id) && v.now.byID[id].path.Within(f.path)
		})):
			return &execute.Refusal{Problem: fmt.Sprintf("equality deletes may match on %s", f.path), Remedy: "compact them away first"}
		case i >= 0 && conversions[i].Value != nil:
			// The shadow may go if all that it holds can be worked out again.
			v.demand(lakeschema.Converted, whereSet(conversions[i].Conversion, f.path, live))
		case known[f.ID] || plan.Request.Desired.Field(f.path) != nil:
			v.demand(lakeschema.NoValues, lakeschema.Conversion{To: f.path})
		default:
			return &execute.Refusal{Problem: fmt.Sprintf("the last change added %s, which is no part of this plan", f.path), Remedy: remedy}
		}
	}
	if v.phase != lakeschema.Cutover {
		return nil
	}
	// Since the cutover, the new field may have been written alone. The plan from before it says how the two relate.
	before := *live
	before.Fields = v.target.fields
	request := plan.Request
	request.Current = &before
	earlier, err := planner.Make(request)
	if err != nil {
		return err
	}
	_, changed := transition(v.target, v.now)
	judged := map[int]bool{}
	for _, c := range conversionsOf(earlier) {
		from, to := before.Field(c.From), before.Field(c.To)
		if len(c.From) == 0 || from == nil || to == nil || !slices.Contains(changed, from.ID) {
			continue
		}
		if _, known := expr.Reads(c.Value); c.Value == nil || !known && v.now.byID[from.ID].Name != from.Name {
			return &execute.Refusal{Problem: fmt.Sprintf("the `using` of %s cannot be checked after the cutover", c.From),
				Remedy: "rename the fields back by hand, once you have seen that no row was written since"}
		}
		c.OnlyNulls, judged[from.ID], judged[to.ID] = false, true, true
		now := rebased([]lakeschema.Conversion{c.Conversion}, func(p lakeschema.Path) lakeschema.Path { return v.target.into(v.now, p) })[0]
		v.demand(lakeschema.Converted, whereSet(now, now.To, live))
		v.demand(lakeschema.NoneOnlyOld, now)
	}
	for _, id := range changed {
		if f := v.now.byID[id]; v.target.has(id) && !judged[id] && !v.harmless(earlier, v.target.byID[id], f) {
			return &execute.Refusal{Problem: fmt.Sprintf("nothing in this plan explains the last change to %s", f.path), Remedy: remedy}
		}
	}
	return nil
}

// harmless reports whether a field that no conversion covers can get its old name and comment back: one that an
// intent renames or retires keeps its values.
func (v *inversion) harmless(earlier *planner.Plan, was, now placed) bool {
	if _, marked := marks.Strip(now.Doc); was.Name == now.Name && !marked {
		return true
	}
	return slices.ContainsFunc(earlier.Migrations, func(m planner.Migration) bool { return m.Verb != lakeschema.Convert && m.Old.Equal(was.path) })
}

// demand adds a condition on every branch, since all share the schema. Only main has had a backfill, so the others
// may have old values alone.
func (v *inversion) demand(kind lakeschema.ConditionKind, c lakeschema.Conversion) {
	branches := []string{""}
	if kind != lakeschema.NoneOnlyOld {
		branches = append(branches, v.table.live().History.Branches...)
	}
	for _, branch := range branches {
		i := slices.IndexFunc(v.change.Conditions, func(other lakeschema.Condition) bool { return other.Kind == kind && other.Branch == branch })
		if i < 0 {
			i, v.change.Conditions = len(v.change.Conditions), append(v.change.Conditions, lakeschema.Condition{Kind: kind, Branch: branch})
		}
		v.change.Conditions[i].Conversions = append(v.change.Conditions[i].Conversions, c)
	}
}

func (v *inversion) warnUsers(path lakeschema.Path) {
	var names []string
	for _, use := range v.table.Plan.Request.Usage.Of(path) {
		if use.Names(path) && !slices.Contains(names, use.Consumer) {
			names = append(names, use.Consumer)
		}
	}
	if len(names) > 0 {
		v.Notes = append(v.Notes, fmt.Sprintf("%s is used by %s, which must go back too.", path, strings.Join(names, ", ")))
	}
}

// renameBack renames each field once its old name is free.
func (v *inversion) renameBack() error {
	for progress := true; progress; {
		progress = false
		var blocked lakeschema.Path
		current := newSchema(v.simulated.Fields)
		for _, id := range current.ids {
			f, was := current.byID[id], v.target.byID[id]
			if was.Field == nil || was.Name == f.Name {
				continue
			}
			if other := v.simulated.Field(f.path.Parent().Child(was.Name)); other != nil && other.ID != id {
				blocked = f.path
				continue
			}
			if err := v.do(lakeschema.Op{Kind: lakeschema.OpRename, Path: f.path, Name: was.Name}, "Rename %s back to %s", f.path, lakeschema.Path{was.Name}); err != nil {
				return err
			}
			// A name that both schemas have is about to mean another field.
			if v.target.has(idAt(v.target, f.path)) {
				v.Notes = append(v.Notes, fmt.Sprintf("Pause writers first: %s gets its earlier type and values back.", f.path))
			}
			v.warnUsers(f.path)
			progress = true
			break
		}
		if !progress && blocked != nil {
			return &execute.Refusal{Problem: fmt.Sprintf("the earlier name of %s is taken", blocked), Remedy: "write rename intents with `id` for the way back"}
		}
	}
	return nil
}

func idAt(s *schema, path lakeschema.Path) int {
	if f := lakeschema.Find(s.fields, path); f != nil && len(path) > 0 {
		return f.ID
	}
	return 0
}

// alterBack puts comments and nullability back, as far as the executor can, and says what stays.
func (v *inversion) alterBack(ctx context.Context) error {
	current := newSchema(v.simulated.Fields)
	for _, id := range v.target.ids {
		f, was := current.byID[id], v.target.byID[id]
		if f.Doc != was.Doc {
			if err := v.do(lakeschema.Op{Kind: lakeschema.OpComment, Path: f.path, Doc: was.Doc}, "Put the earlier comment back on %s", f.path); err != nil {
				return err
			}
		}
		if !f.Type.Nested() && !f.Type.Equal(was.Type) {
			v.Notes = append(v.Notes, fmt.Sprintf("%s stays %s: a type cannot be narrowed in place.", f.path, f.Type))
		}
		switch {
		case f.Null == lakeschema.Required && was.Null != lakeschema.Required:
			if err := v.do(lakeschema.Op{Kind: lakeschema.OpRelax, Path: f.path}, "Let %s be NULL again", f.path); err != nil {
				return err
			}
		case f.Null != lakeschema.Required && was.Null == lakeschema.Required:
			ops := append(slices.Clip(v.change.Ops), lakeschema.Op{Kind: lakeschema.OpRequire, Path: f.path})
			err := v.table.Executor.Accept(ctx, execute.Work{Table: v.table.live(), Ops: ops})
			if errors.As(err, new(*execute.Refusal)) {
				v.Notes = append(v.Notes, fmt.Sprintf("%s stays optional: the %s executor cannot make it required.", f.path, v.Executor))
			} else if v.tighten = append(v.tighten, f.path); err != nil {
				return err
			}
		}
	}
	return nil
}
