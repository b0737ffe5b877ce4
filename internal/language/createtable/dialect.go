package createtable

import (
	"slices"
	"strings"

	"lakeplan/internal/sqlsyntax"
)

// The values of Table.Dialect.
const (
	spark  = "spark"
	trino  = "trino"
	athena = "athena"
)

type script struct {
	statements []sqlsyntax.Statement
	lexedAs    sqlsyntax.Dialect
}

func parseAs(text string, d sqlsyntax.Dialect) (script, *sqlsyntax.Error) {
	s := script{lexedAs: d}
	for statement := range sqlsyntax.Statements(text, d) {
		if statement.Err != nil {
			return script{}, statement.Err
		}
		s.statements = append(s.statements, statement)
	}
	return s, nil
}

// parseScript parses text by the lexical rules of its dialect. If that is not
// given and no rules fit, the error is that of the rules that got furthest.
func parseScript(text, dialect string) (script, *sqlsyntax.Error) {
	switch dialect {
	case spark:
		return parseAs(text, sqlsyntax.Spark)
	case trino:
		return parseAs(text, sqlsyntax.Trino)
	case athena:
		return parseAs(text, sqlsyntax.Hive)
	}
	best, bestErr := parseAs(text, sqlsyntax.Spark)
	if bestErr == nil && !best.spelledAs(trino) {
		return best, nil
	}
	for _, d := range []sqlsyntax.Dialect{sqlsyntax.Trino, sqlsyntax.Hive} {
		s, err := parseAs(text, d)
		// Hive's rules take any text as a field's name, which must not hide a slip in Spark's.
		if err == nil && (d == sqlsyntax.Trino || bestErr != nil && s.spelledAs(athena)) {
			return s, nil
		}
		if err != nil && bestErr != nil && err.Offset > bestErr.Offset {
			best, bestErr = s, err
		}
	}
	return best, bestErr
}

func (s script) spelledAs(dialect string) bool {
	return slices.ContainsFunc(s.statements, func(statement sqlsyntax.Statement) bool {
		stmt, ok := statement.Stmt.(*sqlsyntax.CreateTable)
		if !ok {
			return false
		}
		found, _ := detect(stmt, s.lexedAs)
		return found == dialect
	})
}

// detect tells a statement's dialect from its spelling, and whether that leaves
// no doubt. Clauses weigh more than types.
func detect(stmt *sqlsyntax.CreateTable, lexedAs sqlsyntax.Dialect) (dialect string, sure bool) {
	has := func(match func(sqlsyntax.Property) bool) bool { return slices.ContainsFunc(stmt.Properties, match) }
	switch {
	case stmt.Using != "":
		return spark, true
	case has(func(p sqlsyntax.Property) bool { return p.Clause == "WITH" }):
		return trino, true
	case has(func(p sqlsyntax.Property) bool { return strings.EqualFold(p.Key, "table_type") }):
		return athena, true
	case anyType(stmt.Columns, sparkOnly):
		return spark, true
	case stmt.External || stmt.StoredAs != "" || stmt.StoredBy != "" || stmt.RowFormat != "":
		return athena, false // Spark takes these clauses too
	case stmt.Location != "" || stmt.PartitionBy != nil || stmt.Properties != nil:
		return spark, false // and Athena these
	case lexedAs == sqlsyntax.Trino || anyType(stmt.Columns, trinoOnly):
		return trino, !anyType(stmt.Columns, notTrino)
	}
	return spark, false
}

func sparkOnly(t *sqlsyntax.Type) bool { return t.Name == "timestamp_ntz" || t.Name == "timestamp_ltz" }

func notTrino(t *sqlsyntax.Type) bool {
	return t.Name == "string" || !t.Parens && (t.Fields != nil || t.Elem != nil)
}

func trinoOnly(t *sqlsyntax.Type) bool {
	switch t.Name {
	case "varbinary", "timestamp with time zone":
		return true
	case "varchar":
		return t.Params == nil
	case "timestamp":
		return t.Params != nil
	}
	return t.Parens
}

func anyType(columns []sqlsyntax.ColumnDef, match func(*sqlsyntax.Type) bool) bool {
	var within func(*sqlsyntax.Type) bool
	within = func(t *sqlsyntax.Type) bool {
		return t != nil && (match(t) || within(t.Key) || within(t.Elem) || anyType(t.Fields, match))
	}
	return slices.ContainsFunc(columns, func(c sqlsyntax.ColumnDef) bool { return within(c.Type) })
}
