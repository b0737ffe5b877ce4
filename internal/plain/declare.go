package plain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
)

// Declare returns the table that a catalog declares over some files. Its schema, name and partitioning
// are the declared ones, and its Data is that of the files. What Read found about merging the files
// gives way to findings on where they cannot be read as declared. Neither argument is changed.
func Declare(files, declared *lakeschema.Table) (*lakeschema.Table, error) {
	switch {
	case !files.Can.PlainFiles || !files.Live:
		return nil, problem(files.Pos.File, "only plain Parquet and ORC files can have a declared schema", "leave the declared schema out")
	case declared.Live:
		return nil, problem(declared.Pos.File, "a declared schema is a schema file, not a table", "give what SHOW CREATE TABLE prints")
	case isTransactional(declared):
		return nil, transactionalTable(declared)
	case declared.Format != "" && declared.Format != files.Format:
		return nil, &lakeschema.InputError{Pos: declared.Pos, Problem: fmt.Sprintf("this declares a table of the format %s, but %s holds plain %s files", declared.Format, files.Pos.File, files.Format),
			Remedy: "give what SHOW CREATE TABLE prints for the table over those files"}
	}
	t := *files
	t.Declared = true
	t.Name, t.Properties, t.Fields = cmp.Or(declared.Name, files.Name), declared.Properties, lakeschema.Clone(declared.Fields)
	t.Findings = slices.DeleteFunc(slices.Concat(files.Findings, declared.Findings), func(f lakeschema.Finding) bool {
		return f.Rule == ruleConflict || f.Rule == ruleSomeFiles || f.Rule == ruleInferred || aboutPositions(f)
	})
	d := declaration{Table: &t, dialect: declared.Dialect}
	d.locate(declared.Location)
	d.partition(files, declared)
	d.align()
	d.check(nil, t.Fields, roots(t.Data.FileSchemas))
	for _, f := range lakeschema.Walk(t.Fields) {
		f.Null, f.ID = cmp.Or(f.Null, lakeschema.Optional), 0
	}
	d.countNulls(files)
	if past := t.History.Schemas; past != nil {
		t.History.Schemas = append(slices.Clip(past), lakeschema.SchemaVersion{ID: len(past), Fields: t.Fields})
	}
	return &t, nil
}

// ReadDeclared reads the files at a declared table's Location, and returns what Declare makes of them.
// Where there are none the table is as declared, with a finding, since a catalog makes no folder.
func ReadDeclared(ctx context.Context, declared *lakeschema.Table, opts Options, formats ...Format) (*lakeschema.Table, error) {
	at := slices.IndexFunc(formats, func(f Format) bool { return f.Name == declared.Format })
	switch {
	case at < 0:
		return nil, &lakeschema.InputError{Pos: declared.Pos, Problem: fmt.Sprintf("the table's files are %q", declared.Format),
			Remedy: "lakeplan reads " + titles(formats)}
	case isTransactional(declared):
		return nil, transactionalTable(declared)
	}
	location := declared.Location
	if lakepath.Remote(location) {
		location = strings.TrimRight(location, "/") + "/" // so that it is not tried as a file
	}
	files, err := Read(ctx, location, opts, formats...)
	if _, none := errors.AsType[noFiles](err); none || errors.Is(err, fs.ErrNotExist) {
		// Data.Empty stays unset: a partition can lie anywhere, and a local path may be another machine's.
		files, err = &lakeschema.Table{
			Format: declared.Format, Can: formats[at].Capabilities(), Live: true, Location: declared.Location, Pos: declared.Pos,
			Fields: declared.Fields, Partition: declared.Partition, PartitionStated: true,
		}, nil
		note(files, ruleNoFiles, lakeschema.Warning, nil, "if the table has rows, check its location, and whether its partitions lie elsewhere",
			"there are no data files at %s, so the declared columns were not compared with any", lakepath.Redact(declared.Location))
	}
	if err != nil {
		return nil, err
	}
	return Declare(files, declared)
}

func isTransactional(declared *lakeschema.Table) bool {
	return strings.EqualFold(declared.Properties["transactional"], "true")
}

func transactionalTable(declared *lakeschema.Table) error {
	return &lakeschema.InputError{Pos: declared.Pos, Problem: "this is a transactional (ACID) Hive table", Remedy: TransactionalRemedy}
}

// IndexAccessProperty is Athena's. It is true if a table's readers go by position, and false if by name.
func IndexAccessProperty(format string) string { return format + ".column.index.access" }

// align gives unnamed columns their declared names, and notes where position and name disagree.
func (d *declaration) align() {
	access := d.Properties[IndexAccessProperty(d.Format)]
	if d.Can.ByPosition = d.Can.ByPosition || strings.EqualFold(access, "true"); !d.Can.ByPosition {
		return
	}
	columns := slices.DeleteFunc(slices.Clone(d.Fields), func(f lakeschema.Field) bool { return d.namesFolder(lakeschema.Path{f.Name}) })
	if slices.ContainsFunc(d.Data.FileSchemas, unnamed) {
		d.Data.FileSchemas = nameByPosition(d.Data.FileSchemas, columns)
		d.History.Schemas = slices.Clone(d.History.Schemas)
		for i, version := range d.History.Schemas {
			d.History.Schemas[i].Fields = slices.Clone(version.Fields)
			for at, f := range version.Fields[:min(len(version.Fields), len(columns))] {
				if positional(f) {
					d.History.Schemas[i].Fields[at].Name = columns[at].Name
				}
			}
		}
	}
	if !strings.EqualFold(access, "false") {
		checkPositions(d.Table, d.Data.FileSchemas, columns)
	}
	if slices.ContainsFunc(d.Findings, aboutPositions) {
		d.Data.NullCounts = nil
	}
}

func (d *declaration) namesFolder(path lakeschema.Path) bool {
	return slices.ContainsFunc(d.Partition, func(p lakeschema.PartitionField) bool { return p.Source.Equal(path) })
}

type declaration struct {
	*lakeschema.Table
	dialect string
}

// countNulls adds the declared leaves that no file has, which are NULL in every row.
func (d *declaration) countNulls(files *lakeschema.Table) {
	if d.Data.NullCounts == nil {
		return
	}
	stored := map[string]bool{}
	for _, s := range append(slices.Clip(files.Data.FileSchemas), lakeschema.FileSchema{Fields: files.Fields}) {
		for path := range lakeschema.Walk(s.Fields) {
			stored[path.Key()] = true
		}
	}
	d.Data.NullCounts = maps.Clone(files.Data.NullCounts)
	for path, f := range lakeschema.Walk(d.Fields) {
		if !f.Type.Nested() && !stored[path.Key()] {
			d.Data.NullCounts[path.Key()] = d.Data.Rows
		}
	}
}

// locate keeps a remote location, of which the files that were read are a copy or a mount.
func (d *declaration) locate(location string) {
	local, isLocal := lakepath.LocalPath(location)
	if !isLocal {
		local = location
	}
	local = strings.TrimPrefix(local, "local:")
	switch {
	case location == "":
	case strings.Contains(location, ":/") && local == location && (!lakepath.Remote(d.Location) || sameObject(location, d.Location)):
		d.Location = location
	case resolve(local) != resolve(d.Location):
		note(d.Table, ruleOtherLocation, lakeschema.Warning, nil, "check that the statement is current, and that these are the table's files",
			"the table is declared at %s, but the files were read from %s, which plans will use", lakepath.Redact(location), d.Location)
	}
}

// sameObject disregards the scheme, of which each store has several.
func sameObject(a, b string) bool {
	_, a, _ = strings.Cut(a, "://")
	_, b, _ = strings.Cut(b, "://")
	return strings.TrimRight(a, "/") == strings.TrimRight(b, "/")
}

func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

func (d *declaration) partition(files, declared *lakeschema.Table) {
	names := func(t *lakeschema.Table) (names []string) {
		for _, p := range t.Partition {
			names = append(names, p.String())
		}
		return names
	}
	// A statement without the clause declares no partitions, while a contract leaves them to the folders.
	stated := declared.PartitionStated || declared.Dialect != ""
	if stated && !slices.EqualFunc(files.Partition, declared.Partition, lakeschema.PartitionField.Equal) {
		note(d.Table, ruleOtherLayout, lakeschema.Error, nil, "give the statement that SHOW CREATE TABLE prints now, and the table's top folder",
			"the declared partition columns are %s, but the folders have %s", spellColumns(names(declared)), spellColumns(names(files)))
		d.Partition, d.Data.Partitions = declared.Partition, nil
		return
	}
	for i, p := range files.Partition {
		f := d.Field(p.Source)
		if f == nil {
			d.Fields = append(d.Fields, *files.Field(p.Source))
		} else if value, found := misfit(column(files.Data.Partitions, i), f.Type); found {
			note(d.Table, ruleUnreadable, lakeschema.Error, p.Source, "rename the folder, or declare the column as a string",
				"%s is declared as %s, but a folder has the value %q", p.Source, f.Type.Name(), value)
		}
	}
}

// check compares declared fields with what the files have in their place.
func (d *declaration) check(parent lakeschema.Path, fields []lakeschema.Field, parents []sighting) {
	places := make(map[string]int, len(fields))
	for i := range fields {
		places[lakeschema.FoldName(fields[i].Name)] = i
	}
	for _, seen := range children(parents) {
		at, known := places[lakeschema.FoldName(seen[0].Name)]
		if !known {
			path := parent.Child(seen[0].Name)
			note(d.Table, ruleUndeclared, lakeschema.Info, path, "a field declared with this name would read those values",
				"%s is not declared, but is still in %s", path, someFiles(countFiles(seen)))
			continue
		}
		f, path := &fields[at], parent.Child(fields[at].Name)
		if d.namesFolder(path) {
			continue
		}
		var good, bad []sighting
		for _, s := range seen {
			switch {
			case s.Type.Kind == lakeschema.Unknown:
			case d.reads(s.Type, f.Type):
				good = append(good, s)
			default:
				bad = append(bad, s)
			}
		}
		switch {
		case len(bad) > 0:
			note(d.Table, ruleUnreadable, lakeschema.Error, path, "rewrite those files with the declared type, or correct the declaration",
				"%s is declared as %s, which cannot read %s", path, f.Type.Name(), describe(bad, func(s sighting) string { return storedName(s.Type) }))
		case isTimestamp(f.Type) && len(good) > 0:
			// The declared word may stand for either kind of timestamp, and the files tell which.
			if !slices.ContainsFunc(good, func(s sighting) bool { return s.Type.Int96 && zoned(s.Type) || !s.Type.Equal(good[0].Type) }) {
				f.Type = good[0].Type
			}
		}
		if f.Type.Nested() {
			d.check(path, f.Type.Fields, good)
		}
	}
}

// reads reports whether a field that is stored as one type can be read as another, children apart.
func (d *declaration) reads(stored, declared lakeschema.Type) bool {
	if stored.Nested() || declared.Nested() {
		return stored.Kind == declared.Kind
	}
	// Impala and old versions of Hive and Spark write strings with no annotation.
	if stored.Kind == lakeschema.Binary || stored.Kind == lakeschema.String || stored.Kind == lakeschema.Char {
		return declared.Kind == lakeschema.Binary || spells(lakeschema.Primitive(lakeschema.String), declared, d.dialect)
	}
	return d.Can.Spells(stored, declared, d.dialect) || d.Can.Widens(stored, declared)
}
