package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
)

const defaultTimeout = 30 * time.Second

// definition is a catalog's settings, from all the places that have some.
type definition struct {
	name, kind string
	properties map[string]string
	timeout    time.Duration
	// dir is the base of the relative paths that own gives. PyIceberg's count from the working folder.
	dir string
	own map[string]string
}

// plainKeys are the properties with no dot that lakeplan reads. Others go to iceberg-go and the server.
var plainKeys = []string{"type", "uri", "warehouse", "token", "credential", "scope", "audience", "resource", "prefix",
	"oauth2-server-uri", "timeout", "catalog-name", "user", "password", "ugi", "view-endpoints-supported"}

func (s *Service) define(name string) (d definition, err error) {
	d = definition{name: name, dir: s.opts.Dir, timeout: defaultTimeout}
	if s.opts.Definitions != nil {
		if d.own, err = s.opts.Definitions(name); err != nil {
			return d, err
		}
	}
	inherited, err := s.pyiceberg()
	if err != nil {
		return d, err
	}
	d.properties = inherited.catalog(name)
	if d.own == nil && len(d.properties) == 0 {
		remedy := "define it under catalogs in lakeplan.yaml, in .pyiceberg.yaml, or in PYICEBERG_CATALOG__" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "__URI"
		if near := input.Suggest(name, slices.Concat(s.opts.Names, slices.Sorted(maps.Keys(inherited)))); near != "" {
			remedy = fmt.Sprintf("did you mean %q?", near)
		}
		return d, &fault{problem: fmt.Sprintf("no catalog is called %q", name), remedy: remedy}
	}
	// A namesake at another address is another catalog, and its token is not for this one.
	if ours, theirs := d.own["uri"], d.properties["uri"]; ours != "" && theirs != "" && strings.TrimRight(ours, "/") != strings.TrimRight(theirs, "/") {
		clear(d.properties)
	}
	maps.Copy(d.properties, d.own)
	s.secrets.addProperties(d.properties)
	for _, key := range slices.Sorted(maps.Keys(d.own)) {
		if near := input.Suggest(key, plainKeys); near != "" && near != key {
			return d, d.mistake(fmt.Sprintf("has the unknown property %q", key), fmt.Sprintf("did you mean %q?", near))
		}
	}
	if text := d.properties["timeout"]; text != "" {
		if d.timeout, err = input.ParseDuration(text); err != nil || d.timeout == 0 {
			return d, d.mistake("has a timeout that is not a duration", "give one such as 30s")
		}
	}
	known := slices.Sorted(maps.Keys(kinds))
	switch d.kind = cmp.Or(strings.ToLower(d.properties["type"]), kindOf(d.properties["uri"])); {
	case d.kind == "jdbc":
		d.kind = "sql"
	case d.kind == "":
		return d, d.mistake("has no type, and no uri that tells it", "give type: "+strings.Join(known, ", "))
	case kinds[d.kind] == nil:
		return d, d.mistake(fmt.Sprintf("has the type %q, which lakeplan does not read", d.kind), input.Choices(d.kind, known))
	}
	return d, nil
}

func kindOf(uri string) string {
	for prefix, kind := range map[string]string{"http": "rest", "thrift": "hive", "sqlite": "sql", "postgres": "sql", "jdbc:": "sql"} {
		if strings.HasPrefix(uri, prefix) {
			return kind
		}
	}
	return ""
}

func (d *definition) mistake(problem, remedy string) error {
	return &fault{problem: "the catalog " + d.name + " " + problem, remedy: remedy}
}

// get returns the first of the properties that is set.
func (d *definition) get(keys ...string) string {
	for _, key := range keys {
		if value := d.properties[key]; value != "" {
			return value
		}
	}
	return ""
}

func (d *definition) enabled(key string) bool { return strings.EqualFold(d.properties[key], "true") }

// path resolves a local path that stands in the property key.
func (d *definition) path(key, path string) string {
	if _, ours := d.own[key]; ours && !lakepath.Rooted(path) {
		return filepath.Join(d.dir, path)
	}
	return path
}
