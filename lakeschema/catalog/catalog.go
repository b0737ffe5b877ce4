// Package catalog reads tables and views by their names in a catalog: an Iceberg REST server, an
// Iceberg SQL catalog in SQLite or PostgreSQL, AWS Glue, a Hive Metastore, or Hadoop's folders.
//
// A catalog says only where a table is. Its schema comes from the table's own metadata, except for
// plain files, whose declared columns are held against their footers. Reading writes nothing.
package catalog

import (
	"context"

	clients "lakeplan/internal/catalog"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/source"
)

// Scheme is the service's key in source.Options.Services, and starts a location such as catalog:prod/shop.orders.
const Scheme = "catalog"

// Options define the catalogs. With the zero value, they are those that PyIceberg would find.
type Options struct {
	// Definitions returns a catalog's properties, under PyIceberg's names, or nil if it does not know
	// the catalog. They win over .pyiceberg.yaml and the PYICEBERG_ variables.
	Definitions func(name string) (map[string]string, error)
	// Names are those that Definitions knows, to suggest in an error.
	Names []string
	// Storage returns the properties of package cloud that hold where a catalog gives no others.
	Storage func() (map[string]string, error)
	// Dir is the base of the relative paths in Definitions.
	Dir string
}

// Service is a source.Service and a directory.Lister. It connects to a catalog when it is first
// named, and is safe for concurrent use.
type Service struct{ clients *clients.Service }

// New returns a service, and reads nothing.
func New(opts Options) *Service { return &Service{clients.New(clients.Options(opts))} }

// Open reads the table NAME/db.table, and gives it its name in the catalog. Its error satisfies
// errors.Is(err, fs.ErrNotExist) only if the catalog has answered that it has no such table, and
// errors.Is(err, errors.ErrUnsupported) if the table is of a kind that lakeplan does not read.
// The catalog's own store takes the place of opts.Store.
func (s *Service) Open(ctx context.Context, name string, opts source.Options) (*lakeschema.Table, error) {
	return s.clients.Open(ctx, name, opts)
}

// Tables implements directory.Lister.
func (s *Service) Tables(ctx context.Context, pattern string) ([]directory.Entry, error) {
	return s.clients.Tables(ctx, pattern)
}

// Views implements directory.Lister.
func (s *Service) Views(ctx context.Context, pattern string) ([]directory.View, error) {
	return s.clients.Views(ctx, pattern)
}

// Close ends the connections.
func (s *Service) Close() error { return s.clients.Close() }
