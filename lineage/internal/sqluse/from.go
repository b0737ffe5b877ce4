package sqluse

import (
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/gather"
)

// relation returns a new scope with the columns of rel. Only a lateral relation sees left.
func (r *resolver) relation(rel sqlsyntax.Relation, outer, left *scope) *scope {
	switch rel := rel.(type) {
	case nil:
		return &scope{outer: outer, ranges: []tableRange{}}
	case *sqlsyntax.Table:
		r.use(r.operand(rel.AsOf, outer))
		return r.aliased(r.tableColumns(rel), rel.Name.Parts(), rel.Alias, outer)
	case *sqlsyntax.Derived:
		if !rel.Lateral {
			left = outer
		}
		columns, in := r.queryAndInput(rel.Query, left)
		if s, ok := rel.Query.Body.(*sqlsyntax.Select); ok && rel.Piped {
			if _, keeps := s.Items[0].X.(*sqlsyntax.Star); keeps {
				return &scope{outer: outer, columns: slices.Clip(columns), ranges: slices.Clip(in.ranges)}
			}
		}
		return r.aliased(columns, nil, rel.Alias, outer)
	case *sqlsyntax.TableFunc:
		columns := r.generate(rel.Call, rel.Alias.Columns, rel.Ordinality, &scope{outer: left})
		return r.aliased(columns, nil, sqlsyntax.TableAlias{Name: rel.Alias.Name}, outer)
	case *sqlsyntax.LateralView:
		in := r.relation(rel.Input, outer, left)
		columns := r.generate(rel.Call, rel.Alias.Columns, false, in)
		in.columns = append(in.columns, columns...)
		in.ranges = append(in.ranges, tableRange{lakeschema.Path{rel.Alias.Name.Name}, columns})
		return in
	case *sqlsyntax.Join:
		return r.join(rel, outer, left)
	case *sqlsyntax.Aliased:
		return r.aliased(r.relation(rel.Input, outer, left).columns, nil, rel.Alias, outer)
	case *sqlsyntax.Pivot:
		in := r.relation(rel.Input, outer, left)
		return r.reshaped(in, r.pivot(rel, in), rel.Alias)
	case *sqlsyntax.Unpivot:
		in := r.relation(rel.Input, outer, left)
		return r.reshaped(in, r.unpivot(rel, in), rel.Alias)
	}
	r.fail(r.at(rel.Extent().Pos), "this kind of table is not supported")
	return &scope{outer: outer}
}

func (r *resolver) aliased(columns []column, name lakeschema.Path, alias sqlsyntax.TableAlias, outer *scope) *scope {
	if r.checkAlias(alias.Name); alias.Name.Name != "" {
		name = lakeschema.Path{alias.Name.Name}
	}
	// Clipped, since a join appends to the columns of its left side.
	columns = slices.Clip(r.rename(columns, alias.Columns))
	return &scope{outer: outer, columns: columns, ranges: []tableRange{{name, columns}}}
}

// reshaped is the scope after a pivot. Without an alias, the input's qualifiers still apply.
func (r *resolver) reshaped(in *scope, columns []column, alias sqlsyntax.TableAlias) *scope {
	out := r.aliased(columns, nil, alias, in.outer)
	if alias.Name.Name == "" {
		out.ranges = append(out.ranges, in.ranges...)
	}
	return out
}

func (r *resolver) join(j *sqlsyntax.Join, outer, lateral *scope) *scope {
	left := r.relation(j.Left, outer, lateral)
	right := r.relation(j.Right, outer, &scope{outer: lateral, columns: left.columns, ranges: left.ranges})
	keys := j.Using
	if j.Natural {
		keys = r.commonNames(left.columns, right.columns, j.Right.Extent().Pos)
	}
	both := &scope{outer: outer, ranges: append(left.ranges, right.ranges...)}
	leftRest, rightRest := left.columns, right.columns
	for _, key := range keys {
		a := r.name(sqlsyntax.Name{key}, &scope{columns: left.columns})
		b := r.name(sqlsyntax.Name{key}, &scope{columns: right.columns})
		r.use(compute(a, b))
		both.columns = append(both.columns, column{name: key.Name, v: oneOf(a, b)})
		leftRest, rightRest = r.without(leftRest, lakeschema.Path{key.Name}, 0), r.without(rightRest, lakeschema.Path{key.Name}, 0)
	}
	if keys == nil {
		both.columns = append(leftRest, rightRest...)
	} else {
		both.columns = slices.Concat(both.columns, leftRest, rightRest)
	}
	r.use(r.expr(j.On, &scope{outer: lateral, columns: both.columns, ranges: both.ranges}))
	if j.Kind == "SEMI" || j.Kind == "ANTI" {
		if keys != nil {
			left.columns = slices.Concat(both.columns[:len(keys)], leftRest)
		}
		return left
	}
	return both
}

// commonNames returns the keys of a natural join. Against unknown columns, any column may be one.
func (r *resolver) commonNames(left, right []column, offset int) []sqlsyntax.Ident {
	left, _, leftExact := r.expand(left)
	right, _, rightExact := r.expand(right)
	if !leftExact || !rightExact {
		r.walkColumns(slices.Concat(left, right), contents)
	} else {
		r.doubtKeys(left, right)
		r.doubtKeys(right, left)
	}
	if !r.spend(len(left) * len(right) / 16) {
		return nil
	}
	var names []sqlsyntax.Ident
	for _, c := range left {
		if c.name != "" && slices.ContainsFunc(right, func(other column) bool { return strings.EqualFold(c.name, other.name) }) {
			names = append(names, sqlsyntax.Ident{Span: sqlsyntax.Span{Pos: offset, End: offset}, Name: c.name})
		}
	}
	return names
}

func (r *resolver) tableColumns(ref *sqlsyntax.Table) []column {
	if last := lakeschema.FoldName(ref.Name[len(ref.Name)-1].Name); len(ref.Name) == 1 {
		if columns, ok := r.cte(last); ok {
			return r.taken(columns)
		}
	}
	if view := r.temporary[tempKey(ref.Name.Parts())]; view != nil {
		r.views, view.read = append(r.views, view), true
		return r.taken(view.columns)
	}
	t := r.table(ref.Name)
	t.queried, t.streaming = true, ref.Stream
	return r.columnsOf(t)
}

func (r *resolver) columnsOf(t *table) []column {
	v := &value{kind: source, star: true, pos: t.pos, table: t, node: t.root}
	if len(t.matches) > 0 {
		r.reads = append(r.reads, &read{statement: r.statement, table: t, node: t.root, pos: t.pos})
	}
	return []column{{v: v, spread: true}}
}

var (
	// sameRows are the parts of an Iceberg table that have its columns.
	sameRows = input.Pattern(`(?i)^(?:changes|(?:branch|tag|snapshot_id|at_timestamp)_.+)$`)
	// hudiView ends the names under which Hudi registers a merge-on-read table.
	hudiView = input.Pattern(`(?i)_r[ot]$`)
	// statistics are those that have some of its columns' names.
	statistics = input.Pattern(`(?i)^(?:partitions|position_deletes|(?:all_)?(?:entries|(?:data_|delete_)?files))$`)
)

// table looks up a stored table or view.
func (r *resolver) table(ref sqlsyntax.Name) *table {
	pos, name := r.at(ref[0].Pos), lakeschema.Path(ref.Parts())
	var matches []gather.Match
	switch last := name.Last(); {
	case hasHole(last):
		r.doubts = append(r.doubts, doubt{name: r.qualify(name), pos: pos,
			reason: "the table's name " + holeSpelling.Replace(strings.Join(name, ".")) + " is only known when it runs"})
		name = nil
	case strings.Contains(last, "/"): // parquet.`s3://bucket/orders`
		matches = r.catalog.targets.ByLocation(last)
	case strings.Contains(last, `\`) && r.catalog.targets.ByLocation(last) != nil: // a path of Windows, and not an odd name
		matches = r.catalog.targets.ByLocation(last)
	default:
		written := name
		if name, matches = r.catalog.lookup(r.qualify(name)); matches != nil {
			break
		}
		base, part := written.Parent(), last
		if before, after, ok := strings.Cut(last, "$"); ok {
			base, part = base.Child(before), after
		} else if before, _, ok := strings.Cut(last, "@"); ok { // Delta's orders@v3
			base, part = base.Child(before), "changes"
		}
		switch stem := hudiView().ReplaceAllString(last, ""); {
		case len(base) == 1 && strings.EqualFold(base[0], "live"):
			r.doubts = append(r.doubts, doubt{name: lakeschema.Path{last}, pos: pos, reason: "LIVE stands for the pipeline's schema, which is not known"})
		case stem != last && stem != "":
			r.doubts = append(r.doubts, doubt{name: r.qualify(base.Child(stem)), pos: pos, reason: last + " may be Hudi's view of the table"})
		case len(base) == 0:
		case sameRows().MatchString(part):
			if base, found := r.catalog.lookup(r.qualify(base)); found != nil {
				name, matches = base, found
			}
		case statistics().MatchString(part):
			r.doubts = append(r.doubts, doubt{name: r.qualify(base), pos: pos, words: r.source,
				reason: "it names the field, and reads the table's " + part})
		}
	}
	t := r.catalog.table(name, matches, pos)
	t.local = len(ref) == 1 || strings.EqualFold(ref[0].Name, "global_temp")
	t.unsure = r.catalog.isUnsure(t)
	r.tables = append(r.tables, t)
	return t
}
