package sqluse

import (
	"slices"
	"strings"

	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
)

// scope holds the names that an expression can see.
type scope struct {
	outer *scope
	// columns are what a bare name and * see, and ranges what a qualified one does.
	columns []column
	ranges  []tableRange
	// aliases are the select list, which a name means if no column has it.
	aliases []column
	// shared marks a scope in which a name that is found may also mean the outer scope's.
	shared bool
}

type tableRange struct {
	name    lakeschema.Path
	columns []column
}

// isCalled reports whether a qualifier means the range. Either may give more of the table's name.
func (t tableRange) isCalled(qualifier sqlsyntax.Name) bool {
	for i := 1; i <= min(len(t.name), len(qualifier)); i++ {
		if !strings.EqualFold(t.name[len(t.name)-i], qualifier[len(qualifier)-i].Name) {
			return false
		}
	}
	return len(t.name) > 0
}

// maxQualifier is the most parts that a table's name is taken to have.
const maxQualifier = 5

// resolve finds a dotted name, or returns nil. It goes on past a table that only may have the name,
// and the result is every value that the name may mean.
func (r *resolver) resolve(name sqlsyntax.Name, sc *scope) *value {
	found := make([]*value, 0, 2)
	try := func(columns []column, name sqlsyntax.Name) bool {
		v, sure := r.column(columns, name[0].Name, r.at(name[0].Pos))
		for _, part := range name[1:] {
			if v != nil {
				var exists bool
				v, exists = r.field(v, part.Name, r.at(name[0].Pos))
				sure = sure && exists
			}
		}
		if v != nil {
			found = append(found, v)
		}
		return v != nil && sure
	}
	for ; sc != nil; sc = sc.outer {
		sure, before := false, len(found)
		for n := min(len(name)-1, maxQualifier); n > 0 && !sure; n-- {
			if !r.spend(len(sc.ranges) / 16) {
				return compute()
			}
			for _, t := range sc.ranges {
				sure = t.isCalled(name[:n]) && try(t.columns, name[n:]) || sure
			}
		}
		if qualified := len(found); !sure {
			if sure = try(sc.columns, name); !sure && qualified > before {
				found = found[:qualified] // t.x is not also a field of some unknown column t
			} else if sure {
				r.doubtName(name, sc)
			}
		}
		if sure && !sc.shared {
			break
		}
		if !sure {
			try(sc.aliases, name)
		}
	}
	if len(found) == 0 {
		return nil
	}
	return oneOf(found...)
}

// pseudoColumns are names that engines supply.
var pseudoColumns = []string{
	"_file", "_pos", "_spec_id", "_deleted", "_metadata", "_row_id", "_last_updated_sequence_number",
	"_change_type", "_change_ordinal", "_commit_snapshot_id", "_commit_version", "_commit_timestamp",
	"grouping__id", "input__file__name", "window", "session_window", "user", "session_user",
	"current_catalog", "current_schema", "current_path", "localtime", "localtimestamp",
}

func (r *resolver) name(name sqlsyntax.Name, sc *scope) *value {
	pos, first := r.at(name[0].Pos), lakeschema.FoldName(name[0].Name)
	if slices.ContainsFunc(name, func(id sqlsyntax.Ident) bool { return hasHole(id.Name) }) {
		if r.comparing && len(name) == 1 && first == Hole {
			return compute()
		}
		return r.fail(pos, "a placeholder stands where it could name any field")
	}
	last := lakeschema.FoldName(name[len(name)-1].Name)
	if v := r.resolve(name, sc); v != nil {
		// Hive reads a name in backquotes as a regular expression.
		if v.kind == source && v.node.open() && strings.ContainsAny(last, "?+*|") {
			return r.fail(pos, "%s may be a pattern for several columns", last)
		}
		return r.mention(v, pos)
	}
	if columns := rangeOf(name, sc); columns != nil {
		return recordOf(r.starAt(columns, pos))
	}
	for _, word := range []string{first, last} {
		if slices.Contains(pseudoColumns, word) || r.variables[word] || strings.HasPrefix(word, "_hoodie_") ||
			strings.HasPrefix(word, "$") && word != "$partition" {
			return compute()
		}
	}
	return r.fail(pos, "%s is not a field of any table in the query", lakeschema.Path(name.Parts()))
}

// rangeOf returns the columns of the nearest table that has this name, or nil.
func rangeOf(qualifier sqlsyntax.Name, sc *scope) []column {
	for ; sc != nil; sc = sc.outer {
		var columns []column
		for _, t := range sc.ranges {
			if t.isCalled(qualifier) {
				columns = append(columns, t.columns...)
			}
		}
		if columns != nil {
			return columns
		}
	}
	return nil
}

// starAt copies columns, and places at pos those that come straight from a table.
func (r *resolver) starAt(columns []column, pos int) []column {
	columns = slices.Clone(r.taken(columns))
	for i, c := range columns {
		if v := c.v; v.kind == source && v.star && v.pos == v.table.pos {
			columns[i].v = v.starred(pos)
		}
	}
	return columns
}

func (r *resolver) star(s *sqlsyntax.Star, sc *scope) []column {
	pos := r.at(s.Pos)
	if !r.spend(1) {
		return []column{{v: compute(), spread: true}}
	}
	if sc == nil {
		sc = &scope{}
	}
	var columns []column
	switch {
	case s.X != nil:
		columns = r.taken(spreadOf(r.expr(s.X, sc), pos))
	case s.Qualifier == nil:
		for sc.outer != nil && sc.ranges == nil { // out of a lambda
			sc = sc.outer
		}
		columns = r.starAt(sc.columns, pos)
	default:
		if columns = r.starAt(rangeOf(s.Qualifier, sc), pos); columns == nil {
			columns = r.taken(spreadOf(r.name(s.Qualifier, sc), pos))
		}
	}
	for _, name := range s.Except {
		// The name must exist, though nothing inside it is read.
		r.name(name, &scope{columns: columns, ranges: sc.ranges})
		if v, _ := r.column(columns, name[0].Name, pos); v == nil && len(name) > 1 {
			name = name[1:]
		}
		columns = r.without(columns, name.Parts(), pos)
	}
	return columns
}

// without removes a column, or a field inside one. Among open columns it stays.
func (r *resolver) without(columns []column, path lakeschema.Path, pos int) []column {
	listed, ghosts, _ := r.expand(columns)
	var kept []column
	for _, c := range listed {
		if !c.spread && strings.EqualFold(c.name, path[0]) {
			if len(path) == 1 {
				continue
			}
			if c.v.shape() == lakeschema.Struct {
				c.v = recordOf(r.without(spreadOf(c.v, pos), path[1:], pos)).given(outlineOf(c.v))
			}
		}
		kept = append(kept, c)
	}
	return append(kept, ghosts...)
}

// rename gives columns the names of an alias list, by position.
func (r *resolver) rename(columns []column, names []sqlsyntax.Ident) []column {
	if len(names) == 0 {
		return columns
	}
	listed, _, exact := r.expand(columns)
	r.hold(listed)
	if !exact || len(names) > len(listed) {
		all := compute(recordOf(listed))
		r.walkColumns(listed, layout)
		listed = slices.Repeat([]column{{v: all}}, len(names))
	}
	for i, name := range names {
		listed[i].name = name.Name
	}
	return listed
}

// ordinal returns the column that ORDER BY 2 or GROUP BY 2 means.
func (r *resolver) ordinal(columns []column, n int) *value {
	listed, _, exact := r.expand(columns)
	if !exact || n < 1 || n > len(listed) {
		return recordOf(listed)
	}
	r.hold(listed[:n])
	return listed[n-1].v
}
