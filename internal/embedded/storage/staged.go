package storage

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"lakeplan/internal/lakepath"
)

const stagedPrefix = ".lakeplan-"

// Staged are files that count as soon as they have their name, and so get it only once they are whole.
// Until then a local one is a hidden file in Folder, and an object a temporary file. It replaces a file that has the name.
type Staged struct {
	Files
	Folder string
}

// NewName returns a path for a hidden file.
func (s Staged) NewName() string {
	return filepath.Join(LocalPath(s.Folder), stagedPrefix+rand.Text()+".tmp")
}

// Create implements Files.
func (s Staged) Create(location string) (Output, error) {
	if lakepath.Remote(location) {
		return spool(s.Files, location)
	}
	hidden := s.NewName()
	out, err := s.Files.Create(hidden)
	if err != nil {
		return nil, err
	}
	return stagedFile{out, hidden, LocalPath(location)}, nil
}

type stagedFile struct {
	Output
	hidden, path string
}

func (f stagedFile) Close() error {
	if err := f.Output.Close(); err != nil {
		return err
	}
	if err := MakeFolder(filepath.Dir(f.path)); err != nil {
		return err
	}
	err := os.Rename(f.hidden, f.path)
	if _, again := os.Stat(f.path); errors.Is(err, fs.ErrNotExist) && again == nil {
		return nil // another run has written the same file, and swept
	}
	SyncFolder(filepath.Dir(f.path))
	return err
}

// Sweep removes the hidden files, of at least some age, that killed runs have left.
func (s Staged) Sweep(age time.Duration) {
	if lakepath.Remote(s.Folder) {
		return
	}
	entries, _ := os.ReadDir(LocalPath(s.Folder))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stagedPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) >= age {
			_ = os.Remove(filepath.Join(LocalPath(s.Folder), entry.Name()))
		}
	}
}
