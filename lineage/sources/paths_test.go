package sources_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/sqluse/usetest"
	"lakeplan/lineage/sources"
)

// naming returns files that read the field zip of whatever is at a path.
func naming(path string) [][2]string {
	return [][2]string{
		{"q.sql", "select zip from parquet.`" + path + "`"},
		{"q.sql", "select zip from read_parquet('" + path + "')"},
		{"job.py", `spark.read.parquet(r"` + path + `")`},
		{"job.py", `spark.read.parquet(` + strconv.Quote(path) + `)`},
		{"job.ps1", `spark-submit job.py --in "` + path + `"`},
		{"job.yaml", "source: " + path + " # daily"},
		{"board.json", `{"source": ` + strconv.QuoteToASCII(path) + `}`},
		{"consumers.yaml", "consumers: [{name: a, reads: {'" + path + "': [zip]}}]"},
		{"events.jsonl", event("", `{"namespace": "file", "name": `+strconv.Quote(path)+`}`, "")},
	}
}

func usesAt(t *testing.T, location string, file [2]string) []lineage.Use {
	target := lineage.Target{Name: "shop.orders", Location: location, Complete: true, Fields: []lakeschema.Field{{Name: "zip", Type: lakeschema.Primitive(lakeschema.Int)}}}
	dir := usetest.Write(t, file[0], file[1], "z.sql", "select 1")
	usages, err := sources.Load(t.Context(), []string{dir}, []lineage.Target{target}, sources.Options{})
	require.NoError(t, err)
	return usages[0].Uses
}

func TestALocalPathHidesNoUse(t *testing.T) {
	// The folder is not named after the table, and starts as the escape of a tab does.
	const home = `C:\Users\José Núñez\lake\transfers`
	for location, paths := range map[string][]string{
		home: {
			home, home + `\day=1\*.parquet`, strings.ToUpper(home), strings.ReplaceAll(home, `\`, "/"),
			"file:///C:/Users/José Núñez/lake/transfers", "file://C:/Users/José Núñez/lake/transfers",
		},
		"/data/lake/transfers": {"/data/lake/transfers"},
	} {
		for _, path := range paths {
			for _, file := range naming(path) {
				assert.NotEmpty(t, usesAt(t, location, file), file[1])
			}
			for _, file := range naming(strings.NewReplacer("transfers", "transfers2", "TRANSFERS", "TRANSFERS2").Replace(path)) {
				assert.Empty(t, usesAt(t, location, file), file[1])
			}
		}
	}
}

func TestBackslashesOnAnySystem(t *testing.T) {
	for _, file := range [][2]string{
		{"q.sql", "select zip from parquet.`D:\\lake\\shop\\orders`"},
		{"q.sql", "select zip from parquet.`lake\\shop\\orders`"},
		{"q.sql", "select zip from parquet.`${root}\\orders`"},
		{"job.sh", `run "plan B:\nselect zip from\tshop.orders"`},
		{"job.bat", `run --in ${root}\sales`},
		{"job.yaml", `source: ${root}\shop\orders`},
		{"consumers.yaml", `consumers: [{name: a, reads: {'lake\shop\orders': [zip]}}]`},
	} {
		assert.NotEmpty(t, usesAt(t, "/data/orders", file), file[1])
	}
	for _, file := range [][2]string{
		{"job.py", `re.split(r"\*|\\|\d+\w*", text)`},
		{"api.yaml", "route: /api/shop/orders"},
	} {
		assert.Empty(t, usesAt(t, "/data/orders", file), file[1])
	}
}
