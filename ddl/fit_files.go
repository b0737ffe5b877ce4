package ddl

import (
	"slices"
	"strconv"

	"lakeplan/lakeschema"
)

func fitRedeclare(e engine, d dialect, t *lakeschema.Table, op lakeschema.Op) (lakeschema.Op, error) {
	if !t.Can.PlainFiles {
		return op, e.cannot("declare this table again: it keeps its own schema")
	}
	if err := d.fitSwitch(); err != nil {
		return op, err
	}
	if t.Location == "" {
		return op, e.cannot("declare the files again without knowing where they are; plan from their folder, or state a LOCATION")
	}
	declared, err := declarer{engine: e, dialect: d, table: redeclared(t, op), overFiles: true}.whole()
	if err != nil {
		return op, err
	}
	fitted := *op.Table
	fitted.Fields = declared.Fields
	op.Table = &fitted
	stored, folders := splitColumns(declared)
	for _, f := range folders {
		old := t.Field(lakeschema.Path{f.Name})
		if old != nil && !old.Type.Equal(f.Type) && (t.Can.Widens == nil || !t.Can.Widens(old.Type, f.Type)) {
			return op, e.cannot("read the folders of %s, which is %s, as %s", lakeschema.Path{f.Name}, old.Type, f.Type)
		}
	}
	if t.Can.ByPosition {
		if err := readsPositions(e, t, stored); err != nil {
			return op, err
		}
	}
	return op, readsFiles(e, d, t, stored)
}

// redeclared returns the table that an OpRedeclare declares: new fields over the same folders.
func redeclared(t *lakeschema.Table, op lakeschema.Op) *lakeschema.Table {
	next := *t
	next.Fields = op.Table.Fields
	return &next
}

// splitColumns parts the columns that plain files hold from those that name their folders.
func splitColumns(t *lakeschema.Table) (stored, folders []lakeschema.Field) {
	for _, p := range t.Partition {
		if f := t.Field(p.Source); f != nil {
			folders = append(folders, *f)
		}
	}
	for _, f := range t.Fields {
		if lakeschema.Index(folders, f.Name) < 0 {
			stored = append(stored, f)
		}
	}
	return stored, folders
}

func isPartitionSource(t *lakeschema.Table, path lakeschema.Path) bool {
	return slices.ContainsFunc(t.Partition, func(p lakeschema.PartitionField) bool { return p.Source.Within(path) })
}

// readsFiles returns why the engine would misread some file of t through the declared columns.
func readsFiles(e engine, d dialect, t *lakeschema.Table, declared []lakeschema.Field) error {
	held := [][]lakeschema.Field{t.Fields}
	for _, s := range t.Data.FileSchemas {
		held = append(held, s.Fields)
	}
	for _, s := range t.History.Schemas {
		held = append(held, s.Fields)
	}
	for _, fields := range held {
		if _, err := (fileReader{e, d}).fields(nil, fields, declared, false); err != nil {
			return err
		}
	}
	return nil
}

// readsPositions returns why a reader that goes by position would give one of the declared columns
// another's values. Files whose columns Hive numbered can only be read that way, so they count by length.
func readsPositions(e engine, t *lakeschema.Table, declared []lakeschema.Field) error {
	stored, folders := splitColumns(t)
	held := [][]lakeschema.Field{stored}
	for _, s := range t.Data.FileSchemas {
		held = append(held, slices.DeleteFunc(slices.Clone(s.Fields), func(f lakeschema.Field) bool { return lakeschema.Index(folders, f.Name) >= 0 }))
	}
	for _, fields := range held {
		if err := samePositions(e, nil, fields, declared, len(stored)); err != nil {
			return err
		}
	}
	return nil
}

// samePositions is readsPositions for one struct. Its first known fields may have numbers for names.
func samePositions(e engine, parent lakeschema.Path, held, declared []lakeschema.Field, known int) error {
	for i, f := range declared[:min(len(declared), len(held))] {
		if !lakeschema.SameName(f.Name, held[i].Name) && (i >= known || held[i].Name != "_col"+strconv.Itoa(i)) {
			return e.cannot("declare %s where files hold %s: some readers match them by position", parent.Child(f.Name), parent.Child(held[i].Name))
		}
		if e.Name == "spark" && held[i].Type.Int96 && f.Type.Kind == lakeschema.Timestamp && !f.Type.Int96 {
			return e.cannot("read %s as timestamp_ntz: it would take ORC's timestamps for days in 1970", parent.Child(f.Name))
		}
		if f.Type.Kind == held[i].Type.Kind {
			if err := samePositions(e, parent.Child(f.Name), held[i].Type.Fields, f.Type.Fields, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

type fileReader struct {
	engine
	dialect dialect
}

// fields compares declared fields with those that a file holds under the same names, and reports
// whether it holds any.
func (r fileReader) fields(parent lakeschema.Path, held, declared []lakeschema.Field, inKey bool) (bool, error) {
	find := func(name string) int { return lakeschema.Index(held, name) }
	if len(declared) > 8 {
		byName := make(map[string]int, len(held))
		for i := range held {
			byName[lakeschema.FoldName(held[i].Name)] = i + 1
		}
		find = func(name string) int { return byName[lakeschema.FoldName(name)] - 1 }
	}
	shared := 0
	for _, f := range declared {
		if i := find(f.Name); i >= 0 {
			shared++
			if err := r.value(parent.Child(f.Name), held[i].Type, f.Type, inKey); err != nil {
				return false, err
			}
		}
	}
	if inKey && shared < len(held) {
		return false, r.cannot("leave a field out of the map key %s: keys that differ only in it would collide", parent)
	}
	return shared > 0, nil
}

func (r fileReader) value(path lakeschema.Path, held, declared lakeschema.Type, inKey bool) error {
	switch {
	case !held.Nested() && !declared.Nested() && r.dialect.readsAs(held, declared):
		return nil
	case !held.Nested() || held.Kind != declared.Kind:
		return r.cannot("read %s as %s from files that hold %s", path, declared.Name(), held.Name())
	case held.Kind == lakeschema.Struct:
		shared, err := r.fields(path, held.Fields, declared.Fields, inKey)
		if err == nil && !shared && !r.dialect.readsHollow() {
			return r.cannot("read %s from files that hold none of its fields: it would take every value for NULL", path)
		}
		return err
	}
	for i, f := range declared.Fields[:min(len(declared.Fields), len(held.Fields))] {
		if err := r.value(path.Child(f.Name), held.Fields[i].Type, f.Type, inKey || f.Name == lakeschema.Key); err != nil {
			return err
		}
	}
	return nil
}

// integerBits is the width of the smallest signed integer that holds each kind's values.
var integerBits = map[lakeschema.Kind]int{
	lakeschema.Byte: 8, lakeschema.Short: 16, lakeschema.Int: 32, lakeschema.Long: 64,
	lakeschema.Uint8: 16, lakeschema.Uint16: 32, lakeschema.Uint32: 64,
}

// readsAlike reports whether declared only names what the files hold, which every reader gets right.
func readsAlike(held, declared lakeschema.Type) bool {
	switch {
	case held.Equal(declared):
		return true
	case held.Int96:
		return declared.Kind == lakeschema.Timestamp || declared.Kind == lakeschema.TimestampTZ
	case held.Kind == lakeschema.Varchar || held.Kind == lakeschema.Char:
		return declared.Kind == lakeschema.String || declared.Kind == lakeschema.Varchar && declared.Length >= held.Length
	case held.Kind == lakeschema.Fixed:
		return declared.Kind == lakeschema.Binary
	}
	return false
}

func widerInteger(held, declared lakeschema.Type) bool {
	return integerBits[held.Kind] > 0 && integerBits[held.Kind] <= integerBits[declared.Kind]
}

func widerDecimal(held, declared lakeschema.Type) bool {
	return held.Kind == lakeschema.Decimal && declared.Kind == lakeschema.Decimal &&
		declared.Scale >= held.Scale && declared.Precision-declared.Scale >= held.Precision-held.Scale
}

// hiveView returns the Hive type for a primitive in plain files. Hive has one timestamp.
func hiveView(held lakeschema.Type) lakeschema.Type {
	switch held.Kind {
	case lakeschema.Uint8:
		return lakeschema.Primitive(lakeschema.Short)
	case lakeschema.Uint16:
		return lakeschema.Primitive(lakeschema.Int)
	case lakeschema.Fixed:
		return lakeschema.Primitive(lakeschema.Binary)
	case lakeschema.Timestamp, lakeschema.TimestampTZ:
		return lakeschema.Primitive(lakeschema.Timestamp)
	}
	return held
}
