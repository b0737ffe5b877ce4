package ddl

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/rowsql"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
)

// Statements returns the statements that carry out op, without their semicolons. The operation
// must be one that e.Fit returned. The table is nil if op creates it.
func Statements(e lakeschema.Engine, before *lakeschema.Table, op lakeschema.Op) ([]string, error) {
	resolved, err := resolve(e)
	if err != nil {
		return nil, err
	}
	return resolved.forClient(spell(resolved, before, op))
}

func spell(e engine, before *lakeschema.Table, op lakeschema.Op) ([]string, error) {
	err := complete(before, op)
	if err != nil {
		return nil, err
	}
	if before != nil && before.Name == "" || op.Kind == lakeschema.OpCreate && op.Table.Name == "" {
		return nil, errNoName
	}
	if err := e.checkTables(before, op.Table); err != nil {
		return nil, err
	}
	d := e.dialectFor(cmp.Or(before, op.Table))
	if isRowOp(op.Kind) {
		statements, err := rowsql.Statements(e.target(before), op)
		if updatesRows(op.Kind) {
			statements = slices.Concat(d.updateSettings(before), statements)
		}
		return statements, err
	}
	// Fitting again costs little, and no caller can then get a statement that the engine would get wrong.
	if op, err = fit(e, before, op); err != nil {
		return nil, err
	}
	switch op.Kind {
	case lakeschema.OpCreate:
		created := *op.Table
		created.Location = location(created.Location, created.Live || before != nil && before.Live)
		if before == nil {
			return d.create(&created, fresh)
		}
		// A copy may be left from a run that stopped. It will do if it has the right columns.
		statements, err := d.create(&created, staged)
		if err != nil {
			return nil, err
		}
		checks, err := d.checkColumns(&created, columnNames(before, &created))
		return append(statements, checks...), err
	case lakeschema.OpRedeclare, lakeschema.OpRepoint:
		return switchStatements(d, before, op)
	}
	return d.alter(before, op)
}

var errNoName = errors.New("the table has no name to use in SQL; give one with --table")

func switchStatements(d dialect, t *lakeschema.Table, op lakeschema.Op) ([]string, error) {
	if op.Name == "" || op.Kind == lakeschema.OpRepoint && op.Table.Name == "" {
		return nil, fmt.Errorf("the %s operation lacks a table name", op.Kind)
	}
	keptName := tablename.Sibling(t.Name, tablename.Own(op.Name))
	if op.Kind == lakeschema.OpRepoint {
		return d.repoint(t, op.Table, keptName)
	}
	next := redeclared(t, op)
	next.Name = tablename.Sibling(t.Name, tablename.Own(keptName)+"_next")
	next.Location = location(t.Location, t.Live)
	return d.redeclare(t, next, keptName)
}

// CreateTable returns a statement that declares t's columns and partitioning, to serve as its
// desired schema. It leaves out the location and the properties, which belong to one deployment.
func CreateTable(e lakeschema.Engine, t *lakeschema.Table) (string, error) {
	resolved, err := resolve(e)
	if err != nil {
		return "", err
	}
	if t.Name == "" {
		return "", errNoName
	}
	if err := resolved.checkTables(t); err != nil {
		return "", err
	}
	shown := *t
	shown.Location, shown.Properties = "", nil
	shown.Fields = lakeschema.Clone(t.Fields)
	for i := range shown.Fields {
		f := &shown.Fields[i]
		if err := resolved.checkNames([]string{f.Name}); err != nil {
			return "", err
		}
		if !t.Can.PlainFiles {
			f.Type = mapLeaves(f.Type, func(leaf lakeschema.Type) lakeschema.Type {
				if _, err := resolved.sql.Type(leaf); err != nil {
					return resolved.sql.ReadAs(leaf)
				}
				return leaf
			})
		}
	}
	return resolved.dialectFor(t).createTable(&shown, described)
}

// creation says what a CREATE TABLE is for.
type creation int

const (
	fresh     creation = iota // to make a table
	staged                    // to make it unless an earlier run did
	described                 // to be read as a schema
)

func (c creation) ifNotExists() string {
	if c == staged {
		return "IF NOT EXISTS "
	}
	return ""
}

// location returns a folder as an engine takes it. One that was read from this machine's disk gets
// a scheme, since a bare path would mean the cluster's file system.
func location(folder string, local bool) string {
	if local && filepath.IsAbs(folder) {
		return "file:///" + strings.TrimPrefix(filepath.ToSlash(folder), "/")
	}
	return folder
}

// halfway stands between the two renames of a switch.
const halfway = "If the run stops before this statement, the table has no name but all of its files:\n" +
	"run this one alone, or rename the table back."
