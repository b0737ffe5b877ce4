package remote

import (
	"context"
	"errors"
	"strconv"

	"lakeplan/ddl"
	"lakeplan/internal/execute"
	"lakeplan/internal/input"
	"lakeplan/internal/rowsql"
	"lakeplan/lakeschema"
)

// Check runs the condition's guard, which stops at the first breach.
func (e *Executor) Check(ctx context.Context, t *lakeschema.Table, c lakeschema.Condition) (execute.Breaches, error) {
	if err := e.expect(ctx, t); err != nil {
		return nil, err
	}
	return e.check(ctx, t, c)
}

func (e *Executor) check(ctx context.Context, t *lakeschema.Table, c lakeschema.Condition) (execute.Breaches, error) {
	statements, err := ddl.Guard(e.engine, t, lakeschema.Guard{Conditions: []lakeschema.Condition{c}})
	if err != nil {
		return nil, &execute.Refusal{Problem: err.Error()}
	}
	if statements, err = e.configure(ctx, e.main, statements); err != nil {
		return nil, err
	}
	statement, err := e.main.run(ctx, statements)
	if err == nil {
		return nil, nil
	}
	if message, own := raised(err); own {
		if breach, ok := breachIn(message); ok {
			return execute.Breaches{breach}, nil
		}
		return nil, errors.New(message)
	}
	var failure *StatementError
	if errors.As(err, &failure) && c.Kind == lakeschema.Converted && c.Table != nil && missingTable().MatchString(failure.Code) {
		return execute.Breaches{{Rows: t.Data.Rows, What: "nothing has been copied to " + c.Table.Name, Remedy: "Run the backfill first."}}, nil
	}
	// A guard fails outright on a value that cannot be converted. The preflight names it.
	if failure != nil && c.Kind != lakeschema.Lossless && c.Kind != lakeschema.NoValues {
		c.Kind = lakeschema.Lossless
		if breaches, _ := e.check(ctx, t, c); len(breaches) > 0 {
			return breaches, nil
		}
	}
	return nil, e.failed(statement, err)
}

var missingTable = input.Pattern(`^TABLE(_OR_VIEW)?_NOT_FOUND$`)

// Count is one query.
func (e *Executor) Count(ctx context.Context, t *lakeschema.Table, conversions []lakeschema.Conversion) (execute.Tally, error) {
	if err := e.expect(ctx, t); err != nil {
		return execute.Tally{}, err
	}
	query, err := rowsql.Tally(e.target(t), conversions)
	if err != nil {
		return execute.Tally{}, &execute.Refusal{Problem: err.Error()}
	}
	counts, err := e.counts(ctx, query, 2)
	if err != nil {
		return execute.Tally{}, err
	}
	return execute.Tally{Rows: counts[0], Pending: counts[1]}, nil
}

// counts returns the first n columns of a query's only row.
func (e *Executor) counts(ctx context.Context, query string, n int) ([]int64, error) {
	rows, err := e.main.Query(ctx, query)
	counts := make([]int64, n)
	for i := 0; i < n && err == nil; i++ {
		counts[i], err = strconv.ParseInt(text(rows, 0, i), 10, 64)
	}
	if err != nil {
		return nil, e.failed(query, err)
	}
	return counts, nil
}

// Probe reads the field by a scan and by a filter.
func (e *Executor) Probe(ctx context.Context, t *lakeschema.Table, path lakeschema.Path) error {
	if err := e.expect(ctx, t); err != nil {
		return err
	}
	statements, err := ddl.Statements(e.engine, t, lakeschema.Op{Kind: lakeschema.OpProbe, Path: path})
	if err != nil {
		return err
	}
	if statement, err := e.main.run(ctx, statements); err != nil {
		return e.failed(statement, err)
	}
	return nil
}
