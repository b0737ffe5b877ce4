package plain

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema/store"
)

// listObjects is listTree for an object store, where one listing gives every depth.
func listObjects(ctx context.Context, s store.Store, root string) ([]*folder, error) {
	folders := map[string]*folder{}
	for entry, err := range s.List(ctx, root, store.Listing{Recursive: true}) {
		if err != nil {
			return nil, err
		}
		if keep, err := admit(root, entry.Name); err != nil {
			return nil, err
		} else if !keep {
			continue
		}
		rel, name := path.Split(entry.Name)
		f := folders[rel]
		if f == nil {
			f = &folder{dir: strings.TrimSuffix(lakepath.Join(root, rel), "/"), rel: strings.TrimSuffix(rel, "/"), remote: true}
			folders[rel] = f
		}
		entry.Name = strings.Clone(name)
		f.entries = append(f.entries, entry)
	}
	for _, f := range folders {
		slices.SortFunc(f.entries, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
		for _, entry := range f.entries {
			// Some clients mark a folder with an empty object of its name.
			if entry.Size > 0 || !strings.Contains(entry.Name, "=") {
				f.entries[len(f.files)], f.files = entry, append(f.files, entry.Name)
			}
		}
	}
	return slices.SortedFunc(maps.Values(folders), func(a, b *folder) int { return strings.Compare(a.rel, b.rel) }), nil
}

// admit reports whether engines see the object with this key, and fails if it belongs to a table.
func admit(root, key string) (bool, error) {
	for at := 0; ; {
		name, rest, dir := strings.Cut(key[at:], "/")
		holder := func() string { return strings.TrimSuffix(lakepath.Join(root, key[:at]), "/") }
		switch {
		case dir && name == deltaMark:
			return false, notPlain(holder(), "delta", at > 0)
		case dir && name == hudiMark:
			return false, notPlain(holder(), "hudi", at > 0)
		case dir && name == icebergMark && !strings.Contains(rest, "/") && iceberg.IsMetadataFile(rest):
			return false, notPlain(holder(), iceberg.Format, at > 0)
		case strings.HasPrefix(name, hudiPartitionMark) || dir && transactional(name):
			return false, notDataset(holder(), name)
		case name != "" && Hidden(name, dir):
			return false, nil
		case !dir:
			return name != "", nil
		}
		at += len(name) + 1
	}
}
