package check

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"lakeplan/internal/check/verdict"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/sources"
)

// readLineage gives each table its lineage in the work tree and at the base. Files are read only if
// a table or a lineage file changed, and twice only in the second case.
func (r *run) readLineage() error {
	m, loaded := r.mirror, slices.DeleteFunc(slices.Clone(r.subjects), func(s *subject) bool { return s.dormant != nil })
	wanted := func(s *subject) bool {
		return s.out.Status != verdict.Archived && (s.was != nil || s.is != nil) && (m.changed || s.out.Status != verdict.Unchanged || s.renamed())
	}
	if !slices.ContainsFunc(loaded, wanted) {
		return nil
	}
	if err := m.filled(); err != nil {
		return err
	}
	targets := r.targets(loaded)
	r.described = targets
	var before []*lineage.Usage
	var beforeErr error
	var reading sync.WaitGroup
	if m.changed {
		reading.Go(func() { before, beforeErr = sources.Load(r.ctx, m.roots, targets, r.lineageOptions()) })
	}
	after, err := r.loadWorkLineage(targets)
	if reading.Wait(); err != nil {
		return err
	}
	if beforeErr != nil {
		r.report(withFix(finding("history-partial", lakeschema.Position{File: r.head.File}, nil,
			"the base's lineage cannot be read (%s), so a consumer that this pull request removes goes unseen", m.restore(beforeErr.Error())), "Merge lineage that can be read."))
	}
	for i, s := range loaded {
		if !wanted(s) {
			continue
		}
		s.index = i
		old := after[i]
		if before != nil {
			old = before[i]
			m.restoreUsage(old)
		}
		if s.before, err = s.withContract(old, targets[i], cmp.Or(s.was, s.is)); err != nil {
			return err
		}
		if s.after, err = s.withContract(after[i], targets[i], s.is); err != nil {
			return err
		}
		if err := s.discountNewNames(targets[i]); err != nil {
			return err
		}
		s.judgeLostUses(m, targets[i])
	}
	return nil
}

func (r *run) lineageOptions() sources.Options {
	engine, _, _ := strings.Cut(strings.ToLower(cmp.Or(r.Engine, r.authority.Engine)), "@")
	return sources.Options{Now: r.Now, Window: r.authority.Policy.LineageWindow, Dialect: engine, Catalogs: r.catalogs, Admit: r.permit}
}

// loadWorkLineage reads the work tree's paths, and whatever is still at those that only the base names.
func (r *run) loadWorkLineage(targets []lineage.Target) ([]*lineage.Usage, error) {
	named := slices.Concat(r.head.Lineage, r.Lineage)
	paths := slices.DeleteFunc(slices.Concat(r.authority.Lineage, named), func(path string) bool { return r.unread[path] })
	for {
		usages, err := sources.Load(r.ctx, paths, targets, r.lineageOptions())
		bad, isInput := errors.AsType[*lakeschema.InputError](err)
		if !isInput || slices.Contains(named, bad.Pos.File) || !slices.Contains(paths, bad.Pos.File) {
			return usages, r.head.Cite(err)
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return path == bad.Pos.File })
	}
}

// discountNewNames takes from the base's lineage the coverage that it has only under a name or a
// location which the pull request gives the table.
func (s *subject) discountNewNames(target lineage.Target) error {
	if s.was == nil || s.is == nil || !s.planned() || s.base.config == nil {
		return nil
	}
	known := s.was.names()
	fresh := func(name string) bool { return slices.Contains(s.is.names(), name) && !slices.Contains(known, name) }
	if !slices.ContainsFunc(target.Aliases, fresh) {
		return nil
	}
	target.Aliases = slices.DeleteFunc(slices.Clone(target.Aliases), fresh)
	files, err := s.usageIn(s.mirror.roots, target)
	if err != nil {
		files = &lineage.Usage{} // nothing covers it
	}
	usage, err := s.withContract(files, target, s.was)
	if err == nil {
		s.before.Evidence = usage.Evidence
	}
	return err
}

// withContract returns what files show, and the consumers that a side's contract names.
func (s *subject) withContract(files *lineage.Usage, target lineage.Target, v *side) (*lineage.Usage, error) {
	usage := *files
	if target.Contract = v.contract(); target.Contract != nil {
		alone, err := sources.Load(s.ctx, nil, []lineage.Target{target}, sources.Options{})
		if err != nil {
			return nil, err
		}
		own := alone[0]
		usage.Uses, usage.Evidence = slices.Concat(own.Uses, usage.Uses), slices.Concat(own.Evidence, usage.Evidence)
	}
	usage.Complete = s.terms.LineageComplete && (v == nil || v.settings.LineageComplete)
	return &usage, nil
}

// usage is the lineage by which gates are judged: the work tree's, with the uses that it hides, and
// with no coverage that the base lacks.
func (s *subject) usage() *lineage.Usage {
	usage := *s.after
	usage.Uses = slices.Concat(usage.Uses, s.hidden)
	if usage.Covered() && !s.before.Covered() {
		usage.Evidence = slices.Clone(usage.Evidence)
		for i := range usage.Evidence {
			usage.Evidence[i].Covers = false
		}
		s.note("only this pull request's own lineage covers the table, which counts once it is merged")
	}
	return &usage
}
