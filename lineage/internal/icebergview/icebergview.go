// Package icebergview reads lineage from the metadata files of Iceberg views.
package icebergview

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/gather"
	"lakeplan/lineage/internal/sqluse"
)

// New returns the source, which queues what it reads in set. It must report before set does.
func New(set *sqluse.Set) gather.Source { return &source{set: set, byID: map[string]int{}} }

type source struct {
	set *sqluse.Set
	// views holds the newest file of each view.
	views []view
	byID  map[string]int
}

type view struct {
	script  *sqluse.Script
	changed int64
}

type metadata struct {
	ID         string            `json:"view-uuid"`
	Location   string            `json:"location"`
	Properties map[string]string `json:"properties"`
	Current    int               `json:"current-version-id"`
	Versions   []version         `json:"versions"`
	Schemas    []struct {
		ID     int `json:"schema-id"`
		Fields []struct {
			Name string `json:"name"`
		} `json:"fields"`
	} `json:"schemas"`
	Log []struct {
		Time int64 `json:"timestamp-ms"`
	} `json:"version-log"`
}

type version struct {
	ID              int               `json:"version-id"`
	Time            int64             `json:"timestamp-ms"`
	Schema          int               `json:"schema-id"`
	Catalog         string            `json:"default-catalog"`
	Namespace       []string          `json:"default-namespace"`
	Summary         map[string]string `json:"summary"`
	Representations []struct {
		SQL string `json:"sql"`
		// Dialect may be one that lakeplan does not know.
		Dialect string `json:"dialect"`
	} `json:"representations"`
}

func (s *source) Read(f *gather.File) (bool, error) {
	if f.Ext != ".json" || !strings.Contains(f.Head, `"view-uuid"`) {
		return false, nil
	}
	text, err := f.Text()
	if err != nil {
		return true, err
	}
	var m metadata
	if err := input.JSON(f.Path, text, &m); err != nil {
		return true, err
	}
	if m.ID == "" {
		return false, nil
	}
	current, found := m.current()
	if !found {
		return true, &lakeschema.InputError{Pos: lakeschema.Position{File: f.Path},
			Problem: fmt.Sprintf("the view has no SQL for its current version %d", m.Current), Remedy: "copy its newest metadata file again"}
	}
	v := view{m.script(current, f.Path, text), current.Time}
	for _, entry := range m.Log {
		v.changed = max(v.changed, entry.Time)
	}
	v.script.Origin = s.set.Origin(f.Root, "iceberg-view")
	v.script.Origin.Files++
	if at, known := s.byID[m.ID]; !known {
		s.byID[m.ID], s.views = len(s.views), append(s.views, v)
	} else if v.changed >= s.views[at].changed {
		s.views[at] = v
	}
	return true, nil
}

func (m *metadata) current() (version, bool) {
	i := slices.IndexFunc(m.Versions, func(v version) bool { return v.ID == m.Current })
	if i < 0 || len(m.Versions[i].Representations) == 0 {
		return version{}, false
	}
	return m.Versions[i], true
}

// Script returns the current query in a view's metadata, which is named file in errors. It has no Origin.
func Script(file, text string) (*sqluse.Script, error) {
	var m metadata
	if err := input.JSON(file, text, &m); err != nil {
		return nil, err
	}
	current, found := m.current()
	if !found || strings.TrimSpace(current.Representations[0].SQL) == "" {
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: file}, Problem: fmt.Sprintf("the view has no SQL for its current version %d", m.Current)}
	}
	return m.script(current, file, text), nil
}

var uniqueSuffix = input.Pattern(`[-_][0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$`)

func (m *metadata) script(v version, file, text string) *sqluse.Script {
	// Only the catalog knows a view's name. Its location ends in it, unless the user chose another.
	name := uniqueSuffix().ReplaceAllString(path.Base(strings.TrimRight(cmp.Or(m.Location, filepath.ToSlash(file)), "/")), "")
	script := &sqluse.Script{Consumer: name, Owner: cmp.Or(m.Properties["owner"], v.Summary["user"]),
		Defines: lakeschema.Path{name}, View: true, Catalog: v.Catalog, Dialect: v.Representations[0].Dialect}
	if folder := path.Base(path.Dir(strings.TrimRight(m.Location, "/"))); strings.HasSuffix(folder, ".db") || slices.Contains(v.Namespace, folder) {
		script.Consumer = strings.TrimSuffix(folder, ".db") + "." + name
	}
	if len(v.Namespace) > 0 {
		script.Schema = v.Namespace
	}
	script.Stated = len(v.Representations) == 1 && sqluse.Family(script.Dialect) != ""
	for _, r := range v.Representations {
		script.Parts = append(script.Parts, sqluse.Plain(r.SQL))
	}
	for _, schema := range m.Schemas {
		if schema.ID == v.Schema {
			for _, field := range schema.Fields {
				script.Columns = append(script.Columns, field.Name)
			}
		}
	}
	// Its line is that of the "sql" key, counted through the versions before it.
	at, keys := 0, sqlKey().FindAllStringIndex(text, -1)
	for _, earlier := range m.Versions[:slices.IndexFunc(m.Versions, func(other version) bool { return other.ID == v.ID })] {
		at += len(earlier.Representations)
	}
	pos := lakeschema.Position{File: file}
	if at < len(keys) {
		pos.Line = input.Position(file, text, keys[at][0]).Line
	}
	script.Locate = sqluse.At(pos)
	return script
}

var sqlKey = input.Pattern(`"sql"\s*:`)

// Report queues the views, now that the newest file of each is known.
func (s *source) Report(context.Context, *gather.Targets) error {
	for _, v := range s.views {
		s.set.Add(v.script)
	}
	return nil
}
