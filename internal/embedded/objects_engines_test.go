//go:build engines && unix

package embedded

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"

	"github.com/apache/iceberg-go"
	sqlcatalog "github.com/apache/iceberg-go/catalog/sql"
	_ "github.com/apache/iceberg-go/io/gocloud/s3"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/catalog"
	"lakeplan/internal/engines"
	"lakeplan/internal/execute"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
	"lakeplan/lakeschema/store/cloud"
)

func TestACatalogsTableOnS3(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	ctx := t.Context()
	s3, err := engines.StartS3(ctx, t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { _ = s3.Close() })
	file := filepath.Join(t.TempDir(), "catalog.db")
	db, err := sql.Open("sqlite", file)
	require.NoError(t, err)
	_, err = sqlcatalog.NewCatalog("lake", db, sqlcatalog.SQLite, nil)
	require.NoError(t, errors.Join(err, db.Close()))
	definition := s3.Properties()
	definition["type"], definition["uri"], definition["warehouse"] = "sql", "sqlite:///"+file, "s3://"+s3.Bucket+"/lake"
	service := catalog.New(catalog.Options{Definitions: func(string) (map[string]string, error) { return definition, nil }})
	options := Options{
		Source: "catalog:lake/shop.orders", Storage: s3.Properties(),
		Read: source.Options{Store: cloud.New(s3.Properties()), Services: map[string]source.Service{lakepath.CatalogScheme: service}},
	}
	cat, _, err := service.Iceberg(ctx, options.Source)
	require.NoError(t, err)
	require.NoError(t, cat.CreateNamespace(ctx, orders[:1], iceberg.Properties{}))
	require.NoError(t, Open(options).Alter(ctx, execute.Change{Ops: []lakeschema.Op{{Kind: lakeschema.OpCreate, Table: &lakeschema.Table{
		Fields:    laketest.Fields(t, "id long not null, region string, note string, address struct<zip string, city string>"),
		Partition: []lakeschema.PartitionField{{Source: at("region"), Transform: lakeschema.Identity}}, Properties: map[string]string{"write.delete.mode": "merge-on-read"},
	}}}}))
	l := &lake{T: t, catalog: cat}
	l.append(0, 30)
	l.deleteAt(4)
	require.NoError(t, migrate(ctx, Open(options)))
	require.Zero(t, l.holds(without(span(0, 30), 4)))

	options.Source = l.loaded().Location()
	read, err := source.Open(ctx, options.Source, options.Read)
	require.NoError(t, err)
	require.NoError(t, Open(options).Probe(ctx, read, at("address.zip")))
	requireRefusal(t, Open(options).Accept(ctx, execute.Work{Table: read, Ops: []lakeschema.Op{addShadow}}), "catalog:NAME/db.table")

	local, files, op := dataset(t)
	op.Table.Location = "s3://" + s3.Bucket + "/events_copy"
	options.Source = local.options.Source
	for _, want := range []int64{5, 0} {
		written, err := Open(options).Fill(ctx, files, op, quietly)
		require.NoError(t, err)
		require.Equal(t, want, written.Rows)
	}
	breaches, err := Open(options).Check(ctx, files, lakeschema.Condition{Kind: lakeschema.Converted, Table: op.Table, Conversions: op.Conversions})
	require.NoError(t, err)
	require.Empty(t, breaches)
}
