package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/laketest"
	"lakeplan/internal/storetest"
	"lakeplan/lakeschema/store"
)

func TestLocal(t *testing.T) {
	dir := t.TempDir()
	for name, data := range storetest.Files(5) {
		laketest.WriteFile(t, filepath.Join(dir, name), data)
	}
	storetest.Run(t, store.Local{}, dir, 5)
}

func TestLocalLinks(t *testing.T) {
	dir := t.TempDir()
	laketest.WriteFile(t, filepath.Join(dir, "file"), []byte("abc"))
	for name, target := range map[string]string{"loop": ".", "dead": "nowhere", "same": "file"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Skip(err)
		}
	}
	for recursive, want := range map[bool]map[string]bool{
		false: {"file": false, "loop": true, "dead": false, "same": false},
		true:  {"file": false, "dead": false, "same": false},
	} {
		folders := map[string]bool{}
		for entry, err := range (store.Local{}).List(t.Context(), dir, store.Listing{Recursive: recursive, NamesOnly: true}) {
			require.NoError(t, err)
			folders[entry.Name] = entry.Dir
		}
		require.Equal(t, want, folders)
	}
}
