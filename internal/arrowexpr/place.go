package arrowexpr

import (
	"errors"
	"fmt"

	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
)

// place is the struct, list or map in which a conversion's fields lie, or the row itself.
type place struct {
	lakeschema.Conversion
	// from and to are nil if the table lacks them.
	from, to *node
	// steps are the children that lead here from the row.
	steps    []int
	table    table
	compiler compiler
}

// place checks a conversion. early allows a target that has not been added yet.
func (t table) place(c lakeschema.Conversion, early bool) (*place, error) {
	p := &place{Conversion: c, from: expr.Ref(t.fields, c.From), to: expr.Ref(t.fields, c.To), table: t}
	switch {
	case len(c.To) == 0:
		return nil, errors.New("cannot fill a field that has no name")
	case p.to == nil && (!early || len(c.To) > 1 && lakeschema.Find(t.fields, c.To.Parent()) == nil):
		return nil, cannotFill(c, errors.New("the table has no such field"))
	case len(c.From) > 0 && (p.from == nil || !c.From.Parent().Equal(c.To.Parent())):
		return nil, fmt.Errorf("cannot convert %s: the table has no such field beside %s", c.From, c.To)
	case !early && c.Value != nil && !c.Value.Type.Equal(p.to.Type):
		return nil, cannotFill(c, fmt.Errorf("it is %s, and its value is %s; plan again", p.to.Type, c.Value.Type))
	}
	fields := t.fields
	p.compiler.frames = []frame{{fields: fields}}
	for depth, name := range c.To.Parent() {
		step := lakeschema.Index(fields, name)
		parent := fields[step].Type
		if classOf(parent) == sequences {
			p.compiler.frames = append(p.compiler.frames, frame{fields: parent.Fields, path: c.To[:depth+1]})
		}
		p.steps, fields = append(p.steps, step), parent.Fields
	}
	t.reads(c.To.Parent())
	return p, nil
}

// compile returns nil for nil.
func (p *place) compile(e *node) program {
	if e == nil {
		return nil
	}
	p.table.reads(e.Refs()...)
	return p.compiler.compile(e)
}

// err returns the first error in what was compiled.
func (p *place) err() error {
	if p.compiler.err != nil {
		return cannotFill(p.Conversion, p.compiler.err)
	}
	return nil
}

// enter returns a new scope with a position for each occurrence of the place, and those whose parents are
// not NULL.
func (p *place) enter(rows *scope) (*scope, bitmap) {
	s, parent := &scope{n: rows.n, of: rows.of}, rows.of
	live := parent.valid
	for _, step := range p.steps {
		parent = parent.child(step)
		if live = live.and(parent.valid); parent.class == sequences {
			parent.load()
			s, live = s.enter(parent), entriesOf(parent, live)
		}
	}
	return s, live
}

// entriesOf returns the entries of some of the lists, which have offsets.
func entriesOf(lists vector, some bitmap) bitmap {
	entries := all(lists.childCount())
	for i := range all(lists.n).without(some).ones() {
		for entry := lists.starts[i]; entry < lists.ends[i]; entry++ {
			entries.unset(int(entry))
		}
	}
	return entries
}
