package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema/store"
)

// reach opens a table's files: local ones directly, since a lake has thousands, and others through a store.
type reach struct {
	store      store.Store
	registered bool
}

func (r reach) isFile(ctx context.Context, location string) (bool, error) {
	if !lakepath.Remote(location) {
		info, err := os.Stat(location)
		return err == nil && !info.IsDir(), err
	}
	if r.store == nil {
		return false, lakepath.Unreachable(location)
	}
	// Only a doubtful name is worth a request.
	if known := r.registered || IsMetadataFile(path.Base(location)); known || !strings.HasSuffix(location, ".json") {
		return known, nil
	}
	entry, err := r.store.Stat(ctx, location)
	return !entry.Dir, err
}

// openLocal does not wait for a pipe's writer, and saves the calls with which Go would make a file non-blocking.
func openLocal(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// open returns a file, and its size if that is known.
func (r reach) open(ctx context.Context, file string) (io.ReadCloser, int64, error) {
	if lakepath.Remote(file) {
		if r.store == nil {
			return nil, 0, lakepath.Unreachable(file)
		}
		f, err := r.store.Open(ctx, file)
		return f, 0, err
	}
	f, err := openLocal(file)
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil && !lakepath.IsFile(info.Mode()) {
		err = problem(file, "this is not a regular file", "name a table's folder or metadata file")
	}
	if err != nil {
		f.Close()
		return nil, 0, err
	}
	return f, info.Size(), nil
}

func (r reach) names(ctx context.Context, dir string) (names []string, err error) {
	if !lakepath.Remote(dir) {
		f, err := openLocal(dir + string(filepath.Separator))
		if err != nil {
			return nil, err
		}
		defer f.Close()
		return f.Readdirnames(-1)
	}
	for entry, err := range r.store.List(ctx, dir, store.Listing{NamesOnly: true}) {
		if err != nil {
			return nil, err
		}
		names = append(names, entry.Name)
	}
	return names, nil
}

// places returns where a file that the metadata names may be. Unless a catalog vouches for the table,
// that is inside the folder that it is in now: where it was written is never opened.
func (m *metadata) places(location string) []string {
	if m.files.registered {
		local, isLocal := lakepath.LocalPath(location)
		switch {
		case !isLocal:
			return []string{location}
		case lakepath.Remote(m.file): // a remote table has no business with this machine's files
			return nil
		}
		return []string{local}
	}
	dir, _ := lakepath.Split(m.file)
	places := []string{lakepath.Join(dir, path.Base(location))}
	if rest, ok := strings.CutPrefix(location, strings.TrimSuffix(m.location, "/")+"/"); ok && filepath.IsLocal(rest) {
		above := filepath.Join(dir, "..")
		if lakepath.Remote(dir) {
			above, _ = lakepath.Split(dir)
		}
		if other := lakepath.Join(above, rest); other != places[0] {
			places = append(places, other)
		}
	}
	return places
}

// follow opens a file that the metadata names, at the first of its places where it exists.
func follow[T any](m *metadata, location string, open func(file string) (T, error)) (T, error) {
	for _, file := range m.places(location) {
		if found, err := open(file); !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	var none T
	if m.files.registered {
		return none, fmt.Errorf("%s is missing", lakepath.Redact(location))
	}
	return none, fmt.Errorf("%s is not in the table's folder", lakepath.Redact(location))
}

func (m *metadata) noteOutage(err error) {
	if errors.Is(err, store.ErrUnavailable) {
		m.outage = err
	}
}

// fetched is an open manifest or manifest list, or why it is not.
type fetched struct {
	io.ReadCloser
	name string
	err  error
}

func (m *metadata) fetch(ctx context.Context, location string) fetched {
	f, err := follow(m, location, func(file string) (fetched, error) {
		r, _, err := m.files.open(ctx, file)
		return fetched{ReadCloser: r, name: file}, err
	})
	f.err = err
	return f
}

// fetchAll yields files in order, and the caller closes them. It opens remote ones ahead.
func (m *metadata) fetchAll(ctx context.Context, locations []string) iter.Seq2[int, fetched] {
	return func(yield func(int, fetched) bool) {
		if len(locations) < 2 || !slices.ContainsFunc(m.places(locations[0]), lakepath.Remote) {
			for i, location := range locations {
				if !yield(i, m.fetch(ctx, location)) {
					return
				}
			}
			return
		}
		const ahead = 16
		ctx, cancel := context.WithCancel(ctx)
		var queue []chan fetched
		defer func() {
			cancel()
			for _, pending := range queue {
				if f := <-pending; f.err == nil {
					f.Close()
				}
			}
		}()
		for i := range locations {
			for next := i + len(queue); next < min(i+ahead, len(locations)); next++ {
				pending := make(chan fetched, 1)
				queue = append(queue, pending)
				go func(location string) { pending <- m.fetch(ctx, location) }(locations[next])
			}
			f := <-queue[0]
			if queue = queue[1:]; !yield(i, f) {
				return
			}
		}
	}
}
