package check

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lakeplan/internal/check/verdict"
	"lakeplan/internal/config"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/sources"
)

// targets describes subjects to lineage, in order. The config's other tables follow as neighbours.
func (r *run) targets(subjects []*subject) []lineage.Target {
	var targets []lineage.Target
	named := map[string]bool{}
	for _, s := range subjects {
		targets, named[s.out.Name] = append(targets, s.target()), true
	}
	for i, t := range r.authority.Tables {
		if !named[t.SQLName] {
			targets = append(targets, lineage.Target{Name: t.SQLName, Aliases: t.Aliases,
				Neighbour: sync.OnceValues(func() ([]lakeschema.Field, [][]lakeschema.Field) {
					target := r.neighbour(&r.authority.Tables[i])
					return target.Fields, target.Versions
				})})
		}
	}
	return targets
}

// neighbour reads a table that is not judged, as it would be if it were. It has no fields if that fails.
func (r *run) neighbour(entry *config.Table) lineage.Target {
	if r.Live {
		return r.project.TargetOf(r.ctx, entry)
	}
	plain := *r
	plain.To, plain.Intents = "", nil // they are about the table that is judged
	s := &subject{run: &plain, terms: *entry, out: &verdict.Table{Name: entry.SQLName, Status: verdict.Changed}}
	settings := *entry
	if r.base.config == nil {
		settings.Intents = nil // they are the pull request's
	}
	if s.was = s.sideAt(r.base.commit, settings); s.was == nil {
		return lineage.Target{}
	}
	// The pull request may change it too, if only some tables are checked.
	if now, err := r.head.Table(entry.Name); err == nil {
		if s.is = (&side{settings: *now}); s.is.registered() {
			s.is = nil
		} else if _, err := s.loadWork(); err != nil {
			s.is = nil
		}
	}
	return s.target()
}

// target knows the table by every name that either side gives it, and by its deprecated fields too.
// Only what the base or the lake has is taken to be there, since a name that is surely one table's is
// not counted for the table beside it.
func (s *subject) target() lineage.Target {
	t := lineage.TargetOf(s.request.Current, nil)
	t.Name, t.Contract, t.Window = s.out.Name, nil, s.terms.Policy.LineageWindow
	for _, v := range []*side{s.was, s.is} {
		if v == nil || v == s.is && s.was != nil && !s.planned() && !s.renamed() && slices.Equal(s.was.settings.Aliases, v.settings.Aliases) {
			continue
		}
		if t.Fields == nil && v == s.was {
			t.Fields = v.fieldsBefore(s.underWay)
		}
		if t.Versions = append(t.Versions, v.schema.Fields); len(v.intents) > 0 {
			t.Versions = append(t.Versions, v.fieldsBefore(func(lakeschema.Intent) bool { return true }))
		}
		for _, name := range v.names() {
			if name != "" && name != t.Name {
				t.Aliases = appendNew(t.Aliases, name)
			}
		}
	}
	return t
}

// underWay reports whether the table is yet to follow one of the base's intents. A retirement counts
// only if git shows the field, since it may stand under the wrong table.
func (s *subject) underWay(i lakeschema.Intent) bool {
	if finished(i) || i.Verb != lakeschema.Retire {
		return !finished(i)
	}
	old, _ := newRewinder(s.was.schema, s.was.intents, s.history().versions, false).earlier(i, always)
	return old != nil
}

// fieldsBefore returns the side's fields under the names that they had before some of its intents.
func (v *side) fieldsBefore(undone func(lakeschema.Intent) bool) []lakeschema.Field {
	if len(v.intents) == 0 {
		return v.schema.Fields
	}
	w := newRewinder(v.schema, v.intents, nil, true)
	w.undo(slices.DeleteFunc(slices.Clone(v.intents), func(i lakeschema.Intent) bool { return !undone(i) || i.Verb == lakeschema.Convert && i.To == "" }))
	return w.table.Fields
}

// usageIn returns what paths show about target. It stands in for the subject among the run's targets,
// so that the answer can be compared with that of the whole lineage.
func (s *subject) usageIn(paths []string, target lineage.Target) (*lineage.Usage, error) {
	targets := slices.Clone(s.described)
	targets[s.index] = target
	usages, err := sources.Load(s.ctx, paths, targets, s.lineageOptions())
	if err != nil {
		return nil, err
	}
	return usages[s.index], nil
}

// names returns the names and locations under which a side knows its table.
func (v *side) names() []string {
	names := append([]string{v.settings.SQLName, v.schema.Location}, v.settings.Aliases...)
	if strings.Contains(v.schema.Name, ".") && v.schema.Name != v.settings.Name {
		names = append(names, v.schema.Name)
	}
	if from := v.settings.From; strings.Contains(from, ":/") {
		names = append(names, from)
	} else if abs, err := filepath.Abs(from); from != "" && from != project.None && err == nil {
		names = append(names, filepath.ToSlash(abs))
	}
	return names
}
