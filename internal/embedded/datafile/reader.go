package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"lakeplan/lakeschema"
)

// A batch has at most batchRows rows, and fewer where the footer shows that they would pass batchBytes.
const (
	batchRows  = 8192
	batchBytes = 8 << 20
)

// Reader reads one file. It is safe for concurrent use.
type Reader struct {
	source io.ReaderAt
	// footer is as the file has it, and arrow reads by a plainer one.
	footer *metadata.FileMetaData
	arrow  *pqarrow.FileReader
}

// Open reads a file's footer. slow says that each read costs a request, so that they should be large.
func Open(source io.ReaderAt, size int64, slow bool) (r *Reader, err error) {
	defer Recover(&err)
	footer, err := readFooter(source, size)
	if err != nil {
		return nil, err
	}
	plain, err := plainFooter(footer)
	if err != nil {
		return nil, err
	}
	props := parquet.NewReaderProperties(heap)
	props.BufferedStreamEnabled, props.BufferSize = true, 32<<10
	if slow {
		props.BufferSize = min(max(64<<20/int64(footer.Schema.NumColumns()+1), 64<<10), 8<<20)
	}
	low, err := file.NewParquetReader(io.NewSectionReader(source, 0, size), file.WithMetadata(plain), file.WithReadProps(props))
	if err != nil {
		return nil, err
	}
	high, err := pqarrow.NewFileReader(low, pqarrow.ArrowReadProperties{PreAllocBinaryData: true}, heap)
	if err != nil {
		return nil, err
	}
	return &Reader{source: source, footer: footer, arrow: high}, nil
}

// Groups returns the number of row groups.
func (r *Reader) Groups() int { return len(r.footer.RowGroups) }

// GroupRows returns the rows of a row group.
func (r *Reader) GroupRows(group int) int64 { return r.footer.RowGroups[group].NumRows }

// Start returns the position in the file of a row group's first row. Start(Groups()) counts all rows.
func (r *Reader) Start(group int) (position int64) {
	for _, g := range r.footer.RowGroups[:group] {
		position += g.NumRows
	}
	return position
}

// HasIDs reports whether the file gives its columns field ids.
func (r *Reader) HasIDs() bool {
	for _, element := range r.footer.FileMetaData.Schema[1:] {
		if element.FieldID != nil && *element.FieldID >= 0 {
			return true
		}
	}
	return false
}

// julian reports whether Spark wrote the file's old dates in the Julian calendar, or with INT96 its old times.
func (r *Reader) julian(int96 bool) bool {
	pairs := r.footer.KeyValueMetadata()
	mark, since := "org.apache.spark.legacyDateTime", "3.0"
	if int96 {
		mark, since = "org.apache.spark.legacyINT96", "3.1"
	}
	if version := pairs.FindValue("org.apache.spark.version"); version != nil && strings.Index(*version, ".") == 1 && *version < since {
		return true
	}
	return slices.Contains(pairs.Keys(), mark)
}

func idOf(f *pqarrow.SchemaField) int {
	text, _ := f.Field.Metadata.GetValue("PARQUET:field_id")
	id, err := strconv.Atoi(text)
	if err != nil {
		return -1
	}
	return id
}

func leavesOf(f *pqarrow.SchemaField) []int {
	if len(f.Children) == 0 {
		return []int{f.ColIndex}
	}
	var leaves []int
	for i := range f.Children {
		leaves = append(leaves, leavesOf(&f.Children[i])...)
	}
	return leaves
}

// Batches yields the rows of one row group.
func (p *Projection) Batches(ctx context.Context, group int) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		readers, size, err := p.start(ctx, group)
		for left := p.file.GroupRows(group); left > 0 && err == nil; left -= size {
			var batch arrow.RecordBatch
			if err = ctx.Err(); err == nil {
				batch, err = p.next(readers, min(size, left))
			}
			if err == nil && !yield(batch, nil) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// Bytes returns how much of a row group the projection reads, as stored and once it is decompressed.
func (p *Projection) Bytes(group int) (stored, plain int64) {
	for leaf := range p.leaves {
		if chunks := p.file.footer.RowGroups[group].Columns; leaf < len(chunks) && chunks[leaf].MetaData != nil {
			stored, plain = stored+chunks[leaf].MetaData.TotalCompressedSize, plain+chunks[leaf].MetaData.TotalUncompressedSize
		}
	}
	return stored, plain
}

func (p *Projection) start(ctx context.Context, group int) (readers []*pqarrow.ColumnReader, size int64, err error) {
	defer Recover(&err)
	if p.file.GroupRows(group) <= 0 {
		return nil, 0, nil
	}
	readers = make([]*pqarrow.ColumnReader, len(p.columns))
	for i, c := range p.columns {
		if c.index < 0 {
			continue
		}
		if readers[i], err = p.file.arrow.GetFieldReader(ctx, c.index, p.leaves, []int{group}); err != nil {
			return nil, 0, err
		}
	}
	_, plain := p.Bytes(group)
	return readers, min(max(batchBytes/(max(plain, 0)/p.file.GroupRows(group)+1), 1), batchRows), nil
}

func (p *Projection) next(readers []*pqarrow.ColumnReader, rows int64) (batch arrow.RecordBatch, err error) {
	defer Recover(&err)
	columns := make([]arrow.Array, len(p.columns))
	for i, c := range p.columns {
		var data arrow.ArrayData
		if readers[i] != nil {
			if data, err = readRows(readers[i], rows); err != nil {
				return nil, fmt.Errorf("column %s: %w", lakeschema.Path{p.schema.Field(i).Name}, err)
			}
		}
		if data, err = c.adapt(data, int(rows)); err != nil {
			return nil, err
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(p.schema, columns, rows), nil
}

func readRows(reader *pqarrow.ColumnReader, rows int64) (arrow.ArrayData, error) {
	chunks, err := reader.NextBatch(rows)
	if err != nil {
		return nil, err
	}
	if int64(chunks.Len()) != rows {
		return nil, errors.New("it has fewer values than the footer counts")
	}
	if len(chunks.Chunks()) == 1 {
		return chunks.Chunk(0).Data(), nil
	}
	whole, err := array.Concatenate(chunks.Chunks(), heap)
	if err != nil {
		return nil, err
	}
	return whole.Data(), nil
}
