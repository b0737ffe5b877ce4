package datafile

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
)

func numbered(fields []lakeschema.Field) []lakeschema.Field {
	id := 0
	for _, f := range lakeschema.Walk(fields) {
		id++
		f.ID = id
	}
	return fields
}

func batchOf(t *testing.T, fields []lakeschema.Field, rows string) arrow.RecordBatch {
	t.Helper()
	batch, _, err := array.RecordFromJSON(heap, SchemaOf(fields), strings.NewReader(rows))
	require.NoError(t, err)
	return batch
}

// encode writes each batch as a row group.
func encode(t *testing.T, fields []lakeschema.Field, splice *Splice, batches ...arrow.RecordBatch) (*Reader, Summary) {
	t.Helper()
	layout, err := NewLayout(fields, Style{IDs: true})
	require.NoError(t, err)
	var file bytes.Buffer
	w, err := layout.NewWriter(&file, splice)
	require.NoError(t, err)
	for i, batch := range batches {
		e, err := layout.NewEncoder()
		require.NoError(t, err)
		require.NoError(t, e.Write(batch, nil))
		group, err := e.Finish()
		require.NoError(t, err)
		require.NoError(t, w.Append(t.Context(), group, i))
	}
	summary, err := w.Close(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, file.Len(), summary.Bytes)
	r, err := Open(bytes.NewReader(file.Bytes()), summary.Bytes, false)
	require.NoError(t, err)
	return r, summary
}

func spell(t *testing.T, batches ...arrow.RecordBatch) string {
	t.Helper()
	var text bytes.Buffer
	for _, batch := range batches {
		require.NoError(t, array.RecordToJSON(batch, &text))
	}
	return text.String()
}

func readAll(t *testing.T, r *Reader, fields []lakeschema.Field, match Match) (batches []arrow.RecordBatch, err error) {
	p, err := r.Project(fields, match)
	for group := 0; group < r.Groups() && err == nil; group++ {
		for batch, err := range p.Batches(t.Context(), group) {
			if err != nil {
				return nil, err
			}
			batches = append(batches, batch)
		}
	}
	return batches, err
}

func read(t *testing.T, r *Reader, fields []lakeschema.Field) string {
	t.Helper()
	batches, err := readAll(t, r, fields, Match{})
	require.NoError(t, err)
	return spell(t, batches...)
}

func randomField(r *rand.Rand, name string, depth int) lakeschema.Field {
	primitives := []lakeschema.Type{
		{Kind: lakeschema.Boolean}, {Kind: lakeschema.Byte}, {Kind: lakeschema.Short}, {Kind: lakeschema.Int}, {Kind: lakeschema.Long},
		{Kind: lakeschema.Float}, {Kind: lakeschema.Double}, lakeschema.DecimalOf(9, 2), lakeschema.DecimalOf(18, 2), lakeschema.DecimalOf(30, 2),
		{Kind: lakeschema.Date}, {Kind: lakeschema.TimestampTZ}, {Kind: lakeschema.TimestampTZ, Int96: true}, {Kind: lakeschema.TimestampNS},
		{Kind: lakeschema.String}, {Kind: lakeschema.Binary}, {Kind: lakeschema.UUID}, {Kind: lakeschema.Fixed, Length: 3}, {Kind: lakeschema.Variant},
	}
	f := lakeschema.Field{Name: name, Type: primitives[r.IntN(len(primitives))], Null: lakeschema.Optional}
	if r.IntN(3) == 0 {
		f.Null = lakeschema.Required
	}
	switch kind := r.IntN(5); {
	case depth == 0:
	case kind == 0:
		f.Type = lakeschema.StructOf(randomField(r, "a", depth-1), randomField(r, "b c", depth-1))
	case kind == 1:
		f.Type = lakeschema.Type{Kind: lakeschema.List, Fields: []lakeschema.Field{randomField(r, lakeschema.Element, depth-1)}}
	case kind == 2:
		f.Type = lakeschema.MapOf(lakeschema.Primitive(lakeschema.String), lakeschema.Type{})
		f.Type.Fields[1] = randomField(r, lakeschema.Value, depth-1)
	}
	return f
}

func randomValue(r *rand.Rand, f lakeschema.Field) any {
	if f.Null != lakeschema.Required && r.IntN(4) == 0 {
		return nil
	}
	raw := func(length int) string {
		return base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{byte(r.Int())}, length))
	}
	switch f.Type.Kind {
	case lakeschema.Struct, lakeschema.Variant:
		values := map[string]any{}
		for _, child := range partsOf(f.Type) {
			values[child.Name] = randomValue(r, child)
		}
		return values
	case lakeschema.List, lakeschema.Map:
		entries, entry := make([]any, r.IntN(4)), f.Type.Fields[0]
		if f.Type.Kind == lakeschema.Map {
			entry = lakeschema.Field{Type: lakeschema.StructOf(f.Type.Fields...), Null: lakeschema.Required}
		}
		for i := range entries {
			entries[i] = randomValue(r, entry)
		}
		return entries
	case lakeschema.Boolean:
		return r.IntN(2) == 0
	case lakeschema.Decimal:
		return fmt.Sprintf("%d%s.25", r.IntN(19)-9, strings.Repeat("9", r.IntN(f.Type.Precision-2)))
	case lakeschema.Date:
		return fmt.Sprintf("%04d-02-03", 1+r.IntN(9999))
	case lakeschema.TimestampTZ:
		return fmt.Sprintf("%04d-02-03T04:05:06.000007Z", 1+r.IntN(9999))
	case lakeschema.TimestampNS:
		return fmt.Sprintf("%d-02-03T04:05:06.000000007", 1700+r.IntN(500))
	case lakeschema.String:
		return strings.Repeat("é", r.IntN(3))
	case lakeschema.Binary:
		return raw(r.IntN(3))
	case lakeschema.UUID:
		return raw(16)
	case lakeschema.Fixed:
		return raw(3)
	}
	return r.IntN(200) - 100
}

// The levels are ours and the reader is arrow-go's, so each checks the other.
func TestRandomRowsComeBack(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 0))
		fields := numbered([]lakeschema.Field{randomField(r, "x", 3), randomField(r, "y", 4), randomField(r, "z", 2)})
		var batches []arrow.RecordBatch
		for range 1 + r.IntN(3) {
			rows := make([]any, 2+r.IntN(20))
			for i := range rows {
				rows[i] = randomValue(r, lakeschema.Field{Type: lakeschema.StructOf(fields...), Null: lakeschema.Required})
			}
			text, err := json.Marshal(rows)
			require.NoError(t, err)
			batches = append(batches, batchOf(t, fields, string(text)).NewSlice(1, int64(len(rows))))
		}
		want := spell(t, batches...)
		file, _ := encode(t, fields, nil, batches...)
		require.Equal(t, want, read(t, file, fields), "seed %d", seed)

		var targets []lakeschema.Path
		for path := range lakeschema.Walk(fields) {
			if r.IntN(4) == 0 || len(targets) == 0 && path[0] == "z" {
				targets = append(targets, path)
			}
		}
		splice := file.Splice(fields, targets)
		needed, err := readAll(t, file, Prune(fields, splice.Encoded), Match{})
		require.NoError(t, err)
		spliced, _ := encode(t, splice.Fields, splice, needed...)
		require.Equal(t, want, read(t, spliced, fields), "seed %d, spliced at %s", seed, targets)

		last := batches[0].NumRows() - 1
		taken := Take(batches[0], []int32{int32(last), 0, 0})
		require.Equal(t, spell(t, batches[0].NewSlice(last, last+1), batches[0].NewSlice(0, 1), batches[0].NewSlice(0, 1)), spell(t, taken), "seed %d, taken", seed)
	}
}

func TestOldFilesAreReadByID(t *testing.T) {
	old := numbered(laketest.Fields(t, "n int, f float, d decimal(5,2), items list<struct<qty int, gone string>>, m map<string, struct<v int>>"))
	file, _ := encode(t, old, nil, batchOf(t, old, `[
		{"n": 1, "f": 0.5, "d": "1.25", "items": [{"qty": 2, "gone": "x"}, null], "m": [{"key": "k", "value": {"v": 3}}]}, {}]`))
	now := lakeschema.Clone(old)
	now[0].Name, now[0].Type.Kind, now[1].Type.Kind, now[2].Type.Precision = "count", lakeschema.Long, lakeschema.Double, 20
	item := lakeschema.Find(now, lakeschema.Path{"items", "element"})
	item.Type.Fields[0].Type.Kind, item.Type.Fields[1].ID = lakeschema.Long, 100
	lakeschema.Find(now, lakeschema.Path{"m", "value", "v"}).Name = "w"
	now = append(now, lakeschema.Field{Name: "n", ID: 101, Type: lakeschema.ListOf(lakeschema.Primitive(lakeschema.Int))})
	require.Equal(t, spell(t, batchOf(t, now, `[
		{"count": 1, "f": 0.5, "d": "1.25", "items": [{"qty": 2}, null], "m": [{"key": "k", "value": {"w": 3}}]}, {}]`)), read(t, file, now))

	now[0].Type.Kind = lakeschema.String
	_, err := file.Project(now, Match{})
	require.ErrorContains(t, err, "it holds count as int32, which cannot be read as string")
}

func TestAStructWhoseFieldsAreAllNewKeepsItsNulls(t *testing.T) {
	fields := numbered(laketest.Fields(t, "items list<struct<old list<int>, other int> not null>, s struct<old int> not null"))
	file, _ := encode(t, fields, nil, batchOf(t, fields, `[{"items": [{"old": [1, 2]}, {}], "s": {}}, {"s": {"old": 1}}, {"items": [], "s": {}}]`))
	for _, path := range []lakeschema.Path{{"items", "element"}, {"s"}} {
		f := lakeschema.Find(fields, path)
		f.Null, f.Type.Fields = lakeschema.Optional, append(f.Type.Fields, lakeschema.Field{Name: "n", ID: 100 + f.ID, Type: lakeschema.Primitive(lakeschema.Int)})
	}
	targets := []lakeschema.Path{{"items", "element", "n"}, {"s", "n"}}
	narrow := Prune(fields, targets)
	require.Equal(t, spell(t, batchOf(t, narrow, `[{"items": [{}, {}], "s": {}}, {"s": {}}, {"items": [], "s": {}}]`)), read(t, file, narrow))

	splice := file.Splice(fields, targets)
	spliced, _ := encode(t, splice.Fields, splice, batchOf(t, narrow, `[{"items": [{}, {"n": 5}], "s": {"n": 6}}, {"s": {}}, {"items": [], "s": {}}]`))
	require.Equal(t, spell(t, batchOf(t, fields, `[{"items": [{"old": [1, 2]}, {"n": 5}], "s": {"n": 6}}, {"s": {"old": 1}}, {"items": [], "s": {}}]`)), read(t, spliced, fields))
}

func TestKeptColumnsGiveUpTheirOldNames(t *testing.T) {
	fields := numbered(laketest.Fields(t, "a int, b int"))
	file, _ := encode(t, fields, nil, batchOf(t, fields, `[{"a": 1, "b": 2}]`))
	fields[0].Name, fields[1].Name = "a_old", "a"
	spliced, _ := encode(t, fields[1:], file.Splice(fields, []lakeschema.Path{{"a"}}), batchOf(t, fields[1:], `[{"a": 3}]`))
	batches, err := readAll(t, spliced, fields, Match{ByName: true})
	require.NoError(t, err)
	require.JSONEq(t, `{"a_old": 1, "a": 3}`, spell(t, batches...))
}

func TestNullInARequiredFieldIsAnError(t *testing.T) {
	fields := numbered(laketest.Fields(t, "items list<struct<qty int not null>>"))
	layout, err := NewLayout(fields, Style{})
	require.NoError(t, err)
	e, err := layout.NewEncoder()
	require.NoError(t, err)
	require.NoError(t, e.Write(batchOf(t, fields, `[{"items": [null, {"qty": 1}]}, {}]`), nil))
	batch := batchOf(t, fields, `[{"items": [{"qty": null}]}, {"items": [null]}]`)
	require.ErrorContains(t, e.Write(batch, nil), "items.element.qty is required")
	require.EqualValues(t, 1, NullRows(batch, []string{"items", "element", "qty"}))
}

func TestBoundsSpanRowGroups(t *testing.T) {
	fields := numbered(laketest.Fields(t, "s struct<n int>, x double, d decimal(30,0), text string, long string"))
	_, summary := encode(t, fields, nil,
		batchOf(t, fields, `[{"s": {"n": 5}, "x": "NaN", "d": "7", "text": "é", "long": "a"}, {"d": "-1", "x": 4}]`),
		batchOf(t, fields, `[{"x": "NaN"}]`),
		batchOf(t, fields, `[{"s": {"n": -3}, "x": -2, "d": "-300", "text": "z", "long": "`+strings.Repeat("b", 5000)+`"}]`))
	bounds := func(i int) [2][]byte {
		least, greatest, known := summary.Columns[i].Bounds()
		require.True(t, known, summary.Columns[i].Path)
		return [2][]byte{least, greatest}
	}
	double := func(x float64) []byte { return binary.LittleEndian.AppendUint64(nil, math.Float64bits(x)) }
	require.Equal(t, [2][]byte{{0xfd, 0xff, 0xff, 0xff}, {5, 0, 0, 0}}, bounds(0))
	require.Equal(t, [2][]byte{double(-2), double(4)}, bounds(1))
	require.Equal(t, [2][]byte{append(bytes.Repeat([]byte{0xff}, 11), 0xfe, 0xd4), append(make([]byte, 12), 7)}, bounds(2))
	require.Equal(t, [2][]byte{[]byte("z"), []byte("é")}, bounds(3))
	require.Equal(t, []int64{4, 2, 2}, []int64{summary.Columns[0].Values, summary.Columns[0].Nulls, summary.Columns[1].NaNs})
	if _, greatest, known := summary.Columns[4].Bounds(); known {
		require.GreaterOrEqual(t, string(greatest), strings.Repeat("b", 5000))
	}
}

func TestDamagedFilesAreErrors(t *testing.T) {
	fields := laketest.Fields(t, "id long, tags list<string>")
	whole := laketest.ParquetBytes(t, fields, []laketest.Row{{"id": int64(1), "tags": []any{"a", "b"}}, {"id": int64(2)}})
	failures := 0
	for at := range whole {
		damaged := bytes.Clone(whole)
		damaged[at] ^= 0x15
		r, err := Open(bytes.NewReader(damaged), int64(len(damaged)), false)
		if err == nil {
			_, err = readAll(t, r, fields, Match{ByName: true})
		}
		if err != nil {
			failures++
		}
	}
	require.Positive(t, failures)
}

func TestFooterIsHeldToItsLimits(t *testing.T) {
	ending := func(length int) []byte {
		return append(binary.LittleEndian.AppendUint32(nil, uint32(length)), magic...)
	}
	// footer has, in Thrift's compact protocol, a schema whose elements claim so many children each.
	footer := func(children ...int64) []byte {
		encoded := binary.AppendUvarint([]byte{0x29, 0xfc}, uint64(len(children)))
		for _, n := range children {
			encoded = append(binary.AppendVarint(append(encoded, 0x48, 1, 'a', 0x15), n), 0)
		}
		return append(encoded, 0)
	}
	for want, encoded := range map[string][]byte{
		"a group has fewer fields than it says": footer(math.MaxInt32, 0),
		"nested more than 500 deep":             footer(append(slices.Repeat([]int64{1}, 501), 0)...),
		"it ends too early":                     binary.AppendUvarint([]byte{0x49, 0xfc}, 90_000_000), // row groups
	} {
		file := slices.Concat([]byte(magic), encoded, ending(len(encoded)))
		_, err := Open(bytes.NewReader(file), int64(len(file)), false)
		require.ErrorContains(t, err, want)
	}

	_, err := Open(endsIn(ending(3<<30)), 4<<30, false)
	require.EqualError(t, err, "its footer is larger than 256 MiB")
}

// endsIn is a file of any size, whose every read ends in the same bytes.
type endsIn []byte

func (e endsIn) ReadAt(p []byte, _ int64) (int, error) {
	copy(p[len(p)-len(e):], e)
	return len(p), nil
}
