package check

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/gitrepo"
	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/language"
	"lakeplan/lakeschema"
)

// A pull request may come from anybody, and what a check reads can show in its errors. So every file
// of the work tree is opened through this file, and none that a pull request names may lie outside
// the repository, or among git's own files, which may hold a token.

// stray returns an error if a path of the repository leads out of it or into git's files, and the
// links on the way. It passes a path that is not in the repository to begin with.
func (r *run) stray(file string) (links []string, err error) {
	if r.repo == nil {
		return nil, nil
	}
	name, inside := r.repo.Rel(file)
	if !inside {
		return nil, nil
	}
	pos := lakeschema.Position{File: file}
	switch real, links := r.repo.Follow(name); {
	case real == "":
		return links, &lakeschema.InputError{Pos: pos, Problem: "this link leads through too many others, or in a circle", Remedy: "commit the file itself"}
	case gitrepo.Leaves(real):
		return links, &lakeschema.InputError{Pos: pos, Problem: "this is a link to a file outside the repository", Remedy: "commit the file itself"}
	case gitrepo.InGitDir(real):
		return links, &lakeschema.InputError{Pos: pos, Problem: "this is one of git's own files", Remedy: "refer to a file that is committed"}
	case !filepath.IsLocal(real): // as CON and a:b are not, on Windows
		return links, &lakeschema.InputError{Pos: pos, Problem: "this names a device or a stream", Remedy: "refer to a file that is committed"}
	}
	return nil, nil
}

// misspelt returns an error if only the file system takes a path for one of the base's, as Windows and
// macOS take Orders.sql for orders.sql. Git would show no past for it, and so no change to judge.
func (r *run) misspelt(file string) error {
	if r.base == nil {
		return nil
	}
	name, inside := r.repo.Rel(file)
	if !inside {
		return nil
	}
	spelled := r.base.tree.Spelling(name)
	if spelled == name || r.base.changesAt(name) { // the pull request may have renamed it
		return nil
	}
	return &lakeschema.InputError{Pos: lakeschema.Position{File: file}, Problem: "git has this as " + spelled, Remedy: "spell it so, or rename it with git mv"}
}

// vet is asked before a file of the work tree is compared with the base's.
func (r *run) vet(file string) error {
	if _, err := r.stray(file); err != nil {
		return err
	}
	return r.misspelt(file)
}

func (r *run) strays(file string) bool {
	_, err := r.stray(file)
	return err != nil
}

// outside reports whether a path, as it is written, lies outside the repository or among git's files.
func (r *run) outside(file string) bool {
	if r.repo == nil {
		return false
	}
	name, inside := r.repo.Rel(file)
	return !inside || gitrepo.InGitDir(name)
}

// lacks reports whether the work tree has nothing at a path. It does not look behind a link that strays.
func (r *run) lacks(file string) bool { return !r.strays(file) && !exists(file) }

// readWork reads a file of the work tree, or one elsewhere that the command line names.
func (r *run) readWork(file string) ([]byte, error) {
	if err := r.vet(file); err != nil {
		return nil, err
	}
	return input.ReadDocument(filepath.Clean(file)) // as it was judged: after a link, .. would lead elsewhere
}

// readNamed reads a file that the config names.
func (r *run) readNamed(file string) ([]byte, error) {
	if r.outside(file) {
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: file}, Problem: "this is outside the repository", Remedy: "commit it, so that reviewers see what is checked"}
	}
	return r.readWork(file)
}

// readReferred reads a file that a schema refers to. What lies outside the repository is as good as
// absent, and is not looked at.
func (r *run) readReferred(file string) ([]byte, error) {
	if r.outside(filepath.Dir(file)) {
		return nil, fs.ErrNotExist
	}
	if _, err := r.stray(file); err != nil {
		return nil, err
	}
	return language.ReadLocal(file)
}

// confineLineage sorts out the lineage paths that the pull request brings. Offline, one that leads
// outside is read only once it is merged. It could open no gate before that anyway.
func (r *run) confineLineage() {
	if r.Live {
		return
	}
	vouched := slices.Clone(r.Lineage)
	if r.base.config != nil {
		vouched = append(vouched, r.base.config.Lineage...)
	}
	r.brought, r.unread = map[string]bool{}, map[string]bool{}
	for _, root := range r.head.Lineage {
		if slices.Contains(vouched, root) || lakepath.InCatalog(root) || lakepath.Remote(root) {
			continue
		}
		r.brought[filepath.Clean(root)] = true
		if r.unread[root] = r.outside(root) || r.strays(root) || strings.Contains(root, "${"); r.unread[root] {
			r.report(finding("config-unread", cmp.Or(r.head.Keys["lineage"], lakeschema.Position{File: r.head.File}), nil,
				"the lineage path %s is new and not in the repository, so it is not read", root))
		}
	}
}

// permit is asked before lineage, or a file that the command line names, is opened. A path may lead
// outside only if the pull request brings neither it nor any link on its way.
func (r *run) permit(root, file string) error {
	file, isWork := r.mirror.inWorkTree(file)
	if r.Live || !isWork {
		return nil
	}
	links, err := r.stray(file)
	if err == nil || r.brought[root] {
		return err
	}
	// A link may lie in a submodule, and the file system may know it by a name that git does not.
	for _, link := range links {
		for ; link != "."; link = path.Dir(link) {
			for changed := range r.base.changes.Paths {
				if changed == link || r.repo.Same(changed, link) {
					return err
				}
			}
		}
	}
	return nil
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}
