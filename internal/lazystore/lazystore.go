// Package lazystore has a store that is the local disk until a URL is read.
package lazystore

import (
	"context"
	"io"
	"iter"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema/store"
)

// New returns a store that asks remote for the store of each URL.
func New(remote func(location string) (store.Store, error)) store.Store { return lazy{remote} }

type lazy struct {
	remote func(location string) (store.Store, error)
}

func (l lazy) at(location string) (store.Store, error) {
	if lakepath.Remote(location) {
		return l.remote(location)
	}
	return store.Local{}, nil
}

func (l lazy) Stat(ctx context.Context, location string) (store.Entry, error) {
	s, err := l.at(location)
	if err != nil {
		return store.Entry{}, err
	}
	return s.Stat(ctx, location)
}

func (l lazy) List(ctx context.Context, dir string, opts store.Listing) iter.Seq2[store.Entry, error] {
	s, err := l.at(dir)
	if err != nil {
		return func(yield func(store.Entry, error) bool) { yield(store.Entry{}, err) }
	}
	return s.List(ctx, dir, opts)
}

func (l lazy) Open(ctx context.Context, location string) (io.ReadCloser, error) {
	s, err := l.at(location)
	if err != nil {
		return nil, err
	}
	return s.Open(ctx, location)
}

func (l lazy) ReadRange(ctx context.Context, location string, offset, length int64) ([]byte, int64, error) {
	s, err := l.at(location)
	if err != nil {
		return nil, 0, err
	}
	return s.ReadRange(ctx, location, offset, length)
}

func (l lazy) Tail(ctx context.Context, location string, length int64) ([]byte, store.Entry, error) {
	s, err := l.at(location)
	if err != nil {
		return nil, store.Entry{}, err
	}
	return s.Tail(ctx, location, length)
}
