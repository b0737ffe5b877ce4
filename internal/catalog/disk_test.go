package catalog_test

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"
	icesql "github.com/apache/iceberg-go/catalog/sql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/catalog"
	"lakeplan/internal/embedded"
	"lakeplan/internal/execute"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
)

func alter(t *testing.T, s *catalog.Service, op lakeschema.Op) error {
	executor := embedded.Open(embedded.Options{Source: "catalog:prod/shop.orders", Read: source.Options{Services: map[string]source.Service{lakepath.CatalogScheme: s}}})
	defer executor.Close()
	change := execute.Change{Ops: []lakeschema.Op{op}}
	if op.Kind != lakeschema.OpCreate {
		change.Start = open(t, s, "shop.orders")
	}
	return executor.Alter(t.Context(), change)
}

func create(t *testing.T, s *catalog.Service) error {
	return alter(t, s, lakeschema.Op{Kind: lakeschema.OpCreate, Table: &lakeschema.Table{Fields: laketest.Fields(t, "id long, note string")}})
}

func dropNote(t *testing.T, s *catalog.Service) error {
	return alter(t, s, lakeschema.Op{Kind: lakeschema.OpDrop, Path: lakeschema.Path{"note"}})
}

// sqliteCatalog returns a catalog that has the namespace shop, and its database, whose own path needs escapes.
func sqliteCatalog(t *testing.T, warehouse string, namespace iceberg.Properties) (*catalog.Service, *sql.DB) {
	file := filepath.Join(t.TempDir(), "José's #1.db")
	db, err := sql.Open("sqlite", file)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	owner, err := icesql.NewCatalog("prod", db, icesql.SQLite, nil)
	require.NoError(t, err)
	require.NoError(t, owner.CreateNamespace(t.Context(), []string{"shop"}, namespace))
	return service(t, properties{"uri": "sqlite:///" + file, "warehouse": warehouse}), db
}

func spellings(dir string) []string {
	return []string{dir, filepath.ToSlash(dir), "file://" + filepath.ToSlash(dir), "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
}

func filesIn(t *testing.T, dir string) (names []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func TestCommitsToALocalWarehouseInEverySpelling(t *testing.T) {
	for i := range spellings("") {
		dir := t.TempDir()
		s, _ := sqliteCatalog(t, spellings(dir)[i], nil)
		require.NoError(t, create(t, s))
		require.NoError(t, dropNote(t, s))
		assert.Len(t, open(t, s, "shop.orders").Fields, 1)
		assert.Len(t, filesIn(t, filepath.Join(dir, "shop.db", "orders", "metadata")), 2)

		dir = filepath.Join(t.TempDir(), "José's lake #1")
		require.NoError(t, os.MkdirAll(filepath.Join(dir, "shop"), 0o777))
		s = service(t, properties{"type": "hadoop", "warehouse": spellings(dir)[i]})
		require.NoError(t, create(t, s))
		require.NoError(t, dropNote(t, s))
		assert.Len(t, open(t, s, "shop.orders").Fields, 1)
		assert.FileExists(t, filepath.Join(dir, "shop", "orders", "metadata", "v2.metadata.json"))
	}
}

func TestNoCommitNamesItsMetadataWithEscapes(t *testing.T) {
	const refusal = "would be escaped"
	for _, name := range []string{"my lake", "José", "lake#1"} {
		for i := range spellings("") {
			top := t.TempDir()
			dir := filepath.Join(top, name)
			location := spellings(dir)[i]
			s, _ := sqliteCatalog(t, top, iceberg.Properties{"location": location})
			require.ErrorContains(t, create(t, s), refusal)
			s, db := sqliteCatalog(t, location, nil)
			require.ErrorContains(t, create(t, s), refusal)
			assert.Empty(t, filesIn(t, top))

			// Another client has made the table.
			laketest.WriteFile(t, filepath.Join(dir, "metadata", "v1.metadata.json"), []byte(`{"format-version": 2, "location": "`+filepath.ToSlash(location)+`",
				"table-uuid": "9c12d441-03fe-4693-9a96-a0705ddf69c1", "last-sequence-number": 0, "last-updated-ms": 1, "last-column-id": 2, "current-schema-id": 0,
				"schemas": [{"type": "struct", "schema-id": 0, "fields": [{"id": 1, "name": "id", "required": false, "type": "long"}, {"id": 2, "name": "note", "required": false, "type": "string"}]}],
				"default-spec-id": 0, "partition-specs": [{"spec-id": 0, "fields": []}], "last-partition-id": 999, "default-sort-order-id": 0, "sort-orders": [{"order-id": 0, "fields": []}]}`))
			_, err := db.Exec(`INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location, iceberg_type) VALUES ('prod', 'shop', 'orders', $1, 'TABLE')`,
				filepath.Join(dir, "metadata", "v1.metadata.json"))
			require.NoError(t, err)
			require.ErrorContains(t, dropNote(t, s), refusal)
			assert.Len(t, filesIn(t, top), 1)
		}
	}
}
