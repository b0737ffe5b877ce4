package arrowexpr

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/engines"
	"lakeplan/internal/expr"
	"lakeplan/internal/language/createtable"
	"lakeplan/lakeschema"
)

func parseType(t testing.TB, text string) typ {
	t.Helper()
	parsed, err := createtable.ParseType(text)
	require.NoError(t, err)
	return parsed
}

func columns(t testing.TB, text string) []lakeschema.Field {
	t.Helper()
	return parseType(t, "struct<"+text+">").Fields
}

func path(dotted string) lakeschema.Path { return strings.Split(dotted, ".") }

func derived(t testing.TB, fields []lakeschema.Field, from, to string) lakeschema.Conversion {
	t.Helper()
	value, gaps := expr.Derive(fields, path(from), lakeschema.Find(fields, path(to)).Type, nil)
	require.Empty(t, gaps)
	return lakeschema.Conversion{From: path(from), To: path(to), Value: value}
}

// written is a conversion with a `using`, and a fill if from is empty.
func written(t testing.TB, fields []lakeschema.Field, from, to, using string) lakeschema.Conversion {
	t.Helper()
	value, err := expr.Compile(lakeschema.Using{Text: using}, fields, path(to), lakeschema.Find(fields, path(to)).Type)
	require.NoError(t, err)
	if from == "" {
		return lakeschema.Conversion{To: path(to), Value: value, OnlyNulls: true}
	}
	return lakeschema.Conversion{From: path(from), To: path(to), Value: value}
}

// inferred compiles a `using` to whatever type it has.
func inferred(fields []lakeschema.Field, using string) (*node, error) {
	test, err := expr.Compile(lakeschema.Using{Text: "(" + using + ") IS NULL"}, fields, path("target"), lakeschema.Primitive(lakeschema.Boolean))
	if err != nil {
		return nil, err
	}
	return test.Args[0], nil
}

// schemaOf is datafile's, with metadata that a backfill must keep.
func schemaOf(fields []lakeschema.Field) *arrow.Schema {
	return arrow.NewSchema(mapped(datafile.SchemaOf(fields).Fields(), func(f arrow.Field) arrow.Field {
		f.Metadata = arrow.MetadataFrom(map[string]string{"doc": f.Name})
		return f
	}), nil)
}

// batchOf reads rows in Arrow's JSON, with ' for ".
func batchOf(t testing.TB, schema *arrow.Schema, rows ...string) arrow.RecordBatch {
	t.Helper()
	text := "[" + strings.ReplaceAll(strings.Join(rows, ","), "'", `"`) + "]"
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(text))
	require.NoError(t, err)
	return batch
}

// plain returns a value as package engines does, by Arrow's accessors alone.
func plain(values arrow.Array, i int) any {
	if values.IsNull(i) || values.DataType().ID() == arrow.NULL {
		return nil
	}
	switch a := values.(type) {
	case *array.Boolean:
		return a.Value(i)
	case *array.Float32:
		return float64(a.Value(i))
	case *array.Float64:
		return a.Value(i)
	case *array.Decimal128:
		text := a.Value(i).ToString(a.DataType().(*arrow.Decimal128Type).Scale)
		if strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		return engines.Decimal(text)
	case *array.Date32:
		return engines.Date(a.Value(i).ToTime().Format("2006-01-02"))
	case *array.Time64:
		return a.Value(i).ToTime(arrow.Microsecond).Format("15:04:05.000000")
	case *array.Timestamp:
		text := a.Value(i).ToTime(a.DataType().(*arrow.TimestampType).Unit).Format("2006-01-02 15:04:05.000000000")
		return engines.Timestamp(text[:len(text)-3] + strings.TrimRight(text[len(text)-3:], "0"))
	case *array.FixedSizeBinary:
		if id, err := uuid.FromBytes(a.Value(i)); err == nil { // no test has a fixed(16)
			return id.String()
		}
		return a.Value(i)
	case *array.Binary:
		return a.Value(i)
	case array.StringLike:
		return a.ValueStr(i)
	case *array.Struct:
		var s engines.Struct
		for at, f := range a.DataType().(*arrow.StructType).Fields() {
			s.Names, s.Values = append(s.Names, f.Name), append(s.Values, plain(a.Field(at), i))
		}
		return s
	case *array.Map:
		var entries []engines.Entry
		for at, end := a.ValueOffsets(i); at < end; at++ {
			entries = append(entries, engines.Entry{Key: plain(a.Keys(), int(at)), Value: plain(a.Items(), int(at))})
		}
		return engines.NewMap(entries...)
	case array.ListLike:
		elements := []any{}
		for at, end := a.ValueOffsets(i); at < end; at++ {
			elements = append(elements, plain(a.ListValues(), int(at)))
		}
		return elements
	}
	var n int64
	if _, err := fmt.Sscan(values.ValueStr(i), &n); err == nil && arrow.IsInteger(values.DataType().ID()) {
		return n
	}
	return values.ValueStr(i)
}

func shown(values arrow.Array) []string {
	texts := make([]string, values.Len())
	for i := range texts {
		texts[i] = engines.Format(plain(values, i))
	}
	return texts
}

// copyOf returns a Copy with one column, target.
func copyOf(t testing.TB, fields []lakeschema.Field, value *node) (*Copy, *arrow.Schema) {
	t.Helper()
	copied := []lakeschema.Field{{Name: "target", Type: value.Type}}
	c, err := NewCopy(fields, copied, []lakeschema.Conversion{{To: path("target"), Value: value}})
	require.NoError(t, err)
	return c, schemaOf(copied)
}

// constants returns an array of the values of constant expressions.
func constants(t testing.TB, of typ, values ...*node) arrow.Array {
	t.Helper()
	one := array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, 1)
	joined, err := array.Concatenate(mapped(values, func(value *node) arrow.Array {
		require.True(t, value.Type.Equal(of))
		c, schema := copyOf(t, nil, value)
		batch, err := c.Build(one, schema)
		require.NoError(t, err)
		return batch.Column(0)
	}), memory.DefaultAllocator)
	require.NoError(t, err)
	return joined
}

// outcome is what becomes of one row.
type outcome struct {
	// value is as engines.Format spells it, or FAILS.
	value string
	// foreseen and loses are what the preflight finds.
	foreseen, loses bool
}

// outcomes evaluates each row by itself, as a slice of the batch, and then those that do not fail together.
func outcomes(t testing.TB, fields []lakeschema.Field, value *node, batch arrow.RecordBatch) []outcome {
	t.Helper()
	c, schema := copyOf(t, fields, value)
	found := make([]outcome, batch.NumRows())
	start := 0
	together := func(end int) {
		built, err := c.Build(batch.NewSlice(int64(start), int64(end)), schema)
		require.NoError(t, err)
		require.NoError(t, array.ValidateFull(built.Column(0)))
		require.Equal(t, mapped(found[start:end], func(o outcome) string { return o.value }), shown(built.Column(0)))
		start = end + 1
	}
	for i := range found {
		built, err := c.Build(batch.NewSlice(int64(i), int64(i+1)), schema)
		if err != nil {
			require.IsType(t, &RowError{}, err, err.Error())
			found[i].value = "FAILS"
			together(i)
		} else {
			found[i].value = shown(built.Column(0))[0]
		}
	}
	together(len(found))

	faults, err := preflight(t, fields, value).Faults(batch)
	require.NoError(t, err)
	for _, f := range faults {
		for _, i := range f.Rows {
			found[i].foreseen, found[i].loses = found[i].foreseen || f.Kind == Fails, f.Kind == Loses
		}
	}
	return found
}

func preflight(t testing.TB, fields []lakeschema.Field, value *node) *Check {
	check, err := NewCheck(fields, lakeschema.Condition{Kind: lakeschema.Lossless, Conversions: []lakeschema.Conversion{{To: path("target"), Value: value}}})
	require.NoError(t, err)
	return check
}

func project(batch arrow.RecordBatch, names []string) arrow.RecordBatch {
	at := mapped(names, func(name string) int { return batch.Schema().FieldIndices(name)[0] })
	return array.NewRecordBatch(arrow.NewSchema(mapped(at, batch.Schema().Field), nil), mapped(at, batch.Column), batch.NumRows())
}
