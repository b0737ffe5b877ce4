package icetable

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/lakeschema"
)

// RowLineage returns the columns in which a file that replaces old keeps its rows' identity, if they have one.
func (s *State) RowLineage(old *File) []lakeschema.Field {
	if s.Meta.Version() < 3 || old.firstRow == nil {
		return nil
	}
	long := lakeschema.Primitive(lakeschema.Long)
	return []lakeschema.Field{
		{Name: "_row_id", ID: iceberg.RowIDFieldID, Type: long, Null: lakeschema.Optional},
		{Name: "_last_updated_sequence_number", ID: iceberg.LastUpdatedSequenceNumberFieldID, Type: long, Null: lakeschema.Optional},
	}
}

// Inherit spells out what the last two columns, those of RowLineage, left to be inherited from the old file.
// Only the changed rows leave their sequence number to the commit, so incremental readers see just those.
func (f *File) Inherit(read datafile.Batch, filled arrow.RecordBatch, changed []int) arrow.RecordBatch {
	columns := slices.Clone(filled.Columns())
	ids, updates := columns[len(columns)-2].(*array.Int64), columns[len(columns)-1].(*array.Int64)
	newIDs, newUpdates, known := make([]int64, ids.Len()), make([]int64, ids.Len()), make([]bool, ids.Len())
	for row := range ids.Len() {
		newIDs[row], newUpdates[row], known[row] = *f.firstRow+read.Position(row), f.sequence, true
		if ids.IsValid(row) {
			newIDs[row] = ids.Value(row)
		}
		if updates.IsValid(row) {
			newUpdates[row] = updates.Value(row)
		}
	}
	for _, row := range changed {
		known[row] = false
	}
	builder := array.NewInt64Builder(memory.NewGoAllocator())
	builder.AppendValues(newIDs, nil)
	columns[len(columns)-2] = builder.NewArray()
	builder.AppendValues(newUpdates, known)
	columns[len(columns)-1] = builder.NewArray()
	return array.NewRecordBatch(filled.Schema(), columns, filled.NumRows())
}
