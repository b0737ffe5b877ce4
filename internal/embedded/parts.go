package embedded

import (
	"context"
	"crypto/sha256"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/embedded/icetable"
	"lakeplan/lakeschema"
)

// part is a data file of either kind of table.
type part struct {
	// key is the same for two parts only if they have the same rows.
	key         digest
	rows, bytes int64
	open        func(context.Context) (*datafile.Input, error)
}

// read opens the part for work on some of its columns.
func (p part) read(ctx context.Context, columns []lakeschema.Field, work func(*datafile.Input, *datafile.Projection) error) error {
	in, err := p.open(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	projection, err := in.Select(columns)
	if err != nil {
		return err
	}
	return work(in, projection)
}

type digest [16]byte

func digestOf(text string) digest {
	sum := sha256.Sum256([]byte(text))
	return digest(sum[:])
}

// parts returns the files of a table as it is now, and its fields.
func (e *Executor) parts(ctx context.Context, t *lakeschema.Table, branch string) ([]part, []lakeschema.Field, error) {
	if t.Can.PlainFiles {
		files, err := e.listPlain(ctx, t.Location)
		return e.plainParts(t, files), t.Fields, err
	}
	s, err := e.load(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	parts, err := e.icebergParts(ctx, s, branch)
	return parts, s.Table.Fields, err
}

func (e *Executor) icebergParts(ctx context.Context, s *icetable.State, branch string) ([]part, error) {
	listing, err := e.table.List(ctx, s, branch)
	if err != nil {
		return nil, err
	}
	parts := make([]part, len(listing.Tasks))
	for i, task := range listing.Tasks {
		parts[i] = part{key: digestOf(task.Key()), rows: task.Rows, bytes: task.Bytes, open: func(ctx context.Context) (*datafile.Input, error) {
			return e.table.Open(ctx, s, task)
		}}
	}
	return parts, listing.Readable()
}
