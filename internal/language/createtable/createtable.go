// Package createtable reads tables from CREATE TABLE statements, as Spark, Trino
// and Athena or Hive print them, and reads types written as text.
package createtable

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
)

// The rules of the findings that Parse attaches to a table.
const (
	// RuleDialectGuessed says that the meaning of a bare TIMESTAMP rests on a guess.
	RuleDialectGuessed = "dialect-guessed"
	// RuleClauseIgnored says that a column has a clause that plans do not carry.
	RuleClauseIgnored = "clause-ignored"
)

// The trees of all a file's statements are in memory together, and in up to three dialects.
const (
	maxSize    = 4 << 20
	maxEntries = 500_000
	signs      = ",;(<"
)

// Parse returns the tables that text declares, in order; there is at least one.
// file is used only in positions. dialect is "spark", "trino", "athena" or
// "hive", or "" to tell it from each statement's spelling. Errors are
// *lakeschema.InputError.
//
// The text may hold other statements, if they change no table's columns, and
// the frame that an SQL client prints around SHOW CREATE TABLE. USE qualifies
// the names of one part that follow it.
func Parse(file, text string, dialect string) ([]*lakeschema.Table, error) {
	dialect = strings.ToLower(dialect)
	if dialect == "hive" {
		dialect = athena
	}
	if !slices.Contains([]string{"", spark, trino, athena}, dialect) {
		return nil, &lakeschema.InputError{
			Pos:     lakeschema.Position{File: file},
			Problem: fmt.Sprintf("unknown SQL dialect %q", dialect),
			Remedy:  "use spark, trino, athena or hive",
		}
	}
	switch {
	case len(text) > maxSize:
		return nil, input.TooLarge(file, maxSize)
	case input.CountSigns(text, signs) > maxEntries:
		return nil, input.TooManyEntries(file, signs, maxEntries)
	}
	s, syntaxErr := parseScript(text, dialect)
	if syntaxErr != nil {
		if bare := unframe(text); bare != text {
			text = bare
			s, syntaxErr = parseScript(text, dialect)
		}
	}
	r := reader{file: file, text: text, lines: input.NewLines(file, text)}
	if syntaxErr != nil {
		return nil, r.errorAt(syntaxErr.Offset, syntaxErr.Message, syntaxRemedy(text, syntaxErr))
	}
	return r.tables(s, dialect)
}

// ParseType reads a type as contracts and intents write it. Iceberg's, Spark's
// and Trino's names are all accepted; a bare timestamp is Iceberg's, which has no
// zone. Errors are *lakeschema.InputError without a position, since only the
// caller knows where the text stands.
func ParseType(text string) (lakeschema.Type, error) {
	node, err := sqlsyntax.ParseType(text, sqlsyntax.Spark)
	if err != nil {
		return lakeschema.Type{}, typeSyntaxError(text, err)
	}
	r := reader{text: text}
	return r.dataType(node)
}

// reader turns syntax into the vocabulary.
type reader struct {
	file, text string
	lines      *input.Lines // nil for a type on its own
	dialect    string       // "" for a type on its own

	catalog, namespace []string // set by USE

	path          lakeschema.Path // of the field at hand
	bareTimestamp *lakeschema.Finding
	findings      []lakeschema.Finding
}

func (r *reader) position(offset int) lakeschema.Position {
	if r.lines == nil {
		return lakeschema.Position{}
	}
	return r.lines.Position(offset)
}

func (r *reader) errorAt(offset int, problem, remedy string) error {
	if len(r.path) > 0 {
		problem = r.path.String() + ": " + problem
	}
	return &lakeschema.InputError{Pos: r.position(offset), Problem: problem, Remedy: remedy}
}

func (r *reader) source(n sqlsyntax.Node) string {
	span := n.Extent()
	return r.text[span.Pos:span.End]
}

func (r reader) tables(s script, dialect string) ([]*lakeschema.Table, error) {
	var tables []*lakeschema.Table
	declared := map[string]int{}
	for _, statement := range s.statements {
		switch stmt := statement.Stmt.(type) {
		case *sqlsyntax.Other:
			if err := r.passOver(stmt); err != nil {
				return nil, err
			}
		case *sqlsyntax.Use:
			r.use(stmt)
		case *sqlsyntax.CreateTable:
			one, sure := r, true
			if one.dialect = dialect; dialect == "" {
				one.dialect, sure = detect(stmt, s.lexedAs)
			}
			t, err := one.table(stmt, sure)
			if err != nil {
				return nil, err
			}
			key := lakeschema.FoldName(t.Name)
			if line, ok := declared[key]; ok {
				return nil, r.errorAt(stmt.Pos, fmt.Sprintf("table %s is already declared on line %d", t.Name, line), "keep one declaration")
			}
			declared[key] = t.Pos.Line
			tables = append(tables, t)
		}
	}
	if len(tables) == 0 {
		return nil, &lakeschema.InputError{
			Pos:     lakeschema.Position{File: r.file},
			Problem: "no CREATE TABLE statement",
			Remedy:  "put the output of SHOW CREATE TABLE in this file",
		}
	}
	return tables, nil
}

func (r *reader) table(stmt *sqlsyntax.CreateTable, dialectSure bool) (*lakeschema.Table, error) {
	t := &lakeschema.Table{Name: r.tableName(stmt.Name), Pos: r.position(stmt.Pos), Dialect: r.dialect}
	const remedy = "list its columns, as SHOW CREATE TABLE prints them"
	switch {
	case stmt.Query != nil:
		return nil, r.errorAt(stmt.Query.Pos, t.Name+" takes its columns from a query", remedy)
	case stmt.Like != nil:
		return nil, r.errorAt(stmt.Like[0].Pos, t.Name+" takes its columns from "+stmt.Like.String(), remedy)
	case len(stmt.Columns) == 0:
		return nil, r.errorAt(stmt.Pos, t.Name+" has no columns", remedy)
	}
	columns := slices.Clone(stmt.Columns)
	for _, item := range stmt.PartitionBy {
		if item.Column != nil {
			columns = append(columns, *item.Column)
		}
	}
	var err error
	if t.Fields, err = r.fields(columns); err != nil {
		return nil, err
	}
	if r.dialect != athena { // Hive and Athena never print NOT NULL, so its absence says nothing
		for i := range t.Fields {
			t.Fields[i].Null = cmp.Or(t.Fields[i].Null, lakeschema.Optional)
		}
	}
	if err := r.storage(stmt, t); err != nil {
		return nil, err
	}
	if err := r.partitioning(stmt, t); err != nil {
		return nil, err
	}
	leaveOutOwnColumns(t)
	r.bind(stmt, t)
	if t.Findings = r.findings; !dialectSure && r.bareTimestamp != nil {
		t.Findings = append(t.Findings, *r.bareTimestamp)
	}
	return t, nil
}

func (r *reader) tableName(name sqlsyntax.Name) string {
	parts := name.Parts()
	if r.dialect == athena && len(parts) == 1 { // Hive prints `db.table` in one pair of quotes
		parts = strings.Split(parts[0], ".")
	}
	if len(parts) == 1 && r.namespace != nil {
		parts = slices.Concat(r.catalog, r.namespace, parts)
	}
	return lakeschema.Path(parts).String()
}

func (r *reader) use(stmt *sqlsyntax.Use) {
	switch parts := stmt.Name.Parts(); {
	case stmt.Catalog:
		r.catalog, r.namespace = parts, nil
	case len(parts) > 1:
		r.catalog, r.namespace = parts[:1], parts[1:]
	default:
		r.namespace = parts
	}
}
