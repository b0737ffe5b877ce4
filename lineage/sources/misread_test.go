package sources_test

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/sqluse/usetest"
	"lakeplan/lineage/sources"
)

func gzipped(t testing.TB, text string) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return b.String()
}

// verdict judges address.zip by a file beside a query that covers the table, so that whatever is
// missed shows as clear.
func verdict(t testing.TB, name, text string) lineage.Verdict {
	return usetest.Orders(t, name, text, "z.sql", "select id from shop.orders").Verdict(lakeschema.Path{"address", "zip"})
}

func TestNoReaderIsMissed(t *testing.T) {
	const (
		read  = "select address.zip from shop.orders"
		event = `{"eventTime": "2026-11-20T10:00:00Z", "job": {"name": "j", "facets": {"sql": {"query": "`
	)
	for _, c := range []struct {
		name, text string
		want       lineage.Verdict
	}{
		{"stream-2026-11-20", gzipped(t, `{"query": "`+read+`"}`), lineage.Readers},
		{"big.jsonl.gz", gzipped(t, strings.Repeat(`{"query": "select 1"}`+"\n", 5000)+`{"query": "`+read+`"}`), lineage.Readers},
		{"truncated.log", strings.Repeat("\x00", 500) + `{"query": "` + read + `"}`, lineage.Unknown},
		{"a.csv", "who,text\na,select 1 from t\nb,select address.zip\\nfrom shop.orders", lineage.Readers},
		{"a.csv", "who,text\na,select 1 from t\nb,table shop.orders", lineage.Readers},
		{"a.jsonl", `{"text": "select 1 from t"}` + "\n" + `{"text": "explain ` + read + `"}`, lineage.Readers},
		{"a.csv", "query\nselect 1 from t\nselect address.zip from\nshop.orders", lineage.Unknown},
		{"a.tsv", "query\nselect 1 from t\n" + `select\naddress.zip\nfrom\nshop.orders`, lineage.Readers},
		{"q.sql", "select '\\' as a, address.zip -- it's\nfrom shop.orders", lineage.Readers},
		{"q.sql", "use shop\n" + read, lineage.Unknown},
		{"q.sql", "set x = 1\n" + read, lineage.Unknown},
		{"q.sql", "```sql\n" + read + "\n```", lineage.Unknown},
		{"q.sql", "/* s3://a/* */ " + read, lineage.Readers},
		{"job.scala", `val a = """say "hi""""` + "\n" + `spark.table("shop.orders"); val b = "x"`, lineage.Unknown},
		{"job.java", "/* a /* b */ \" */\nspark.table(\"shop.orders\"); // \"", lineage.Unknown},
		{"events.jsonl", event + read + `"}}}, "inputs": []}`, lineage.Unknown},
		{"events.jsonl", event + `select address.zip from orders"}}}}`, lineage.Unknown},
		{"events.jsonl", event + `select address.zip from t, shop.orders"}}}, "inputs": [{"name": "t"}]}`, lineage.Unknown},
		{"events.jsonl", event + `with orders as (table t) select * from orders"}}}, "inputs": [{"name": "t"}]}`, lineage.Clear},
		{"a.json", `{"eventTime": "2026-11-20", "job": {"name": "j"}, "query": "` + read + `"}`, lineage.Readers},
		{"a.jsonl", `{"query": "select 1"}` + "\n" + `{"message": "ran: ` + read + `"}`, lineage.Unknown},
		{"q.sql", "create table x using jdbc options (query '" + read + "')", lineage.Unknown},
		{"q.sql", "create table x (a int) comment 'like shop.orders'", lineage.Clear},
		{"q.sql", "alter table shop.orders add constraint c check (address.zip > 0)", lineage.Unknown},
		{"q.sql", "alter table shop.orders add constraint c check (address.city > 0)", lineage.Clear},
		{"q.sql", "create index i on shop.orders (address.zip)", lineage.Unknown},
		{"job.py", "def f():\n  '" + read + "'\nspark.sql(f.__doc__)", lineage.Unknown},
		{"a.ipynb", `{"cells": [{"cell_type": "code", "source": ["# zones\r\n", "%%sql\r\n", "` + read + `"]}]}`, lineage.Readers},
		{"board.json", `{"metaData": {"title": "a"}, "source": "shop.orders"}`, lineage.Unknown},
		{"sync.yaml", "sources:\n  - name: a\n    table: shop.orders", lineage.Unknown},
		{"line.xml", strings.Repeat(" ", 1<<20+4096-8) + "shop.orders", lineage.Unknown},
	} {
		require.Equal(t, c.want, verdict(t, c.name, c.text), "%s: %.120q", c.name, c.text)
	}
}

func TestNameThatIsNotASCII(t *testing.T) {
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune("<a>shop.订单</a>")) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for name, text := range map[string]string{"a.json": `{"a": "shop.\u8ba2\u5355"}`, "a.xml": wide} {
		dir := usetest.Write(t, name, text, "q.sql", "select 1")
		usages, err := sources.Load(t.Context(), []string{dir}, []lineage.Target{{Name: "shop.订单"}}, sources.Options{})
		require.NoError(t, err)
		require.Len(t, usages[0].Uses, 1, name)
	}
}

// macOS may save an accent as a character of its own.
func TestDeclaredNameWithLooseAccents(t *testing.T) {
	const composed, loose = "\u00e9t\u00e9", "e\u0301te\u0301"
	target := lineage.Target{Name: "shop." + composed, Fields: []lakeschema.Field{{Name: composed}}, Complete: true}
	for _, reads := range []string{"shop." + composed + ": " + loose, "shop." + loose + ": " + composed} {
		dir := usetest.Write(t, "consumers.yaml", "consumers: [{name: a, reads: {"+reads+"}}]")
		usages, err := sources.Load(t.Context(), []string{dir}, []lineage.Target{target}, sources.Options{})
		require.NoError(t, err)
		require.Equal(t, lineage.Unknown, usages[0].Verdict(lakeschema.Path{composed}), reads)
	}
}

func TestFailedExportIsAnError(t *testing.T) {
	whole := gzipped(t, strings.Repeat("select id from shop.orders;\n", 100))
	for _, c := range [][3]string{
		{"manifest.json", "", "the manifest is empty"},
		{"q.sql.gz", whole[:len(whole)-10], "not a whole gzip file"},
		{"q.sql.gz", "", "not a whole gzip file"},
	} {
		_, err := usetest.Try(t, c[0], c[1], "z.sql", "select 1")
		require.ErrorContains(t, err, c[2])
	}
}
