package ddl

import (
	"lakeplan/internal/rowsql"
	"lakeplan/lakeschema"
)

// Assignment is the expression with which a writer fills one column. Column is not quoted.
type Assignment struct {
	Column string
	SQL    string
}

func isRowOp(kind lakeschema.OpKind) bool {
	switch kind {
	case lakeschema.OpDualWrite, lakeschema.OpPreflight, lakeschema.OpTrial, lakeschema.OpBackfill,
		lakeschema.OpRewrite, lakeschema.OpVerify, lakeschema.OpProbe:
		return true
	}
	return false
}

func (e engine) target(t *lakeschema.Table) rowsql.Target {
	return rowsql.Target{Engine: e.Name, Version: e.Version, Table: t}
}

func updatesRows(kind lakeschema.OpKind) bool {
	return kind == lakeschema.OpTrial || kind == lakeschema.OpBackfill
}

func fitRows(e engine, d dialect, t *lakeschema.Table, op lakeschema.Op) error {
	switch {
	case !updatesRows(op.Kind):
	case t.Can.PlainFiles:
		return e.cannot("update rows in plain files")
	case t.Can.Frozen != "":
		return e.cannot("update rows in this table: %s", t.Can.Frozen)
	default:
		if err := d.fitUpdate(t, op); err != nil {
			return err
		}
	}
	return rowsql.Fits(e.target(t), op)
}

// WriterExpressions returns what each writer must add for an OpDualWrite.
func WriterExpressions(e lakeschema.Engine, before *lakeschema.Table, op lakeschema.Op) ([]Assignment, error) {
	resolved, err := resolve(e)
	if err != nil {
		return nil, err
	}
	if err := complete(before, op); err != nil {
		return nil, err
	}
	written, err := rowsql.WriterExpressions(resolved.target(before), op)
	var assignments []Assignment
	for _, a := range written {
		assignments = append(assignments, Assignment(a))
	}
	return assignments, err
}
