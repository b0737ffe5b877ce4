package check

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/check/verdict"
	"lakeplan/internal/config"
	"lakeplan/internal/input"
	"lakeplan/internal/project"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/planner"
)

// subject is one table under judgement. Only one goroutine at a time works on it.
type subject struct {
	*run
	table *project.Table
	// was is the table at the base, and is in the work tree. Either is nil where the table is absent.
	was, is *side
	// terms are the settings that hold: the base's.
	terms config.Table
	// basePolicy is the merge base's, where that of terms may be newer.
	basePolicy config.Policy
	// edited is set if the schema file differs from the base's.
	edited bool
	// dormant is the schema's text, in lower case, while the table is not loaded.
	dormant []byte
	// past holds the versions of the schema up to the base, once they have been read.
	past *past
	// gitErr is the first failure to read history. Rules go on without it, and then the check stops.
	gitErr error

	// request leads from the table's state to the work tree's schema. Its Desired is nil unless the
	// table is to be planned.
	request planner.Request
	// delta is the plan from the base's schema to the work tree's: the pull request's own changes.
	delta *planner.Plan
	// before and after are the table's lineage at the base and in the work tree.
	before, after *lineage.Usage
	// index is its place among the described tables.
	index int
	// hidden are uses that left lineage and still count.
	hidden []lineage.Use

	// stakes are what the pull request does, for approvals.
	stakes    []stake
	overrides []verdict.Override
	out       *verdict.Table
}

func nameKey(name string) string { return tablename.Split(name).Key() }

// pair finds each table of the work tree at the base. A table is known by its name, its location or
// its schema file, so that changing some of them does not make it a new one with no past.
func (r *run) pair(tables []*project.Table) {
	var listed []config.Table
	if r.base != nil && r.base.config != nil {
		listed = r.base.config.Tables
	}
	byName, byFrom, byTo := map[string]int{}, map[string]int{}, map[string]int{}
	for i, t := range listed {
		byName[nameKey(t.Name)], byName[nameKey(t.SQLName)], byFrom[filepath.Clean(t.From)], byTo[t.To] = i, i, i, i
	}
	kept := map[int]bool{}
	for _, t := range r.head.Tables {
		if i, ok := byName[nameKey(t.Name)]; ok {
			kept[i] = true
		}
	}
	for _, t := range tables {
		s := &subject{run: r, table: t, is: &side{settings: t.Settings}}
		i, ok := byName[nameKey(t.Settings.Name)]
		if !ok && t.Settings.From != "" {
			i, ok = byFrom[filepath.Clean(t.Settings.From)]
		}
		if !ok {
			i, ok = byTo[t.Settings.To]
			ok = ok && !kept[i]
		}
		switch s.terms = t.Settings; {
		case ok:
			kept[i], s.terms, s.was = true, listed[i], &side{settings: listed[i]}
		case r.authority != r.head:
			s.terms.Policy, s.terms.LineageComplete = r.authority.Policy, false
		case r.base != nil:
			s.was = &side{settings: t.Settings} // the file may be older than the project
			s.was.settings.Intents, s.was.settings.To = nil, r.base.origin(r.base.changes, t.Settings.To)
		}
		r.add(s)
	}
	for i, t := range listed {
		if !kept[i] && r.whole() {
			r.add(&subject{run: r, terms: t, was: &side{settings: t}})
		}
	}
}

func (r *run) add(s *subject) {
	s.terms.Engine, s.terms.Format = cmp.Or(r.Engine, s.terms.Engine), cmp.Or(strings.ToLower(r.TableFormat), s.terms.Format)
	if s.basePolicy = s.terms.Policy; r.law != r.authority {
		s.terms.Policy = r.law.Policy
		if i := slices.IndexFunc(r.law.Tables, func(t config.Table) bool { return t.Name == s.terms.Name }); i >= 0 {
			s.terms.Policy = r.law.Tables[i].Policy
		}
	}
	s.out = &verdict.Table{Name: cmp.Or(s.terms.SQLName, r.Table), Status: verdict.Unchanged}
	r.subjects = append(r.subjects, s)
}

// load reads both sides, and settles the table's status.
func (s *subject) load() error {
	data, err := s.loadWork()
	if err != nil {
		return err
	}
	if s.was != nil {
		if err := s.loadBase(data); err != nil || s.out.Status == verdict.Unjudged {
			return err
		}
	}
	if s.out.Name == "" {
		file := filepath.Base(s.terms.To)
		s.out.Name = cmp.Or(s.is.schema.Name, lakeschema.Path{strings.TrimSuffix(file, filepath.Ext(file))}.String())
	}
	switch {
	case s.is == nil:
		s.out.Status = verdict.Removed
	case s.is.status() == lakeschema.Archived && (s.was == nil || s.was.status() == lakeschema.Archived):
		s.out.Status = verdict.Archived
	case s.was == nil && s.base != nil:
		s.out.Status, s.edited = verdict.Added, true
	case s.was == nil:
		s.out.Status, s.edited = verdict.Changed, true
	case s.edited || s.Live || !sameIntents(s.was.intents, s.is.intents):
		s.out.Status = verdict.Changed
	}
	return nil
}

// loadWork returns the bytes of the schema file. A table whose file is deleted counts as removed.
func (s *subject) loadWork() ([]byte, error) {
	if s.is == nil {
		return nil, nil
	}
	if s.is.settings.To == "" {
		return nil, errors.New("--to is missing; name the desired schema")
	}
	data, err := s.loadWorkSchema()
	if err != nil || s.is == nil {
		return nil, err
	}
	for _, file := range s.Intents {
		if s.strays(file) { // gatherIntents says so, but would take a missing file for empty
			continue
		}
		if _, err := os.Stat(file); err != nil {
			return nil, input.FileError(file, err)
		}
	}
	return data, s.is.gatherIntents(s.Intents, s.readWork)
}

func (s *subject) loadWorkSchema() ([]byte, error) {
	if s.is.registered() {
		return nil, s.fetch(s.is)
	}
	file := schemaFile(s.is.settings.To)
	if s.To == "" && s.outside(file) {
		return nil, &lakeschema.InputError{Pos: s.is.settings.Keys["to"], Problem: "the desired schema is outside the repository", Remedy: "commit it, so that reviewers see what is checked"}
	}
	data, err := s.readWork(file)
	if err != nil {
		if s.lacks(file) && s.was != nil && s.base.config != nil && s.is.settings.To == s.was.settings.To {
			if _, baseErr := s.base.read(s.base.commit, file); baseErr == nil {
				s.report(withFix(finding("retirement-skipped", s.is.settings.Keys["to"], nil, "%s is deleted, and the config still names it", file),
					"Put the file back, or point `to` at its new place. To remove a retired table, take it out of the config too."))
				s.is = nil
				return nil, nil
			}
		}
		return nil, s.head.Cite(err)
	}
	return data, s.is.parse(data, s.readReferred)
}

func (s *subject) loadBase(work []byte) error {
	b, file := s.base, schemaFile(s.was.settings.To)
	name, _ := b.repo.Rel(file)
	var err error
	if s.was.registered() {
		if err = s.fetchBase(); err != nil || s.was == nil {
			return err
		}
	} else if s.is != nil && b.tree.Holds(name, work) && s.was.settings.Name == s.is.settings.Name && s.was.settings.To == s.is.settings.To && b.holdsReferred(s.is) {
		s.was.schema, s.was.referred = s.is.schema, s.is.referred
	} else {
		var data []byte
		if data, err = b.read(b.commit, file); err == nil {
			err = s.was.parse(data, b.at(b.commit))
		}
		s.edited = err != nil || s.is == nil || !sameText(data, work) || !sameReferred(s.was, s.is) || !sameChoice(s.was, s.is)
	}
	if err != nil && !s.standIn(err) {
		s.was = nil
		return nil
	}
	if err := s.was.gatherIntents(s.Intents, b.at(b.commit)); err != nil {
		s.report(withFix(finding("history-partial", s.pos(), nil, "the base's intents cannot be read (%v), so every intent counts as new", err), "Merge intents that can be read."))
	}
	return nil
}

// standIn looks for an earlier schema where the base's cannot be read, and reports whether it found one.
func (s *subject) standIn(cause error) bool {
	b, file := s.base, schemaFile(s.was.settings.To)
	missing := errors.Is(cause, fs.ErrNotExist)
	if missing && b.config == nil {
		return false
	}
	if unheld := s.unheld(); unheld != "" && !missing {
		s.report(withFix(finding("history-missing", s.pos(), nil, "git does not hold the base's version of %s, which the schema refers to", unheld),
			"Commit it, or fetch the whole history of its submodule. Or check against the table with --live."))
	}
	if versions := s.history().versions; len(versions) > 0 {
		s.was.schema = versions[0].schema
		s.report(withFix(finding("history-partial", s.pos(), nil, "the base's %s cannot be read, so its version in commit %s stands in", file, short(versions[0].Commit)),
			"Merge a schema that can be read."))
		return true
	}
	if s.is == nil {
		return false
	}
	name, _ := b.repo.Rel(schemaFile(s.is.settings.To))
	if missing && !b.changes.Paths[name] && !s.Live {
		s.report(finding("history-missing", s.pos(), nil, "git does not hold %s, so there is nothing to compare it with", file))
	} else {
		s.report(withFix(finding("history-partial", s.pos(), nil, "no earlier version of %s can be read, so the table counts as new", file), "Check it with --live."))
	}
	return false
}

// planned reports whether the table is to be planned.
func (s *subject) planned() bool {
	return s.out.Status == verdict.Added || s.out.Status == verdict.Changed
}

// pos is the table's place in the work tree: its schema, or else the config.
func (s *subject) pos() lakeschema.Position {
	if s.is != nil && s.is.schema != nil {
		return s.is.schema.Pos
	}
	return lakeschema.Position{File: s.head.File}
}

// keyPos is the place of the first of a contract's keys that it has.
func (s *subject) keyPos(keys ...string) lakeschema.Position {
	for _, key := range keys {
		if c := s.is.contract(); c != nil && c.Keys[key].Line > 0 {
			return c.Keys[key]
		}
	}
	return s.pos()
}

func (s *subject) report(f lakeschema.Finding) {
	f, kept := graded(s.anchored(f), s.terms.Policy)
	if kept && !slices.ContainsFunc(s.out.Findings, func(other lakeschema.Finding) bool { return alike(f, other) }) {
		s.out.Findings = append(s.out.Findings, f)
	}
}

func alike(a, b lakeschema.Finding) bool { return a.Rule == b.Rule && a.Message == b.Message }

func (s *subject) override(f lakeschema.Finding, consumer, owner string) {
	f, _ = graded(f, s.terms.Policy)
	if !slices.ContainsFunc(s.overrides, func(o verdict.Override) bool { return alike(f, o.Finding) }) {
		s.overrides = append(s.overrides, verdict.Override{Finding: f, Table: s.out.Name, Consumer: consumer, Owner: owner})
	}
}

func (s *subject) note(format string, args ...any) {
	s.out.Notes = appendNew(s.out.Notes, fmt.Sprintf(format, args...))
}

// judge applies every rule that is about this table alone.
func (s *subject) judge() error {
	if s.out.Status == verdict.Unjudged {
		s.judgeUnread()
	}
	if s.dormant != nil || s.out.Status == verdict.Archived || s.was == nil && s.is == nil {
		return nil
	}
	s.judgeNewUses()
	s.judgeSettings()
	s.judgeRetirement()
	if s.planned() {
		s.judgeVouching()
		if err := s.judgePlan(); err != nil {
			return err
		}
	}
	s.judgeOutdated()
	if s.planned() && s.is.registered() {
		if err := s.judgeRegistered(); err != nil {
			return err
		}
	} else if s.planned() && s.edited {
		s.judgeCompatibility()
		s.judgeVersion()
		s.judgeCompleteness()
	}
	if plan := s.out.Plan; s.Live && plan != nil && len(plan.Changes)+len(plan.Migrations) == 0 &&
		(s.base == nil || s.was != nil && !s.edited && sameIntents(s.was.intents, s.is.intents)) {
		s.out.Status = verdict.Unchanged
	}
	return s.gitErr
}
