// Package store is how the readers of tables reach files. It has the local disk; package cloud adds
// object stores, and stands apart so that a program that needs none does not link their clients.
//
// A location is a local path or a URL such as s3://bucket/key.
package store

import (
	"context"
	"errors"
	"io"
	"iter"
	"time"
)

// Store reads files by location. It is safe for concurrent use. An error satisfies
// errors.Is(err, fs.ErrNotExist) only if the store has answered that nothing is there.
type Store interface {
	// Stat describes a file or folder. On an object store, a folder is a prefix that has objects.
	Stat(ctx context.Context, location string) (Entry, error)
	// List yields a folder's entries in no promised order, fetching pages as they are needed. On an
	// object store a prefix with no objects does not exist, which only a listing without After tells.
	List(ctx context.Context, dir string, opts Listing) iter.Seq2[Entry, error]
	// Open reads a file from its start.
	Open(ctx context.Context, location string) (io.ReadCloser, error)
	// ReadRange returns up to length bytes from offset, and the size of the whole file. A negative
	// offset counts from the end, and stops at the start.
	ReadRange(ctx context.Context, location string, offset, length int64) (data []byte, size int64, err error)
	// Tail returns a file's last length bytes, or all of a shorter one, and describes the file. It may
	// return more of the end, where coming back for that would be costly.
	Tail(ctx context.Context, location string, length int64) ([]byte, Entry, error)
}

// ErrUnavailable is satisfied by the error of a store that is down, too slow or throttling.
var ErrUnavailable = errors.New("the store is unavailable")

// Entry is a file or a folder.
type Entry struct {
	// Name is relative to the folder that was listed, with slashes.
	Name     string
	Dir      bool
	Size     int64
	Modified time.Time
}

// Listing says which entries to list.
type Listing struct {
	// Recursive lists the files at every depth, and no folders.
	Recursive bool
	// After leaves out the names that sort at or before it.
	After string
	// NamesOnly lets Size and Modified stay zero, where they would cost a call for each entry.
	NamesOnly bool
}
