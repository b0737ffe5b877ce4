package embedded

import (
	"context"
	"errors"
	"slices"

	"lakeplan/internal/arrowexpr"
	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/embedded/icetable"
	"lakeplan/internal/execute"
	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/format/parquet"
	"lakeplan/lakeschema"
)

// Accept implements execute.Executor.
func (e *Executor) Accept(ctx context.Context, work execute.Work) error {
	if work.Table == nil {
		if len(work.Ops) == 0 {
			return nil
		}
		_, _, err := e.creation(ctx, work.Ops)
		return err
	}
	var conversions []lakeschema.Conversion
	for _, op := range work.Ops {
		if op.Kind != lakeschema.OpDualWrite {
			conversions = append(conversions, op.Conversions...)
		}
	}
	if err := e.supports(work.Table, append(conversions, evaluatedBy(work.Conditions...)...)); err != nil {
		return err
	}
	if work.Table.Can.PlainFiles {
		return acceptPlain(work.Table, work.Ops)
	}
	return e.acceptIceberg(ctx, work)
}

func (e *Executor) acceptIceberg(ctx context.Context, work execute.Work) error {
	s, err := e.load(ctx, work.Table)
	if err != nil {
		return err
	}
	has := func(kinds ...lakeschema.OpKind) bool {
		return slices.ContainsFunc(work.Ops, func(op lakeschema.Op) bool { return slices.Contains(kinds, op.Kind) })
	}
	fills := has(lakeschema.OpTrial, lakeschema.OpBackfill)
	definitions := slices.DeleteFunc(slices.Clone(work.Ops), func(op lakeschema.Op) bool {
		return execute.OnRows(op.Kind) && op.Kind != lakeschema.OpRewrite
	})
	if s.ReadOnly != nil && (fills || len(definitions) > 0) {
		return s.ReadOnly
	}
	next, err := redefine(s.Table, definitions)
	if err == nil {
		err = s.CanRedefine(next)
	}
	if err == nil {
		err = e.allowsDrops(ctx, s, next.Next)
	}
	if err != nil {
		return err
	}
	var branches []string
	if fills || has(lakeschema.OpPreflight, lakeschema.OpVerify, lakeschema.OpProbe, lakeschema.OpRequire) {
		branches = append(branches, "")
	}
	for _, c := range work.Conditions {
		branches = append(branches, c.Branch)
	}
	slices.Sort(branches)
	for _, branch := range slices.Compact(branches) {
		listing, err := e.table.List(ctx, s, branch)
		if err == nil {
			err = listing.Readable()
		}
		if err == nil && fills && branch == "" {
			err = canFill(s, listing, work.Ops)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// canFill refuses a backfill that would have to encode a column of a type that cannot be.
func canFill(s *icetable.State, listing *icetable.Listing, ops []lakeschema.Op) error {
	fields := s.Table.Fields
	if !s.Table.Data.Deletes && !s.Table.Can.NamesReturn { // then the other fields are only copied
		var targets []lakeschema.Path
		for _, op := range ops {
			for _, c := range op.Conversions {
				targets = append(targets, c.To)
			}
		}
		fields = nil
		for _, target := range targets {
			if f := s.Table.Field(target); f != nil {
				fields = append(fields, *f)
			}
		}
		for _, op := range ops {
			if op.Kind == lakeschema.OpAdd && slices.ContainsFunc(targets, op.Path.Equal) {
				fields = append(fields, *op.Field)
			}
		}
	}
	if _, err := datafile.NewLayout(fields, s.Style()); err != nil && len(fields) > 0 {
		return refuse(icetable.UseEngine, "cannot write the table's files: %v", err)
	}
	return s.CanWrite(listing)
}

// creation returns the table that some operations make from nothing, if it can be created.
func (e *Executor) creation(ctx context.Context, ops []lakeschema.Op) (*icetable.Table, icetable.Definition, error) {
	var d icetable.Definition
	if ops[0].Kind != lakeschema.OpCreate || ops[0].Table == nil {
		return nil, d, refuse("plan again", "cannot %s in a table that does not exist", ops[0].Kind)
	}
	if format := ops[0].Table.Format; format != iceberg.Format && format != "" {
		return nil, d, refuse(icetable.UseEngine, "creates only Iceberg tables, and this one is %s", format)
	}
	d, err := icetable.Define(ops[0].Table)
	if err != nil {
		return nil, d, err
	}
	next, err := redefine(d.Table, slices.DeleteFunc(slices.Clone(ops[1:]), func(op lakeschema.Op) bool { return execute.OnRows(op.Kind) }))
	if err == nil {
		d, err = icetable.Define(next.Next)
	}
	if err != nil {
		return nil, d, err
	}
	handle, err := e.iceberg(ctx)
	if err != nil {
		return nil, d, err
	}
	return handle, d, handle.CanCreate(ctx, d)
}

// supports refuses a table of a kind that the executor cannot read, or conversions that it cannot work out.
func (e *Executor) supports(t *lakeschema.Table, conversions []lakeschema.Conversion) error {
	switch {
	case t.Format != iceberg.Format && t.Format != parquet.Format:
		remedy := useSpark
		if t.Can.PlainFiles {
			remedy = icetable.UseEngine
		}
		return refuse(remedy, "works on Iceberg and Parquet tables, and this one is %s", t.Format)
	case t.Can.PlainFiles && e.inCatalog():
		return refuse(icetable.UseEngine+"; or name the table's folder if all its partitions lie beneath it",
			"cannot tell which files belong to a metastore's table of plain files")
	case t.Can.ByPosition:
		return refuse(icetable.UseEngine, "cannot read files whose columns are matched by position")
	}
	for _, c := range conversions {
		if c.Value == nil {
			continue
		}
		if err := arrowexpr.Runnable([]lakeschema.Conversion{c}); errors.Is(err, arrowexpr.ErrNeedsEngine) {
			return refuse("write `using` in the documented subset, or "+icetable.UseEngine, "cannot run the pass-through SQL for %s", c.To)
		} else if err != nil {
			return err
		}
	}
	return nil
}
