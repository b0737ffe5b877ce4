package hudi

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"

	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
)

var everything = Options{Dates: true, Statistics: true}

func read(t *testing.T, dir string, opts Options) *lakeschema.Table {
	t.Helper()
	found, err := Read(t.Context(), dir, opts)
	require.NoError(t, err)
	return found
}

const (
	version6 = "hoodie.table.name=t\nhoodie.table.version=6\nhoodie.table.recordkey.fields=id\n"
	version9 = "hoodie.table.name=t\nhoodie.table.version=9\nhoodie.timeline.layout.version=2\n"
)

// files are those of .hoodie, by name.
type files map[string]string

func (f files) write(t testing.TB) string {
	dir := t.TempDir()
	for name, text := range f {
		laketest.WriteFile(t, filepath.Join(dir, metaFolder, name), []byte(text))
	}
	return dir
}

// record spells an Avro schema of optional ints.
func record(names ...string) string {
	var fields []string
	for _, name := range names {
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":["null","int"],"default":null}`, name))
	}
	return `{"type":"record","name":"r","fields":[` + strings.Join(fields, ",") + `]}`
}

// internal spells an internal schema of optional ints, whose places are their ids. An empty name is left out.
func internal(version string, names ...string) string {
	var fields []string
	for id, name := range names {
		if name != "" {
			fields = append(fields, fmt.Sprintf(`{"id":%d,"name":%q,"optional":true,"type":"int"}`, id, name))
		}
	}
	return fmt.Sprintf(`{"max_column_id":%d,"version_id":%s,"type":"record","fields":[%s]}`, len(names)-1, version, strings.Join(fields, ","))
}

const meta = "_hoodie_commit_time"

// commitText spells a commit that writes one file, with an Avro schema and perhaps an internal one.
func commitText(operation string, schemas ...string) string {
	extra := map[string]string{}
	for i, text := range schemas {
		extra[[]string{"schema", "latest_schema"}[i]] = text
	}
	data, _ := json.Marshal(map[string]any{
		"operationType": operation, "extraMetadata": extra,
		"partitionToWriteStats": map[string]any{"": []any{map[string]any{"fileId": "f", "path": "f.parquet", "numWrites": 2, "fileSizeInBytes": 10}}},
	})
	return string(data)
}

func day(n int) string { return fmt.Sprintf("202401%02d120000000", n) }

func noon(n int) time.Time { return time.Date(2024, 1, n, 12, 0, 0, 0, time.UTC) }

func created(schema string) string {
	return createSchemaProperty + "=" + strings.ReplaceAll(schema, ":", `\:`) + "\n"
}

func TestTheCurrentSchema(t *testing.T) {
	first, other := commitText("INSERT", record("id")), commitText("UPSERT", record("id", "other"))
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"the newest commit":    {files{day(1) + ".commit": first, day(2) + ".deltacommit": other}, "id int, other int"},
		"unfinished commits":   {files{day(1) + ".commit": first, day(2) + ".inflight": other, day(3) + ".commit.requested": other, day(4) + ".clean": other}, "id int"},
		"a late compaction":    {files{day(1) + ".commit": other, day(2) + ".commit": commitText("COMPACT", record("id"))}, "id int, other int"},
		"no schema in it":      {files{day(1) + ".commit": first, day(2) + ".replacecommit": commitText("DELETE_PARTITION", ""), day(3) + ".commit": ""}, "id int"},
		"a batch with no rows": {files{day(1) + ".commit": first, day(2) + ".commit": commitText("UPSERT", `"null"`)}, "id int"},
		"seconds and millis":   {files{"20240102120000.commit": other, day(1) + ".commit": first}, "id int, other int"},
		"meta columns":         {files{day(1) + ".commit": commitText("INSERT", record(meta, "_hoodie_operation", "id", "_hoodie_is_deleted"))}, "id int, _hoodie_is_deleted int"},
		"no commit yet":        {files{"hoodie.properties": version6 + created(record("id", "born"))}, "id int, born int"},
		"the metadata table":   {files{day(1) + ".commit": first, "metadata/.hoodie/" + day(2) + ".deltacommit": other}, "id int"},
		"the backup":           {files{"hoodie.properties": "", "hoodie.properties.backup": version6, day(1) + ".commit": first}, "id int"},
		"only in the archive": {files{
			"hoodie.properties": version6 + created(record("id")), day(2) + ".commit": commitText("COMPACT", record("id")),
			"archived/.commits_.archive.1_1-0-1": archivedLog(t, map[string]string{day(1): record("id", "other")}),
		}, "id int, other int"},
		"by time of request": {files{
			"hoodie.properties": version9, "timeline/" + day(1) + "_" + day(4) + ".commit": first, "timeline/" + day(2) + "_" + day(3) + ".commit": other,
		}, "id int, other int"},
		"partition columns that files lack": {files{
			"hoodie.properties": version6 + created(record("id", "n")) + "hoodie.table.partition.fields=n,day\\:TIMESTAMP\nhoodie.datasource.write.drop.partition.columns=true",
			day(1) + ".commit":  first,
		}, "id int, n int, day string"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, ok := c.files["hoodie.properties"]; !ok {
				c.files["hoodie.properties"] = version6
			}
			dir := c.files.write(t)
			for _, opts := range []Options{{}, everything} {
				found := read(t, filepath.Join(dir, metaFolder), opts)
				assert.Equal(t, c.want, laketest.Spell(found.Fields))
				assert.Empty(t, found.Findings)
				assert.False(t, found.Can.FieldIDs)
				assert.Equal(t, name == "no commit yet", found.Data.Empty)
				assert.Equal(t, dir, found.Location)
			}
		})
	}
}

func TestABaseFileIsTheLastResort(t *testing.T) {
	dir := files{"hoodie.properties": version6, day(1) + ".commit": commitText("INSERT")}.write(t)
	data := laketest.ParquetBytes(t, laketest.Fields(t, meta+" string, id bigint"), []laketest.Row{{"id": 1}})
	laketest.WriteFile(t, filepath.Join(dir, "f.parquet"), data)
	found := read(t, dir, everything)
	assert.Equal(t, "id long", laketest.Spell(found.Fields))
	assert.Empty(t, found.Findings)
}

func TestErrorsNameTableAndCause(t *testing.T) {
	good := commitText("INSERT", record("id"))
	for want, f := range map[string]files{
		"hoodie.properties is missing":              {"other": ""},
		"hoodie.properties is cut short or damaged": {"hoodie.properties": version6 + "hoodie.table.checksum=1"},
		`Hudi table version "10"`:                   {"hoodie.properties": "hoodie.table.name=t\nhoodie.table.version=10"},
		`in the format "iceberg"`:                   {"hoodie.properties": version9 + "hoodie.table.format=iceberg"},
		"has no schema yet":                         {"hoodie.properties": version6},
		day(2) + ".commit is cut short or damaged":  {"hoodie.properties": version6, day(1) + ".commit": good, day(2) + ".commit": good[:50]},
		day(3) + ".commit is cut short or damaged":  {"hoodie.properties": version6, day(3) + ".commit": "Obj\x01\x02"},
		`"vector" is not declared`:                  {"hoodie.properties": version6, day(1) + ".commit": strings.Replace(good, `\"int\"`, `\"vector\"`, 1)},
		`field id has the unknown type "blob"`: {
			"hoodie.properties": version6, day(1) + ".commit": commitText("INSERT", "", strings.Replace(internal("0", "id"), `"int"`, `"blob"`, 1)),
		},
		"archived timeline cannot be read": {"hoodie.properties": version6 + created(record("id")), "archived/.commits_.archive.1": "#HUDI#"},
		"index.json is cut short":          {"hoodie.properties": version6 + "hoodie.table.index.defs.path=../x", day(1) + ".commit": good, ".index_defs/index.json": "{"},
	} {
		dir := f.write(t)
		_, err := Read(t.Context(), dir, Options{})
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, dir)
		require.NotErrorIs(t, err, fs.ErrNotExist)
	}
}

func TestALostTimelineIsNotAnEmptyTable(t *testing.T) {
	for _, name := range []string{"d=1/f-0_0-1-2_" + day(1) + ".parquet", ".f-0_" + day(1) + ".log.1_0-1-2"} {
		dir := files{"hoodie.properties": version9 + created(record("id"))}.write(t)
		assert.True(t, read(t, dir, Options{}).Data.Empty)
		laketest.WriteFile(t, filepath.Join(dir, name), nil)
		_, err := Read(t.Context(), dir, Options{})
		require.ErrorContains(t, err, "holds no commit, but the table has the data file "+name)
		laketest.WriteFile(t, filepath.Join(dir, metaFolder, "timeline", day(1)+".commit.requested"), nil)
		assert.True(t, read(t, dir, Options{}).Data.Empty, "its first write is under way")
	}
}

func TestNoFailureOfTheStoreIsPassedOver(t *testing.T) {
	dir := evolved(t).write(t)
	all := &laketest.Watched{}
	read(t, dir, Options{Store: all, Dates: true, Statistics: true})
	denied := errors.New("403 Forbidden")
	for _, name := range all.Requests() {
		failing := &laketest.Watched{Fail: func(location string) error { return map[bool]error{true: denied}[filepath.Base(location) == name] }}
		_, err := Read(t.Context(), dir, Options{Store: failing, Dates: true, Statistics: true})
		require.ErrorIs(t, err, denied, name)
		require.ErrorContains(t, err, dir)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Read(ctx, dir, Options{})
	require.ErrorIs(t, err, context.Canceled)
}

// evolved gained n, turned schema-on-read on to rename it, and dropped it. Its first three commits are archived.
func evolved(t testing.TB) files {
	base, renamed, dropped := internal("0", meta, "id", "n"), internal(day(3), meta, "id", "m"), internal(day(4), meta, "id", "")
	return files{
		"hoodie.properties":                   version9 + "hoodie.table.recordkey.fields=id",
		"timeline/history/_version_":          "2",
		"timeline/history/manifest_2":         `{"files":[{"fileName":"1_3_1.parquet"}]}`,
		"timeline/history/1_1_0.parquet":      "replaced by a compaction",
		"timeline/" + day(4) + ".commit":      commitText("ALTER_SCHEMA", record("id"), dropped),
		"timeline/" + day(5) + ".commit":      commitText("UPSERT", record("id"), dropped),
		".schema/" + day(5) + ".schemacommit": `{"schemas":[` + dropped + "," + renamed + "," + base + `]}`,
		".schema/" + day(6) + ".schemacommit": `{"schemas":[` + internal(day(2), meta, "never") + `]}`,
		"timeline/history/1_3_1.parquet": archivedTree(t, commitText("INSERT", record("id")), commitText("INSERT", record("id", "n")),
			commitText("ALTER_SCHEMA", record("id", "m"), renamed)),
	}
}

func TestSchemaOnRead(t *testing.T) {
	dir := evolved(t).write(t)
	watched := &laketest.Watched{}
	found := read(t, dir, Options{Store: watched})
	assert.True(t, found.Can.FieldIDs)
	assert.Equal(t, "true", found.Properties[SchemaOnRead])
	assert.Equal(t, 2, found.History.LastID)
	assert.Equal(t, []string{day(5) + ".commit", "hoodie.properties", "timeline"}, watched.Requests())

	found = read(t, dir, Options{Past: true})
	assert.Equal(t, []string{"1: id#1 int, n#2 int", "2: id#1 int, m#2 int", "3: id#1 int"}, laketest.Past(found))
	assert.False(t, found.History.Schemas[0].Exact)
	assert.Equal(t, noon(3), found.History.Schemas[1].Time)

	found = read(t, dir, everything)
	assert.Equal(t, []string{"0: id#1 int", "1: id#1 int, n#2 int", "2: id#1 int, m#2 int", "3: id#1 int"}, laketest.Past(found))
	for i, version := range found.History.Schemas {
		assert.Equal(t, noon(i+1), version.Time)
		assert.True(t, version.Exact)
	}
	assert.Len(t, found.Data.Commits, 5)
	assert.False(t, found.Data.Expired)
	assert.Empty(t, found.Findings)
}

func TestIDsStartAtOneWithoutMetaColumns(t *testing.T) {
	const nested = `{"max_column_id":5,"version_id":0,"type":"record","fields":[{"id":0,"name":"id","optional":false,"type":"decimal_fixed(9, 2)[4]"},
		{"id":1,"name":"m","optional":true,"type":{"type":"map","key_id":2,"key":"string","value_id":3,"value_optional":false,
		"value":{"type":"array","element-id":4,"element":"local-timestamp-micros","element_optional":true}}}]}`
	found := read(t, files{"hoodie.properties": version6, day(1) + ".commit": commitText("INSERT", "", nested)}.write(t), everything)
	assert.Equal(t, []string{"0: id#1 decimal(9,2)!, m#2 map<key#3 string!, value#4 list<element#5 timestamp>!>"}, laketest.Past(found))
	assert.Equal(t, 6, found.History.LastID)
}

func TestAWriterWithoutSchemaOnRead(t *testing.T) {
	f := evolved(t)
	f["timeline/"+day(7)+".commit"] = commitText("UPSERT", record("id"))
	found := read(t, f.write(t), Options{})
	assert.False(t, found.Can.FieldIDs)
	assert.Equal(t, ruleIDsLost, laketest.Rules(found))
	assert.Empty(t, found.Can.Features, "turning it on again would give the fields other ids than older files have")
}

func TestATranslatedTimeline(t *testing.T) {
	own := commitText("INSERT", record("id"))
	f := files{"hoodie.properties": version6, day(1) + ".replacecommit": strings.Replace(own, `"schema":`, `"XTABLE_METADATA":"{}","schema":`, 1)}
	assert.Equal(t, ruleTranslated, laketest.Rules(read(t, f.write(t), Options{})))

	f[day(2)+".commit"] = own
	found := read(t, f.write(t), Options{})
	assert.Empty(t, found.Findings)
	assert.NotEmpty(t, found.Can.Features)
}

func TestDamageCutsThePastShort(t *testing.T) {
	f := files{
		"hoodie.properties":                   version6,
		"archived/.commits_.archive.9_1-0-1":  archivedLog(t, map[string]string{day(1): record("id")}),
		"archived/.commits_.archive.10_1-0-1": archivedLog(t, map[string]string{day(2): record("id", "a")}),
		day(3) + ".commit":                    commitText("INSERT", record("id", "a", "b")),
		day(4) + ".commit":                    commitText("INSERT", record("id", "b")),
	}
	assert.Equal(t, []string{"0: id int", "1: id int, a int", "2: id int, a int, b int", "3: id int, b int"}, laketest.Past(read(t, f.write(t), everything)))

	f["archived/.commits_.archive.9_1-0-1"] = f["archived/.commits_.archive.9_1-0-1"][:100]
	found := read(t, f.write(t), everything)
	assert.Equal(t, []string{"1: id int, a int", "2: id int, a int, b int", "3: id int, b int"}, laketest.Past(found))
	assert.Equal(t, ruleArchiveUnread, laketest.Rules(found))
	assert.True(t, found.Data.Expired)
	assert.Zero(t, found.Data.Rows)

	f[day(3)+".commit"] = "{"
	assert.Equal(t, []string{"1: id int, b int"}, laketest.Past(read(t, f.write(t), everything)))
}

func TestBindings(t *testing.T) {
	const schema = `{"type":"record","name":"r","fields":[{"name":"ID","type":"int"},{"name":"s","type":{"type":"record","name":"s","fields":[{"name":"ts","type":"long"}]}}]}`
	found := read(t, files{
		"hoodie.properties": version9 + created(schema) + `hoodie.table.recordkey.fields=id, gone
			hoodie.table.ordering.fields=s.ts,ts
			hoodie.table.partition.fields=s.ts\:TIMESTAMP
			hoodie.bucket.index.hash.field=id
			hoodie.datasource.hive_sync.password=hunter2
			hoodie.table.index.defs.path=.hoodie/defs.json`,
		"defs.json": `{"indexDefinitions":{"column_stats":{"sourceFields":["ID"]},"expr_index_by_day":{"sourceFields":["s.ts"]}}}`,
	}.write(t), Options{})
	assert.Equal(t, "record-key: ID; ordering: s.ts; bucketing: ID; index by_day: s.ts", laketest.Bindings(found))
	assert.Equal(t, "[s.ts]", fmt.Sprint(found.Partition))
	assert.Equal(t, ruleKeyMissing, laketest.Rules(found))
	assert.NotContains(t, fmt.Sprint(found.Properties), "hunter2")
}

func TestStatistics(t *testing.T) {
	f := files{
		"hoodie.properties": version6 + "hoodie.table.partition.fields=p\nhoodie.datasource.write.partitionpath.urlencode=true\n" + created(record("id", "p")),
		day(1) + ".deltacommit": `{"partitionToWriteStats":{"p=a%2Fb":[{"fileId":"1","path":"1.parquet","numWrites":5,"fileSizeInBytes":50}],
			"p=__HIVE_DEFAULT_PARTITION__":[{"fileId":"2","path":"2.parquet","numWrites":1,"fileSizeInBytes":10}],
			"p=gone":[{"fileId":"3","path":"3.parquet","numWrites":9,"fileSizeInBytes":90}]}}`,
		day(2) + ".deltacommit":   `{"partitionToWriteStats":{"p=a%2Fb":[{"fileId":"1","path":".1_1.log.1","numWrites":3,"numInserts":1,"totalWriteBytes":7}]}}`,
		day(3) + ".replacecommit": `{"partitionToReplaceFileIds":{"p=gone":["3"]}}`,
	}
	f[day(1)+".deltacommit"] = strings.Replace(f[day(1)+".deltacommit"], "{", fmt.Sprintf(`{"extraMetadata":{"schema":%q},`, record("id", "p")), 1)
	found := read(t, f.write(t), everything)
	assert.Equal(t, "NULL=1 a/b=6", laketest.Partitions(found))
	assert.Equal(t, []any{int64(7), int64(67), int64(3), true}, []any{found.Data.Rows, found.Data.Bytes, found.Data.Files, found.Data.Deletes})

	f[day(4)+".commit"] = `{"operationType":"COMPACT","partitionToWriteStats":{"p=a%2Fb":[{"fileId":"1","path":"4.parquet","numWrites":4,"fileSizeInBytes":40}]}}`
	found = read(t, f.write(t), everything)
	assert.Equal(t, []any{int64(5), int64(50), int64(2), false}, []any{found.Data.Rows, found.Data.Bytes, found.Data.Files, found.Data.Deletes})
	assert.Equal(t, noon(2), found.Data.LastCommit)

	f["hoodie.properties"] += "hoodie.table.keygenerator.class=org.apache.hudi.keygen.TimestampBasedKeyGenerator"
	assert.Nil(t, read(t, f.write(t), everything).Data.Partitions)
}

func TestAnInstantIsInItsWritersZone(t *testing.T) {
	for zone, want := range map[string]time.Time{"LOCAL": noon(1).Add(-9 * time.Hour), "UTC": noon(1)} {
		dir := files{"hoodie.properties": version6 + "hoodie.table.timeline.timezone=" + zone, day(1) + ".commit": commitText("INSERT", record("id"))}.write(t)
		require.NoError(t, os.Chtimes(filepath.Join(dir, metaFolder, day(1)+".commit"), time.Time{}, noon(1).Add(-9*time.Hour)))
		assert.Equal(t, want, read(t, dir, Options{}).Data.LastCommit)
	}
}

func TestJavaProperties(t *testing.T) {
	assert.Equal(t, map[string]string{"a": "1", "b": "x:y=z", "c d": "two lines", "e": "", "f": "é😀\t\\", "g": "ü"},
		parseProperties([]byte("# note \\\n! too\r\n a = 1\rb:x\\:y=z\nc\\ d two \\\n   lines\ne\nf=\\u00e9\\ud83d\\ude00\\t\\\\\ng=\xfc")))
}

func archivedTree(t testing.TB, commits ...string) string {
	type instant struct {
		Instant  string `parquet:"instantTime,optional"`
		Action   string `parquet:"action,optional"`
		Metadata []byte `parquet:"metadata,optional"`
	}
	rows := []instant{{day(1), "clean", []byte("not a commit")}}
	for i, text := range commits {
		rows = append(rows, instant{day(i + 1), "commit", []byte(text)})
	}
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, rows))
	return file.String()
}

// archivedLog writes a log block with a commit for each instant and schema.
func archivedLog(t testing.TB, schemas map[string]string) string {
	const text = `{"type":"record","name":"e","fields":[{"name":"commitTime","type":"string"},{"name":"actionType","type":["null","string"]},
		{"name":"hoodieCommitMetadata","type":["null",{"type":"record","name":"m","fields":[{"name":"extraMetadata","type":{"type":"map","values":"string"}}]}]}]}`
	schema, err := avro.Parse(text)
	require.NoError(t, err)
	ints := func(b []byte, numbers ...int) []byte {
		for _, n := range numbers {
			b = binary.BigEndian.AppendUint32(b, uint32(n))
		}
		return b
	}
	content := ints(nil, 3, len(schemas))
	for instant, stated := range schemas {
		entry, err := schema.Encode(map[string]any{
			"commitTime": instant, "actionType": "commit", "hoodieCommitMetadata": map[string]any{"extraMetadata": map[string]any{"schema": stated}},
		})
		require.NoError(t, err)
		content = append(ints(content, len(entry)), entry...)
	}
	block := append(ints(nil, 1, 3, 1, 2, len(text)), text...)
	block = ints(append(ints(block, 0, len(content)), content...), 0, 0, 0)
	return "#HUDI#" + string(append(ints(nil, 0, len(block)), block...))
}

func FuzzCommit(f *testing.F) {
	f.Add(version6, commitText("INSERT", record("id")))
	f.Add(version6+"hoodie.table.partition.fields=id", commitText("INSERT", "", internal(day(1), meta, "id")))
	f.Add(version6+created(record("id")), "Obj\x01")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, properties, commit string) {
		laketest.WriteFile(t, filepath.Join(dir, metaFolder, "hoodie.properties"), []byte(properties))
		laketest.WriteFile(t, filepath.Join(dir, metaFolder, day(1)+".commit"), []byte(commit))
		if found, err := Read(t.Context(), dir, everything); err == nil {
			require.NotEmpty(t, found.Fields)
		} else {
			require.ErrorContains(t, err, dir)
		}
	})
}

func FuzzArchive(f *testing.F) {
	f.Add([]byte(archivedLog(f, map[string]string{day(1): record("id")})))
	f.Add([]byte(archivedTree(f, commitText("INSERT", record("id")))))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, decode := range []func([]byte) ([]*commit, error){decodeLog, decodeTree} {
			commits, _ := decode(data)
			for _, c := range commits {
				require.NotNil(t, c.commitMetadata)
			}
		}
	})
}

func TestTheOldFolderOfNullsIsNoValue(t *testing.T) {
	levels := []lakeschema.PartitionField{{Name: "p"}, {Name: "q"}}
	for _, version := range []int{4, 5, 9} {
		r := &reader{version: version}
		assert.Nil(t, r.partitionValues("p=a/q=default", levels))
		assert.Equal(t, []*string{new("Default"), nil}, r.partitionValues("p=Default/q=__HIVE_DEFAULT_PARTITION__", levels))
	}
}
