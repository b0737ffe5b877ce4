package plain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/input"
	"lakeplan/internal/known"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema/store"
)

const (
	deltaMark         = "_delta_log"
	hudiMark          = ".hoodie"
	hudiPartitionMark = ".hoodie_partition_metadata"
	icebergMark       = "metadata"
)

// withArticle returns a format's title as in "an Iceberg" or "a Delta".
func withArticle(format string) string {
	title := known.FormatNamed(format).Title
	if strings.IndexAny(title, "AEIOU") == 0 {
		return "an " + title
	}
	return "a " + title
}

func marksTable(name string) bool {
	return name == deltaMark || name == hudiMark || name == icebergMark
}

// TableFormat returns "delta", "hudi" or "iceberg" if dir is the folder of such a table, and else "".
// Its data files are not a dataset: they include deleted rows, and fields under other names.
// Delta and Hudi come first, since both can publish Iceberg metadata that is only for reading.
func TableFormat(ctx context.Context, s store.Store, dir string) (string, error) {
	if !lakepath.Remote(dir) {
		return localTableFormat(dir), nil
	}
	marks, formats := []string{deltaMark, hudiMark, icebergMark}, []string{"delta", "hudi", iceberg.Format}
	found, errs := make([]bool, len(marks)), make([]error, len(marks))
	var group sync.WaitGroup
	for i, mark := range marks {
		group.Go(func() {
			for entry, err := range s.List(ctx, lakepath.Join(dir, mark), store.Listing{NamesOnly: true}) {
				if errs[i], found[i] = err, err == nil && (mark != icebergMark || iceberg.IsMetadataFile(entry.Name)); found[i] {
					return
				}
			}
		})
	}
	group.Wait()
	for i, err := range errs {
		if found[i] {
			return formats[i], nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return "", nil
}

func localTableFormat(dir string) string {
	format := LogFormat(dir)
	if format == "" && iceberg.Detect(dir) {
		return iceberg.Format
	}
	return format
}

// LogFormat is TableFormat for Delta and Hudi alone, and a local folder. It lists nothing.
func LogFormat(dir string) string {
	isFolder := func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && info.IsDir()
	}
	switch {
	case isFolder(deltaMark):
		return "delta"
	case isFolder(hudiMark):
		return "hudi"
	}
	return ""
}

func notPlain(dir, format string, beneath bool) error {
	if beneath {
		return problem(dir, fmt.Sprintf("this is %s table, so the folder above it is not a dataset of plain files", withArticle(format)), "name one table's folder")
	}
	return problem(dir, fmt.Sprintf("this is %s table, not plain files", withArticle(format)), "read it from its own metadata, by naming this folder as the source")
}

var acidFolder = input.Pattern(`^(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,}(_\d+)?)(_v\d+)?$`)

// transactional knows the folders of a Hive ACID table. Only its metastore can tell which of them count.
func transactional(name string) bool {
	return (strings.HasPrefix(name, "base_") || strings.Contains(name, "delta_")) && acidFolder().MatchString(name)
}

// TransactionalRemedy is the way forward for a Hive ACID table.
const TransactionalRemedy = "lakeplan cannot plan for those; copy it with Hive or Trino to an Iceberg table or to plain files"

// notDataset is the error for a folder that holds a Hudi partition's mark, or a transactional folder.
func notDataset(dir, name string) error {
	if transactional(name) {
		return problem(dir, fmt.Sprintf("this folder holds %s, so it belongs to a transactional (ACID) Hive table", name), TransactionalRemedy)
	}
	return problem(dir, "this is a partition of a Hudi table", "name the table's folder, which holds .hoodie")
}

// owns reports whether a table holds as its own the entry of this name in its folder. Iceberg writes
// under data. A migrated table also keeps its old files and partition folders.
func owns(format, name string, isFile bool) bool {
	return format != "" && (format != iceberg.Format || isFile || name == "data" || strings.Contains(name, "="))
}

// owner returns the table that an absolute path lies inside, if there is one.
func owner(path string, isFile bool) (dir, format string) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	for ; filepath.Dir(path) != path; path, isFile = filepath.Dir(path), false {
		if format := localTableFormat(filepath.Dir(path)); owns(format, filepath.Base(path), isFile) {
			return filepath.Dir(path), format
		}
	}
	return "", ""
}

// remoteOwner is owner for a folder on an object store. Credentials often reach no higher than the
// table, so a folder that may not be listed counts as no table.
func remoteOwner(ctx context.Context, s store.Store, location string) (dir, format string, err error) {
	var dirs, names []string
	for dir, name := lakepath.Split(location); name != ""; dir, name = lakepath.Split(dir) {
		dirs, names = append(dirs, dir), append(names, name)
	}
	formats, errs := make([]string, len(dirs)), make([]error, len(dirs))
	var group sync.WaitGroup
	for i, dir := range dirs {
		group.Go(func() { formats[i], errs[i] = TableFormat(ctx, s, dir) })
	}
	group.Wait()
	for i, dir := range dirs {
		if owns(formats[i], names[i], false) {
			return dir, formats[i], nil
		} else if errs[i] != nil && !errors.Is(errs[i], fs.ErrPermission) {
			return "", "", errs[i]
		}
	}
	return "", "", nil
}

// FileFormat returns the name of the format whose files dir holds, itself or under column=value
// folders, and else "". It stops at the first one.
func FileFormat(ctx context.Context, s store.Store, dir string, formats ...Format) (string, error) {
	remote := lakepath.Remote(dir)
	var entries []store.Entry
	for entry, err := range lakepath.OrLocal(s).List(ctx, dir, store.Listing{NamesOnly: true}) {
		switch {
		case err != nil && remote && !errors.Is(err, fs.ErrNotExist):
			return "", err
		case err != nil, Hidden(entry.Name, entry.Dir), entry.Dir && strings.Index(entry.Name, "=") <= 0:
			continue
		}
		if at := slices.IndexFunc(formats, func(f Format) bool { return f.names(entry.Name) }); at >= 0 && !entry.Dir {
			return formats[at].Name, nil
		}
		entries = append(entries, entry)
	}
	// A folder of CSV files would cost a request for each.
	const mostLooks = 20
	for i, entry := range entries {
		look, location := FileFormat, lakepath.Join(dir, entry.Name)
		if !entry.Dir {
			look = formatOf
		}
		if format, err := look(ctx, s, location, formats...); format != "" || err != nil || remote && i == mostLooks {
			return format, err
		}
	}
	return "", nil
}

func formatOf(ctx context.Context, s store.Store, location string, formats ...Format) (string, error) {
	if !lakepath.Remote(location) {
		if info, err := os.Stat(location); err != nil || !lakepath.IsFile(info.Mode()) {
			return "", nil //nolint:nilerr // what cannot be opened is no data file
		}
	}
	head, _, err := lakepath.OrLocal(s).ReadRange(ctx, location, 0, headSize)
	if err != nil && lakepath.Remote(location) && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	for _, format := range formats {
		if format.starts(location, head) {
			return format.Name, nil
		}
	}
	return "", nil
}
