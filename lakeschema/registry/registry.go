// Package registry reads schemas from the Confluent Schema Registry API and from Pulsar's admin API.
// It only reads, and asks for each schema once in the life of a Service.
package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"lakeplan/internal/input"
	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
)

// Properties is a source.Definition that is written nowhere.
type Properties map[string]string

// Resolve returns p.
func (p Properties) Resolve() (map[string]string, error) { return p, nil }

// Position is empty.
func (Properties) Position(string) lakeschema.Position { return lakeschema.Position{} }

// Service is a source.Service for the key Scheme. It is safe for concurrent use.
type Service struct {
	names []string
	apis  map[string]func() (api, error)
}

// api is one kind of registry.
type api interface {
	read(ctx context.Context, l Location, choice schemafile.Options) (*lakeschema.Table, error)
	// before returns the numbers of the subject's versions before that of l, newest first.
	before(ctx context.Context, l Location) ([]int, error)
}

// New returns a service for registries by their names. It reaches none yet. Relative paths in their
// properties count from dir.
func New(definitions map[string]source.Definition, dir string) *Service {
	s := &Service{apis: map[string]func() (api, error){}}
	for name, d := range definitions {
		s.names, s.apis[name] = append(s.names, name), sync.OnceValues(func() (api, error) { return connect(name, d, dir) })
	}
	slices.Sort(s.names)
	return s
}

func (s *Service) locate(name string) (Location, api, error) {
	l, err := Parse(Scheme + ":" + name)
	switch {
	case err != nil:
		return l, nil, err
	case len(s.names) == 0:
		return l, nil, problem(l.String(), "no registry is defined", fmt.Sprintf("add `registries: {%s: {url: ...}}` to the config", l.Registry))
	case s.apis[l.Registry] == nil:
		return l, nil, problem(l.String(), fmt.Sprintf("there is no registry %q", l.Registry), input.Choices(l.Registry, s.names))
	}
	a, err := s.apis[l.Registry]()
	return l, a, err
}

// Open reads the schema at what follows "registry:". Its Pos.File names the version that was read. No
// error matches fs.ErrNotExist: an unknown subject does not show that a table is yet to be created.
func (s *Service) Open(ctx context.Context, name string, opts source.Options) (*lakeschema.Table, error) {
	l, a, err := s.locate(name)
	if err != nil {
		return nil, err
	}
	return a.read(ctx, l, schemafile.Options{Name: l.Record, Hint: opts.Table})
}

// Version is an earlier version of a subject. If it makes no table, as when it is recursive, Err says why.
type Version struct {
	Location Location
	Table    *lakeschema.Table
	Err      error
}

// Earlier returns the versions before the one at location, newest first, but for those that are deleted.
// A registry that fails gives an error, and never a shorter list.
func (s *Service) Earlier(ctx context.Context, location string, opts source.Options) ([]Version, error) {
	l, a, err := s.locate(strings.TrimPrefix(location, Scheme+":"))
	if err != nil {
		return nil, err
	}
	if l.Subject == "" {
		return nil, problem(l.String(), "a schema's id does not tell its earlier versions", "name its subject and version")
	}
	numbers, err := a.before(ctx, l)
	if err != nil {
		return nil, err
	}
	versions := make([]Version, len(numbers))
	var group errgroup.Group
	group.SetLimit(maxRequests)
	for i, n := range numbers {
		group.Go(func() error {
			v := &versions[i]
			v.Location = l.At(n)
			v.Table, v.Err = a.read(ctx, v.Location, schemafile.Options{Name: l.Record, Hint: opts.Table})
			if failed, ok := errors.AsType[*failure](v.Err); ok && !failed.absent {
				return v.Err
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return versions, nil
}

// older returns the numbers below a version, newest first.
func older(numbers []int, version int) []int {
	numbers = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(numbers))), func(n int) bool { return n < 0 || n >= version })
	slices.Reverse(numbers)
	return numbers
}
