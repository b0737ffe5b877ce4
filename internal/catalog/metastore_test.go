package catalog_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/catalog"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
)

// glue answers each operation with its JSON, in which $DIR is dir.
func glue(t *testing.T, dir string, answers map[string]string) *catalog.Service {
	return glueBehind(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct{ NextToken string }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&request))
		answer, known := answers[strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AWSGlue.")+request.NextToken]
		if !known {
			says(400, `{"__type": "EntityNotFoundException"}`)(w, r)
			return
		}
		says(200, strings.ReplaceAll(answer, "$DIR", dir))(w, r)
	})
}

func glueBehind(t *testing.T, handler http.HandlerFunc) *catalog.Service {
	return service(t, properties{"type": "glue", "glue.endpoint": serve(t, handler),
		"glue.access-key-id": "dummy", "glue.secret-access-key": "dummy", "glue.session-token": secret})
}

// storageOf spells a storage descriptor of Parquet files. Each column is "name type".
func storageOf(location string, columns ...string) string {
	for i, column := range columns {
		name, kind, _ := strings.Cut(column, " ")
		columns[i] = fmt.Sprintf(`{"Name": %q, "Type": %q}`, name, kind)
	}
	return fmt.Sprintf(`"StorageDescriptor": {"Location": %q, "Columns": [%s], "SerdeInfo": {"SerializationLibrary": "x.ParquetHiveSerDe"}}`,
		location, strings.Join(columns, ", "))
}

func oneTable(t *testing.T, dir, members string) *catalog.Service {
	return glue(t, dir, map[string]string{"GetTable": `{"Table": {"Name": "t", ` + members + `}}`})
}

func TestHivesTypes(t *testing.T) {
	for text, want := range map[string]string{
		"BIGINT": "long", "decimal": "decimal(10,0)", "decimal(9, 2)": "decimal(9,2)", "timestamp": "timestamp", "varchar(3)": "varchar(3)",
		"map<string,array<decimal(9,2)>>":               "map<string, list<decimal(9,2)>>",
		"struct<user-id:int,post code:struct<$x:date>>": "struct<`user-id`: int, `post code`: struct<`$x`: date>>",
		"struct<`a:b`:int, select : string>":            "struct<`a:b`: int, select: string>",
	} {
		got := open(t, oneTable(t, t.TempDir(), storageOf("$DIR", "c "+text)), "db.t")
		assert.Equal(t, laketest.Fields(t, "c "+want)[0].Type.String(), got.Fields[0].Type.String(), text)
	}
	for _, text := range []string{"uniontype<int,string>", "struct<>", "array<int", "map<int>", "number", strings.Repeat("array<", 200) + "int" + strings.Repeat(">", 200)} {
		refused(t, oneTable(t, t.TempDir(), storageOf("$DIR", "c "+text)), "db.t", "the column c has a type that cannot be read")
	}
}

func TestWhatAMetastoresRecordLeadsTo(t *testing.T) {
	dir := t.TempDir()
	oneSchema(t, "id long").Write(t, filepath.Join(dir, "iceberg"))
	laketest.Parquet(t, filepath.Join(dir, "files", "a.parquet"), laketest.Fields(t, "id long"))
	const sparkSchema = `{"type":"struct","fields":[{"name":"Id","type":"long","nullable":true,"metadata":{}}]}`
	laketest.WriteFile(t, filepath.Join(dir, "delta", "_delta_log", "00000000000000000000.json"), fmt.Appendf(nil,
		`{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"d","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{},"schemaString":%q}}`, sparkSchema))
	inParts := fmt.Sprintf(`"spark.sql.sources.schema.part.0": %q, "spark.sql.sources.schema.part.1": %q`, sparkSchema[:20], sparkSchema[20:])

	for members, want := range map[string]string{
		`"Parameters": {"table_type": "ICEBERG", "metadata_location": "$DIR/iceberg/metadata/v1.metadata.json"}, ` + storageOf("$DIR/files", "stale int"): "iceberg id ",
		`"Parameters": {"table_type": "delta"}, ` + storageOf("$DIR/delta", "col array<string>"):                                                          "delta Id ",
		`"Parameters": {"spark.sql.sources.provider": "DELTA"}, "StorageDescriptor": {"Location": "$DIR/t-__PLACEHOLDER__",
			"SerdeInfo": {"Parameters": {"path": "file:$DIR/delta"}}}`: "delta Id ",
		`"Parameters": {` + inParts + `}, ` + storageOf("$DIR/files", "id bigint"):                                                   "parquet Id ",
		`"Parameters": {` + inParts + `}, ` + storageOf("$DIR/files", "id bigint", "n int"):                                          "parquet id n catalog-schemas-differ",
		`"Parameters": {"spark.sql.sources.provider": "parquet", ` + inParts + `}, ` + storageOf("$DIR/files", "id bigint", "n int"): "parquet Id catalog-schemas-differ",
	} {
		table := open(t, oneTable(t, dir, members), "db.t")
		got := table.Format + " "
		for _, f := range table.Fields {
			got += f.Name + " "
		}
		assert.Equal(t, want, got+strings.Join(rulesOf(table.Findings, "catalog-"), " "), members)
	}
	for members, want := range map[string]string{
		`"Parameters": {"table_type": "ICEBERG"}, ` + storageOf("$DIR/iceberg", "id bigint"):     "no metadata_location",
		`"Parameters": {"table_type": "ICEBERG", "metadata_location": "$DIR/gone.json"}`:         "not there",
		`"Parameters": {"table_type": "delta"}, ` + storageOf("$DIR/files", "id bigint"):         "as a delta table, but none is at its location",
		`"Parameters": {"table_type": "delta"}, ` + storageOf("$DIR/gone", "id bigint"):          "gone",
		`"Parameters": {"transactional": "true"}, ` + storageOf("$DIR/files", "id bigint"):       "transactional",
		`"PartitionKeys": [{"Name": "id", "Type": "int"}], ` + storageOf("$DIR/files", "id int"): "declares the column id twice",
		storageOf("$DIR/files"):              "declares no columns",
		storageOf("$DIR/delta", "id bigint"): "(?i)delta",
	} {
		refused(t, oneTable(t, dir, members), "db.t", want)
	}
	_, err := oneTable(t, dir, `"Parameters": {"classification": "csv"}`).Open(t.Context(), "prod/db.t", source.Options{})
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}

func rulesOf(findings []lakeschema.Finding, prefix string) (rules []string) {
	for _, f := range findings {
		if strings.HasPrefix(f.Rule, prefix) {
			rules = append(rules, f.Rule)
		}
	}
	return rules
}

func TestPartitionsAreHeldAgainstTheirTable(t *testing.T) {
	dir := t.TempDir()
	laketest.Parquet(t, filepath.Join(dir, "Day=10%3A00", "a.parquet"), laketest.Fields(t, "s struct<a: int, b: int>"))
	const here, columns = "file:$DIR/Day=10%253A00/", "s struct<a:int,b:int>"
	for second, want := range map[string][]string{
		`"Values": ["10:00"], ` + storageOf(here, columns):                                              nil,
		`"Values": ["10:00"], ` + storageOf(here, "s struct<a:int>"):                                    nil,
		`"Values": ["10:00"], ` + storageOf(here, "s struct<b:int>"):                                    {"partition-columns-differ"},
		`"Values": ["10:00"], ` + strings.Replace(storageOf(here, columns), "Parquet", "LazySimple", 1): {"partition-format-differs"},
		`"Values": ["11:00"], ` + storageOf(here, columns):                                              {"partition-elsewhere"},
		`"Values": ["10:00"], ` + storageOf("$DIR-old/Day=10%3A00", columns):                            {"partition-elsewhere", "partition-unregistered"},
	} {
		s := glue(t, dir, map[string]string{
			"GetTable":          `{"Table": {"PartitionKeys": [{"Name": "day", "Type": "string"}], ` + storageOf("$DIR/", columns) + `}}`,
			"GetPartitions":     `{"Partitions": [{"Values": ["x"], ` + storageOf("$DIR/day=x", columns) + `}], "NextToken": "More"}`,
			"GetPartitionsMore": `{"Partitions": [{` + second + `}]}`,
		})
		assert.Equal(t, want, rulesOf(open(t, s, "db.t").Findings, "partition-"), second)
	}
}

func TestTheViewsOfAMetastore(t *testing.T) {
	trino := base64.StdEncoding.EncodeToString([]byte(`{"originalSql": "SELECT a FROM t", "catalog": "hive", "schema": "shop"}`))
	for members, want := range map[string]string{
		`"ViewOriginalText": "/* Presto View: ` + trino + ` */", "ViewExpandedText": "/* Presto View */"`: "trino hive shop [SELECT a FROM t]",
		`"ViewOriginalText": "/* Presto Materialized View: ` + trino + ` */"`:                             "trino hive shop [SELECT a FROM t]",
		`"ViewOriginalText": "SELECT * FROM t", "ViewExpandedText": "SELECT t.a FROM shop.t"`:             "hive  db [SELECT t.a FROM shop.t]",
		`"ViewExpandedText": "SELECT a FROM t", "Parameters": {"view.catalogAndNamespace.part.0": "lake",
			"view.catalogAndNamespace.part.1": "shop"}`: "hive lake shop [SELECT a FROM t]",
		`"ViewDefinition": {"Representations": [{"ViewOriginalText": "SELECT 1"}, {"ViewExpandedText": "SELECT 2"}]}`: "  db [SELECT 1 SELECT 2]",
		`"ViewOriginalText": "/* Presto View: damaged */"`:                                                            "unread",
		`"ViewExpandedText": "/* Presto View */"`:                                                                     "unread",
		`"ViewDefinition": {"Representations": [{"Dialect": "SPARK"}]}`:                                               "unread",
		`"Owner": "hidden"`: "unread",
	} {
		view := `{"Name": "v", "TableType": "VIRTUAL_VIEW", ` + members + `}`
		views, err := glue(t, "", map[string]string{
			"GetTables": `{"TableList": [{"Name": "t"}], "NextToken": "More"}`, "GetTablesMore": `{"TableList": [` + view + `]}`, "GetTable": `{"Table": ` + view + `}`,
		}).Views(t.Context(), "catalog:prod/db.*")
		require.NoError(t, err)
		require.Len(t, views, 1)
		got := "unread"
		if v := views[0]; v.Err == nil {
			got = fmt.Sprintf("%s %s %s %s", v.Dialect, v.DefaultCatalog, v.DefaultNamespace, v.SQL)
		}
		assert.Equal(t, want, got, members)
	}
}

func TestGluesRefusals(t *testing.T) {
	missing(t, glue(t, "", nil), "db.t")
	refused(t, glueBehind(t, says(400, `{"__type": "UnrecognizedClientException", "message": "no such token: `+secret+`"}`)), "db.t", "refused access")
	refused(t, glueBehind(t, says(404, "<html>")), "db.t", "the catalog prod at Glue in us-east-1 failed")
	refused(t, glueBehind(t, says(200, "{}")), "db.t", "holds no table")
	var refusals atomic.Int64
	missing(t, glueBehind(t, func(w http.ResponseWriter, r *http.Request) {
		says(400, fmt.Sprintf(`{"__type": %q}`, map[bool]string{true: "ThrottlingException", false: "EntityNotFoundException"}[refusals.Add(1) <= 3]))(w, r)
	}), "db.t")
}

func TestAthenasSerDePropertyMakesATableReadByPosition(t *testing.T) {
	dir := t.TempDir()
	laketest.Parquet(t, filepath.Join(dir, "a.parquet"), laketest.Fields(t, "b long, a long"))
	for access, want := range map[string]string{"true": "columns-out-of-position a", "false": ""} {
		members := strings.Replace(storageOf("$DIR", "a bigint", "b bigint"), `"SerdeInfo": {`,
			`"SerdeInfo": {"Parameters": {"parquet.column.index.access": "`+access+`"}, `, 1)
		table := open(t, oneTable(t, dir, members), "db.t")
		assert.Equal(t, []any{access == "true", want}, []any{table.Can.ByPosition, laketest.Rules(table)})
	}
}

func TestGluesAnswerIsBounded(t *testing.T) {
	refused(t, glueBehind(t, func(w http.ResponseWriter, _ *http.Request) {
		_, err := fmt.Fprint(w, `{"Table": {"Name": "`)
		for piece := []byte(strings.Repeat("x", 1<<20)); err == nil; {
			_, err = w.Write(piece)
		}
	}), "db.t", "sent more than 100 MiB")
}

func TestTheOutputOfACredentialProcessIsNotShown(t *testing.T) {
	address, file := serve(t, restRoutes(t, nil)), filepath.Join(t.TempDir(), "config")
	laketest.WriteFile(t, file, []byte("[profile p]\ncredential_process = echo "+secret+"\n"))
	for _, definition := range []properties{
		{"type": "glue", "glue.endpoint": address, "glue.profile-name": "p"},
		{"uri": address, "rest.sigv4-enabled": "true", "client.profile-name": "p"},
	} {
		s := service(t, definition)
		t.Setenv("AWS_CONFIG_FILE", file)
		refused(t, s, "shop.orders", "credential_process failed")
	}
}
