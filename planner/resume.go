package planner

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/marks"
	"lakeplan/lakeschema"
)

// A same-name conversion of tags passes through these states, which the schema alone tells apart:
//
//	tags                 nothing has happened
//	tags, tags_v2        expanded
//	tags_old, tags_v2    between the two renames
//	tags_old, tags       swapped
//	tags                 done

var temporaryName = regexp.MustCompile(`(?is)^(.+)_(v\d+|old\d*)$`)

// pairHalfMigrated recognises the temporary fields of conversions that are under way.
func (g *pairing) pairHalfMigrated() {
	if g.table.Can.PlainFiles {
		return
	}
	retired := map[string]bool{}
	for _, intent := range g.own(lakeschema.Retire) {
		retired[lakeschema.FoldName(intent.Path.Last())] = true
	}
	shadows, olds := map[int][]int{}, map[int][]int{}
	for h, f := range g.have.fields {
		if g.have.taken[h] || g.want.has(f.Name) || retired[lakeschema.FoldName(f.Name)] {
			continue
		}
		parts := temporaryName.FindStringSubmatch(f.Name)
		if parts == nil {
			continue
		}
		switch w := g.want.free(parts[1]); {
		case w < 0:
		case strings.HasPrefix(strings.ToLower(parts[2]), "old"):
			olds[w] = append(olds[w], h)
		case g.alike(f.Type, g.want.fields[w].Type):
			shadows[w] = append(shadows[w], h)
		}
	}
	for w := range g.want.fields {
		if len(shadows[w])+len(olds[w]) > 0 {
			g.resume(w, shadows[w], olds[w])
		}
	}
}

// resume pairs the desired field at w, given the positions of its possible shadows and old selves.
func (g *pairing) resume(w int, shadows, olds []int) {
	want := &g.want.fields[w]
	bearer := g.have.free(want.Name)
	olds = slices.DeleteFunc(olds, func(h int) bool { return g.alike(g.have.fields[h].Type, want.Type) })
	old := -1
	for _, h := range olds {
		if old < 0 || g.gaveUpName(h, want.Name) {
			old = h
		}
	}
	source := bearer
	if source < 0 {
		source = old
	}
	shadows = slices.DeleteFunc(shadows, func(h int) bool {
		return source < 0 || !g.history().couldShadow(g.parent, &g.have.fields[h], &g.have.fields[source])
	})
	var n *node
	switch {
	case bearer >= 0 && len(shadows) > 0 && !g.alike(g.have.fields[bearer].Type, want.Type):
		n = g.join(bearer, w)
		n.shadow = g.have.take(shadows[len(shadows)-1])
		return
	case old < 0 || !g.gaveUpName(old, want.Name) && !g.swapAgreed(old, want.Name):
		return
	case bearer >= 0:
		n = g.join(old, w)
		n.shadow = g.have.take(bearer)
	case len(shadows) > 0:
		n = g.join(old, w)
		n.shadow = g.have.take(shadows[len(shadows)-1])
	case marks.IsReplacedBy(g.have.fields[old].Doc, want.Name):
		n = g.join(old, w)
		n.name = want.Name
		g.refuse(n, "migration-unfinished", fmt.Sprintf("%s is between the two renames of a swap, to a type other than the desired one", n.path()),
			"Put that type back in the desired schema and finish the migration first.")
		return
	default:
		return
	}
	n.name = n.have.Name[:len(temporaryName.FindStringSubmatch(n.have.Name)[1])]
	if !g.alike(n.shadow.Type, want.Type) {
		g.refuse(n, "migration-unfinished",
			fmt.Sprintf("%s is to change again while %s, from its last conversion, is still there", n.path(), n.live()),
			"Put the field's present type back in the desired schema and finish that migration first.")
	}
}

// gaveUpName reports whether the table itself shows that the field at h once bore name.
func (g *pairing) gaveUpName(h int, name string) bool {
	f := &g.have.fields[h]
	return marks.IsReplacedBy(f.Doc, name) ||
		g.history().first(f.ID, func(was *lakeschema.Field) bool { return lakeschema.SameName(was.Name, name) }) != nil
}

// swapAgreed reports whether an intent has agreed to a swap that starts from the very type of the field
// at h. That counts only where no history could show the swap.
func (g *pairing) swapAgreed(h int, name string) bool {
	f := &g.have.fields[h]
	return g.history().birth(f.ID) == nil && slices.ContainsFunc(g.intents, func(in placed) bool {
		from := lakeschema.Find([]lakeschema.Field{*f}, lakeschema.Path{f.Name}.Child(in.rest[1:]...))
		return lakeschema.SameName(in.rest[0], name) && !in.intent.Agreed().Before(lakeschema.Cutover) &&
			in.intent.Was != nil && from != nil && g.was(from.Type, *in.intent.Was)
	})
}

// forgetPassing takes a column out of the table that an add left under its passing name, since the
// same add picks it up. It reports whether there was one.
func (p *planning) forgetPassing() bool {
	for _, left := range p.root.children {
		if left.want != nil || !strings.HasPrefix(left.name, marks.PassingPrefix) {
			continue
		}
		for _, n := range p.root.children {
			if n.want == nil {
				continue
			}
			name := n.name
			if n.have != nil {
				name = p.shadowName(n)
			}
			if left.name != marks.PassingName(name, left.have.Type) || lakeschema.Index(p.table.Fields, name) >= 0 {
				continue
			}
			if without, err := lakeschema.Simulate(p.table, lakeschema.Op{Kind: lakeschema.OpDrop, Path: left.live()}); err == nil {
				p.table = without
				return true
			}
		}
	}
	return false
}

// shadowName returns the name of the field that takes n's new values.
func (p *planning) shadowName(n *node) string {
	switch {
	case n.shadow != nil:
		return n.shadow.Name
	case n.renamed():
		return n.want.Name
	}
	for version := 2; ; version++ {
		if name := n.name + "_v" + strconv.Itoa(version); !inUse(n.parent, name) && !p.history().had(n.parent, name) {
			return name
		}
	}
}

// oldName returns the name under which n's old values wait out the cooldown after a swap.
func oldName(n *node) string {
	if n.swapping() {
		return n.have.Name
	}
	name := n.name + "_old"
	for version := 2; inUse(n.parent, name); version++ {
		name = n.name + "_old" + strconv.Itoa(version)
	}
	return name
}

func inUse(parent *node, name string) bool {
	return lakeschema.Index(parent.have.Type.Fields, name) >= 0 || lakeschema.Index(parent.want.Type.Fields, name) >= 0
}
