package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/hadoop"
	"golang.org/x/sync/errgroup"

	"lakeplan/internal/format/formats"
	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/source"
	"lakeplan/lakeschema/store"
)

// hadoopCatalog is folders: one for each level of a namespace, and one for each table.
type hadoopCatalog struct {
	*catalog
	warehouse string
}

func newHadoop(c *catalog) (backend, error) {
	warehouse := lakepath.AsPath(c.get("warehouse"))
	if warehouse == "" {
		return nil, c.mistake("has no warehouse", "give the folder that holds its namespaces")
	}
	if !lakepath.Remote(warehouse) {
		warehouse = c.path("warehouse", warehouse)
	}
	c.address = lakepath.Redact(warehouse)
	return &hadoopCatalog{c, warehouse}, nil
}

// absent tells a folder that is missing from a warehouse that is, as on a volume that is not mounted.
func (h *hadoopCatalog) absent(ctx context.Context, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, err := range h.files.store.List(ctx, h.warehouse, store.Listing{NamesOnly: true}) {
		if err == nil {
			return errNotFound
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return &fault{problem: fmt.Sprintf("the warehouse of %s is empty, or not there", h.catalog), remedy: "check it, and that its volume is mounted"}
}

func (h *hadoopCatalog) table(ctx context.Context, name lakeschema.Path, opts source.Options) (*lakeschema.Table, error) {
	t, err := source.Open(ctx, lakepath.Join(h.warehouse, name...), opts)
	if err == nil && (t.Format != iceberg.Format || !t.Live) {
		return nil, &fault{problem: "this is not an Iceberg table, and a Hadoop catalog holds no others", remedy: "name it by its folder"}
	}
	return t, h.absent(ctx, err)
}

// folders returns those in a namespace that are tables, or else those that are namespaces.
func (h *hadoopCatalog) folders(ctx context.Context, namespace lakeschema.Path, tables bool) (names []string, err error) {
	dir := lakepath.Join(h.warehouse, namespace...)
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for entry, listErr := range h.files.store.List(ctx, dir, store.Listing{NamesOnly: true}) {
		if err = listErr; err != nil || !entry.Dir || strings.HasPrefix(entry.Name, ".") {
			continue
		}
		group.Go(func() error {
			format, err := formats.Of(ctx, h.files.store, lakepath.Join(dir, entry.Name))
			mu.Lock()
			defer mu.Unlock()
			if err == nil && (tables && format == iceberg.Format || !tables && format == "") {
				names = append(names, entry.Name)
			}
			return err
		})
	}
	if inner := group.Wait(); inner != nil {
		return nil, inner
	}
	return names, h.absent(ctx, err)
}

func (h *hadoopCatalog) namespaces(ctx context.Context, parent lakeschema.Path) ([]string, error) {
	return h.folders(ctx, parent, false)
}

var errNoViews = &fault{problem: "a Hadoop catalog has no views", remedy: "leave it out of lineage"}

func (h *hadoopCatalog) names(ctx context.Context, namespace lakeschema.Path, views bool) ([]string, error) {
	if views {
		return nil, errNoViews
	}
	return h.folders(ctx, namespace, true)
}

func (h *hadoopCatalog) view(context.Context, lakeschema.Path) (directory.View, error) {
	return directory.View{}, errNoViews
}

func (h *hadoopCatalog) iceberg(context.Context) (icecatalog.Catalog, error) {
	warehouse := h.warehouse
	if !lakepath.Remote(warehouse) {
		warehouse = pathAsURL(warehouse)
	}
	return hadoop.NewCatalog(h.name, warehouse, h.clientProperties())
}

func (h *hadoopCatalog) close() error { return nil }
