package gitrepo

import (
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Git compares paths byte for byte. The file systems of Windows and macOS give one file many names.

// folded is the same for names that differ in case, in how accents are composed, or in the invisible
// characters that HFS+ passes over.
func folded(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFC.String(name))
}

// InGitDir reports whether a path leads into git's own files, under any name that a file system gives
// them. Windows also takes GIT~1, a trailing dot or blank, and .git::$INDEX_ALLOCATION.
func InGitDir(name string) bool {
	return slices.ContainsFunc(strings.Split(folded(name), "/"), func(part string) bool {
		part, _, _ = strings.Cut(part, ":")
		part = strings.TrimRight(part, ". ")
		return part == ".git" || strings.TrimRight(part, "0123456789") == "git~"
	})
}

// Same reports whether two paths of the work tree are one file, folder or link.
func (r *Repo) Same(a, b string) bool {
	x, err := r.Lstat(a)
	if err != nil {
		return false
	}
	y, err := r.Lstat(b)
	return err == nil && os.SameFile(x, y)
}

// Spelling returns the commit's name for a file or folder that the work tree also has under name, or else name.
func (t *Tree) Spelling(name string) string {
	if _, isFile := t.entries[name]; isFile || name == "." || len(t.beneath(name)) > 0 {
		return name
	}
	if spelled, found := t.byFolded()[folded(name)]; found && t.repo.Same(name, spelled) {
		return spelled
	}
	return name
}

// fold lists the commit's files and folders under their folded names.
func (t *Tree) fold() map[string]string {
	names := map[string]string{}
	for _, name := range t.Paths {
		for ; name != "." && names[folded(name)] == ""; name = path.Dir(name) {
			names[folded(name)] = name
		}
	}
	return names
}
