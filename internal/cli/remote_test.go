package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/cli"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
)

// remoteLake is a project whose tables are in a bucket, which is also the Hadoop catalog prod.
type remoteLake struct {
	*testing.T
	objects *laketest.Objects
	dir     string
}

func newRemoteLake(t *testing.T) remoteLake {
	l := remoteLake{t, laketest.NewObjects(t), t.TempDir()}
	t.Setenv("PYICEBERG_HOME", l.dir)
	t.Setenv("LAKE_SECRET", laketest.ObjectSecret)
	l.write(".pyiceberg.yaml", "catalog: {}")
	l.write("lakeplan.yaml", fmt.Sprintf(`catalogs: {prod: {type: hadoop, warehouse: "s3://lake/wh"}}
storage: {timeout: 5m, s3: {endpoint: %q, access-key-id: dummy, secret-access-key: "${LAKE_SECRET}"}}
`, l.objects.URL))
	for _, name := range []string{"shop/orders", "shop/stock", "crm/people"} {
		spec := laketest.Iceberg{Schemas: [][]lakeschema.Field{laketest.Fields(t, "id long, fax string"), laketest.Fields(t, "id long")}}
		for i, file := range spec.Metadata(t, "s3://lake/wh/"+name) {
			l.objects.Put(fmt.Sprintf("wh/%s/metadata/v%d.metadata.json", name, i+1), file)
		}
	}
	l.objects.Put("wh/logs/clicks/day=1/a.parquet", laketest.ParquetBytes(t, laketest.Fields(t, "id long")))
	l.objects.Put("wh/stray.parquet", laketest.ParquetBytes(t, laketest.Fields(t, "id long")))
	l.objects.Put("wh/logs/events/_delta_log/00000000000000000000.json", fmt.Appendf(nil, `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"d","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{},"schemaString":%q}}`,
		`{"type":"struct","fields":[{"name":"id","type":"long","nullable":true,"metadata":{}}]}`))
	return l
}

func (l remoteLake) write(name, text string) {
	laketest.WriteFile(l, filepath.Join(l.dir, name), []byte(text))
}

func (l remoteLake) extend(text string) {
	config, err := os.ReadFile(filepath.Join(l.dir, "lakeplan.yaml"))
	require.NoError(l, err)
	l.write("lakeplan.yaml", string(config)+text)
}

// commit merges the work tree into main, so many days ago.
func (l remoteLake) commit(days int) {
	date := time.Now().AddDate(0, 0, -days).Format(time.RFC3339)
	for _, args := range [][]string{{"init", "-qb", "main"}, {"add", "."}, {"commit", "-qm", "change"}} {
		cmd := exec.Command("git", append([]string{"-C", l.dir}, args...)...)
		cmd.Env = append(append(os.Environ(), gitEnvironment...), "GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date)
		require.NoError(l, cmd.Run())
	}
}

func (l remoteLake) run(code int, args ...string) string {
	l.Helper()
	var out, errs strings.Builder
	got := cli.Run(l.Context(), append(args, map[bool]string{true: "--out", false: "-c"}[args[0] == "init"], l.dir), &out, &errs)
	assert.Equal(l, code, got, "%s\n%s%s", args, &out, &errs)
	assert.NotContains(l, out.String()+errs.String(), laketest.ObjectSecret)
	return out.String() + errs.String()
}

// tables returns the names in a command's JSON, each with its status if it has one.
func (l remoteLake) tables(code int, args ...string) (tables []string) {
	l.Helper()
	var doc struct {
		Tables []struct{ Table, Status string }
	}
	require.NoError(l, json.NewDecoder(strings.NewReader(l.run(code, append(args, "--format", "json")...))).Decode(&doc))
	for _, t := range doc.Tables {
		tables = append(tables, strings.TrimSpace(t.Table+" "+t.Status))
	}
	return tables
}

func TestRemoteWarehouseIsFoundAndPlanned(t *testing.T) {
	l := newRemoteLake(t)
	l.run(0, "init", "s3://lake/wh")
	assert.ElementsMatch(t, []string{"crm.people", "logs.clicks", "logs.events", "shop.orders", "shop.stock"}, l.tables(0, "plan", "--detailed-exitcode"))
	assert.ElementsMatch(t, []string{"shop.orders", "shop.stock"}, l.tables(0, "plan", "s3://lake/wh/sh*"))
	assert.ElementsMatch(t, []string{"logs.clicks", "logs.events"}, l.tables(0, "plan", "logs.*"))
	// The catalog's tables are those of the config, and are not found again.
	assert.ElementsMatch(t, []string{"crm.people in-sync", "logs.clicks in-sync", "logs.events in-sync", "shop.orders in-sync", "shop.stock in-sync",
		"`stray.parquet` unmanaged"}, l.tables(0, "drift", "--warehouse", "catalog:prod"))
	assert.ElementsMatch(t, []string{"crm.people", "shop.orders", "shop.stock"}, l.tables(0, "history", "--field", "fax"))
	assert.Contains(t, l.run(1, "init", "s3://lake/wh"), "exists already")
	assert.Contains(t, l.run(1, "drift", "--warehouse", "s3://lake/nothing"), "no folder is there")
	assert.Contains(t, l.run(1, "drift", "--warehouse", "s3://lake/wh?X-Amz-Signature="+laketest.ObjectSecret), "may not hold credentials")
}

func TestRemoteCatalogNamesItsTables(t *testing.T) {
	l := newRemoteLake(t)
	l.write("t.sql", "CREATE TABLE template.t (id BIGINT, note STRING)")
	to := filepath.Join(l.dir, "t.sql")
	assert.Contains(t, l.run(0, "plan", "--from", "catalog:prod/shop.orders", "--to", to), "ALTER TABLE shop.orders ADD")
	assert.Contains(t, l.run(0, "plan", "--from", "catalog:prod/shop.orders", "--to", to, "--table", "shop.stock"), "check that these are one table")
	assert.Contains(t, l.run(1, "plan", "--from", "catalog:prod/shop.order", "--to", to), "did you mean shop.orders?")
	assert.Contains(t, l.run(1, "inspect", "s3://lake/wh/shop/*"), "this is a pattern")
	l.run(0, "diff", "catalog:prod/shop.orders", "s3://lake/wh/shop/stock", "--detailed-exitcode")
	assert.Equal(t, []string{"shop.orders", "shop.stock"}, l.tables(0, "history", "catalog:prod/shop.*"))

	l.extend(`catalog: lake
warehouses: ["catalog:prod/shop.*", "s3://lake/wh/shop"]
tables: [{from: "catalog:prod/shop.orders", to: t.sql}, {from: "catalog:prod/shop.returns", to: t.sql}]`)
	assert.Equal(t, []string{"lake.shop.orders drifted", "lake.shop.returns missing", "shop.stock unmanaged"}, l.tables(2, "drift"))
	assert.Equal(t, []string{"crm.people unmanaged"}, l.tables(0, "drift", "catalog:prod/crm.*"))
	assert.Contains(t, l.run(0, "plan", "catalog:prod/shop.ret*"), "CREATE TABLE lake.shop.returns")

	l.objects.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		laketest.RefuseObject(w, r, http.StatusForbidden, "AccessDenied", "no")
		return true
	})
	for _, table := range l.tables(1, "drift") {
		assert.True(t, strings.HasSuffix(table, " error"), table)
	}
	assert.NotContains(t, l.run(1, "plan", "shop.returns"), "CREATE TABLE")
}

func TestRemoteIsLeftAloneByAnOfflineCheck(t *testing.T) {
	l := newRemoteLake(t)
	l.write("t.sql", "CREATE TABLE shop.orders (id BIGINT)")
	l.extend(`tables: [{from: "catalog:prod/shop.orders", to: t.sql}]` + "\n")
	l.commit(1)
	l.write("t.sql", "CREATE TABLE shop.orders (id BIGINT, note STRING COMMENT 'free text')")
	l.run(0, "check", "--live")
	assert.NotEmpty(t, l.objects.Requests())

	t.Setenv("LAKE_SECRET", "")
	l.run(0, "check", "--against", "main", "--lineage", "catalog:prod/reports.*")
	assert.Contains(t, l.run(1, "check", "--live"), "LAKE_SECRET is not set")
	assert.Empty(t, l.objects.Requests())
}

// Only the lake knows that the table has a field which git does not.
func TestLiveCheckJudgesRemoteTables(t *testing.T) {
	for _, from := range []string{"catalog:prod/shop.orders", "s3://lake/wh/shop/orders"} {
		t.Run(from, func(t *testing.T) {
			l := newRemoteLake(t)
			l.write("t.sql", "CREATE TABLE shop.orders (id BIGINT)")
			l.extend(fmt.Sprintf("tables: [{name: shop.orders, from: %q, to: t.sql}]\n", from))
			l.commit(1)
			l.run(0, "check", "--live", "--against", "main")

			schemas := [][]lakeschema.Field{laketest.Fields(t, "id long, fax string"), laketest.Fields(t, "id long"), laketest.Fields(t, "id long, extra int")}
			l.objects.Put("wh/shop/orders/metadata/v3.metadata.json", laketest.Iceberg{Schemas: schemas}.Metadata(t, "s3://lake/wh/shop/orders")[2])
			l.run(0, "check", "--against", "main")
			assert.Regexp(t, `error +extra +\[intent-missing\]`, l.run(3, "check", "--live", "--against", "main"))

			l.objects.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				laketest.RefuseObject(w, r, http.StatusForbidden, "AccessDenied", "no")
				return true
			})
			assert.NotContains(t, l.run(1, "check", "--live", "--against", "main"), "Passed")
		})
	}
}

func TestRemoteLocationThatIsMistyped(t *testing.T) {
	for from, meant := range map[string]string{"catalog:prod/shop.ordres": "catalog:prod/shop.orders", "s3://lake/wh/shpo/orders": "s3://lake/wh/shop/orders"} {
		l := newRemoteLake(t)
		l.write("t.sql", "CREATE TABLE shop.orders (id BIGINT)")
		l.extend(fmt.Sprintf("tables: [{name: shop.orders, from: %q, to: t.sql}]\n", from))
		assert.Contains(t, l.run(0, "plan", "--format", "json"), "did you mean "+meant+"?")
	}
}

// A Hadoop catalog on an object store has no safe commit.
func TestRemoteFolderIsNotOfferedToApply(t *testing.T) {
	l := newRemoteLake(t)
	l.write("t.sql", "CREATE TABLE shop.orders (id BIGINT, note STRING)")
	l.extend(`tables: [{from: "catalog:prod/shop.orders", to: t.sql}]`)
	assert.NotContains(t, l.run(0, "plan"), "lakeplan apply")
}
