package ddl

import (
	"lakeplan/internal/nesting"
	"lakeplan/internal/rowsql"
	"lakeplan/lakeschema"
)

// dialect is what differs between engines. Its methods see only what the shared checks in fit let through.
type dialect interface {
	// opens returns why the engine cannot work on the table at all.
	opens(t *lakeschema.Table) error
	// says reports whether a field of t that is declared by the engine can get this primitive type.
	says(t *lakeschema.Table, primitive lakeschema.Type) bool
	// names returns why a new field cannot have this name.
	names(t *lakeschema.Table, name string, column bool) error
	// keeps says what survives when the engine declares a field at some place.
	keeps(t *lakeschema.Table, at site) kept
	// fitField answers for an operation on one field.
	fitField(t *lakeschema.Table, op lakeschema.Op, reach nesting.Reach) (lakeschema.Op, error)
	// fitTable answers for an operation on the partitioning, order, identifier or properties.
	fitTable(t *lakeschema.Table, op lakeschema.Op) error
	// fitLayout answers for the partitioning and the order of a table that is to be declared.
	fitLayout(t *lakeschema.Table) error
	// fitUpdate answers for a trial or a backfill.
	fitUpdate(t *lakeschema.Table, op lakeschema.Op) error
	// caveat is Engine.Caveat.
	caveat(t *lakeschema.Table, op lakeschema.Op) (fault, remedy string)
	// fitSwitch answers for giving the name of a plain table to another.
	fitSwitch() error
	// readsAs reports whether plain files that hold one primitive read correctly as another.
	readsAs(held, declared lakeschema.Type) bool
	// readsHollow reports whether a struct is told from NULL in files that hold none of its leaves.
	readsHollow() bool
	// view returns the primitive that the engine declares over plain files that hold this one.
	view(held lakeschema.Type) lakeschema.Type

	// settings spells what must come first in a session that works on t.
	settings(t *lakeschema.Table) []string
	// updateSettings spells what must also come before a trial or a backfill.
	updateSettings(t *lakeschema.Table) []string
	// alter spells an operation on the definition of a table that exists.
	alter(t *lakeschema.Table, op lakeschema.Op) ([]string, error)
	// createTable spells one CREATE TABLE.
	createTable(t *lakeschema.Table, how creation) (string, error)
	// create spells all that it takes to make a table.
	create(t *lakeschema.Table, how creation) ([]string, error)
	// redeclare spells an OpRedeclare, and repoint an OpRepoint.
	redeclare(t, staged *lakeschema.Table, keptName string) ([]string, error)
	repoint(t, copied *lakeschema.Table, keptName string) ([]string, error)
	// checkColumns spells queries that raise unless each column has the type that it has in t, or
	// is absent as it is there.
	checkColumns(t *lakeschema.Table, columns []string) ([]string, error)
}

// Each dialect embeds engine, and so has these answers unless it gives its own.

func (e engine) fitUpdate(t *lakeschema.Table, _ lakeschema.Op) error {
	if !t.Can.RowDeletes {
		return e.cannot("update rows in a table of format version %d", t.Version)
	}
	return nil
}

func (e engine) caveat(*lakeschema.Table, lakeschema.Op) (fault, remedy string) { return "", "" }

func (e engine) settings(t *lakeschema.Table) []string { return rowsql.Settings(e.target(t)) }

func (e engine) updateSettings(*lakeschema.Table) []string { return nil }

// site is where in a statement a field is declared.
type site int

const (
	createdColumn site = iota
	addedColumn
	addedField // the last name in the path of an ADD COLUMN
	insideType // a field of a struct that is spelt out
)

// kept is what an engine can say about a field, besides its name and type.
type kept struct {
	comment, notNull, capitals bool
	// structNotNull keeps NOT NULL in the field's structs, outside lists and maps, whatever holds inside a type.
	structNotNull bool
}
