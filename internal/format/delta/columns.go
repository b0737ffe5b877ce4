package delta

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"lakeplan/internal/input"
)

const (
	// tailSize is read first. It holds the footer, and all of a small checkpoint.
	tailSize = 256 << 10
	// nearby is the gap between two columns that is cheaper to read than to ask around.
	nearby = 64 << 10
)

type extent struct {
	offset int64
	data   []byte
}

// ranges is a file of which a few parts are fetched ahead, each with one request.
type ranges struct {
	read    func(offset, length int64) ([]byte, int64, error)
	size    int64
	fetched []extent
	// failure is the store's error, which parquet-go would make look like damage.
	failure error
}

func (f *ranges) ReadAt(p []byte, offset int64) (int, error) {
	data, err := f.get(offset, int64(len(p)))
	return copy(p, data), err
}

func (f *ranges) get(offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || offset > f.size-length || length > input.MaxSize {
		return nil, io.ErrUnexpectedEOF
	}
	for _, e := range f.fetched {
		if from := offset - e.offset; from >= 0 && from+length <= int64(len(e.data)) {
			return e.data[from : from+length], nil
		}
	}
	data, _, err := f.read(offset, length)
	if f.failure = cmp.Or(f.failure, err); err != nil || int64(len(data)) < length {
		return nil, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	f.fetched = append(f.fetched, extent{offset, data})
	return data, nil
}

// rowGroup reads the columns of a checkpoint one by one, by dotted names that stop above a list's or
// a map's own levels, since writers name those differently. A column that is absent has no values.
// The first error ends all reading.
type rowGroup struct {
	ranges *ranges
	file   *parquet.File
	index  int
	err    error
}

func (r *reader) eachRowGroup(ctx context.Context, name string, visit func(*rowGroup)) (err error) {
	f := &ranges{read: func(offset, length int64) ([]byte, int64, error) {
		return r.Store.ReadRange(ctx, r.Path(name), offset, length)
	}}
	tail, size, err := f.read(-tailSize, tailSize)
	if err != nil {
		return r.Failure(name, err)
	}
	f.size, f.fetched = size, []extent{{size - int64(len(tail)), tail}}
	defer func() {
		// parquet-go panics on some malformed files.
		if recover() != nil {
			err = errors.New("it is not valid Parquet")
		}
		if f.failure != nil {
			err = r.Failure(name, f.failure)
		} else if err != nil {
			err = r.Fault(checkpointRemedy, "the checkpoint %s is cut short or damaged (%v)", name, err)
		}
	}()
	file, err := parquet.OpenFile(f, size, parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	for i := 0; err == nil && i < len(file.RowGroups()); i++ {
		g := &rowGroup{ranges: f, file: file, index: i}
		visit(g)
		err, f.fetched = g.err, f.fetched[:1]
	}
	return err
}

func (g *rowGroup) require(ok bool, problem string) {
	if !ok && g.err == nil {
		g.err = errors.New(problem)
	}
}

func (g *rowGroup) rows() int64 { return g.file.RowGroups()[g.index].NumRows() }

// leaves returns the indexes of the leaf columns at or beneath a name.
func (g *rowGroup) leaves(name string) (indexes []int) {
	column := g.file.Root()
	for part := range strings.SplitSeq(name, ".") {
		if column = column.Column(part); column == nil {
			return nil
		}
	}
	var visit func(*parquet.Column)
	visit = func(c *parquet.Column) {
		if c.Leaf() {
			indexes = append(indexes, c.Index())
		}
		for _, child := range c.Columns() {
			visit(child)
		}
	}
	visit(column)
	return indexes
}

// mayHold is false if the footer shows that a column is absent or all NULL.
func (g *rowGroup) mayHold(name string) bool { return slices.ContainsFunc(g.leaves(name), g.hasValues) }

func (g *rowGroup) hasValues(leaf int) bool {
	chunk := &g.file.Metadata().RowGroups[g.index].Columns[leaf].MetaData
	return chunk.Statistics.NullCount != chunk.NumValues
}

// spans returns the ranges of the file that hold some columns, in order, with neighbours joined.
func (g *rowGroup) spans(names []string) (joined [][2]int64) {
	var spans [][2]int64
	for _, name := range names {
		for _, leaf := range g.leaves(name) {
			chunk := &g.file.Metadata().RowGroups[g.index].Columns[leaf].MetaData
			start := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
			spans = append(spans, [2]int64{start, start + chunk.TotalCompressedSize})
		}
	}
	slices.SortFunc(spans, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s[0] <= joined[last][1]+nearby {
			joined[last][1] = max(joined[last][1], s[1])
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// fetch gets the bytes of some columns in as few requests as it can.
func (g *rowGroup) fetch(names ...string) {
	for _, s := range g.spans(names) {
		if g.err == nil {
			_, g.err = g.ranges.get(s[0], s[1]-s[0])
		}
	}
}

// scan visits a leaf's values that are not NULL, with the row and the place in the row's list or map.
func (g *rowGroup) scan(leaf int, visit func(row, place int, v parquet.Value)) {
	if !g.hasValues(leaf) {
		return
	}
	pages := g.file.RowGroups()[g.index].ColumnChunks()[leaf].Pages()
	defer pages.Close()
	row, place, rows := -1, 0, g.rows()
	buffer := make([]parquet.Value, 256)
	for g.err == nil {
		page, err := pages.ReadPage()
		if errors.Is(err, io.EOF) {
			g.require(int64(row+1) == rows, "a column has too few rows")
			return
		} else if g.err = err; err != nil {
			return
		}
		page, before, after := trim(page)
		row += before
		for values := page.Values(); err == nil && g.err == nil; {
			var n int
			n, err = values.ReadValues(buffer)
			g.require(n > 0 || err != nil, "a page has too few values")
			for i := range buffer[:n] {
				v := &buffer[i]
				if place++; v.RepetitionLevel() == 0 {
					row, place = row+1, 0
				}
				if !v.IsNull() {
					if g.require(row >= 0 && int64(row) < rows, "a column has too many rows"); g.err == nil {
						visit(row, place, *v)
					}
				}
			}
		}
		row += after
		g.require(int64(row) < rows, "a column has too many rows")
		if !errors.Is(err, io.EOF) {
			g.err = cmp.Or(g.err, err)
		}
		parquet.Release(page)
	}
}

// trim replaces a page of a column that does not repeat with one that lacks the NULLs at its two ends,
// and counts those. The table's definition is one row among those of all its files.
func trim(page parquet.Page) (trimmed parquet.Page, before, after int) {
	levels := page.DefinitionLevels()
	if len(page.RepetitionLevels()) > 0 || page.NumNulls() == 0 || page.NumNulls() == int64(len(levels)) {
		return page, 0, 0
	}
	defer parquet.Release(page)
	defined := slices.Max(levels)
	first, end := bytes.IndexByte(levels, defined), bytes.LastIndexByte(levels, defined)+1
	return page.Slice(int64(first), int64(end)), first, len(levels) - end
}

// values visits those of a primitive or a list. They are valid only during the call.
func (g *rowGroup) values(name string, visit func(row int, v parquet.Value)) {
	if leaves := g.leaves(name); len(leaves) > 0 {
		g.scan(leaves[0], func(row, _ int, v parquet.Value) { visit(row, v) })
	}
}

func (g *rowGroup) texts(name string) (texts []string) {
	g.values(name, func(_ int, v parquet.Value) { texts = append(texts, v.String()) })
	return texts
}

// entries visits those of a map of strings.
func (g *rowGroup) entries(name string, visit func(row int, key string, value *string)) {
	leaves := g.leaves(name)
	if len(leaves) != 2 {
		g.require(len(leaves) == 0, name+" is not a map of strings")
		return
	}
	type entry struct {
		row, place int
		value      string
	}
	var values []entry
	g.scan(leaves[1], func(row, place int, v parquet.Value) { values = append(values, entry{row, place, v.String()}) })
	g.scan(leaves[0], func(row, place int, key parquet.Value) {
		var value *string
		if len(values) > 0 && values[0].row == row && values[0].place == place {
			value, values = &values[0].value, values[1:]
		}
		visit(row, key.String(), value)
	})
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}
