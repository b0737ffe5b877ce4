package report

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"lakeplan/internal/lakepath"
)

// WriteFolder writes plans as files in dir, and returns how many. It removes what an earlier plan
// left there, so that nobody runs it, and never touches a file that is not ours. No file is
// replaced until all are written in full, and plan.json is replaced last.
func WriteFolder(dir string, plans []*Plan) (int, error) {
	all, err := files(plans)
	if err != nil {
		return 0, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return 0, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	earlier, err := earlierFiles(root, all)
	if err != nil {
		return 0, err
	}
	for _, f := range all {
		if _, err := root.Lstat(f.name); err == nil && !earlier[f.name] {
			return 0, fmt.Errorf("%s was not written by lakeplan; move it, or choose another folder", filepath.Join(dir, f.name))
		}
	}
	return len(all), replace(root, all, earlier)
}

func replace(root *os.Root, all []file, earlier map[string]bool) error {
	staging := ".lakeplan-" + rand.Text()
	defer func() { _ = root.RemoveAll(staging) }() // holds nothing once all went well
	for _, f := range all {
		staged := path.Join(staging, f.name)
		if err := errors.Join(root.MkdirAll(path.Dir(staged), 0o777), root.MkdirAll(path.Dir(f.name), 0o777)); err != nil {
			return err
		}
		if err := root.WriteFile(staged, []byte(f.text), 0o666); err != nil {
			return err
		}
	}
	// Every old file goes first, so that an interruption leaves too few files and never a mixture.
	// The old plan.json stays to the end: it names the subfolders that the next run must clear.
	for name := range earlier {
		if name == planFile {
			continue
		}
		// Where letter case does not count, one file may be listed in two spellings.
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, f := range all {
		if err := root.Rename(path.Join(staging, f.name), f.name); err != nil {
			return err
		}
	}
	for name := range earlier {
		if folder := path.Dir(name); folder != "." {
			_ = root.Remove(folder) // fails, rightly, unless it is empty
		}
	}
	return nil
}

var ownName = regexp.MustCompile(`^(\d{2,}-[a-z-]+(\.sql|\.undo\.sql|\.py)|plan\.json|runbook\.md)$`)

// earlierFiles finds our files at the top, in the subfolders that the earlier plan.json names, and
// in those about to be written. Any other subfolder may be a plan of its own.
func earlierFiles(root *os.Root, coming []file) (map[string]bool, error) {
	folders := map[string]bool{".": true}
	for _, f := range coming {
		folders[path.Dir(f.name)] = true
	}
	var document struct {
		Tables []struct{ Folder string }
	}
	if text, err := root.ReadFile(planFile); err == nil && json.Unmarshal(text, &document) == nil {
		for _, table := range document.Tables {
			if filepath.IsLocal(table.Folder) {
				folders[path.Clean(table.Folder)] = true
			}
		}
	}
	own := map[string]bool{}
	for folder := range folders {
		entries, err := fs.ReadDir(root.FS(), folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if !lakepath.IsFile(entry.Type()) || !ownName.MatchString(entry.Name()) {
				continue
			}
			name := path.Join(folder, entry.Name())
			if marked, err := hasOwnMark(root, name); err != nil {
				return nil, err
			} else if marked {
				own[name] = true
			}
		}
	}
	return own, nil
}

func hasOwnMark(root *os.Root, name string) (bool, error) {
	f, err := root.Open(name)
	if err != nil {
		return false, err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, 512))
	return bytes.Contains(head, []byte(ownMark)), err
}
