// Package source detects what a location holds, a table or a schema file, and reads it.
package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lakeplan/internal/format/formats"
	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/language"
	"lakeplan/internal/plain"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// Options say what to read besides the current schema. The zero value reads the least.
type Options struct {
	// Table chooses among a file's tables, records or models. FILE#name does too, and wins.
	Table string
	// Dialect is that of a CREATE TABLE statement. Empty means that it is detected.
	Dialect string
	// Past fills History.Schemas. A plan needs it, to see that a name has been used before.
	Past bool
	// Dates implies Past, and reads older metadata to find when each schema became current.
	Dates bool
	// Statistics reads manifests or whole footers, for Data's partitions, rows, NULL counts and
	// equality fields.
	Statistics bool
	// Store reaches the files. If it is nil, only local ones can be read.
	Store store.Store
	// Services open the locations that start with their key and a colon, as in catalog:prod/shop.orders.
	Services map[string]Service
}

// A Service knows tables or schemas by name.
type Service interface {
	// Open reads what follows the colon. It keeps the contract of this package's Open.
	Open(ctx context.Context, name string, opts Options) (*lakeschema.Table, error)
}

// Open reads the table or schema file at location. If nothing is there, and only then, the error
// satisfies errors.Is(err, fs.ErrNotExist).
func Open(ctx context.Context, location string, opts Options) (*lakeschema.Table, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if key, name, found := strings.Cut(location, ":"); found && opts.Services[key] != nil {
		return opts.Services[key].Open(ctx, name, opts)
	}
	path, local := lakepath.LocalPath(location)
	switch {
	case location == "":
		return nil, problem("", "the source is empty", "name a table or a schema file")
	case lakepath.Remote(location) && opts.Store != nil:
		return openRemote(ctx, location, opts)
	case strings.HasPrefix(location, "registry:"):
		return nil, problem(location, "no registry can be reached here", "read it with a command that may use the network, or give Options.Services")
	case !local, lakepath.InCatalog(location):
		return nil, lakepath.Unreachable(location)
	}
	info, err := os.Stat(path)
	if at := strings.LastIndexByte(path, '#'); errors.Is(err, fs.ErrNotExist) && at > 0 {
		if file, fileErr := os.Stat(path[:at]); fileErr == nil && !file.IsDir() {
			return language.Load(path[:at], path[at+1:], opts.language())
		}
	}
	if err != nil {
		return nil, input.FileError(path, err)
	}
	t, err := open(ctx, path, info, opts)
	return t, formats.WordVanished(err)
}

// Parse reads the bytes of a schema file, or of Iceberg metadata. file may end in #name, to choose a
// table. It reads nothing else, so an import or a $ref to another file is an error.
func Parse(file string, data []byte, opts Options) (*lakeschema.Table, error) {
	return language.Parse(file, data, opts.language())
}

func (o Options) language() language.Options {
	return language.Options{Table: o.Table, Dialect: o.Dialect, Past: o.Past || o.Dates}
}

func readTable(ctx context.Context, format, location string, o Options) (*lakeschema.Table, error) {
	return formats.Read(ctx, format, location, formats.Options{Store: o.Store, Past: o.Past, Dates: o.Dates, Statistics: o.Statistics})
}

func open(ctx context.Context, path string, info fs.FileInfo, opts Options) (*lakeschema.Table, error) {
	switch {
	case info.IsDir():
		return openFolder(ctx, path, info.Name(), opts)
	case !lakepath.IsFile(info.Mode()):
		return language.Load(path, "", opts.language()) // a pipe can be read only once
	case iceberg.IsMetadataFile(info.Name()):
		return readTable(ctx, iceberg.Format, path, opts)
	case language.IsSQLName(path):
		return language.Load(path, "", opts.language())
	}
	head, err := readHead(path)
	switch {
	case err != nil:
		return nil, err
	case formats.IsDataFile(path, head):
		return readTable(ctx, "", path, opts)
	case iceberg.IsMetadata(head):
		return readTable(ctx, iceberg.Format, path, opts)
	}
	return language.Load(path, "", opts.language())
}

// openFolder tries the likelier format first, and examines the folder only if that fails, since
// listing it can cost more than reading the table.
func openFolder(ctx context.Context, dir, name string, opts Options) (*lakeschema.Table, error) {
	if format := cmp.Or(plain.LogFormat(dir), formats.LogFolders[name]); format != "" {
		return readTable(ctx, format, dir, opts)
	}
	if inner, err := os.Stat(filepath.Join(dir, "metadata")); err == nil && inner.IsDir() || name == "metadata" {
		if t, err := readTable(ctx, iceberg.Format, dir, opts); err == nil || iceberg.Detect(dir) || iceberg.IsMetadataFolder(dir) {
			return t, err
		}
	}
	t, err := readTable(ctx, "", dir, opts)
	if err != nil && iceberg.IsMetadataFolder(dir) {
		return readTable(ctx, iceberg.Format, dir, opts)
	}
	return t, err
}

func readHead(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, 4096))
}

func problem(file, text, remedy string) error {
	return &lakeschema.InputError{Pos: lakeschema.Position{File: file}, Problem: text, Remedy: remedy}
}
