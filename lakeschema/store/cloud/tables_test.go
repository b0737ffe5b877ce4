package cloud_test

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/format/formats"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
	"lakeplan/lakeschema/store"
	"lakeplan/lakeschema/store/cloud"
)

var roots = []string{laketest.S3Root, laketest.GCSRoot, laketest.AzureRoot}

func everything(s store.Store) source.Options {
	return source.Options{Store: s, Past: true, Statistics: true}
}

func parquetFile(t *testing.T, columns string) []byte {
	return laketest.ParquetBytes(t, laketest.Fields(t, columns), []laketest.Row{{}})
}

func sparkORC(t *testing.T) []byte {
	data, err := os.ReadFile("../../../internal/format/orc/testdata/zstd.orc")
	require.NoError(t, err)
	return data
}

// essence is what must not depend on where a table lies.
func essence(table *lakeschema.Table) []any {
	d := table.Data
	return []any{
		table.Format, laketest.Spell(table.Fields), table.Partition, table.Protocol, laketest.Rules(table), len(table.History.Schemas),
		d.Rows, d.Bytes, d.Files, d.Partitions, d.NullCounts, d.EqualityFields,
	}
}

// sameAsLocal compares a remote table with the folder that it is a copy of.
func sameAsLocal(t *testing.T, s store.Store, remote, local string) {
	t.Helper()
	want, wantErr := source.Open(t.Context(), local, everything(nil))
	got, err := source.Open(t.Context(), remote, everything(s))
	if wantErr != nil {
		require.Error(t, err, "%s: locally %v", remote, wantErr)
		require.NotErrorIs(t, err, fs.ErrNotExist)
		return
	}
	require.NoError(t, err, remote)
	require.Equal(t, essence(want), essence(got), remote)
}

func TestPublicTablesReadAsTheyDoLocally(t *testing.T) {
	for _, format := range []string{"iceberg", "delta", "hudi"} {
		dirs, _ := filepath.Glob(filepath.Join(laketest.Corpus(t, format), "*", "*"))
		require.NotEmpty(t, dirs)
		for i, dir := range dirs {
			if info, err := os.Stat(dir); err == nil && info.IsDir() {
				t.Run(format+"/"+info.Name(), func(t *testing.T) {
					server := laketest.NewObjects(t)
					server.PutFolder(t, "db/t", dir)
					sameAsLocal(t, cloud.New(server.Properties()), roots[i%len(roots)]+"/db/t", dir)
				})
			}
		}
	}
}

func TestRemoteSources(t *testing.T) {
	server, dir := laketest.NewObjects(t), t.TempDir()
	laketest.Iceberg{Schemas: [][]lakeschema.Field{laketest.Fields(t, "a int"), laketest.Fields(t, "a int, b int")}}.Write(t, filepath.Join(dir, "ice"))
	old, wider := parquetFile(t, "a int"), parquetFile(t, "a int, b string")
	for name, data := range map[string][]byte{
		"out.parquet/d=1/x": old, "out.parquet/d=a%2Fb/y.parquet": wider, "out.parquet/_SUCCESS": nil, "out.parquet/_temporary/0/z.parquet": nil,
		"out.parquet/d=1/notes.txt": []byte("some text"), "orc/000000_0": sparkORC(t), "orc/000001_0": nil, "one": old,
		"ice/data/d=1/x": old, "mixed/a": old, "mixed/b": sparkORC(t), "cut/a.parquet": old[:len(old)-1], "acid/base_0000001/b": old,
		"a.proto": []byte(`syntax = "proto3"; import "b.proto"; message A { B b = 1; }`), "b.proto": []byte(`syntax = "proto3"; message B { int32 n = 1; }`),
		"c.proto":          []byte(`syntax = "proto3"; import "gone.proto"; message C { int32 n = 1; }`),
		"log/_delta_log/x": nil, "log/d=1/x": old, "t.sql": []byte("CREATE TABLE x (a int); CREATE TABLE y (b int)"),
	} {
		laketest.WriteFile(t, filepath.Join(dir, name), data)
		// The past of plain files follows their times, and the server gives every object this one.
		require.NoError(t, os.Chtimes(filepath.Join(dir, name), laketest.ObjectTime, laketest.ObjectTime))
	}
	server.PutFolder(t, "db", dir)
	server.Put("db/out.parquet", nil)
	server.Put("db/out.parquet/d=1", nil)
	s := cloud.New(server.Properties())
	for _, root := range roots {
		for name, want := range map[string]string{
			"ice": "iceberg", "ice/": "iceberg", "ice/metadata": "iceberg", "ice/metadata/v1.metadata.json": "iceberg",
			"out.parquet": "parquet", "one": "parquet", "orc": "orc", "orc/000000_0": "orc", "t.sql#y": "", "a.proto": "",
		} {
			table, err := source.Open(t.Context(), root+"/db/"+name, everything(s))
			require.NoError(t, err, name)
			require.Equal(t, want, table.Format, name)
			sameAsLocal(t, s, root+"/db/"+name, filepath.Join(dir, name))
		}
		for name, want := range map[string]string{
			"ice/data": "part of an Iceberg table", "log/d=1": "part of a Delta table", "": "table", "mixed": "this file is ORC, but a is Parquet",
			"c.proto": "gone.proto", "cut": "truncated", "acid": "transactional (ACID)", "none": "no such file or folder", "none.parquet": "no such file or folder",
		} {
			_, err := source.Open(t.Context(), root+"/db/"+name, everything(s))
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, root+"/db/"+name)
			if strings.HasPrefix(name, "none") {
				require.ErrorIs(t, err, fs.ErrNotExist)
			} else {
				require.NotErrorIs(t, err, fs.ErrNotExist)
			}
		}
		for name, want := range map[string]string{"ice": "iceberg", "log": "delta", "out.parquet": "parquet", "orc": "orc", "acid": "", "none": ""} {
			format, err := formats.Of(t.Context(), s, root+"/db/"+name)
			require.Equal(t, []any{want, nil}, []any{format, err}, name)
		}
	}
}

func TestALogFolderChoosesAmongFormats(t *testing.T) {
	server := laketest.NewObjects(t)
	server.Put("t/_delta_log/00000000000000000000.json", []byte(`{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`+"\n"+
		`{"metaData":{"id":"t","schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"a\",\"type\":\"integer\",\"nullable\":true}]}"}}`))
	server.Put("t/.hoodie/hoodie.properties", []byte("hoodie.table.name=t\nhoodie.table.version=6\n"+
		`hoodie.table.create.schema={"type":"record","name":"r","fields":[{"name":"a","type":"int"}]}`))
	for name, want := range map[string]string{"t": "delta", "t/_delta_log": "delta", "t/.hoodie": "hudi"} {
		table, err := source.Open(t.Context(), laketest.S3Root+"/"+name, source.Options{Store: cloud.New(server.Properties())})
		require.NoError(t, err, name)
		require.Equal(t, want, table.Format, name)
	}
}

func wideFile(t *testing.T, columns, groups int) []byte {
	fields := make([]lakeschema.Field, columns)
	for i := range fields {
		fields[i] = lakeschema.Field{Name: fmt.Sprint("column_", i), Type: lakeschema.Primitive(lakeschema.Long)}
	}
	rows := make([][]laketest.Row, groups)
	for i := range rows {
		rows[i] = []laketest.Row{{}}
	}
	return laketest.ParquetBytes(t, fields, rows...)
}

// withFooterOf pads a Parquet file's footer to a size.
func withFooterOf(file []byte, size int) []byte {
	end := len(file) - 8
	padding := make([]byte, size-int(binary.LittleEndian.Uint32(file[end:])))
	return slices.Concat(file[:end], padding, binary.LittleEndian.AppendUint32(nil, uint32(size)), file[end+4:])
}

func TestAFilesSchemaCostsAtMostTwoRequests(t *testing.T) {
	server := laketest.NewObjects(t)
	s := cloud.New(server.Properties())
	small, large, huge := wideFile(t, 3, 1), wideFile(t, 400, 8), wideFile(t, 400, 60)
	require.Greater(t, len(huge), 1<<20)
	for _, c := range []struct {
		data []byte
		// Azure reads only from a file's start, so it needs a request for the size.
		want [3]int
	}{
		{small, [3]int{1, 1, 1}}, {sparkORC(t), [3]int{1, 1, 1}}, {large, [3]int{1, 1, 2}}, {huge, [3]int{2, 2, 2}},
		{withFooterOf(small, 16<<20-8), [3]int{2, 2, 2}},
		// The documented exception.
		{withFooterOf(small, 16<<20), [3]int{2, 2, 3}},
	} {
		server.Put("file", c.data)
		for i, root := range roots {
			_, err := source.Open(t.Context(), root+"/file", everything(s))
			require.NoError(t, err)
			require.Len(t, server.Requests(), c.want[i], "%d bytes at %s", len(c.data), root)
		}
	}
	for i := range 100 {
		server.Put(fmt.Sprintf("set/%03d", i), [][]byte{small, small, large, small, huge}[i%5])
	}
	for _, root := range roots {
		table, err := source.Open(t.Context(), root+"/set", source.Options{Store: s})
		require.NoError(t, err)
		require.EqualValues(t, 100, table.Data.Files)
		counts := map[string]int{}
		for _, request := range server.Requests() {
			if _, name, isFile := strings.Cut(request, "/set/"); isFile {
				counts[name]++
				require.LessOrEqual(t, counts[name], 2, request)
			}
		}
		require.Len(t, counts, 100)
	}
}

func TestOneFailedRequestFailsTheTable(t *testing.T) {
	server, dir := laketest.NewObjects(t), t.TempDir()
	laketest.Iceberg{Schemas: [][]lakeschema.Field{laketest.Fields(t, "a int"), laketest.Fields(t, "b int")}}.Write(t, dir)
	server.PutFolder(t, "ice", dir)
	server.Put("set/1", parquetFile(t, "a int"))
	server.Put("set/2", parquetFile(t, "a int, b int"))
	s := cloud.New(server.Properties())
	for _, c := range []struct {
		table, failing string
		status         int
		code, want     string
	}{
		{"set", "set/2", http.StatusForbidden, "AccessDenied", "set/2: S3 denied access"},
		{"set", "set/2", http.StatusNotFound, "NoSuchKey", "set/2: cannot be read"},
		{"set", "set/2", http.StatusInternalServerError, "InternalError", "set/2: S3 keeps failing"},
		{"set", "set%2F_delta_log", http.StatusForbidden, "AccessDenied", "denied access"},
		{"ice", "version-hint", http.StatusForbidden, "AccessDenied", "denied access"},
		{"ice", "v2.metadata", http.StatusNotFound, "NoSuchKey", "was listed, but is not there"},
		{"none", "lake/none", http.StatusForbidden, "AccessDenied", "none: S3 denied access"},
	} {
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			fails := strings.Contains(r.URL.String(), c.failing)
			if fails {
				laketest.RefuseObject(w, r, c.status, c.code, "")
			}
			return fails
		})
		_, err := source.Open(t.Context(), laketest.S3Root+"/"+c.table, everything(s))
		require.ErrorContains(t, err, c.want)
		require.NotErrorIs(t, err, fs.ErrNotExist)
	}
}

// Credentials that a catalog hands out reach only the table's own prefix.
func TestCredentialsForOneTableAreEnough(t *testing.T) {
	server := laketest.NewObjects(t)
	server.Put("db/t/x", parquetFile(t, "a int"))
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		denied := !strings.HasPrefix(r.URL.Path, "/lake/db/t/") && !strings.HasPrefix(r.FormValue("prefix"), "db/t/")
		if denied {
			laketest.RefuseObject(w, r, http.StatusForbidden, "AccessDenied", "")
		}
		return denied
	})
	table, err := source.Open(t.Context(), laketest.S3Root+"/db/t", everything(cloud.New(server.Properties())))
	require.NoError(t, err)
	require.Equal(t, "a int", laketest.Spell(table.Fields))
}

func TestDeclaredTables(t *testing.T) {
	server := laketest.NewObjects(t)
	server.Put("t/x", parquetFile(t, "a string, old int"))
	server.Put("buckets/000000_0", nil)
	opts := formats.Options{Store: cloud.New(server.Properties()), Past: true, Statistics: true}
	open := func(location, format string, properties map[string]string) (*lakeschema.Table, error) {
		return formats.ReadDeclared(t.Context(), &lakeschema.Table{
			Name: "db.t", Format: format, Location: location, Fields: laketest.Fields(t, "a int, b int"), PartitionStated: true, Properties: properties,
		}, opts)
	}
	for location, want := range map[string]string{
		"s3a://lake/t": "declared-type-unreadable a; field-undeclared old", "s3://lake/new": "declared-table-empty", "s3://lake/buckets": "declared-table-empty",
	} {
		table, err := open(location, "parquet", nil)
		require.NoError(t, err)
		require.Equal(t, []any{"a int, b int", want, location, true}, []any{laketest.Spell(table.Fields), laketest.Rules(table), table.Location, table.Live})
	}
	_, err := open("s3://pond/t", "parquet", nil)
	require.ErrorContains(t, err, "the bucket does not exist")
	_, err = open("s3://lake/t", "orc", nil)
	require.ErrorContains(t, err, "holds plain parquet files")
	_, err = open("s3://lake/new", "orc", map[string]string{"transactional": "TRUE"})
	require.ErrorContains(t, err, "ACID")
	_, err = formats.ReadRegistered(t.Context(), "s3://lake/t/00001.metadata.json", nil, opts)
	require.ErrorContains(t, err, "the catalog names this file, but it is not there")
	require.NotErrorIs(t, err, fs.ErrNotExist)
}
