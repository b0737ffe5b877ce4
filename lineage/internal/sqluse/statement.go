package sqluse

import (
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
)

func (r *resolver) run(stmt sqlsyntax.Stmt) {
	switch s := stmt.(type) {
	case *sqlsyntax.Query:
		r.into, r.defines, r.view = r.script.Defines, true, r.script.View
		columns := slices.Clone(r.query(s, nil))
		if names := r.script.Columns; len(names) == len(columns) && !slices.ContainsFunc(columns, isSpread) {
			for i, name := range names {
				columns[i].name = name
			}
		}
		if !r.script.RowsOnly {
			r.output(columns)
		}
	case *sqlsyntax.Explain:
		r.run(s.Stmt)
		r.commit = nil
	case *sqlsyntax.Insert:
		r.insert(s)
	case *sqlsyntax.Merge:
		r.merge(s)
	case *sqlsyntax.Update:
		r.with(s.With, nil)
		t, sc := r.target(s.Target)
		r.use(r.expr(s.Where, sc))
		r.assign(t, s.Set, sc)
	case *sqlsyntax.Delete:
		r.with(s.With, nil)
		t, sc := r.target(s.Target)
		r.use(r.expr(s.Where, sc))
		r.write(t, t.root, t.pos).whole = false
	case *sqlsyntax.CreateTable:
		r.createTable(s)
	case *sqlsyntax.CreateView:
		r.createView(s)
	case *sqlsyntax.Use:
		r.commit = func() { r.useSchema(s) }
	case *sqlsyntax.Other:
		r.other(s)
	case *sqlsyntax.MultiInsert:
		for _, insert := range s.Inserts { // a statement has one destination
			part := r.newResolver()
			part.text, part.comments = r.text, r.comments
			part.insert(insert)
			r.keep(part)
		}
	}
}

// target opens the table that a statement changes. Its own reads do not show who queries it.
func (r *resolver) target(ref *sqlsyntax.Table) (*table, *scope) {
	t := r.destination(ref.Name)
	columns := []column{{v: &value{kind: source, star: true, pos: t.pos, table: t, node: t.root}, spread: true}}
	return t, r.aliased(columns, ref.Name.Parts(), ref.Alias, nil)
}

func (r *resolver) destination(name sqlsyntax.Name) *table {
	if view := r.temporary[tempKey(name.Parts())]; view != nil {
		r.views = append(r.views, view)
		r.fail(r.at(name[0].Pos), "it writes through the temporary view %s", name)
	}
	t := r.table(name)
	r.into = t.name
	return t
}

func (r *resolver) write(t *table, n *node, pos int) *read {
	rd := &read{statement: r.statement, table: t, node: n, pos: pos, whole: true, write: true}
	r.reads = append(r.reads, rd)
	return rd
}

// writeField notes a write to a named field, and returns its column. The name may start with the
// table's.
func (r *resolver) writeField(t *table, name sqlsyntax.Name, sc *scope) string {
	pos, path := r.at(name[0].Pos), lakeschema.Path(name.Parts())
	for n := len(name) - 1; n > 0; n-- {
		if rangeOf(name[:n], sc) != nil && (t.root.open() || t.root.find(path[n]) != nil) {
			path = path[n:]
			break
		}
	}
	n := t.root
	for _, part := range path {
		if n = n.find(part); n == nil || hasHole(part) {
			r.fail(pos, "%s is not a field of %s", path, t.name)
			return ""
		}
	}
	r.write(t, n, pos).positional = n.holdsStruct()
	return path[0]
}

func (r *resolver) assign(t *table, set []sqlsyntax.Assignment, sc *scope) {
	for _, a := range set {
		r.output([]column{{name: r.writeField(t, a.Target, sc), v: r.operand(a.Value, sc)}})
	}
}

func (r *resolver) insert(s *sqlsyntax.Insert) {
	r.with(s.With, nil)
	// Rows of constants name no field, whatever their placeholders hold.
	if rows, ok := s.Query.Body.(*sqlsyntax.Values); ok && s.Query.With == nil {
		r.comparing = true
		columns, _ := r.body(rows, nil)
		r.comparing = false
		r.insertColumns(s, columns)
		return
	}
	r.insertColumns(s, r.query(s.Query, nil))
}

func (r *resolver) insertColumns(s *sqlsyntax.Insert, columns []column) {
	if s.Table == nil {
		if matches := r.catalog.targets.ByLocation(s.Directory); matches != nil {
			t := r.catalog.table(nil, matches, r.at(s.Pos))
			r.write(t, t.root, t.pos)
		}
		r.output(columns)
		return
	}
	t, sc := r.target(&sqlsyntax.Table{Name: s.Table})
	r.use(r.expr(s.ReplaceWhere, sc))
	for _, p := range s.Partition {
		r.writeField(t, p.Target, nil)
	}
	if !s.ByName {
		r.fill(t, s.Columns, columns, len(s.Partition) > 0)
		return
	}
	listed, _, _ := r.expand(columns)
	for _, c := range listed {
		if n := t.root.find(c.name); !c.spread && n != nil {
			r.write(t, n, t.pos).positional = n.holdsStruct()
		} else {
			r.write(t, t.root, t.pos).star = true
		}
	}
	r.output(columns)
}

// fill writes columns by position, to the named fields or to all.
func (r *resolver) fill(t *table, fields []sqlsyntax.Name, columns []column, partitioned bool) {
	var names []string
	for _, field := range fields {
		names = append(names, r.writeField(t, field, nil))
	}
	if fields == nil {
		r.write(t, t.root, t.pos).positional = true
		for _, n := range t.root.fields {
			names = append(names, n.path.Last())
		}
	}
	listed, _, exact := r.expand(columns)
	if !exact || len(listed) != len(names) || partitioned && fields == nil {
		listed, names = slices.Clone(columns), make([]string, len(columns))
	}
	for i := range listed {
		listed[i].name = names[i]
	}
	r.output(listed)
}

// evolves matches a MERGE whose star also takes the columns that its target lacks.
var evolves = input.Pattern(`(?i)\bwith\s+schema\s+evolution\b`)

func (r *resolver) merge(s *sqlsyntax.Merge) {
	r.with(s.With, nil)
	from := r.relation(s.Source, nil, nil)
	t, onto := r.target(s.Target)
	both := &scope{columns: slices.Concat(onto.columns, from.columns), ranges: slices.Concat(onto.ranges, from.ranges)}
	r.use(r.expr(s.On, both))
	for _, clause := range s.Clauses {
		sc := both
		if clause.BySource {
			sc = onto
		} else if !clause.Matched {
			sc = &scope{outer: onto, columns: from.columns, ranges: from.ranges}
		}
		r.use(r.expr(clause.Cond, sc))
		pos := r.at(clause.Pos)
		switch {
		case clause.Star: // the source must have every column of the target
			rd := r.write(t, t.root, pos)
			rd.star, rd.positional = true, true
			listed, _, _ := r.expand(r.starAt(from.columns, pos))
			if !evolves().MatchString(r.source) {
				if t.unsure {
					r.doubtBeside(t, recordOf(listed))
				}
				listed = slices.DeleteFunc(listed, func(c column) bool { return !c.spread && t.root.find(c.name) == nil })
			}
			r.output(listed)
		case clause.Action == "DELETE":
			r.write(t, t.root, pos).whole = false
		case clause.Action == "INSERT":
			fields := slices.Clone(clause.Columns)
			for i, field := range fields {
				if len(field) > 1 && rangeOf(field[:1], onto) != nil {
					fields[i] = field[1:]
				}
			}
			r.fill(t, fields, r.arguments(clause.Values, sc), false)
		default:
			r.assign(t, clause.Set, &scope{columns: sc.columns, ranges: sc.ranges})
		}
	}
}

// foreignTable matches the options with which a connector, such as JDBC, is given its source.
var foreignTable = input.Pattern(`(?is)\b(?:options|with)\s*\(.*\b(?:query|dbtable|table|table-name)['"]?\s*=?\s*['"]`)

func (r *resolver) createTable(s *sqlsyntax.CreateTable) {
	var columns []column
	switch {
	case s.Query != nil:
		var names []sqlsyntax.Ident
		for _, c := range s.Columns {
			names = append(names, c.Name)
		}
		columns = r.rename(r.query(s.Query, nil), names)
	case s.Like != nil:
		columns = r.tableColumns(&sqlsyntax.Table{Name: s.Like})
	default:
		// A table's own definition is no use of it, but another table over its files is.
		if foreignTable().MatchString(r.source) {
			r.doubt(s.Span, "it declares "+s.Name.String()+" over a query or a table, in its options", inStrings)
		} else {
			r.doubt(s.Span, "it declares "+s.Name.String()+" over the table's files", inLocations)
		}
		_, r.doubts[len(r.doubts)-1].spared = r.catalog.lookup(r.qualify(s.Name.Parts()))
		return
	}
	t := r.table(s.Name)
	r.write(t, t.root, t.pos)
	r.into, r.defines = t.name, true
	r.output(columns)
}

func (r *resolver) createView(s *sqlsyntax.CreateView) {
	name := lakeschema.Path(s.Name.Parts())
	if s.Query == nil {
		r.doubt(s.Span, "it declares "+s.Name.String()+" over the table's files", inStrings)
		return
	}
	columns := r.rename(r.query(s.Query, nil), s.Columns)
	if !s.Temporary || hasHole(name.Last()) {
		r.into, _ = r.catalog.lookup(r.qualify(name))
		r.defines, r.view = true, true
		r.output(columns)
		return
	}
	if s.Global {
		name = lakeschema.Path{"global_temp", name.Last()}
	}
	r.commit = func() {
		if old := r.temporary[tempKey(name)]; old != nil {
			old.replaced = true
		}
		view := &tempView{session: r.session, name: name, columns: columns, private: columns}
		r.temporary[tempKey(name)], r.defined = view, append(r.defined, view)
	}
}

// other handles the statements that hold no query. Most touch no field.
func (r *resolver) other(s *sqlsyntax.Other) {
	words := make([]string, len(s.Tokens))
	for i, t := range s.Tokens {
		words[i] = lakeschema.FoldName(t.Value())
	}
	switch s.Keyword {
	case "DROP":
		if len(words) > 2 && words[1] == "view" && words[len(words)-2] != "." {
			r.commit = func() {
				if view := r.temporary[words[len(words)-1]]; view != nil {
					view.dropped = true
				}
				delete(r.temporary, words[len(words)-1])
			}
		}
	case "DECLARE":
		for _, word := range words[1:] {
			if word != "or" && word != "replace" && word != "variable" && word != "var" {
				r.variables[word] = true
				break
			}
		}
		r.doubt(s.Span, "it stands in a variable, which may be run or used as a name", inStrings)
	case "SET":
		if len(words) > 1 && (words[1] == "search_path" || words[1] == "schema") {
			r.commit = func() { r.defaults = defaults{} }
		}
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "select ") }) {
			r.doubt(s.Span, "it stands in a variable, which may be run or used as a name", inStrings)
		}
	case "ALTER", "CREATE":
		if text := strings.Join(words, " "); strings.Contains(text, " check (") || strings.Contains(text, " row filter ") ||
			s.Keyword == "CREATE" && slices.Contains(words[:min(len(words), 3)], "index") {
			r.doubt(s.Span, "a constraint, index or row filter names the field", anywhere)
			r.doubts[len(r.doubts)-1].words = r.source
		}
	case "COPY", "LOAD":
		r.doubt(s.Span, s.Keyword+" writes fields that its files decide", anywhere)
	case "CALL":
		if !slices.Contains(words, "system") || slices.Contains(words, "create_changelog_view") {
			r.doubt(s.Span, "it is passed to a procedure", anywhere)
			break
		}
		fallthrough
	case "ANALYZE", "OPTIMIZE":
		r.doubt(s.Span, s.Keyword+" names the table and the field", anywhere)
		r.doubts[len(r.doubts)-1].words = r.source
	}
}
