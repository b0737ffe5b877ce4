package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
)

// Local is the machine's own file system. It follows symbolic links, but a recursive listing does
// not descend into them.
type Local struct{}

// Stat implements Store.
func (Local) Stat(_ context.Context, location string) (Entry, error) {
	info, err := os.Stat(location)
	if err != nil {
		return Entry{}, err
	}
	return entryOf(info.Name(), info), nil
}

func entryOf(name string, info fs.FileInfo) Entry {
	return Entry{Name: name, Dir: info.IsDir(), Size: info.Size(), Modified: info.ModTime()}
}

// List implements Store.
func (Local) List(ctx context.Context, dir string, opts Listing) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		listLocal(ctx, dir, "", opts, yield)
	}
}

// readDir returns the entries whose names sort after a name, in no order. That is usually the last few
// of a long log, so the others are passed over as bare names.
func readDir(dir, after string) (items []fs.DirEntry, err error) {
	f, err := open(dir, true)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if after == "" {
		return f.ReadDir(-1)
	}
	for {
		names, err := f.Readdirnames(256)
		if errors.Is(err, io.EOF) {
			return items, nil
		} else if err != nil {
			return nil, err
		}
		for _, name := range names {
			if name <= after {
				continue
			}
			if info, err := os.Lstat(filepath.Join(dir, name)); err == nil {
				items = append(items, fs.FileInfoToDirEntry(info))
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
}

func listLocal(ctx context.Context, dir, below string, opts Listing, yield func(Entry, error) bool) bool {
	after := opts.After
	if opts.Recursive {
		after = "" // a folder can sort before it, and hold a file that sorts after
	}
	items, err := readDir(filepath.Join(dir, below), after)
	if err == nil {
		err = ctx.Err()
	}
	if err != nil {
		yield(Entry{}, err)
		return false
	}
	for _, item := range items {
		entry := Entry{Name: item.Name(), Dir: item.IsDir()}
		if below != "" {
			entry.Name = below + "/" + entry.Name
		}
		if opts.Recursive && entry.Dir {
			if !listLocal(ctx, dir, entry.Name, opts, yield) {
				return false
			}
			continue
		}
		if entry.Name <= opts.After {
			continue
		}
		if !opts.NamesOnly || item.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 { // on Windows, a junction is irregular
			// A dead link is listed as a file, so that reading it fails with its name.
			if info, err := os.Stat(filepath.Join(dir, entry.Name)); err == nil {
				entry = entryOf(entry.Name, info)
			}
		}
		if (!opts.Recursive || !entry.Dir) && !yield(entry, nil) {
			return false
		}
	}
	return true
}

// Open implements Store.
func (Local) Open(_ context.Context, location string) (io.ReadCloser, error) {
	f, err := open(location, false)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// ReadRange implements Store.
func (Local) ReadRange(_ context.Context, location string, offset, length int64) ([]byte, int64, error) {
	f, err := open(location, false)
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, 0, err
	}
	if offset < 0 {
		offset = max(0, info.Size()+offset)
	}
	data := make([]byte, max(0, min(length, info.Size()-offset)))
	_, err = f.ReadAt(data, offset)
	return data, info.Size(), err
}

// Tail implements Store.
func (l Local) Tail(ctx context.Context, location string, length int64) ([]byte, Entry, error) {
	entry, err := l.Stat(ctx, location)
	if err != nil || entry.Dir {
		return nil, entry, err
	}
	data, _, err := l.ReadRange(ctx, location, -length, length)
	return data, entry, err
}
