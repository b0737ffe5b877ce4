package parquet

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
)

type arrowLeaf struct {
	Path                    lakeschema.Path
	Type, Physical, Logical string
	Nullable                bool
}

var arrowNames = strings.NewReplacer(
	"uint", "uint", "int8", "byte", "int16", "short", "int32", "int", "int64", "long", "bool", "boolean", "halffloat", "float16",
	"date32[day]", "date", "decimal128", "decimal", "fixed_size_binary", "fixed", "null", "unknown", ", tz=UTC]", "tz", ", ", ",",
	"timestamp[ms]", "timestamp", "timestamp[us]", "timestamp", "timestamp[ns]", "timestamp_ns", "timestamp[ms", "timestamp", "timestamp[us", "timestamp",
)

func (l arrowLeaf) String() string {
	name := arrowNames.Replace(l.Type)
	switch logical, params, _ := strings.Cut(strings.ToLower(l.Logical), "(crs="); {
	case l.Physical == "INT96":
		// pyarrow shows nanoseconds with no zone. The format says neither, so we keep the origin.
		name = "INT96 timestamp"
	case logical == "enum":
		// LogicalTypes.md: a data model with no enum should take it as a UTF-8 string.
		name = "string"
	case logical == "geometry" || logical == "geography":
		// Arrow has no such type, but pyarrow reports the annotation that we go by.
		crs, _, _ := strings.Cut(strings.TrimSuffix(params, ")"), ",")
		name = lakeschema.Type{Kind: lakeschema.Kind(logical), Params: crs}.Name()
	}
	return fmt.Sprintf("%s %s nullable=%t", l.Path, name, l.Nullable)
}

func leaves(fields []lakeschema.Field) []string {
	var lines []string
	for path, f := range lakeschema.Walk(fields) {
		if !f.Type.Nested() {
			name := f.Type.Name()
			if f.Type.Int96 {
				name = "INT96 timestamp"
			}
			lines = append(lines, fmt.Sprintf("%s %s nullable=%t", path, name, f.Null == lakeschema.Optional))
		}
	}
	return lines
}

func footerAt(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	end := len(data) - trailerSize
	return data[end-int(binary.LittleEndian.Uint32(data[end:])) : end]
}

func TestCorpusAgreesWithPyarrow(t *testing.T) {
	lists, _ := filepath.Glob(filepath.Join(laketest.Corpus(t, "parquet"), "*", "expected.json"))
	checked := 0
	for _, list := range lists {
		var expected struct {
			Cases map[string]struct {
				Leaves []arrowLeaf
				Error  string
			}
		}
		data, err := os.ReadFile(list)
		if err == nil {
			err = json.Unmarshal(data, &expected)
		}
		if err != nil {
			t.Fatal(err)
		}
		for name, answer := range expected.Cases {
			checked++
			t.Run(name, func(t *testing.T) {
				path := filepath.Join(filepath.Dir(list), name)
				table := mustRead(t, path, Options{Statistics: true})
				if err := CheckBounds(footerAt(t, path)); err != nil {
					t.Errorf("the embedded executor would refuse the footer: %v", err)
				}
				second := secondReader(t, path)
				want := answer.Leaves
				switch {
				case answer.Error != "":
					want = optionalMapKeys(t, answer.Error, second)
				case strings.HasSuffix(filepath.Dir(list), "variant"):
					want = foldVariant(t, want, second)
				}
				var lines []string
				for _, l := range want {
					lines = append(lines, l.String())
				}
				if got := leaves(table.Fields); !slices.Equal(got, lines) {
					t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(lines, "\n"))
				}
				if short := mustRead(t, path, Options{}); !slices.Equal(leaves(short.Fields), lines) {
					t.Errorf("the start of the footer alone gives %q", leaves(short.Fields))
				}
				if second != nil && table.Data.Rows != second.NumRows() {
					t.Errorf("%d rows, and parquet-go finds %d", table.Data.Rows, second.NumRows())
				}
			})
		}
	}
	if checked < 62 {
		t.Errorf("found only %d cases", checked)
	}
}

// secondReader returns nil for a file that parquet-go refuses.
func secondReader(t *testing.T, path string) *parquetgo.File {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	f, _ := parquetgo.OpenFile(strings.NewReader(string(data)), int64(len(data)), parquetgo.SkipPageIndex(true), parquetgo.SkipBloomFilters(true))
	return f
}

// foldVariant: by LogicalTypes.md, a group annotated VARIANT is one value. pyarrow shows the fields that store it.
func foldVariant(t *testing.T, stored []arrowLeaf, second *parquetgo.File) []arrowLeaf {
	t.Helper()
	column := second.Root().Column("var")
	if !strings.Contains(second.Schema().String(), "group var (VARIANT") {
		t.Fatalf("parquet-go finds no variant in %s", second.Schema())
	}
	folded := slices.DeleteFunc(stored, func(l arrowLeaf) bool { return l.Path[0] == "var" })
	return append(folded, arrowLeaf{Path: lakeschema.Path{"var"}, Type: "variant", Nullable: column.Optional()})
}

// optionalMapKeys: pyarrow refuses a file whose map keys are optional. parquet-go reads it, as we do.
func optionalMapKeys(t *testing.T, refusal string, second *parquetgo.File) []arrowLeaf {
	t.Helper()
	if !strings.Contains(refusal, "Map keys must be annotated as required") || second == nil {
		t.Fatalf("pyarrow refuses the file: %s", refusal)
	}
	var found []arrowLeaf
	for _, path := range second.Schema().Columns() {
		leaf, _ := second.Schema().Lookup(path...)
		plain := strings.NewReplacer(".key_value", "", ".map", "", ".bag.array_element", ".element", ".list", "").Replace(strings.Join(path, "."))
		found = append(found, arrowLeaf{
			Path: strings.Split(plain, "."), Type: strings.ToLower(strings.NewReplacer("INT(", "int", ",true)", "").Replace(leaf.Node.Type().String())),
			Nullable: leaf.Node.Optional() && path[len(path)-1] != "key",
		})
	}
	return found
}

func TestCorpusTablesAreNotPlainParquet(t *testing.T) {
	for _, format := range []string{"delta", "hudi", "iceberg"} {
		dirs, _ := filepath.Glob(filepath.Join(laketest.Corpus(t, format), "*", "*"))
		dirs = slices.DeleteFunc(dirs, func(dir string) bool { return strings.HasSuffix(dir, ".json") })
		if len(dirs) == 0 {
			t.Errorf("found no %s table", format)
		}
		for _, dir := range dirs {
			_, err := Read(t.Context(), dir, Options{})
			wantError(t, err, strings.ToUpper(format[:1])+format[1:]+" table")
		}
	}
}
