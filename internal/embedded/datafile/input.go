package datafile

import (
	"context"
	"fmt"
	"io"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
)

// Input is an open file of a table: how its fields are found, and which of its rows are deleted.
type Input struct {
	*Reader
	Location string
	Match    Match

	closer io.Closer
	// deleted has a bit for each row, or is nil.
	deleted []uint64
}

// OpenInput reads a file's footer. It closes the file if it fails.
func OpenInput(location string, file interface {
	io.ReaderAt
	io.Closer
}, size int64) (*Input, error) {
	in := &Input{Location: location, closer: file}
	var err error
	if in.Reader, err = Open(file, size, lakepath.Remote(location)); err != nil {
		in.Close()
		return nil, in.Fault(err)
	}
	return in, nil
}

// Close closes the file.
func (in *Input) Close() { _ = in.closer.Close() }

// Fault names the file in an error.
func (in *Input) Fault(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", lakepath.Redact(in.Location), err)
}

// Delete hides rows by their positions. Those that the file does not have are passed over.
func (in *Input) Delete(positions iter.Seq[int64]) {
	rows := in.Start(in.Groups())
	for position := range positions {
		if position < 0 || position >= rows {
			continue
		}
		if in.deleted == nil {
			in.deleted = make([]uint64, rows/64+1)
		}
		in.deleted[position/64] |= 1 << (position % 64)
	}
}

// Whole reports whether no row is deleted.
func (in *Input) Whole() bool { return in.deleted == nil }

// Select prepares to read some top-level fields.
func (in *Input) Select(fields []lakeschema.Field) (*Projection, error) {
	p, err := in.Project(fields, in.Match)
	return p, in.Fault(err)
}

// Batch is some live rows of a file.
type Batch struct {
	arrow.RecordBatch
	// Stored counts the rows of the file that it spans, the deleted ones too.
	Stored int64
	start  int64
	// live has each row's distance from start, or is nil if none was deleted.
	live []int32
}

// Position returns where in the file a row is.
func (b Batch) Position(row int) int64 {
	if b.live == nil {
		return b.start + int64(row)
	}
	return b.start + int64(b.live[row])
}

// Read visits the live rows of a row group. A batch may be empty.
func (in *Input) Read(ctx context.Context, p *Projection, group int, visit func(Batch) error) error {
	start := in.Start(group)
	for stored, err := range p.Batches(ctx, group) {
		if err != nil {
			return in.Fault(err)
		}
		batch := Batch{RecordBatch: stored, Stored: stored.NumRows(), start: start}
		if start += batch.Stored; in.deleted != nil {
			live := make([]int32, 0, batch.Stored)
			for position := batch.start; position < start; position++ {
				if in.deleted[position/64]&(1<<(position%64)) == 0 {
					live = append(live, int32(position-batch.start))
				}
			}
			if int64(len(live)) < batch.Stored {
				batch.RecordBatch, batch.live = Take(stored, live), live
			}
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
	return nil
}

// ReadAll visits the live rows of the whole file, in order.
func (in *Input) ReadAll(ctx context.Context, fields []lakeschema.Field, visit func(Batch) error) error {
	p, err := in.Select(fields)
	for group := 0; group < in.Groups() && err == nil; group++ {
		err = in.Read(ctx, p, group, visit)
	}
	return err
}
