package laketest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"sync"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// SparkType spells a type as Spark does for a query's column.
func SparkType(t lakeschema.Type) string {
	var members []string
	for _, f := range t.Fields {
		if t.Kind == lakeschema.Struct {
			members = append(members, f.Name+":"+SparkType(f.Type))
		} else {
			members = append(members, SparkType(f.Type))
		}
	}
	name := cmp.Or(map[lakeschema.Kind]string{
		lakeschema.Byte: "tinyint", lakeschema.Short: "smallint", lakeschema.Long: "bigint", lakeschema.List: "array",
		lakeschema.TimestampTZ: "timestamp", lakeschema.Timestamp: "timestamp_ntz", lakeschema.Char: "string", lakeschema.Varchar: "string",
	}[t.Kind], t.Name())
	if t.Nested() {
		name += "<" + strings.Join(members, ",") + ">"
	}
	return name
}

// Bindings spells a table's bindings on one line: "constraint positive: qty, price; identity id: id".
func Bindings(t *lakeschema.Table) string {
	var all []string
	for _, b := range t.Bindings {
		var paths []string
		for _, path := range b.Paths {
			paths = append(paths, path.String())
		}
		all = append(all, strings.TrimSpace(string(b.Kind)+" "+b.Name)+": "+strings.Join(paths, ", "))
	}
	return strings.Join(all, "; ")
}

// Partitions spells a table's partitions and their rows on one line, sorted: "NULL=1 eu/2024=3".
func Partitions(t *lakeschema.Table) string {
	var all []string
	for _, p := range t.Data.Partitions {
		var values []string
		for _, value := range p.Values {
			values = append(values, *cmp.Or(value, new("NULL")))
		}
		all = append(all, fmt.Sprintf("%s=%d", strings.Join(values, "/"), p.Rows))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// Past spells each schema of a table's history as its id and its fields, with #id after a name that has one.
func Past(t *lakeschema.Table) []string {
	var all []string
	for _, version := range t.History.Schemas {
		fields := lakeschema.Clone(version.Fields)
		for _, f := range lakeschema.Walk(fields) {
			if f.ID != 0 {
				f.Name += fmt.Sprint("#", f.ID)
			}
		}
		all = append(all, fmt.Sprintf("%d: %s", version.ID, Spell(fields)))
	}
	return all
}

// Watched is the local disk as a store that records its requests, and can fail them.
type Watched struct {
	// Fail, if set, gives the error for a location, or nil.
	Fail func(location string) error

	mu       sync.Mutex
	requests []string
	ranged   int64
}

// Requests returns the last name of each location that was asked for, sorted.
func (w *Watched) Requests() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Sorted(slices.Values(w.requests))
}

// RangedBytes returns how much ReadRange has given.
func (w *Watched) RangedBytes() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ranged
}

func (w *Watched) request(location string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, name := lakepath.Split(location)
	if w.requests = append(w.requests, name); w.Fail == nil {
		return nil
	}
	return w.Fail(location)
}

// Stat implements store.Store.
func (w *Watched) Stat(ctx context.Context, location string) (store.Entry, error) {
	if err := w.request(location); err != nil {
		return store.Entry{}, err
	}
	return store.Local{}.Stat(ctx, location)
}

// List implements store.Store.
func (w *Watched) List(ctx context.Context, dir string, opts store.Listing) iter.Seq2[store.Entry, error] {
	if err := w.request(dir); err != nil {
		return func(yield func(store.Entry, error) bool) { yield(store.Entry{}, err) }
	}
	return store.Local{}.List(ctx, dir, opts)
}

// Open implements store.Store.
func (w *Watched) Open(ctx context.Context, location string) (io.ReadCloser, error) {
	if err := w.request(location); err != nil {
		return nil, err
	}
	return store.Local{}.Open(ctx, location)
}

// ReadRange implements store.Store.
func (w *Watched) ReadRange(ctx context.Context, location string, offset, length int64) ([]byte, int64, error) {
	if err := w.request(location); err != nil {
		return nil, 0, err
	}
	data, size, err := store.Local{}.ReadRange(ctx, location, offset, length)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ranged += int64(len(data))
	return data, size, err
}

// Tail implements store.Store.
func (w *Watched) Tail(ctx context.Context, location string, length int64) ([]byte, store.Entry, error) {
	if err := w.request(location); err != nil {
		return nil, store.Entry{}, err
	}
	return store.Local{}.Tail(ctx, location, length)
}
