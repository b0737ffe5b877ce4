package planner

import (
	"fmt"
	"slices"

	"lakeplan/internal/clash"
	"lakeplan/lakeschema"
)

// pairByIntent pairs the fields that an intent gives a new name.
func (g *pairing) pairByIntent() {
	renames := g.own(lakeschema.Rename)
	for _, intent := range renames {
		g.pairRename(intent, renames)
	}
	for _, intent := range g.own(lakeschema.Convert) {
		if intent.To != "" {
			g.pairNewName(intent)
		}
	}
}

func (g *pairing) fulfilled(intent *lakeschema.Intent) {
	if g.formers == nil {
		g.formers = map[string]string{}
	}
	g.formers[lakeschema.FoldName(intent.To)] = intent.Path.Last()
}

func (g *pairing) pairRename(intent *lakeschema.Intent, all []*lakeschema.Intent) {
	from, to := intent.Path.Last(), intent.To
	h, w := g.have.free(from), g.want.free(to)
	pinned := intent.ID != 0 && g.table.History.LastID > 0
	if pinned {
		h = slices.IndexFunc(g.have.fields, func(f lakeschema.Field) bool { return f.ID == intent.ID })
		if h >= 0 && g.have.taken[h] {
			h = -1
		}
	}
	leaves := func(name string) bool {
		return slices.ContainsFunc(all, func(i *lakeschema.Intent) bool { return lakeschema.SameName(i.Path.Last(), name) })
	}
	switch {
	case lakeschema.SameName(from, to):
		g.unfit(intent, "the two names differ only in case, which is no change")
	case w < 0:
		g.unfit(intent, fmt.Sprintf("the desired schema has no %s for it to become", lakeschema.Path{to}))
	case pinned && h >= 0 && lakeschema.SameName(g.have.fields[h].Name, to):
		g.join(h, w)
		g.fulfilled(intent)
	case pinned && (h < 0 || !lakeschema.SameName(g.have.fields[h].Name, from)):
		if g.have.has(from) || !g.have.has(to) {
			g.unfit(intent, fmt.Sprintf("no field of that name has the id %d", intent.ID))
		}
	case h < 0 && g.have.has(to), !pinned && g.have.has(to) && g.want.has(from) && !leaves(to):
		g.fulfilled(intent)
	case h < 0:
		g.unfit(intent, "the table has neither name")
	default:
		n := g.join(h, w)
		n.rename = intent
		switch chained := g.want.has(from) || g.have.has(to); {
		case !g.want.has(from) && !leaves(to) && g.shadows(g.have.free(to), n):
			n.shadow = g.have.take(g.have.free(to))
		case g.have.has(to) && !leaves(to):
			g.doubt(n, "name-taken", fmt.Sprintf("cannot rename %s to %s: the table has a field of that name", n.path(), lakeschema.Path{to}),
				"Retire that field first and rename in a later change. If it is this field's shadow, write convert in place of rename.")
		case intent.ID == 0 && g.happenedBefore(n):
			g.doubtRepeat(n)
		case chained && intent.ID == 0:
			fix := "Add the field's id, as `lakeplan inspect` prints it, to the intent."
			if n.have.ID != 0 {
				fix = fmt.Sprintf("Add `id: %d` to the intent.", n.have.ID)
			}
			g.doubt(n, "rename-needs-id", fmt.Sprintf("one of the names in the rename of %s to %s passes to another field, "+
				"so names alone cannot tell whether it has happened", n.path(), lakeschema.Path{to}), fix)
		}
	}
}

// shadows reports whether the field at s is what a rename of n has added, which takes more than a new name.
func (g *pairing) shadows(s int, n *node) bool {
	return s >= 0 && g.table.Can.FieldIDs && g.history().couldShadow(g.parent, &g.have.fields[s], n.have) &&
		g.alike(g.have.fields[s].Type, n.want.Type) &&
		(g.copiesToRename(n) != nil || !g.alike(n.have.Type, n.want.Type) &&
			(n.have.Type.Nested() || !g.couldBecome(n.have.Type, n.want.Type) ||
				!g.fits(lakeschema.Op{Kind: lakeschema.OpWiden, Path: n.live(), Type: &g.have.fields[s].Type})))
}

// happenedBefore reports whether an earlier field of n's name may have made the same move.
func (g *pairing) happenedBefore(n *node) bool {
	return g.history().reborn(n) && g.history().had(n.parent, n.want.Name)
}

func (g *pairing) doubtRepeat(n *node) {
	g.doubt(n, "rename-needs-id", fmt.Sprintf("earlier fields were called %s and %s too, so the intent may be left from them", n.path(), lakeschema.Path{n.want.Name}),
		fmt.Sprintf("If it is about this field, add `id: %d` to the intent.", n.have.ID))
}

// doubt refuses n, and whichever siblings bear either of its names.
func (g *pairing) doubt(n *node, rule, message, fix string) {
	g.refuse(n, rule, message, fix)
	g.doubts = append(g.doubts, lakeschema.FoldName(n.name), lakeschema.FoldName(n.want.Name))
}

func (g *pairing) pairNewName(intent *lakeschema.Intent) {
	from, to := intent.Path.Last(), intent.To
	h, w := g.have.free(from), g.want.free(to)
	switch {
	case w < 0:
		g.unfit(intent, fmt.Sprintf("the desired schema has no %s for it to become", lakeschema.Path{to}))
	case h < 0 && g.have.has(to):
		g.fulfilled(intent)
	case h < 0:
		g.unfit(intent, "the table has neither name")
	case g.want.has(from):
		g.unfit(intent, fmt.Sprintf("the desired schema is the end state, and still has %s", lakeschema.Path{from}))
	case intent.Was != nil && !g.was(g.have.fields[h].Type, *intent.Was):
		g.unfit(intent, fmt.Sprintf("it starts from %s, and the field is %s", intent.Was, g.have.fields[h].Type))
	default:
		n := g.join(h, w)
		n.convert = intent
		if s := g.have.free(to); s >= 0 {
			n.shadow = g.have.take(s)
		}
		switch {
		case !g.have.has(to) && intent.ID != n.have.ID && g.happenedBefore(n):
			g.doubtRepeat(n)
		case !g.have.has(to):
		case n.shadow == nil, !g.table.Can.PlainFiles && !g.history().couldShadow(g.parent, n.shadow, n.have):
			g.doubt(n, "name-taken", fmt.Sprintf("cannot convert %s into %s: that is a field in its own right, "+
				"and the backfill would overwrite its values", n.path(), lakeschema.Path{to}),
				"Choose a name that the table does not have, or retire the old field if its values are not needed.")
		case !g.alike(n.shadow.Type, n.want.Type):
			g.doubt(n, "migration-unfinished", fmt.Sprintf("the table's %s is %s, not the desired %s",
				lakeschema.Path{to}, n.shadow.Type, n.want.Type),
				"Put the type back in the desired schema and finish this migration first, or undo its expand phase.")
		}
	}
}

// attach gives a node an intent that leaves its name alone.
func (g *pairing) attach(n *node, intent *lakeschema.Intent) {
	switch {
	case intent.To != "":
		g.unfit(intent, "only a struct's fields have names to change")
	case intent.ID != 0 && n.have != nil && n.have.ID != 0 && n.have.ID != intent.ID && n.want == nil:
		g.unfit(intent, fmt.Sprintf("it is about the field with id %d, and this one has id %d", intent.ID, n.have.ID))
	case intent.Verb == lakeschema.Retire && n.want == nil:
		n.retire = intent
	case intent.Verb == lakeschema.Retire && n.have != nil:
		g.unfit(intent, "the desired schema is the end state, and still has the field")
	case intent.Verb == lakeschema.Retire:
	case n.want == nil:
		g.unfit(intent, "the desired schema does not have the field")
	case intent.Verb == lakeschema.Fill:
		n.fill = intent
	case n.have == nil:
		g.unfit(intent, "the table does not have the field")
	case g.alike(n.have.Type, n.want.Type):
		if intent.Was == nil || g.was(n.have.Type, *intent.Was) {
			g.unfit(intent, "the field has the desired type already, and a conversion within one type needs a new name in `to`")
		}
	case intent.Was != nil && !g.was(n.have.Type, *intent.Was):
		g.unfit(intent, fmt.Sprintf("it starts from %s, and the field is %s", intent.Was, n.have.Type))
	case n.renamed():
		g.refuse(n, "migration-unfinished", fmt.Sprintf("%s has both a new name and a conversion under its old one", n.path()),
			"Write one intent: "+newIntent(lakeschema.Convert, n.path()).with("to", n.want.Name).String())
	default:
		n.convert = intent
	}
}

// stray reports an intent whose path ends at n or leads nowhere from it, unless it is fulfilled.
func (p *planning) stray(n *node, in placed) {
	switch {
	case slices.ContainsFunc(n.children, func(child *node) bool { return clash.Lookalike(child.name, in.rest[0]) }):
		p.unfit(in.intent, "no field has that path")
	case in.intent.Verb == lakeschema.Retire && (n.have == nil || p.history().mayHaveHad(n, in.rest[0])):
	case n.have == nil && in.intent.Verb == lakeschema.Fill:
		p.unfit(in.intent, fmt.Sprintf("%s is new and so NULL in every old row; fill it as a whole", n.path()))
	default:
		p.unfit(in.intent, "no field has that path")
	}
}

func (p *planning) unfit(intent *lakeschema.Intent, why string) {
	p.findings = append(p.findings, lakeschema.Finding{
		Rule: "intent-unfit", Path: intent.Path, Pos: intent.Pos,
		Message: fmt.Sprintf("the intent to %s %s does nothing: %s", intent.Verb, intent.Path, why+p.lookalikeIn(intent)),
		Fix:     "Correct the intent or the desired schema, or remove the intent if its work is done.",
	})
}

// lookalikeIn returns a clause on a name in the intent that only looks like a field's, or "".
func (p *planning) lookalikeIn(intent *lakeschema.Intent) string {
	both := slices.Concat(p.table.Fields, p.Desired.Fields)
	for _, name := range intent.Path.Child(intent.To) {
		for _, f := range lakeschema.Walk(both) {
			if clash.Lookalike(name, f.Name) {
				return fmt.Sprintf(". The intent has %+q and a schema %+q, %s", name, f.Name, lookalikeCause)
			}
		}
	}
	return ""
}
