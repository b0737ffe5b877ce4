package planner

import (
	"slices"

	"lakeplan/internal/marks"
	"lakeplan/lakeschema"
)

// change is a Change and the node that it belongs to.
type change struct {
	Change
	node *node
	// placed is set if a moved or added field has a position: behind after, or first if that is nil.
	placed bool
	after  *node
	// appended is set if an added field goes last although the desired schema has it elsewhere.
	appended bool
	// unknown is set while nobody has said how the values convert.
	unknown bool
}

// cosmetic reports whether leaving the change undone leaves every value where it should be.
func (c *change) cosmetic() bool { return c.Kind == Doc || c.Kind == Require || c.Kind == Relax }

func (p *planning) note(n *node, kind Kind, class Class, from, to string) *change {
	c := &change{Change: Change{Kind: kind, Path: n.path(), Class: class, From: from, To: to, Pos: n.pos()}, node: n}
	if n.inKey && !c.cosmetic() {
		c.Class = Dangerous
	}
	n.changes = append(n.changes, c)
	p.changes = append(p.changes, c)
	return c
}

// classify notes the differences beneath n.
func (p *planning) classify(n *node) {
	moved, lastKept := p.outOfOrder(n), -1
	for i, child := range n.children {
		if child.kept() && !p.namesFolder(child) {
			lastKept = i
		}
	}
	var previous, previousKept *node
	for i, child := range n.children {
		switch {
		case child.have == nil:
			p.classifyAdd(child, previous, i < lastKept)
		case child.want == nil:
			p.note(child, Drop, Dangerous, child.have.Type.String(), "")
		default:
			p.classifyKept(child)
			if moved[child] {
				p.classifyMove(child, previousKept)
			}
			p.classify(child)
			previousKept = child
		}
		previous = child
	}
}

func (p *planning) classifyAdd(n, previous *node, inMiddle bool) {
	c := p.note(n, Add, Safe, "", p.declared(*n.want).Type.String())
	if inMiddle && p.Policy.Order == Strict {
		c.placed, c.after = true, previous
		if c.Class == Safe {
			c.Class = Caution
		}
	} else {
		c.appended = inMiddle
	}
	if n.want.Null == lakeschema.Required && p.table.Can.Nullability {
		c.Class = Dangerous
	}
}

func (p *planning) classifyKept(n *node) {
	have, want, can := n.have, n.want, p.table.Can
	if n.renamed() {
		p.note(n, Rename, Dangerous, n.name, want.Name)
	} else if n.name != want.Name && n.name != lakeschema.FoldName(want.Name) && p.Desired.Dialect == "" {
		p.report(n, "case-only", "the table spells "+n.path().String()+" and the desired schema "+lakeschema.Path{want.Name}.String(),
			"Names match in any case, so nothing is planned. Spell it as the table does.")
	}
	if len(n.children) == 0 && !p.spelt(have.Type, want.Type) && (!have.Type.Nested() || !have.Type.Equal(want.Type)) {
		to := p.declared(*want).Type
		if !have.Type.Nested() && !to.Nested() && can.Widens(have.Type, to) {
			p.note(n, Widen, Caution, have.Type.String(), to.String())
		} else {
			p.note(n, Retype, Dangerous, have.Type.String(), to.String())
		}
	}
	isKey := n.inKey && !n.parent.inKey || n.parent.have.Type.Kind == lakeschema.Map && n.name == lakeschema.Key
	if required := have.Null == lakeschema.Required; can.Nullability && !isKey {
		if want.Null == lakeschema.Required && !required {
			p.note(n, Require, Dangerous, string(lakeschema.Optional), string(lakeschema.Required))
		} else if want.Null == lakeschema.Optional && required {
			p.note(n, Relax, Caution, string(lakeschema.Required), string(lakeschema.Optional))
		}
	}
	if can.Comments && n.named() {
		// A mark on a field with no migration is left from one that was called off.
		plain, marked := marks.Strip(have.Doc)
		switch {
		case want.DocStated && want.Doc != plain && want.Doc != have.Doc:
			p.note(n, Doc, Safe, plain, want.Doc)
		case marked && n.shadow == nil && n.convert == nil && want.Doc != have.Doc:
			p.note(n, Doc, Safe, have.Doc, plain)
		}
	}
}

func (p *planning) classifyMove(n, previous *node) {
	to := "first"
	if previous != nil {
		to = "after " + lakeschema.Path{previous.name}.String()
	}
	c := p.note(n, Reorder, Caution, "", to)
	c.placed, c.after = true, previous
	// A positional writer fails on a field of another type, but silently fills one of the same type.
	if slices.ContainsFunc(n.parent.children, func(other *node) bool {
		return other != n && other.kept() && other.have.Type.Equal(n.have.Type)
	}) {
		c.Class = Dangerous
	}
}

// outOfOrder returns the fewest children of n that must move. Of several such sets it picks the
// one that is still picked, less the moves made, when planning again after any of them.
func (p *planning) outOfOrder(n *node) map[*node]bool {
	if p.Policy.Order != Strict {
		return nil
	}
	var kept []*node
	for _, child := range n.children {
		if child.kept() && !p.namesFolder(child) {
			kept = append(kept, child)
		}
	}
	// run[i] is the length of the longest run in the table's order that starts at kept[i], and
	// heads[k] the highest position at which a run of k+1 starts.
	run := make([]int, len(kept))
	var heads []int
	for i := len(kept) - 1; i >= 0; i-- {
		k, _ := slices.BinarySearchFunc(heads, kept[i].at, func(head, at int) int { return at - head })
		if k == len(heads) {
			heads = append(heads, 0)
		}
		heads[k], run[i] = kept[i].at, k+1
	}
	moved := map[*node]bool{}
	need, last := len(heads), -1
	for i, child := range kept {
		if run[i] == need && child.at > last {
			need, last = need-1, child.at
		} else {
			moved[child] = true
		}
	}
	return moved
}

// classifyPartitioning notes a change of partitioning. Where it evolves in place, the order of its
// fields divides no rows differently, and engines cannot set it.
func (p *planning) classifyPartitioning() {
	if !p.Desired.PartitionStated || !p.table.Live && !p.table.PartitionStated && len(p.Desired.Partition) == 0 {
		return
	}
	var have, want []string
	for _, f := range p.table.Partition {
		if n := p.root.find(f.Source, haveSide); n != nil && len(n.live()) == len(f.Source) {
			f.Source = n.wanted()
		}
		have = append(have, f.Transform+" "+f.Source.Key())
	}
	for _, f := range p.Desired.Partition {
		want = append(want, f.Transform+" "+f.Source.Key())
	}
	class := Dangerous
	if p.table.Can.PartitionsEvolve {
		class = Caution
		slices.Sort(have)
		slices.Sort(want)
	}
	if !slices.Equal(have, want) {
		p.note(p.root, Repartition, class, spellPartitioning(p.table.Partition), spellPartitioning(p.Desired.Partition))
	}
}

// raise makes the add of n at least as grave as class.
func (n *node) raise(class Class) {
	if c := n.change(Add); c != nil && c.Class != Dangerous {
		c.Class = class
	}
}
