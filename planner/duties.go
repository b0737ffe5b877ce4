package planner

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// lists reports whether an intent, which may be nil, has the consumer under `ready`.
func lists(intent *lakeschema.Intent, consumer string) bool {
	return intent != nil && slices.ContainsFunc(intent.Ready, func(name string) bool { return strings.EqualFold(name, consumer) })
}

// ready reports whether a consumer has confirmed the track's change: in the intent for the whole
// field, or else in each intent that concerns its use, or in any if none does.
func (t *track) ready(use lineage.Use) bool {
	if n := t.node; lists(n.convert, use.Consumer) || lists(n.rename, use.Consumer) {
		return true
	}
	listed := false
	for _, intent := range t.intents {
		if lists(intent, use.Consumer) {
			listed = true
		} else if intent.Path.Overlaps(use.Path) {
			return false
		}
	}
	return listed
}

// toEach is advice whose object is "it" or "each", by the number of consumers that it is about.
type toEach struct{ verb, rest string }

var listAsReady = toEach{"list", " under `ready` once its owner confirms"}

// howToClear says what clears a consumer that is not ready.
func (t *track) howToClear() toEach {
	var paths []string
	for _, intent := range t.intents {
		paths = appendNew(paths, intent.Path.String())
	}
	switch {
	case len(paths) > 1:
		return toEach{"list", fmt.Sprintf(" under `ready`, in the intents for %s, once its owner confirms", some(paths, "and"))}
	case len(paths)+len(t.unexplained) == 0:
		return toEach{"waive", " once its owner confirms"}
	}
	return listAsReady
}

func (p *planning) expired(waiver *lakeschema.Intent) bool {
	return !p.Now.Before(waiver.Until.Add(24 * time.Hour))
}

// waived reports whether a waiver that still holds excuses a consumer from a change to any of paths.
func (p *planning) waived(consumer string, paths []lakeschema.Path) bool {
	for i := range p.Intents {
		w := &p.Intents[i]
		if w.Verb == lakeschema.Waive && strings.EqualFold(w.Consumer, consumer) && !p.expired(w) &&
			slices.ContainsFunc(paths, func(path lakeschema.Path) bool { return path.Within(w.Path) }) {
			return true
		}
	}
	return false
}

func (p *planning) waiverLine(n *node, reason string) intentLine {
	return newIntent(lakeschema.Waive, n.path()).with("consumer", "NAME").with("reason", reason).with("until", day(p.Now.AddDate(0, 0, 7)))
}

// namesOf returns the paths by which a waiver may call n. For the table itself, those are the
// fields that its partitioning is about.
func (p *planning) namesOf(n *node, more ...lakeschema.Path) []lakeschema.Path {
	if n.parent != nil {
		return append(more, n.path(), n.live(), n.wanted())
	}
	for _, f := range slices.Concat(p.table.Partition, p.Desired.Partition) {
		more = append(more, f.Source)
	}
	return more
}

// demand is what one phase asks of some consumers.
type demand struct {
	*planning
	work  *work
	node  *node
	paths []lakeschema.Path
}

func (p *planning) demandOf(w *work, n *node, paths ...lakeschema.Path) demand {
	return demand{p, w, n, p.namesOf(n, paths...)}
}

// ask records a consumer's duty, and reports whether it still stands in the way.
func (d demand) ask(use lineage.Use, action string, ready bool) bool {
	settled := ready || d.waived(use.Consumer, d.paths)
	if use.Access == lineage.Possible && use.Reason != "" {
		action += " (a possible user: " + use.Reason + ")"
	}
	d.duties = append(d.duties, Duty{
		Consumer: use.Consumer, Owner: use.Owner, Access: use.Access, Path: d.node.path(),
		Before: d.work.phase, Action: action, Settled: settled, Pos: use.Pos,
	})
	return !settled
}

// coverage closes the gate unless lineage would have shown a consumer.
func (d demand) coverage() {
	if !d.Usage.Covered() && !d.waived(lakeschema.UnknownConsumer, d.paths) {
		subject := "it"
		if d.node.parent != nil {
			subject = d.node.path().String()
		}
		d.work.close("lineage-unknown", fmt.Sprintf("no lineage shows who reads %s, so nobody knows who uses %s; "+
			"give --lineage, or set lineage_complete", d.table.Name, subject))
	}
}

// consumerSet collects the consumers that close one gate, each once.
type consumerSet struct {
	names []string
	seen  map[string]bool
}

func (s *consumerSet) add(use lineage.Use) {
	if s.seen[use.Consumer] {
		return
	}
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	s.seen[use.Consumer] = true
	s.names = append(s.names, use.Consumer)
}

// close gives the reason, with the consumers in place of its first verb, if there are any.
func (s *consumerSet) close(w *work, rule, format string, args ...any) {
	if len(s.names) == 0 {
		return
	}
	object := " each"
	if len(s.names) == 1 {
		object = " it"
	}
	args = append([]any{some(s.names, "and")}, args...)
	for i, arg := range args {
		if advice, ok := arg.(toEach); ok {
			args[i] = advice.verb + object + advice.rest
		}
	}
	w.close(rule, fmt.Sprintf(format, args...))
}

// unready returns the consumers of any of paths that have not confirmed a change of meaning.
func (d demand) unready(action string, paths []lakeschema.Path) *consumerSet {
	d.coverage()
	var unready consumerSet
	for _, path := range paths {
		for _, use := range d.Usage.Of(path) {
			if d.ask(use, action, d.work.track.ready(use)) {
				unready.add(use)
			}
		}
	}
	return &unready
}

// distinctDuties returns each duty once, at its first place.
func (p *planning) distinctDuties() []Duty {
	type key struct {
		consumer, action string
		before           lakeschema.Phase
	}
	seen := map[key]int{}
	var duties []Duty
	for _, d := range p.duties {
		k := key{d.Consumer, d.Action, d.Before}
		if i, ok := seen[k]; ok {
			duties[i].Settled = duties[i].Settled && d.Settled
		} else {
			seen[k], duties = len(duties), append(duties, d)
		}
	}
	slices.SortStableFunc(duties, func(a, b Duty) int { return comparePhases(a.Before, b.Before) })
	return duties
}
