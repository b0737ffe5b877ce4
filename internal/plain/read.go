package plain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"lakeplan/internal/clash"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// Options say how to reach the files, and what to read besides the schemas, row counts and partitions.
type Options struct {
	// Store reaches remote files. If it is nil, only local ones can be read.
	Store store.Store
	// Past fills History.Schemas with the merged schema as it grew, and Data.Commits, from the files' times.
	Past bool
	// Statistics reads whole footers, for Data.NullCounts.
	Statistics bool
}

// TailSize is how much of a lone remote file's end Read asks its store for.
const TailSize = 1 << 20

// dataset is one reading of a file or folder.
type dataset struct {
	formats []Format
	store   store.Store
	remote  bool
	// tail is the end of a lone remote file.
	tail  []byte
	nulls *nullTally
}

// noFiles is the error for a folder with nothing in it that has a schema.
type noFiles struct{ error }

func (e noFiles) Unwrap() error { return e.error }

// Read reads one file, or every file in a folder and beneath it, in whichever of the formats they are.
// The schema is that of all the footers merged, followed by the partition columns; it does not depend
// on the files' names or times. One file that cannot be read is an error, as is a folder that belongs
// to a table of another format.
func Read(ctx context.Context, location string, opts Options, formats ...Format) (*lakeschema.Table, error) {
	d := dataset{formats: formats, store: opts.Store, remote: lakepath.Remote(location)}
	t := &lakeschema.Table{Live: true, Pos: lakeschema.Position{File: location}}
	locate := locateLocal
	if d.remote {
		locate = d.locateRemote
	}
	folders, err := locate(ctx, t)
	if err != nil {
		return nil, err
	}
	if opts.Statistics {
		d.nulls = &nullTally{schemas: map[*Schema]*Footer{}}
	}
	files, foreign, err := d.readFooters(ctx, folders)
	// Spark writes an empty result to ORC as a file with no columns.
	files = slices.DeleteFunc(files, func(f dataFile) bool { return len(f.schema.Fields) == 0 && f.rows == 0 && f.format.MayBeEmpty })
	switch {
	case err != nil:
		return nil, err
	case len(files) == 0 && len(foreign) > 0:
		return nil, problem(location, fmt.Sprintf("found no %s file, only %s", titles(formats), someFiles(len(foreign), foreign[0])),
			"name a table's folder, a data file or a schema file")
	case len(files) == 0:
		return nil, noFiles{problem(location, fmt.Sprintf("found no table and no %s file with columns", titles(formats)),
			"check the path; a table with no files yet can be given as its CREATE TABLE statement")}
	case len(foreign) > 0:
		note(t, ruleForeign, lakeschema.Warning, nil, "an engine fails on such files, and a rewrite would not carry them; move them out, or start their names with _",
			"left out what is not %s: %s", files[0].format.Title, someFiles(len(foreign), foreign[0]))
	}
	t.Format, t.Can = files[0].format.Name, files[0].format.Capabilities()
	summarize(t, files)
	schemas := alignFiles(t)
	t.Fields = mergeFiles(t, schemas)
	stored := len(t.Fields)
	readPartitions(t, files)
	t.Findings = append(t.Findings, clash.ByCase(t.Fields, t.Pos)...)
	// Counts go by name, so they tell nothing where readers may not.
	if d.nulls != nil && !slices.ContainsFunc(t.Findings, aboutPositions) {
		d.nulls.store(t)
	}
	if opts.Past {
		t.History.Schemas = growth(t, schemas, stored)
		t.Data.Commits = make([]time.Time, len(files))
		for i := range files {
			t.Data.Commits[i] = files[i].modified.UTC()
		}
	}
	return t, nil
}

func aboutPositions(f lakeschema.Finding) bool {
	return f.Rule == ruleUnnamed || f.Rule == ruleOutOfPlace
}

// locateLocal returns the folders to read, having checked that no table owns them.
func locateLocal(ctx context.Context, t *lakeschema.Table) ([]*folder, error) {
	location := t.Pos.File
	info, err := os.Stat(location)
	if err != nil {
		return nil, err
	}
	if t.Location, err = filepath.Abs(location); err != nil {
		return nil, err
	}
	dir, format := owner(t.Location, !info.IsDir())
	switch {
	case info.IsDir() && format != "" && localTableFormat(location) == "":
		return nil, partOf(location, dir, format)
	case info.IsDir():
		return listTree(ctx, filepath.Clean(location))
	case !lakepath.IsFile(info.Mode()):
		return nil, problem(location, "a footer cannot be read from a pipe or a device", "save it as a file")
	case format != "":
		note(t, ruleOwned, lakeschema.Warning, nil, "name the table's folder, "+dir,
			"this file is part of %s table, whose names and types may differ from the file's", withArticle(format))
	}
	return []*folder{{dir: filepath.Dir(location), files: []string{filepath.Base(location)}}}, nil
}

func partOf(location, dir, format string) error {
	return problem(location, fmt.Sprintf("this folder is part of %s table, so its files are not a dataset of their own", withArticle(format)),
		"name the table's folder, "+dir)
}

// locateRemote does not look for the owner of a lone file, which would cost many times its reading.
func (d *dataset) locateRemote(ctx context.Context, t *lakeschema.Table) ([]*folder, error) {
	location := t.Pos.File
	if d.store == nil {
		return nil, lakepath.Unreachable(location)
	}
	t.Location = strings.TrimRight(location, "/")
	tail, entry, fileErr := d.store.Tail(ctx, location, TailSize)
	if fileErr != nil && !errors.Is(fileErr, fs.ErrNotExist) && !errors.Is(fileErr, fs.ErrPermission) {
		return nil, fileErr
	}
	if fileErr != nil || entry.Dir || entry.Size == 0 {
		folders, err := listObjects(ctx, d.store, t.Location)
		switch {
		case err == nil:
			dir, format, err := remoteOwner(ctx, d.store, t.Location)
			if format != "" {
				err = partOf(location, dir, format)
			}
			return folders, err
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case fileErr != nil || entry.Dir:
			return nil, cmp.Or(fileErr, err)
		}
	}
	dir, name := lakepath.Split(location)
	d.tail = tail
	return []*folder{{dir: dir, remote: true, files: []string{name}, entries: []store.Entry{entry}}}, nil
}

// summarize fills in the totals and the distinct schemas. Encodings of the same fields count as one.
func summarize(t *lakeschema.Table, files []dataFile) {
	data := &t.Data
	bySchema, byFields, ignored := map[*Schema]int{}, map[string]int{}, map[string]bool{}
	for i := range files {
		f := &files[i]
		at, known := bySchema[f.schema]
		if !known {
			key := string(appendSignature(nil, f.schema.Fields))
			if at, known = byFields[key]; !known {
				at = len(data.FileSchemas)
				data.FileSchemas = append(data.FileSchemas, lakeschema.FileSchema{
					Fields: f.schema.Fields, Example: f.rel(), First: f.modified.UTC(), Last: f.modified.UTC(),
				})
			}
			bySchema[f.schema], byFields[key] = at, at
			for _, path := range f.schema.Ignored {
				if !ignored[path.Key()] {
					ignored[path.Key()] = true
					note(t, ruleAnnotation, lakeschema.Warning, path, "check how your engine reads the field before changing it",
						"%s has an annotation in %s that is unknown or does not fit it, so it is shown as it is stored", path, f.rel())
				}
			}
			for _, path := range f.schema.Unions {
				if !ignored[path.Key()] {
					ignored[path.Key()] = true
					note(t, ruleUnion, lakeschema.Warning, path, "use an engine that reads unions, such as Trino, for any step that copies the table",
						"%s is a union in %s, and is shown as a struct of its tag and each alternative", path, f.rel())
				}
			}
		}
		s := &data.FileSchemas[at]
		s.Files++
		if rel := f.folder.rel; rel != "" && (len(s.Partitions) == 0 || s.Partitions[len(s.Partitions)-1] != rel) {
			s.Partitions = append(s.Partitions, rel)
		}
		if f.modified.Before(s.First) {
			s.First = f.modified.UTC()
		}
		if f.modified.After(s.Last) {
			s.Last = f.modified.UTC()
		}
		data.Rows, data.Bytes, data.Files = data.Rows+f.rows, data.Bytes+f.size, data.Files+1
	}
	slices.SortStableFunc(data.FileSchemas, func(a, b lakeschema.FileSchema) int {
		return cmp.Or(a.Last.Compare(b.Last), a.First.Compare(b.First))
	})
	data.LastCommit = data.FileSchemas[len(data.FileSchemas)-1].Last
}

// appendSignature appends bytes that are the same only for fields that are the same in every respect.
func appendSignature(b []byte, fields []lakeschema.Field) []byte {
	for i := range fields {
		f := &fields[i]
		b = append(strconv.AppendInt(b, int64(len(f.Name)), 10), ':')
		b = append(append(append(b, f.Name...), f.Null...), f.Type.Name()...)
		b = strconv.AppendInt(strconv.AppendBool(b, f.Type.Int96), int64(f.ID), 10)
		b = append(appendSignature(append(b, '<'), f.Type.Fields), '>')
	}
	return b
}

// growth returns the merged schema after each file schema that changed it. The first stored of the
// table's fields come from files, and the rest from folders.
func growth(t *lakeschema.Table, schemas []lakeschema.FileSchema, stored int) []lakeschema.SchemaVersion {
	schemas = slices.Clone(schemas)
	slices.SortStableFunc(schemas, func(a, b lakeschema.FileSchema) int { return a.First.Compare(b.First) })
	var versions []lakeschema.SchemaVersion
	var merged lakeschema.FileSchema
	for i, s := range schemas {
		fields := s.Fields
		if i > 0 {
			fields = mergeFiles(&lakeschema.Table{Can: t.Can}, []lakeschema.FileSchema{merged, s})
		}
		if i == 0 || !lakeschema.StructOf(fields...).Equal(lakeschema.StructOf(merged.Fields...)) {
			versions = append(versions, lakeschema.SchemaVersion{ID: len(versions), Fields: slices.Concat(fields, t.Fields[stored:]), Time: s.First})
		}
		merged.Fields = fields
	}
	versions[len(versions)-1].Fields = t.Fields
	return versions
}
