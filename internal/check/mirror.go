package check

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"lakeplan/internal/gitrepo"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/lineagepath"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// mirror is the base's lineage as files, in a temporary folder. Only the paths in which the pull
// request changes something are copied, and within them only the changed files: the rest are links.
type mirror struct {
	dir string
	// roots are the base's lineage paths, each the work tree's own or its copy.
	roots []string
	// copies gives the copy of each path that has one.
	copies map[string]string
	// foreign gives, for each link to what the base does not hold, its target.
	foreign map[string]string
	// changed is set if the two sides may show different lineage.
	changed bool
	// jobs make the copies, while schemas are parsed. filled waits for them.
	jobs   []func() error
	filled func() error
}

func (m *mirror) fill() error {
	for _, job := range m.jobs {
		if err := job(); err != nil {
			return err
		}
	}
	return nil
}

func (m *mirror) remove() {
	if m.dir != "" {
		_ = m.filled()
		_ = os.RemoveAll(m.dir) // it holds nothing but copies and links
	}
}

// written are the kinds of file that people write. Such a file is part of the pull request before it is
// committed. Any other that git does not track, such as a log that CI fetched, is there for both sides.
var written = []string{".sql", ".hql", ".yaml", ".yml", ".py", ".scala", ".java"}

func isWritten(file string) bool { return slices.Contains(written, strings.ToLower(path.Ext(file))) }

// brings reports whether the pull request adds or changes a file.
func (b *base) brings(name string) bool {
	_, held := slices.BinarySearch(b.tree.Paths, name)
	return b.changes.Paths[name] || !held && name != "" && isWritten(name)
}

func (r *run) mirrorLineage() (*mirror, error) {
	m, b := &mirror{copies: map[string]string{}, foreign: map[string]string{}}, r.base
	m.filled = sync.OnceValue(m.fill)
	if b == nil || r.head.File != "" && b.config == nil {
		return m, nil
	}
	for _, root := range slices.Concat(r.head.Lineage, r.Lineage) {
		if err := r.misspelt(root); err != nil {
			return nil, err
		}
	}
	m.changed = !slices.Equal(r.authority.Lineage, r.head.Lineage)
	for _, root := range slices.Concat(r.authority.Lineage, r.Lineage) {
		if lakepath.InCatalog(root) {
			m.roots = append(m.roots, root)
			continue
		}
		root = filepath.Clean(root)
		name, inside := b.repo.Rel(root)
		if _, copied := m.copies[root]; copied {
			continue
		}
		queued := len(m.jobs)
		if inside {
			if err := m.copyIfChanged(b, root, b.tree.Spelling(name)); err != nil {
				m.remove()
				return nil, err
			}
		}
		if copied, ok := m.copies[root]; !ok {
			m.roots = append(m.roots, root)
		} else if len(m.jobs) > queued {
			m.roots = append(m.roots, copied)
		}
	}
	go func() { _ = m.filled() }() // whoever needs the copies gets the error
	return m, nil
}

func (m *mirror) copyIfChanged(b *base, root, name string) error {
	files, places := b.tree.Files(name)
	untracked, err := b.repo.Untracked(false, name)
	if err != nil {
		return err
	}
	touched := slices.ContainsFunc(untracked, isWritten)
	for changed := range b.changes.Paths {
		touched = touched || slices.ContainsFunc(places, func(place string) bool { return gitrepo.Within(changed, place) || gitrepo.Within(place, changed) })
	}
	if !touched {
		return nil
	}
	ignored, err := b.repo.Untracked(true, name)
	if err != nil {
		return err
	}
	for _, file := range append(slices.DeleteFunc(untracked, isWritten), ignored...) {
		if !b.changes.Paths[file] {
			files = append(files, gitrepo.File{Path: file, Real: file, Foreign: true})
		}
	}
	if m.dir == "" {
		// Paths in the mirror are told by their start, so it must be spelled as filepath.Join leaves it.
		temp, err := filepath.Abs(os.TempDir())
		if err != nil {
			return err
		}
		if m.dir, err = os.MkdirTemp(temp, "lakeplan-base-"); err != nil {
			return err
		}
	}
	// The copy keeps the path's own name, from which consumers take theirs.
	copied := filepath.Join(m.dir, strconv.Itoa(len(m.copies))+".root", filepath.Base(filepath.Join(b.repo.Top, name)))
	m.copies[root], m.changed = copied, true
	made := map[string]bool{}
	for _, f := range files {
		inner, err := filepath.Rel(name, f.Path)
		if err != nil || !lineagepath.Reaches(name, f.Path) {
			continue
		}
		to := filepath.Join(copied, inner)
		if dir := filepath.Dir(to); !made[dir] {
			made[dir], m.jobs = true, append(m.jobs, func() error { return os.MkdirAll(dir, 0o700) })
		}
		from := f.Real
		if !filepath.IsAbs(from) {
			from = filepath.Join(b.repo.Top, from)
		}
		if f.Foreign {
			m.foreign[to] = from
		}
		m.jobs = append(m.jobs, func() error { return place(b, f, from, to) })
	}
	return nil
}

// place puts the base's version of a file in the mirror. Windows lets few users make links, so there
// it is mostly a copy.
func place(b *base, f gitrepo.File, from, to string) error {
	if f.Foreign || !b.changes.Paths[f.Real] {
		err := os.Symlink(from, to)
		if err == nil {
			return nil
		}
		if f.Foreign {
			// Nobody is asked to permit a copy, so none is made through a link.
			if real, _ := filepath.EvalSymlinks(from); real != from {
				return err
			}
			return copyFiles(from, to)
		}
	}
	data, _, err := b.repo.Read(b.commit, f.Real)
	if err != nil {
		return err
	}
	return create(to, bytes.NewReader(data))
}

// copyFiles copies a file, or what lineage reads of a folder. A link in it is an error.
func copyFiles(from, to string) error {
	return filepath.WalkDir(from, func(file string, entry fs.DirEntry, err error) error {
		switch skipped := !lineagepath.Reaches(from, file); {
		case err != nil:
			return err
		case skipped && entry.IsDir():
			return fs.SkipDir
		case skipped:
			return nil
		case entry.IsDir():
			return os.MkdirAll(to+file[len(from):], 0o700)
		case entry.Type()&fs.ModeSymlink != 0:
			return &lakeschema.InputError{Pos: lakeschema.Position{File: file}, Problem: "this link cannot be copied, since this user may not make links", Remedy: "name its target under lineage instead"}
		}
		content, err := os.Open(file)
		if err != nil {
			return err
		}
		defer content.Close()
		return create(to+file[len(from):], content)
	})
}

// create makes a new file only, so that nothing is ever written through a link.
func create(name string, content io.Reader) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}

// restore spells the copies in a text as the paths that they stand for. A consumer's name has slashes
// on every system.
func (m *mirror) restore(text string) string {
	if m.dir == "" || !strings.Contains(text, filepath.Base(m.dir)) {
		return text
	}
	for root, copied := range m.copies {
		for _, spell := range []func(string) string{filepath.FromSlash, filepath.ToSlash} {
			if root == "." {
				text = strings.ReplaceAll(text, spell(copied+"/"), "")
			}
			text = strings.ReplaceAll(text, spell(copied), spell(root))
		}
	}
	return text
}

func (m *mirror) restoreUsage(usage *lineage.Usage) {
	for i := range usage.Uses {
		use := &usage.Uses[i]
		use.Consumer, use.Reason, use.Pos.File = m.restore(use.Consumer), m.restore(use.Reason), m.restore(use.Pos.File)
	}
}

// inWorkTree returns the path that is really opened for one beneath a lineage path, unless its content is the base's.
func (m *mirror) inWorkTree(file string) (string, bool) {
	if m.dir == "" || !strings.HasPrefix(file, m.dir) {
		return file, true
	}
	for link := file; len(link) > len(m.dir); link = filepath.Dir(link) {
		if target, ok := m.foreign[link]; ok {
			return target + file[len(link):], true
		}
	}
	return "", false
}

// copyOf returns the base's version of a file beneath a lineage path.
func (m *mirror) copyOf(file string) string {
	for root, copied := range m.copies {
		if inner, err := filepath.Rel(root, file); err == nil && filepath.IsLocal(inner) && exists(filepath.Join(copied, inner)) {
			return filepath.Join(copied, inner)
		}
	}
	return file
}
