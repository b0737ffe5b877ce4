package check

import (
	"cmp"
	"context"
	"slices"

	"lakeplan/internal/check/verdict"
	"lakeplan/internal/compat"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/registry"
	"lakeplan/lakeschema/source"
	"lakeplan/planner"
)

// A desired schema may be in a registry. It holds no intents, so permission still comes from git alone.
// Only a live check reads it.

// registered reports whether there is a side, and its schema is in a registry.
func (v *side) registered() bool { return v != nil && registry.Is(v.settings.To) }

// fetch reads a side's schema from its registry.
func (s *subject) fetch(v *side) error {
	t, err := source.Open(s.ctx, v.settings.To, s.project.Source(source.Options{Table: v.settings.Name}))
	if err != nil {
		return err
	}
	return v.adopt(t)
}

// fetchBase reads the base's schema from its registry. A pull request must be able to mend a `to` whose
// version has been deleted, and with no base to excuse anything, more is judged.
func (s *subject) fetchBase() error {
	switch err := s.fetch(s.was); {
	case err == nil:
		s.edited = s.is == nil || s.was.schema.Pos.File != s.is.schema.Pos.File || !sameChoice(s.was, s.is)
		return nil
	case s.ctx.Err() != nil:
		return err
	case s.is == nil:
		s.note("%v", err)
		return s.leaveUnread()
	default:
		s.was = nil
		s.report(withFix(finding("history-partial", s.pos(), nil, "the base's schema cannot be read (%v), so the table counts as new", err), "Merge a `to` that can be read."))
		return nil
	}
}

// leaveUnread reads only what git has of the table, which then stays dormant.
func (s *subject) leaveUnread() error {
	s.dormant, s.out.Status = []byte{}, verdict.Unjudged
	for _, v := range []*side{s.is, s.was} {
		if v == nil {
			continue
		}
		v.schema = &lakeschema.Table{Pos: cmp.Or(v.settings.Keys["to"], lakeschema.Position{File: v.settings.To})}
		s.out.Name = cmp.Or(s.out.Name, v.settings.To)
	}
	if s.was != nil {
		_ = s.was.gatherIntents(s.Intents, s.base.at(s.base.commit)) // if they cannot be read, every intent is new
	}
	if s.is == nil {
		return nil
	}
	return s.is.gatherIntents(s.Intents, s.readWork)
}

// judgeUnread says what was not judged, and fails a pull request whose own change is among that.
func (s *subject) judgeUnread() {
	s.judgeSettings()
	to := s.terms.To
	if s.is.registered() {
		to = s.is.settings.To
	}
	var what string
	switch {
	case s.is == nil:
		what = "the table's removal"
	case s.To != "":
		what = "--to"
	case s.was == nil || s.base.config == nil:
		what = "the new table"
	case s.was.settings.To != s.is.settings.To:
		what = "the change of `to` from " + s.was.settings.To + " to " + s.is.settings.To
	case !sameIntents(s.was.intents, s.is.intents):
		what = "the change of its intents"
	case s.renamed():
		what = "the table's new name"
	default:
		s.report(finding("schema-unread", s.pos(), nil, "%s is not read offline, so this does not judge its versions, or new uses of the table's fields", to))
		return
	}
	s.stake(planner.Dangerous, nil, false)
	s.report(finding("change-unjudged", s.pos(), nil, "%s is not judged, since this check has not read %s", what, to))
}

// judgeRegistered is judgeCompatibility for a schema in a registry. A subject moves with no pull request, so
// where the base has no other schema, it is held to its own earlier versions until the table has followed.
func (s *subject) judgeRegistered() error {
	mode, moved := cmp.Or(s.Compatibility, s.terms.Policy.Compatibility), s.was != nil && s.edited
	behind := slices.ContainsFunc(s.out.Plan.Changes, func(c planner.Change) bool { return c.Strategy != planner.Skipped })
	if moved {
		s.judgeCompatibility()
	}
	if mode == "" || s.request.Current == nil || !moved && !behind || moved && !compat.Transitive(mode) {
		return nil
	}
	versions, findings, err := registeredBefore(s.ctx, s.project, s.is.settings.To, s.is.settings.Name, mode)
	if err != nil {
		return err
	}
	if len(versions) == 0 && !moved {
		versions = compat.History(s.request.Current)
	}
	for _, f := range append(compat.Check(mode, s.request, versions), findings...) {
		told := func(other lakeschema.Finding) bool {
			return other.Rule == f.Rule && len(f.Path) > 0 && other.Path.Equal(f.Path)
		}
		if !slices.ContainsFunc(s.out.Findings, told) {
			s.report(f)
		}
	}
	return nil
}

// registeredBefore returns the versions that a subject had before the one at location, newest first, and
// a finding for each that the mode needs and cannot have.
func registeredBefore(ctx context.Context, p *project.Project, location, table, mode string) (versions []compat.Version, findings []lakeschema.Finding, err error) {
	l, err := registry.Parse(location)
	service, connected := p.Source(source.Options{}).Services[registry.Scheme].(*registry.Service)
	if err != nil || !connected || mode == "NONE" {
		return nil, nil, err
	}
	pos := lakeschema.Position{File: location}
	if l.Subject == "" {
		if compat.Transitive(mode) {
			findings = append(findings, withFix(finding("history-partial", pos, nil, "%s needs every earlier version, and a schema's id does not tell them", mode), "Name its subject and version."))
		}
		return nil, findings, nil
	}
	earlier, err := service.Earlier(ctx, location, source.Options{Table: table})
	if !compat.Transitive(mode) {
		earlier = earlier[:min(len(earlier), 1)]
	}
	for _, v := range earlier {
		if v.Err != nil {
			findings = append(findings, withFix(finding("history-partial", pos, nil, "%s leaves out %s, which cannot be read: %v", mode, v.Location, v.Err),
				"If no data of that version is left, delete it from the registry."))
			continue
		}
		versions = append(versions, compat.Version{Label: v.Location.String(), Fields: v.Table.Fields, Origin: v.Table.Origin})
	}
	return versions, findings, err
}
