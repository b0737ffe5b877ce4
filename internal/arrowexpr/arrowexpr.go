// Package arrowexpr runs conversions on Arrow record batches, with the meaning that internal/rowsql gives
// them on Spark and Trino.
//
// Batches have Arrow's plain types, as package datafile reads them: no dictionaries, extensions, views or 64-bit
// offsets. Columns and struct fields are found by name, and a batch needs only those that Columns lists. All
// types here are safe for concurrent use. A result shares memory with its batch, and what is new in it is on
// Go's heap, so it need not be released.
package arrowexpr

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"

	"lakeplan/lakeschema"
)

// ErrNeedsEngine is wrapped by the error for a conversion that only Spark or Trino can run.
var ErrNeedsEngine = errors.New("only Spark or Trino can run it")

// Runnable says why conversions cannot be run, or returns nil. It needs no table.
func Runnable(conversions []lakeschema.Conversion) (err error) {
	defer catchMalformed(&err)
	for _, c := range conversions {
		if c.Value == nil {
			return noValue(c)
		}
		compiler := &compiler{}
		if compiler.compile(c.Value); compiler.err != nil {
			return cannotFill(c, compiler.err)
		}
	}
	return nil
}

func noValue(c lakeschema.Conversion) error {
	return fmt.Errorf("nothing says yet how %s gets its values; add `using` to its intent, and plan again", c.To)
}

func cannotFill(c lakeschema.Conversion, err error) error {
	return fmt.Errorf("cannot fill %s: %w", c.To, err)
}

// catchMalformed turns a runtime error into an ordinary one. A saved plan may have been edited into an
// expression that no compiler made, and a damaged file may give arrays that break Arrow's rules.
func catchMalformed(err *error) {
	switch problem := recover().(type) {
	case nil:
	case runtime.Error:
		*err = fmt.Errorf("a conversion or a batch of rows is malformed (%w); plan again, and check the table's files", problem)
	default:
		panic(problem)
	}
}

// RowError is a value that cannot be converted or stored.
type RowError struct {
	// Row counts from the start of the batch.
	Row     int
	Target  lakeschema.Path
	Problem string
}

func (e *RowError) Error() string { return fmt.Sprintf("cannot fill %s: %s", e.Target, e.Problem) }

// firstFailure returns nil if nothing has failed in s.
func firstFailure(s *scope, target lakeschema.Path) error {
	if len(s.failures) == 0 {
		return nil
	}
	i := s.failed().first()
	return &RowError{Row: s.row(i), Target: target, Problem: s.failures[i].String()}
}

// table is the fields of a table, and the columns of it that are read.
type table struct {
	fields []lakeschema.Field
	read   map[int]bool
}

func newTable(fields []lakeschema.Field) table { return table{fields, map[int]bool{}} }

func (t table) reads(paths ...lakeschema.Path) {
	for _, path := range paths {
		if len(path) > 0 {
			t.read[lakeschema.Index(t.fields, path[0])] = true
		}
	}
}

// Columns returns the top-level columns that a batch must have, in the table's order.
func (t table) Columns() []string {
	var names []string
	for i, f := range t.fields {
		if t.read[i] {
			names = append(names, f.Name)
		}
	}
	return names
}

// run calls work with the scope of a batch's rows. An array that cannot be read explains whatever else goes wrong.
func (t table) run(batch arrow.RecordBatch, work func(rows *scope) error) (err error) {
	defer catchMalformed(&err)
	var unreadable error
	rows := readBatch(t.fields, batch, &unreadable)
	if err = work(&scope{n: rows.n, of: rows}); unreadable != nil {
		return unreadable
	}
	return err
}
