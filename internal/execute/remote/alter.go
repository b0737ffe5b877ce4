package remote

import (
	"context"
	"fmt"
	"strings"

	"lakeplan/ddl"
	"lakeplan/internal/execute"
	"lakeplan/lakeschema"
)

// Alter runs one statement after another. Once it has begun it does not stop for ctx, since a table between
// the two renames of a swap lacks the field.
func (e *Executor) Alter(ctx context.Context, change execute.Change) error {
	var named []string
	for _, op := range change.Ops {
		if len(op.Path) == 1 {
			named = append(named, op.Path[0])
		}
		if len(op.Path) == 1 && op.Kind == lakeschema.OpRename {
			named = append(named, op.Name)
		}
	}
	if err := e.expect(ctx, change.Start, named...); err != nil {
		return err
	}
	var statements []string
	table := change.Start
	for _, op := range change.Ops {
		spelt, err := ddl.Statements(e.engine, table, op)
		if err != nil {
			return err
		}
		if table, err = lakeschema.Simulate(table, op); err != nil {
			return err
		}
		statements = append(statements, spelt...)
	}
	for _, c := range change.Conditions {
		if breaches, err := e.check(ctx, change.Start, c); err != nil {
			return err
		} else if len(breaches) > 0 {
			return breaches
		}
	}
	if len(change.Conditions) > 0 { // they may have taken hours
		if err := e.expect(ctx, change.Start, named...); err != nil {
			return err
		}
	}
	if change.Checked != nil {
		if err := change.Checked(ctx); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return e.define(context.WithoutCancel(ctx), statements)
}

// define runs statements that change a definition. An error says how far they have come.
func (e *Executor) define(ctx context.Context, statements []string) error {
	changed := false
	for _, statement := range statements {
		_, err := e.main.Exec(ctx, statement)
		if err == nil {
			changed = changed || strings.HasPrefix(statement, "ALTER ")
			continue
		}
		if conflicts(err) {
			err = fmt.Errorf("%w: %w", execute.ErrConflict, err)
		} else {
			err = e.failed(statement, err)
		}
		if changed {
			err = fmt.Errorf("%w. The change is half made; run the same command again to finish it", err)
		}
		return err
	}
	return nil
}

// Restore is refused: no statement gives a field its old id.
func (e *Executor) Restore(context.Context, *lakeschema.Table, []lakeschema.Field) (execute.Restored, error) {
	return execute.Restored{}, &execute.Refusal{Problem: e.name + " has no statement that brings a dropped field back", Remedy: "add --executor embedded"}
}
