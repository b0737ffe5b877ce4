package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"lakeplan/ddl"
	"lakeplan/internal/execute"
	"lakeplan/lakeschema"
)

// tries is how often a batch is run before its conflicts are given up on.
const tries = 8

// Fill runs a backfill's batches side by side, and then its last statement, which covers all that they leave.
func (e *Executor) Fill(ctx context.Context, t *lakeschema.Table, op lakeschema.Op, report func(execute.Progress)) (execute.Written, error) {
	if err := e.expect(ctx, t); err != nil {
		return execute.Written{}, err
	}
	statements, err := ddl.Statements(e.engine, t, op)
	if err != nil {
		return execute.Written{}, err
	}
	f := &filling{Executor: e, table: t, report: report}
	for _, statement := range statements {
		if writes(statement) {
			f.progress.Total++
		}
	}
	f.progress.Unit = "batches"
	report(f.progress)

	// Other formats need a lock service for that, or make batches conflict with each other.
	independent := t.Format == "iceberg" && !slices.ContainsFunc(statements, func(s string) bool { return !strings.HasPrefix(s, "UPDATE ") })
	if last := len(statements) - 1; independent && last > 0 {
		if err := f.together(ctx, statements[:last]); err != nil {
			return f.written, err
		}
		// Spark would plan the last batch from a cached table, and do again what other sessions have committed.
		if err := e.expectColumns(ctx, e.main, t); err != nil {
			return f.written, err
		}
		statements = statements[last:]
	}
	for _, statement := range statements {
		if err := f.batch(ctx, e.main, statement); err != nil {
			return f.written, err
		}
	}
	return f.written, nil
}

func writes(statement string) bool {
	return strings.HasPrefix(statement, "UPDATE ") || strings.HasPrefix(statement, "INSERT ") || strings.HasPrefix(statement, "MERGE ")
}

type filling struct {
	*Executor
	table  *lakeschema.Table
	report func(execute.Progress)

	mu       sync.Mutex
	progress execute.Progress
	written  execute.Written
}

func (f *filling) together(ctx context.Context, statements []string) error {
	queue := make(chan string, len(statements))
	for _, statement := range statements {
		queue <- statement
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	for i := range min(f.parallel, len(statements)) {
		group.Go(func() (err error) {
			s := f.main
			if i > 0 {
				if s, err = f.open(ctx); err != nil {
					return err
				}
				defer s.Close()
			}
			checked := i == 0 // by Fill, just now
			for statement := range queue {
				if !checked { // which also gives a new session its settings
					if err := f.expectColumns(ctx, s, f.table); err != nil {
						return err
					}
				}
				checked = false
				if err := f.batch(ctx, s, statement); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (f *filling) batch(ctx context.Context, s *session, statement string) error {
	for try := 1; ; try++ {
		rows, err := s.Exec(ctx, statement)
		if err == nil {
			if writes(statement) {
				f.committed(rows)
			}
			return nil
		}
		if _, own := raised(err); own {
			return f.failed(statement, err)
		}
		if errors.As(err, new(*StatementError)) {
			if changed := f.expectColumns(ctx, s, f.table); errors.Is(changed, execute.ErrChanged) {
				return changed
			}
		}
		switch {
		case !conflicts(err):
			return f.failed(statement, err)
		case try == tries:
			return fmt.Errorf("%w, %d times: %w", execute.ErrConflict, tries, err)
		}
		f.mu.Lock()
		f.written.Retries++
		f.mu.Unlock()
		if err := f.pause(ctx, try); err != nil {
			return err
		}
	}
}

func (f *filling) committed(rows int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if rows < 0 || f.written.Rows < 0 {
		f.written.Rows = -1
	} else {
		f.written.Rows += rows
	}
	if rows != 0 {
		f.written.Commits++
	}
	f.progress.Done++
	f.report(f.progress)
}
