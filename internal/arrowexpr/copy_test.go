package arrowexpr

import (
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
)

func single(t arrow.DataType) *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{{Name: "a", Type: t, Nullable: true}}, nil)
}

// rewrite copies the column a by its derived conversion.
func rewrite(t *testing.T, from, to typ, batch arrow.RecordBatch, schema *arrow.Schema) (arrow.RecordBatch, error) {
	t.Helper()
	fields := []lakeschema.Field{{Name: "a", Type: from}}
	value, gaps := expr.Derive(fields, path("a"), to, nil)
	require.Empty(t, gaps)
	c, err := NewCopy(fields, []lakeschema.Field{{Name: "a", Type: to}}, []lakeschema.Conversion{{To: path("a"), Value: value}})
	require.NoError(t, err)
	return c.Build(batch, schema)
}

func rowsOf(values string) []string {
	return mapped(strings.Split(values, " | "), func(value string) string { return "{'a': " + value + "}" })
}

// TestEveryLayoutOfAType copies values between all the Arrow types that may hold them, whole and sliced.
func TestEveryLayoutOfAType(t *testing.T) {
	text, number := arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32
	field := func(name string, of arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: of, Nullable: true}
	}
	for _, c := range []struct {
		written, values string
		layouts         []arrow.DataType
	}{
		{"string", "'a' | null | '' | 'longer' | 'a'", nil},
		{"binary", "'YWI=' | null | 'AP8='", []arrow.DataType{&arrow.FixedSizeBinaryType{ByteWidth: 2}}},
		{"long", "1 | null | 127 | 0", []arrow.DataType{arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Int16, number,
			arrow.PrimitiveTypes.Uint8, arrow.PrimitiveTypes.Uint16, arrow.PrimitiveTypes.Uint32}},
		{"uint64", "1 | null | '18446744073709551615'", []arrow.DataType{&arrow.Decimal128Type{Precision: 20}}},
		{"float16", "1.5 | null | -65504", []arrow.DataType{arrow.PrimitiveTypes.Float32}},
		{"decimal(9,2)", "'1.5' | null | '-1234567.89'", nil},
		{"date", "'2024-02-29' | null | '1969-12-31'", nil},
		{"time", "'10:11:12' | null | '00:00:00'", []arrow.DataType{arrow.FixedWidthTypes.Time64ns}},
		{"timestamptz", "'2024-02-29 10:11:12Z' | null | '1969-12-31 23:59:59Z'",
			[]arrow.DataType{arrow.FixedWidthTypes.Timestamp_s, arrow.FixedWidthTypes.Timestamp_ms, arrow.FixedWidthTypes.Timestamp_ns}},
		{"list<string>", "['a', null] | null | ['b', 'c']", nil},
		{"map<string, list<int>>", "[{'key': 'k', 'value': [1]}] | null | [] | [{'key': 'a'}, {'key': 'b', 'value': [2, null]}]", nil},
		{"struct<x: boolean, y: string>", "{'x': true, 'y': 'b'} | null | {} | {'x': false}",
			[]arrow.DataType{arrow.StructOf(field("y", text), field("x", arrow.FixedWidthTypes.Boolean))}},
	} {
		of, rows := parseType(t, c.written), rowsOf(c.values)
		fields, layouts := []lakeschema.Field{{Name: "a", Type: of}}, append(c.layouts, datafile.TypeOf(of))
		for _, from := range layouts {
			for _, to := range layouts {
				for start := range len(rows) + 1 {
					batch := batchOf(t, single(from), rows...).NewSlice(int64(start), int64(len(rows)))
					want := batchOf(t, single(to), rows[start:]...)
					got, err := rewrite(t, of, of, batch, want.Schema())
					require.NoError(t, err, "%s to %s", from, to)
					require.NoError(t, array.ValidateFull(got.Column(0)), "%s to %s", from, to)
					assert.Equal(t, shown(want.Column(0)), shown(got.Column(0)), "%s to %s", from, to)
					assert.Equal(t, digest(t, fields, batch), digest(t, fields, got), "%s to %s", from, to)
				}
			}
		}
	}
}

func digest(t *testing.T, fields []lakeschema.Field, batch arrow.RecordBatch) Digest {
	t.Helper()
	d, err := DigestOf(fields, batch)
	require.NoError(t, err)
	return d
}

func TestCopyConvertsOrFails(t *testing.T) {
	const id = "f79c3e09-677c-4bbd-a479-3f349cb785e7"
	micros, nanos := arrow.FixedWidthTypes.Timestamp_us, arrow.FixedWidthTypes.Timestamp_ns
	for _, c := range []struct {
		from, to    string
		read, copy  arrow.DataType
		value, want string
	}{
		{"uuid", "string", nil, nil, "'95w+CWd8S72keT80nLeF5w=='", "'" + id + "'"},
		{"uuid", "uuid", nil, nil, "'95w+CWd8S72keT80nLeF5w=='", id},
		{"string", "uuid", nil, nil, "'" + strings.ToUpper(id) + "'", id},
		{"char(3)", "string", nil, nil, "'a'", "'a  '"},
		{"decimal(9,3)", "string", &arrow.Decimal128Type{Precision: 4, Scale: 1}, nil, "'1.5'", "'1.500'"},
		{"double", "string", arrow.PrimitiveTypes.Float32, nil, "0.1", "'0.10000000149011612'"},
		{"double", "float16", nil, nil, "0.1", "0.099975586"},
		{"int", "uint8", nil, nil, "-1", "cannot fill a: -1 is no uint8"},
		{"long", "uint64", nil, nil, "-1", "cannot fill a: -1 is no uint64"},
		{"unknown", "list<int>", nil, nil, "null", "NULL"},
		{"struct<v: variant, n: int>", "struct<n: long, v: variant>", nil, nil, "{'v': {'metadata': 'AQ==', 'value': 'DAE='}}", "(n: NULL, v: (metadata: X'01', value: X'0c01'))"},
		{"int96", "timestamptz_ns", micros, nil, "'1969-12-31 23:59:59.999999Z'", "1969-12-31 23:59:59.999999"},
		{"int96", "timestamptz_ns", micros, nil, "'9999-01-01 00:00:00Z'", "cannot fill a: 9999-01-01 00:00:00 is no timestamptz_ns"},
		{"int96", "date", nanos, nil, "'1969-12-31 23:59:59.999999999Z'", "1969-12-31"},
		{"int96", "string", nanos, nil, "'1969-12-31 23:59:59.999999999Z'", "'1969-12-31 23:59:59.999999'"},
		{"timestamptz", "timestamptz", nil, arrow.FixedWidthTypes.Timestamp_ms, "'2024-01-01 00:00:00.0001Z'",
			"cannot fill a: 2024-01-01 00:00:00.0001 cannot be stored as timestamp[ms, tz=UTC]"},
		{"timestamptz", "timestamptz", micros, nanos, "'9999-01-01 00:00:00Z'", "cannot fill a: 9999-01-01 00:00:00 cannot be stored as timestamp[ns, tz=UTC]"},
		{"list<int>", "list<long>", nil, arrow.ListOfNonNullable(arrow.PrimitiveTypes.Int64), "[1, null]", "cannot fill a: item is required, and would be NULL"},
		{"struct<x: int, y: int>", "struct<x: int, y: int>", nil, arrow.StructOf(arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Int32}), "{'x': 1}",
			"cannot fill a: the Arrow schema has no field for y"},
	} {
		from, to := typ{Kind: lakeschema.TimestampTZ, Int96: true}, parseType(t, c.to)
		if c.from != "int96" {
			from = parseType(t, c.from)
		}
		if c.read == nil {
			c.read = datafile.TypeOf(from)
		}
		if c.copy == nil {
			c.copy = datafile.TypeOf(to)
		}
		if got, err := rewrite(t, from, to, batchOf(t, single(c.read), rowsOf(c.value)...), single(c.copy)); err != nil {
			assert.EqualError(t, err, c.want)
		} else {
			assert.Equal(t, c.want, spelt(t, to, got, 0))
		}
	}
}

func TestDigestTellsBagsApart(t *testing.T) {
	fields := columns(t, "a: struct<s: string, t: string, m: map<string, int>>")
	of := func(values string) Digest { return digest(t, fields, batchOf(t, schemaOf(fields), rowsOf(values)...)) }
	x, y := "{'key': 'x', 'value': 1}", "{'key': 'y'}"
	assert.Equal(t, of("{'m': ["+x+","+y+"]} | null | {}"), of("{} | null").Plus(of("{'m': ["+y+","+x+"]}")))
	seen := map[Digest]string{}
	for _, values := range []string{"null", "{}", "{} | {}", "{} | null", "null | null", "{'s': ''}", "{'t': ''}", "{'s': 'a', 't': ''}",
		"{'s': '', 't': 'a'}", "{'m': []}", "{'m': [" + x + "]}", "{'m': [" + y + "]}", "{} | {} | null", "{} | null | null"} {
		assert.Empty(t, seen[of(values)], values)
		seen[of(values)] = values
	}
}

// spelt returns a row of the column a as a message has it.
func spelt(t *testing.T, of typ, batch arrow.RecordBatch, row int) string {
	t.Helper()
	var err error
	text := spell(readBatch([]lakeschema.Field{{Name: "a", Type: of}}, batch, &err).child(0), row, math.MaxInt)
	require.NoError(t, err)
	return text
}

func TestSpell(t *testing.T) {
	fields := columns(t, "a: struct<`x y`: list<decimal(5,2)>, m: map<string, double>, b: binary, t: time>")
	batch := batchOf(t, schemaOf(fields), "{}", `{'a': {'x y': ['1.5', null], 'm': [{'key': 'it\u0027s \"é\"\\\n\u202e', 'value': 1e21}], 'b': 'AP8=', 't': '10:11:12'}}`)
	assert.Equal(t, "NULL", spelt(t, fields[0].Type, batch, 0))
	assert.Equal(t, "(`x y`: [1.50, NULL], "+`m: {'it\'s "é"\\\n\u202e': 1.0E21}, b: X'00ff', t: 10:11:12.000000)`, spelt(t, fields[0].Type, batch, 1))
}

func TestOneBackfillServesManyGoroutines(t *testing.T) {
	m := newMigration(t)
	b, err := NewBackfill(m.fields, []lakeschema.Conversion{m.qty, m.n, m.props, m.country})
	require.NoError(t, err)
	want, _ := apply(t, m.fields, m.batch, m.qty, m.n, m.props, m.country)
	results := make([]arrow.RecordBatch, 16)
	var running sync.WaitGroup
	for i := range results {
		running.Go(func() { results[i], _, _ = b.Apply(m.batch) })
	}
	running.Wait()
	for _, got := range results {
		assert.Equal(t, mapped(want.Columns(), shown), mapped(got.Columns(), shown))
	}
}
