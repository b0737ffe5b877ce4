package sqluse

import (
	"slices"

	"lakeplan/internal/clash"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lineage/internal/gather"
)

// One table's schema decides which fields of the table beside it are used. Where that schema may be
// the wrong one, the fields that it would clear stay possible.

// isUnsure reports whether the scripts show something else that a table's name may mean, though it was
// given a target's schema: another schema's dataset, or a temporary view.
func (c *catalog) isUnsure(t *table) bool {
	if c.temporary == nil || t.root.open() {
		return false
	}
	last := clash.Look(t.name.Last())
	return t.matches[0].Certainty == gather.Likely && c.strangers[last] || t.local && c.temporary[last]
}

// unsureTable returns the unsure table from which a star has taken v, or nil.
func (v *value) unsureTable() *table {
	if v.kind == source && v.star && v.table.unsure {
		return v.table
	}
	return nil
}

// doubtBeside notes as possible what v takes from targets other than the unsure table.
func (r *resolver) doubtBeside(unsure *table, v *value) {
	if v == nil {
		return
	}
	aside := r.newResolver()
	aside.use(v)
	r.stamp++
	if aside.problem != "" {
		r.fail(unsure.pos, "%s", aside.problem)
	}
	for _, rd := range aside.reads {
		if len(rd.table.matches) > 0 && !rd.table.within(unsure.matches) {
			rd.statement = r.statement
			rd.reason = "it uses the field if " + unsure.name.String() + " is not " + unsure.matches[0].Target.Name + "; write that table's whole name"
			r.reads = append(r.reads, rd)
		}
	}
}

// doubtName looks past an unsure table in which a name was found, as an engine would if it were not there.
func (r *resolver) doubtName(name sqlsyntax.Name, sc *scope) {
	if len(sc.columns) == 1 && sc.outer == nil || !slices.ContainsFunc(sc.columns, func(c column) bool { return c.v.unsureTable() != nil }) {
		return
	}
	pos := r.at(name[0].Pos)
	var unsure *table
	others := slices.DeleteFunc(slices.Clone(sc.columns), func(c column) bool {
		if c.v.unsureTable() == nil {
			return false
		}
		_, has := r.column([]column{c}, name[0].Name, pos)
		if has {
			unsure = c.v.table
		}
		return has
	})
	if unsure != nil {
		r.doubtBeside(unsure, r.resolve(name, &scope{outer: sc.outer, columns: others}))
	}
}

// doubtKeys takes any column of a natural join's other side for a possible key, if one side is unsure.
func (r *resolver) doubtKeys(side, other []column) {
	if i := slices.IndexFunc(side, func(c column) bool { return c.v.unsureTable() != nil }); i >= 0 {
		r.doubtBeside(side[i].v.table, recordOf(other))
	}
}

// doubtQuoted adds as possible the fields that only a failed reading names, as it took "x" for a name
// and not a string. Among several tables, it may have failed only since one of their schemas is behind.
func (r *resolver) doubtQuoted(failed *resolver) {
	if len(failed.tables)+len(failed.views) < 2 {
		return
	}
	named := map[int]bool{}
	for _, rd := range r.reads {
		named[rd.pos] = true
	}
	for _, rd := range failed.reads {
		if len(rd.table.matches) > 0 && !rd.star && rd.node.parent != nil && !named[rd.pos] {
			r.reads = append(r.reads, &read{statement: r.statement, table: rd.table, node: rd.node, pos: rd.pos, whole: rd.whole,
				reason: "it names the field if double quotes hold names, though then " + failed.problem})
		}
	}
}
