// Package rowsql writes all SQL that reads or changes rows, for Spark, Trino and Athena: expressions,
// backfills, rewrites, and checks that raise an error when they do not hold.
package rowsql

import (
	"errors"
	"fmt"
	"slices"

	"lakeplan/internal/known"
	"lakeplan/internal/sqltext"
	"lakeplan/lakeschema"
)

// Target is a table, as it is just before an operation, and the engine that runs the SQL.
type Target struct {
	// Engine is the name of one of known.Engines. An empty Version means the newest.
	Engine, Version string
	Table           *lakeschema.Table
}

// Assignment is the expression that fills one top-level column. Column is not quoted.
type Assignment struct{ Column, SQL string }

// writer spells SQL for one target. It keeps the first error, and goes on with what it can.
type writer struct {
	Target
	sql   sqltext.Dialect
	spark bool
	// shown names the rows that are read, in messages.
	shown string
	scope []binding
	// taken are the folded names that a lambda's parameter must not hide.
	taken map[string]bool
	err   error
}

func newWriter(t Target) *writer {
	e := known.EngineNamed(t.Engine)
	w := &writer{Target: t, sql: e.Queries, spark: e.Queries == sqltext.Spark}
	if e.Name == "" {
		w.err = fmt.Errorf("unknown engine %q", t.Engine)
	}
	if t.Table == nil {
		w.Table, w.err = &lakeschema.Table{}, errors.New("there is no table whose rows could be read")
	}
	w.shown = w.Table.Name
	return w
}

func (w *writer) cannot(format string, args ...any) string {
	if w.err == nil {
		w.err = fmt.Errorf("%s cannot %s", lakeschema.Engine{Name: w.Engine, Version: w.Version}, fmt.Sprintf(format, args...))
	}
	return "NULL"
}

func (w *writer) name(name string) string {
	if err := w.sql.CheckName(name); err != nil {
		return w.cannot("say a name: %v", err)
	}
	return w.sql.Name(name)
}

func (w *writer) table() string { return w.sql.Table(w.Table.Name) }

// verb begins a statement, with the mark by which lineage knows it.
func (w *writer) verb(keyword string) string {
	return keyword + " " + w.sql.BlockComment(lakeschema.OwnSQL)
}

func (w *writer) finish(statements []string) ([]string, error) {
	if w.err != nil {
		return nil, w.err
	}
	return mapped(statements, laidOut), nil
}

// Settings returns the statements that must come first in a session. Athena has none: it is always
// strict, and in UTC.
func Settings(t Target) []string {
	switch t.Engine {
	case "spark":
		return []string{
			"SET spark.sql.ansi.enabled = true",
			"SET spark.sql.session.timeZone = UTC",
			"SET spark.sql.timestampType = TIMESTAMP_LTZ",
			"SET spark.sql.legacy.timeParserPolicy = CORRECTED",
			"SET spark.sql.mapKeyDedupPolicy = EXCEPTION",
		}
	case "trino":
		return []string{"SET TIME ZONE 'UTC'"}
	}
	return nil
}

// Statements returns the statements of an operation on rows, without semicolons. Where a conversion has
// no value yet, the only statement is one that fails and says so.
func Statements(t Target, op lakeschema.Op) ([]string, error) {
	w := newWriter(t)
	if w.checkPaths(op.Conversions, op.Table, op.Kind == lakeschema.OpPreflight); w.err != nil {
		return nil, w.err
	}
	if stop := w.unknown(op.Conversions); stop != nil {
		return w.finish(stop)
	}
	switch op.Kind {
	case lakeschema.OpDualWrite:
		return w.finish(w.progress(op.Conversions))
	case lakeschema.OpPreflight:
		return w.finish(w.preflight(w.table(), op.Conversions, op.Table != nil))
	case lakeschema.OpTrial:
		return w.finish(w.trial(op.Conversions))
	case lakeschema.OpBackfill:
		return w.finish(w.backfill(op.Conversions))
	case lakeschema.OpRewrite:
		return w.finish(w.rewrite(op.Table, op.Conversions))
	case lakeschema.OpVerify:
		return w.finish(w.verify(op.Conversions, op.Table))
	case lakeschema.OpProbe:
		return w.finish(w.probe(op.Path, true))
	}
	return nil, fmt.Errorf("%s is not an operation on rows", op.Kind)
}

// Fits says why the engine cannot run an operation on rows, or returns nil. A conversion with no value
// counts as one that can be written.
func Fits(t Target, op lakeschema.Op) error {
	if t.Table != nil {
		bare := *t.Table
		bare.Data.Partitions, t.Table = nil, &bare // one batch tells as much as a hundred
		op.Conversions = slices.Clone(op.Conversions)
		for i, c := range op.Conversions {
			if f := bare.Field(c.To); c.Value == nil && f != nil && op.Table == nil {
				op.Conversions[i].Value = &lakeschema.Expr{Kind: lakeschema.ExprNull, Type: f.Type}
			}
		}
	}
	_, err := Statements(t, op)
	return err
}

// checkPaths makes sure of what the rest of the package takes for granted. early allows targets that
// have not been added yet.
func (w *writer) checkPaths(conversions []lakeschema.Conversion, copied *lakeschema.Table, early bool) {
	for i, c := range conversions {
		switch {
		case len(c.To) == 0:
			w.cannot("fill a field that has no name")
		case copied != nil:
			if len(c.To) > 1 || copied.Field(c.To) == nil {
				w.cannot("fill %s: the copy has no such column", c.To)
			}
		case w.Table.Field(c.To) == nil && (!early || len(c.To) > 1 && w.Table.Field(c.To.Parent()) == nil):
			w.cannot("fill %s: the table has no such field", c.To)
		case len(c.From) > 0 && (w.Table.Field(c.From) == nil || !c.From.Parent().Equal(c.To.Parent())):
			w.cannot("convert %s: the table has no such field beside %s", c.From, c.To)
		case !early && slices.ContainsFunc(conversions[:i], func(other lakeschema.Conversion) bool { return other.To.Overlaps(c.To) }):
			w.cannot("fill %s twice in one statement, or together with a field around or inside it", c.To)
		}
	}
}

// unknown returns a statement that fails, if some conversion has no value.
func (w *writer) unknown(conversions []lakeschema.Conversion) []string {
	i := slices.IndexFunc(conversions, func(c lakeschema.Conversion) bool { return c.Value == nil })
	if i < 0 {
		return nil
	}
	message := fmt.Sprintf("lakeplan: %s: nothing says yet how %s gets its values. Add `using` to its intent, and plan again.",
		w.Table.Name, conversions[i].To)
	return []string{w.verb("SELECT") + " " + w.raise(w.sql.String(message))}
}

func (w *writer) raise(message string) string {
	return w.call(w.pick("raise_error", "fail"), message)
}

func (w *writer) pick(spark, trino string) string {
	if w.spark {
		return spark
	}
	return trino
}

func mapped[T, U any](items []T, change func(T) U) []U {
	var changed []U
	for _, item := range items {
		changed = append(changed, change(item))
	}
	return changed
}
