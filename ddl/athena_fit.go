package ddl

import (
	"regexp"
	"strings"

	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// athena is Athena engine version 3. It is given only the forms that its user guide shows, and none
// of them has been run.
type athena struct{ engine }

func (a athena) opens(t *lakeschema.Table) error {
	if !t.Can.PlainFiles && t.Version != 0 && t.Version != 2 {
		return a.cannot("work on format version %d", t.Version)
	}
	return nil
}

func (a athena) says(t *lakeschema.Table, typ lakeschema.Type) bool {
	switch typ.Kind {
	case lakeschema.Boolean, lakeschema.Int, lakeschema.Long, lakeschema.Float, lakeschema.Double, lakeschema.Date,
		lakeschema.Timestamp, lakeschema.String, lakeschema.Binary:
		return true
	case lakeschema.Decimal:
		return typ.Precision <= 38
	case lakeschema.Byte, lakeschema.Short, lakeschema.Char, lakeschema.Varchar:
		return t.Can.PlainFiles
	}
	return false
}

var wordName = regexp.MustCompile(`^\w+$`)

func (a athena) names(_ *lakeschema.Table, name string, _ bool) error {
	if !wordName.MatchString(name) {
		return a.cannot("declare the name %q: it takes only letters, digits and underscores", name)
	}
	return nil
}

func (a athena) keeps(_ *lakeschema.Table, at site) kept { return kept{comment: at == createdColumn} }

func (a athena) fitField(t *lakeschema.Table, op lakeschema.Op, reach nesting.Reach) (lakeschema.Op, error) {
	switch {
	case reach != 0:
		return op, a.cannot("reach a field inside %s", container(reach))
	case t.Can.PlainFiles && op.Kind != lakeschema.OpAdd:
		return op, a.cannot("%s a column of a table of plain files", verbs[op.Kind])
	case op.Kind == lakeschema.OpRelax:
		return op, a.cannot("drop NOT NULL from a field")
	case op.Kind == lakeschema.OpWiden && !promotes(t, op):
		return op, a.cannot("change %s to %s in place", t.Field(op.Path).Type, op.Type)
	case op.Kind == lakeschema.OpAdd && op.Place != nil && op.Field.Type.Nested():
		return op, a.cannot("choose the position of a column of type %s", op.Field.Type.Name())
	case op.Kind == lakeschema.OpAdd, op.Kind == lakeschema.OpDrop:
		return op, nil
	case op.Kind == lakeschema.OpRename && lakeschema.SameName(op.Name, op.Path.Last()):
		return op, a.cannot("change only the letter case of a name")
	}
	op.Name = strings.ToLower(op.Name)
	return op, a.restates(t, op.Path)
}

// restates returns why CHANGE COLUMN, which repeats a column's type, could not repeat it exactly.
func (a athena) restates(t *lakeschema.Table, column lakeschema.Path) error {
	f := t.Field(column)
	if f == nil {
		return nil
	}
	if _, err := (declarer{engine: a.engine, dialect: a, table: t}).typ(f.Type); err != nil {
		return err
	}
	for _, child := range lakeschema.Walk(f.Type.Fields) {
		required := child.Null == lakeschema.Required && child.Name != lakeschema.Key
		if required || child.Doc != "" || child.Name != strings.ToLower(child.Name) {
			return a.cannot("change %s without restating its type, and so its fields' capitals, comments and NOT NULLs", column)
		}
	}
	return nil
}

func (a athena) fitTable(_ *lakeschema.Table, op lakeschema.Op) error {
	switch op.Kind {
	case lakeschema.OpRepartition:
		return a.cannot("change a table's partitioning")
	case lakeschema.OpSort:
		return a.cannot("set a write order")
	case lakeschema.OpIdentify:
		return a.cannot("change identifier fields")
	}
	return a.cannot("set the table property %s", op.Name)
}

func (a athena) fitLayout(t *lakeschema.Table) error {
	if len(t.Sort) > 0 || len(t.Identifiers) > 0 {
		return a.cannot("declare a write order or identifier fields")
	}
	for _, p := range t.Partition {
		if len(p.Source) > 1 {
			return a.cannot("partition by %s, which is inside a struct", p.Source)
		}
		if err := fitTransform(a.engine, t, p.Source, p.Transform); err != nil {
			return err
		}
	}
	return nil
}

func (a athena) fitSwitch() error {
	return a.cannot("rename a table of plain files, so it cannot give the name to a new declaration")
}

func (a athena) readsAs(held, declared lakeschema.Type) bool { return readsAlike(held, declared) }

func (a athena) readsHollow() bool { return false }

func (a athena) view(held lakeschema.Type) lakeschema.Type { return hiveView(held) }
