package planner

import (
	"slices"
	"time"

	"lakeplan/lakeschema"
)

// track is the way of one change, or of several that stand or fall together, through the phases.
// A closed gate holds up the rest of its track and the tracks that wait for it, and nothing else.
type track struct {
	node *node
	// verb is empty for work that needs no intent.
	verb    lakeschema.Verb
	intents []*lakeschema.Intent
	stage   lakeschema.Phase
	// unexplained are the fields that need an intent and have none.
	unexplained []*node
	work        map[lakeschema.Phase]*work

	// done is the last phase that the schema shows as finished.
	done           lakeschema.Phase
	replacement    lakeschema.Path
	started, since time.Time
	// keepsShadowName is set if the new field cannot take the old one's name.
	keepsShadowName bool
}

// work is a track's share of one phase. Its paths are those of the table as it is now.
type work struct {
	track      *track
	phase      lakeschema.Phase
	actions    []action
	conditions []lakeschema.Condition
	// watched are fields whose type the guard must check although no action touches them.
	watched []lakeschema.Path
	notes   []string

	own   []Reason
	waits []*work
	// gate is own, the stage, and whatever is closed before it.
	gate []Reason
	// round is 0 if the gate is open. Closed work is ordered by it, so that it follows what it waits for.
	round int
}

// rank orders the actions of a phase.
type rank int

const (
	rankFirst rank = iota
	rankAlter
	rankMove
	rankAdd
	rankShadow
	rankLayout
	rankPreflight
	rankFillTrial
	rankFill
	rankTrial
	rankBackfill
	rankRename
	rankReuseName
	rankDrop
	rankDropSource
	rankProbe
)

// action is an operation that waits for its place in the plan.
type action struct {
	rank rank
	op   lakeschema.Op
	// node is what to refuse if the engine cannot do it after all.
	node *node
	// late, if set, completes op from the table as the steps before it leave it.
	late func(*lakeschema.Table, lakeschema.Op) lakeschema.Op
	// afterNew is set if op's place names a field that this plan adds, which no rename concerns.
	afterNew bool
	// optional leaves the action out, with the note otherwise, if the engine cannot do it.
	optional  bool
	otherwise string
	summary   string
	// undoIf is what must hold for the action to be taken back without loss.
	undoIf *lakeschema.Condition
	// final says why the action cannot be taken back, where its kind alone does not.
	final string
}

// newTrack starts a track that no stage holds back.
func (p *planning) newTrack(n *node, verb lakeschema.Verb) *track {
	t := &track{node: n, verb: verb, stage: lakeschema.ContractPhase, work: map[lakeschema.Phase]*work{}}
	p.tracks = append(p.tracks, t)
	return t
}

// obey holds the track to an intent's stage. Without one, n goes no further than expand.
func (t *track) obey(n *node, intent *lakeschema.Intent) {
	stage := lakeschema.Expand
	switch {
	case intent == nil:
		t.unexplained = append(t.unexplained, n)
	case slices.Contains(t.intents, intent):
		return
	default:
		t.intents, stage = append(t.intents, intent), intent.Agreed()
	}
	if stage.Before(t.stage) {
		t.stage = stage
	}
}

func (t *track) in(phase lakeschema.Phase) *work {
	if t.work[phase] == nil {
		t.work[phase] = &work{track: t, phase: phase}
	}
	return t.work[phase]
}

// from returns the track's first work in or after a phase, or nil.
func (t *track) from(phase lakeschema.Phase) *work {
	for _, w := range t.works() {
		if !w.phase.Before(phase) {
			return w
		}
	}
	return nil
}

// works returns the track's work in running order.
func (t *track) works() []*work {
	var works []*work
	for _, phase := range lakeschema.Phases() {
		if w := t.work[phase]; w != nil {
			works = append(works, w)
		}
	}
	return works
}

// do adds an action. The pointer is good until the next call.
func (w *work) do(rank rank, op lakeschema.Op) *action {
	w.actions = append(w.actions, action{rank: rank, op: op, node: w.track.node})
	return &w.actions[len(w.actions)-1]
}

// try adds an action that the plan can do without.
func (w *work) try(rank rank, op lakeschema.Op) *action {
	a := w.do(rank, op)
	a.optional = true
	return a
}

func (w *work) demand(kind lakeschema.ConditionKind, branch string, c lakeschema.Conversion) {
	w.conditions = append(w.conditions, lakeschema.Condition{Kind: kind, Branch: branch, Conversions: []lakeschema.Conversion{c}})
}

func (w *work) note(text string) { w.notes = append(w.notes, text) }

func (w *work) close(rule, text string) { w.own = appendNew(w.own, Reason{rule, text}) }

func (w *work) waitFor(other *work) {
	if other != nil && other.track != w.track {
		w.waits = appendNew(w.waits, other)
	}
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func (p *planning) migrations() []Migration {
	var all []Migration
	for _, t := range p.tracks {
		if t.verb == "" {
			continue
		}
		m := Migration{
			Verb: t.verb, Path: t.node.path(), Old: t.node.live(), New: t.replacement, Stage: t.stage, Done: t.done,
			Started: t.started, Since: t.since, Gates: map[lakeschema.Phase]Gate{},
		}
		if !t.since.IsZero() {
			m.Due = t.since.Add(p.Policy.Cooldown)
		}
		for _, intent := range t.intents {
			m.Intents = append(m.Intents, *intent)
		}
		for phase, w := range t.work {
			m.Gates[phase] = Gate{w.own}
		}
		all = append(all, m)
	}
	return all
}
