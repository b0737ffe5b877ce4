package sources_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/lineage"
	"lakeplan/lineage/internal/sqluse/usetest"
	"lakeplan/lineage/sources"
)

// series joins n copies of a text, in which <i> counts from 0 and <j> from 1.
func series(text string, n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "<i>", strconv.Itoa(i)), "<j>", strconv.Itoa(i+1)))
	}
	return b.String()
}

const (
	readZip  = "select address.zip from shop.orders"
	firstCTE = "with c0 as (select * from shop.orders)"
)

// Each file reads address.zip, and passes a limit on the way.
func TestPastALimitNothingIsClear(t *testing.T) {
	const doubled = "select *, * from c<i>"
	for name, text := range map[string]func() string{
		"nested.sql": func() string { return strings.Repeat("select * from (", 600) + readZip + strings.Repeat(")", 600) },
		"large.sql":  func() string { return strings.Repeat(" ", 8<<20) + readZip },
		"many.sql":   func() string { return strings.Repeat("a;", 100_001) + readZip },
		"large.py":   func() string { return strings.Repeat(" ", 8<<20) + "spark.sql('" + readZip + "')" },
		"stars.sql": func() string {
			return firstCTE + series(", c<j> as ("+doubled+")", 60) + " select address.zip from c60"
		},
		"joins.sql": func() string {
			return firstCTE + series(", c<j> as (select * from c<i> a, c<i> b)", 60) + " select address.zip from c60"
		},
		"views.sql": func() string {
			return "create temp view c0 as select * from shop.orders;" + series("create temp view c<j> as "+doubled+";", 60) + "select address.zip from c60"
		},
		"branches.sql": func() string {
			return "select 1" + series("{% if a<i> %}, 1{% else %}, 2{% endif %}", 40) + "{% if z %}{% else %}, address.zip{% endif %} from shop.orders"
		},
		"renderings.sql": func() string {
			return strings.Repeat(" ", 3<<20) + "select 1{% if a %}, 1{% else %}, 2{% endif %}{% if z %}{% else %}, address.zip{% endif %} from shop.orders"
		},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, lineage.Unknown, verdict(t, name, text())) })
	}
}

func TestPastALimitIsAnError(t *testing.T) {
	// Members of a gzip file follow one another.
	bomb := gzipped(t, readZip) + strings.Repeat(gzipped(t, strings.Repeat(" ", 1<<20)), 256)
	_, err := usetest.Try(t, "q.sql.gz", bomb)
	require.ErrorContains(t, err, "q.sql.gz: this unzips to more than 256 MiB")

	dir := usetest.Write(t, "q.sql", readZip+strings.Repeat(" ", 1<<16))
	require.NoError(t, os.Truncate(filepath.Join(dir, "q.sql"), 32<<20+1))
	_, err = sources.Load(t.Context(), []string{dir}, usetest.Targets(), sources.Options{})
	require.ErrorContains(t, err, "larger than 32 MiB")

	_, err = usetest.Try(t, "events.json", `{"eventTime": "2026-11-20", "inputs": [`+series(`{"name": "t<i>"},`, 10_001)+`{"name": "shop.orders"}]}`)
	require.ErrorContains(t, err, "more than 10000 inputs")
}

// BenchmarkGrowth loads each shape at two sizes. MB/s should not fall at the larger.
func BenchmarkGrowth(b *testing.B) {
	for _, c := range [][4]string{
		{"statements.sql", "", "select id, address.city c<i> from shop.orders o join shop.customers c using (id) where status = 'x';\n", ""},
		{"broken.sql", "", "selec a<i> from shop.orders;\n", ""},
		{"columns.sql", "create view v as select id", ", id + 1 as c<i>", " from shop.orders"},
		{"ctes.sql", firstCTE, ", c<j> as (select * from c<i> where id > 1)", " select id from c1"},
		{"views.sql", "create view c0 as select id from shop.orders;", "create view c<j> as select id from c<i>;", ""},
		{"fan.sql", "create view v as select * from shop.orders;", "create view c<i> as select id from v;", ""},
		{"writers.sql", "", "insert into t (a) select id from shop.orders; insert into u<i> (a) select a from t;", ""},
		{"names.sql", "select id", ", id", " from shop.orders"},
		{"dots.sql", "select a", ".abcdefg", " from t, shop.orders"},
		{"tags.sql", "select 1", " ${a {{'", "\n}} from shop.orders"},
		{"comments.sql", "{% if a %}", "{# /* {% macro m() %} --\n", ""},
		{"macros.sql", "{# ", "{% macro {% set a ", " #}"},
		{"manifest.json", `{"metadata": {"dbt_schema_version": "manifest/v12.json"}, "nodes": {"s": {"resource_type": "seed", "name": "orders"},
			"m": {"depends_on": {"nodes": ["s"]}, "compiled_code": "select 1", "raw_code": "{{ `, `{# /* --\n`, `"}}}`},
		{"ifs.sql", "select 1", "{% if a %}, id{% endif %}", " from shop.orders"},
		{"calls.py", "", "spark.sql('select id from shop.orders').filter('status = <i>')\n", ""},
		{"filters.py", "spark.sql('select id from shop.orders')", ".filter('id', a", ""},
		{"dollars.scala", `s"`, "${a + b ", `"`},
		{"log.csv", "user,query\n", "u<i>,select id from shop.orders where id = <i>\n", ""},
		{"line.json", "[", `{"query": "select id from shop.orders where id = <i>"},`, "{}]"},
		{"events.jsonl", "", `{"eventTime": "2026-11-20", "job": {"name": "j<i>"}, "inputs": [{"name": "shop.orders"}], "outputs": [{"name": "t<i>"}]}`, ""},
		{"text.yaml", "", "a: b-orders s3://x/orders\n", ""},
	} {
		for _, n := range []int{2000, 20_000} {
			b.Run(fmt.Sprint(c[0], "/", n), func(b *testing.B) {
				text := c[1] + series(c[2], n) + c[3]
				b.SetBytes(int64(len(text)))
				b.ReportAllocs()
				for b.Loop() {
					verdict(b, c[0], text)
				}
			})
		}
	}
}
