package planner

import (
	"fmt"
	"slices"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// followRenamedUses counts a consumer that has moved on to a field's new name as one of the field,
// so that the gates of changes inside it see that consumer too.
func (p *planning) followRenamedUses() {
	if p.Usage == nil || !slices.ContainsFunc(p.changes, func(c *change) bool { return c.Kind == Rename && c.Strategy == InPlace }) {
		return
	}
	usage := *p.Usage
	usage.Uses = slices.Clip(usage.Uses)
	for _, use := range p.Usage.Uses {
		path, n := slices.Clone(use.Path), p.root
		for i := 0; i < len(path) && n != nil; i++ {
			parent := n
			if n = parent.find(path[i:i+1], wantSide); n != nil && n.inPlace(Rename) != nil {
				path[i] = n.have.Name
			} else {
				n = parent.find(path[i:i+1], haveSide)
			}
		}
		if !path.Equal(use.Path) {
			use.Path = path
			usage.Uses = append(usage.Uses, use)
		}
	}
	p.Usage = &usage
}

// gateUnused closes w unless the verdict on path is clear. Whoever names the field must change;
// for the others, their word is enough.
func (p *planning) gateUnused(w *work, n *node, path lakeschema.Path, instead string, ready func(lineage.Use) bool) {
	d := p.demandOf(w, n, path)
	d.coverage()
	if instead != "" {
		instead = "; use " + instead
	}
	var naming, others consumerSet
	for _, use := range p.Usage.Of(path) {
		verb := "reading"
		if use.Access == lineage.Writes {
			verb = "writing"
		}
		switch {
		case use.Names(path):
			if d.ask(use, fmt.Sprintf("stop %s %s%s", verb, use.Path, instead), false) {
				naming.add(use)
			}
		case d.ask(use, fmt.Sprintf("confirm that it works without %s%s", path, through(use)), ready(use)):
			others.add(use)
		}
	}
	// Lineage cannot place a name beneath one that does not exist yet, so `ready` might clear who names it.
	outer := n.parent.nearest(func(n *node) bool { return n.inPlace(Rename) != nil })
	if outer != nil && slices.ContainsFunc(p.Usage.Of(path), func(use lineage.Use) bool { return use.Access == lineage.Possible }) {
		w.close("earlier-phase", fmt.Sprintf("run the rename of %s first, then plan again: only then can lineage tell who uses %s", outer.path(), path))
	}
	naming.close(w, "consumer-uses", "%[2]s is still used by %[1]s", path)
	others.close(w, "consumer-not-ready", "%[2]s may be used by %[1]s; %[3]s", path, w.track.howToClear())
}

// through says how a use that does not name a field comes by it.
func through(use lineage.Use) string {
	switch {
	case use.Access == lineage.Possible:
		return ""
	case use.Positional:
		return ", which it writes by position"
	case use.Star || len(use.Path) == 0:
		return ", which it takes through *"
	}
	return fmt.Sprintf(", which it takes as part of %s", use.Path)
}

// gateMeaning closes w until every consumer of names that change their meaning is ready.
func (p *planning) gateMeaning(w *work, n *node, action string, paths ...lakeschema.Path) {
	p.demandOf(w, n).unready(action, paths).close(w, "consumer-not-ready",
		"the change of %[2]s affects %[1]s; %[3]s", n.path(), w.track.howToClear())
}

// gateSwap is gateMeaning for a swap, which has a second way out.
func (p *planning) gateSwap(w *work, n *node, shadow lakeschema.Path) {
	action := fmt.Sprintf("expect %s to be %s, and %s to be gone, from the swap on", n.path(), brief(p.target(n).Type), shadow)
	p.demandOf(w, n, shadow).unready(action, []lakeschema.Path{n.live(), shadow}).close(w, "consumer-not-ready",
		"the swap of %[2]s affects %[1]s. Either %[4]s, or let them move at their own pace: "+
			"call the field %[3]s in the desired schema, and add `to: %[3]s` to the intent", n.path(), lakeschema.Path{shadow.Last()}, w.track.howToClear())
}

// gateWriters closes w, a phase of n's change, until everyone who may write at path is ready.
func (p *planning) gateWriters(w *work, n *node, path lakeschema.Path, action string) {
	d := p.demandOf(w, n)
	var unready consumerSet
	for _, use := range p.Usage.Of(path) {
		if use.Access != lineage.Reads && d.ask(use, action, w.track.ready(use)) {
			unready.add(use)
		}
	}
	unready.close(w, "consumer-not-ready", "%s must %s; %s", action, w.track.howToClear())
}

// tellWriters gives n's writers a duty that the data, and no gate, holds them to.
func (p *planning) tellWriters(t *track, n *node, action string) {
	d := p.demandOf(&work{phase: lakeschema.Backfill}, n)
	done := map[string]bool{}
	for _, use := range p.Usage.Of(t.replacement) {
		done[use.Consumer] = done[use.Consumer] || use.Access == lineage.Writes && use.Names(t.replacement)
	}
	for _, use := range p.Usage.Of(n.live()) {
		switch use.Access {
		case lineage.Writes:
			d.ask(use, action, done[use.Consumer])
		case lineage.Possible:
			d.ask(use, "if it writes the table, "+action, done[use.Consumer] || t.ready(use))
		}
	}
}

// unreadyStreams gives each streaming reader of the table a duty before w, and returns those that have not confirmed.
func (p *planning) unreadyStreams(w *work, action string) *consumerSet {
	d := p.demandOf(w, w.track.node)
	var unready consumerSet
	for _, use := range p.Usage.Of(nil) {
		if use.Streaming && use.Access != lineage.Writes && d.ask(use, action, w.track.ready(use)) {
			unready.add(use)
		}
	}
	return &unready
}

// gateStreams closes w until streaming readers can take a commit that overwrites rows.
func (p *planning) gateStreams(w *work) {
	unready := p.unreadyStreams(w, "be set to skip commits that overwrite rows, or be stopped")
	unready.close(w, "streaming-reader", "the backfill of %[2]s overwrites rows, which stops or repeats the stream of %[1]s; %[3]s",
		w.track.node.subject(), w.track.howToClear())
}

// gateStoppedStreams closes each phase that stops the table's streams until they are ready.
func (p *planning) gateStoppedStreams() {
	if !p.table.Can.StreamsStop {
		return
	}
	what := map[lakeschema.OpKind]string{lakeschema.OpRename: "rename", lakeschema.OpDrop: "drop", lakeschema.OpWiden: "widening"}
	for _, t := range p.tracks {
		for _, w := range t.works() {
			i := slices.IndexFunc(w.actions, func(a action) bool { return what[a.op.Kind] != "" })
			// Stopping between the two renames of a swap would leave everyone without the field.
			if i < 0 || w.phase == lakeschema.Cutover && t.node.swapping() {
				continue
			}
			change := what[w.actions[i].op.Kind]
			w.note("Every stream on the table stops at this change, whichever fields it reads. It goes on only with a schemaTrackingLocation, " +
				"and with the allowSourceColumn option that its error names. Change its sink first.")
			unready := p.unreadyStreams(w, "have a schemaTrackingLocation, and be restarted after the "+change)
			unready.close(w, "streaming-reader", "the %[2]s of %[3]s stops the stream of %[1]s; %[4]s", change, t.node.subject(), t.howToClear())
		}
	}
}

// gateShape closes w while adding or moving a field beside n would break a known writer. The change
// is nil for a shadow.
func (p *planning) gateShape(w *work, n *node, c *change) {
	d, container := p.demandOf(w, n), n.parent.live()
	moves := c != nil && (c.Kind == Reorder || c.placed)
	if c != nil && c.Kind == Reorder && c.Class == Dangerous {
		d.coverage()
	}
	if c == nil || c.Kind == Add {
		if p.grows = true; p.table.Can.BeforeAdds != "" {
			w.note(p.table.Can.BeforeAdds)
		}
	}
	subject := "columns"
	if len(container) > 0 {
		subject = "fields of " + n.parent.path().String()
	}
	var broken, stale consumerSet
	for _, use := range p.shapeUses() {
		ready := w.track.ready(use) || lists(n.fill, use.Consumer)
		switch {
		case !container.Within(use.Path):
		case use.Positional:
			if d.ask(use, fmt.Sprintf("write the %s by name, or change together with them", subject), ready) {
				broken.add(use)
			}
		case moves && len(container) > 0:
			// A stored view casts a struct by position, and so would swap its values.
			if d.ask(use, fmt.Sprintf("be created again as soon as the %s move", subject), ready) {
				broken.add(use)
			}
		default:
			stale.add(use)
		}
	}
	if c != nil && c.Class == Safe && len(broken.names)+len(stale.names) > 0 {
		c.Class = Caution
	}
	waiver := toEach{"waive", ": " + p.waiverLine(n, "changes with it").String()}
	broken.close(w, "positional-consumer", "the %[2]s are matched by position in %[1]s. Change that, or %[3]s", subject, waiver)
	if len(stale.names) > 0 {
		p.report(n, "view-stale", fmt.Sprintf("the change beside or of %s can leave views stale that take all the %s: %s", n.path(), subject, some(stale.names, "and")),
			"Create each view again after the expand phase.")
	}
}

// shapeUses returns the uses that depend on which fields a struct has.
func (p *planning) shapeUses() []lineage.Use {
	if p.shaped == nil {
		p.shaped = []lineage.Use{}
		for _, use := range p.Usage.Of(nil) {
			if use.Positional || use.View && !use.Shallow && use.Access == lineage.Reads {
				p.shaped = append(p.shaped, use)
			}
		}
	}
	return p.shaped
}
