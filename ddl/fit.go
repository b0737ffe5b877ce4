package ddl

import (
	"cmp"
	"fmt"
	"slices"

	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// fit is Engine.Fit. It holds what is true of every engine, and asks the dialect for the rest.
func fit(e engine, t *lakeschema.Table, op lakeschema.Op) (lakeschema.Op, error) {
	if err := complete(t, op); err != nil {
		return op, err
	}
	if err := e.checkTables(t, op.Table); err != nil {
		return op, err
	}
	d := e.dialectFor(cmp.Or(t, op.Table))
	if t != nil {
		if err := d.opens(t); err != nil {
			return op, err
		}
	}
	switch op.Kind {
	case lakeschema.OpCreate:
		return fitCreate(e, d, t, op)
	case lakeschema.OpAdd, lakeschema.OpDrop, lakeschema.OpRename, lakeschema.OpWiden, lakeschema.OpMove,
		lakeschema.OpRelax, lakeschema.OpRequire, lakeschema.OpComment:
		return fitField(e, d, t, op)
	case lakeschema.OpRepartition, lakeschema.OpSort, lakeschema.OpIdentify, lakeschema.OpSetProperty:
		if op.Kind == lakeschema.OpRepartition && !t.Can.PartitionsEvolve {
			return op, e.cannot("change this table's partitioning without rewriting it")
		}
		if t.Can.PlainFiles && op.Kind != lakeschema.OpSetProperty {
			return op, e.cannot("give plain files a write order or identifier fields")
		}
		return op, d.fitTable(t, op)
	case lakeschema.OpRedeclare:
		return fitRedeclare(e, d, t, op)
	case lakeschema.OpRepoint:
		if !t.Can.PlainFiles {
			return op, e.cannot("give this table's name to a copy without losing its history")
		}
		return op, d.fitSwitch()
	}
	return op, fitRows(e, d, t, op)
}

// complete returns an error if op lacks a part that its kind needs.
func complete(t *lakeschema.Table, op lakeschema.Op) error {
	ok := true
	switch op.Kind {
	case lakeschema.OpCreate, lakeschema.OpRewrite, lakeschema.OpRedeclare, lakeschema.OpRepoint:
		ok = op.Table != nil
	case lakeschema.OpAdd:
		ok = len(op.Path) > 0 && op.Field != nil
	case lakeschema.OpWiden:
		ok = len(op.Path) > 0 && op.Type != nil
	case lakeschema.OpDrop, lakeschema.OpRename, lakeschema.OpMove, lakeschema.OpRelax, lakeschema.OpRequire,
		lakeschema.OpComment, lakeschema.OpProbe:
		ok = len(op.Path) > 0
	case lakeschema.OpRepartition, lakeschema.OpSort, lakeschema.OpIdentify, lakeschema.OpSetProperty,
		lakeschema.OpDualWrite, lakeschema.OpPreflight, lakeschema.OpTrial, lakeschema.OpBackfill, lakeschema.OpVerify:
	default:
		return fmt.Errorf("unknown operation %q", op.Kind)
	}
	if !ok {
		return fmt.Errorf("the %s operation is incomplete", op.Kind)
	}
	if t == nil && op.Kind != lakeschema.OpCreate {
		return fmt.Errorf("%s: the table does not exist", op.Kind)
	}
	return nil
}

func fitField(e engine, d dialect, t *lakeschema.Table, op lakeschema.Op) (lakeschema.Op, error) {
	reach := nesting.ReachOf(t.Fields, op.Path)
	if err := tableAllows(e, t, op, reach); err != nil {
		return op, err
	}
	if err := e.checkNames(op.Path); err != nil {
		return op, err
	}
	if op.Place != nil && op.Place.After != "" {
		if err := e.checkNames([]string{op.Place.After}); err != nil {
			return op, err
		}
	}
	op, err := d.fitField(t, op, reach)
	if err != nil {
		return op, err
	}
	switch op.Kind {
	case lakeschema.OpAdd:
		at := addedColumn
		if len(op.Path) > 1 {
			at = addedField
		}
		field, err := declarer{engine: e, dialect: d, table: t}.field(*op.Field, at)
		if err != nil {
			return op, err
		}
		op.Field, op.Path = &field, op.Path.Parent().Child(field.Name)
		if t.Can.PlainFiles {
			if t.Can.ByPosition {
				stored, _ := splitColumns(t)
				if err := readsPositions(e, t, append(stored, field)); err != nil {
					return op, err
				}
			}
			return op, readsFiles(e, d, t, []lakeschema.Field{field})
		}
	case lakeschema.OpDrop:
		if t.Can.ByPosition {
			stored, _ := splitColumns(t)
			return op, readsPositions(e, t, slices.DeleteFunc(stored, func(f lakeschema.Field) bool { return lakeschema.SameName(f.Name, op.Path[0]) }))
		}
	case lakeschema.OpRename:
		if err := e.checkNames([]string{op.Name}); err != nil {
			return op, err
		}
		return op, d.names(t, op.Name, len(op.Path) == 1)
	case lakeschema.OpWiden:
		if !d.says(t, *op.Type) {
			return op, e.cannot("declare the type %s", op.Type)
		}
	}
	return op, nil
}

// tableAllows returns why no engine could do op to this table.
func tableAllows(e engine, t *lakeschema.Table, op lakeschema.Op, reach nesting.Reach) error {
	switch {
	case reach&nesting.InMapKey != 0 && !t.Can.KeysEvolve:
		return e.cannot("change a map's key in this table")
	case op.Kind == lakeschema.OpRename && (t.Can.PlainFiles || !t.Can.FieldIDs):
		return e.cannot("rename a field here: files are read by name, so its values would become NULL")
	case op.Kind == lakeschema.OpComment && !t.Can.Comments:
		return e.cannot("keep a comment in this table")
	case op.Kind == lakeschema.OpRequire:
		return e.cannot("make an existing field NOT NULL")
	case op.Kind == lakeschema.OpRelax && !t.Can.Nullability:
		return e.cannot("change NOT NULL in this table")
	case op.Kind == lakeschema.OpRelax && slices.ContainsFunc(t.Identifiers, within(op.Path)):
		return e.cannot("let an identifier field be NULL")
	case t.Can.PlainFiles && len(op.Path) > 1:
		return e.cannot("alter a nested field of a table of plain files")
	case t.Can.PlainFiles && op.Place != nil:
		return e.cannot("choose a column's position in a table of plain files")
	case op.Kind == lakeschema.OpWiden:
		f := t.Field(op.Path)
		if f != nil && t.Can.Widens != nil && !t.Can.Widens(f.Type, *op.Type) {
			return e.cannot("change %s to %s in place", f.Type, op.Type)
		}
	}
	return nil
}

func within(outer lakeschema.Path) func(lakeschema.Path) bool {
	return func(p lakeschema.Path) bool { return p.Within(outer) }
}

// promotes reports whether Iceberg's Java library, which Spark and Trino use, makes this promotion.
// It lacks those that format version 3 adds.
func promotes(t *lakeschema.Table, op lakeschema.Op) bool {
	f := t.Field(op.Path)
	if f == nil {
		return true
	}
	from, to := f.Type, *op.Type
	return from.Kind == lakeschema.Int && to.Kind == lakeschema.Long ||
		from.Kind == lakeschema.Float && to.Kind == lakeschema.Double ||
		from.Kind == lakeschema.Decimal && to.Kind == lakeschema.Decimal && from.Scale == to.Scale && from.Precision <= to.Precision
}

// findKind returns the first field whose kind is wanted. It allocates nothing until it finds one,
// because it runs over the whole table for every change.
func findKind(fields []lakeschema.Field, wanted func(lakeschema.Kind) bool) (lakeschema.Path, lakeschema.Kind) {
	for i := range fields {
		f := &fields[i]
		if len(f.Type.Fields) == 0 {
			if wanted(f.Type.Kind) {
				return lakeschema.Path{f.Name}, f.Type.Kind
			}
		} else if below, kind := findKind(f.Type.Fields, wanted); below != nil {
			return append(lakeschema.Path{f.Name}, below...), kind
		}
	}
	return nil, ""
}

// container names the hardest container on the way to a field.
func container(reach nesting.Reach) string {
	switch {
	case reach&(nesting.InMapKey|nesting.InMapValue) != 0:
		return "a map"
	case reach&nesting.InList != 0:
		return "a list"
	}
	return "a struct"
}

// isEntry reports whether path ends at a list's element or a map's key or value.
func isEntry(t *lakeschema.Table, path lakeschema.Path) bool {
	parent := t.Field(path.Parent())
	return parent != nil && parent.Type.Kind != lakeschema.Struct
}

// verbs completes "cannot ... a field".
var verbs = map[lakeschema.OpKind]string{
	lakeschema.OpAdd: "add", lakeschema.OpDrop: "drop", lakeschema.OpRename: "rename", lakeschema.OpWiden: "widen",
	lakeschema.OpMove: "move", lakeschema.OpRelax: "drop NOT NULL from", lakeschema.OpComment: "comment on",
}
