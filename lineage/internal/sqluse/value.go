package sqluse

import (
	"slices"
	"strconv"
	"strings"

	"lakeplan/lakeschema"
)

// value says what an expression is made of. Making one uses nothing: a field counts when it is
// named, or when a value that holds it is used. Values form a graph without cycles.
type value struct {
	kind valueKind
	// A source is a node of a table, taken at pos by name, or through a star.
	star  bool
	pos   int
	table *table
	node  *node

	columns []column // of a record
	parts   []*value
	// dep is used in full whenever anything of this value is, as the condition of a CASE is.
	dep *value
	// seen holds the last walk of each depth that came by.
	seen [3]int32
}

type valueKind uint8

const (
	computed valueKind = iota // depends on all of its parts in full; a constant has none
	null                      // fits any type
	source
	record
	list    // parts are the element
	mapping // parts are the key and the value
	either  // is one of its parts, none of which is an either
	outline // depends on whether its part is NULL, and on its size
)

// column is a column of a relation or a field of a record.
type column struct {
	name string
	v    *value
	// spread stands for all the fields of v.
	spread bool
	// ghost marks a spread whose present fields are listed beside it. It only supplies absent ones.
	ghost bool
}

func (v *value) clone() *value {
	c := *v
	c.seen = [3]int32{}
	return &c
}

func (v *value) constant() bool { return v.kind <= null && v.parts == nil && v.dep == nil }

// Constants are shared, so a walk leaves no mark on one.
var (
	someConstant = &value{}
	nullConstant = &value{kind: null}
)

func compute(parts ...*value) *value {
	var kept []*value
	for i, part := range parts {
		if part != nil && !part.constant() {
			kept = append(slices.Grow(kept, len(parts)-i), part)
		}
	}
	if kept == nil {
		return someConstant
	}
	return &value{parts: kept}
}

func listOf(element *value) *value { return &value{kind: list, parts: []*value{element}} }

// mapOf depends on the keys, since equal ones are merged or refused.
func mapOf(key, val *value) *value { return &value{kind: mapping, parts: []*value{key, val}, dep: key} }

func recordOf(columns []column) *value { return &value{kind: record, columns: columns} }

func outlineOf(v *value) *value { return &value{kind: outline, parts: []*value{v}} }

// given returns v, made to depend on deps.
func (v *value) given(deps ...*value) *value {
	if !slices.ContainsFunc(deps, func(d *value) bool { return d != nil && !d.constant() }) {
		return v
	}
	c := v.clone()
	if c.dep = compute(deps...); v.dep != nil {
		c.dep.parts = append(c.dep.parts, v.dep)
	}
	return c
}

// oneOf returns a value that is any of the choices. It keeps each source and one computed value,
// so that a chain of unions does not grow.
func oneOf(choices ...*value) *value {
	if len(choices) == 1 {
		return choices[0]
	}
	type place struct {
		table *table
		node  *node
		pos   int
	}
	var (
		parts, deps, scalars []*value
		seen                 = map[any]bool{}
	)
	add := func(v *value) {
		var key any = v
		switch v.kind {
		case null:
			deps = append(deps, v.dep)
			return
		case computed, outline:
			scalars = append(scalars, v)
			return
		case source:
			key = place{v.table, v.node, v.pos}
		}
		if !seen[key] {
			seen[key], parts = true, append(parts, v)
		} else if v.dep != nil {
			deps = append(deps, v.dep)
		}
	}
	for _, v := range choices {
		if v.kind != either {
			add(v)
			continue
		}
		deps = append(deps, v.dep)
		for _, part := range v.parts {
			add(part)
		}
	}
	if len(scalars) > 0 {
		parts = append(parts, compute(scalars...))
	}
	switch {
	case len(parts) == 0:
		return nullConstant.given(deps...)
	case len(parts) == 1:
		return parts[0].given(deps...)
	case len(parts) > maxChoices:
		return compute(append(parts, deps...)...)
	}
	return (&value{kind: either, parts: parts}).given(deps...)
}

// maxChoices is how many origins of one value are told apart. Past it, each counts in full.
const maxChoices = 64

// each applies f to the choices of an either, and leaves out those for which it returns nil.
func (v *value) each(f func(*value) *value) *value {
	var results []*value
	for _, part := range v.parts {
		if result := f(part); result != nil {
			results = append(results, result)
		}
	}
	if results == nil {
		return nil
	}
	return oneOf(results...).given(v.dep)
}

// shape returns Struct, List or Map, another kind for a primitive, or "" if it is not known.
func (v *value) shape() lakeschema.Kind {
	switch v.kind {
	case source:
		return v.node.kind
	case record:
		return lakeschema.Struct
	case list:
		return lakeschema.List
	case mapping:
		return lakeschema.Map
	case either:
		for _, part := range v.parts {
			if kind := part.shape(); kind != "" {
				return kind
			}
		}
	}
	return ""
}

// at returns the source for a node inside v.
func (v *value) at(n *node) *value {
	c := v.clone()
	c.node = n
	return c
}

// element returns a list's element or a map's value. An open node stands for its own elements.
func (v *value) element() *value {
	switch kind := v.shape(); {
	case v.kind == either:
		return v.each((*value).element)
	case v.kind == list, v.kind == mapping:
		return v.parts[len(v.parts)-1].given(v.dep)
	case kind == lakeschema.List, kind == lakeschema.Map:
		return v.at(v.node.fields[len(v.node.fields)-1])
	case kind == lakeschema.Struct:
		return compute(v)
	}
	return v
}

func (v *value) key() *value {
	switch {
	case v.kind == either:
		return v.each((*value).key)
	case v.kind == mapping:
		return v.parts[0].given(v.dep)
	case v.shape() == lakeschema.Map:
		return v.at(v.node.fields[0])
	}
	return compute(v)
}

// field returns v.name, or nil. It is sure if the field is known to exist.
func (r *resolver) field(v *value, name string, pos int) (found *value, sure bool) {
	if !r.spend(1) {
		return compute(v), false
	}
	switch kind := v.shape(); {
	case v.kind == either:
		found = v.each(func(part *value) *value {
			f, ok := r.field(part, name, pos)
			sure = sure || ok
			return f
		})
		return found, sure
	case kind == lakeschema.List: // Spark takes the field of each element
		if found, sure = r.field(v.element(), name, pos); found != nil {
			found = listOf(found).given(outlineOf(v))
		}
		return found, sure
	case kind == lakeschema.Map: // and reads m.k as m['k']
		return v.element().given(v.key()), true
	case v.kind == record:
		found, sure = r.column(v.columns, name, pos)
		if i, err := strconv.Atoi(name); found == nil && err == nil && i >= 0 && i < len(v.columns) { // arrays_zip
			found = v.columns[i].v
		}
		if found != nil {
			found = found.given(v.dep)
		}
		return found, sure
	case v.kind != source || v.node.leaf():
		return v, false
	}
	if v.node.open() && !r.spend(len(v.node.path)) { // each new node has a path of its own
		return compute(v), false
	}
	child := v.node.find(name)
	if child == nil {
		return nil, false
	}
	found = v.at(child)
	found.star, found.pos = false, pos
	return found, !child.absent && (v.node.byLook == nil || child == v.node.child(name))
}

// column finds a name among columns. If none is sure to have it, all that may have it count.
func (r *resolver) column(columns []column, name string, pos int) (*value, bool) {
	certain, doubtful := make([]*value, 0, 2), make([]*value, 0, 2)
	if !r.spend(len(columns) / 16) {
		return compute(), true
	}
	for _, c := range columns {
		if !c.spread {
			if strings.EqualFold(c.name, name) {
				certain = append(certain, c.v)
			} else if hasHole(c.name) && fitsPattern(c.name, name) {
				doubtful = append(doubtful, c.v)
			}
			continue
		}
		switch v, sure := r.field(c.v, name, pos); {
		case v != nil && !sure:
			doubtful = append(doubtful, v)
		case v != nil && !c.ghost:
			certain = append(certain, v)
		}
	}
	switch {
	case len(certain) > 0:
		return oneOf(certain...), true
	case len(doubtful) > 0:
		return oneOf(doubtful...), false
	}
	return nil, false
}

// spreadOf returns the columns of v.*, with the star at pos.
func spreadOf(v *value, pos int) []column {
	if v.kind == record {
		columns := slices.Clone(v.columns)
		for i := range columns {
			columns[i].v = columns[i].v.given(v.dep)
		}
		return columns
	}
	return []column{{v: v.starred(pos), spread: true}}
}

func (v *value) starred(pos int) *value {
	switch v.kind {
	case either:
		return v.each(func(part *value) *value { return part.starred(pos) })
	case source:
		v = v.clone()
		v.star, v.pos = true, pos
	}
	return v
}

// expand lists the fields of every spread whose type is known. The ghosts come apart, so that
// positions in listed are true if it is exact.
func (r *resolver) expand(columns []column) (listed, ghosts []column, exact bool) {
	exact = true
	for _, c := range r.taken(columns) {
		switch v := c.v; {
		case c.ghost:
			ghosts = append(ghosts, c)
		case !c.spread:
			listed = append(listed, c)
		case v.kind == source && v.node.kind == lakeschema.Struct && r.spend(2*len(v.node.fields)):
			for _, child := range v.node.fields {
				listed = append(listed, column{name: child.path.Last(), v: v.at(child)})
			}
			ghosts = append(ghosts, column{v: v, spread: true, ghost: true})
		default:
			if fields := r.expandChoices(v); fields != nil {
				listed = append(listed, fields...)
			} else {
				listed, exact = append(listed, c), false
			}
		}
	}
	return listed, ghosts, exact
}

// expandChoices lists the fields of an either whose choices are all structs of one width.
func (r *resolver) expandChoices(v *value) []column {
	if v.kind != either {
		return nil
	}
	var merged []column
	for _, part := range v.parts {
		fields, _, exact := r.expand(spreadOf(part, part.pos))
		if !exact || merged != nil && len(fields) != len(merged) {
			return nil
		}
		for i := range merged {
			fields[i] = column{name: merged[i].name, v: oneOf(merged[i].v, fields[i].v)}
		}
		merged = fields
	}
	for i := range merged {
		merged[i].v = merged[i].v.given(v.dep)
	}
	return merged
}
