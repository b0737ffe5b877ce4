package lakeplan

import (
	"context"
	"sync"

	"lakeplan/internal/lakepath"
	"lakeplan/internal/lazystore"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/registry"
	"lakeplan/lakeschema/source"
	"lakeplan/lakeschema/store"
)

// unconnected stands in for Options.Connect, and refuses every remote location. It remembers that it
// has, since some steps go on without what they cannot read, and would give another plan than the command's.
type unconnected struct {
	mu sync.Mutex
	// refused is about the least of the locations, so that the same inputs give the same error.
	refused *lakeschema.InputError
}

func (u *unconnected) connect(source.Settings) source.Options {
	return source.Options{
		Store:    lazystore.New(func(location string) (store.Store, error) { return nil, u.refuse(location) }),
		Services: map[string]source.Service{lakepath.CatalogScheme: absent{u, lakepath.CatalogScheme}, registry.Scheme: absent{u, registry.Scheme}},
	}
}

func (u *unconnected) refuse(location string) error {
	err := &lakeschema.InputError{Pos: lakeschema.Position{File: lakepath.Redact(location)}, Problem: "this is not a local file, and Options.Connect is nil",
		Remedy: "set it to connect.All, of the package lakeplan/lakeschema/connect"}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.refused == nil || err.Pos.File < u.refused.Pos.File {
		u.refused = err
	}
	return err
}

// absent is a source.Service and a directory.Lister that refuses.
type absent struct {
	*unconnected
	scheme string
}

func (a absent) Open(_ context.Context, name string, _ source.Options) (*lakeschema.Table, error) {
	return nil, a.refuse(a.scheme + ":" + name)
}

func (a absent) Tables(_ context.Context, pattern string) ([]directory.Entry, error) {
	return nil, a.refuse(pattern)
}

func (a absent) Views(_ context.Context, pattern string) ([]directory.View, error) {
	return nil, a.refuse(pattern)
}
