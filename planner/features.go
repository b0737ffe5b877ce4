package planner

import (
	"fmt"
	"slices"

	"lakeplan/lakeschema"
)

// Changes are classified and routed as if the table had every feature that it could turn on. The
// prepare phase then turns on only those that some step cannot do without.

// feature is one that the table lacks.
type feature struct {
	lakeschema.Feature
	// others is the table with every feature but this one.
	others *lakeschema.Table
}

func turnOn(f lakeschema.Feature) lakeschema.Op {
	return lakeschema.Op{Kind: lakeschema.OpSetProperty, Name: f.Property, Value: f.Value}
}

// withFeatures returns t with all the features that it could turn on, but for the one named.
func withFeatures(t *lakeschema.Table, except string) *lakeschema.Table {
	for _, f := range t.Can.Features {
		if f.Name != except {
			t, _ = lakeschema.Simulate(t, turnOn(f)) // setting a property cannot fail
		}
	}
	return t
}

// neededFor reports whether an operation that fits t would not without the feature.
func (f feature) neededFor(fit fitter, t *lakeschema.Table, op lakeschema.Op) bool {
	if t == nil || len(op.Path) == 0 || op.Kind == lakeschema.OpProbe {
		return false
	}
	lacking := *t
	lacking.Can, lacking.Properties, lacking.Protocol = f.others.Can, f.others.Properties, f.others.Protocol
	if _, err := fit(&lacking, op); err == nil {
		return false
	}
	_, err := fit(t, op)
	return err == nil
}

func (p *planning) needsFeature(op lakeschema.Op) bool {
	return slices.ContainsFunc(p.features, func(f feature) bool { return f.neededFor(p.Engine.Fit, p.table, op) })
}

type fitter = func(*lakeschema.Table, lakeschema.Op) (lakeschema.Op, error)

// assumeFeatures gives the table its features, and keeps the engine from counting on one that it
// cannot turn on.
func (p *planning) assumeFeatures() {
	if p.Current == nil || len(p.Current.Can.Features) == 0 {
		return
	}
	for _, f := range p.Current.Can.Features {
		p.features = append(p.features, feature{f, withFeatures(p.Current, f.Name)})
	}
	p.table, p.Engine = withFeatures(p.Current, ""), p.limited(p.Engine)
}

// limited returns an engine that also refuses what needs a feature which it cannot turn on.
func (p *planning) limited(e lakeschema.Engine) lakeschema.Engine {
	for _, f := range p.features {
		fit := e.Fit
		if _, why := fit(p.Current, turnOn(f.Feature)); why != nil {
			e.Fit = func(t *lakeschema.Table, op lakeschema.Op) (lakeschema.Op, error) {
				if f.neededFor(fit, t, op) {
					return op, fmt.Errorf("it needs %s, and %w", f.Name, why)
				}
				return fit(t, op)
			}
		}
	}
	return e
}

// layFeatures turns on each feature that the tracks need, before they need it.
func (p *planning) layFeatures() {
	tracks := slices.Clone(p.tracks)
	for _, f := range p.features {
		var needing, cosmetic []*work
		var nodes []*node
		for _, t := range tracks {
			for _, w := range t.works() {
				for _, a := range w.actions {
					switch {
					case a.optional && a.op.Kind != lakeschema.OpRelax, !f.neededFor(p.Engine.Fit, p.table, a.op):
					case t.verb == "" && cosmeticChange(a) != nil:
						cosmetic = append(cosmetic, w)
					default:
						needing, nodes = appendNew(needing, w), appendNew(nodes, a.node)
						if a.op.Kind == lakeschema.OpAdd && f.ShutsOut != "" {
							a.node.raise(Caution)
						}
					}
				}
			}
		}
		if len(needing) == 0 {
			p.skipCosmetic(f, cosmetic)
			continue
		}
		prepare := p.layFeature(f, needing, nodes)
		for _, w := range slices.Concat(needing, cosmetic) {
			w.waitFor(prepare)
		}
	}
}

// cosmeticChange returns the change that an action makes, if that touches no value.
func cosmeticChange(a action) *change {
	switch a.op.Kind {
	case lakeschema.OpComment:
		return a.node.inPlace(Doc)
	case lakeschema.OpRelax:
		return a.node.inPlace(Relax)
	}
	return nil
}

// skipCosmetic leaves changes undone that alone are not worth a feature.
func (p *planning) skipCosmetic(f feature, works []*work) {
	for _, w := range works {
		for _, a := range w.actions {
			c := cosmeticChange(a)
			c.Strategy = Skipped
			p.report(c.node, "left-as-is", fmt.Sprintf("%s stays as it is: the change needs %s, which lakeplan does not turn on for it alone", c.Path, f.Name),
				"Leave it, or take it out of the desired schema.")
		}
		w.actions = nil
	}
}

// layFeature returns the work that turns a feature on for the changes of nodes.
func (p *planning) layFeature(f feature, needing []*work, nodes []*node) *work {
	t := p.newTrack(p.root, "")
	w := t.in(lakeschema.Prepare)
	a := w.do(rankFirst, turnOn(f.Feature))
	a.summary = "Turn on " + f.Name
	var names []string
	var paths []lakeschema.Path
	for _, n := range nodes {
		names, paths = append(names, n.path().String()), append(paths, p.namesOf(n)...)
	}
	for _, other := range needing {
		t.intents = appendNew(t.intents, other.track.intents...)
		t.unexplained = append(t.unexplained, other.track.unexplained...)
	}
	if reason, early := tooEarly(needing); early {
		w.close(reason.Rule, reason.Text)
	}
	if f.ShutsOut == "" {
		return w
	}
	w.note(f.ShutsOut)
	p.report(p.root, "feature-needed", fmt.Sprintf("the change of %s needs %s, which the table must turn on for good. %s", some(names, "and"), f.Name, f.ShutsOut),
		"Check each consumer's client before the prepare phase. If one cannot follow, write the rows to a new table in the desired schema instead.")

	d := demand{p, w, nodes[0], paths}
	if !p.Usage.Covered() && !p.waived(lakeschema.UnknownConsumer, paths) {
		w.close("lineage-unknown", fmt.Sprintf("no lineage shows who reads %s, so nobody knows whom %s would shut out; "+
			"give --lineage, or set lineage_complete", p.table.Name, f.Name))
	}
	var unready consumerSet
	for _, use := range p.Usage.Of(nil) {
		confirmed := slices.ContainsFunc(t.intents, func(i *lakeschema.Intent) bool { return lists(i, use.Consumer) })
		if d.ask(use, "use a client that supports "+f.Name, confirmed) {
			unready.add(use)
		}
	}
	how := listAsReady
	if len(t.intents)+len(t.unexplained) == 0 {
		how = toEach{"once its owner confirms, waive", ": " + p.waiverLine(nodes[0], "supports "+f.Name).String()}
	}
	unready.close(w, "feature-not-ready", "%s must support %s before it is turned on; %s", f.Name, how)
	return w
}

// tooEarly returns a reason if none of the works could run yet, so that nobody is shut out sooner than need be.
func tooEarly(works []*work) (first Reason, early bool) {
	for _, w := range works {
		reason, closed := w.track.shortOf(w.phase)
		for _, before := range w.track.works() {
			if !closed && !w.phase.Before(before.phase) && len(before.own) > 0 {
				reason, closed = Reason{"earlier-phase", before.own[0].Text}, true
			}
		}
		if !closed {
			return Reason{}, false
		}
		if !early {
			first, early = reason, true
		}
	}
	return first, early
}
