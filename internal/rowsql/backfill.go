package rowsql

import (
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/expr"
	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// Job holds the pieces from which a program can run a backfill in batches of its own.
type Job struct {
	// Table is the table's name in SQL.
	Table       string
	Assignments []Assignment
	// Pending is true in the rows that the backfill still has to change. It can be joined with AND.
	Pending string
	// Update is the whole statement, ending in its WHERE clause: append " AND " and a batch's predicate.
	Update string
	// Keys divide the rows along the table's partitioning. There are none if it cannot be followed.
	Keys []Key
}

// Backfill returns the pieces of an OpTrial or OpBackfill.
func Backfill(t Target, op lakeschema.Op) (Job, error) {
	w := newWriter(t)
	w.checkPaths(op.Conversions, nil, false)
	if w.unknown(op.Conversions) != nil {
		w.cannot("backfill before each conversion has its `using`")
	}
	if w.err != nil {
		return Job{}, w.err
	}
	u := w.update(op.Conversions)
	job := Job{
		Table: w.table(), Assignments: finished(u.assignments), Pending: laidOut(u.pending), Update: laidOut(w.statement(u, "")),
		Keys: mapped(w.levels(), w.key),
	}
	if w.err != nil {
		return Job{}, w.err
	}
	return job, nil
}

// WriterExpressions returns what each writer must add for an OpDualWrite. Conversions that have no value
// yet are left out.
func WriterExpressions(t Target, op lakeschema.Op) ([]Assignment, error) {
	w := newWriter(t)
	if w.checkPaths(op.Conversions, nil, false); w.err != nil {
		return nil, w.err
	}
	var sets []expr.Set
	for _, c := range op.Conversions {
		switch {
		case c.Value != nil && c.OnlyNulls:
			sets = append(sets, expr.Set{Path: c.To, Value: expr.Coalesce(w.place(c).to, c.Value)})
		case c.Value != nil:
			sets = append(sets, expr.Set{Path: c.To, Value: c.Value})
		}
	}
	assignments := finished(w.assignments(sets))
	if w.err != nil {
		return nil, w.err
	}
	return assignments, nil
}

func finished(assignments []Assignment) []Assignment {
	return mapped(assignments, func(a Assignment) Assignment { return Assignment{a.Column, laidOut(a.SQL)} })
}

// assignments sets whole columns, since Trino cannot set a field, nor Spark one inside a list or map.
func (w *writer) assignments(sets []expr.Set) []Assignment {
	for _, s := range sets {
		if nesting.InKey(w.Table.Fields, s.Path) {
			w.cannot("fill %s, which is part of a map's key", s.Path)
		}
	}
	return mapped(expr.Assign(w.Table.Fields, sets), func(s expr.Set) Assignment {
		return Assignment{Column: s.Path[0], SQL: w.expr(s.Value)}
	})
}

// update is a backfill before it is cut into batches.
type update struct {
	assignments []Assignment
	pending     string
}

func (w *writer) update(conversions []lakeschema.Conversion) update {
	if len(conversions) == 0 {
		return update{pending: w.cannot("backfill nothing")}
	}
	var sets []expr.Set
	var pending []*node
	for _, c := range conversions {
		p := w.place(c)
		value, stale := c.Value, p.stale(c.Value)
		switch {
		case c.OnlyNulls:
			value = expr.Coalesce(p.to, value)
		case p.from != nil:
			// A value in the new field alone is newer than the old field, whatever the guard saw.
			stale = expr.And(expr.Or(expr.NotNull(p.from), expr.IsNull(p.to)), stale)
			inEntries := nesting.InCollection(w.Table.Fields, c.To)
			if inEntries || len(conversions) > 1 { // the row may be picked for another value
				value = expr.If(expr.And(expr.IsNull(p.from), expr.NotNull(p.to)), p.to, value)
			}
		}
		sets = append(sets, expr.Set{Path: c.To, Value: value})
		pending = append(pending, w.anywhere(p, stale))
	}
	where := expr.Or(pending...)
	u := update{assignments: w.assignments(sets), pending: w.expr(where)}
	if w.spark && slices.ContainsFunc(conversions, w.unsoundFilter) {
		u.pending = w.call("coalesce", u.pending, "false")
	} else if where.Name == "or" {
		u.pending = w.term(where)
	}
	return u
}

// unsoundFilter reports whether a test for NULL must be kept from Iceberg's file filters, which skip
// files that have a NULL struct, or a NULL in a nested float.
func (w *writer) unsoundFilter(c lakeschema.Conversion) bool {
	p := w.place(c)
	return len(c.To) > 1 || p.to.Type.Nested() || p.from != nil && p.from.Type.Nested()
}

func (w *writer) set(u update) string {
	return "SET " + indent(strings.Join(mapped(u.assignments, func(a Assignment) string { return w.name(a.Column) + " = " + a.SQL }), ","+br))
}

func (w *writer) statement(u update, batch string) string {
	where := "WHERE " + indent(u.pending)
	if batch != "" {
		where = "WHERE " + indent(batch) + block("AND "+u.pending)
	}
	return lines(w.verb("UPDATE")+" "+w.table(), w.set(u), where)
}

// backfill has a statement for each batch of known partitions, and a last one for all else: the NULL
// partition, files of earlier partitionings, and rows written since.
func (w *writer) backfill(conversions []lakeschema.Conversion) []string {
	u := w.update(conversions)
	batches := w.batches(maxBatches)
	if len(batches) == 1 {
		batches = nil
	}
	return mapped(append(batches, batch{}), func(b batch) string { return w.statement(u, b.where) })
}

// trialRows is the size up to which a whole partition is a small batch.
const trialRows = 1_000_000

// trial backfills the smallest partition or, if there is no small one, one file or one value of a key.
func (w *writer) trial(conversions []lakeschema.Conversion) []string {
	u := w.update(conversions)
	var smallest batch
	for _, b := range w.batches(len(w.Table.Data.Partitions)) {
		if b.rows > 0 && (smallest.rows == 0 || b.rows < smallest.rows) {
			smallest = b
		}
	}
	if smallest.rows > 0 && smallest.rows <= trialRows {
		return []string{w.statement(u, smallest.where)}
	}
	handle, where := w.handle(conversions), u.pending
	if handle == "" {
		return []string{w.statement(u, smallest.where)}
	}
	if smallest.where != "" {
		where = smallest.where + br + "AND " + where
	}
	if w.Table.Format == "delta" {
		return []string{w.merge(u, handle, where)}
	}
	first := handle + " = " + subquery("SELECT min("+handle+") FROM "+w.table(), "WHERE "+indent(where))
	if smallest.where != "" {
		first = smallest.where + br + "AND " + first
	}
	return []string{w.statement(u, first)}
}

// merge updates the rows that meet where and have its least handle. Delta takes no subquery in an UPDATE.
func (w *writer) merge(u update, handle, where string) string {
	return lines(w.verb("MERGE")+" INTO "+w.table(),
		"USING "+subquery("SELECT min("+handle+") AS lakeplan_least FROM "+w.table(), "WHERE "+indent(where))+" AS lakeplan_trial",
		"ON "+handle+" = lakeplan_least",
		"WHEN MATCHED AND "+indent(where),
		"THEN UPDATE "+w.set(u))
}

// handle returns a field of which one value picks few rows, or "". Only Trino can name a row's file in an
// UPDATE: Spark 4.1 fails on _file there with an internal error.
func (w *writer) handle(conversions []lakeschema.Conversion) string {
	if w.Engine == "trino" {
		return `"$path"`
	}
	var best *node
	least := 0
	for path, f := range lakeschema.Walk(w.Table.Fields) {
		likelyUnique := []bool{
			slices.ContainsFunc(w.Table.Identifiers, path.Equal),
			strings.HasSuffix(lakeschema.FoldName(f.Name), "id"),
			expr.IsTimestamp(f.Type),
			f.Type.Kind != lakeschema.Boolean,
			true,
		}
		rank := slices.Index(likelyUnique, true)
		if best != nil && rank >= least {
			continue
		}
		field := &node{Kind: lakeschema.ExprRef, Type: f.Type, Path: path}
		filled := slices.ContainsFunc(conversions, func(c lakeschema.Conversion) bool { return c.To.Overlaps(path) })
		if w.filters(field) && !filled && !nesting.InCollection(w.Table.Fields, path) {
			best, least = field, rank
		}
	}
	if best == nil {
		return ""
	}
	return w.expr(best)
}

// unfilled is true in the rows in which a target is not yet what its value makes it. It does not fail on a bad one.
func (w *writer) unfilled(conversions []lakeschema.Conversion) *node {
	return expr.Or(mapped(conversions, func(c lakeschema.Conversion) *node {
		p := w.place(c)
		return w.anywhere(p, p.stale(expr.Safe(c.Value)))
	})...)
}

// progress shows, newest partitions first, how many rows lack the new values.
func (w *writer) progress(conversions []lakeschema.Conversion) []string {
	if len(conversions) == 0 {
		return nil
	}
	keys := mapped(w.levels(), func(l level) string { return w.key(l).SQL })
	counts := []string{"count(*) AS all_rows", w.call("count_if", w.expr(w.unfilled(conversions))) + " AS rows_not_filled"}
	query := lines(selectList(w.verb("SELECT"), slices.Concat(keys, counts)), "FROM "+w.table())
	if len(keys) == 0 {
		return []string{query}
	}
	var positions []string
	for i := range keys {
		positions = append(positions, fmt.Sprint(i+1))
	}
	return []string{lines(query, "GROUP BY "+strings.Join(positions, ", "), "ORDER BY "+strings.Join(positions, " DESC, ")+" DESC", "LIMIT 20")}
}
