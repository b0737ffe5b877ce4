package check

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/check/verdict"
	"lakeplan/internal/clash"
	"lakeplan/internal/gitrepo"
	"lakeplan/lakeschema"
)

// A branch may start from any old commit, from before a policy or a consumer existed. So policy and
// owners are those of the target's newest commit, and a gate is not crossed on outdated lineage.

// readTarget notes what the target has gained since the merge base.
func (r *run) readTarget() (err error) {
	b := r.base
	if r.law = r.authority; b.target == b.commit {
		return nil
	}
	if b.gained, err = b.repo.Changes(b.commit, b.target); err != nil || r.head.File == "" {
		return err
	}
	file := cmp.Or(b.configFile, r.head.File)
	if name, _ := b.repo.Rel(file); b.gained.Moved[name] != "" {
		file = b.repo.File(b.gained.Moved[name])
	}
	if newest, _ := b.configIn(b.target, file, true); newest != nil {
		r.law = newest
	}
	return nil
}

// judgeOutdated fails a table whose consumers may have changed on the target, if it depends on them.
func (s *subject) judgeOutdated() {
	b := s.base
	depends := s.is == nil || s.is.status() == lakeschema.Archived ||
		slices.ContainsFunc(s.out.Gates, func(g verdict.Gate) bool { return g.Phase.Stage() != lakeschema.Expand })
	if b == nil || s.was == nil || !depends || len(b.gained.Paths) == 0 {
		return
	}
	own, _ := b.repo.Rel(schemaFile(s.was.settings.To))
	target := s.target()
	names := func(data []byte) bool {
		text := clash.Look(string(data))
		return slices.ContainsFunc(append(target.Aliases, target.Name), func(name string) bool {
			return strings.Contains(text, ending(filepath.Base(name)))
		})
	}
	var files []string
	for _, path := range slices.Sorted(maps.Keys(b.gained.Paths)) {
		isLineage := slices.ContainsFunc(slices.Concat(s.law.Lineage, s.Lineage), func(root string) bool {
			outer, inside := b.repo.Rel(root)
			return inside && gitrepo.Within(path, outer)
		})
		if !isLineage && (path != own || s.was.contract() == nil) {
			continue
		}
		if data, _, err := b.repo.Read(b.target, path); err == nil && (path == own || names(data)) {
			files = append(files, path)
		}
	}
	if len(files) > 0 {
		s.report(withFix(finding("base-outdated", s.pos(), nil, "since this branch left it, %s has changed %s, which may show a new consumer",
			s.result.Against, shortList(files)), "Merge %s into this branch, or rebase it.", s.result.Against))
	}
}
