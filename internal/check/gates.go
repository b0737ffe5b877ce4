package check

import (
	"cmp"
	"maps"
	"slices"

	"lakeplan/internal/check/verdict"
	"lakeplan/internal/intents"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// judgePlan plans the table, and judges its changes and the gates that the pull request newly crosses.
func (s *subject) judgePlan() (err error) {
	req := s.request
	req.Usage, req.Intents = s.usage(), s.dated()
	if s.out.Plan, err = planner.Make(req); err != nil {
		return err
	}
	for _, c := range s.delta.Changes {
		s.stake(c.Class, c.Path, c.Kind != planner.Add && c.Kind != planner.Doc && c.Kind != planner.Create)
	}
	for _, i := range s.is.intents {
		// Also at its last stage, which may not have run yet.
		if old := s.was.counterpart(i); old != nil && !sameValues(*old, i) {
			s.stake(planner.Dangerous, i.Path, true)
		}
	}
	s.adoptFindings(req)
	s.judgeAdoption()
	s.judgeIntents()
	for _, m := range s.out.Plan.Migrations {
		if len(m.Intents) > 0 || !s.unexplained(m.Path) {
			s.judgeMigration(m)
		}
	}
	s.judgeFirstPhases()
	s.listConsumers()
	s.listUpset()
	return nil
}

// judgeAdoption fails a stage that comes with its table. The plan only creates the table, so none of
// the gates would be judged, and the next pull request would take them for crossed.
func (s *subject) judgeAdoption() {
	if !s.adopted() || s.request.Current != nil {
		return
	}
	for _, i := range s.is.intents {
		if i.Verb != lakeschema.Waive && i.Agreed() != lakeschema.Expand {
			s.report(withFix(finding("history-missing", i.Pos, i.Path, "the base does not have this table, so nothing shows whether the intent to %s %s may be at stage %s", i.Verb, i.Path, i.Agreed()),
				"Merge the table's schema as it is today, and begin the migration in the next pull request. Or check with --live."))
		}
	}
}

// adoptFindings takes over the plan's findings, but for those that the base has as well. Refusals
// always count, since a refused change has no gates to judge.
func (s *subject) adoptFindings(req planner.Request) {
	var known []lakeschema.Finding
	if s.was != nil && req.Current != nil {
		req.Desired, req.Intents = s.named(s.was.schema), s.was.intents
		if plan, err := planner.Make(req); err == nil {
			known = plan.Findings
		}
	}
	for _, f := range s.out.Plan.Findings {
		refusal := f.Severity == lakeschema.Error && !ruleByID()[f.Rule].Adjustable
		switch {
		case f.Rule == "assumed-table":
			s.note("%s", f.Message)
		case f.Rule == "intent-missing", f.Rule == "intent-unfit", f.Rule == "conversion-unknown" && s.unexplained(f.Path):
			// judgeIntents and judgeUnfit say more.
		case refusal || !slices.ContainsFunc(known, func(other lakeschema.Finding) bool { return alike(f, other) }):
			if f.Rule == "comment-missing" {
				f.Pos = cmp.Or(s.firstUncommented(), f.Pos)
			}
			s.report(f)
		}
	}
	s.judgeUnfit(known)
}

// judgeUnfit fails an intent that fits nothing, if this pull request made it so. Left in place, it
// could approve a later change.
func (s *subject) judgeUnfit(known []lakeschema.Finding) {
	plan := s.out.Plan
	for _, i := range s.is.intents {
		at := slices.IndexFunc(plan.Findings, func(f lakeschema.Finding) bool { return f.Rule == "intent-unfit" && f.Pos == i.Pos })
		old := s.was.counterpart(i)
		var f lakeschema.Finding
		switch {
		case at >= 0:
			f = plan.Findings[at]
			inherited := old != nil && !old.Agreed().Before(i.Agreed()) &&
				(finished(*old) || slices.ContainsFunc(known, func(other lakeschema.Finding) bool { return alike(f, other) }))
			if slices.ContainsFunc(s.out.Findings, func(f lakeschema.Finding) bool { return f.Rule == "history-missing" && f.Pos == i.Pos }) {
				continue
			} else if inherited || s.base == nil && s.From == "" {
				s.report(f)
				continue
			}
		case s.was == nil, old != nil, i.Verb == lakeschema.Waive, plan.Refused(), plan.Request.Current == nil, s.Live,
			slices.ContainsFunc(plan.Migrations, func(m planner.Migration) bool {
				return governs(i, m) || len(m.Path) < len(i.Path) && i.Path.Within(m.Path)
			}):
			continue
		default:
			f = finding("intent-unfit", i.Pos, i.Path, "the new intent to %s %s does nothing: it fits no change in this schema or in its history", i.Verb, i.Path)
		}
		f, _ = graded(f, s.terms.Policy)
		f.Severity = lakeschema.Error
		s.out.Findings = append(s.out.Findings, f)
	}
}

func governs(i lakeschema.Intent, m planner.Migration) bool {
	return slices.ContainsFunc(m.Intents, func(other lakeschema.Intent) bool { return other.Pos == i.Pos })
}

// judgeIntents fails each dangerous change that nobody has said is meant.
func (s *subject) judgeIntents() {
	for _, c := range s.out.Plan.Changes {
		line := c.MissingIntent
		if c.Strategy == planner.Refused {
			s.demandRefusal(c)
			continue
		}
		if line == "" && c.Kind == planner.Require && !c.Intended && s.is.counterpart(lakeschema.Intent{Verb: lakeschema.Fill, Path: c.Path}) == nil && s.ownChange(c) {
			line = "- " + intents.Format(lakeschema.Intent{Verb: lakeschema.Fill, Path: c.Path, Using: lakeschema.Using{Text: "..."}})
		}
		if line == "" {
			if c.Strategy == planner.Rewrite && (c.Kind == planner.Repartition || c.Kind == planner.Reorder) && s.ownChange(c) {
				s.report(finding("table-rewritten", cmp.Or(c.Pos, s.pos()), c.Path, "the %s rewrites the whole table, with its writers paused", c.Kind))
			}
			continue
		}
		whom := "nobody knows whom it would break, since no lineage covers the table"
		if names := consumerNames(s.usage().Of(c.Path)); names != "" {
			whom = "it would break " + names
		} else if s.usage().Covered() {
			whom = "lineage shows nobody on the field"
		}
		f := finding("intent-missing", cmp.Or(c.Pos, s.pos()), c.Path, "the %s of %s is dangerous and has no intent; %s", c.Kind, c.Path, whom)
		if c.Kind == planner.Require || c.Kind == planner.Add {
			f.Message = c.Path.String() + " becomes required with no intent that says what old rows get; writers that leave it out would break"
		}
		f.Severity = lakeschema.Error
		s.report(withFix(f, "%s", s.intentAdvice(c, line)))
	}
}

// unexplained reports whether a change at or beneath path lacks its intent.
func (s *subject) unexplained(path lakeschema.Path) bool {
	return slices.ContainsFunc(s.out.Plan.Changes, func(c planner.Change) bool { return c.MissingIntent != "" && c.Path.Within(path) })
}

// ownChange reports whether the pull request itself makes a change.
func (s *subject) ownChange(c planner.Change) bool {
	return slices.ContainsFunc(s.delta.Changes, func(own planner.Change) bool { return own.Kind == c.Kind && own.Path.Equal(c.Path) })
}

// demandRefusal makes sure that a refused change fails, whatever a policy did to its finding.
func (s *subject) demandRefusal(c planner.Change) {
	if !slices.ContainsFunc(s.out.Findings, func(f lakeschema.Finding) bool { return f.Severity == lakeschema.Error }) {
		s.report(finding("engine-cannot", cmp.Or(c.Pos, s.pos()), c.Path, "the %s of %s is refused", c.Kind, c.Path))
	}
}

// fresh reports whether an intent is about a change that the base does not have. One that is left
// from an earlier migration brings none of its old stage or date to this one.
func (s *subject) fresh(i lakeschema.Intent) bool {
	return s.was.counterpart(i) == nil || slices.ContainsFunc(s.delta.Migrations, func(m planner.Migration) bool { return governs(i, m) })
}

// agreed returns the stage that the base has agreed to for a migration, or "" if the pull request
// begins it or changes what it does.
func (s *subject) agreed(m planner.Migration) lakeschema.Phase {
	if len(m.Intents) == 0 || slices.ContainsFunc(s.delta.Changes, func(c planner.Change) bool {
		return c.Kind != planner.Doc && len(c.Path) > 0 && c.Path.Overlaps(m.Path)
	}) {
		return ""
	}
	stage := lakeschema.ContractPhase
	for _, i := range m.Intents {
		old := s.was.counterpart(i)
		if s.fresh(i) || !sameValues(*old, i) {
			return ""
		}
		if old.Agreed().Before(stage) {
			stage = old.Agreed()
		}
	}
	return stage
}

// sameValues reports whether two versions of an intent give rows the same values.
func sameValues(a, b lakeschema.Intent) bool {
	return a.Using.Text == b.Using.Text && maps.Equal(a.Using.ByEngine, b.Using.ByEngine) && a.AcceptLoss == b.AcceptLoss && a.NoBackfill == b.NoBackfill
}

func (s *subject) judgeMigration(m planner.Migration) {
	agreed, pos := s.agreed(m), s.pos()
	for _, i := range m.Intents {
		if old := s.was.counterpart(i); pos == s.pos() || old == nil || old.Agreed().Before(i.Agreed()) {
			pos = i.Pos
		}
		s.judgeLead(i, m)
	}
	if agreed.Before(m.Stage) {
		s.stake(planner.Dangerous, m.Path, true)
	}
	for _, phase := range lakeschema.Phases() {
		gate, unfinished := m.Gates[phase]
		if !unfinished || m.Stage.Before(phase.Stage()) || !agreed.Before(phase.Stage()) {
			continue
		}
		crossed := verdict.Gate{Path: append(lakeschema.Path{}, m.Path...), Phase: phase, Open: gate.Open(), Reasons: []string{}}
		for _, reason := range gate.Reasons {
			crossed.Reasons = append(crossed.Reasons, reason.Text)
			s.closed(phase, m.Path, pos, reason)
		}
		s.out.Gates = append(s.out.Gates, crossed)
	}
}

// judgeLead fails an intent that is finished while its migration is held back by another. The next
// pull request would take its change for done, and nobody would have judged its gates.
func (s *subject) judgeLead(i lakeschema.Intent, m planner.Migration) {
	needed := lakeschema.Cutover
	if _, drops := m.Gates[lakeschema.ContractPhase]; drops && i.Verb == lakeschema.Convert {
		needed = lakeschema.ContractPhase
	}
	if old := s.was.counterpart(i); finished(i) && m.Stage.Before(needed) && (old == nil || !finished(*old)) {
		s.report(withFix(finding("stage-ahead", i.Pos, i.Path, "the intent to %s %s is at stage %s, and the migration of %s, which it is part of, is at %s",
			i.Verb, i.Path, i.Agreed(), cmp.Or(m.Path.String(), "the table"), m.Stage), "Raise it when the other intents reach %s.", needed))
	}
}

// judgeFirstPhases judges the work that needs no intent, such as an add that breaks a writer.
func (s *subject) judgeFirstPhases() {
	waiting := func(r planner.Reason) bool {
		return slices.Contains([]string{"stage", "intent-missing", "earlier-phase"}, r.Rule)
	}
	ofMigration := func(r planner.Reason) bool {
		return slices.ContainsFunc(s.out.Plan.Migrations, func(m planner.Migration) bool {
			return slices.ContainsFunc(slices.Collect(maps.Values(m.Gates)), func(g planner.Gate) bool { return slices.Contains(g.Reasons, r) })
		})
	}
	for _, phase := range s.out.Plan.Phases {
		if phase.Name.Stage() != lakeschema.Expand || phase.Name == lakeschema.Prepare && slices.ContainsFunc(phase.Gate.Reasons, waiting) {
			continue
		}
		for _, reason := range phase.Gate.Reasons {
			if path := phase.Steps[0].Op.Path; !waiting(reason) && !ofMigration(reason) {
				pos := s.pos()
				if f := s.is.schema.Field(path); f != nil {
					pos = f.Pos
				}
				s.closed(phase.Name, path, pos, reason)
			}
		}
	}
}

func (s *subject) closed(phase lakeschema.Phase, path lakeschema.Path, pos lakeschema.Position, reason planner.Reason) {
	if reason.Rule == "intent-missing" && slices.ContainsFunc(s.out.Findings, func(f lakeschema.Finding) bool { return f.Rule == reason.Rule }) {
		return
	}
	f := finding(reason.Rule, pos, path, "the %s gate is closed: %s", phase, reason.Text)
	if reason.Rule == "swap-first" {
		f.Fix = "Merge `stage: cutover` and run it. Raise the stage to contract in a later pull request."
	}
	f.Severity = lakeschema.Error
	s.report(f)
}
