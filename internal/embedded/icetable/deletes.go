package icetable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table/dv"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
)

// cachedRows bounds the rows of delete files that are kept for the next data file.
const cachedRows = 2 << 20

// deleted is what a delete file holds: positions by data file, or keys.
type deleted struct {
	positions map[string][]int64
	keys      []string
}

type deleteCache struct {
	mu    sync.Mutex
	rows  int64
	files map[string]*deleted
}

func (c *deleteCache) get(key string, rows int64, read func() (*deleted, error)) (*deleted, error) {
	c.mu.Lock()
	d := c.files[key]
	c.mu.Unlock()
	if d != nil {
		return d, nil
	}
	d, err := read()
	if err != nil || rows > cachedRows {
		return d, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rows += rows; c.files == nil || c.rows > cachedRows {
		c.files, c.rows = map[string]*deleted{}, rows
	}
	c.files[key] = d
	return d, nil
}

func (t *Table) markDeleted(ctx context.Context, s *State, task Task, in *datafile.Input) error {
	byFields := map[string][]*File{}
	for _, d := range task.deletes {
		switch {
		case d.vector != nil:
			bitmap, err := dv.ReadDV(s.Files, d.vector)
			if err != nil {
				return fmt.Errorf("%s: %w", lakepath.Redact(d.Path), err)
			}
			in.Delete(func(yield func(int64) bool) {
				for position := range bitmap.Positions() {
					if !yield(int64(position)) {
						return
					}
				}
			})
		case d.content == iceberg.EntryContentPosDeletes:
			read, err := t.deletes.get(d.Path, d.Rows, func() (*deleted, error) { return s.readPositions(ctx, d) })
			if err != nil {
				return err
			}
			in.Delete(slices.Values(read.positions[task.Path]))
		default:
			fields := fmt.Sprint(d.equalityIDs)
			byFields[fields] = append(byFields[fields], d)
		}
	}
	for _, files := range byFields {
		if err := t.markEqual(ctx, s, files, in); err != nil {
			return err
		}
	}
	return nil
}

func (s *State) readPositions(ctx context.Context, f *File) (*deleted, error) {
	in, err := s.open(f)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	d := &deleted{positions: map[string][]int64{}}
	return d, in.ReadAll(ctx, []lakeschema.Field{
		{Name: "file_path", ID: deletePathID, Type: lakeschema.Primitive(lakeschema.String)},
		{Name: "pos", ID: deletePositionID, Type: lakeschema.Primitive(lakeschema.Long)},
	}, func(batch datafile.Batch) error {
		paths, positions := batch.Column(0).(*array.String), batch.Column(1).(*array.Int64)
		if paths.NullN()+positions.NullN() > 0 {
			return in.Fault(errors.New("a position delete lacks its file_path or pos"))
		}
		for from, to := 0, 0; from < paths.Len(); from = to {
			for to < paths.Len() && paths.Value(to) == paths.Value(from) {
				to++
			}
			path := strings.Clone(paths.Value(from))
			d.positions[path] = append(d.positions[path], positions.Int64Values()[from:to]...)
		}
		return nil
	})
}

// markEqual applies equality delete files that match on the same fields, which may have been dropped since.
func (t *Table) markEqual(ctx context.Context, s *State, files []*File, in *datafile.Input) error {
	var columns []lakeschema.Field
	var paths []lakeschema.Path
	for i, id := range files[0].equalityIDs {
		path, column, found := s.fieldByID(id)
		if !found || lakeschema.Find([]lakeschema.Field{column}, path).Type.Nested() {
			break
		}
		column.Name = fmt.Sprint("key", i) // two may be in one struct
		columns, paths = append(columns, column), append(paths, append(lakeschema.Path{column.Name}, path[1:]...))
	}
	if len(columns) == 0 || len(columns) < len(files[0].equalityIDs) {
		return refuse(UseEngine, "cannot apply %s, which does not match on primitive fields of the table", lakepath.Redact(files[0].Path))
	}
	eachKey := func(in *datafile.Input, visit func(key []byte, position int64)) error {
		var key []byte
		return in.ReadAll(ctx, columns, func(batch datafile.Batch) error {
			leaves := make([]datafile.Leaf, len(paths))
			for i, path := range paths {
				leaves[i] = datafile.LeafOf(batch, path)
			}
			keyOf := datafile.Keys(leaves)
			for row := range int(batch.NumRows()) {
				key = keyOf(key[:0], int32(row))
				visit(key, batch.Position(row))
			}
			return nil
		})
	}
	keys := map[string]struct{}{}
	for _, f := range files {
		read, err := t.deletes.get(f.Path+lakeschema.StructOf(columns...).String(), f.Rows, func() (*deleted, error) {
			in, err := s.open(f)
			if err != nil {
				return nil, err
			}
			defer in.Close()
			if p, err := in.Select(columns); err == nil && len(p.Lacks) > 0 {
				return nil, in.Fault(errors.New("it lacks a field that it is to match on"))
			}
			d := &deleted{}
			return d, eachKey(in, func(key []byte, _ int64) { d.keys = append(d.keys, string(key)) })
		})
		if err != nil {
			return err
		}
		for _, key := range read.keys {
			keys[key] = struct{}{}
		}
	}
	var matched []int64
	err := eachKey(in, func(key []byte, position int64) {
		if _, found := keys[string(key)]; found {
			matched = append(matched, position)
		}
	})
	in.Delete(slices.Values(matched))
	return err
}
