package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
)

// requestsAtOnce bounds the load that one listing puts on a catalog.
const requestsAtOnce = 8

// deepestNamespace ends the search of a server that finds namespaces in every namespace.
const deepestNamespace = 16

// Tables implements directory.Lister.
func (s *Service) Tables(ctx context.Context, pattern string) ([]directory.Entry, error) {
	_, entries, err := s.list(ctx, pattern, false)
	return entries, err
}

// Views implements directory.Lister.
func (s *Service) Views(ctx context.Context, pattern string) ([]directory.View, error) {
	c, entries, err := s.list(ctx, pattern, true)
	if err != nil {
		return nil, err
	}
	views := make([]directory.View, len(entries))
	var group errgroup.Group
	group.SetLimit(requestsAtOnce)
	for i, entry := range entries {
		group.Go(func() (err error) {
			if entry.Err == nil {
				views[i], err = c.backend.view(ctx, entry.Name)
				entry.Err = s.worded(entry.String(), err)
			}
			views[i].Entry = entry
			return ctx.Err()
		})
	}
	return views, group.Wait()
}

// search is one pattern on its way through a catalog's namespaces.
type search struct {
	*catalog
	ctx   context.Context
	views bool
	group errgroup.Group

	mu      sync.Mutex
	entries []directory.Entry
	// matched is set once the pattern has met a name, be it that of an empty namespace.
	matched bool
}

func (s *Service) list(ctx context.Context, pattern string, views bool) (*catalog, []directory.Entry, error) {
	l, err := directory.Parse(pattern)
	if err != nil {
		return nil, nil, err
	}
	c, err := s.catalog(l.Catalog)
	if err != nil {
		return nil, nil, s.worded(pattern, err)
	}
	// A user may be allowed to list a namespace, and not those above it.
	start := max(len(l.Name)-1, 0)
	if wild := slices.IndexFunc(l.Name, lakepath.Wild); wild >= 0 {
		start = wild
	}
	found := &search{catalog: c, ctx: ctx, views: views}
	found.group.SetLimit(requestsAtOnce)
	err = found.visit(l.Name[:start], l.Name[start:])
	if err = cmp.Or(found.group.Wait(), ctx.Err(), err); errors.Is(err, errNotFound) || err == nil && !found.matched {
		err = c.unmatched(ctx, l.Name)
	}
	if err != nil {
		return nil, nil, s.worded(pattern, err)
	}
	for i, entry := range found.entries {
		found.entries[i].Err = s.worded(entry.String(), entry.Err)
	}
	slices.SortFunc(found.entries, func(a, b directory.Entry) int { return strings.Compare(a.String(), b.String()) })
	return c, found.entries, nil
}

// visit finds what rest covers in a namespace. An empty rest covers everything.
func (s *search) visit(namespace, rest lakeschema.Path) error {
	level, below := "*", rest[min(len(rest), 1):]
	if len(rest) > 0 {
		level = rest[0]
	}
	if len(below) == 0 {
		names, err := s.backend.names(s.ctx, namespace, s.views)
		if err != nil {
			return err
		}
		s.mu.Lock()
		s.matched = s.matched || level == "*" && len(namespace) > 0
		s.mu.Unlock()
		for _, name := range names {
			if lakepath.Matches(level, name) {
				s.add(namespace.Child(name), nil)
			}
		}
	}
	children, err := s.backend.namespaces(s.ctx, namespace)
	if len(children) > 0 && len(namespace) >= deepestNamespace {
		return &fault{problem: fmt.Sprintf("the namespaces nest deeper than %d levels", deepestNamespace)}
	}
	for _, child := range children {
		descend := func() error {
			// A namespace that was dropped a moment ago hides nothing.
			if err := s.visit(namespace.Child(child), below); err != nil && !errors.Is(err, errNotFound) {
				s.add(namespace.Child(child), err)
			}
			return nil
		}
		if lakepath.Matches(level, child) && !s.group.TryGo(descend) {
			_ = descend() // its error is among the entries
		}
	}
	return err
}

func (s *search) add(name lakeschema.Path, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries, s.matched = append(s.entries, directory.Entry{Location: directory.Location{Catalog: s.name, Name: name}, Err: err}), true
}

func (c *catalog) unmatched(ctx context.Context, pattern lakeschema.Path) error {
	f := &fault{problem: "nothing in the catalog " + c.name + " has such a name", remedy: "check the name and the warehouse, and what this user may see"}
	if top, _ := c.backend.namespaces(ctx, nil); len(pattern) > 0 && len(top) > 0 && !lakepath.Wild(pattern[0]) && !slices.Contains(top, pattern[0]) {
		slices.Sort(top)
		f.problem, f.remedy = fmt.Sprintf("the catalog %s has no namespace %s", c.name, pattern[:1]), input.Choices(pattern[0], top)
	}
	return f
}
