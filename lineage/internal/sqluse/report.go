package sqluse

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"lakeplan/internal/clash"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/gather"
)

// report joins what the sessions found, and hands it to the targets.
type report struct {
	set      *Set
	catalog  *catalog
	sessions []*session
	// datasets and temporary hold, by the last part of the name, what statements fill and define.
	datasets  map[string]bool
	temporary map[string][]*tempView
	// oddNames are the targets whose names a search for plain words would miss.
	oddNames []lakeschema.Path
	graph
	// added gives the place of each use among its target's, if its session's own list is full.
	added map[useKey]int
	users map[string]*session
}

type useKey struct {
	// consumer is the session, or for a logged query the first session of its user.
	consumer *session
	// node belongs to one target.
	node  *node
	pos   int
	flags [8]bool
}

type placedUse struct {
	node       *node
	pos, index int
	flags      [8]bool
}

// fewUses is how many uses a session lists itself. Most have no more, and are spared one huge map.
const fewUses = 24

// place returns the index of a use among its target's, which is next if the use is new.
func (r *report) place(key useKey, next int) int {
	s := key.consumer
	for _, p := range s.placed {
		if p.pos == key.pos && p.node == key.node && p.flags == key.flags {
			return p.index
		}
	}
	if len(s.placed) < fewUses {
		s.placed = append(slices.Grow(s.placed, max(6-len(s.placed), 1)), placedUse{key.node, key.pos, next, key.flags})
		return next
	}
	if i, known := r.added[key]; known {
		return i
	}
	r.added[key] = next
	return next
}

func newReport(set *Set, c *catalog, sessions []*session) *report {
	r := &report{set: set, catalog: c, sessions: sessions, graph: newGraph(), users: map[string]*session{},
		datasets: map[string]bool{}, temporary: map[string][]*tempView{}}
	for _, s := range sessions {
		for _, st := range s.statements {
			if st.into != nil {
				r.datasets[lakeschema.FoldName(st.into.Last())] = true
			}
		}
		for _, view := range s.defined {
			last := clash.Look(view.name.Last())
			r.temporary[last] = append(r.temporary[last], view)
		}
	}
	for _, m := range c.targets.All() {
		for _, spelled := range append([]string{m.Target.Name}, m.Target.Aliases...) {
			name := tablename.Split(spelled)
			if !strings.Contains(spelled, "/") && isOdd(name.Last()) {
				r.oddNames = append(r.oddNames, name)
			}
		}
	}
	return r
}

func (r *report) write() {
	for _, s := range r.sessions {
		for _, view := range s.defined {
			if view.replaced && !view.read {
				r.export(view, "the temporary view is defined twice, and either may be the one that is read")
			}
		}
		for _, st := range s.statements {
			for i := range st.doubts {
				r.settle(st, &st.doubts[i])
			}
			// A table that nothing defines may be a temporary view of a script that ran before. So may
			// a target, if its name has no schema.
			for _, t := range st.tables {
				if t.name != nil && (t.matches == nil || t.local) {
					r.exportViews(st, t.name, "", t.matches)
				}
			}
		}
	}
	counts := make([]int, len(r.catalog.roots))
	for rd := range r.reads {
		for _, m := range rd.table.matches {
			if m.Wanted() && !rd.script.Logged { // a log's reads are mostly repeats
				counts[m.Index]++
			}
		}
		if len(r.datasets) > 0 && rd.table.name != nil && !rd.write && r.datasets[lakeschema.FoldName(rd.table.name.Last())] {
			r.link(rd)
		}
	}
	r.added = map[useKey]int{}
	for i, m := range r.catalog.targets.All() {
		m.Usage.Uses = slices.Grow(m.Usage.Uses, counts[i])
	}
	for rd := range r.reads {
		for _, m := range rd.table.matches {
			if m.Wanted() {
				r.attribute(m, rd)
			}
		}
	}
	r.writeEvidence()
}

// attribute finds the target's field for a read, which may have been resolved without its schema.
func (r *report) attribute(m gather.Match, rd *read) {
	if !rd.table.root.open() {
		r.add(m, rd, rd.node)
		return
	}
	switch n := r.catalog.roots[m.Index]().descend(rd.node.path); {
	case n.parent != nil || rd.node.parent == nil:
		r.add(m, rd, n)
	case len(m.Target.Fields) == 0:
		unplaced := *rd
		unplaced.whole, unplaced.reason = true, "the table's schema is not known"
		r.add(m, &unplaced, n)
	}
}

func (r *report) reads(yield func(*read) bool) {
	for _, s := range r.sessions {
		for _, st := range s.statements {
			for _, rd := range st.reads {
				if !yield(rd) {
					return
				}
			}
		}
	}
}

// settle turns a doubt into possible reads.
func (r *report) settle(st *statement, d *doubt) {
	switch {
	case d.view != nil:
		r.export(d.view, d.reason)
		return
	case d.name != nil:
		r.suspect(st, d, d.name, d.pos)
		return
	}
	text := d.searched()
	if strings.ContainsAny(text, `/\`) {
		for at, matches := range r.catalog.targets.OnDrives(text) {
			r.possible(st, d, r.catalog.table(nil, matches, d.text.Origin(at)))
		}
		for _, span := range location().FindAllStringIndex(text, -1) {
			if matches := r.catalog.targets.ByLocation(text[span[0]:span[1]]); matches != nil {
				r.possible(st, d, r.catalog.table(nil, matches, d.text.Origin(span[0])))
			}
		}
	}
	if d.where == inLocations {
		return
	}
	seen := map[string]bool{}
	for offset, name := range d.names(text) {
		if key := name.Key(); !seen[key] {
			seen[key] = true
			r.suspect(st, d, name, d.text.Origin(offset))
		}
	}
	if r.oddNames != nil {
		text = strings.ToLower(text)
	}
	for _, name := range r.oddNames {
		for _, form := range clash.Forms(strings.ToLower(name.Last())) {
			if i := strings.Index(text, form); i >= 0 {
				r.suspect(st, d, name, d.text.Origin(i))
			}
		}
	}
}

// suspect adds a possible read of whatever has a name, or fits a pattern.
func (r *report) suspect(st *statement, d *doubt, name lakeschema.Path, pos int) {
	if !hasHole(name.Last()) {
		name, matches := r.catalog.lookup(name)
		r.exportViews(st, name, d.reason, nil)
		if matches != nil || r.datasets[lakeschema.FoldName(name.Last())] {
			r.possible(st, d, r.catalog.table(name, matches, pos))
		}
		return
	}
	if st.script.Macros && len(name) == 1 && strings.Trim(name[0], holes) == "" {
		return
	}
	st.unclear = st.unclear || d.words == ""
	// A view that fits the pattern needs no doubt: it counts as a reader of all that it shows.
	r.possible(st, d, &table{pos: pos, matches: r.catalog.fitting(name), root: &node{}})
	for _, view := range st.defined {
		if mayBe(name, view.name) {
			r.export(view, d.reason)
		}
	}
}

func (r *report) possible(st *statement, d *doubt, t *table) {
	if d.spared != nil && t.matches != nil {
		t.matches = slices.DeleteFunc(slices.Clone(t.matches), func(m gather.Match) bool { return among(d.spared, m) })
		if len(t.matches) == 0 {
			return
		}
	}
	if d.words == "" {
		st.unclear = st.unclear || !st.script.Exposure && t.matches != nil
		st.reads = append(st.reads, &read{statement: st, table: t, node: t.root, pos: t.pos, whole: true, reason: d.reason})
		return
	}
	if t.matches == nil {
		return
	}
	named := func(n *node) {
		st.reads = append(st.reads, &read{statement: st, table: t, node: n, pos: t.pos, whole: true, reason: d.reason})
	}
	for n := range r.oddFields(t, d.words) {
		named(n)
	}
	for _, run := range dottedNames(d.words) {
		for i, word := range run {
			n := t.root.find(word)
			if n == nil {
				continue
			}
			if n = n.descend(run[i+1:]); t.root.open() {
				for _, part := range run[i+1:] {
					n = n.find(part)
				}
			}
			named(n)
		}
	}
}

// oddFields yields the fields of t whose names stand in text and are more than one word.
func (r *report) oddFields(t *table, text string) iter.Seq[*node] {
	look := sync.OnceValue(func() string { return clash.Look(text) })
	return func(yield func(*node) bool) {
		for _, m := range t.matches {
			if !m.Wanted() {
				continue
			}
			for _, n := range r.catalog.roots[m.Index]().odd {
				if !strings.Contains(look(), clash.Look(n.path.Last())) {
					continue
				}
				if path := n.named(); t.root.open() {
					n = t.root
					for _, part := range path {
						n = n.find(part)
					}
				}
				if !yield(n) {
					return
				}
			}
		}
	}
}

// exportViews exports the temporary views that a name may mean: the script's own, or else any other's.
// The read has been counted for some targets, so columns that only pass on theirs add nothing.
func (r *report) exportViews(st *statement, name lakeschema.Path, reason string, counted []gather.Match) {
	views := r.temporary[clash.Look(name.Last())]
	own := slices.ContainsFunc(views, func(view *tempView) bool { return view.session == st.session })
	for _, view := range views {
		// A function may read a view that its script defines further down.
		if (view.session == st.session) == own && (reason != "" || !own || len(name) == 1 && !view.dropped) {
			r.export(view, reason, counted...)
		}
	}
}

// passesOn reports whether a column is a field of one of the targets, or all of them, under its own name.
func (c column) passesOn(targets []gather.Match) bool {
	v := c.v
	if v.kind != source || v.dep != nil || !v.table.within(targets) {
		return false
	}
	if c.spread {
		return v.node.parent == nil
	}
	return len(v.node.path) == 1 && lakeschema.SameName(c.name, v.node.path[0])
}

// export counts the columns of a temporary view as read, or with a reason as possibly read. It leaves
// out those that pass on the fields of the counted targets.
func (r *report) export(view *tempView, reason string, counted ...gather.Match) {
	stays := func(c column) bool { return c.passesOn(counted) }
	if !slices.ContainsFunc(view.private, func(c column) bool { return !stays(c) }) {
		return
	}
	columns := slices.DeleteFunc(slices.Clone(view.private), stays)
	view.private = slices.DeleteFunc(slices.Clone(view.private), func(c column) bool { return !stays(c) })
	resolver := view.session.newResolver()
	resolver.into, resolver.defines = lakeschema.Path{view.name.Last()}, true
	resolver.output(columns)
	for _, rd := range resolver.reads {
		rd.reason = reason
	}
	if resolver.problem != "" && !view.session.exportsCut {
		view.session.exportsCut = true
		r.suspect(resolver.statement, &doubt{reason: resolver.problem}, anyTable, 0)
	}
	r.datasets[lakeschema.FoldName(view.name.Last())] = true
	view.session.statements = append(view.session.statements, resolver.statement)
}

// add reports a read as a use of a target's node, and follows the value to those who name a part of it.
func (r *report) add(m gather.Match, rd *read, n *node) {
	script := rd.script
	use := lineage.Use{Consumer: script.Consumer, Owner: script.Owner, Access: lineage.Reads, Path: n.path,
		Shallow: !rd.whole && !n.leaf(), Star: rd.star, Positional: rd.positional, View: rd.view,
		Streaming: rd.table.streaming || script.Streaming, Reason: rd.reason}
	switch {
	case rd.reason != "":
		use.Access = lineage.Possible
	case rd.write:
		use.Access = lineage.Writes
		use.Positional = use.Positional || n.parent != nil && n.holdsStruct()
	}
	key := useKey{rd.session, n, rd.pos, [8]bool{use.Shallow, use.Star, use.Positional, use.View, use.Streaming,
		rd.write, rd.reason != "", m.Certainty == gather.Maybe}}
	if script.Logged {
		if r.users[script.Consumer] == nil {
			r.users[script.Consumer] = rd.session
		}
		key.consumer, key.pos = r.users[script.Consumer], 0
	} else if use.Access == lineage.Possible {
		key.pos = 0
	}
	i := r.place(key, len(m.Usage.Uses))
	if i == len(m.Usage.Uses) {
		use.Pos = script.Locate(rd.pos)
		m.Add(use)
	}
	if rd.write || rd.into == nil {
		return
	}
	m.Usage.Uses[i].Downstream = mergeFlows(m.Usage.Uses[i].Downstream, r.downstream(rd))
	if rd.reason == "" {
		r.carry(trail{m, n, rd.star, true}, rd, nil)
	}
}

func (r *report) fills(st *statement, m gather.Match) bool {
	return slices.ContainsFunc(r.catalog.targets.ByName(st.into), func(into gather.Match) bool { return into.Index == m.Index && into.Covers() })
}

func (r *report) writeEvidence() {
	for _, s := range r.sessions {
		switch e := &s.script.Origin.evidence; {
		case s.script.Exposure:
		case s.unclear:
			e.NotUnderstood++
		default:
			e.Understood++
		}
	}
	all := r.catalog.targets.All()
	first := make([]int, len(all))
	for i, m := range all {
		first[i] = len(m.Usage.Evidence)
		for _, origin := range r.set.origins {
			origin.evidence.Files = origin.Files
			m.Usage.Evidence = append(m.Usage.Evidence, origin.evidence)
		}
	}
	for _, s := range r.sessions {
		for _, st := range s.statements {
			for _, t := range st.tables {
				for _, m := range t.matches {
					// A job that reads the table to fill it says nothing of who else reads it.
					if !t.queried || !m.Covers() || st.into != nil && r.fills(st, m) {
						continue
					}
					e := &m.Usage.Evidence[first[m.Index]+s.script.Origin.order]
					e.Covers = e.Covers || !s.script.Logged || r.set.opts.Recent(m.Target, s.script.Time)
					if s.script.Time.After(e.Newest) {
						e.Newest = s.script.Time
					}
				}
			}
		}
	}
}
