package sqluse

import (
	"slices"
	"strings"
	"sync"

	"lakeplan/internal/clash"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/gather"
)

// node is a table or one of its fields. A target's nodes are shared between goroutines and never change.
type node struct {
	parent *node
	path   lakeschema.Path
	// kind is "" for an open node, whose type is not known and which has any field that is asked for.
	kind lakeschema.Kind
	// fields are the present ones. byName also has those of the table's other versions.
	fields []*node
	byName map[string]*node
	// byLook has those whose names are not ASCII, under clash.Look.
	byLook map[string]*node
	// odd, on a target's root, are the fields at any depth that a search for plain words would miss.
	odd    []*node
	absent bool
}

func (n *node) open() bool { return n.kind == "" }

func (n *node) leaf() bool { return !n.open() && !lakeschema.Type{Kind: n.kind}.Nested() }

func (n *node) merge(fields []lakeschema.Field, absent bool) {
	if n.byName == nil && len(fields) > 0 {
		n.byName = make(map[string]*node, len(fields))
	}
	for _, f := range fields {
		child := n.child(f.Name)
		if !absent || child == nil {
			child = &node{parent: n, path: n.path.Child(f.Name), kind: f.Type.Kind, absent: absent}
			n.byName[f.Name] = child
			if folded := lakeschema.FoldName(f.Name); n.byName[folded] == nil {
				n.byName[folded] = child
			}
			if !clash.IsASCII(f.Name) && n.lookalike(f.Name) == nil {
				if n.byLook == nil {
					n.byLook = map[string]*node{}
				}
				n.byLook[clash.Look(f.Name)] = child
			}
			if isOdd(f.Name) {
				root := n
				for root.parent != nil {
					root = root.parent
				}
				root.odd = append(root.odd, child)
			}
			if !absent || n.absent {
				n.fields = append(n.fields, child)
			}
		}
		if child.kind == f.Type.Kind {
			child.merge(f.Type.Fields, absent)
		}
	}
}

func (n *node) child(name string) *node {
	if child := n.byName[name]; child != nil {
		return child
	}
	return n.byName[lakeschema.FoldName(name)]
}

func (n *node) lookalike(name string) *node {
	if n.byLook == nil {
		return nil
	}
	return n.byLook[clash.Look(name)]
}

// find returns a field that n has, had or is about to have, or nil. Failing that, an accent may be in
// its other form: the text may have been saved otherwise than it is run.
func (n *node) find(name string) *node {
	child := n.child(name)
	if child == nil {
		child = n.lookalike(name)
	}
	switch {
	case child != nil:
	case n.open():
		child = &node{parent: n, path: n.path.Child(name), absent: true}
		if n.byName == nil {
			n.byName = map[string]*node{}
		}
		n.byName[lakeschema.FoldName(name)] = child
	case strings.Contains(name, "_"):
		if original := gather.Shadowed(name); original != "" && n.child(original) != nil {
			child = &node{parent: n, path: n.path.Child(name), absent: true}
		}
	}
	return child
}

// descend follows a path that may leave out elements and values, as far as it exists.
func (n *node) descend(path lakeschema.Path) *node {
	for _, name := range path {
		inner := n
		for inner.kind == lakeschema.List || inner.kind == lakeschema.Map {
			inner = inner.fields[len(inner.fields)-1]
		}
		if inner.kind != lakeschema.Struct {
			break
		}
		child := inner.find(name)
		if child == nil {
			break
		}
		n = child
	}
	return n
}

// named returns the path without elements, keys and values, as it is known for an open node.
func (n *node) named() lakeschema.Path {
	var path lakeschema.Path
	for ; n.parent != nil; n = n.parent {
		if n.parent.kind != lakeschema.List && n.parent.kind != lakeschema.Map {
			path = append(path, n.path.Last())
		}
	}
	slices.Reverse(path)
	return path
}

// holdsStruct reports whether a writer of n must supply the fields of a struct.
func (n *node) holdsStruct() bool {
	return n.kind == lakeschema.Struct || slices.ContainsFunc(n.fields, (*node).holdsStruct)
}

// catalog gives the targets' schemas, each built when it is first needed.
type catalog struct {
	targets *gather.Targets
	roots   []func() *node
	// catalogs holds the first parts of the targets' names that have three.
	catalogs map[string]bool
	// neighbours is set if their schemas may be asked for.
	neighbours bool
	// temporary and strangers hold the last names, as clash.Look gives them, of all scripts' temporary
	// views and of their datasets that have a schema and are no target. Both are empty until those are known.
	temporary, strangers map[string]bool
}

func newCatalog(targets *gather.Targets) *catalog {
	c := &catalog{targets: targets, catalogs: map[string]bool{}}
	for _, m := range targets.All() {
		if name := tablename.Split(m.Target.Name); len(name) > 2 {
			c.catalogs[lakeschema.FoldName(name[0])] = true
		}
		c.roots = append(c.roots, sync.OnceValue(func() *node {
			fields, versions := m.Target.Fields, m.Target.Versions
			if !m.Wanted() {
				fields, versions = m.Target.Neighbour()
			}
			root := &node{kind: lakeschema.Struct}
			root.merge(fields, false)
			for _, version := range versions {
				root.merge(version, true)
			}
			return root
		}))
	}
	return c
}

// table is one mention of a dataset.
type table struct {
	name    lakeschema.Path
	pos     int
	matches []gather.Match
	// root is the target's schema if the name means one target whose schema is known, and else open.
	root      *node
	streaming bool
	// queried is set if the table stands in a FROM, which gives coverage.
	queried bool
	// local is set if the name is written as a temporary view's would be.
	local bool
	// unsure is set if root is a target's schema, and the name may yet mean a dataset with other columns.
	unsure bool
}

func among(targets []gather.Match, m gather.Match) bool {
	return slices.ContainsFunc(targets, func(other gather.Match) bool { return other.Index == m.Index })
}

// within reports whether t may be a target, and none but these.
func (t *table) within(targets []gather.Match) bool {
	return len(t.matches) > 0 && !slices.ContainsFunc(t.matches, func(m gather.Match) bool { return !among(targets, m) })
}

func (c *catalog) table(name lakeschema.Path, matches []gather.Match, pos int) *table {
	t := &table{name: name, pos: pos, matches: matches}
	if len(matches) == 1 && matches[0].Certainty != gather.Maybe && (c.neighbours || matches[0].Wanted()) {
		t.root = c.roots[matches[0].Index]()
	}
	if t.root == nil || len(t.root.fields) == 0 {
		t.root = &node{}
	}
	return t
}

// lookup finds the targets of a name whose last part has no hole. It also returns the name without
// the qualifiers that are not known.
func (c *catalog) lookup(name lakeschema.Path) (lakeschema.Path, []gather.Match) {
	for i := len(name) - 2; i >= 0; i-- {
		if schema, ok := strings.CutPrefix(name[i], guessed); ok {
			guess := lakeschema.Path{schema}.Child(name[i+1:]...)
			if matches := c.targets.ByName(guess); len(matches) > 0 {
				return guess, matches
			}
		}
		if hasHole(name[i]) {
			name = name[i+1:]
			break
		}
	}
	return name, c.targets.ByName(name)
}

// fitting returns the targets that a name with a hole in its last part may mean.
func (c *catalog) fitting(pattern lakeschema.Path) []gather.Match {
	var matches []gather.Match
	for _, m := range c.targets.All() {
		fits := func(name string) bool { return mayBe(pattern, tablename.Split(name)) }
		if fits(m.Target.Name) || slices.ContainsFunc(m.Target.Aliases, fits) || mayBeAt(pattern, m.Target) {
			m.Certainty = gather.Maybe
			matches = append(matches, m)
		}
	}
	return matches
}

// mayBe reports whether two names agree in table and schema, as far as both give them.
func mayBe(pattern, name lakeschema.Path) bool {
	if len(pattern) == 1 && hasHole(pattern[0]) && fitsPattern(pattern[0], strings.Join(name, ".")) {
		return true
	}
	for i := 1; i <= min(len(pattern), len(name), 2); i++ {
		if p, n := pattern[len(pattern)-i], name[len(name)-i]; !strings.EqualFold(p, n) && !clash.Lookalike(p, n) && (!hasHole(p) || !fitsPattern(p, n)) {
			return false
		}
	}
	return len(name) > 0
}
