package project

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/registry"
)

// name settles the name in SQL, from the first of the schemas that has one, and gives it to all.
func (t *Table) name(schemas ...*lakeschema.Table) {
	schemas = slices.DeleteFunc(schemas, func(s *lakeschema.Table) bool { return s == nil })
	switch own, prefix := t.catalogName(), t.project.Config.Catalog; {
	case own != "" && t.Name == "":
		t.Name = strings.TrimPrefix(prefix+"."+own, ".")
	case own != "" && otherTable(own, t.Name) && !slices.Contains(t.Settings.Aliases, own):
		t.Settings.Aliases = append(slices.Clip(t.Settings.Aliases), own)
		t.note("the statements are for %s, but the table that was read is %s; check that these are one table", t.Name, t.Settings.From)
	case t.Name == "":
		for _, s := range schemas {
			t.Name = cmp.Or(t.Name, s.Name)
		}
		if t.Name == "" {
			t.Name = nameFrom(schemas[len(schemas)-1].Pos.File)
			t.note("nothing names the table, so it is called %s after its path; give its name in SQL with --table", t.Name)
		}
		if parts, err := lakeschema.ParsePath(t.Name); err == nil && len(parts) < 3 && t.project.Config.Catalog != "" {
			t.Name = t.project.Config.Catalog + "." + t.Name
		}
	}
	for _, s := range schemas {
		if !s.Live && otherTable(s.Name, t.Name) && !slices.Contains(t.Settings.Aliases, s.Name) {
			t.Settings.Aliases = append(slices.Clip(t.Settings.Aliases), s.Name)
			t.note("%s calls the table %s; lineage takes both names for this table", s.Pos.File, s.Name)
		}
		s.Name = t.Name
	}
}

// catalogName returns the table's name in its catalog, or "" if it is not read from one.
func (t *Table) catalogName() string {
	l, _ := directory.Parse(t.Settings.From)
	return l.Name.String()
}

// lastName returns a table's name without its catalog and database, in the case in which names are compared.
func lastName(name string) string { return lakeschema.FoldName(tablename.Split(name).Last()) }

// otherTable reports whether a qualified name differs from the settled one in more than its catalog.
func otherTable(name, settled string) bool {
	a, b := tablename.Split(name), tablename.Split(settled)
	return len(a) >= 2 && !a[len(a)-2:].Equal(b[max(len(b)-2, 0):])
}

// nameFrom returns the name of the folder or file that a table was read from.
func nameFrom(location string) string {
	if registry.Is(location) {
		location, _, _ = strings.Cut(location, "@")
	}
	dir, name := lakepath.Split(placeOf(location))
	if table, folder := lakepath.Split(dir); folder == "metadata" && iceberg.IsMetadataFile(name) {
		_, name = lakepath.Split(table)
	}
	name, _, _ = strings.Cut(strings.TrimLeft(name, "."), ".")
	return lakeschema.Path{cmp.Or(name, "table")}.String()
}

// uniqueSuffix is what Trino appends to a new table's folder.
var uniqueSuffix = regexp.MustCompile(`-[0-9a-f]{32}$`)

// FolderName returns the name that a table's own folder suggests, with its database if that is plain.
func FolderName(dir string) lakeschema.Path {
	parent, name := lakepath.Split(placeOf(dir))
	if name == "" { // a bucket
		return lakeschema.Path{path.Base(parent)}
	}
	if _, database := lakepath.Split(parent); strings.HasSuffix(database, ".db") {
		return tidy(lakeschema.Path{database, name})
	}
	return tidy(lakeschema.Path{name})
}

func tidy(names lakeschema.Path) lakeschema.Path {
	for i := range names[:len(names)-1] {
		names[i] = cmp.Or(strings.TrimSuffix(names[i], ".db"), names[i])
	}
	names[len(names)-1] = cmp.Or(uniqueSuffix.ReplaceAllString(names.Last(), ""), names.Last())
	return names
}
