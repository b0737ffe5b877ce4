package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"lakeplan/internal/format/formats"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
)

const (
	contractText = "apiVersion: v1\nkind: DataContract\nmetadata: {name: shop.c, version: 1.0.0}\n" +
		"spec:\n  schema:\n    fields:\n      - {name: c, type: long, doc: create table by hand}\n"
	twoTables = "CREATE TABLE shop.a (a INT) USING iceberg;\nCREATE TABLE shop.b (b INT) USING parquet;\nCREATE TABLE old.b (x INT);"
)

// lake makes one source of each kind in the working directory.
func lake(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	metadata, err := os.ReadFile(laketest.Iceberg{Schemas: [][]lakeschema.Field{laketest.Fields(t, "i int"), laketest.Fields(t, "i long")}}.Write(t, "db/ice"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"odd/metadata/a", "db/plain/d=1/000000_0", "db/ice/data/a.parquet", "db/delta/a.parquet", "db/hudi/a.parquet"} {
		laketest.Parquet(t, name, laketest.Fields(t, "p int"))
	}
	for name, text := range map[string]string{
		"db/delta/_delta_log/0.json": "{}", "db/hudi/.hoodie/hoodie.properties": "", "db/orc/d=1/000000_0": "ORC\x11",
		"db/uniform/_delta_log/0.json": "{}", "db/uniform/metadata/v1.metadata.json": string(metadata), "db/empty/_SUCCESS": "",
		"copy/v7.metadata.json": string(metadata), "copy.json": string(metadata), "c.yaml": contractText, "contract.txt": contractText, "two.sql": twoTables,
		"ddl.txt": "-- kind: table\nCREATE EXTERNAL TABLE t (t INT) STORED AS PARQUET", "odd#name.sql": "CREATE TABLE t (o INT)",
		"utf16.sql": "\xff\xfe" + strings.Join(strings.Split("CREATE TABLE t (u INT)", ""), "\x00") + "\x00",
		"c.json":    `{"apiVersion": "v1", "kind": "DataContract", "metadata": {"name": "j"}, "spec": {"schema": {"fields": [{"name": "j", "type": "int"}]}}}`,
		"blank.sql": " \n", "other.json": `{"a": 1}`, "broken.json": "{\n\"a\": }", "notes.txt": "hello", "image": "\x89PNG\x00",
	} {
		laketest.WriteFile(t, name, []byte(text))
	}
	return dir
}

func TestOpen(t *testing.T) {
	dir := lake(t)
	for location, want := range map[string]string{
		"db/ice": "iceberg: i long", "db/ice/metadata": "iceberg: i long", "db/ice/metadata/v1.metadata.json": "iceberg: i int",
		"copy": "iceberg: i long", "copy.json": "iceberg: i long", "file://" + dir + "/db/ice/": "iceberg: i long", "file:" + dir + "/db/ice": "iceberg: i long",
		"odd": "parquet: p int", "odd/metadata": "parquet: p int", "db/plain": "parquet: p int, d int", "db/plain/d=1/000000_0": "parquet: p int",
		"c.yaml": ": c long", "contract.txt": ": c long", "c.json": ": j int",
		"two.sql#a": "iceberg: a int", "two.sql#lake.SHOP.b": "parquet: b int", "two.sql": ": x int",
		"ddl.txt": "parquet: t int", "odd#name.sql": ": o int", "utf16.sql": ": u int",
	} {
		table, err := Open(t.Context(), location, Options{Table: "old.b", Past: true})
		if err != nil {
			t.Errorf("%s: %v", location, err)
		} else if got := table.Format + ": " + laketest.Spell(table.Fields); got != want || table.Live != (table.History.Schemas != nil) {
			t.Errorf("%s: got %q with %d schemas, want %q", location, got, len(table.History.Schemas), want)
		}
	}
}

func TestOpenErrors(t *testing.T) {
	lake(t)
	for location, want := range map[string]string{
		"db/delta": "holds no commit", "db/uniform": "Delta table", "db/hudi": "hoodie.properties is cut short",
		"db/orc": "the ORC file is truncated", "db/orc/d=1/000000_0": "the ORC file is truncated",
		"db/ice/data": "part of an Iceberg table", "db": "name one table's folder", "db/empty": "found no table",
		"two.sql": "as in two.sql#shop.a", "two.sql#b": "could mean shop.b or old.b", "two.sql#shop.aa": "shop.a", "c.yaml#other": "declares no table other",
		"blank.sql": "is empty", "other.json": "not a kind of schema", "broken.json": "broken.json:2:", "notes.txt": "not a kind of schema", "image": "image:1:",
		"s3://bucket/t": "only local", "catalog:prod/db.t": "only local", "": "is empty", "nowhere": "no such file", "nowhere.sql#t": "no such file",
	} {
		_, err := Open(t.Context(), location, Options{})
		bad, ok := errors.AsType[*lakeschema.InputError](err)
		if !ok || bad.Remedy == "" || !strings.Contains(err.Error(), want) || errors.Is(err, fs.ErrNotExist) != strings.HasPrefix(location, "nowhere") {
			t.Errorf("%s: got %v, want %q", location, err, want)
		}
	}
}

func TestBrokenTableIsNotMissing(t *testing.T) {
	lake(t)
	if err := os.Symlink("nowhere", "db/ice/metadata/v3.metadata.json"); err != nil {
		t.Skip(err)
	}
	if _, err := Open(t.Context(), "db/ice", Options{}); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestParseReadsNoFile(t *testing.T) {
	metadata := laketest.Iceberg{Schemas: [][]lakeschema.Field{laketest.Fields(t, "i int")}}.Metadata(t, "/t")[0]
	for file, c := range map[string][2]string{
		"main:two.sql#a": {twoTables, "a int"}, "stdin": {contractText, "c long"}, "v1.metadata.json": {string(metadata), "i int"},
	} {
		if table, err := Parse(file, []byte(c[0]), Options{}); err != nil || laketest.Spell(table.Fields) != c[1] {
			t.Errorf("%s: got %+v, %v", file, table, err)
		}
	}
}

func TestDetect(t *testing.T) {
	lake(t)
	for name, want := range map[string]string{
		"ice": "iceberg", "plain": "parquet", "delta": "delta", "uniform": "delta", "hudi": "hudi", "orc": "orc", "empty": "", ".": "", "..": "", "nowhere": "",
	} {
		if got, err := formats.Of(t.Context(), nil, filepath.Join("db", name)); got != want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, want)
		}
	}
}

func TestAssume(t *testing.T) {
	for _, c := range []struct {
		text, format, want string
		version            int
	}{
		{"(a TINYINT, at TIMESTAMP) USING iceberg", "", "a int, at timestamptz", 2},
		{"(at timestamp(6)) WITH (format_version = 1)", "", "at timestamp", 1},
		{"(v VARIANT)", "", "v variant", 3},
		{"(a TINYINT) USING iceberg", "parquet", "a byte", 0},
		{"(a INT) USING delta", "", "a int", 0},
		{"(a INT)", "csv", "not supported", 0},
		{"(v VARIANT) USING iceberg TBLPROPERTIES ('format-version' = '2')", "", "needs Iceberg format version 3", 0},
	} {
		table, err := Parse("t.sql", []byte("CREATE TABLE t "+c.text), Options{})
		if err == nil {
			table, err = Assume(table, c.format)
		}
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: %v", c.text, err)
			}
		} else if got := laketest.Spell(table.Fields); got != c.want || table.Version != c.version || !strings.Contains(laketest.Rules(table), ruleAssumed) {
			t.Errorf("%s: got %q, version %d, %s", c.text, got, table.Version, laketest.Rules(table))
		}
	}
}
