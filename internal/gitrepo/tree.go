package gitrepo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
)

// Tree is the list of one commit's files.
type Tree struct {
	repo    *Repo
	entries map[string]entry
	// Paths are sorted.
	Paths    []string
	byFolded func() map[string]string
}

type entry struct{ mode, id string }

const (
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// Tree lists a commit's files.
func (r *Repo) Tree(commit string) (*Tree, error) {
	out, err := r.git("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	t := parseTree(out)
	t.repo, t.byFolded = r, sync.OnceValue(t.fold)
	return t, err
}

// parseTree reads entries of the form MODE TYPE ID<tab>PATH.
func parseTree(out string) *Tree {
	t := &Tree{entries: map[string]entry{}}
	for _, line := range fields(out) {
		about, name, _ := strings.Cut(line, "\t")
		mode, _, _ := strings.Cut(about, " ")
		t.entries[name] = entry{mode, about[strings.LastIndexByte(about, ' ')+1:]}
		t.Paths = append(t.Paths, name)
	}
	slices.Sort(t.Paths)
	return t
}

// Resolve follows the commit's links along a path, and returns the links that it passed. The result
// is absolute, or starts with "..", if it leaves the repository. It is "" for a loop.
func (t *Tree) Resolve(name string) (real string, links []string) {
	return follow(name, func(name string) (string, bool) {
		e := t.entries[name]
		if e.mode != modeLink {
			return "", false
		}
		target, _ := t.repo.object(e.id) // one that cannot be read leads nowhere
		return string(target.data), true
	})
}

// Holds reports whether the file at a path has this content, as it is or as a checkout with CRLF gives it.
// Git leaves alone a file with a NUL, such as one in UTF-16, where one more byte shifts every letter.
func (t *Tree) Holds(name string, data []byte) bool {
	real, _ := t.Resolve(name)
	id, crlf := t.entries[real].id, []byte("\r\n")
	converted := bytes.Contains(data, crlf) && bytes.IndexByte(data, 0) < 0
	return isBlob(id, data) || converted && isBlob(id, bytes.ReplaceAll(data, crlf, crlf[1:]))
}

func isBlob(id string, data []byte) bool {
	sum := sha1.New()
	if len(id) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", len(data))
	sum.Write(data)
	return hex.EncodeToString(sum.Sum(nil)) == id
}

// beneath returns the paths of the files in a folder, at any depth.
func (t *Tree) beneath(dir string) []string {
	if dir == "." {
		return t.Paths
	}
	first, _ := slices.BinarySearch(t.Paths, dir+"/")
	end, _ := slices.BinarySearch(t.Paths, dir+string('/'+1))
	return t.Paths[first:end]
}

// File is a file that a commit shows at or beneath some path.
type File struct {
	// Path is as it was reached, and Real where it is kept.
	Path, Real string
	// Foreign is set if the commit does not hold the content: a submodule, or a link to elsewhere.
	Foreign bool
}

// Files lists the files at or beneath a path, following links. Places are all the paths at or beneath
// which a change would alter that list or its content.
func (t *Tree) Files(name string) (files []File, places []string) {
	var visit func(shown string)
	visited := map[string]bool{}
	visit = func(shown string) {
		real, links := t.Resolve(shown)
		if real == "" || visited[real] {
			return
		}
		visited[real], places = true, append(append(places, links...), real)
		inside := t.beneath(real)
		if e, held := t.entries[real]; len(inside) == 0 && (held || len(links) > 0) {
			files = append(files, File{shown, real, !held || e.mode == modeSubmodule})
		}
		for _, inner := range inside {
			reached := path.Join(shown, strings.TrimPrefix(inner, real+"/"))
			if mode := t.entries[inner].mode; mode == modeLink {
				visit(reached)
			} else {
				files = append(files, File{reached, inner, mode == modeSubmodule})
			}
		}
	}
	visit(name)
	return files, places
}
