// Package formats has the one list of table formats. It tells which of them a folder holds, and hands a
// table to that format's reader.
package formats

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"lakeplan/internal/format/delta"
	"lakeplan/internal/format/hudi"
	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/format/orc"
	"lakeplan/internal/format/parquet"
	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/plain"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// plainFormats are those whose files make a table by lying in a folder.
var plainFormats = []plain.Format{parquet.Files, orc.Files}

// LogFolders name the folders that can stand for the table that holds them, and its format.
var LogFolders = map[string]string{"_delta_log": delta.Format, ".hoodie": hudi.Format}

// Rules lists the findings that only the readers of tables make.
var Rules = slices.Concat(iceberg.Rules, plain.Rules, delta.Rules, hudi.Rules)

// Options are those of package source that concern a table.
type Options struct {
	Store                   store.Store
	Past, Dates, Statistics bool
}

func (o Options) iceberg() iceberg.Options {
	return iceberg.Options{Store: o.Store, Past: o.Past, Dates: o.Dates, Manifests: o.Statistics}
}

func (o Options) plain() plain.Options {
	return plain.Options{Store: o.Store, Past: o.Past || o.Dates, Statistics: o.Statistics}
}

// Of returns the format of the table whose folder dir is, or "" if it is none. Plain files make a
// table if they lie in dir itself or under column=value folders, so that a folder of tables is not one.
// s may be nil for a local folder.
func Of(ctx context.Context, s store.Store, dir string) (string, error) {
	if s == nil && lakepath.Remote(dir) {
		return "", lakepath.Unreachable(dir)
	}
	if format, err := plain.TableFormat(ctx, s, dir); format != "" || err != nil {
		return format, err
	}
	return plain.FileFormat(ctx, s, dir, plainFormats...)
}

// IsDataFile reports whether a file with this name and these first bytes is, or claims to be, of a plain format.
func IsDataFile(name string, head []byte) bool {
	return slices.ContainsFunc(plainFormats, func(f plain.Format) bool { return f.Claims(name, head) })
}

// Read reads a table of a format that has metadata of its own, or with no format, plain files.
func Read(ctx context.Context, format, location string, opts Options) (*lakeschema.Table, error) {
	switch format {
	case iceberg.Format:
		return iceberg.Read(ctx, location, opts.iceberg())
	case delta.Format:
		return delta.Read(ctx, location, delta.Options(opts))
	case hudi.Format:
		return hudi.Read(ctx, location, hudi.Options(opts))
	}
	return plain.Read(ctx, location, opts.plain(), plainFormats...)
}

// ReadRegistered reads the Iceberg table whose metadata file a catalog has named. If the catalog has given
// the file's text too, it is not read again. Manifests are read wherever the metadata says they are.
// The table exists, so no error satisfies errors.Is(err, fs.ErrNotExist).
func ReadRegistered(ctx context.Context, metadataLocation string, metadata []byte, opts Options) (t *lakeschema.Table, err error) {
	metadataLocation = lakepath.AsPath(metadataLocation)
	options := opts.iceberg()
	options.Registered = true
	if metadata != nil {
		t, err = iceberg.ReadMetadata(ctx, lakepath.Redact(metadataLocation), metadata, options)
	} else {
		t, err = iceberg.Read(ctx, metadataLocation, options)
	}
	return t, wordFileError(err, "the catalog names this file, but it is not there", "restore it, or register the table with an earlier metadata file")
}

// ReadDeclared reads the plain files at the Location of a table that a catalog declares. The result has
// the declared schema, and findings where the files disagree with it.
func ReadDeclared(ctx context.Context, declared *lakeschema.Table, opts Options) (*lakeschema.Table, error) {
	located := *declared
	located.Location = lakepath.AsPath(declared.Location)
	if located.Location == "" {
		return nil, &lakeschema.InputError{Pos: declared.Pos, Problem: "the table has no location", Remedy: "set one in its catalog"}
	}
	t, err := plain.ReadDeclared(ctx, &located, opts.plain(), plainFormats...)
	return t, WordVanished(err)
}

// WordVanished is for the errors of a table that exists, in which a missing file is not a missing table.
func WordVanished(err error) error {
	return wordFileError(err, "this was listed, but is not there", "repair the link, or try again if a job is changing the table")
}

func wordFileError(err error, missing, remedy string) error {
	pathErr, ok := errors.AsType[*fs.PathError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, fs.ErrNotExist):
		return &lakeschema.InputError{Pos: lakeschema.Position{File: pathErr.Path}, Problem: missing, Remedy: remedy}
	}
	return input.FileError(pathErr.Path, pathErr)
}
