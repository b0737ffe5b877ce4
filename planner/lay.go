package planner

import (
	"fmt"
	"slices"

	"lakeplan/internal/known"
	"lakeplan/internal/marks"
	"lakeplan/lakeschema"
)

// layTracks turns the changes that were not refused into tracks, and judges each one's own gates.
func (p *planning) layTracks() error {
	p.followRenamedUses()
	var rebuilt []*node
	for n := range p.root.all() {
		switch {
		case n.blocked():
		case n.rebuilt:
			rebuilt = append(rebuilt, n)
		case n.owner() == nil:
			p.layRenames(n)
			p.layShape(n)
			if err := p.layField(n); err != nil {
				return err
			}
		}
	}
	var err error
	if p.table.Can.PlainFiles {
		var rewrite *track
		rewrite, err = p.layRewrite(rebuilt)
		p.guardFills(rewrite)
	} else {
		for _, n := range rebuilt {
			if err = p.layConversion(n); err != nil {
				break
			}
		}
		p.layPartitioning()
	}
	p.layWaits()
	p.gateStoppedStreams()
	p.layFeatures()
	return err
}

// inPlace returns n's change of this kind if one statement makes it, or nil.
func (n *node) inPlace(kind Kind) *change {
	if c := n.change(kind); c != nil && c.Strategy == InPlace {
		return c
	}
	return nil
}

func (p *planning) layField(n *node) error {
	for _, kind := range []Kind{Widen, Relax, Doc} {
		if c := n.inPlace(kind); c != nil {
			w := p.newTrack(n, "").in(lakeschema.Expand)
			w.do(rankAlter, p.operation(c))
			if kind == Widen {
				n.expand = w
				if fault := known.FormatNamed(p.table.Format).AfterIntWidens; fault != "" && n.topLevel() && n.have.Type.Kind == lakeschema.Int {
					w.note(fault)
				}
				w.try(rankProbe, lakeschema.Op{Kind: lakeschema.OpProbe, Path: n.live()})
			}
		}
	}
	if n.inPlace(Drop) != nil {
		p.layRetire(n)
	}
	if n.filling || n.inPlace(Require) != nil {
		return p.layFill(n)
	}
	return nil
}

// layShape adds and moves the fields of one struct. They share a track, since each one's position
// counts from another's, and the same writers are in their way.
func (p *planning) layShape(parent *node) {
	var w *work
	for _, n := range parent.children {
		c, rank := n.inPlace(Reorder), rankMove
		if c == nil {
			c, rank = n.inPlace(Add), rankAdd
		}
		if c == nil {
			continue
		}
		at := w
		if bearer := n.nameBearer(); c.Kind == Add && bearer != nil {
			at, rank = bearer.track.in(lakeschema.Cutover), rankReuseName
		} else if c.Kind == Add && p.Policy.Order != Strict && n.topLevel() && p.needsFeature(p.operation(c)) {
			at = p.newTrack(n, "").in(lakeschema.Expand) // it may have to wait, and no position counts from it
		} else if w == nil {
			w = p.newTrack(n, "").in(lakeschema.Expand)
			at = w
		}
		// Beside a field that comes later, an add can only go last.
		if after := c.after; c.placed && after != nil && after.have == nil && after.expand != at {
			c.placed = false
		}
		a := at.do(rank, p.operation(c))
		a.node, a.afterNew = n, c.placed && c.after != nil && c.after.have == nil
		if c.Kind == Add {
			n.expand = at
		}
		p.gateShape(at, n, c)
	}
}

// layRenames renames the fields of one struct, each after the one whose name it takes.
func (p *planning) layRenames(parent *node) {
	var lay func(n *node)
	lay = func(n *node) {
		c := n.inPlace(Rename)
		if c == nil || n.track != nil {
			return
		}
		bearer := n.nameBearer()
		if bearer != nil {
			lay(bearer)
		}
		t := p.newTrack(n, lakeschema.Rename)
		n.track, t.replacement = t, n.parent.live().Child(n.want.Name)
		t.obey(n, n.rename)
		p.explain(c, n.rename, newIntent(lakeschema.Rename, n.path()).with("to", n.want.Name))
		w := t.in(lakeschema.Cutover)
		w.do(rankRename, p.operation(c))
		w.try(rankProbe, lakeschema.Op{Kind: lakeschema.OpProbe, Path: n.live()})
		if bearer != nil {
			w.waitFor(bearer.track.in(lakeschema.Cutover))
		}
		w.note("A rename takes effect for everyone at once: deploy readers and writers with it.")
		p.notePinned(w)
		p.gateMeaning(w, n, fmt.Sprintf("use %s in place of %s, from the rename on", n.wanted(), n.path()), n.live(), t.replacement)
	}
	for _, n := range parent.children {
		lay(n)
	}
}

func (p *planning) layRetire(n *node) {
	t := p.newTrack(n, lakeschema.Retire)
	n.track = t
	t.obey(n, n.retire)
	p.explain(n.change(Drop), n.retire, p.retireLine(n))
	replacement := ""
	if n.retire != nil {
		t.since, replacement = n.retire.Since, n.retire.Replacement
	}
	if n.marked() {
		t.done, t.started = lakeschema.Cutover, p.cutOverAt(n)
	}
	doc := n.have.Doc
	if !n.marked() {
		doc = marks.Retired(doc, replacement)
	}
	p.deprecate(t.in(lakeschema.Cutover), n, doc)

	w := t.in(lakeschema.ContractPhase)
	w.do(rankDrop, p.operation(n.change(Drop)))
	p.gateDrop(w, n, n.live(), "")
	p.gateRetirement(w, n, n.retire)
	p.clearTheWay(t)
}

// deprecate lets writers leave n out, and tells whoever reads its comment that it goes.
func (p *planning) deprecate(w *work, n *node, doc string) {
	if n.have.Null == lakeschema.Required && p.table.Can.Nullability {
		w.try(rankAlter, lakeschema.Op{Kind: lakeschema.OpRelax, Path: n.live()}).otherwise = fmt.Sprintf(
			"%s cannot make %s optional, so writers must fill the old field until it is dropped.", p.Engine, n.path())
	}
	if doc != n.have.Doc {
		summary := fmt.Sprintf("Mark %s as deprecated", n.path())
		if marks.IsReplacedBy(doc, n.name) {
			summary += fmt.Sprintf("; the mark stays with it as %s", lakeschema.Path{oldName(n)})
		}
		w.try(rankAlter, lakeschema.Op{Kind: lakeschema.OpComment, Path: n.live(), Doc: doc}).summary = summary
	}
}

func (p *planning) layPartitioning() {
	c := p.root.inPlace(Repartition)
	if c == nil {
		return
	}
	w := p.newTrack(p.root, "").in(lakeschema.Expand)
	w.do(rankLayout, p.operation(c))
	w.note("Files that exist keep their partitioning, and a dynamic INSERT OVERWRITE replaces other rows than before.")
	for _, f := range p.Desired.Partition {
		w.waitFor(p.root.find(f.Source, wantSide).expand)
	}
}

// clearTheWay takes the field that a track drops out of the write order and the identifier. That is
// a track of its own, since it must not hold up the shadow, and runs no sooner than the cutover may.
func (p *planning) clearTheWay(t *track) {
	n := t.node
	sorts := slices.ContainsFunc(p.table.Sort, sortsBy(n.live()))
	identifies := slices.ContainsFunc(p.table.Identifiers, func(id lakeschema.Path) bool { return id.Within(n.live()) })
	if !sorts && !identifies {
		return
	}
	helper := p.newTrack(n, "")
	helper.intents = t.intents
	w := helper.in(lakeschema.Prepare)
	w.watched = append(w.watched, n.live())
	if reason, short := t.shortOf(lakeschema.Cutover); short {
		w.close(reason.Rule, reason.Text)
	}
	if sorts {
		w.do(rankLayout, lakeschema.Op{Kind: lakeschema.OpSort, Path: n.live()}).late = withoutSortSource
		w.note(fmt.Sprintf("The table is no longer written in order of %s. Set the order that you want once the migration is over.", n.path()))
	}
	if identifies {
		// A part of the key would take distinct rows for one.
		w.do(rankLayout, lakeschema.Op{Kind: lakeschema.OpIdentify})
		w.note("The table loses its identifier fields: writers that upsert by them must name another key.")
		p.gateWriters(w, n, n.live(), fmt.Sprintf("stop upserting by %s", n.path()))
	}
	t.from(lakeschema.Cutover).waitFor(w)
}

func withoutSortSource(t *lakeschema.Table, op lakeschema.Op) lakeschema.Op {
	return lakeschema.Op{Kind: lakeschema.OpSort, Sort: slices.DeleteFunc(slices.Clone(t.Sort), sortsBy(op.Path))}
}

// layWaits orders the tracks that depend on each other.
func (p *planning) layWaits() {
	for _, r := range p.readers {
		p.protectSources(r)
	}
	if slices.ContainsFunc(p.root.children, func(n *node) bool { return n.kept() }) {
		return
	}
	// A table cannot be left without a column, even for a moment.
	if i := slices.IndexFunc(p.root.children, func(n *node) bool { return n.expand != nil }); i >= 0 {
		for _, n := range p.root.children {
			if n.track != nil {
				n.track.in(lakeschema.ContractPhase).waitFor(p.root.children[i].expand)
			}
		}
	}
}
