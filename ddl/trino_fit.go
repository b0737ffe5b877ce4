package ddl

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// trino is Trino with its Iceberg connector, or its Hive connector for plain files.
type trino struct{ engine }

// never is later than any release.
const never release = 1 << 30

// trinoSince holds the first release that does each operation to a column, and inside a struct, a
// list and a map's value. Where the release notes do not tell, it is the first that was seen to.
var trinoSince = map[lakeschema.OpKind]struct{ column, inStruct, inList, inMap release }{
	lakeschema.OpAdd:     {0, 422, 451, never},
	lakeschema.OpDrop:    {0, 409, 451, never},
	lakeschema.OpRename:  {0, 423, never, never},
	lakeschema.OpWiden:   {423, 423, 466, 466},
	lakeschema.OpMove:    {never, never, never, never},
	lakeschema.OpRelax:   {438, never, never, never},
	lakeschema.OpComment: {0, never, never, never},
}

func (tr trino) opens(t *lakeschema.Table) error {
	if !t.Can.PlainFiles && t.Version > 2 {
		return tr.cannot("work on format version %d", t.Version)
	}
	return nil
}

func (tr trino) says(t *lakeschema.Table, typ lakeschema.Type) bool {
	switch typ.Kind {
	case lakeschema.Boolean, lakeschema.Int, lakeschema.Long, lakeschema.Float, lakeschema.Double, lakeschema.Date,
		lakeschema.Timestamp, lakeschema.String, lakeschema.Varchar, lakeschema.Binary:
		return true
	case lakeschema.Decimal:
		return typ.Precision <= 38
	case lakeschema.Byte, lakeschema.Short, lakeschema.Char:
		return t.Can.PlainFiles
	case lakeschema.TimestampTZ, lakeschema.Time, lakeschema.UUID:
		return !t.Can.PlainFiles
	}
	return false
}

func (tr trino) names(t *lakeschema.Table, name string, column bool) error {
	if t.Can.PlainFiles && column && (strings.Contains(name, ",") || strings.TrimSpace(name) != name) {
		return tr.cannot("give a column of plain files the name %q", name)
	}
	if !column && !hiveName.MatchString(name) && !takesAnyName(t) {
		return tr.cannot("give a nested field the name %q: a Hive metastore takes only letters, digits, spaces and _ . $", name)
	}
	return nil
}

// hiveName matches what may stand as a field's name in the type that Trino gives a metastore, also
// for an Iceberg table.
var hiveName = regexp.MustCompile(`^[\pL\p{Nd}_. $]+$`)

// takesAnyName reports whether t shows that its catalog is not bound by hiveName.
func takesAnyName(t *lakeschema.Table) bool {
	if !t.Live || t.Can.PlainFiles {
		return false
	}
	for path, f := range lakeschema.Walk(t.Fields) {
		if len(path) > 1 && !hiveName.MatchString(f.Name) {
			return true
		}
	}
	return false
}

func (tr trino) keeps(t *lakeschema.Table, at site) kept {
	return kept{
		comment:  at == createdColumn || at == addedColumn,
		notNull:  at == createdColumn && t.Can.Nullability,
		capitals: at == insideType && !t.Can.PlainFiles,
	}
}

func (tr trino) fitField(t *lakeschema.Table, op lakeschema.Op, reach nesting.Reach) (lakeschema.Op, error) {
	if t.Can.PlainFiles {
		return op, tr.fitPlainColumn(t, op)
	}
	since := trinoSince[op.Kind]
	switch {
	case tr.release < since.column:
		return op, tr.cannot("%s a field", verbs[op.Kind])
	case reach&nesting.InMapKey != 0, reach&nesting.InMapValue != 0 && tr.release < since.inMap:
		return op, tr.cannot("%s a field inside a map", verbs[op.Kind])
	case reach&nesting.InList != 0 && tr.release < since.inList:
		return op, tr.cannot("%s a field inside a list", verbs[op.Kind])
	case isEntry(t, op.Path):
		return op, tr.cannot("%s a list's element or a map's value as a whole", verbs[op.Kind])
	case reach != 0 && tr.release < since.inStruct:
		return op, tr.cannot("%s a field inside a struct", verbs[op.Kind])
	case op.Kind == lakeschema.OpAdd && op.Place != nil && reach != 0:
		return op, tr.cannot("choose the position of a field inside %s", container(reach))
	case op.Kind == lakeschema.OpAdd && op.Place != nil && tr.release < 469:
		return op, tr.cannot("choose the position of a new column")
	case op.Kind == lakeschema.OpWiden && !promotes(t, op):
		return op, tr.cannot("change %s to %s in place", t.Field(op.Path).Type, op.Type)
	case op.Kind == lakeschema.OpWiden && tr.breaksFilters(t, op, reach):
		return op, tr.cannot("filter old files by a field that was widened in place from %s", t.Field(op.Path).Type)
	case op.Kind == lakeschema.OpDrop && len(t.History.OldPartitionSources) > 0:
		if f := t.Field(op.Path); f != nil && holdsID(*f, t.History.OldPartitionSources) {
			return op, tr.cannot("drop a field that an earlier partitioning used")
		}
	case op.Kind == lakeschema.OpRename:
		if lakeschema.SameName(op.Name, op.Path.Last()) {
			return op, tr.cannot("change only the letter case of a name")
		}
		op.Name = strings.ToLower(op.Name)
	}
	return op, nil
}

// breaksFilters reports whether queries that filter on a field would fail once it is widened, because
// they read old statistics as the new type. No filter reaches a file from inside a list or a map.
func (tr trino) breaksFilters(t *lakeschema.Table, op lakeschema.Op, reach nesting.Reach) bool {
	const shortDecimal = 18 // the most digits that Trino holds in a long
	f := t.Field(op.Path)
	pushed := reach == 0 || reach == nesting.InStruct && tr.release > 434
	switch {
	case f == nil || t.Data.Empty:
		return false
	case f.Type.Kind == lakeschema.Float: // until the files are rewritten
		return pushed
	case f.Type.Kind == lakeschema.Decimal:
		return pushed && tr.release < 476 && f.Type.Precision <= shortDecimal && op.Type.Precision > shortDecimal
	}
	// Until the next commit: trinodb/trino#29802, which was still open in 481.
	return f.Type.Kind == lakeschema.Int && reach == 0 && tr.release > 434
}

func holdsID(f lakeschema.Field, ids []int) bool {
	return slices.Contains(ids, f.ID) || slices.ContainsFunc(f.Type.Fields, func(child lakeschema.Field) bool { return holdsID(child, ids) })
}

func (tr trino) fitPlainColumn(t *lakeschema.Table, op lakeschema.Op) error {
	switch {
	case op.Kind == lakeschema.OpAdd, op.Kind == lakeschema.OpComment:
		return nil
	case op.Kind != lakeschema.OpDrop:
		return tr.cannot("%s a column of a table of plain files", verbs[op.Kind])
	case isPartitionSource(t, op.Path) || len(t.Fields)-len(t.Partition) < 2:
		return tr.cannot("drop a partition column, or the only column that the files hold")
	}
	return nil
}

func (tr trino) fitTable(t *lakeschema.Table, op lakeschema.Op) error {
	switch {
	case op.Kind == lakeschema.OpIdentify:
		return tr.cannot("change identifier fields")
	case op.Kind == lakeschema.OpSetProperty && (t.Can.PlainFiles || op.Name != formatVersion || op.Value != "2"):
		return tr.cannot("set the table property %s to %s", op.Name, op.Value)
	case (op.Kind == lakeschema.OpSort || len(op.Sort) > 0) && tr.release < 409:
		return tr.cannot("set a write order")
	}
	for _, p := range op.Partition {
		if err := fitTransform(tr.engine, t, p.Source, p.Transform); err != nil {
			return err
		}
		if len(p.Source) > 1 && tr.release < 451 {
			return tr.cannot("partition by %s, which is inside a struct", p.Source)
		}
	}
	for _, f := range op.Sort {
		if err := fitTransform(tr.engine, t, f.Source, f.Transform); err != nil {
			return err
		}
		if f.Transform != lakeschema.Identity {
			return tr.cannot("sort by a transform")
		}
		if len(f.Source) > 1 && tr.release < 434 {
			return tr.cannot("sort by %s, which is inside a struct", f.Source)
		}
	}
	return nil
}

func (tr trino) fitLayout(t *lakeschema.Table) error {
	if len(t.Identifiers) > 0 {
		return tr.cannot("declare identifier fields")
	}
	return tr.fitTable(t, layoutOf(t))
}

func (tr trino) fitSwitch() error { return nil }

func (tr trino) readsAs(held, declared lakeschema.Type) bool {
	switch held.Kind {
	case lakeschema.Uint32, lakeschema.Uint64:
		return false // the top bit is read as a sign
	}
	// A scan also reads float as double, and a decimal at a larger scale. But a filter then misreads the
	// files' statistics: it fails on the first, and silently finds no rows of the second.
	return readsAlike(held, declared) || widerInteger(held, declared) || widerDecimal(held, declared) && held.Scale == declared.Scale
}

func (tr trino) readsHollow() bool { return false }

func (tr trino) view(held lakeschema.Type) lakeschema.Type { return hiveView(held) }

// caveat warns of trinodb/trino#20065, mended in December 2023: in a file with deleted rows, the
// reader can fail on an empty list or map whose entries are nested. Any UPDATE can leave such a file.
func (tr trino) caveat(t *lakeschema.Table, op lakeschema.Op) (fault, remedy string) {
	if op.Kind != lakeschema.OpBackfill || tr.release >= 437 {
		return "", ""
	}
	for path, f := range lakeschema.Walk(t.Fields) {
		if f.Type.Nested() && isEntry(t, path) {
			return fmt.Sprintf("after the backfill, %s may fail to read %s with \"Invalid position\"; the files are sound", tr.engine, path.Parent()),
				"Backfill with Spark or a newer Trino. If it has happened, compact the table with one of those."
		}
	}
	return "", ""
}
