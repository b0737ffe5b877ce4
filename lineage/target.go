package lineage

import (
	"path/filepath"
	"strings"
	"time"

	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
)

// DefaultWindow is how far back a dated read shows that a source covers a table.
const DefaultWindow = 90 * 24 * time.Hour

// Target is a table whose users are wanted, or a neighbour of such tables.
type Target struct {
	// Name is the dotted name in SQL. Aliases are other names, or locations, under which sources know it.
	Name    string
	Aliases []string
	// Location is where the table lives. One that was read elsewhere has that place among its Aliases.
	Location string
	// Fields are those that it has now. With none, its schema is taken as unknown.
	Fields []lakeschema.Field
	// Versions are its other schemas, past and desired. A name from one of them is no misspelling.
	Versions [][]lakeschema.Field
	Contract *lakeschema.Contract
	// Complete is the user's word that the sources show every consumer.
	Complete bool
	// Window, if set, replaces the window of sources.Options for this table.
	Window time.Duration
	// Neighbour, if set, marks a table whose own users are not wanted, and which gets no Usage. Its name
	// and schema decide what belongs to the others, as in a join. It stands in for Fields and Versions,
	// and is called only if SQL uses the table beside a wanted one: at most once, from any goroutine.
	Neighbour func() (fields []lakeschema.Field, versions [][]lakeschema.Field)
}

// TargetOf describes a table from its current and desired schemas, either of which may be nil.
func TargetOf(current, desired *lakeschema.Table) Target {
	var t Target
	for _, table := range []*lakeschema.Table{current, desired} {
		if table == nil {
			continue
		}
		if t.Name == "" {
			t.Name = table.Name
		} else if !endAlike(tablename.Split(table.Name), tablename.Split(t.Name)) {
			// A name made up from a folder, or given for one environment, is not the one that consumers use.
			t.Aliases = append(t.Aliases, table.Name)
		}
		if table.Format == "hudi" {
			t.Aliases = append(t.Aliases, hudiViews(table.Name)...)
		}
		if t.Location == "" {
			t.Location = table.Location
		}
		if t.Fields == nil {
			t.Fields = table.Fields
		} else {
			t.Versions = append(t.Versions, table.Fields)
		}
		if table.Contract != nil {
			t.Contract = table.Contract
		}
		if table.Live && table.Pos.File != "" {
			t.Aliases = append(t.Aliases, localLocation(table.Pos.File))
		}
		for _, version := range table.History.Schemas {
			t.Versions = append(t.Versions, version.Fields)
		}
	}
	return t
}

// endAlike reports whether two names agree in table and schema, as far as both give them.
func endAlike(a, b lakeschema.Path) bool {
	n := min(len(a), len(b), 2)
	return a[len(a)-n:].Equal(b[len(b)-n:])
}

// localLocation returns the folder of the table that was read from a folder or a metadata file.
func localLocation(place string) string {
	if !strings.Contains(place, "://") {
		if abs, err := filepath.Abs(place); err == nil {
			place = filepath.ToSlash(abs)
		}
	}
	if i := strings.LastIndex(place, "/metadata/"); i >= 0 && strings.Contains(place[i:], ".metadata.json") {
		return place[:i]
	}
	return place
}

// hudiViews returns the other names of a table that is named as Hive sync registers a merge-on-read
// one: orders_rt, orders_ro and orders are the same files.
func hudiViews(name string) []string {
	path := tablename.Split(name)
	last := lakeschema.FoldName(path.Last())
	if !strings.HasSuffix(last, "_rt") && !strings.HasSuffix(last, "_ro") {
		return nil
	}
	var names []string
	for _, suffix := range []string{"", "_ro", "_rt"} {
		if other := last[:len(last)-len("_rt")] + suffix; other != last && other != "" {
			names = append(names, path.Parent().Child(other).String())
		}
	}
	return names
}
