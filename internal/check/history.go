package check

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"lakeplan/internal/config"
	"lakeplan/internal/gitrepo"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/registry"
)

// past is the history of a table's desired schema.
type past struct {
	// versions are those that can be read, newest first.
	versions []version
	// cut is set if a shallow clone ends before the first version.
	cut bool
}

type version struct {
	gitrepo.Edit
	schema *lakeschema.Table
}

// readHistory asks git once for the edits of all files whose past may be needed.
func (r *run) readHistory() (err error) {
	b := r.base
	if b == nil {
		return nil
	}
	var files []string
	for _, s := range r.subjects {
		if s.was != nil && s.planned() {
			files = append(files, s.filesOf(s.was)...)
		}
	}
	paths := b.paths(files)
	logged := map[string]bool{}
	for _, path := range paths {
		logged[path] = true
	}
	if len(strings.Join(paths, `" "`)) > 30_000 { // on Windows, a command line holds 32,767 characters
		paths = []string{"."}
	}
	b.edits, err = b.repo.Mainline(b.commit, paths...)
	b.logged = logged
	return err
}

// filesOf returns the files that can hold a side's schema and intents.
func (s *subject) filesOf(v *side) []string {
	return append(append(v.intentsFiles(s.Intents), v.schemaFiles()...), s.base.configFile)
}

// paths returns where git keeps files: at their own paths, and where the base's links lead.
func (b *base) paths(files []string) (paths []string) {
	for _, file := range files {
		if name, inside := b.repo.Rel(file); inside && file != "" && !registry.Is(file) {
			paths = append(paths, name)
			if real, _ := b.tree.Resolve(name); real != name && !gitrepo.Leaves(real) {
				paths = append(paths, real)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// mainline returns the edits of files up to a commit, newest first.
func (b *base) mainline(commit string, files ...string) ([]gitrepo.Edit, error) {
	paths := b.paths(files)
	if commit != b.commit || slices.ContainsFunc(paths, func(path string) bool { return !b.logged[path] }) {
		return b.repo.Mainline(commit, paths...)
	}
	var edits []gitrepo.Edit
	for _, e := range b.edits {
		if slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(e.Paths, path) }) {
			edits = append(edits, e)
		}
	}
	return edits, nil
}

func (s *subject) mainline(commit string, files ...string) []gitrepo.Edit {
	edits, err := s.base.mainline(commit, files...)
	s.gitErr = cmp.Or(s.gitErr, err)
	return edits
}

// settingsAt returns the table's entry in the config of a commit. With no config at the base, it is
// the one that the table has now.
func (s *subject) settingsAt(commit string) (config.Table, bool) { return s.settingsIn(commit, true) }

func (s *subject) settingsIn(commit string, merged bool) (config.Table, bool) {
	if s.base.config == nil {
		return s.was.settings, true
	}
	c, err := s.base.configIn(commit, s.base.configFile, merged)
	if err != nil {
		return config.Table{}, false
	}
	if i := slices.IndexFunc(c.Tables, func(t config.Table) bool { return t.Name == s.terms.Name }); i >= 0 {
		return c.Tables[i], true
	}
	if i := slices.IndexFunc(c.Tables, func(t config.Table) bool { return t.To == s.terms.To || t.From != "" && t.From == s.terms.From }); i >= 0 {
		return c.Tables[i], true
	}
	return config.Table{}, false
}

// sideAt returns what a commit says about the table under these settings, or nil if that cannot be read.
func (s *subject) sideAt(commit string, settings config.Table) *side {
	v, read := &side{settings: settings}, s.base.at(commit)
	var data []byte
	var err error
	if v.registered() && s.Live {
		err = s.fetch(v)
	} else if data, err = read(schemaFile(settings.To)); err == nil {
		err = v.parse(data, read)
	}
	if err != nil || v.gatherIntents(s.Intents, read) != nil {
		return nil
	}
	return v
}

// history returns the versions of the schema up to the base. Where the file begins, the config of
// the commit before tells where the schema was until then, whatever its language.
func (s *subject) history() *past {
	if s.past != nil {
		return s.past
	}
	s.past = &past{}
	if s.was == nil || s.base == nil || s.was.registered() {
		return s.past
	}
	for commit, settings := s.base.commit, s.was.settings; ; {
		edits := s.mainline(commit, schemaFile(settings.To))
		s.past.versions = append(s.past.versions, s.versions(commit, settings, edits)...)
		if len(edits) == 0 {
			return s.past
		}
		if commit = edits[len(edits)-1].Parent; commit == "" {
			s.past.cut = s.base.repo.Shallow
			return s.past
		}
		earlier, listed := s.settingsAt(commit)
		if s.base.config == nil {
			earlier.To = s.movedFrom(edits[len(edits)-1], settings.To)
		}
		if !listed || earlier.To == settings.To || registry.Is(earlier.To) {
			return s.past
		}
		settings = earlier
	}
}

// versions reads the schema at each of its own edits, and at each edit since of a file that any
// version of it refers to.
func (s *subject) versions(commit string, settings config.Table, own []gitrepo.Edit) (versions []version) {
	files, parsed := []string{schemaFile(settings.To)}, map[string]*side{}
	for edits, known := own, 1; len(edits) > 0; known = len(files) {
		versions = nil
		for _, e := range edits {
			if parsed[e.Commit] == nil {
				v := &side{settings: settings}
				if data, err := s.base.read(e.Commit, files[0]); err == nil {
					_ = v.parse(data, s.base.at(e.Commit)) // a version that cannot be read is left out
				}
				for _, file := range v.schemaFiles() {
					files = appendNew(files, file)
				}
				parsed[e.Commit] = v
			}
			if schema := parsed[e.Commit].schema; schema != nil {
				versions = append(versions, version{e, schema})
			}
			if e.Commit == own[len(own)-1].Commit {
				break
			}
		}
		if len(files) == known {
			break
		}
		edits = s.mainline(commit, files...)
	}
	return versions
}

// movedFrom returns the file that git takes to have become to in an edit, or else to.
func (s *subject) movedFrom(e gitrepo.Edit, to string) string {
	changes, err := s.base.repo.Changes(e.Parent, e.Commit)
	s.gitErr = cmp.Or(s.gitErr, err)
	return s.base.origin(changes, to)
}

// origin returns the earlier place of a desired schema that has moved, or else to.
func (b *base) origin(changes gitrepo.Changes, to string) string {
	name, _ := b.repo.Rel(schemaFile(to))
	for old, moved := range changes.Moved {
		if moved == name {
			return b.repo.File(old) + to[len(schemaFile(to)):]
		}
	}
	return to
}

// landed returns the day since which something has held on the mainline without a break, or any day
// up to enough. It is the day of a merge, which an author does not set. known is false if a shallow
// clone ends before that shows.
func (s *subject) landed(enough time.Time, holds func(*side) bool) (since time.Time, known bool) {
	since = s.Now
	at := func(commit string) *side {
		if settings, listed := s.settingsAt(commit); listed {
			if v := s.sideAt(commit, settings); v != nil && holds(v) {
				return v
			}
		}
		return nil
	}
	for commit, v := s.base.commit, s.was; v != nil; v = at(commit) {
		var oldest *gitrepo.Edit
		for _, e := range s.mainline(commit, s.filesOf(v)...) {
			if at(e.Commit) == nil {
				break
			}
			if oldest, since = &e, e.Committed.UTC().Truncate(oneDay); !since.After(enough) {
				return since, true
			}
		}
		if oldest == nil {
			break
		}
		// It may have come from another file.
		if commit = oldest.Parent; commit == "" {
			return since, !s.base.repo.Shallow
		}
	}
	return since, true
}

// added returns the day of the pull request's first commit in which something holds, in its author's
// zone or in UTC, whichever is earlier. For what is not committed, that is today.
func (s *subject) added(holds func(*side) bool) time.Time {
	b, first := s.base, s.Now
	edits, err := b.repo.Between(b.commit, b.head, b.paths(append(s.filesOf(s.is), s.head.File))...)
	s.gitErr = cmp.Or(s.gitErr, err)
	for _, e := range edits {
		settings, listed := s.settingsIn(e.Commit, false)
		if b.config == nil || b.configFile != s.head.File {
			settings, listed = s.is.settings, true
		}
		if v := s.sideAt(e.Commit, settings); listed && v != nil && holds(v) {
			year, month, date := e.Authored.Date()
			first = slices.MinFunc([]time.Time{first, e.Authored.UTC().Truncate(oneDay), time.Date(year, month, date, 0, 0, 0, 0, time.UTC)}, time.Time.Compare)
		}
	}
	return first
}
