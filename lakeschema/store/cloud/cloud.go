// Package cloud reads from Amazon S3 and stores compatible with it, Google Cloud Storage and Azure
// Blob Storage, as well as from the local disk. It never writes, and its errors hold no secret.
package cloud

import (
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"strings"
	"sync"
	"time"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema/store"
)

// Store routes each location by its scheme. It makes a client when a bucket is first used.
type Store struct {
	properties properties
	// slots bounds the requests under way, for this store and all that With makes of it.
	slots chan struct{}

	aws, google, azure lazy[opener]

	mu      sync.Mutex
	buckets map[string]*bucket
	derived map[string]*Store
}

// mostRequests is far below what the vendors allow one prefix, and fills a link of 20 ms.
const mostRequests = 64

// New returns a store that is set up by properties with the names that Iceberg's libraries use, such
// as s3.endpoint. Where they give no credentials, each vendor's usual ones are looked for. Unknown
// properties are ignored; Check finds them.
func New(properties map[string]string) *Store {
	return &Store{properties: maps.Clone(properties), slots: make(chan struct{}, mostRequests)}
}

// With returns a store that has more properties, such as the credentials that a catalog hands out
// for one table. Credentials for a vendor replace all those that s has for it.
func (s *Store) With(more map[string]string) *Store {
	merged := s.properties.with(more)
	if maps.Equal(merged, s.properties) {
		return s
	}
	key := fmt.Sprintf("%q", map[string]string(merged))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.derived[key] == nil {
		// A catalog may hand out other credentials for each of thousands of tables.
		if s.derived == nil || len(s.derived) >= 256 {
			s.derived = map[string]*Store{}
		}
		s.derived[key] = &Store{properties: merged, slots: s.slots}
	}
	return s.derived[key]
}

// String keeps the properties out of anything that prints a store.
func (s *Store) String() string { return "cloud.Store" }

// An opener has one vendor's credentials, and makes the client of a bucket or container.
type opener func(authority string) (client, error)

// A client makes one request for each call. Where the server refuses it, the error is a *refusal.
type client interface {
	// get reads from offset, or with a negative one, that many bytes from the end.
	get(ctx context.Context, key string, offset, length int64) (*download, error)
	head(ctx context.Context, key string) (store.Entry, error)
	list(ctx context.Context, q query) (page, error)
}

type download struct {
	body io.ReadCloser
	// length is that of the body, or negative. contentRange is empty if the body is the whole object.
	length             int64
	contentRange, etag string
	modified           time.Time
	folder             bool
}

type query struct {
	prefix, after, token string
	recursive            bool
	limit                int32
}

// A page names its entries by their whole keys.
type page struct {
	entries []store.Entry
	next    string
}

// lazy makes a value once. Those who wait for it can give up, since looking for credentials may hang.
type lazy[T any] struct {
	once  sync.Once
	done  chan struct{}
	value T
	err   error
}

func (l *lazy[T]) get(ctx context.Context, build func() (T, error)) (value T, err error) {
	l.once.Do(func() {
		l.done = make(chan struct{})
		go func() {
			defer close(l.done)
			l.value, l.err = build()
		}()
	})
	select {
	case <-l.done:
		return l.value, l.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

// object finds the bucket and key of a URL. Keys are not escaped, as Hadoop and Iceberg write them.
func (s *Store) object(location string) (object, error) {
	scheme, rest, _ := strings.Cut(location, "://")
	authority, key, _ := strings.Cut(rest, "/")
	if shown := lakepath.Redact(location); shown != location {
		return object{}, problem(shown, "a location may not hold credentials or a query", "give credentials as storage properties, or in the environment")
	}
	if authority == "" {
		return object{}, problem(location, "the location names no bucket", "write it as in s3://bucket/folder")
	}
	var v *vendor
	var credentials *lazy[opener]
	switch strings.ToLower(scheme) {
	case "s3", "s3a", "s3n":
		v, credentials = &amazon, &s.aws
	case "gs", "gcs":
		v, credentials = &google, &s.google
	case "abfs", "abfss", "wasb", "wasbs", "az":
		v, credentials = &microsoft, &s.azure
	default:
		return object{}, problem(location, fmt.Sprintf("%s:// locations cannot be read", scheme),
			"use s3://, gs://, abfss:// or wasbs://, or mount the table and give its path")
	}
	timeout, err := s.properties.timeout()
	if err != nil {
		return object{}, problem(location, err.Error(), "")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	name := v.name + "/" + authority
	if s.buckets[name] == nil {
		if s.buckets == nil {
			s.buckets = map[string]*bucket{}
		}
		s.buckets[name] = &bucket{store: s, vendor: v, credentials: credentials, authority: authority, timeout: timeout}
	}
	return object{bucket: s.buckets[name], key: key, location: location}, nil
}

// Stat implements store.Store.
func (s *Store) Stat(ctx context.Context, location string) (store.Entry, error) {
	if !lakepath.Remote(location) {
		return store.Local{}.Stat(ctx, location)
	}
	o, err := s.object(location)
	if err != nil {
		return store.Entry{}, err
	}
	return o.stat(ctx)
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string, opts store.Listing) iter.Seq2[store.Entry, error] {
	if !lakepath.Remote(dir) {
		return store.Local{}.List(ctx, dir, opts)
	}
	return func(yield func(store.Entry, error) bool) {
		o, err := s.object(dir)
		if err == nil {
			err = o.list(ctx, opts, func(entry store.Entry) bool { return yield(entry, nil) })
		}
		if err != nil {
			yield(store.Entry{}, err)
		}
	}
}

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, location string) (io.ReadCloser, error) {
	if !lakepath.Remote(location) {
		return store.Local{}.Open(ctx, location)
	}
	o, err := s.object(location)
	if err != nil {
		return nil, err
	}
	first, err := o.read(ctx, 0, partSize)
	if err != nil {
		return nil, err
	}
	return &stream{part: first, next: func(offset int64) (part, error) { return o.read(ctx, offset, partSize) }, location: location}, nil
}

// ReadRange implements store.Store.
func (s *Store) ReadRange(ctx context.Context, location string, offset, length int64) ([]byte, int64, error) {
	if !lakepath.Remote(location) {
		return store.Local{}.ReadRange(ctx, location, offset, length)
	}
	o, err := s.object(location)
	if err != nil {
		return nil, 0, err
	}
	var p part
	if offset < 0 {
		p, err = o.tail(ctx, -offset)
	} else {
		p, err = o.read(ctx, offset, max(length, 1))
	}
	return p.data[:max(0, min(length, int64(len(p.data))))], p.Size, err
}

// mostTail is what Tail returns of a file whose size cost a request. It holds any usual footer, so that
// the second request is the last.
const mostTail = 16 << 20

// Tail implements store.Store.
func (s *Store) Tail(ctx context.Context, location string, length int64) ([]byte, store.Entry, error) {
	if !lakepath.Remote(location) {
		return store.Local{}.Tail(ctx, location, length)
	}
	o, err := s.object(location)
	if err != nil {
		return nil, store.Entry{}, err
	}
	if !o.vendor.readsFromEnd {
		length = max(length, mostTail)
	}
	p, err := o.tail(ctx, length)
	return p.data, p.Entry, err
}
