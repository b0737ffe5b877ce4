package orc

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"lakeplan/internal/laketest"
	"lakeplan/internal/language/createtable"
	"lakeplan/internal/plain"
	"lakeplan/lakeschema"
)

func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name+".orc"))
	require.NoError(t, err)
	return data
}

func TestFilesThatSparkWrote(t *testing.T) {
	for _, codec := range []string{"none", "zlib", "snappy", "lzo", "lz4", "zstd"} {
		table, err := plain.Read(t.Context(), filepath.Join("testdata", codec+".orc"), plain.Options{Statistics: true}, Files)
		require.NoError(t, err, codec)
		require.Equal(t, "flag boolean, tiny byte, small short, id int, big long, ratio float, score double, price decimal(9,2), name string, raw binary, "+
			"day date, instant timestamp, clock timestamp, span interval, address struct<city string, a.b int>, "+
			"items list<element struct<qty int>>, props map<key string!, value list<element int>>", laketest.Spell(table.Fields))
		require.Equal(t, []any{Format, int64(3), "", true}, []any{table.Format, table.Data.Rows, laketest.Rules(table), table.Can.ByPosition})
		require.Equal(t, []bool{true, false}, []bool{table.Fields[11].Type.Int96, table.Fields[12].Type.Int96})
		nulls := table.Data.NullCounts
		require.Equal(t, []int64{0, 1, 2, 1}, []int64{nulls["id"], nulls["big"], nulls["address\x00city"], nulls["address\x00a.b"]})
		require.Len(t, nulls, 16, "nothing below a list or map is counted")
	}
}

func number(id protowire.Number, n uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, id, protowire.VarintType), n)
}

func text(id protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, id, protowire.BytesType), slices.Concat(parts...))
}

func typeOf(kind uint64, more ...[]byte) []byte {
	return text(4, number(1, kind), slices.Concat(more...))
}

// root is a struct whose fields are the types that follow it, one each.
func root(names ...string) []byte {
	var parts [][]byte
	for i, name := range names {
		parts = append(parts, number(2, uint64(i+1)), text(3, []byte(name)))
	}
	return typeOf(kindStruct, parts...)
}

func fileOf(footer []byte, postscript ...[]byte) []byte {
	tail := slices.Concat(number(1, uint64(len(footer))), slices.Concat(postscript...), text(8000, []byte(magic)))
	return slices.Concat([]byte(magic), footer, tail, []byte{byte(len(tail))})
}

// ints is a file of one row, whose columns are ints.
func ints(names ...string) []byte {
	return fileOf(slices.Concat(root(names...), bytes.Repeat(typeOf(kindInt), len(names)), number(6, 1)))
}

func read(t *testing.T, files map[string][]byte) (*lakeschema.Table, error) {
	dir := t.TempDir()
	for name, data := range files {
		laketest.WriteFile(t, filepath.Join(dir, name), data)
	}
	return plain.Read(t.Context(), dir, plain.Options{Past: true, Statistics: true}, Files)
}

func TestWhatSparkDoesNotWrite(t *testing.T) {
	types := slices.Concat(root("v", "c", "old", "at", "u"), typeOf(kindVarchar, number(4, 9)), typeOf(kindChar, number(4, 2)), typeOf(kindDecimal),
		typeOf(18, text(7, text(1, []byte("iceberg.id")), text(2, []byte("7")))), typeOf(kindUnion, text(2, []byte{6, 7})), typeOf(kindInt), typeOf(7))
	var packed bytes.Buffer
	w := brotli.NewWriter(&packed)
	_, err := w.Write(types[:20])
	require.NoError(t, err)
	require.NoError(t, w.Close())
	chunk := func(data []byte, stored int) []byte {
		header := len(data)<<1 | stored
		return append([]byte{byte(header), byte(header >> 8), 0}, data...)
	}
	hive011 := number(1, uint64(len(types)))
	for name, data := range map[string][]byte{
		"plain":               fileOf(types),
		"two chunks":          fileOf(slices.Concat(chunk(packed.Bytes(), 0), chunk(types[20:], 1)), number(2, codecBrotli)),
		"no magic at the end": slices.Concat([]byte(magic), types, hive011, []byte{byte(len(hive011))}),
	} {
		table, err := read(t, map[string][]byte{"f": data})
		require.NoError(t, err, name)
		require.Equal(t, "v varchar(9), c char(2), old decimal(38,10), at timestamptz, u struct<tag byte, field0 int, field1 string>", laketest.Spell(table.Fields))
		require.Equal(t, []any{"orc-union u", 7}, []any{laketest.Rules(table), table.Fields[3].ID})
	}
}

func TestDatasets(t *testing.T) {
	ntz := typeOf(kindLong, text(7, text(1, []byte("spark.sql.catalyst.type")), text(2, []byte("timestamp_ntz"))))
	for _, c := range []struct {
		name                                   string
		files                                  map[string][]byte
		fields, rules, declared, rulesDeclared string
	}{
		{"a column was appended", map[string][]byte{"d=1/0": ints("a"), "d=2/0": ints("a", "b")},
			"a int, b int, d int", "field-in-some-files b; partition-type-inferred d", "(a int, b bigint, d int) USING orc PARTITIONED BY (d)", ""},
		{"a column came in the middle", map[string][]byte{"0": ints("a", "c"), "1": ints("a", "b", "c")},
			"a int, b int, c int", "columns-out-of-position b; field-in-some-files b", "(a int, b int, c int) USING orc", "columns-out-of-position b"},
		{"every reader goes by name", map[string][]byte{"0": ints("b", "a")},
			"b int, a int", "", "(a int, b int) USING orc TBLPROPERTIES ('orc.column.index.access' = 'false')", ""},
		{"a column was renamed in the catalog", map[string][]byte{"0": ints("a")},
			"a int", "", "(b int) USING orc", "columns-out-of-position b; field-undeclared a"},
		{"Hive's names", map[string][]byte{"0": sample(t, "unnamed")},
			"_col0 int, _col1 string", "columns-unnamed", "(id int, name string, more int) USING orc", ""},
		{"Hive's names, and other types", map[string][]byte{"0": sample(t, "unnamed")},
			"_col0 int, _col1 string", "columns-unnamed", "(id string) USING orc", "declared-type-unreadable id; field-undeclared _col1"},
		{"old and new Hive", map[string][]byte{"0": ints("_col0"), "1": ints("a", "b")},
			"a int, b int", "columns-unnamed; field-in-some-files b", "(a int, b int) USING orc", ""},
		{"empty files", map[string][]byte{"0": ints("a"), "1": nil, "2.orc": nil, "3": fileOf(root())}, "a int", "", "(a int) USING orc", ""},
		{"no rows", map[string][]byte{"0": sample(t, "no-rows")}, "n int", "", "(n int) USING orc", ""},
		{"Spark's name for a timestamp", map[string][]byte{"0": fileOf(slices.Concat(root("a", "b"), typeOf(kindTimestamp), typeOf(kindTimestamp)))},
			"a timestamp, b timestamp", "", "(a timestamp, b timestamp_ntz) USING orc", "declared-type-unreadable b"},
		{"two kinds of timestamp", map[string][]byte{"0": fileOf(slices.Concat(root("a"), typeOf(kindTimestamp))), "1": fileOf(slices.Concat(root("a"), ntz))},
			"a unknown", "file-types-conflict a", "(a timestamp) USING orc", "declared-type-unreadable a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			table, err := read(t, c.files)
			require.NoError(t, err)
			require.Equal(t, []string{c.fields, c.rules}, []string{laketest.Spell(table.Fields), laketest.Rules(table)})
			statements, err := createtable.Parse("t.sql", "CREATE TABLE t "+c.declared, "")
			require.NoError(t, err)
			before := laketest.Spell(table.Data.FileSchemas[0].Fields)
			declared, err := plain.Declare(table, statements[0])
			require.NoError(t, err)
			require.Equal(t, c.rulesDeclared, laketest.Rules(declared))
			require.Equal(t, before, laketest.Spell(table.Data.FileSchemas[0].Fields))
			if strings.Contains(c.rules+c.rulesDeclared, "columns-") {
				require.Nil(t, declared.Data.NullCounts)
			}
			require.NotContains(t, laketest.Spell(declared.Data.FileSchemas[0].Fields)+laketest.Spell(declared.History.Schemas[0].Fields), "_col0")
		})
	}
}

func TestBadFiles(t *testing.T) {
	for want, data := range map[string][]byte{
		"transactional (ACID)":   ints(acidColumns...),
		"single values":          fileOf(typeOf(kindInt)),
		"it has no schema":       fileOf(nil),
		"no ORC file with":       fileOf(root()),
		"rows, but no columns":   fileOf(append(root(), number(6, 1)...)),
		"out of order":           fileOf(slices.Concat(root("a"), typeOf(kindList, number(2, 1)))),
		"outside the root":       fileOf(slices.Concat(root("a"), typeOf(kindInt), typeOf(kindInt))),
		"should have 2":          fileOf(slices.Concat(root("a"), typeOf(kindMap, number(2, 2)), typeOf(kindInt))),
		"used twice":             ints("a", "a"),
		"unknown kind of type":   fileOf(slices.Concat(root("a"), typeOf(99))),
		"decimal(5,6)":           fileOf(slices.Concat(root("a"), typeOf(kindDecimal, number(5, 5), number(6, 6)))),
		"number 9, is unknown":   fileOf([]byte{2, 0, 0, 0}, number(2, 9)),
		"ORC version 2":          fileOf(root(), number(4, 2)),
		"claims 99999 bytes":     fileOf(nil, number(1, 99999)),
		"not a well-formed":      fileOf([]byte{0x22, 0x7f}),
		"larger than the file's": bytes.Replace(sample(t, "snappy"), number(3, 256<<10), []byte{0x18, 0x81, 0x80, 0}, 1),
		"although it is named":   []byte("<html>"),
	} {
		_, err := read(t, map[string][]byte{"f.orc": data})
		require.ErrorContains(t, err, want)
	}
	_, err := read(t, map[string][]byte{"d=1/delete_delta_0000002_0000002_0000/bucket_00000": ints("a")})
	require.ErrorContains(t, err, "transactional (ACID)")
}

func TestNoTruncatedFileIsRead(t *testing.T) {
	whole, path := sample(t, "zlib"), filepath.Join(t.TempDir(), "part.orc")
	laketest.WriteFile(t, path, whole)
	for size := len(whole) - 1; size >= 0; size-- {
		require.NoError(t, os.Truncate(path, int64(size)))
		_, err := plain.Read(t.Context(), path, plain.Options{}, Files)
		require.ErrorContains(t, err, "part.orc", size)
	}
}

func FuzzFooter(f *testing.F) {
	for codec, name := range []string{"none", "zlib", "snappy", "lzo", "lz4", "zstd"} {
		data := sample(f, name)
		end := len(data) - 1 - int(data[len(data)-1])
		p, err := decodePostscript(data[end : len(data)-1])
		require.NoError(f, err)
		f.Add(data[end-int(p.footerLength):end], uint8(codec))
	}
	f.Fuzz(func(t *testing.T, packed []byte, codec uint8) {
		r := footerReader{cache: new(schemaCache), statistics: true}
		data, err := r.unpack(packed, uint64(codec), 4096)
		if err != nil {
			return
		}
		footer, err := r.decode(data)
		if err != nil {
			return
		}
		children := map[lakeschema.Kind]int{lakeschema.List: 1, lakeschema.Map: 2}
		for path, field := range lakeschema.Walk(footer.Schema.Fields) {
			if want, fixed := children[field.Type.Kind]; field.Type.Kind == "" || fixed && len(field.Type.Fields) != want {
				t.Fatalf("%s is half read: %+v", path, field)
			}
		}
		require.Len(t, footer.Nulls, len(footer.Schema.Columns))
	})
}
