package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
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

// openRemote first asks for the end of an object of that name, which tells a file from a folder, and
// is all that most files need.
func openRemote(ctx context.Context, location string, opts Options) (*lakeschema.Table, error) {
	file, _ := language.Split(location)
	tail, entry, err := opts.Store.Tail(ctx, file, plain.TailSize)
	opts.Store = probed{opts.Store, file, tail, entry, err}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
		return nil, err
	case err != nil || entry.Dir || entry.Size == 0:
		return openRemoteFolder(ctx, file, opts)
	}
	_, name := lakepath.Split(file)
	whole := int64(len(tail)) == entry.Size
	switch {
	case iceberg.IsMetadataFile(name) || strings.HasSuffix(name, ".json") && whole && iceberg.IsMetadata(tail):
		t, err := readTable(ctx, iceberg.Format, file, opts)
		return t, formats.WordVanished(err)
	case !language.IsSchemaName(name) && (!whole || formats.IsDataFile(name, tail)):
		t, err := readTable(ctx, "", file, opts)
		return t, formats.WordVanished(err)
	}
	read := func(file string) ([]byte, error) {
		data, size, err := opts.Store.ReadRange(ctx, file, 0, input.MaxDocumentSize)
		if err == nil && size > input.MaxDocumentSize {
			err = input.TooLarge(file, input.MaxDocumentSize)
		}
		return data, err
	}
	if !whole {
		if tail, err = read(file); err != nil {
			return nil, formats.WordVanished(err)
		}
	}
	with := opts.language()
	with.Read = read
	return language.Parse(location, tail, with)
}

func openRemoteFolder(ctx context.Context, dir string, opts Options) (*lakeschema.Table, error) {
	above, name := lakepath.Split(dir)
	format, err := plain.TableFormat(ctx, opts.Store, dir)
	if err == nil && format == "" && (name == "metadata" || formats.LogFolders[name] != "") {
		// These may stand for their table. One folder can hold the metadata of several formats.
		if format, err = plain.TableFormat(ctx, opts.Store, above); format != "" {
			format = cmp.Or(formats.LogFolders[name], iceberg.Format)
		}
	}
	if err != nil {
		return nil, err
	}
	t, err := readTable(ctx, format, dir, opts)
	if format == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, input.FileError(dir, err)
	}
	return t, formats.WordVanished(err)
}

// probed is a store that remembers its answer about one location's end.
type probed struct {
	store.Store
	location string
	tail     []byte
	entry    store.Entry
	err      error
}

func (p probed) Open(ctx context.Context, location string) (io.ReadCloser, error) {
	if location != p.location || p.err != nil || int64(len(p.tail)) != p.entry.Size {
		return p.Store.Open(ctx, location)
	}
	return io.NopCloser(bytes.NewReader(p.tail)), nil
}

func (p probed) Tail(ctx context.Context, location string, length int64) ([]byte, store.Entry, error) {
	if location != p.location || length != plain.TailSize {
		return p.Store.Tail(ctx, location, length)
	}
	return p.tail, p.entry, p.err
}
