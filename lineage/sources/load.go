// Package sources finds lineage files, tells their kinds, and gathers what they show about a set of
// tables. It holds the one list of kinds.
package sources

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/lineagepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/gather"
)

// Options are the settings of a Load. All may be left out.
type Options struct {
	// Now and Window bound the dated reads that give coverage. Window defaults to lineage.DefaultWindow.
	Now    time.Time
	Window time.Duration
	// Dialect is the engine whose SQL a file is taken to hold when it does not say.
	Dialect string
	// Catalogs lists the views of a path such as catalog:prod/reports.*. If it is nil, those views
	// may use any field of any table.
	Catalogs directory.Lister
	// Admit, if set, is asked before each of the paths is opened, and before a link beneath one is
	// followed. Its error ends the load.
	Admit func(root, path string) error
}

// Load returns one Usage for each target, from the files, folders and catalogs' views at paths and from
// the targets' contracts. A path that does not exist, or holds no lineage, is an error. A file that is reached
// twice is read once. Beneath a folder, hidden files, node_modules and site-packages are passed over.
func Load(ctx context.Context, paths []string, targets []lineage.Target, opts Options) ([]*lineage.Usage, error) {
	all, views := kinds(opts)
	l := loader{sources: all, admit: opts.Admit, seen: map[string]bool{}}
	for range min(runtime.GOMAXPROCS(0), 8) {
		l.buffers = append(l.buffers, make([]byte, headSize))
	}
	for _, path := range paths {
		if lakepath.InCatalog(path) {
			if err := views.Add(ctx, path); err != nil {
				return nil, err
			}
			continue
		}
		if lakepath.Remote(path) {
			return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: lakepath.Redact(path)}, Problem: "lineage is read from local files and from catalogs", Remedy: "copy these files here first"}
		}
		root := filepath.Clean(path)
		usable, err := l.visit(ctx, root, root, "")
		if err != nil {
			return nil, err
		}
		if !usable {
			return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: path}, Problem: "no lineage is found here", Remedy: "name a file or folder with " + kindNames}
		}
	}
	set := gather.NewTargets(targets)
	for _, source := range l.sources {
		if err := source.Report(ctx, set); err != nil {
			return nil, err
		}
	}
	usages := make([]*lineage.Usage, len(targets))
	for i, m := range set.All() {
		if m.Wanted() {
			usages[i] = m.Usage
		}
	}
	return usages, nil
}

type loader struct {
	sources []gather.Source
	admit   func(root, path string) error
	// seen says, by real path, whether a file or folder that was visited holds lineage.
	seen map[string]bool
	// buffers has one for each file that may be read at a time.
	buffers [][]byte
}

// visit reads a file or folder, and reports whether it holds lineage. Its real path, free of links,
// is not given for a root or a link.
func (l *loader) visit(ctx context.Context, root, path, real string) (usable bool, err error) {
	if real == "" && l.admit != nil {
		if err := l.admit(root, path); err != nil {
			return false, err
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		if to, linkErr := os.Readlink(path); linkErr == nil {
			return false, &lakeschema.InputError{Pos: lakeschema.Position{File: path}, Problem: "this link leads to " + input.Quote(to) + ", which cannot be read", Remedy: "mend or remove the link"}
		}
		return false, input.FileError(path, err)
	}
	if real == "" {
		real = realPath(path)
	}
	if usable, visited := l.seen[real]; visited {
		return usable, nil
	}
	l.seen[real] = false
	switch {
	case info.IsDir():
		usable, err = l.folder(ctx, root, path, real)
	case isFile(info.Mode()) || path == root:
		var f *gather.File
		if f, err = open(root, path, isFile(info.Mode()), l.buffers[0]); err == nil {
			usable, err = l.offer(f)
		}
	}
	l.seen[real] = usable
	return usable, err
}

// isFile reports whether something holds stored content, as a pipe or a device does not. Windows
// calls a file irregular if a service such as OneDrive keeps it.
func isFile(mode os.FileMode) bool { return mode.Type()&^os.ModeIrregular == 0 }

func (l *loader) offer(f *gather.File) (bool, error) {
	for _, source := range l.sources {
		if taken, err := source.Read(f); taken || err != nil {
			return taken, err
		}
	}
	return false, nil
}

func realPath(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

// batchSize is how many files are read ahead of the sources.
const batchSize = 512

func (l *loader) folder(ctx context.Context, root, path, real string) (usable bool, err error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return false, input.FileError(path, err)
	}
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return lineagepath.Skips(entry.Name()) })
	for batch := range slices.Chunk(entries, batchSize) {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		for i, f := range l.readAhead(root, path, batch) {
			realChild := filepath.Join(real, batch[i].Name())
			found, visited := l.seen[realChild]
			switch {
			case visited:
			case f != nil:
				found, err = l.offer(f)
				l.seen[realChild] = found
			case batch[i].Type()&(os.ModeSymlink|os.ModeIrregular) != 0: // on Windows, a junction is irregular
				realChild = ""
				fallthrough
			default:
				found, err = l.visit(ctx, root, filepath.Join(path, batch[i].Name()), realChild)
			}
			if err != nil {
				return false, err
			}
			usable = usable || found
		}
	}
	return usable, nil
}

// readAhead opens a folder's plain files in parallel. It leaves to visit all else, and those that fail.
func (l *loader) readAhead(root, folder string, entries []os.DirEntry) []*gather.File {
	files := make([]*gather.File, len(entries))
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for _, buffer := range l.buffers {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(entries); i = int(next.Add(1)) - 1 {
				if name := entries[i].Name(); entries[i].Type().IsRegular() {
					files[i], _ = open(root, filepath.Join(folder, name), true, buffer)
				}
			}
		})
	}
	workers.Wait()
	return files
}
