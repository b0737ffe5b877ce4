package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"lakeplan/internal/embedded/icetable"
	"lakeplan/internal/execute"
	"lakeplan/lakeschema"
)

// batching says when the files that are written so far are committed. Any one limit suffices.
type batching struct {
	files int
	bytes int64
	time  time.Duration
}

var usualBatching = batching{files: 1000, bytes: 4 << 30, time: 30 * time.Second}

// maxRounds bounds the passes over the files that other writers have changed meanwhile.
const maxRounds = 10

// Fill implements execute.Executor.
func (e *Executor) Fill(ctx context.Context, t *lakeschema.Table, op lakeschema.Op, report func(execute.Progress)) (execute.Written, error) {
	if err := e.supports(t, op.Conversions); err != nil {
		return execute.Written{}, err
	}
	switch {
	case t.Can.PlainFiles && op.Kind == lakeschema.OpRewrite:
		return e.rewritePlain(ctx, t, op, report)
	case t.Can.PlainFiles || op.Kind != lakeschema.OpTrial && op.Kind != lakeschema.OpBackfill:
		return execute.Written{}, refuse("plan with --engine embedded", "cannot carry out a %s on a %s table", op.Kind, t.Format)
	}
	b := &backfill{Executor: e, expected: t, op: op, settled: map[string]bool{}, meter: meter{report: report}}
	for range maxRounds {
		lost, err := b.round(ctx)
		if err != nil || lost == 0 {
			return b.written, err
		}
		b.written.Retries++
	}
	return b.written, fmt.Errorf("%w: it kept changing the files that were being converted", execute.ErrConflict)
}

// backfill is one run of an OpTrial or OpBackfill on an Iceberg table.
type backfill struct {
	*Executor
	expected *lakeschema.Table
	op       lakeschema.Op
	meter    meter

	mu sync.Mutex
	// settled are the tasks that had nothing to convert.
	settled map[string]bool
	// ready are written and not committed.
	ready      []*icetable.Replacement
	readyBytes int64
	// lost counts the files that another writer changed during this round.
	lost int
	// live has the table's files by path, as of the last commit of this round, or is nil before that.
	live map[string]icetable.Task

	// committing lets one worker commit while the others go on.
	committing sync.Mutex
	committed  time.Time
	written    execute.Written
}

// round converts the files that the table has now, and returns how many must be done again.
func (b *backfill) round(ctx context.Context) (int, error) {
	s, err := b.load(ctx, b.expected)
	if err != nil {
		return 0, err
	}
	listing, err := b.table.List(ctx, s, "")
	if err != nil {
		return 0, err
	}
	if err := cmp.Or(s.ReadOnly, listing.Readable(), s.CanWrite(listing)); err != nil {
		return 0, err
	}
	c, err := newConverter(b.cores, b.table, s, b.op.Conversions)
	if err != nil {
		return 0, err
	}
	var tasks []icetable.Task
	b.lost, b.live, b.committed, b.meter.done, b.meter.total = 0, nil, time.Now(), 0, 0
	for _, task := range listing.Tasks {
		if b.meter.total += task.Rows; b.settled[task.Key()] || c.wrote(task) {
			b.meter.done += task.Rows
		} else {
			tasks = append(tasks, task)
		}
	}
	b.meter.add(0)
	if b.op.Kind == lakeschema.OpTrial {
		slices.SortStableFunc(tasks, func(a, b icetable.Task) int { return cmp.Compare(a.Bytes, b.Bytes) })
		for i := 0; i < len(tasks) && len(b.ready) == 0 && b.written.Commits == 0 && b.lost == 0 && err == nil; i++ {
			err = guarded(func() error { return b.convert(ctx, c, tasks[i]) })
		}
	} else {
		err = b.cores.each(ctx, len(tasks), func(ctx context.Context, i int) error { return b.convert(ctx, c, tasks[i]) })
	}
	if err == nil {
		err = b.commit(ctx, c, true)
	}
	for _, r := range b.ready {
		r.Discard(s.Files)
	}
	b.ready, b.readyBytes = nil, 0
	return b.lost, err
}

func (b *backfill) convert(ctx context.Context, c *converter, listed icetable.Task) (err error) {
	var r *icetable.Replacement
	task, live := b.latest(listed)
	if live {
		r, err = c.convert(ctx, task, b.meter.add)
	}
	if errors.Is(err, fs.ErrNotExist) { // which is no fault if the file has left the table, and expired
		b.committing.Lock()
		b.refresh(ctx)
		b.committing.Unlock()
		if now, still := b.latest(task); !still || now.Key() != task.Key() {
			live, err = false, nil
		}
	}
	if err != nil {
		return err
	}
	b.mu.Lock()
	switch {
	case !live:
		b.lost++
	case r == nil:
		b.settled[task.Key()] = true
	default:
		b.ready, b.readyBytes = append(b.ready, r), b.readyBytes+task.Bytes
	}
	b.mu.Unlock()
	return b.commit(ctx, c, false)
}

// latest returns a task as it was last seen, so that a long round does not convert what is known to have changed.
func (b *backfill) latest(task icetable.Task) (icetable.Task, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.live == nil {
		return task, true
	}
	now, live := b.live[task.Path]
	return now, live
}

// refresh needs the lock for committing. It may fail, since every commit checks for itself.
func (b *backfill) refresh(ctx context.Context) {
	s, err := b.load(ctx, b.expected)
	if err != nil {
		return
	}
	if listing, err := b.table.List(ctx, s, ""); err == nil && listing.Readable() == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.live = listing.ByPath()
	}
}

// commit commits what is ready, if that is a batch or the last of the round.
func (b *backfill) commit(ctx context.Context, c *converter, last bool) error {
	if !b.committing.TryLock() {
		return nil
	}
	defer b.committing.Unlock()
	b.mu.Lock()
	batch := b.ready
	if due := last || len(batch) >= b.batching.files || b.readyBytes >= b.batching.bytes || time.Since(b.committed) >= b.batching.time; !due || len(batch) == 0 {
		b.mu.Unlock()
		return nil
	}
	b.ready, b.readyBytes = nil, 0
	b.mu.Unlock()

	committed, err := b.table.Replace(ctx, b.expected, c.state.Files, batch, c.targets)
	if b.committed = time.Now(); len(committed) > 0 {
		b.written.Commits++
	}
	if err == nil && !last {
		b.refresh(ctx)
	}
	for _, r := range committed {
		b.written.Rows += r.Changed
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lost += len(batch) - len(committed)
	return err
}
