package rowsql

import (
	"fmt"

	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
)

// Tally returns a query for two counts: all rows, and those in which a target is not yet what its value
// makes it. It does not fail on a bad value.
func Tally(t Target, conversions []lakeschema.Conversion) (string, error) {
	w := newWriter(t)
	if w.checkKnown(conversions, nil, false); w.err != nil {
		return "", w.err
	}
	query := lines(selectList(w.verb("SELECT"), []string{"count(*)", w.countOf(w.unfilled(conversions))}), "FROM "+w.table())
	return laidOut(query), w.err
}

func (w *writer) checkKnown(conversions []lakeschema.Conversion, copied *lakeschema.Table, early bool) {
	if w.checkPaths(conversions, copied, early); w.unknown(conversions) != nil {
		w.cannot("work out a conversion that has no `using`")
	}
}

func (w *writer) countOf(condition *node) string {
	if condition == nil {
		return "0"
	}
	return w.call("count_if", w.expr(condition))
}

// Trial holds the queries that show what one conversion would do. None of them writes.
type Trial struct {
	// Counts gives the rows that were read, those that fail, and those that lose information.
	Counts string
	// Converted, Failing and Losing give values before and after, and are empty where there can be none.
	// Spark spells each value as a JSON array of one element.
	Converted, Failing, Losing string
	// Before and After are the types of those values. Before is nil for a fill.
	Before, After *lakeschema.Type
}

// Rehearsal returns the queries for a conversion whose target need not exist yet. They read sample rows,
// or all for 0, and give up to show examples.
func Rehearsal(t Target, c lakeschema.Conversion, copied *lakeschema.Table, sample int64, show int) (Trial, error) {
	w := newWriter(t)
	if w.checkKnown([]lakeschema.Conversion{c}, copied, true); w.err != nil {
		return Trial{}, w.err
	}
	from := "FROM " + w.table()
	if sample > 0 {
		from = "FROM " + subquery("SELECT *", from, fmt.Sprint("LIMIT ", sample)) + " AS sampled"
	}
	p := w.place(c)
	where := func(condition *node) *node { return w.whereWritten(p, copied != nil, condition) }
	// unless is condition in the rows in which other is not true.
	unless := func(other, condition *node) *node {
		if other == nil || condition == nil {
			return condition
		}
		return expr.If(other, expr.Literal(lakeschema.Primitive(lakeschema.Boolean), "false"), condition)
	}
	safe := expr.Safe(c.Value)
	fails := where(expr.Fails(c.Value))
	loses := unless(fails, where(expr.Loses(c.Value)))
	counts := []string{"count(*)", w.countOf(fails), w.countOf(loses)}
	if expr.Opaque(c.Value) {
		counts = append(counts, w.digest(expr.Everywhere(w.Table.Fields, c.To, safe)))
	}

	after := expr.Everywhere(w.Table.Fields, c.To, safe)
	trial := Trial{Counts: laidOut(lines(selectList(w.verb("SELECT"), counts), from)), After: &after.Type}
	shown := []string{"''", w.shownValue(after)}
	if p.from != nil {
		before := expr.Everywhere(w.Table.Fields, c.To, p.from)
		trial.Before, shown[0] = &before.Type, w.shownValue(before)
	}
	examples := func(condition *node) string {
		if condition == nil || show == 0 {
			return ""
		}
		// The coalesce keeps the test from the engine's file filters, which are unsound on nested fields.
		test := w.call("coalesce", w.expr(condition), "false")
		return laidOut(lines(selectList(w.verb("SELECT"), shown), from, "WHERE "+indent(test), fmt.Sprint("LIMIT ", show)))
	}
	trial.Failing, trial.Losing = examples(fails), examples(loses)
	trial.Converted = examples(unless(fails, unless(loses, where(expr.NotNull(safe)))))
	return trial, w.err
}

func (w *writer) shownValue(e *node) string {
	return w.form(w.pick("to_json(array(@1), map('ignoreNullFields', 'false'))", "@1"), w.expr(e))
}
