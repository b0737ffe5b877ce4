// Package storetest holds every implementation of store.Store to one contract.
package storetest

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema/store"
)

// odd has what a URL would escape, and an escape that is meant as it stands.
const odd = "t/d=a%3Ab c+é/x#1&2.parquet"

// Files returns what the folder that Run examines must hold. many is how many files lie in one folder.
func Files(many int) map[string][]byte {
	large := make([]byte, 9<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	files := map[string][]byte{"t/a": []byte("0123456789"), "t/empty": {}, "t/sub/deep/b": []byte("b"), odd: []byte("odd"), "t2/large": large}
	for i := range many {
		files[fmt.Sprintf("many/%05d", i)] = []byte("x")
	}
	return files
}

// Run checks a store whose root holds Files(many).
func Run(t *testing.T, s store.Store, root string, many int) {
	ctx, files := t.Context(), Files(many)
	at := func(name string) string { return lakepath.Join(root, name) }
	list := func(dir string, opts store.Listing) (names []string) {
		for entry, err := range s.List(ctx, at(dir), opts) {
			require.NoError(t, err)
			if entry.Dir {
				entry.Name += "/"
			} else {
				require.EqualValues(t, len(files[dir+"/"+entry.Name]), entry.Size, entry.Name)
				require.False(t, entry.Modified.IsZero(), entry.Name)
			}
			names = append(names, entry.Name)
		}
		slices.Sort(names)
		return names
	}
	require.Equal(t, []string{"a", "d=a%3Ab c+é/", "empty", "sub/"}, list("t", store.Listing{}))
	require.Equal(t, []string{"a", odd[2:], "empty", "sub/deep/b"}, list("t", store.Listing{Recursive: true}))
	require.Equal(t, []string{"sub/"}, list("t", store.Listing{After: "empty"}))
	require.Equal(t, []string{"sub/deep/b"}, list("t", store.Listing{Recursive: true, After: "sub/a"}))
	require.Empty(t, list("t", store.Listing{After: "z"}))
	require.Len(t, slices.Compact(list("many", store.Listing{})), many)
	require.Len(t, list("many", store.Listing{Recursive: true, After: "00001"}), many-2)
	for range s.List(ctx, at("many"), store.Listing{}) {
		break // a listing that went on would panic
	}

	for name, dir := range map[string]bool{"t": true, "t/sub/": true, "": true, "t/a": false, "t/empty": false, odd: false} {
		entry, err := s.Stat(ctx, at(name))
		require.NoError(t, err, name)
		require.Equal(t, dir, entry.Dir, name)
		if !dir {
			require.EqualValues(t, len(files[name]), entry.Size, name)
		}
	}

	for _, name := range []string{"t/a", "t/empty", odd, "t2/large"} {
		want := files[name]
		f, err := s.Open(ctx, at(name))
		require.NoError(t, err, name)
		data, err := io.ReadAll(f)
		require.NoError(t, err, name)
		require.NoError(t, f.Close())
		require.True(t, slices.Equal(want, data), name)
		tail, entry, err := s.Tail(ctx, at(name), 4)
		require.NoError(t, err, name)
		require.True(t, len(tail) >= min(4, len(want)) && bytes.HasSuffix(want, tail), name)
		require.EqualValues(t, len(want), entry.Size, name)
		require.False(t, entry.Modified.IsZero(), name)
	}
	for _, c := range []struct {
		offset, length int64
		want           string
	}{{2, 3, "234"}, {8, 100, "89"}, {10, 1, ""}, {50, 1, ""}, {3, 0, ""}, {-3, 3, "789"}, {-3, 2, "78"}, {-100, 100, "0123456789"}} {
		data, size, err := s.ReadRange(ctx, at("t/a"), c.offset, c.length)
		require.NoError(t, err, c)
		require.Equal(t, []any{c.want, int64(10)}, []any{string(data), size}, c)
	}

	// The name is the start of others, which a store of keys must not take for it.
	missing := at("t/su")
	_, err := s.Stat(ctx, missing)
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = s.Open(ctx, missing)
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, _, err = s.ReadRange(ctx, missing, -1, 1)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorIs(t, FirstError(t, s, missing), fs.ErrNotExist)
}

// FirstError returns the error with which a listing of dir ends, if any.
func FirstError(t *testing.T, s store.Store, dir string) error {
	for _, err := range s.List(t.Context(), dir, store.Listing{}) {
		if err != nil {
			return err
		}
	}
	return nil
}
