package embedded

import (
	"context"
	"slices"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/embedded/icetable"
	"lakeplan/internal/execute"
	"lakeplan/lakeschema"
)

// Restore implements execute.Executor. A field that some file lacks comes back optional.
func (e *Executor) Restore(ctx context.Context, t *lakeschema.Table, fields []lakeschema.Field) (restored execute.Restored, err error) {
	if err := e.supports(t, nil); err != nil {
		return restored, err
	}
	if !t.Can.FieldIDs {
		return restored, refuse("declare the field again, or go back to the earlier location", "cannot restore a field of plain files")
	}
	handle, err := e.iceberg(ctx)
	if err != nil {
		return restored, err
	}
	err = handle.Redefine(ctx, t, func(s *icetable.State) (r icetable.Redefinition, err error) {
		next, back, err := withFields(s.Table, fields)
		if err != nil {
			return r, err
		}
		r = icetable.Redefinition{Next: next, Branches: []string{""}}
		parts, err := e.icebergParts(ctx, s, "")
		if err != nil {
			return r, err
		}
		var holders []int
		if restored, holders, err = e.countHolders(ctx, parts, next.Fields, back); err != nil {
			return r, err
		}
		for i, path := range back {
			if holders[i] == 0 && len(parts) > 0 {
				return r, refuse("its values are left only in older snapshots, if those have not expired", "cannot bring %s back: no data file holds it any more", path)
			}
			if holders[i] < len(parts) || len(s.Table.History.Branches) > 0 {
				next.Field(path).Null = lakeschema.Optional
			}
		}
		return r, e.allowsDrops(ctx, s, next)
	})
	return restored, err
}

// withFields returns t with other fields, all of which it has or has had, and the outermost that come back.
func withFields(t *lakeschema.Table, fields []lakeschema.Field) (*lakeschema.Table, []lakeschema.Path, error) {
	type origin struct {
		lakeschema.Field
		parent int
	}
	parentOf := func(fields []lakeschema.Field, path lakeschema.Path) int {
		if len(path) == 1 {
			return -1
		}
		return lakeschema.Find(fields, path.Parent()).ID
	}
	last := map[int]origin{}
	for _, schema := range t.History.Schemas {
		for path, f := range lakeschema.Walk(schema.Fields) {
			last[f.ID] = origin{*f, parentOf(schema.Fields, path)}
		}
	}
	next, live := *t, pathsByID(t.Fields)
	next.Fields = lakeschema.Clone(fields)
	var back []lakeschema.Path
	for path, f := range lakeschema.Walk(next.Fields) {
		was, known := last[f.ID]
		if !known || was.parent != parentOf(next.Fields, path) || was.Type.Name() != f.Type.Name() ||
			f.Null == lakeschema.Required && was.Null != lakeschema.Required && live[f.ID] != nil {
			return nil, nil, refuse("plan the rollback again", "cannot restore %s: the table last had field %d in another form, or never", path, f.ID)
		}
		if live[f.ID] == nil && !slices.ContainsFunc(back, path.Within) {
			back = append(back, path)
		}
	}
	paths := pathsByID(next.Fields)
	follow := func(path lakeschema.Path) (lakeschema.Path, error) {
		if moved := paths[t.Field(path).ID]; moved != nil {
			return moved, nil
		}
		return nil, refuse("plan the rollback again", "cannot restore a schema without %s, which the partitioning, sort order or identifier needs", path)
	}
	next.Identifiers = slices.Clone(t.Identifiers)
	var err error
	for i := 0; i < len(next.Identifiers) && err == nil; i++ {
		next.Identifiers[i], err = follow(next.Identifiers[i])
	}
	for i := 0; i < len(t.Partition) && err == nil; i++ {
		_, err = follow(t.Partition[i].Source)
	}
	for i := 0; i < len(t.Sort) && err == nil; i++ {
		_, err = follow(t.Sort[i].Source)
	}
	return &next, back, err
}

// countHolders returns how many files hold each of some fields.
func (e *Executor) countHolders(ctx context.Context, parts []part, fields []lakeschema.Field, paths []lakeschema.Path) (execute.Restored, []int, error) {
	columns, lacks := datafile.Prune(fields, paths), make([][]lakeschema.Path, len(parts))
	err := e.cores.each(ctx, len(parts), func(ctx context.Context, i int) error {
		return parts[i].read(ctx, columns, func(_ *datafile.Input, p *datafile.Projection) error {
			lacks[i] = p.Lacks
			return nil
		})
	})
	var restored execute.Restored
	holders := make([]int, len(paths))
	for i, p := range parts {
		whole := true
		for j, path := range paths {
			if slices.ContainsFunc(lacks[i], path.Within) {
				whole = false
			} else {
				holders[j]++
			}
		}
		if restored.Rows += p.rows; !whole {
			restored.Without += p.rows
		}
	}
	return restored, holders, err
}
