package icetable

import (
	"context"
	"slices"

	"github.com/apache/iceberg-go"

	"lakeplan/lakeschema"
)

// Replacement is a data file, as it was read, and the files that are to take its place.
type Replacement struct {
	// Old has no File if the rows are new.
	Old Task
	New []Written
	// Kept are the fields that the one new file took from the old as they were stored.
	Kept []lakeschema.Field
	// Changed counts the rows whose values are not the old ones.
	Changed int64
}

// Replace commits in one snapshot the replacements whose old file is still in the table, with the
// deletes that it was read with, and returns them. So another writer's append is no conflict, and its
// delete or compaction is one only for the files that it touches. changed are the fields that differ.
//
// Whatever happens, it removes the new files that no commit can refer to.
func (t *Table) Replace(ctx context.Context, expected *lakeschema.Table, files Remover, all []*Replacement, changed []lakeschema.Path) (committed []*Replacement, err error) {
	offered := map[*Replacement]bool{}
	doubt, err := t.commit(ctx, func(s *State) (*attempt, error) {
		committed = nil
		if err := s.matches(expected); err != nil {
			return nil, err
		}
		listing, err := t.List(ctx, s, "")
		if err != nil {
			return nil, err
		}
		live := listing.ByPath()
		var valid []*Replacement
		for _, r := range all {
			if r.Old.File != nil {
				now, found := live[r.Old.Path]
				if !found || now.Key() != r.Old.Key() || !sameRowIDs(now.File, r.Old.File) {
					continue
				}
				r.Old = now // which may be in another manifest
			}
			valid, offered[r] = append(valid, r), true
		}
		if committed = valid; len(valid) == 0 {
			return nil, nil
		}
		a, err := s.newSnapshot(ctx, listing, valid, changed)
		if err != nil {
			return nil, err
		}
		landed := a.landed
		a.landed = func(later *State) bool {
			if !landed(later) {
				return false
			}
			committed = valid
			return true
		}
		return a, nil
	})
	if err != nil {
		committed = nil
	}
	for _, r := range all {
		if !slices.Contains(committed, r) && (!doubt || !offered[r]) {
			r.Discard(files)
		}
	}
	return committed, err
}

func sameRowIDs(a, b *File) bool {
	return (a.firstRow == nil) == (b.firstRow == nil) && orZero(a.firstRow) == orZero(b.firstRow)
}

// Remover removes files.
type Remover interface{ Remove(location string) error }

// Discard removes the new files.
func (r *Replacement) Discard(files Remover) {
	for _, w := range r.New {
		_ = files.Remove(w.Path)
	}
}

// stillSorted reports whether a file's rows stay in the order that it claims.
func (s *State) stillSorted(old iceberg.DataFile, changed []lakeschema.Path) bool {
	for _, order := range s.Meta.SortOrders() {
		if id := old.SortOrderID(); id == nil || *id != order.OrderID() {
			continue
		}
		for _, f := range order.Fields() {
			if path := pathOf(s.Table.Fields, f.SourceID()); path == nil || slices.ContainsFunc(changed, path.Within) {
				return false
			}
		}
		return true
	}
	return false
}
