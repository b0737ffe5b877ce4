package history

import (
	"regexp"
	"slices"
	"strings"

	"lakeplan/lakeschema"
)

// A Pattern finds fields by any name or path that they have had.
type Pattern struct{ names, paths *regexp.Regexp }

// NewPattern matches whatever one of the globs does, in any case. * stands for any text and ? for
// one character.
func NewPattern(globs ...string) Pattern {
	compile := func(globs []string) *regexp.Regexp {
		if len(globs) == 0 {
			return nil
		}
		wild := strings.NewReplacer(`\*`, ".*", `\?`, ".")
		parts := make([]string, len(globs))
		for i, glob := range globs {
			parts[i] = wild.Replace(regexp.QuoteMeta(strings.ToValidUTF8(glob, "?")))
		}
		return regexp.MustCompile(`(?is)^(?:` + strings.Join(parts, "|") + `)$`)
	}
	return Pattern{compile(globs), compile(slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return !strings.ContainsAny(glob, ".`") }))}
}

// Matches reports whether a glob fits one of the path's names, or a glob with a dot fits its end: so
// birth* also finds what is inside a struct birth, and address.zip finds customer.address.zip.
func (p Pattern) Matches(path lakeschema.Path) bool {
	if p.names != nil && slices.ContainsFunc(path, p.names.MatchString) {
		return true
	}
	if p.paths == nil {
		return false
	}
	// As in SQL, a path may leave out the element of a list.
	short := slices.DeleteFunc(slices.Clone(path.Parent()), func(name string) bool { return name == lakeschema.Element }).Child(path.Last())
	for _, names := range []lakeschema.Path{path, short} {
		for i := range names {
			if p.paths.MatchString(strings.Join(names[i:], ".")) || p.paths.MatchString(names[i:].String()) {
				return true
			}
		}
	}
	return false
}

// Keep leaves the table with only the fields that match, and reports whether there are any. One
// inside a field that matches is left out, unless it has a past of its own or matches by its own name.
func (t *Table) Keep(matches func(lakeschema.Path) bool) bool {
	found := map[*Field]bool{}
	kept := []*Field{}
	for _, f := range t.Fields {
		found[f] = slices.ContainsFunc(f.Paths, matches)
		ownName := slices.ContainsFunc(f.Paths, func(path lakeschema.Path) bool { return matches(path[len(path)-1:]) })
		ownPast := slices.ContainsFunc(f.Events, func(e Event) bool { return !e.WithParent })
		if found[f] && (!found[f.parent] || ownName || ownPast) {
			kept = append(kept, f)
		}
	}
	t.Fields, t.Versions = kept, nil
	return len(kept) > 0
}

// Release lets go of the schemas that the history was made from.
func (t *Table) Release() {
	for _, f := range t.Fields {
		f.parent, f.last = nil, nil
	}
}

// Last returns the newest event of these kinds that befell a field which has, or had, this path.
func (t *Table) Last(path lakeschema.Path, kinds ...Kind) (last Event, found bool) {
	if t.byPath == nil {
		t.byPath = map[string][]*Field{}
		for _, f := range t.Fields {
			for _, had := range append(slices.Clip(f.Paths), f.Path) {
				t.byPath[had.Key()] = append(t.byPath[had.Key()], f)
			}
		}
	}
	for _, f := range t.byPath[path.Key()] {
		for _, e := range f.Events {
			if slices.Contains(kinds, e.Kind) && (!found || e.Version >= last.Version) {
				last, found = e, true
			}
		}
	}
	return last, found
}

// Search is the histories of some tables, or with Patterns those of the fields that match.
type Search struct {
	Patterns []string `json:"patterns,omitempty"`
	// Searched counts the tables that were read, also those with no such field.
	Searched int      `json:"searched"`
	Tables   []*Table `json:"tables"`
	// Unsearched counts those of Tables that are no table, but a location in which none could be looked for.
	Unsearched int `json:"-"`
}

// Unread counts the tables and folders that could not be read.
func (s *Search) Unread() (n int) {
	for _, t := range s.Tables {
		if t.Error != "" {
			n++
		}
	}
	return n
}
