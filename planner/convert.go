package planner

import (
	"fmt"
	"time"

	"lakeplan/internal/expr"
	"lakeplan/internal/known"
	"lakeplan/internal/marks"
	"lakeplan/lakeschema"
)

// conversion lays the track of a field whose values go into a shadow.
type conversion struct {
	*planning
	*track
	values lakeschema.Conversion
	// swaps is set if the shadow takes the old field's name.
	swaps      bool
	noBackfill bool
}

func (p *planning) layConversion(n *node) error {
	t := p.newTrack(n, lakeschema.Convert)
	n.track, t.replacement = t, n.parent.live().Child(p.shadowName(n))
	t.keepsShadowName = !n.renamed() && !n.swapping() && p.table.Can.NamesReturn
	p.govern(t, n)

	to := p.target(n).Type
	if n.shadow != nil {
		to = n.shadow.Type
	}
	value, gaps, err := p.derive(n, to)
	if err != nil {
		return err
	}
	c := conversion{planning: p, track: t, swaps: !n.renamed() && !t.keepsShadowName}
	c.values = lakeschema.Conversion{From: n.live(), To: t.replacement, Value: value, AcceptLoss: p.acceptsLoss(n)}
	for _, intent := range t.intents {
		c.noBackfill = c.noBackfill || intent.NoBackfill
	}
	p.readers = append(p.readers, reader{t, value, false})

	c.expand()
	c.fill()
	c.cutover()
	c.contract()

	p.gateKnown(t.from(lakeschema.DualWrite), n, gaps)
	p.gateKnown(t.from(lakeschema.Backfill), n, gaps)
	p.gateWas(t.from(lakeschema.Backfill), n)
	loses := t.in(lakeschema.ContractPhase)
	if c.swaps && !n.swapping() {
		loses = t.in(lakeschema.Cutover)
	}
	p.gateLeftOut(loses, n, value)
	p.clearTheWay(t)
	for _, w := range t.work {
		w.watched = append(w.watched, n.live(), t.replacement)
	}
	return nil
}

func (n *node) lossAccepted() bool {
	return n.nearest(func(n *node) bool { return n.convert != nil && n.convert.AcceptLoss != "" }) != nil
}

// acceptsLoss reports whether every conversion within a field accepts loss. They are checked as one.
func (p *planning) acceptsLoss(field *node) bool {
	var accepting, other *node
	for n := range field.all() {
		switch {
		case n.convert == nil && n.change(Retype) == nil:
		case n.lossAccepted():
			accepting = n
		case n.change(Retype) != nil || n.convert.Using.Given():
			other = n
		}
	}
	if accepting != nil && other != nil {
		p.report(accepting, "loss-not-accepted", fmt.Sprintf("%s accepts loss, but is checked together with %s, which does not", accepting.path(), other.path()),
			"Give `accept_loss` to both, or make the two changes one after the other.")
	}
	return accepting != nil && other == nil
}

func (c conversion) expand() {
	n := c.node
	if n.shadow != nil {
		c.done = lakeschema.Expand
		if first := c.history().first(n.shadow.ID, func(*lakeschema.Field) bool { return true }); first != nil {
			c.started = first.Time
		}
		if doc := c.target(n).Doc; n.want.DocStated && n.shadow.Doc != doc {
			c.newTrack(n, "").in(lakeschema.Expand).try(rankAlter, lakeschema.Op{Kind: lakeschema.OpComment, Path: c.replacement, Doc: doc})
		}
		return
	}
	w := c.in(lakeschema.Expand)
	a := w.do(rankShadow, c.addShadow(n))
	a.summary = fmt.Sprintf("Add %s, which takes the new values of %s", c.replacement, n.path())
	a.undoIf = &lakeschema.Condition{Kind: lakeschema.NoneOnlyNew, Conversions: []lakeschema.Conversion{c.values}}
	w.note("Masks, row filters and column grants do not follow values into a new field: set them on it before it is filled.")
	c.gateShape(w, n, nil)
}

// cutOver reports whether writers may have begun to fill the new field alone. Where the engine
// cannot mark the old one, only the stage tells.
func (c conversion) cutOver() bool {
	n := c.node
	if c.swaps {
		return n.swapping()
	}
	return n.shadow != nil && (c.marked() || c.stage == lakeschema.ContractPhase && !c.traceable())
}

// marked reports whether the old field has this conversion's mark, and not one from a retirement.
func (c conversion) marked() bool { return marks.IsReplacedBy(c.node.have.Doc, c.successor()) }

func (c conversion) successor() string {
	if c.swaps {
		return c.node.name
	}
	if c.node.shadow == nil {
		if add, err := c.Engine.Fit(c.table, c.addShadow(c.node)); err == nil {
			return add.Path.Last() // as the engine will spell it
		}
	}
	return c.replacement.Last()
}

func (c conversion) traceable() bool {
	return c.marked() || c.fits(lakeschema.Op{Kind: lakeschema.OpComment, Path: c.node.live()})
}

// fill lays the phases between expand and cutover.
func (c conversion) fill() {
	n, values := c.node, c.values
	values.OnlyNulls = c.stage == lakeschema.ContractPhase && !c.swaps
	if c.cutOver() {
		if values.OnlyNulls && !c.noBackfill {
			c.backfill(c.in(lakeschema.Backfill), rankTrial, rankBackfill, values)
		}
		return
	}
	whole := []lakeschema.Conversion{c.values}
	c.in(lakeschema.DualWrite).do(rankBackfill, lakeschema.Op{Kind: lakeschema.OpDualWrite, Conversions: whole})
	c.tellWriters(c.track, n, fmt.Sprintf("write %s as well as %s", c.replacement, n.path()))
	if c.noBackfill {
		c.in(lakeschema.Verify).note(fmt.Sprintf("%s has `backfill: none`: this passes once the rows from before the dual-write have expired.", n.path()))
	} else {
		w := c.in(lakeschema.Backfill)
		w.demand(lakeschema.NoneOnlyNew, "", c.values)
		c.backfill(w, rankTrial, rankBackfill, values)
	}
	c.in(lakeschema.Verify).do(rankBackfill, lakeschema.Op{Kind: lakeschema.OpVerify, Conversions: whole})
}

func (p *planning) backfill(w *work, trial, rest rank, values lakeschema.Conversion) {
	conversions := []lakeschema.Conversion{values}
	if expr.CanLose(values.Value) {
		w.do(rankPreflight, lakeschema.Op{Kind: lakeschema.OpPreflight, Conversions: conversions})
	}
	w.do(trial, lakeschema.Op{Kind: lakeschema.OpTrial, Conversions: conversions})
	w.do(rest, lakeschema.Op{Kind: lakeschema.OpBackfill, Conversions: conversions})
	if branches := p.table.History.Branches; len(branches) > 0 {
		w.note(fmt.Sprintf("This fills the main branch. The schema is shared with %s: backfill or remove each before the contract.", some(branches, "and")))
	}
	p.gateStreams(w)
}

func (c conversion) cutover() {
	n := c.node
	if c.swaps && n.swapped() || !c.swaps && n.shadow != nil && c.marked() {
		c.done = lakeschema.Cutover
		return
	}
	w := c.in(lakeschema.Cutover)
	if !c.cutOver() || c.swaps && !opaque(c.values.Value) {
		w.demand(lakeschema.Converted, "", c.values)
	}
	doc := n.have.Doc
	if !c.marked() {
		doc = marks.Replaced(doc, c.successor())
	}
	if c.deprecate(w, n, doc); !c.swaps {
		w.note(fmt.Sprintf("Readers now move from %s to %s at their own pace, while writers fill both.", n.path(), c.replacement))
		if c.keepsShadowName {
			c.keepName(w)
		}
		if !c.table.Can.Comments && !c.cutOver() { // with no mark to set, this is all that the phase does
			w.try(rankProbe, lakeschema.Op{Kind: lakeschema.OpProbe, Path: c.replacement})
		}
		return
	}
	if !n.swapping() {
		w.do(rankRename, lakeschema.Op{Kind: lakeschema.OpRename, Path: n.live(), Name: oldName(n)})
	}
	swap := w.do(rankRename, lakeschema.Op{Kind: lakeschema.OpRename, Path: c.replacement, Name: n.name})
	swap.undoIf = &lakeschema.Condition{Kind: lakeschema.Converted, Conversions: []lakeschema.Conversion{c.values}}
	if opaque(c.values.Value) {
		swap.final = "rename both fields back by hand, once you have seen that no row was written since; SQL in `using` cannot check that after the swap"
	}
	w.try(rankProbe, lakeschema.Op{Kind: lakeschema.OpProbe, Path: c.replacement})
	w.note("Pause writers first, and resume them with the new type under the old name. Between two renames, that name does not exist.")
	if fault := known.FormatNamed(c.table.Format).AfterSwap; fault != "" {
		w.note(fault)
	}
	c.notePinned(w)
	// Stopping between the two renames would leave everyone without the field.
	if !n.swapping() {
		c.gateSwap(w, n, c.replacement)
	}
}

func (c conversion) keepName(w *work) {
	n, name := c.node, lakeschema.Path{c.replacement.Last()}
	line := newIntent(lakeschema.Convert, n.path()).with("to", name.Last())
	c.report(n, "name-kept", fmt.Sprintf("%s must end as %s: some files are read by name, and would serve the old values under the old name", n.path(), name),
		fmt.Sprintf("Call the field %s in the desired schema, and give its intent that name:\n  %s", name, line))
	w.close("name-kept", fmt.Sprintf("the desired schema must call %s by its new name, %s", n.path(), name))
}

func (c conversion) contract() {
	n, w := c.node, c.in(lakeschema.ContractPhase)
	old, instead := n.live(), c.replacement
	if c.swaps {
		old, instead = old.Parent().Child(oldName(n)), old.Parent().Child(n.name)
		if opaque(c.values.Value) {
			c.values.Value = &lakeschema.Expr{Kind: lakeschema.ExprRef, Path: n.live(), Type: n.have.Type}
		}
		if !n.swapped() {
			w.close("swap-first", fmt.Sprintf("run the swap of %s first, then plan again: the drop is never in the same run as the swap", n.path()))
		}
	}
	for _, branch := range append([]string{""}, c.table.History.Branches...) {
		for _, kind := range c.dropConditions() {
			w.demand(kind, branch, c.values)
		}
	}
	w.try(rankMove, lakeschema.Op{Kind: lakeschema.OpMove, Path: c.replacement, Place: &lakeschema.Place{After: n.have.Name}}).
		summary = fmt.Sprintf("Move %s to the place of %s, so that the order is kept", instead, old)
	w.do(rankDrop, lakeschema.Op{Kind: lakeschema.OpDrop, Path: n.live()})
	c.gateDrop(w, n, old, instead.String())

	cutover := c.cutOverAt(n)
	if c.done != lakeschema.Cutover && (c.swaps || c.traceable()) {
		cutover = c.Now
	}
	c.gateCooldown(w, n, cutover)
}

// dropConditions returns what must hold for the old field to go without a loss that nobody accepted.
func (c conversion) dropConditions() []lakeschema.ConditionKind {
	var kinds []lakeschema.ConditionKind
	switch {
	case c.values.AcceptLoss && (c.swaps || c.noBackfill):
		return nil
	case c.values.AcceptLoss:
		// A backfill is still on offer, so no row need be left behind.
		return append(kinds, lakeschema.NoneOnlyOld)
	case c.swaps:
		kinds = append(kinds, lakeschema.NoneOnlyOld)
	default:
		kinds = append(kinds, lakeschema.AgreeWhereOld)
	}
	if expr.CanLose(c.values.Value) {
		kinds = append(kinds, lakeschema.Lossless)
	}
	return kinds
}

// cutOverAt returns when n was marked or gave up its name, if the table's history tells exactly.
func (p *planning) cutOverAt(n *node) time.Time {
	var latest time.Time
	for _, test := range []func(*lakeschema.Field) bool{
		func(f *lakeschema.Field) bool { return n.marked() && f.Doc == n.have.Doc },
		func(f *lakeschema.Field) bool { return f.Name != n.name },
	} {
		if schema := p.history().since(n.have.ID, test); schema != nil && schema.Exact && schema.Time.After(latest) {
			latest = schema.Time
		}
	}
	return latest
}
