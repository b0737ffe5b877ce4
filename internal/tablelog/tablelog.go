// Package tablelog has what the readers of Delta Lake's log and Hudi's timeline share: reading many
// small files from a store, and errors that name the table.
package tablelog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// Folder is a table's folder. The names that its methods take are relative to it, with slashes.
type Folder struct {
	Store    store.Store
	Location string
}

// At returns the table at location, which may also name the table's inner folder, such as _delta_log.
func At(s store.Store, location, inner string) Folder {
	if dir, name := lakepath.Split(location); name == inner {
		location = dir
	}
	return Folder{lakepath.OrLocal(s), location}
}

// Path returns the location of a file of the table.
func (f Folder) Path(name string) string { return lakepath.Join(f.Location, name) }

// Absolute returns the table's location in a form that does not depend on the working directory.
func (f Folder) Absolute() string {
	if lakepath.Remote(f.Location) {
		return lakepath.Join(f.Location)
	}
	if abs, err := filepath.Abs(f.Location); err == nil {
		return abs
	}
	return f.Location
}

// Pos is where findings and errors about the table point.
func (f Folder) Pos() lakeschema.Position { return lakeschema.Position{File: f.Location} }

// Fault returns an error about what the table's files hold.
func (f Folder) Fault(remedy, format string, args ...any) error {
	return &lakeschema.InputError{Pos: f.Pos(), Problem: fmt.Sprintf(format, args...), Remedy: remedy}
}

// Damaged reports whether err is a Fault, and not a failure to reach the store.
func Damaged(err error) bool {
	_, failed := errors.AsType[*accessError](err)
	_, ok := errors.AsType[*lakeschema.InputError](err)
	return ok && !failed
}

type accessError struct {
	table, name string
	cause       error
}

func (e *accessError) Error() string {
	return fmt.Sprintf("%s: cannot read %s: %v", e.table, e.name, e.cause)
}

func (e *accessError) Unwrap() error { return e.cause }

// Failure words an error of the store. It never matches fs.ErrNotExist, which callers take to mean
// that the table is yet to be created.
func (f Folder) Failure(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return f.Fault("restore it, or try again if a job is cleaning the table", "%s is missing", name)
	}
	if pathErr, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapped one has more to say
		err = pathErr.Err
	}
	return &accessError{f.Location, name, err}
}

// Read returns a whole file.
func (f Folder) Read(ctx context.Context, name string) ([]byte, error) {
	data, found, err := f.ReadOptional(ctx, name)
	if err == nil && !found {
		err = f.Failure(name, fs.ErrNotExist)
	}
	return data, err
}

// ReadOptional is Read for a file that need not exist.
func (f Folder) ReadOptional(ctx context.Context, name string) (data []byte, found bool, err error) {
	r, err := f.Store.Open(ctx, f.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, f.Failure(name, err)
	}
	defer r.Close()
	data, err = input.ReadAll(name, r)
	if tooLarge, ok := err.(*lakeschema.InputError); ok && tooLarge.Pos.File == name { //nolint:errorlint // any other is the store's
		return nil, false, f.Fault("check that it belongs to the table", "%s is larger than %d MiB", name, input.MaxSize>>20)
	} else if err != nil {
		return nil, false, f.Failure(name, err)
	}
	return data, true, nil
}

// Names lists the files in a folder that sort after a name. One that does not exist has none.
func (f Folder) Names(ctx context.Context, dir, after string) ([]string, error) {
	var names []string
	for entry, err := range f.Store.List(ctx, f.Path(dir), store.Listing{After: after, NamesOnly: true}) {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil, nil
		case err != nil:
			return nil, f.Failure(dir, err)
		case !entry.Dir:
			names = append(names, entry.Name)
		}
	}
	return names, nil
}

const requestsAtOnce = 32

// Each calls read for 0 to n-1, several at a time, and stops at a failure. Of several errors it
// returns that of the lowest number, so that the same table gives the same message.
func (f Folder) Each(ctx context.Context, n int, read func(i int) error) error {
	workers := runtime.GOMAXPROCS(0)
	if lakepath.Remote(f.Location) {
		workers = requestsAtOnce
	}
	var (
		next  atomic.Int64
		group sync.WaitGroup
	)
	errs := make([]error, n)
	for range min(workers, n) {
		group.Go(func() {
			for i := int(next.Add(1) - 1); i < n && ctx.Err() == nil; i = int(next.Add(1) - 1) {
				if errs[i] = read(i); errs[i] != nil {
					next.Store(int64(n))
				}
			}
		})
	}
	group.Wait()
	if err := cmp.Or(errs...); err != nil || ctx.Err() == nil {
		return err
	}
	return f.Failure("the log", ctx.Err())
}

// Problem returns what a Fault says is wrong, without the table and the remedy.
func Problem(err error) string {
	if fault, ok := errors.AsType[*lakeschema.InputError](err); ok {
		return fault.Problem
	}
	return err.Error()
}

// XTableMark is the key under which Apache XTable records its last sync in the metadata that it writes.
const XTableMark = "XTABLE_METADATA"

var secretKey = input.Pattern(`(?i)password|passwd|secret|token|credential|(account|access|private|api)[._-]?key|\.sas\.|jaas`)

// Public returns a table's properties without those that may be secrets: some writers copy all their
// options there. Keys that begin with own are the format's, and stay.
func Public(properties map[string]string, own string) map[string]string {
	public := maps.Clone(properties)
	maps.DeleteFunc(public, func(key, _ string) bool {
		return !strings.HasPrefix(strings.ToLower(key), own) && secretKey().MatchString(key)
	})
	return public
}
