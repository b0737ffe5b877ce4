package ddl

import (
	"fmt"
	"slices"

	"lakeplan/internal/expr"
	"lakeplan/internal/nesting"
	"lakeplan/internal/sqltext"
	"lakeplan/lakeschema"
)

// Embedded is the name of the engine inside lakeplan. Its plans are carried out by `lakeplan apply`, and have no
// statements. Where SQL is asked of it all the same, as for a desired schema, it spells Spark's.
const Embedded = "embedded"

var embeddedEngine = engine{Engine: lakeschema.Engine{Name: Embedded}, sql: sqltext.Spark}

// fitEmbedded is Engine.Fit. It writes Iceberg's metadata itself, so only the format limits it.
func fitEmbedded(t *lakeschema.Table, op lakeschema.Op) (lakeschema.Op, error) {
	e := embeddedEngine
	if err := complete(t, op); err != nil {
		return op, err
	}
	subject := t
	if t == nil {
		subject = op.Table
	}
	switch format := formatOf(subject); {
	case format != icebergFormat && format != "parquet":
		return op, e.cannot("write to a table of the format %s", format)
	case isRowOp(op.Kind):
		return op, fitEmbeddedRows(t, op)
	case subject.Can.PlainFiles:
		return op, fitEmbeddedFiles(t, op)
	}
	switch op.Kind {
	case lakeschema.OpCreate:
		created := *op.Table
		var err error
		if created.Fields, err = embeddedFields(created.Fields); err != nil {
			return op, err
		}
		op.Table = &created
		return op, fitLevels(e, &created, layoutOf(&created))
	case lakeschema.OpRedeclare, lakeschema.OpRepoint:
		return op, e.cannot("give this table's name to another without losing its history")
	case lakeschema.OpRepartition, lakeschema.OpSort, lakeschema.OpIdentify, lakeschema.OpSetProperty:
		return op, fitLevels(e, t, op)
	}
	return fitEmbeddedField(t, op)
}

func fitEmbeddedField(t *lakeschema.Table, op lakeschema.Op) (lakeschema.Op, error) {
	e := embeddedEngine
	switch f := t.Field(op.Path); {
	case nesting.InKey(t.Fields, op.Path):
		return op, e.cannot("change a map's key in this table")
	case op.Kind == lakeschema.OpComment && isEntry(t, op.Path):
		return op, e.cannot("comment on a list's element or a map's value: the format has no place for it")
	case op.Kind == lakeschema.OpRelax && slices.ContainsFunc(t.Identifiers, within(op.Path)):
		return op, e.cannot("let an identifier field be NULL")
	case op.Kind == lakeschema.OpWiden && !promotes(t, op):
		return op, e.cannot("change %s to %s in place", f.Type, op.Type)
	case op.Kind == lakeschema.OpAdd:
		added, err := embeddedFields([]lakeschema.Field{*op.Field})
		if err != nil {
			return op, err
		}
		if op.Field = &added[0]; op.Field.Null == lakeschema.Required { // the rows that exist have no value
			op.Field.Null = lakeschema.Optional
		}
	}
	return op, nil
}

// embeddedFields returns fields without their defaults, which readers do not agree on, and without the comments
// of elements, keys and values.
func embeddedFields(fields []lakeschema.Field) ([]lakeschema.Field, error) {
	if len(fields) == 0 {
		return nil, embeddedEngine.cannot("declare a table that has no columns")
	}
	fields = lakeschema.Clone(fields)
	for _, f := range lakeschema.Walk(fields) {
		f.Default, f.InitialDefault = "", ""
		switch {
		case f.Type.Kind == lakeschema.Struct && len(f.Type.Fields) == 0:
			return nil, embeddedEngine.cannot("store a struct that has no fields")
		case f.Type.Kind != lakeschema.Struct:
			for i := range f.Type.Fields {
				f.Type.Fields[i].Doc = ""
			}
		}
	}
	return fields, nil
}

// fitEmbeddedFiles allows only a rewrite, as there is no catalog to hold a declaration.
func fitEmbeddedFiles(t *lakeschema.Table, op lakeschema.Op) error {
	switch {
	case t == nil:
		return embeddedEngine.cannot("create a table of plain files, which exists only in a catalog until it has rows")
	case op.Kind == lakeschema.OpRepoint:
		return nil
	case op.Kind != lakeschema.OpCreate:
		return embeddedEngine.cannot("change the schema of plain files without writing them again")
	}
	if _, err := embeddedFields(op.Table.Fields); err != nil {
		return err
	}
	if err := apart(embeddedEngine, t, op.Table); err != nil {
		return err
	}
	return fitFolders(embeddedEngine, op.Table)
}

func fitEmbeddedRows(t *lakeschema.Table, op lakeschema.Op) error {
	if t.Can.PlainFiles && updatesRows(op.Kind) {
		return embeddedEngine.cannot("update rows in plain files")
	}
	for _, c := range op.Conversions {
		if op.Table == nil && nesting.InKey(t.Fields, c.To) {
			return embeddedEngine.cannot("fill %s, which is part of a map's key", c.To)
		}
		if _, known := expr.Reads(c.Value); !known {
			return fmt.Errorf("%s cannot run the SQL in the `using` of %s, which is for other engines", Embedded, c.To)
		}
	}
	return nil
}
