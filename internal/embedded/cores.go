package embedded

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/lakeschema"
)

// cores has a slot for each row group that may be in work, and so in memory, at once.
type cores chan struct{}

// run starts work on a core as soon as one is free. It reports false if ctx ends first.
func (c cores) run(ctx context.Context, group *errgroup.Group, work func() error) bool {
	select {
	case c <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	group.Go(func() error {
		defer func() { <-c }()
		return guarded(work)
	})
	return true
}

// guarded turns a panic into an error, so that the files that are not committed are still removed.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// each works on count files, as many at a time as there are cores.
func (c cores) each(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(cap(c))
	for i := 0; i < count && inner.Err() == nil; i++ {
		group.Go(func() error {
			if err := inner.Err(); err != nil {
				return err // Wait gives the first error, which is the cause of this one
			}
			return guarded(func() error { return work(inner, i) })
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// errEnough ends a scan early.
var errEnough = errors.New("enough was read")

// scanFile visits the live rows of a file, concurrently and in no order.
func (c cores) scanFile(ctx context.Context, in *datafile.Input, p *datafile.Projection, visit func(datafile.Batch) error) error {
	group, inner := errgroup.WithContext(ctx)
	for g := range in.Groups() {
		if !c.run(inner, group, func() error { return in.Read(inner, p, g, visit) }) {
			break
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// scan visits some columns of all live rows, concurrently and in no order.
func (c cores) scan(ctx context.Context, parts []part, columns []lakeschema.Field, visit func(part int, batch datafile.Batch) error) error {
	return c.each(ctx, len(parts), func(ctx context.Context, i int) error {
		return parts[i].read(ctx, columns, func(in *datafile.Input, p *datafile.Projection) error {
			return c.scanFile(ctx, in, p, func(batch datafile.Batch) error { return in.Fault(visit(i, batch)) })
		})
	})
}

// inOrder lets count producers work at once, each on a core, and consumes what they emit in their order.
func inOrder[T any](ctx context.Context, c cores, count int, produce func(ctx context.Context, i int, emit func(T) error) error, consume func(T) error) error {
	group, inner := errgroup.WithContext(ctx)
	queue := make(chan chan T, count)
	group.Go(func() error {
		defer close(queue)
		// Cores are taken in order, so the producer that is waited for always has one.
		for i := range count {
			made := make(chan T)
			started := c.run(inner, group, func() error {
				defer close(made)
				return produce(inner, i, func(item T) error {
					select {
					case made <- item:
						return nil
					case <-inner.Done():
						return inner.Err()
					}
				})
			})
			if !started {
				return inner.Err()
			}
			queue <- made
		}
		return nil
	})
	group.Go(func() error {
		for made := range queue {
			for item := range made {
				if err := guarded(func() error { return consume(item) }); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return group.Wait()
}
