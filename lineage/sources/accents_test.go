package sources_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/sqluse/usetest"
	"lakeplan/lineage/sources"
)

func event(query, inputs, outputs string) string {
	return `{"eventTime": "2026-11-20T10:00:00Z", "job": {"name": "j", "facets": {"sql": {"query": "` + query + `"}}}, "inputs": [` + inputs + `], "outputs": [` + outputs + `]}`
}

func fedBy(field string) string {
	return `{"name": "out", "facets": {"columnLineage": {"fields": {"x": {"inputFields": [{"name": "DB.TB", "field": "` + field + `"}]}}}}}`
}

// accented are files that use the field FD of the table DB.TB.
var accented = [][2]string{
	{"q.sql", "select FD from DB.TB"},
	{"q.sql", "use DB; select `FD` from `TB`"},
	{"q.sql", "select FD from DB.TB, elsewhere"},
	{"q.sql", "select id from DB.TB join elsewhere using (FD)"},
	{"q.sql", "select FD from (select * from DB.TB) t, elsewhere"},
	{"q.sql", "select 1 from elsewhere where exists (select FD from DB.TB)"},
	{"q.sql", "select FD from other.DB.TB"},
	{"q.sql", "select FD from DB.TB${suffix}"},
	{"q.sql", "select FD from parquet.`s3://lake/DB/TB`"},
	{"q.sql", "select FD from parquet.`s3://lake/DB/*`"},
	{"q.sql", "insert into DB.TB (FD) values (1)"},
	{"q.sql", "update DB.TB set FD = 1"},
	{"q.sql", "no SQL at all, DB.TB"},
	{"q.sql", "create index i on DB.TB (FD)"},
	{"log.jsonl", `{"query": "select FD from DB.TB"}`},
	{"job.py", `spark.table("DB.TB")`},
	{"job.py", `spark.table(name).select("FD")`},
	{"job.py", `spark.sql("select id from DB.TB").filter("FD > 1")`},
	{"board.json", `{"source": "DB.TB"}`},
	{"board.json", `{"title": "读取DB.TB"}`},
	{"board.json", `{"schema": "DB", "name": "TB"}`},
	{"board.json", `{"path": "s3://lake/DB/TB"}`},
	{"consumers.yaml", "consumers: [{name: a, reads: {DB.TB: 'FD'}}]"},
	{"events.jsonl", event("select FD from DB.TB", "", "")},
	{"events.jsonl", event("", `{"name": "DB.TB"}`, fedBy("FD"))},
	{"events.jsonl", event("", `{"namespace": "s3://lake", "name": "DB/TB"}`, "")},
	{"events.jsonl", event("select id x from DB.TB where FD > 1", `{"name": "DB.TB"}`, fedBy("id"))},
	{"manifest.json", `{"metadata": {"dbt_schema_version": "manifest/v12.json"}, "nodes": {
		"s": {"resource_type": "seed", "name": "TB", "schema": "DB"},
		"m": {"resource_type": "model", "name": "m", "depends_on": {"nodes": ["s"]}, "compiled_code": "select id from DB.TB",
			"raw_code": "select id from {{ ref('TB') }} {% if a %} where FD > 1 {% endif %}"}}}`},
}

func loadAccented(t *testing.T, have [3]string, name, text string) *lineage.Usage {
	target := lineage.Target{Name: have[0] + "." + have[1], Location: "s3://lake/" + have[0] + "/" + have[1], Complete: true,
		Fields: []lakeschema.Field{{Name: "id", Type: lakeschema.Primitive(lakeschema.Int)}, {Name: have[2], Type: lakeschema.Primitive(lakeschema.Int)}}}
	dir := usetest.Write(t, name, text, "z.sql", "select 1")
	usages, err := sources.Load(t.Context(), []string{dir}, []lineage.Target{target}, sources.Options{})
	require.NoError(t, err)
	return usages[0]
}

func TestAccentsInEitherFormHideNoUse(t *testing.T) {
	const none = -1
	for _, forms := range [][2]norm.Form{{norm.NFC, norm.NFD}, {norm.NFD, norm.NFC}} {
		have := [3]string{forms[0].String("données"), forms[0].String("journées"), forms[0].String("prénom")}
		for other := none; other < len(have); other++ {
			typed := have
			if other != none {
				typed[other] = forms[1].String(typed[other])
			}
			for _, file := range accented {
				text := strings.NewReplacer("DB", typed[0], "TB", typed[1], "FD", typed[2]).Replace(file[1])
				verdict := loadAccented(t, have, file[0], text).Verdict(lakeschema.Path{have[2]})
				assert.NotEqual(t, lineage.Clear, verdict, "%+q with name %d in the other form: %s", have[2], other, file[1])
			}
		}
	}
}

func TestVowelMarksArePartOfAName(t *testing.T) {
	have := [3]string{"दुकान", "बिक्री", "नाम"}
	for _, file := range accented {
		text := strings.NewReplacer("DB", have[0], "TB", have[1], "FD", have[2]).Replace(file[1])
		assert.NotEqual(t, lineage.Clear, loadAccented(t, have, file[0], text).Verdict(lakeschema.Path{have[2]}), file[1])
	}
}

func TestNameOfSeveralWordsHidesNoUse(t *testing.T) {
	for _, field := range []string{"order date", "ship-to", "Price (EUR)"} {
		for _, file := range accented {
			spelt := strings.NewReplacer("DB", "shop", "TB", "orders", `"FD"`, `"`+field+`"`, "`FD`", "`"+field+"`", "FD", "`"+field+"`")
			usage := loadAccented(t, [3]string{"shop", "orders", field}, file[0], spelt.Replace(file[1]))
			assert.NotEqual(t, lineage.Clear, usage.Verdict(lakeschema.Path{field}), "%s: %s", field, file[1])
		}
	}
	usage := loadAccented(t, [3]string{"shop", "orders", "order date"}, "job.py", `spark.table(name).select("order", "date")`)
	require.Equal(t, lineage.Clear, usage.Verdict(lakeschema.Path{"order date"}))
}

func TestLookalikeTableGivesNoCoverage(t *testing.T) {
	usage := loadAccented(t, [3]string{"shop", "caf\u00e9", "zip"}, "q.sql", "select id from shop.cafe\u0301")
	require.Equal(t, lineage.Unknown, usage.Verdict(lakeschema.Path{"id"}))
	require.Equal(t, lineage.Clear, usage.Verdict(lakeschema.Path{"zip"}))
	usage.Complete = false
	require.False(t, usage.Covered())
}
