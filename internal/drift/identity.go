package drift

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"lakeplan/internal/drift/survey"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/project"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
)

// projectOf returns a config's path in its git repository, which is the same in every checkout. It
// is "" outside one.
func projectOf(configFile string) string {
	file, err := filepath.Abs(configFile)
	if err != nil || configFile == "" {
		return ""
	}
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			inside, _ := filepath.Rel(dir, file)
			return filepath.ToSlash(inside)
		}
	}
	return ""
}

// checkPrevious refuses another project's report, whose alerts would all be announced as resolved.
func (r *run) checkPrevious(lake project.Lake) error {
	if r.Previous == nil {
		return nil
	}
	ids := slices.Collect(maps.Keys(r.ids))
	for _, t := range lake.Tables {
		ids = append(ids, (&subject{run: r, listed: t}).newEntry().ID, survey.FolderID+r.placeOf(t.Settings.From))
	}
	allSeen := !lake.Partial
	for _, f := range lake.Others {
		ids, allSeen = append(ids, survey.FolderID+r.placeOf(f.Location), survey.ListedAt+f.Location), allSeen && f.Err == nil
	}
	if err := r.Previous.Check(projectOf(r.project.Config.File), ids, allSeen); err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	return nil
}

func idOf(name string) string { return lakeschema.FoldName(tablename.Split(name).String()) }

func homeOf(t *lakeschema.Table) string {
	if t == nil || t.Location == "" {
		return ""
	}
	return project.Home(t.Location)
}

// withoutDoubles drops an unmanaged table that is another of the subjects, which is listed or in a
// catalog: a catalog and a folder are two ways to one table.
func withoutDoubles(subjects []*subject) []*subject {
	listedFolder, listedInCatalog, inCatalog := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, s := range subjects {
		switch {
		case s.home == "":
		case s.found != nil:
			inCatalog[s.home] = inCatalog[s.home] || lakepath.InCatalog(s.found.Location)
		case lakepath.InCatalog(s.listed.Settings.From):
			listedInCatalog[s.home] = true
		default:
			listedFolder[s.home] = true
		}
	}
	return slices.DeleteFunc(subjects, func(s *subject) bool {
		switch {
		case s.found == nil || s.found.Err != nil:
			return false
		case lakepath.InCatalog(s.found.Location):
			return listedFolder[s.home]
		}
		folder := project.Home(s.found.Location)
		return listedInCatalog[folder] || inCatalog[folder]
	})
}
