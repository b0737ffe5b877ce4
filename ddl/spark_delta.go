package ddl

import (
	"slices"
	"strings"

	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// sparkDelta is Spark with the Delta Lake of its own line: 3.3 for Spark 3.5, and 4 for Spark 4.
type sparkDelta struct{ spark }

func (s sparkDelta) opens(t *lakeschema.Table) error {
	if path, _ := findKind(t.Fields, func(kind lakeschema.Kind) bool { return kind == lakeschema.Variant }); path != nil && s.release < 400 {
		return s.cannot("open a table that has the type variant (%s)", path)
	}
	return nil
}

func (s sparkDelta) names(t *lakeschema.Table, name string, _ bool) error {
	if !t.Can.FieldIDs && strings.ContainsAny(name, " ,;{}()\n\t=") {
		return s.cannot("give a field the name %q in a table without column mapping", name)
	}
	return nil
}

// keeps has no NOT NULL inside a type, where Delta takes it only in a new table, outside lists and maps.
func (s sparkDelta) keeps(_ *lakeschema.Table, at site) kept {
	return kept{comment: true, capitals: true, notNull: at == createdColumn, structNotNull: at == createdColumn}
}

func (s sparkDelta) fitField(t *lakeschema.Table, op lakeschema.Op, reach nesting.Reach) (lakeschema.Op, error) {
	if op.Kind != lakeschema.OpAdd && op.Kind != lakeschema.OpDrop && t.Can.FieldIDs && s.release < 401 {
		if column := renumbered(t); column != "" {
			return op, s.cannot("%s any field of this table: under column mapping, its Delta would give the fields of %s new ids, "+
				"because that holds a char or varchar, and they would read NULL", verbs[op.Kind], lakeschema.Path{column})
		}
	}
	switch op.Kind {
	case lakeschema.OpAdd:
		for _, f := range lakeschema.Walk([]lakeschema.Field{*op.Field}) {
			collection := f.Type.Kind == lakeschema.List || f.Type.Kind == lakeschema.Map
			first := enabled(t, "delta.enableIcebergCompatV1")
			if collection && first || f.Type.Kind == lakeschema.Variant && (first || enabled(t, "delta.enableIcebergCompatV2")) {
				return op, s.cannot("add a %s to a table with this version of Iceberg compatibility", f.Type.Kind)
			}
		}
		return op, fitFeatures(s.engine, t, op.Field.Type)
	case lakeschema.OpDrop:
		if !t.Can.FieldIDs {
			return op, s.cannot("drop a field from a table without column mapping")
		} else if reach&nesting.InMapKey != 0 {
			return op, s.cannot("leave a field out of a map's key: keys that differ only in it would collide")
		}
	case lakeschema.OpWiden:
		early := []lakeschema.Kind{lakeschema.Short, lakeschema.Int, lakeschema.Varchar, lakeschema.String}
		if f := t.Field(op.Path); f != nil && s.release < 400 && !slices.Contains(early, op.Type.Kind) {
			return op, s.cannot("change %s to %s in place: that takes Delta 4", f.Type, op.Type)
		}
		return op, fitFeatures(s.engine, t, *op.Type)
	case lakeschema.OpComment, lakeschema.OpRelax:
		if isEntry(t, op.Path) {
			return op, s.cannot("%s a list's element or a map's value", verbs[op.Kind])
		}
	}
	return op, nil
}

const symlinkManifests = "delta.compatibility.symlinkFormatManifest.enabled"

// enabled reports whether a property is true. Delta ignores the case of both.
func enabled(t *lakeschema.Table, property string) bool {
	for name, value := range t.Properties {
		if strings.EqualFold(name, property) {
			return strings.EqualFold(value, "true")
		}
	}
	return false
}

// renumbered returns a column that holds both a struct and a char or varchar, or "". Delta 3.3 builds such
// a column anew from its type's text whenever it changes any column, and so loses its physical names.
func renumbered(t *lakeschema.Table) string {
	for _, column := range t.Fields {
		if path, _ := findKind(column.Type.Fields, func(kind lakeschema.Kind) bool { return kind == lakeschema.Char || kind == lakeschema.Varchar }); path == nil {
			continue
		}
		for _, f := range lakeschema.Walk([]lakeschema.Field{column}) {
			if f.Type.Kind == lakeschema.Struct {
				return column.Name
			}
		}
	}
	return ""
}

func (s sparkDelta) fitTable(t *lakeschema.Table, op lakeschema.Op) error {
	switch {
	case op.Kind != lakeschema.OpSetProperty:
		return s.cannot("give a Delta table a write order or identifier fields")
	case op.Name == "delta.columnMapping.mode" && enabled(t, symlinkManifests):
		return s.cannot("turn that on while the table writes symlink manifests, as every commit would fail; move their readers, and set %s to false", symlinkManifests)
	case op.Name == "delta.enableTypeWidening" && s.release < 305, op.Name == "delta.feature.timestampNtz" && s.release < 304,
		op.Name == "delta.feature.variantType" && s.release < 400:
		return s.cannot("set %s", op.Name)
	}
	return nil
}

func (s sparkDelta) fitLayout(t *lakeschema.Table) error { return fitFolders(s.engine, t) }

func (s sparkDelta) create(t *lakeschema.Table, how creation) ([]string, error) {
	statement, err := s.createTable(t, how)
	return []string{statement}, err
}

// fitFeatures returns why a field of t cannot have a type before the table has another feature.
func fitFeatures(e engine, t *lakeschema.Table, typ lakeschema.Type) error {
	for _, f := range t.Can.Features {
		if path, kind := findKind([]lakeschema.Field{{Type: typ}}, func(kind lakeschema.Kind) bool { return slices.Contains(f.Kinds, kind) }); path != nil {
			return e.cannot("give a field the type %s before the table has %s", kind, f.Name)
		}
	}
	return nil
}
