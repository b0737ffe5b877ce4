package gather

import (
	"fmt"
	"slices"

	"lakeplan/internal/fieldpath"
	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// AddNamed records a use of the field that a source names at use.Path, in whatever spelling. A name
// that none of the table's schemas has may be a slip for any field beside it, so it is recorded as a
// possible use of its parent. If suggest is not nil, it picks the name that was meant, or returns "".
func (m Match) AddNamed(use lineage.Use, suggest func(name string, known []string) string) {
	t, typed := m.Target, use.Path
	found, rest := fieldpath.Resolve(t.Fields, typed)
	if len(rest) == 0 {
		m.addWithKeys(use, found)
		return
	}
	// What follows a primitive is a map's key, a path in JSON, or a field of the type that it is to have.
	if f := lakeschema.Find(t.Fields, found); f != nil && !f.Type.Nested() {
		m.addWithKeys(use, found)
		return
	}
	if m.addFromVersions(use) {
		return
	}
	use.Path = found.Child(rest...)
	if original := Shadowed(rest[0]); original != "" && lakeschema.Find(t.Fields, found.Child(original)) != nil {
		m.Add(use)
		return
	}
	use.Reason = fmt.Sprintf("%s %s, which the table does not have", verb(use), typed)
	use.Access, use.Path, use.Shallow = lineage.Possible, found, false
	if suggest != nil {
		if near := suggest(rest[0], namesUnder(t, found)); near != "" {
			use.Reason += fmt.Sprintf("; did you mean %s?", found.Child(near))
		}
	}
	m.Add(use)
}

func verb(use lineage.Use) string {
	if use.Access == lineage.Possible {
		return "may use"
	}
	return string(use.Access)
}

func namesUnder(t *lineage.Target, parent lakeschema.Path) (names []string) {
	fields := t.Fields
	if f := lakeschema.Find(fields, parent); f != nil {
		fields = f.Type.Fields
	}
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return names
}

// addWithKeys adds a use at path, and one of the key of each map whose values it looks up.
func (m Match) addWithKeys(use lineage.Use, path lakeschema.Path) {
	use.Path = path
	m.Add(use)
	for i := 1; i < len(path); i++ {
		if f := lakeschema.Find(m.Target.Fields, path[:i]); path[i] == lakeschema.Value && f != nil && f.Type.Kind == lakeschema.Map {
			use.Path, use.Downstream = path[:i].Child(lakeschema.Key), nil
			m.Add(use)
		}
	}
}

// addFromVersions adds a use of a field from a past or desired schema. If the field lives on under
// another name, whoever used it may have followed it there.
func (m Match) addFromVersions(use lineage.Use) (added bool) {
	var paths, successors []lakeschema.Path
	for _, version := range m.Target.Versions {
		found, rest := fieldpath.Resolve(version, use.Path)
		if len(rest) > 0 {
			continue
		}
		if !slices.ContainsFunc(paths, found.Equal) {
			paths = append(paths, found)
		}
		if now := successor(m.Target, lakeschema.Find(version, found)); now != nil && !slices.ContainsFunc(successors, now.Equal) {
			successors = append(successors, now)
		}
	}
	for _, use.Path = range paths {
		m.Add(use)
	}
	for _, now := range successors {
		followed := use
		followed.Reason = fmt.Sprintf("%s %s, which is another name of %s", verb(use), use.Path, now)
		followed.Access, followed.Path = lineage.Possible, now
		m.Add(followed)
	}
	return len(paths) > 0
}

// successor returns the path of the current field that has the id of f.
func successor(t *lineage.Target, f *lakeschema.Field) lakeschema.Path {
	if f.ID == 0 {
		return nil
	}
	for path, now := range lakeschema.Walk(t.Fields) {
		if now.ID == f.ID {
			return path
		}
	}
	return nil
}

var shadowName = input.Pattern(`(?i)^(.+)_(?:v\d+|old\d*)$`)

// Shadowed returns the field of which a migration would call a copy by this name, as tags for tags_v2
// and tags_old, or "". No schema file shows those copies, and the table has them only for a time.
func Shadowed(name string) string {
	if m := shadowName().FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return ""
}
