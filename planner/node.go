package planner

import (
	"iter"

	"lakeplan/internal/marks"
	"lakeplan/lakeschema"
)

// node pairs one field of the table with its desired form. The root pairs the two rows.
type node struct {
	parent   *node
	children []*node // in the desired order, then those that are dropped

	// have is the live field that holds the old values, or nil for an add. want is nil for a drop.
	have, want *lakeschema.Field
	// shadow is the live field that holds the new values, once a migration has begun.
	shadow *lakeschema.Field
	// name is the field's name before this migration, which a swap takes from have.
	name string
	// former is the name that a fulfilled intent took from it.
	former string
	// at is the position of have among its siblings.
	at    int
	inKey bool

	retire, rename, convert, fill *lakeschema.Intent

	changes []*change
	// refused holds for everything beneath the node too.
	refused bool
	// rebuilt is set if the field's values are converted into a shadow or a copy of the table,
	// which takes care of every change beneath it.
	rebuilt bool
	// hoistedBy says why the shadow stands here and not lower down.
	hoistedBy string
	// filling is set if fill is still to run.
	filling bool
	// lastFill is the value of a fill at stage contract, if it still fits the table.
	lastFill *lakeschema.Expr

	// track is the one that renames, replaces or drops the field, and expand the work that adds or widens it.
	track  *track
	expand *work
}

func (n *node) trail(name func(*node) string) lakeschema.Path {
	if n.parent == nil {
		return lakeschema.Path{}
	}
	return append(n.parent.trail(name), name(n))
}

// path is how people know the field: by the names from before the migration.
func (n *node) path() lakeschema.Path {
	return n.trail(func(n *node) string { return n.name })
}

// subject names the field, or the table for the root, in a sentence.
func (n *node) subject() string {
	if n.parent == nil {
		return "the table"
	}
	return n.path().String()
}

// live is where the field is in the table now, or will be once added.
func (n *node) live() lakeschema.Path {
	return n.trail(func(n *node) string {
		if n.have == nil {
			return n.name
		}
		return n.have.Name
	})
}

// wanted is where the field is in the desired schema, or would be if it stayed.
func (n *node) wanted() lakeschema.Path {
	return n.trail(func(n *node) string {
		if n.want == nil {
			return n.name
		}
		return n.want.Name
	})
}

// all yields n and everything beneath it, parents first.
func (n *node) all() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.each(yield) }
}

func (n *node) each(yield func(*node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.children {
		if !child.each(yield) {
			return false
		}
	}
	return true
}

// nearest returns n or its closest ancestor that passes test, or nil.
func (n *node) nearest(test func(*node) bool) *node {
	for ; n != nil; n = n.parent {
		if test(n) {
			return n
		}
	}
	return nil
}

// owner returns the rebuilt field that takes care of n, or nil.
func (n *node) owner() *node { return n.nearest(func(n *node) bool { return n.rebuilt }) }

func (n *node) blocked() bool { return n.nearest(func(n *node) bool { return n.refused }) != nil }

// kept reports whether the field is on both sides.
func (n *node) kept() bool { return n.have != nil && n.want != nil }

// named reports whether the field belongs to a struct, so that it can have a sibling.
func (n *node) named() bool {
	return n.parent != nil && n.parent.want.Type.Kind == lakeschema.Struct
}

func (n *node) topLevel() bool { return n.parent != nil && n.parent.parent == nil }

func (n *node) renamed() bool { return n.kept() && !lakeschema.SameName(n.name, n.want.Name) }

// swapping reports whether the old field has given up its name; swapped, whether the shadow has taken it.
func (n *node) swapping() bool { return n.have != nil && n.have.Name != n.name }

func (n *node) swapped() bool {
	return n.swapping() && n.shadow != nil && lakeschema.SameName(n.shadow.Name, n.name)
}

func (n *node) marked() bool {
	_, marked := marks.Strip(n.have.Doc)
	return marked
}

func (n *node) change(kind Kind) *change {
	for _, c := range n.changes {
		if c.Kind == kind {
			return c
		}
	}
	return nil
}

// find returns the node at path beneath n, with names as side gives them, or nil.
func (n *node) find(path lakeschema.Path, side func(*node) *lakeschema.Field) *node {
	if len(path) == 0 {
		return n
	}
	for _, child := range n.children {
		if f := side(child); f != nil && lakeschema.SameName(f.Name, path[0]) {
			if len(child.children) == 0 {
				return child
			}
			return child.find(path[1:], side)
		}
	}
	return nil
}

func haveSide(n *node) *lakeschema.Field { return n.have }
func wantSide(n *node) *lakeschema.Field { return n.want }

// pos returns the field's place in the desired schema, or that of the closest thing around it.
func (n *node) pos() lakeschema.Position {
	if at := n.nearest(func(n *node) bool { return n.want != nil && n.want.Pos.File != "" }); at != nil {
		return at.want.Pos
	}
	return lakeschema.Position{}
}
