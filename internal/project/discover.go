package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lakeplan/internal/format/formats"
	"lakeplan/internal/known"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// Found is a table in a warehouse, or a folder or namespace that could not be searched.
type Found struct {
	Location string
	// Name is the catalog's, or what the folders suggest: shop.db/orders is shop.orders.
	Name string
	// Format is empty for a table in a catalog, which only reading it tells.
	Format string
	// Stray is set for a data file that lies among tables, and belongs to none.
	Stray bool
	Err   error
}

// Discover returns the tables at or beneath the folders and namespaces that the patterns match, by
// location. It reads none of them. A pattern that matches nothing is an error, since its tables would
// go unseen.
func (p *Project) Discover(ctx context.Context, patterns []string) ([]Found, error) {
	var found []Found
	for _, pattern := range patterns {
		more, err := p.discover(ctx, pattern, func(string) bool { return false })
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	return byLocation(found), nil
}

func byLocation(found []Found) []Found {
	slices.SortFunc(found, func(a, b Found) int {
		return cmp.Or(strings.Compare(a.Location, b.Location), strings.Compare(a.Name, b.Name))
	})
	return slices.CompactFunc(found, func(a, b Found) bool { return a.Location == b.Location })
}

// discover is Discover for one pattern, but does not look at or into the locations that are known.
func (p *Project) discover(ctx context.Context, pattern string, listed func(location string) bool) ([]Found, error) {
	if lakepath.InCatalog(pattern) {
		return p.listCatalog(ctx, pattern, listed)
	}
	s := &search{ctx: ctx, store: lakepath.OrLocal(p.access.Store), listed: listed, links: map[string]bool{},
		slots: make(chan struct{}, workers(lakepath.Remote(pattern)))}
	dirs, err := s.folders(lakepath.AsPath(pattern))
	if err == nil && len(dirs) == 0 {
		err = &lakeschema.InputError{Pos: lakeschema.Position{File: lakepath.Redact(pattern)}, Problem: "no folder is there",
			Remedy: "name a warehouse's folder, or a pattern such as warehouse/*"}
	}
	if err != nil {
		return nil, err
	}
	return byLocation(s.visitAll(dirs).found), ctx.Err()
}

func (p *Project) listCatalog(ctx context.Context, pattern string, listed func(location string) bool) (found []Found, err error) {
	if p.Catalogs() == nil {
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: pattern}, Problem: "this command does not reach catalogs"}
	}
	entries, err := p.Catalogs().Tables(ctx, pattern)
	for _, e := range entries {
		if e.Err != nil || !listed(e.String()) {
			found = append(found, Found{Location: e.String(), Name: e.Name.String(), Err: e.Err})
		}
	}
	return found, err
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

// search is one pattern on its way through folders.
type search struct {
	ctx    context.Context
	store  store.Store
	listed func(dir string) bool
	// root is the folder from which names count.
	root  string
	slots chan struct{}

	mu sync.Mutex
	// links holds where the symbolic links that were followed lead, so that a loop ends.
	links map[string]bool
}

// folders returns those that a pattern matches, and sets the root.
func (s *search) folders(pattern string) (dirs []string, err error) {
	const wildcards = "*?["
	if !lakepath.Remote(pattern) {
		if s.root = filepath.Clean(pattern); isDir(s.root) {
			return []string{s.root}, nil
		}
		matches, _ := filepath.Glob(s.root) // a malformed pattern matches nothing
		for strings.ContainsAny(s.root, wildcards) {
			s.root = filepath.Dir(s.root)
		}
		return slices.DeleteFunc(matches, func(match string) bool { return !isDir(match) || hidden(filepath.Base(match)) }), nil
	}
	var levels []string
	// A query is no pattern. The store refuses it, and does not repeat it.
	for s.root = strings.TrimRight(pattern, "/"); strings.ContainsAny(s.root, wildcards) && lakepath.Redact(pattern) == pattern; {
		parent, name := lakepath.Split(s.root)
		if name == "" {
			return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: pattern}, Problem: "a bucket cannot be a pattern", Remedy: "list each bucket"}
		}
		s.root, levels = parent, append(levels, name)
	}
	if entry, err := s.store.Stat(s.ctx, s.root); errors.Is(err, fs.ErrNotExist) || err == nil && !entry.Dir {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	dirs = []string{s.root}
	for _, level := range slices.Backward(levels) {
		var matches []string
		for _, dir := range dirs {
			for entry, err := range s.store.List(s.ctx, dir, store.Listing{NamesOnly: true}) {
				if err != nil {
					return nil, err
				}
				if matched, _ := path.Match(level, entry.Name); matched && entry.Dir && !hidden(entry.Name) {
					matches = append(matches, lakepath.Join(dir, entry.Name))
				}
			}
		}
		dirs = matches
	}
	return dirs, nil
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// sight is what is at and beneath some folders.
type sight struct {
	found []Found
	// certain is set if that includes a table which is more than a folder of files.
	certain bool
}

func (s *search) visitAll(dirs []string) (all sight) {
	sights := make([]sight, len(dirs))
	var running sync.WaitGroup
	for i, dir := range dirs {
		select {
		case s.slots <- struct{}{}:
			running.Go(func() { sights[i] = s.visit(dir); <-s.slots })
		default:
			sights[i] = s.visit(dir)
		}
	}
	running.Wait()
	for _, one := range sights {
		all.found, all.certain = append(all.found, one.found...), all.certain || one.certain
	}
	return all
}

func (s *search) visit(dir string) sight {
	if s.ctx.Err() != nil || s.listed(dir) {
		return sight{certain: true}
	}
	here := Found{Location: dir, Name: s.name(dir)}
	if here.Format, here.Err = formats.Of(s.ctx, s.store, dir); here.Err != nil {
		here.Err = fmt.Errorf("cannot look for tables: %w", here.Err)
		return sight{found: []Found{here}}
	}
	if here.Format != "" && !known.FormatNamed(here.Format).Plain {
		return sight{[]Found{here}, true}
	}
	children, file, faults := s.list(here)
	beneath := s.visitAll(children)
	// Files make a table of their folder, unless that is plainly one of tables.
	holdsTables := beneath.certain || len(beneath.found) > 0 && (dir == s.root || strings.HasSuffix(dir, ".db"))
	switch {
	case here.Format == "":
	case !holdsTables:
		return sight{found: []Found{here}}
	case file != "":
		beneath.found = append(beneath.found, Found{Location: lakepath.Join(dir, file), Name: s.name(lakepath.Join(dir, file)), Format: here.Format, Stray: true})
	default:
		here.Err = errors.New("this folder has both tables and the partitions of a table; move one of the two")
		beneath.found = append(beneath.found, here)
	}
	beneath.found = append(beneath.found, faults...)
	return beneath
}

// list returns the folders to search in a folder, the first of its files that is named as data, and
// whatever could not be looked at.
func (s *search) list(at Found) (children []string, file string, faults []Found) {
	for entry, err := range s.store.List(s.ctx, at.Location, store.Listing{NamesOnly: true}) {
		child := lakepath.Join(at.Location, entry.Name)
		switch {
		case err != nil:
			faults = append(faults, Found{Location: at.Location, Name: at.Name, Err: fmt.Errorf("cannot look for tables: %w", err)})
		case hidden(entry.Name), at.Format != "" && entry.Dir && strings.Contains(entry.Name, "="):
		case entry.Dir:
			if lakepath.Remote(child) || s.follows(child) {
				children = append(children, child)
			}
		case at.Format != "":
			if named := strings.HasSuffix(entry.Name, "."+at.Format); (named || filepath.Ext(entry.Name) == "") && (file == "" || named && filepath.Ext(file) == "") {
				file = entry.Name
			}
		case !lakepath.Remote(child):
			// A link to a volume that is not mounted may stand for any number of tables.
			if _, err := os.Stat(child); err != nil {
				faults = append(faults, Found{Location: child, Name: s.name(child), Err: fmt.Errorf("cannot follow the link: %w", err)})
			}
		}
	}
	return children, file, faults
}

// follows reports whether a local folder is no link, or leads to one that no other has led to and
// that is not around it.
func (s *search) follows(link string) bool {
	target, err := os.Readlink(link)
	if err != nil {
		return true
	}
	// EvalSymlinks does not follow a junction of Windows, whose target is always absolute.
	if !filepath.IsAbs(target) {
		target = link
	}
	target, err = filepath.EvalSymlinks(target)
	parent, _ := filepath.EvalSymlinks(filepath.Dir(link))
	if err != nil {
		return false
	}
	target, _ = filepath.Abs(target)
	parent, _ = filepath.Abs(parent)
	if strings.HasPrefix(parent+string(filepath.Separator), strings.TrimSuffix(target, string(filepath.Separator))+string(filepath.Separator)) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.links[target]
	s.links[target] = true
	return !seen
}

func (s *search) name(dir string) string {
	below := strings.TrimPrefix(dir, s.root)
	if !lakepath.Remote(dir) {
		below, _ = filepath.Rel(s.root, dir) // a folder that is not beneath the root has only its own name
		below = filepath.ToSlash(below)
	}
	names := lakeschema.Path(strings.FieldsFunc(below, func(r rune) bool { return r == '/' }))
	if len(names) < 2 {
		return FolderName(dir).String()
	}
	return tidy(names).String()
}
