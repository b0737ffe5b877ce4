package gitrepo

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"lakeplan/internal/lakepath"
)

// topAround returns the nearest folder around dir that has a .git, which no commit can hold, or else
// dir. Left to search, git would also take a committed folder with HEAD, objects and refs for a
// repository, and obey its config.
func topAround(dir string) string {
	_, top := descend(dir)
	return cmp.Or(top, dir)
}

// descend goes from the root to dir, and returns where that is and the last repository that it entered.
// It follows a link only if no repository holds it, as with /tmp on macOS. Otherwise at is "".
func descend(dir string) (at, top string) {
	at = dir
	if parent := filepath.Dir(dir); parent != dir {
		if at, top = descend(parent); at == "" {
			return "", top
		}
		at = filepath.Join(at, filepath.Base(dir))
		if _, err := os.Readlink(at); err == nil {
			if top != "" {
				return "", top
			}
			if real := realPath(at); real != at {
				return descend(real)
			}
		}
	}
	if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
		top = at
	}
	return at, top
}

func realPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

// abs returns the place at which this process would open a file.
func (r *Repo) abs(file string) string {
	if lakepath.Rooted(file) {
		if abs, err := filepath.Abs(file); err == nil {
			return abs
		}
	}
	return filepath.Join(r.cwd, file)
}

// Rel returns the path in the repository of a file, which need not exist, and whether it lies inside.
// Links within the repository are not followed, since a commit may hold other ones.
func (r *Repo) Rel(file string) (string, bool) {
	if strings.Contains(file, "://") {
		return "", false
	}
	file = r.abs(file)
	if rel, err := filepath.Rel(r.Top, file); err == nil && !Within(filepath.ToSlash(rel), "..") {
		return filepath.ToSlash(rel), true
	}
	if len(filepath.VolumeName(file)) > len("C:") { // a share or a device of Windows: a look at it could reach another host
		return "", false
	}
	// Top may have another name: through a link, or in another case.
	top, _ := os.Stat(r.Top)
	for dir := file; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, top) {
			rel, err := filepath.Rel(dir, file)
			return filepath.ToSlash(rel), err == nil
		}
	}
	return "", false
}

// File returns the name by which this process opens a path of the repository.
func (r *Repo) File(path string) string {
	file := filepath.Join(r.Top, filepath.FromSlash(path))
	if rel, err := filepath.Rel(r.cwd, file); err == nil {
		return rel
	}
	return file
}

// Follow is Tree.Resolve for the work tree. It looks at nothing outside.
func (r *Repo) Follow(name string) (real string, links []string) {
	return follow(name, func(name string) (string, bool) {
		if !filepath.IsLocal(name) {
			return "", false
		}
		target, err := os.Readlink(filepath.Join(r.Top, filepath.FromSlash(name)))
		if err != nil {
			return "", false
		}
		if runtime.GOOS == "windows" { // which takes a/.. out of a target without following a
			target = filepath.Clean(target)
		}
		if inner, inside := strings.CutPrefix(target, r.Top+string(filepath.Separator)); inside {
			target = strings.Repeat("../", strings.Count(name, "/")) + inner
		} else if filepath.VolumeName(target) != "" {
			target = "/" + target
		}
		return filepath.ToSlash(target), true
	})
}

// Lstat is os.Lstat for a path of the work tree. Nothing is found behind a link that leads outside.
func (r *Repo) Lstat(name string) (fs.FileInfo, error) {
	dir, _ := r.Follow(path.Dir(name))
	if Leaves(dir) {
		return nil, fs.ErrNotExist
	}
	return os.Lstat(filepath.Join(r.Top, filepath.FromSlash(dir), path.Base(name)))
}

const maxLinks = 40

func follow(name string, readLink func(name string) (target string, isLink bool)) (real string, links []string) {
	rest := strings.Split(name, "/")
	for len(rest) > 0 {
		real, rest = path.Join(real, rest[0]), rest[1:]
		target, isLink := readLink(real)
		if !isLink {
			continue
		}
		if links = append(links, real); target == "" || len(links) > maxLinks {
			return "", links
		}
		if path.IsAbs(target) {
			return path.Join(target, path.Join(rest...)), links
		}
		real, rest = path.Dir(real), append(strings.Split(target, "/"), rest...)
	}
	return real, links
}

// Leaves reports whether the result of Follow or Resolve is no place in the repository.
func Leaves(real string) bool { return real == "" || path.IsAbs(real) || Within(real, "..") }

// Within reports whether a path is outer or lies beneath it.
func Within(name, outer string) bool {
	rest, found := strings.CutPrefix(name, outer)
	return outer == "." || found && (rest == "" || rest[0] == '/')
}
