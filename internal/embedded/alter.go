package embedded

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/embedded/icetable"
	"lakeplan/internal/execute"
	"lakeplan/lakeschema"
)

// Alter implements execute.Executor. On Iceberg it makes one commit, which fails if any branch that a
// condition was checked on has moved. The files that are new by then are checked, and it tries again.
func (e *Executor) Alter(ctx context.Context, change execute.Change) error {
	if change.Start == nil {
		if len(change.Ops) == 0 {
			return nil
		}
		handle, d, err := e.creation(ctx, change.Ops)
		if err != nil {
			return err
		}
		return handle.Create(ctx, d)
	}
	if err := e.supports(change.Start, evaluatedBy(change.Conditions...)); err != nil {
		return err
	}
	if change.Start.Can.PlainFiles {
		return e.alterPlain(ctx, change)
	}
	handle, err := e.iceberg(ctx)
	if err != nil {
		return err
	}
	return handle.Redefine(ctx, change.Start, func(s *icetable.State) (icetable.Redefinition, error) {
		r, err := redefine(s.Table, change.Ops)
		if err != nil {
			return r, err
		}
		var breaches execute.Breaches
		for _, c := range change.Conditions {
			parts, err := e.icebergParts(ctx, s, c.Branch)
			if err != nil {
				return r, err
			}
			found, err := e.check(ctx, parts, s.Table.Fields, c, true)
			if err != nil {
				return r, err
			}
			breaches, r.Branches = append(breaches, found...), append(r.Branches, c.Branch)
		}
		if len(breaches) > 0 {
			return r, breaches
		}
		if err := e.allowsDrops(ctx, s, r.Next); err != nil {
			return r, err
		}
		return r, e.allowsRequired(ctx, s, &r)
	})
}

func redefine(t *lakeschema.Table, ops []lakeschema.Op) (r icetable.Redefinition, err error) {
	r.Next = t
	for _, op := range ops {
		if r.Next, err = icetable.Step(r.Next, op); err != nil {
			return r, err
		}
		r.Repartition, r.Sort = r.Repartition || op.Kind == lakeschema.OpRepartition, r.Sort || op.Kind == lakeschema.OpSort
	}
	return r, nil
}

func allBranches(t *lakeschema.Table) []string { return append([]string{""}, t.History.Branches...) }

func pathsByID(fields []lakeschema.Field) map[int]lakeschema.Path {
	paths := map[int]lakeschema.Path{}
	for path, f := range lakeschema.Walk(fields) {
		paths[f.ID] = path
	}
	return paths
}

// allowsDrops refuses to drop a field that equality deletes match on, since engines then fail to apply them.
func (e *Executor) allowsDrops(ctx context.Context, s *icetable.State, next *lakeschema.Table) error {
	kept := pathsByID(next.Fields)
	for _, branch := range allBranches(s.Table) {
		var listing *icetable.Listing
		for path, f := range lakeschema.Walk(s.Table.Fields) {
			if kept[f.ID] != nil || s.Table.Version < 2 {
				continue
			}
			if listing == nil {
				var err error
				if listing, err = e.table.List(ctx, s, branch); err != nil {
					return err
				}
			}
			if listing.MatchedOn(f.ID) {
				return refuse("compact the table first", "cannot drop %s: equality deletes match on it%s", path, onBranch(branch))
			}
		}
	}
	return nil
}

// allowsRequired checks the fields that become required, on every branch. Java's reader fails on a NULL in
// one, and on a file that lacks one, whatever its rows.
func (e *Executor) allowsRequired(ctx context.Context, s *icetable.State, r *icetable.Redefinition) error {
	before := pathsByID(s.Table.Fields)
	var breaches execute.Breaches
	for path, f := range lakeschema.Walk(r.Next.Fields) {
		old := before[f.ID]
		switch {
		case f.Null != lakeschema.Required, old != nil && s.Table.Field(old).Null == lakeschema.Required:
			continue
		case old == nil && len(path) > 1 && before[r.Next.Field(path.Parent()).ID] == nil:
			continue // its parent is new too, and so NULL in every row
		}
		for _, branch := range allBranches(s.Table) {
			parts, err := e.icebergParts(ctx, s, branch)
			if err != nil {
				return err
			}
			nulls, lacking, err := e.countNulls(ctx, parts, s.Table.Fields, old)
			if err != nil {
				return err
			}
			if r.Branches = append(r.Branches, branch); nulls > 0 {
				breaches = append(breaches, execute.Breach{
					Rows: nulls, What: fmt.Sprintf("%s is NULL%s", path, onBranch(branch)), Remedy: "Fill those rows first, or leave the field optional.",
				})
			} else if lacking > 0 {
				breaches = append(breaches, execute.Breach{
					Rows: lacking, What: fmt.Sprintf("the data file is older than %s%s", path, onBranch(branch)),
					Remedy: "Spark fails on a file that lacks a required field. Compact the table first, or leave the field optional.",
				})
			}
		}
	}
	if len(breaches) > 0 {
		return breaches
	}
	return nil
}

// countNulls returns the rows with a NULL at path, and the stored rows of the files that lack the field. A
// nil path is a field that the table does not have yet.
func (e *Executor) countNulls(ctx context.Context, parts []part, fields []lakeschema.Field, path lakeschema.Path) (nulls, lacking int64, err error) {
	if path == nil {
		for _, p := range parts {
			lacking += p.rows
		}
		return 0, lacking, nil
	}
	columns := datafile.Prune(fields, []lakeschema.Path{path})
	parts, clean := e.unseen(parts, path, columns)
	var found, without atomic.Int64
	err = e.cores.each(ctx, len(parts), func(ctx context.Context, i int) error {
		return parts[i].read(ctx, columns, func(in *datafile.Input, p *datafile.Projection) error {
			if slices.ContainsFunc(p.Lacks, path.Equal) {
				without.Add(parts[i].rows)
			}
			return e.cores.scanFile(ctx, in, p, func(batch datafile.Batch) error {
				found.Add(datafile.NullRows(batch, path))
				return nil
			})
		})
	})
	for _, p := range parts {
		clean[p.key] = err == nil && found.Load()+without.Load() == 0
	}
	return found.Load(), without.Load(), err
}
