package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"lakeplan/internal/config"
	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/store"
)

// doubtLocation warns if a table that the config places where nothing is may not be a new one.
func (t *Table) doubtLocation(ctx context.Context) {
	p, from := t.project, t.Settings.From
	if from == "" || from == None {
		return
	}
	f := lakeschema.Finding{Rule: locationDoubtful.ID, Severity: locationDoubtful.Severity, Pos: t.Settings.Keys["from"]}
	if near := p.nearTable(ctx, from); near != "" {
		f.Message = fmt.Sprintf("nothing is at %s, so the plan creates the table; did you mean %s?", from, filepath.ToSlash(near))
		f.Fix = "Correct `from`, unless the table is new."
	} else if dir := p.missingParent(ctx, from); dir != "" {
		f.Message = fmt.Sprintf("nothing is at %s, so the plan creates the table, but the folder %s is not there either", from, dir)
		f.Fix = "Correct `from`, or mount its volume, unless the table is the first in that folder."
	} else {
		return
	}
	t.Plan.Findings = slices.Insert(t.Plan.Findings, 0, f)
}

// nearTable returns a location that is spelt nearly like one at which nothing is, or "". Another table
// of the config is not what was meant, however alike its name.
func (p *Project) nearTable(ctx context.Context, location string) string {
	var near string
	if l, err := directory.Parse(location); err == nil {
		near = p.nearInCatalog(ctx, l)
	} else {
		near = NearPath(ctx, lakepath.OrLocal(p.access.Store), lakepath.AsPath(location))
	}
	if near == "" || slices.ContainsFunc(p.Config.Tables, func(other config.Table) bool { return samePlace(other.From, near) }) {
		return ""
	}
	return near
}

func (p *Project) nearInCatalog(ctx context.Context, l directory.Location) string {
	if p.Catalogs() == nil {
		return ""
	}
	namespace := l.Name.Parent()
	entries, _ := p.Catalogs().Tables(ctx, directory.Location{Catalog: l.Catalog, Name: namespace.Child("*")}.String()) // a suggestion is not worth an error
	var names []string
	for _, e := range entries {
		if e.Err == nil && e.Name.Parent().Equal(namespace) {
			names = append(names, e.Name.Last())
		}
	}
	if near := input.Suggest(l.Name.Last(), names); near != "" {
		return directory.Location{Catalog: l.Catalog, Name: namespace.Child(near)}.String()
	}
	return ""
}

// missingParent returns the folder that would hold a location, if that is known not to be there.
func (p *Project) missingParent(ctx context.Context, location string) string {
	if lakepath.InCatalog(location) {
		return ""
	}
	dir, _ := lakepath.Split(lakepath.AsPath(location))
	if _, err := lakepath.OrLocal(p.access.Store).Stat(ctx, dir); errors.Is(err, fs.ErrNotExist) {
		return dir
	}
	return ""
}

// NearPath returns a path or URL if it exists, else one that does and is like it in each name, else "".
func NearPath(ctx context.Context, s store.Store, location string) string {
	const mostNames = 10_000 // a bucket's listing may have no end
	dir, name := lakepath.Split(location)
	if _, err := s.Stat(ctx, location); err == nil {
		return location
	} else if dir == location || !errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	if dir = NearPath(ctx, s, dir); dir == "" {
		return ""
	}
	var names []string
	for entry, err := range s.List(ctx, dir, store.Listing{NamesOnly: true}) {
		if err != nil || len(names) == mostNames {
			break
		}
		names = append(names, entry.Name)
	}
	slices.Sort(names)
	if near := input.Suggest(name, names); near != "" {
		return lakepath.Join(dir, near)
	}
	return ""
}
