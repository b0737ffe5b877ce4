package plain

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema/store"
)

// folder is one folder of a dataset.
type folder struct {
	// dir is its path, and rel that from the dataset, with slashes. The dataset's own rel is empty.
	dir, rel string
	parent   *folder
	// files may be data, and special are neither files nor folders. Like folders, they are sorted names.
	files, special, folders []string
	// entries has the size and time of each of files, if the folder is remote.
	entries []store.Entry
	remote  bool
	// linked is set if a symbolic link among its entries leads to a folder.
	linked bool
	err    error
}

func (f *folder) path(name string) string {
	if f.remote {
		return f.dir + "/" + name
	}
	return f.dir + string(filepath.Separator) + name
}

// Hidden reports whether engines pass over a file or folder. It follows Hadoop and Spark, which keep
// a partition folder even if its column starts with an underscore.
func Hidden(name string, dir bool) bool {
	return name[0] == '.' || name[0] == '_' && (!dir || !strings.Contains(name, "=")) ||
		strings.HasSuffix(name, "_$folder$") || strings.HasSuffix(name, "._COPYING_")
}

// listTree returns root and every folder beneath it, sorted.
func listTree(ctx context.Context, root string) ([]*folder, error) {
	var all []*folder
	for level := []*folder{{dir: root}}; len(level) > 0; {
		inParallel(ctx, len(level), localWorkers(), 1, func() func(int) {
			return func(i int) { level[i].err = level[i].list() }
		})
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var next []*folder
		for _, f := range level {
			if f.err != nil {
				return nil, f.err
			}
			for _, name := range f.folders {
				next = append(next, &folder{dir: filepath.Join(f.dir, name), rel: path.Join(f.rel, name), parent: f})
			}
		}
		all, level = append(all, level...), next
	}
	slices.SortFunc(all, func(a, b *folder) int { return strings.Compare(a.rel, b.rel) })
	return all, nil
}

func (f *folder) list() error {
	if f.parent != nil && f.parent.linked && f.loops() {
		return problem(f.dir, "this symbolic link leads back to a folder that holds it", "remove the link")
	}
	dir, err := os.Open(f.dir)
	if err != nil {
		return unreadable(f.dir, err)
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return unreadable(f.dir, err)
	}
	suspect := false
	for _, entry := range entries {
		name, mode := entry.Name(), entry.Type()
		suspect = suspect || marksTable(name)
		if lakepath.MayBeLink(mode) && !Hidden(name, true) {
			info, err := os.Stat(f.path(name))
			if err != nil {
				return unreadable(f.path(name), err)
			}
			mode, f.linked = info.Mode(), f.linked || info.IsDir()
		}
		switch {
		case strings.HasPrefix(name, hudiPartitionMark), mode.IsDir() && transactional(name):
			return notDataset(f.dir, name)
		case Hidden(name, mode.IsDir()):
		case mode.IsDir():
			f.folders = append(f.folders, name)
		case lakepath.IsFile(mode):
			f.files = append(f.files, name)
		default:
			f.special = append(f.special, name)
		}
	}
	if suspect {
		if format := localTableFormat(f.dir); format != "" {
			return notPlain(f.dir, format, f.parent != nil)
		}
	}
	slices.Sort(f.files)
	slices.Sort(f.special)
	slices.Sort(f.folders)
	return nil
}

func (f *folder) loops() bool {
	self, err := os.Stat(f.dir)
	for above := f.parent; above != nil && err == nil; above = above.parent {
		if info, err := os.Stat(above.dir); err == nil && os.SameFile(self, info) {
			return true
		}
	}
	return false
}
