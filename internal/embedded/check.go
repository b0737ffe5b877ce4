package embedded

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"lakeplan/internal/arrowexpr"
	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/execute"
	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
)

// maxExamples is how many values at fault a breach shows.
const maxExamples = 3

// Check implements execute.Executor.
func (e *Executor) Check(ctx context.Context, t *lakeschema.Table, c lakeschema.Condition) (execute.Breaches, error) {
	if err := e.supports(t, evaluatedBy(c)); err != nil {
		return nil, err
	}
	if c.Kind == lakeschema.Converted && c.Table != nil {
		return e.checkCopy(ctx, t, c)
	}
	parts, fields, err := e.parts(ctx, t, c.Branch)
	if err != nil {
		return nil, err
	}
	return e.check(ctx, parts, fields, c, !t.Can.PlainFiles)
}

// evaluatedBy returns the conversions whose values it takes to check some conditions.
func evaluatedBy(conditions ...lakeschema.Condition) (conversions []lakeschema.Conversion) {
	for _, c := range conditions {
		if c.Kind != lakeschema.NoValues {
			conversions = append(conversions, c.Conversions...)
		}
	}
	return conversions
}

// unseen returns the parts in which a demand is not yet known to hold, and the set of those in which it is.
func (e *Executor) unseen(parts []part, demand ...any) ([]part, map[digest]bool) {
	key, _ := json.Marshal(demand)
	clean := e.clean[string(key)]
	if clean == nil {
		clean = map[digest]bool{}
		e.clean[string(key)] = clean
	}
	return slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return clean[p.key] }), clean
}

// check reads a file only once for one condition, if files cannot change under their names.
func (e *Executor) check(ctx context.Context, parts []part, fields []lakeschema.Field, c lakeschema.Condition, immutable bool) (execute.Breaches, error) {
	fields = datafile.Prune(fields, touchedBy(c.Conversions))
	checker, err := arrowexpr.NewCheck(fields, c)
	if err != nil {
		return nil, err
	}
	columns, clean := columnsOf(fields, checker.Columns()), map[digest]bool{}
	if immutable {
		parts, clean = e.unseen(parts, c.Kind, c.Conversions, columns)
	}
	type cause struct {
		conversion int
		kind       arrowexpr.FaultKind
	}
	var mu sync.Mutex
	found, faulty := map[cause]*execute.Breach{}, make([]bool, len(parts))
	err = e.cores.scan(ctx, parts, columns, func(part int, batch datafile.Batch) error {
		faults, err := checker.Faults(batch.RecordBatch)
		mu.Lock()
		defer mu.Unlock()
		for _, f := range faults {
			if f.Accepted {
				continue
			}
			key := cause{f.Conversion, f.Kind}
			if found[key] == nil {
				found[key] = &execute.Breach{What: f.What + onBranch(c.Branch), Remedy: f.Remedy}
			}
			b := found[key]
			if b.Rows, faulty[part] = b.Rows+int64(len(f.Rows)), true; f.Example != "" {
				b.Examples = slices.Compact(slices.Sorted(slices.Values(append(b.Examples, f.Example))))
				b.Examples = b.Examples[:min(len(b.Examples), maxExamples)]
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, p := range parts {
		clean[p.key] = !faulty[i]
	}
	var breaches execute.Breaches
	for _, key := range slices.SortedFunc(maps.Keys(found), func(a, b cause) int {
		return cmp.Or(a.conversion-b.conversion, cmp.Compare(a.kind, b.kind))
	}) {
		breaches = append(breaches, *found[key])
	}
	return breaches, nil
}

func onBranch(branch string) string {
	if branch == "" {
		return ""
	}
	return " (on branch " + branch + ")"
}

// Count implements execute.Executor.
func (e *Executor) Count(ctx context.Context, t *lakeschema.Table, conversions []lakeschema.Conversion) (execute.Tally, error) {
	if err := e.supports(t, conversions); err != nil {
		return execute.Tally{}, err
	}
	parts, fields, err := e.parts(ctx, t, "")
	if err != nil {
		return execute.Tally{}, err
	}
	fields, conversions = datafile.Prune(fields, touchedBy(conversions)), slices.Clone(conversions)
	for i, c := range conversions {
		if c.Value != nil {
			conversions[i].Value = expr.Safe(c.Value)
		}
	}
	checker, err := arrowexpr.NewCheck(fields, lakeschema.Condition{Kind: lakeschema.Converted, Conversions: conversions})
	if err != nil {
		return execute.Tally{}, err
	}
	var rows, pending atomic.Int64
	err = e.cores.scan(ctx, parts, columnsOf(fields, checker.Columns()), func(_ int, batch datafile.Batch) error {
		faults, err := checker.Faults(batch.RecordBatch)
		var stale []int
		for _, f := range faults {
			stale = append(stale, f.Rows...)
		}
		slices.Sort(stale)
		rows.Add(batch.NumRows())
		pending.Add(int64(len(slices.Compact(stale))))
		return err
	})
	return execute.Tally{Rows: rows.Load(), Pending: pending.Load()}, err
}

// Probe implements execute.Executor.
func (e *Executor) Probe(ctx context.Context, t *lakeschema.Table, path lakeschema.Path) error {
	if err := e.supports(t, nil); err != nil {
		return err
	}
	parts, fields, err := e.parts(ctx, t, "")
	if err != nil {
		return err
	}
	if lakeschema.Find(fields, path) == nil {
		return fmt.Errorf("%w: it has no field %s", execute.ErrChanged, path)
	}
	return e.cores.scan(ctx, parts, datafile.Prune(fields, []lakeschema.Path{path}), func(int, datafile.Batch) error { return nil })
}
