package drive

import (
	"fmt"
	"slices"
	"strings"

	"lakeplan/ddl"
	"lakeplan/internal/execute"
	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// traceless reports whether a step stays in every later plan, because no schema shows that it has run.
func traceless(op lakeschema.Op, t *lakeschema.Table) bool {
	return execute.OnRows(op.Kind) || op.Kind == lakeschema.OpCreate && t != nil
}

// stepSet recognises the steps of one plan in a later one. A step for several conversions counts once for each,
// since later plans may group them in another way.
type stepSet struct {
	// exact also tells steps apart by their types, values and comments.
	exact bool
	keys  map[string]bool
	onRow []lakeschema.Op
}

func (s *stepSet) add(op lakeschema.Op) {
	if s.keys == nil {
		s.keys = map[string]bool{}
	}
	for _, key := range s.keysOf(op) {
		s.keys[key] = true
	}
	if execute.OnRows(op.Kind) && op.Table == nil {
		s.onRow = append(s.onRow, op)
	}
}

func (s *stepSet) has(op lakeschema.Op) bool {
	return !slices.ContainsFunc(s.keysOf(op), func(key string) bool { return !s.keys[key] })
}

// follow also recognises the steps on rows under the paths that a rename leaves them.
func (s *stepSet) follow(rename lakeschema.Op) {
	if rename.Kind != lakeschema.OpRename {
		return
	}
	moved := func(p lakeschema.Path) lakeschema.Path { return p.Renamed(rename.Path, rename.Name) }
	earlier := s.onRow
	s.onRow = nil
	for _, op := range earlier {
		op.Path, op.Conversions = moved(op.Path), rebased(op.Conversions, moved)
		s.add(op)
	}
}

func rebased(conversions []lakeschema.Conversion, moved func(lakeschema.Path) lakeschema.Path) []lakeschema.Conversion {
	conversions = slices.Clone(conversions)
	for i := range conversions {
		c := &conversions[i]
		c.From, c.To, c.Value = moved(c.From), moved(c.To), expr.Rebase(c.Value, moved)
	}
	return conversions
}

func (s *stepSet) keysOf(op lakeschema.Op) []string {
	key := fmt.Sprintf("%s %q %q", op.Kind, op.Path.Key(), lakeschema.FoldName(op.Name))
	if s.exact {
		key += fmt.Sprintf(" %q %q %q %v %q", op.Value, op.Doc, op.Partition, op.Sort, op.Identifiers)
		switch {
		case op.Field != nil:
			key += lakeschema.FoldName(op.Field.Type.String())
		case op.Type != nil:
			key += op.Type.String()
		case op.Table != nil:
			key += lakeschema.FoldName(lakeschema.StructOf(op.Table.Fields...).String()) + fmt.Sprint(op.Table.Partition)
		}
	}
	if len(op.Conversions) == 0 {
		return []string{key}
	}
	keys := make([]string, len(op.Conversions))
	for i, c := range op.Conversions {
		if keys[i] = fmt.Sprintf("%s %q %q", key, c.From.Key(), c.To.Key()); s.exact {
			var value strings.Builder
			spell(&value, c.Value)
			keys[i] += fmt.Sprint(c.OnlyNulls, c.AcceptLoss, value.String())
		}
	}
	return keys
}

// spell leaves out the ids and comments in types, which a field gains once it exists.
func spell(b *strings.Builder, e *lakeschema.Expr) {
	if e == nil {
		return
	}
	fmt.Fprintf(b, "(%s %s %q %q %q %q %q", e.Kind, e.Type.Name(), e.Path.Key(), lakeschema.FoldName(e.Name), e.Value, e.Params, e.ByEngine)
	for _, arg := range e.Args {
		spell(b, arg)
	}
	b.WriteByte(')')
}

func stepOf(step planner.Step) Step {
	s := Step{Op: step.Op.Kind, Path: append(lakeschema.Path{}, step.Op.Path...), Summary: step.Summary, Cost: step.Cost}
	s.Summary = strings.TrimSuffix(s.Summary, " (unconfirmed until this has run)")
	if len(s.Path) == 0 && len(step.Op.Conversions) == 1 {
		s.Path = step.Op.Conversions[0].To
	}
	if !step.Undoable && writes(s.Op) {
		s.Final = step.Undo
	}
	return s
}

func phaseOf(engine lakeschema.Engine, phase planner.Phase) Phase {
	p := Phase{Name: phase.Name, Notes: append([]string{}, phase.Notes...), Guard: phase.Guard}
	for _, step := range phase.Steps {
		s := stepOf(step)
		if s.Op == lakeschema.OpDualWrite {
			assignments, _ := ddl.WriterExpressions(engine, phase.Start, step.Op) // `plan` reports what has no SQL
			for _, a := range assignments {
				s.Writers = append(s.Writers, a.Column+" = "+a.SQL)
			}
		}
		p.Steps = append(p.Steps, s)
	}
	return p
}

// liveConversion is a conversion of a plan, under the paths that the table has now.
type liveConversion struct {
	lakeschema.Conversion
	// copied is the table that a rewrite fills.
	copied *lakeschema.Table
}

// conversionsOf returns each conversion that a plan's steps work out, once, whatever its gate.
func conversionsOf(plan *planner.Plan) []liveConversion {
	var all []liveConversion
	var renames []lakeschema.Op
	back := func(p lakeschema.Path) lakeschema.Path {
		for _, r := range slices.Backward(renames) {
			p = p.Renamed(r.Path.Renamed(r.Path, r.Name), r.Path.Last())
		}
		return p
	}
	seen := map[string]bool{}
	for _, phase := range plan.Phases {
		for _, step := range phase.Steps {
			op := step.Op
			if op.Kind == lakeschema.OpRename {
				renames = append(renames, op)
			}
			if op.Kind == lakeschema.OpPreflight { // which has only some
				continue
			}
			for _, c := range rebased(op.Conversions, back) {
				if !seen[c.To.Key()] {
					seen[c.To.Key()], all = true, append(all, liveConversion{c, op.Table})
				}
			}
		}
	}
	return all
}
