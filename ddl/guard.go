package ddl

import (
	"fmt"
	"slices"

	"lakeplan/internal/rowsql"
	"lakeplan/lakeschema"
)

// Guard returns the statements that begin a phase: the session's settings, a check on names and
// types, and the conditions on rows. Each check raises an error outside the starting state. A
// table that does not exist yet, and so is nil, needs none: creating it twice fails.
func Guard(e lakeschema.Engine, start *lakeschema.Table, g lakeschema.Guard) ([]string, error) {
	resolved, err := resolve(e)
	if err != nil || start == nil {
		return nil, err
	}
	columns, conditions, err := guardChecks(resolved, start, g)
	if err != nil {
		return nil, err
	}
	return resolved.forClient(slices.Concat(resolved.dialectFor(start).settings(start), columns, conditions), nil)
}

func guardChecks(e engine, start *lakeschema.Table, g lakeschema.Guard) (columns, conditions []string, err error) {
	if start.Name == "" {
		return nil, nil, errNoName
	}
	if err := e.checkTables(start); err != nil {
		return nil, nil, err
	}
	if len(g.Columns) > 0 {
		if columns, err = e.dialectFor(start).checkColumns(start, g.Columns); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", start.Name, err)
		}
	}
	for _, c := range g.Conditions {
		statements, err := rowsql.Condition(e.target(start), c)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", start.Name, err)
		}
		conditions = append(conditions, statements...)
	}
	return columns, conditions, nil
}

// expected parts names into the columns that t has and the names that it lacks, each once.
func expected(t *lakeschema.Table, names []string) (present []lakeschema.Field, absent []string) {
	columns := make(map[string]*lakeschema.Field, len(t.Fields))
	for i := range t.Fields {
		columns[lakeschema.FoldName(t.Fields[i].Name)] = &t.Fields[i]
	}
	seen := map[string]bool{}
	for _, name := range names {
		folded := lakeschema.FoldName(name)
		switch f := columns[folded]; {
		case seen[folded]:
		case f != nil:
			present = append(present, *f)
		default:
			absent = append(absent, name)
		}
		seen[folded] = true
	}
	return present, absent
}

// columnNames returns the names of the columns of all the tables.
func columnNames(tables ...*lakeschema.Table) []string {
	var names []string
	for _, t := range tables {
		names = append(names, mapped(t.Fields, func(f lakeschema.Field) string { return f.Name })...)
	}
	return names
}

// notStarting begins a guard's message. The columns at fault and planAgain follow.
func notStarting(t *lakeschema.Table) string {
	return fmt.Sprintf("lakeplan: %s is not in the state that this phase starts from: ", t.Name)
}

const planAgain = ". It may have run already, or the table has changed; plan again."

func rowsDiffer(t, next *lakeschema.Table, sameFiles bool) string {
	if sameFiles {
		return fmt.Sprintf("lakeplan: %s does not read the same files and rows as %s. Pause writers, give it the same "+
			"partitions (those with a location of their own are not found by themselves) and run this again, or plan again.",
			next.Name, t.Name)
	}
	return fmt.Sprintf("lakeplan: %s does not have as many rows as %s. Pause writers and rewrite again, or plan again.",
		next.Name, t.Name)
}

// unequalParts spells a subquery for the values of part that t and next have in different numbers of rows.
func (e engine) unequalParts(t, next *lakeschema.Table, part string) string {
	return fmt.Sprintf(`(
  SELECT part FROM (
    SELECT %[1]s AS part, 1 AS n FROM %[2]s
    UNION ALL
    SELECT %[1]s, -1 FROM %[3]s)
  GROUP BY part HAVING sum(n) <> 0)`, part, e.sql.Table(t.Name), e.sql.Table(next.Name))
}
