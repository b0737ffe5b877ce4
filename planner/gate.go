package planner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// explain records whether an intent explains a change, and prints the one to add if not.
func (p *planning) explain(c *change, intent *lakeschema.Intent, line intentLine) {
	if c.Intended = intent != nil; !c.Intended {
		c.MissingIntent = line.String()
	}
}

// shortOf returns why the track's stage does not reach a phase.
func (t *track) shortOf(phase lakeschema.Phase) (Reason, bool) {
	switch needed := phase.Stage(); {
	case !t.stage.Before(needed):
		return Reason{}, false
	case len(t.unexplained) > 0:
		names := make([]string, len(t.unexplained))
		for i, n := range t.unexplained {
			names[i] = n.path().String()
		}
		return Reason{"intent-missing", fmt.Sprintf("%s has no intent", some(appendNew(nil, names...), "and"))}, true
	default:
		behind := t.intents[slices.IndexFunc(t.intents, func(i *lakeschema.Intent) bool { return i.Agreed() == t.stage })]
		return Reason{"stage", fmt.Sprintf("%s is at stage %s; this needs `stage: %s` in its intent", behind.Path, t.stage, needed)}, true
	}
}

// gateWas keeps last year's intent from approving this year's conversion of the same field.
func (p *planning) gateWas(w *work, owner *node) {
	for n := range owner.all() {
		if n.convert != nil && n.convert.Was == nil && !n.renamed() {
			w.close("was-missing", fmt.Sprintf("the intent for %s must say what it converts from: `was: %q`", n.path(), n.have.Type))
		}
	}
}

// gateCooldown closes the contract of a conversion until its old field has been deprecated for long
// enough. The day of the cutover, where it is known, counts if it is later than the intents say.
func (p *planning) gateCooldown(w *work, n *node, cutover time.Time) {
	t := w.track
	for _, intent := range t.intents {
		if intent.Since.After(t.since) {
			t.since = intent.Since
		}
	}
	if t.since.IsZero() {
		if len(t.intents) > 0 {
			t.from(lakeschema.Cutover).close("since-missing",
				fmt.Sprintf("the intent for %s needs `since`, the day of its cutover, from which the cooldown counts", n.path()))
		}
		return
	}
	if midnight := cutover.UTC().Truncate(24 * time.Hour); midnight.After(t.since) && p.Policy.Cooldown > 0 {
		t.since = midnight
	}
	p.awaitCooldown(w, n.path(), t.since)
}

func (p *planning) awaitCooldown(w *work, path lakeschema.Path, since time.Time) {
	if due := since.Add(p.Policy.Cooldown); p.Now.Before(due) {
		w.close("cooldown", fmt.Sprintf("the cooldown of %s counts from %s and is over on %s", path, day(since), day(due)))
	}
}

// gateRetirement closes w until a retire intent's time has come, if it is about this very field.
func (p *planning) gateRetirement(w *work, n *node, intent *lakeschema.Intent) {
	if intent == nil {
		return
	}
	if intent.Since.IsZero() {
		w.close("since-missing", fmt.Sprintf("the intent for %s needs `since`, the day from which the cooldown counts", intent.Path))
		return
	}
	p.awaitCooldown(w, intent.Path, intent.Since)
	if n == nil || intent.ID != 0 || !p.history().reborn(n) {
		return
	}
	named := p.history().since(n.have.ID, func(f *lakeschema.Field) bool { return f.Name == n.have.Name })
	if named == nil || named.Time.IsZero() || named.Time.After(intent.Since.Add(24*time.Hour)) {
		w.close("retire-needs-id", fmt.Sprintf("an earlier field was also called %s, and the intent may be that one's; "+
			"if this one is to go, add `id: %d`", n.path(), n.have.ID))
	}
}

// gateDrop judges the removal of n, which by then is at the path old.
func (p *planning) gateDrop(w *work, n *node, old lakeschema.Path, instead string) {
	p.gateUnused(w, n, old, instead, w.track.ready)
	if p.table.Data.EqualityDeletes > 0 {
		matched := p.table.Data.EqualityFields == nil
		for _, f := range lakeschema.Walk([]lakeschema.Field{*n.have}) {
			matched = matched || slices.Contains(p.table.Data.EqualityFields, f.ID)
		}
		if matched {
			w.close("equality-deletes", fmt.Sprintf("the table has equality deletes that may match on %s, and readers fail once it is gone; "+
				"compact them away first, on every branch", n.path()))
		}
	}
	if branches := p.table.History.Branches; len(branches) > 0 {
		w.note(fmt.Sprintf("A drop takes effect on every branch: %s too.", some(branches, "and")))
	}
}

// gateLeftOut gives a drop's gate to every value that a conversion does not carry over.
func (p *planning) gateLeftOut(w *work, owner *node, value *lakeschema.Expr) {
	for _, live := range leftOut(owner, value) {
		path := owner.path().Child(live[len(owner.live()):]...)
		n := p.root.find(live, haveSide)
		if n == nil || len(n.live()) != len(live) {
			n = nil
		}
		if n != nil && n.change(Retype) != nil && n.change(Retype).unknown {
			continue // gateKnown has closed the gate
		}
		p.gateLoss(w, owner, n, path)
	}
}

// gateLoss judges the loss of the values at path. Its node n is nil inside a field that changes kind.
func (p *planning) gateLoss(w *work, owner, n *node, path lakeschema.Path) {
	t := w.track
	var retire *lakeschema.Intent
	if n != nil {
		retire = n.retire
	} else if i := slices.IndexFunc(p.Intents, func(i lakeschema.Intent) bool { return i.Verb == lakeschema.Retire && i.Path.Equal(path) }); i >= 0 {
		retire = &p.Intents[i]
	}
	switch {
	case retire != nil:
		if retire.Agreed() != lakeschema.ContractPhase {
			w.close("stage", fmt.Sprintf("%s goes with this, which needs `stage: contract` in its intent", path))
		}
		p.gateRetirement(w, n, retire)
	case n != nil && n.want == nil:
		p.explain(n.change(Drop), nil, p.retireLine(n))
		w.close("intent-missing", fmt.Sprintf("%s goes with this and has no intent", path))
	case !cmp.Or(owner.find(path[len(owner.path()):], haveSide), owner).lossAccepted():
		w.close("value-left-out", fmt.Sprintf("the conversion of %s does not use %s; use it in `using`, or give `accept_loss` a reason", owner.path(), path))
	}
	if n == nil || n.want == nil {
		p.gateUnused(w, owner, path, "", func(use lineage.Use) bool { return t.ready(use) || lists(retire, use.Consumer) })
	}
}

func (p *planning) notePinned(w *work) {
	if tags := p.table.History.Tags; len(tags) > 0 {
		w.note(fmt.Sprintf("Queries pinned to a snapshot or a tag (%s) keep seeing the earlier names.", some(tags, "and")))
	}
}
