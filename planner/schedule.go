package planner

import (
	"cmp"
	"fmt"
	"slices"

	"lakeplan/lakeschema"
)

func comparePhases(a, b lakeschema.Phase) int {
	switch {
	case a.Before(b):
		return -1
	case b.Before(a):
		return 1
	}
	return 0
}

// schedule adds the gates up. Work is closed by its stage, by its own gate, and by closed work that
// it follows; and work that waits for a later phase of another track goes into a later round.
func (p *planning) schedule() {
	var all []*work
	follows := map[*work][]*work{}
	for _, t := range p.tracks {
		works := t.works()
		for i, w := range works {
			if reason, short := t.shortOf(w.phase); short {
				w.gate = append(w.gate, reason)
			}
			if w.gate = appendNew(w.gate, w.own...); len(w.gate) > 0 {
				w.round = 1
			}
			if follows[w] = w.waits; i > 0 {
				follows[w] = append([]*work{works[i-1]}, w.waits...)
			}
		}
		all = append(all, works...)
	}
	// Two conversions can wait for each other only through SQL that we cannot read. Both stay closed.
	for changed, passes := true, 0; changed && passes <= len(all); passes++ {
		changed = false
		for _, w := range all {
			for _, before := range follows[w] {
				round := before.round
				if w.phase.Before(before.phase) {
					round++
				}
				if round > w.round {
					w.round, changed = round, true
				}
				if round > 0 && (len(w.gate) == 0 || before.track != w.track && before.round > 0) {
					gate := appendNew(w.gate, w.behind(before)...)
					w.gate, changed = gate, changed || len(gate) > len(w.gate)
				}
			}
		}
	}
	p.skipPointlessMarks()
}

// behind returns the reason that earlier work gives w, or none while that has no reason itself yet.
func (w *work) behind(before *work) []Reason {
	what := fmt.Sprintf("the %s phase of %s", before.phase, before.track.node.subject())
	switch {
	case before.round == 0:
		return []Reason{{"earlier-phase", fmt.Sprintf("%s waits until %s has run", w.track.node.subject(), what)}}
	case len(before.gate) == 0:
		return nil
	case before.track == w.track || before.gate[0].Rule == "earlier-phase":
		return before.gate[:1]
	}
	return []Reason{{"earlier-phase", fmt.Sprintf("%s waits for %s: %s", w.track.node.subject(), what, before.gate[0].Text)}}
}

// skipPointlessMarks leaves a retired field unmarked if it may be dropped at once.
func (p *planning) skipPointlessMarks() {
	for _, t := range p.tracks {
		if t.verb == lakeschema.Retire && t.in(lakeschema.ContractPhase).round == 0 {
			w := t.in(lakeschema.Cutover)
			w.actions = slices.DeleteFunc(w.actions, func(a action) bool { return a.op.Kind == lakeschema.OpComment })
		}
	}
}

// batches returns all work in running order, one batch for each phase of each round.
func (p *planning) batches() [][]*work {
	var all []*work
	for _, t := range p.tracks {
		all = append(all, t.works()...)
	}
	order := func(a, b *work) int { return cmp.Or(cmp.Compare(a.round, b.round), comparePhases(a.phase, b.phase)) }
	slices.SortStableFunc(all, order)
	var batches [][]*work
	for i, w := range all {
		if i == 0 || order(all[i-1], w) != 0 {
			batches = append(batches, nil)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], w)
	}
	return batches
}
