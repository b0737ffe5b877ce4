// Package catalog has the clients of the catalogs. lakeschema/catalog is its public face, and has the
// contracts; it leaves out Iceberg and Redact, which only the embedded executor needs.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"

	"lakeplan/internal/format/formats"
	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/source"
)

// Options are documented in lakeschema/catalog.
type Options struct {
	Definitions func(name string) (map[string]string, error)
	Names       []string
	Storage     func() (map[string]string, error)
	Dir         string
}

// Service holds the catalogs that have been named so far.
type Service struct {
	opts      Options
	pyiceberg func() (pyicebergConfig, error)
	secrets   secrets

	mu       sync.Mutex
	catalogs map[string]func() (*catalog, error)
	opened   []*catalog
}

// New returns a service, and reads nothing.
func New(opts Options) *Service {
	return &Service{opts: opts, pyiceberg: sync.OnceValues(readPyIceberg), catalogs: map[string]func() (*catalog, error){}}
}

// A backend is one kind of catalog. Its methods return errNotFound only if the catalog has said so.
type backend interface {
	// table reads a table through opts.Store, or through the credentials that the catalog vends.
	table(ctx context.Context, name lakeschema.Path, opts source.Options) (*lakeschema.Table, error)
	view(ctx context.Context, name lakeschema.Path) (directory.View, error)
	// namespaces and names return the last level of what is directly in a namespace.
	namespaces(ctx context.Context, parent lakeschema.Path) ([]string, error)
	names(ctx context.Context, namespace lakeschema.Path, views bool) ([]string, error)
	// iceberg returns a client that can also write.
	iceberg(ctx context.Context) (icecatalog.Catalog, error)
	close() error
}

// tableOptions are for a backend that knows a table's format, and so has nothing to detect.
func tableOptions(o source.Options) formats.Options {
	return formats.Options{Store: o.Store, Past: o.Past, Dates: o.Dates, Statistics: o.Statistics}
}

// kinds are the values of a catalog's type. Making a backend reaches nothing.
var kinds = map[string]func(*catalog) (backend, error){
	"rest":   newREST,
	"sql":    newSQL,
	"glue":   newGlue,
	"hive":   newHive,
	"hadoop": newHadoop,
}

// catalog is one catalog in use.
type catalog struct {
	definition
	backend backend
	files   files
	secrets *secrets
	// address is the server, as it may be shown.
	address string
	health  health
	// siblings holds a func() []string for each namespace in which a table was missed.
	siblings sync.Map
}

func (s *Service) catalog(name string) (*catalog, error) {
	s.mu.Lock()
	if s.catalogs[name] == nil {
		s.catalogs[name] = sync.OnceValues(func() (*catalog, error) { return s.open(name) })
	}
	open := s.catalogs[name]
	s.mu.Unlock()
	return open()
}

func (s *Service) open(name string) (*catalog, error) {
	d, err := s.define(name)
	if err != nil {
		return nil, err
	}
	c := &catalog{definition: d, secrets: &s.secrets}
	if c.files, err = newFiles(s.opts.Storage, d.properties, &s.secrets); err != nil {
		return nil, err
	}
	if c.backend, err = kinds[d.kind](c); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened = append(s.opened, c)
	return c, nil
}

// find returns the catalog of one table.
func (s *Service) find(location string) (*catalog, directory.Location, error) {
	l, err := directory.Parse(location)
	if err != nil {
		return nil, l, err
	}
	if l.IsPattern() {
		return nil, l, s.worded(location, &fault{problem: "this is a pattern, and one table is needed",
			remedy: "name the table, as in catalog:" + l.Catalog + "/shop.orders; drift, history and init take patterns"})
	}
	c, err := s.catalog(l.Catalog)
	if err == nil && len(l.Name) == 1 && c.kind != "hadoop" {
		err = &fault{problem: "the name has no namespace", remedy: "write it like catalog:" + l.Catalog + "/shop.orders"}
	}
	return c, l, s.worded(location, err)
}

// Open implements source.Service.
func (s *Service) Open(ctx context.Context, name string, opts source.Options) (*lakeschema.Table, error) {
	location := lakepath.CatalogScheme + ":" + name
	c, l, err := s.find(location)
	if err != nil {
		return nil, err
	}
	opts.Store, opts.Services = c.files.store, nil
	t, err := c.backend.table(ctx, l.Name, opts)
	if errors.Is(err, errNotFound) {
		err = c.missing(ctx, l.Name)
	}
	if err != nil {
		return nil, s.worded(location, err)
	}
	t.Name = l.Name.String()
	return t, nil
}

// missing words a table's absence. One that differs only in case is not absent: engines would find it.
func (c *catalog) missing(ctx context.Context, name lakeschema.Path) error {
	list, _ := c.siblings.LoadOrStore(name.Parent().String(), sync.OnceValue(func() []string {
		names, _ := c.backend.names(ctx, name.Parent(), false) // a suggestion is not worth an error
		slices.Sort(names)
		return names
	}))
	siblings := list.(func() []string)()
	if i := slices.IndexFunc(siblings, func(s string) bool { return s != name.Last() && lakeschema.SameName(s, name.Last()) }); i >= 0 {
		return &fault{problem: fmt.Sprintf("the catalog spells this table %s", name.Parent().Child(siblings[i])), remedy: "write it in that case"}
	}
	f := &fault{problem: fmt.Sprintf("the catalog %s has no table %s", c.name, name), remedy: "check the name", is: fs.ErrNotExist}
	if near := input.Suggest(name.Last(), siblings); near != "" && near != name.Last() {
		f.remedy = fmt.Sprintf("did you mean %s?", name.Parent().Child(near))
	}
	return f
}

// Iceberg returns iceberg-go's client for the catalog of catalog:NAME/db.table, and the table's
// identifier there. The table need not exist. The client's errors may hold secrets: see Redact.
func (s *Service) Iceberg(ctx context.Context, location string) (icecatalog.Catalog, table.Identifier, error) {
	c, l, err := s.find(location)
	if err != nil {
		return nil, nil, err
	}
	registerDrives()
	client, err := c.backend.iceberg(ctx)
	if err != nil {
		return nil, nil, s.worded(location, err)
	}
	return client, table.Identifier(l.Name), nil
}

// Close ends the connections, also those of the clients that Iceberg returned.
func (s *Service) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.opened {
		err = errors.Join(err, c.backend.close())
	}
	s.opened = nil
	clear(s.catalogs)
	return s.Redact(err)
}
