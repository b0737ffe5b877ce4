package check

import (
	"maps"
	"path"
	"slices"

	"lakeplan/internal/gitrepo"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/language"
	"lakeplan/lakeschema"
)

// maxUnlisted is the size of the largest file that is looked into for a schema that nothing names.
const maxUnlisted = 4 << 20

// judgeUnlisted reports the changed schema files that no table follows, so that a pass is not taken
// for a verdict on them. It looks beneath the config, and beside the schemas that are listed.
func (r *run) judgeUnlisted() error {
	if r.base == nil || r.head.File == "" || !r.whole() {
		return nil
	}
	repo := r.base.repo
	name := func(file string) string {
		name, _ := repo.Rel(file)
		return name
	}
	known, folders := map[string]bool{name(r.head.File): true}, map[string]bool{}
	for _, s := range r.subjects {
		for _, v := range []*side{s.is, s.was} {
			if v == nil {
				continue
			}
			files := append(append(v.schemaFiles(), v.intentsFiles(r.Intents)...), schemaFile(v.settings.From), schemaFile(v.settings.Declared))
			for _, file := range r.base.paths(files) {
				known[file] = true
			}
			folders[path.Dir(name(files[0]))] = true
		}
	}
	project := path.Dir(name(r.head.File))
	untracked, err := repo.Untracked(false, project)
	if err != nil {
		return err
	}
	for _, changed := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(untracked, maps.Keys(r.base.changes.Paths))))) {
		beside := folders[path.Dir(changed)]
		if known[changed] || !beside && !gitrepo.Within(changed, project) {
			continue
		}
		isLineage := slices.ContainsFunc(slices.Concat(r.head.Lineage, r.Lineage), func(root string) bool { return gitrepo.Within(changed, name(root)) })
		if kind, isContract := r.unlisted(changed, isLineage && !beside); kind != "" {
			f := finding("schema-unlisted", lakeschema.Position{File: repo.File(changed)}, nil,
				"%s (%s) is changed and not checked, since no table in %s has it as its schema", repo.File(changed), kind, r.head.File)
			if !beside && !isContract {
				f.Severity = lakeschema.Info
			}
			r.report(f)
		}
	}
	return nil
}

// unlisted returns the language of a file if it is a schema. Among lineage, only a contract counts.
func (r *run) unlisted(name string, inLineage bool) (kind string, isContract bool) {
	file := r.repo.File(name)
	if info, err := r.repo.Lstat(name); err != nil || !lakepath.IsFile(info.Mode()) || info.Size() > maxUnlisted || !language.IsSchemaName(file) {
		return "", false
	}
	data, err := r.readReferred(file)
	if err != nil {
		return "", false
	}
	if kind, isContract = language.Identify(file, data); inLineage && !isContract {
		return "", false
	}
	return kind, isContract
}
