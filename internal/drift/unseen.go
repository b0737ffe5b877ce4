package drift

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
)

// lakeOf returns the project's lake, with an error for each warehouse that holds no file. That is how
// a volume looks when it is not mounted.
func lakeOf(ctx context.Context, p *project.Project, warehouses []string) (project.Lake, error) {
	lake, err := p.Lake(ctx, warehouses)
	if err != nil || lake.Partial {
		return lake, err
	}
	for _, pattern := range slices.Concat(p.Config.Warehouses, warehouses) {
		dirs, _ := filepath.Glob(lakepath.AsPath(pattern)) // Lake has reported a pattern that matches nothing
		if len(dirs) > 0 && !slices.ContainsFunc(dirs, holdsFile) && !slices.ContainsFunc(lake.Others, func(f project.Found) bool { return f.Location == pattern }) {
			lake.Others = append(lake.Others, project.Found{Name: pattern, Location: pattern, Err: &lakeschema.InputError{
				Pos: lakeschema.Position{File: pattern}, Problem: "the warehouse is empty", Remedy: "check that its volume is mounted, or leave it out until it has a table"}})
		}
	}
	return lake, nil
}

// holdsFile is also true of a folder that cannot be listed, which has an error of its own.
func holdsFile(dir string) bool {
	errFound := errors.New("found")
	return filepath.WalkDir(dir+string(filepath.Separator), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			return errFound
		}
		return err
	}) != nil
}

// outdated says so if a table was named by a metadata file, and the newest in its folder has other fields.
func outdated(ctx context.Context, p *project.Project, location string, t *lakeschema.Table) string {
	dir, name := lakepath.Split(lakepath.AsPath(location))
	if _, folder := lakepath.Split(dir); t == nil || !iceberg.IsMetadataFile(name) || folder != "metadata" {
		return ""
	}
	// Naming a file is the way round a newest one that is damaged.
	newest, err := source.Open(ctx, dir, p.Source(source.Options{}))
	if err != nil || newest.History.LastID == t.History.LastID && lakeschema.StructOf(newest.Fields...).String() == lakeschema.StructOf(t.Fields...).String() {
		return ""
	}
	_, newestName := lakepath.Split(newest.Pos.File)
	return name + " was read, but the newest metadata, " + newestName + ", has other fields; name the table's folder"
}
