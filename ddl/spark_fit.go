package ddl

import (
	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// spark is Spark SQL. On Iceberg it needs Iceberg's SQL extensions.
type spark struct{ engine }

func (s spark) opens(t *lakeschema.Table) error {
	if t.Can.PlainFiles {
		return nil
	}
	if t.Version > 3 || t.Version == 3 && s.release < 305 {
		return s.cannot("work on format version %d", t.Version)
	}
	// Spark converts the whole schema when it loads a table, whichever columns a statement names.
	path, kind := findKind(t.Fields, func(kind lakeschema.Kind) bool {
		switch kind {
		case lakeschema.Time, lakeschema.TimestampNS, lakeschema.TimestampTZNS, lakeschema.Geometry, lakeschema.Geography:
			return true
		case lakeschema.Variant, lakeschema.Unknown:
			return s.release < 400
		}
		return false
	})
	if path != nil {
		return s.cannot("open a table that has the type %s (%s)", kind, path)
	}
	return nil
}

func (s spark) says(t *lakeschema.Table, typ lakeschema.Type) bool {
	switch typ.Kind {
	case lakeschema.Boolean, lakeschema.Byte, lakeschema.Short, lakeschema.Int, lakeschema.Long, lakeschema.Float,
		lakeschema.Double, lakeschema.Date, lakeschema.TimestampTZ, lakeschema.String, lakeschema.Char,
		lakeschema.Varchar, lakeschema.Binary:
		return true
	case lakeschema.Decimal:
		return typ.Precision <= 38
	case lakeschema.Timestamp:
		return s.release >= 304
	case lakeschema.Variant:
		return s.release >= 400
	}
	return false
}

func (s spark) names(*lakeschema.Table, string, bool) error { return nil }

func (s spark) keeps(t *lakeschema.Table, at site) kept {
	return kept{comment: true, capitals: true, notNull: t.Can.Nullability && (at == createdColumn || at == insideType)}
}

func (s spark) fitField(t *lakeschema.Table, op lakeschema.Op, _ nesting.Reach) (lakeschema.Op, error) {
	switch {
	case t.Can.PlainFiles && op.Kind != lakeschema.OpAdd && op.Kind != lakeschema.OpComment:
		return op, s.cannot("%s a column of a table of plain files", verbs[op.Kind])
	case op.Kind == lakeschema.OpWiden && !promotes(t, op):
		return op, s.cannot("change %s to %s in place", t.Field(op.Path).Type, op.Type)
	case op.Kind == lakeschema.OpComment && isEntry(t, op.Path):
		return op, s.cannot("comment on a list's element or a map's value")
	}
	return op, nil
}

func (s spark) fitTable(t *lakeschema.Table, op lakeschema.Op) error {
	return fitLevels(s.engine, t, op)
}

func (s spark) fitLayout(t *lakeschema.Table) error { return s.fitTable(t, layoutOf(t)) }

// fitUpdate needs no row deletes, since Spark can rewrite whole files.
func (s spark) fitUpdate(*lakeschema.Table, lakeschema.Op) error { return nil }

func (s spark) fitSwitch() error { return nil }

func (s spark) readsAs(held, declared lakeschema.Type) bool {
	switch {
	case readsAlike(held, declared):
		return true
	case held.Kind == lakeschema.Uint64:
		return declared.Equal(lakeschema.DecimalOf(20, 0))
	case widerInteger(held, declared):
		// Before 4.0 a reader could not leave Parquet's physical type, which is INT32 for all but long.
		return s.release >= 400 || declared.Kind != lakeschema.Long || held.Kind == lakeschema.Uint32
	case s.release < 400:
		return widerDecimal(held, declared) && held.Scale == declared.Scale && decimalBytes(held) == decimalBytes(declared)
	}
	return widerDecimal(held, declared) || held.Kind == lakeschema.Float && declared.Kind == lakeschema.Double
}

// decimalBytes is the size of the integer in which Spark holds a decimal.
func decimalBytes(typ lakeschema.Type) int {
	switch {
	case typ.Precision <= 9:
		return 4
	case typ.Precision <= 18:
		return 8
	}
	return 16
}

func (s spark) readsHollow() bool { return s.release >= 401 }

func (s spark) view(held lakeschema.Type) lakeschema.Type {
	if held.Kind == lakeschema.Char || held.Kind == lakeschema.Varchar || held.Kind == lakeschema.UUID {
		return held // ReadAs would drop a length, and only Iceberg's reader makes a string of a uuid
	}
	return s.sql.ReadAs(held)
}
