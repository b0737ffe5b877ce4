// Package directory names what is in a catalog, and says how to list it. It stands apart from package
// catalog, so that code which only passes names on does not link the catalogs' clients.
package directory

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
)

// Location is a table, view, namespace or pattern in a catalog.
type Location struct {
	Catalog string
	// Name has the namespace's levels and then the table. It is empty for the whole catalog.
	Name lakeschema.Path
}

// Parse reads catalog:NAME/db.table. A level that holds a dot stands in backticks.
func Parse(location string) (Location, error) {
	rest, ok := strings.CutPrefix(location, lakepath.CatalogScheme+":")
	catalog, name, _ := strings.Cut(rest, "/")
	l, err := Location{Catalog: catalog}, error(nil)
	if name != "" {
		l.Name, err = lakeschema.ParsePath(name)
	}
	// No catalog takes a slash in a name, and in a folder or a URL it would lead elsewhere.
	unfit := func(level string) bool { return strings.Trim(level, ".") == "" || strings.ContainsAny(level, `/\`) }
	if !ok || catalog == "" || err != nil || slices.ContainsFunc(l.Name, unfit) {
		return Location{}, &lakeschema.InputError{Pos: lakeschema.Position{File: location}, Problem: "this is not the name of anything in a catalog",
			Remedy: "write it like catalog:prod/shop.orders, with dots between the levels"}
	}
	return l, nil
}

// String spells the location so that Parse reads it back.
func (l Location) String() string {
	levels := slices.Clone(l.Name)
	for i, level := range levels {
		if strings.ContainsAny(level, ".`\"") || strings.ContainsFunc(level, unicode.IsSpace) {
			levels[i] = lakeschema.Path{level}.String()
		}
	}
	return strings.TrimSuffix(lakepath.CatalogScheme+":"+l.Catalog+"/"+strings.Join(levels, "."), "/")
}

// IsPattern reports whether the location has a wildcard, or is a whole catalog.
func (l Location) IsPattern() bool {
	return len(l.Name) == 0 || slices.ContainsFunc(l.Name, lakepath.Wild)
}

// Covers reports whether other is what l matches, or is in a namespace that l matches.
func (l Location) Covers(other Location) bool {
	return l.Catalog == other.Catalog && len(other.Name) >= len(l.Name) && slices.EqualFunc(l.Name, other.Name[:len(l.Name)], lakepath.Matches)
}

// A Lister finds what a pattern covers. An error means that the catalog could not be searched at all,
// or that the pattern matches no name.
type Lister interface {
	// Tables reads none of the tables. They are sorted by location.
	Tables(ctx context.Context, pattern string) ([]Entry, error)
	// Views reads the views. They are sorted by location.
	Views(ctx context.Context, pattern string) ([]View, error)
}

// Entry is a table or a view. If Err is set, it is one that could not be read, or a namespace that
// could not be listed.
type Entry struct {
	Location
	Err error
}

// View is a stored query. It has either Metadata or SQL, unless Err is set.
type View struct {
	Entry
	// Metadata is an Iceberg view's, as JSON.
	Metadata string
	// SQL has the query once for each dialect in which it is stored. Dialect is an engine's name, or
	// "" if there are several or the catalog does not say.
	SQL     []string
	Dialect string
	// DefaultCatalog and DefaultNamespace complete the names in SQL.
	DefaultCatalog   string
	DefaultNamespace lakeschema.Path
	Columns          []string
	Owner            string
}
