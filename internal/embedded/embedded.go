// Package embedded carries plans out with no engine: on Iceberg tables in place, and on plain Parquet
// files by a rewrite to a new location.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/apache/iceberg-go/catalog"
	icebergio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"lakeplan/internal/embedded/icetable"
	"lakeplan/internal/embedded/storage"
	"lakeplan/internal/execute"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
)

// Options say where a table is.
type Options struct {
	// Source is the table's location, as a user gives it.
	Source string
	// Read is what lakeplan's readers open it with. The service for catalog: locations must be a Catalogs.
	Read source.Options
	// Storage has the properties of object stores, for a table that no catalog names.
	Storage map[string]string
}

// Catalogs finds the catalog of a catalog: location.
type Catalogs interface {
	Iceberg(ctx context.Context, location string) (catalog.Catalog, table.Identifier, error)
	// Redact takes secrets out of that catalog's errors.
	Redact(error) error
}

// Executor is an execute.Executor.
type Executor struct {
	options Options
	cores   cores
	// files reaches a table that no catalog names.
	files storage.Files
	table *icetable.Table
	// clean holds, for each condition, the parts in which it was seen to hold. Their files never change.
	clean    map[string]map[digest]bool
	batching batching
}

var _ execute.Executor = (*Executor)(nil)

// Open returns the executor for one table, which need not exist yet. It connects to nothing.
func Open(options Options) *Executor {
	return &Executor{
		options: options, cores: make(cores, runtime.GOMAXPROCS(0)), clean: map[string]map[digest]bool{}, batching: usualBatching,
		files: storage.New(func(bucket string) (icebergio.IO, error) {
			return icebergio.LoadFS(context.Background(), maps.Clone(options.Storage), bucket)
		}),
	}
}

// Name implements execute.Executor.
func (*Executor) Name() string { return "embedded" }

// Close implements execute.Executor. The catalog's connections are their service's to end.
func (*Executor) Close() error { return nil }

func (e *Executor) inCatalog() bool { return lakepath.InCatalog(e.options.Source) }

func (e *Executor) iceberg(ctx context.Context) (*icetable.Table, error) {
	if e.table != nil {
		return e.table, nil
	}
	folder := e.options.Source
	if e.inCatalog() {
		catalogs, ok := e.options.Read.Services[lakepath.CatalogScheme].(Catalogs)
		if !ok {
			return nil, refuse("define it under catalogs in lakeplan.yaml", "knows no catalog for %s", e.options.Source)
		}
		cat, name, err := catalogs.Iceberg(ctx, e.options.Source)
		if err != nil {
			return nil, err
		}
		home := icetable.InCatalog{Catalog: cat, Name: name, Redact: catalogs.Redact}
		if cat.CatalogType() != catalog.Hadoop {
			e.table = icetable.New(home)
			return e.table, nil
		}
		// iceberg-go's Hadoop catalog can lose a commit to Spark's, so it only finds the folder, or creates it.
		loaded, err := cat.LoadTable(ctx, name)
		if errors.Is(err, catalog.ErrNoSuchTable) {
			return icetable.New(home), nil
		} else if err != nil {
			return nil, catalogs.Redact(err)
		}
		metadata, _ := lakepath.Split(lakepath.AsPath(loaded.MetadataLocation()))
		folder, _ = lakepath.Split(metadata)
	}
	e.table = icetable.New(icetable.InFolder{Location: folder, Files: e.files, Locate: func(ctx context.Context) (string, error) {
		t, err := source.Open(ctx, folder, source.Options{Store: e.options.Read.Store})
		if err != nil {
			return "", err
		}
		return t.Pos.File, nil
	}})
	return e.table, nil
}

// load returns an Iceberg table as it is now, if its definition is still that of t.
func (e *Executor) load(ctx context.Context, t *lakeschema.Table) (*icetable.State, error) {
	handle, err := e.iceberg(ctx)
	if err != nil {
		return nil, err
	}
	return handle.Expect(ctx, t)
}

// useSpark is the remedy for what Trino cannot do either.
const useSpark = "configure a Spark connection, or run the plan's SQL there"

func refuse(remedy, format string, args ...any) error {
	return &execute.Refusal{Problem: "the embedded executor " + fmt.Sprintf(format, args...), Remedy: remedy}
}

// columnsOf returns the top-level fields that have these names, in the table's order.
func columnsOf(fields []lakeschema.Field, names []string) []lakeschema.Field {
	wanted := make([]bool, len(fields))
	for _, name := range names {
		if at := lakeschema.Index(fields, name); at >= 0 {
			wanted[at] = true
		}
	}
	var columns []lakeschema.Field
	for i, f := range fields {
		if wanted[i] {
			columns = append(columns, f)
		}
	}
	return columns
}

// touchedBy returns the paths that conversions read or write.
func touchedBy(conversions []lakeschema.Conversion) (paths []lakeschema.Path) {
	for _, c := range conversions {
		paths = append(append(paths, c.From, c.To), c.Value.Refs()...)
	}
	return slices.DeleteFunc(paths, func(p lakeschema.Path) bool { return len(p) == 0 })
}

// exact returns a path in the letter case of the fields, or nil if they lack it.
func exact(fields []lakeschema.Field, path lakeschema.Path) lakeschema.Path {
	spelt := make(lakeschema.Path, len(path))
	for i := range path {
		f := lakeschema.Find(fields, path[:i+1])
		if f == nil {
			return nil
		}
		spelt[i] = f.Name
	}
	return spelt
}
