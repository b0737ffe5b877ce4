package plain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lakeplan/internal/sparktypes"
	"lakeplan/lakeschema"
)

// sighting is a field as the files of one schema have it.
type sighting struct {
	*lakeschema.Field
	in *lakeschema.FileSchema
}

// mergeFiles returns the union of some schemas, and notes on t where they disagree. It looks at all
// the sightings of a field at once, so their order cannot matter.
func mergeFiles(t *lakeschema.Table, schemas []lakeschema.FileSchema) []lakeschema.Field {
	if len(schemas) == 1 {
		return lakeschema.Clone(schemas[0].Fields)
	}
	return mergeChildren(t, nil, roots(schemas))
}

func roots(schemas []lakeschema.FileSchema) []sighting {
	seen := make([]sighting, len(schemas))
	for i := range schemas {
		seen[i] = sighting{&lakeschema.Field{Type: lakeschema.StructOf(schemas[i].Fields...)}, &schemas[i]}
	}
	return seen
}

// children groups the fields of some sightings by name, in an order that agrees with each of them
// where one does. Case does not count, except for names that one file has in two spellings.
func children(parents []sighting) [][]sighting {
	clashes := map[string]bool{}
	for _, p := range parents {
		seen := make(map[string]bool, len(p.Type.Fields))
		for i := range p.Type.Fields {
			name := lakeschema.FoldName(p.Type.Fields[i].Name)
			if seen[name] {
				clashes[name] = true
			}
			seen[name] = true
		}
	}
	byKey := map[string][]sighting{}
	orders := make([][]string, len(parents))
	for i, p := range parents {
		for j := range p.Type.Fields {
			f := &p.Type.Fields[j]
			key := lakeschema.FoldName(f.Name)
			if clashes[key] {
				key = f.Name
			}
			byKey[key], orders[i] = append(byKey[key], sighting{f, p.in}), append(orders[i], key)
		}
	}
	groups := make([][]sighting, 0, len(byKey))
	for _, key := range mergeOrders(orders) {
		groups = append(groups, byKey[key])
	}
	return groups
}

// mergeOrders starts from the longest order. Another's new names go before the next name that is
// already placed, or else last.
func mergeOrders(orders [][]string) []string {
	slices.SortFunc(orders, func(a, b []string) int { return cmp.Or(cmp.Compare(len(b), len(a)), slices.Compare(a, b)) })
	var top, merged []string
	before, placed := map[string][]string{}, map[string]bool{}
	for _, order := range orders {
		var pending []string
		for _, name := range order {
			if !placed[name] {
				placed[name], pending = true, append(pending, name)
			} else if len(pending) > 0 {
				before[name], pending = append(before[name], pending...), nil
			}
		}
		top = append(top, pending...)
	}
	var emit func(names []string)
	emit = func(names []string) {
		for _, name := range names {
			emit(before[name])
			merged = append(merged, name)
		}
	}
	emit(top)
	return merged
}

func mergeChildren(t *lakeschema.Table, parent lakeschema.Path, parents []sighting) []lakeschema.Field {
	groups := children(parents)
	fields := make([]lakeschema.Field, len(groups))
	for i, seen := range groups {
		f := lakeschema.Field{Name: seen[0].Name, Null: lakeschema.Required, ID: seen[0].ID}
		respelt := false
		for _, s := range seen {
			f.Name, respelt = max(f.Name, s.Name), respelt || s.Name != f.Name
			if s.Null != lakeschema.Required {
				f.Null = lakeschema.Optional
			}
			if s.ID != f.ID {
				f.ID = 0
			}
		}
		path := parent.Child(f.Name)
		if respelt {
			note(t, ruleCaseVaries, lakeschema.Warning, path, "write one spelling from now on; a case-sensitive reader sees a field for each",
				"%s is spelt differently between files: %s", path, describe(seen, func(s sighting) string { return s.Name }))
		}
		if len(seen) < len(parents) {
			f.Null = lakeschema.Optional
			have, example := countFiles(seen)
			all, _ := countFiles(parents)
			note(t, ruleSomeFiles, lakeschema.Info, path, "a reader that takes its schema from one file may miss it; declare the schema, or merge the files' schemas",
				"%s is in %d of %d files, such as %s, and reads NULL in the others", path, have, all, example)
		}
		f.Type = mergeType(t, path, seen)
		fields[i] = f
	}
	return fields
}

func mergeType(t *lakeschema.Table, path lakeschema.Path, seen []sighting) lakeschema.Type {
	typeName := func(s sighting) string { return storedName(s.Type) }
	typed := slices.DeleteFunc(slices.Clone(seen), func(s sighting) bool { return s.Type.Kind == lakeschema.Unknown })
	if len(typed) == 0 {
		return seen[0].Type
	}
	if len(typed) < len(seen) {
		note(t, ruleUntyped, lakeschema.Warning, path, "give the writer an explicit schema; some engines fail on the files that have no type",
			"%s has no type where it is always NULL: %s", path, describe(seen, typeName))
	}
	merged, agree := shallow(typed[0].Type), true
	for _, s := range typed[1:] {
		// INT96 is how Spark used to write the instants that it now writes as timestamptz.
		// ORC's own timestamp has nothing in common with the long in which Spark keeps one with no zone.
		agree = agree && (zoned(merged) || s.Type.Int96 == merged.Int96)
		agree, merged.Int96 = agree && shallow(s.Type).Equal(merged), merged.Int96 && s.Type.Int96
	}
	switch {
	case agree && merged.Nested():
		merged.Fields = mergeChildren(t, path, typed)
	case !agree:
		fix := "rewrite the files of one type as the other, or move them out of the dataset"
		if merged = widest(t.Can, typed); merged.Kind != lakeschema.Unknown {
			fix = fmt.Sprintf("%s reads them all: declare the table so, and give lakeplan that CREATE TABLE with --declared; or %s", merged.Name(), fix)
		}
		note(t, ruleConflict, lakeschema.Error, path, fix, "%s has different types in different files: %s", path, describe(typed, typeName))
	}
	return merged
}

func shallow(t lakeschema.Type) lakeschema.Type {
	t.Fields = nil
	return t
}

func storedName(t lakeschema.Type) string {
	switch {
	case t.Int96 && zoned(t):
		return "INT96 timestamp"
	case t.Int96:
		return "ORC timestamp"
	}
	return t.Name()
}

// widest returns the one of some types as which all the others can be read, or Unknown.
func widest(can lakeschema.Capabilities, seen []sighting) lakeschema.Type {
	wide := seen[0].Type
	for _, s := range seen {
		if can.Widens(wide, s.Type) || sparktypes.Signed(wide).Equal(s.Type) {
			wide = s.Type
		}
	}
	for _, s := range seen {
		if wide.Nested() || wide.Int96 != s.Type.Int96 || !s.Type.Equal(wide) && !sparktypes.Signed(s.Type).Equal(wide) && !can.Widens(s.Type, wide) {
			return lakeschema.Primitive(lakeschema.Unknown)
		}
	}
	return wide
}

// describe says which files have each variant of something: "long in a.parquet; string in b.parquet".
func describe(seen []sighting, variant func(sighting) string) string {
	groups := map[string][]sighting{}
	for _, s := range seen {
		groups[variant(s)] = append(groups[variant(s)], s)
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		parts = append(parts, name+" in "+someFiles(countFiles(groups[name])))
	}
	return few(parts)
}

func countFiles(seen []sighting) (count int, example string) {
	for _, s := range seen {
		count += s.in.Files
	}
	return count, slices.MinFunc(seen, func(a, b sighting) int { return strings.Compare(a.in.Example, b.in.Example) }).in.Example
}
