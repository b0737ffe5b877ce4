package gitrepo

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
)

// ReadThrough is Read for a path that may lie in a submodule, which it reads at the commit that this
// one pins. It finds nothing unless the submodule is checked out and has that commit.
func (r *Repo) ReadThrough(commit, name string) ([]byte, error) {
	data, _, err := r.Read(commit, name)
	for dir := path.Dir(name); errors.Is(err, fs.ErrNotExist) && dir != "."; dir = path.Dir(dir) {
		if _, links := r.Follow(dir); len(links) > 0 {
			continue
		}
		if _, statErr := r.Lstat(dir + "/.git"); statErr != nil {
			continue
		}
		out, listErr := r.git("ls-tree", "-z", "--full-tree", "--end-of-options", commit, dir)
		if listErr != nil {
			return nil, listErr
		}
		about, _, _ := strings.Cut(out, "\t")
		if pinned, ok := strings.CutPrefix(about, modeSubmodule+" commit "); ok {
			inner := &Repo{Top: filepath.Join(r.Top, filepath.FromSlash(dir)), ctx: r.ctx, cwd: r.cwd}
			data, err = inner.ReadThrough(pinned, name[len(dir)+1:])
			inner.Close()
			break
		}
	}
	return data, err
}
