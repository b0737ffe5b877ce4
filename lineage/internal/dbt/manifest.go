package dbt

import (
	"cmp"
	"encoding/json"
	"strings"

	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
)

// manifest holds what lineage needs of manifest.json, under the keys of every version from 4 on.
type manifest struct {
	Metadata struct {
		Schema  string `json:"dbt_schema_version"`
		Adapter string `json:"adapter_type"`
		Project string `json:"project_name"`
	} `json:"metadata"`
	Nodes          map[string]*node `json:"nodes"`
	Sources        map[string]*node `json:"sources"`
	Exposures      map[string]*node `json:"exposures"`
	Metrics        map[string]*node `json:"metrics"`
	SemanticModels map[string]*node `json:"semantic_models"`
	Groups         map[string]*node `json:"groups"`
	Macros         map[string]struct {
		Package string `json:"package_name"`
		File    string `json:"original_file_path"`
		SQL     string `json:"macro_sql"`
	} `json:"macros"`
}

type node struct {
	Kind       string `json:"resource_type"`
	Name       string `json:"name"`
	Package    string `json:"package_name"`
	SourceName string `json:"source_name"`
	Version    any    `json:"version"`
	Latest     any    `json:"latest_version"`
	File       string `json:"original_file_path"`

	Relation   string `json:"relation_name"`
	Database   string `json:"database"`
	Schema     string `json:"schema"`
	Alias      string `json:"alias"`
	Identifier string `json:"identifier"`

	Language    string `json:"language"`
	RawCode     string `json:"raw_code"`
	RawSQL      string `json:"raw_sql"`
	Compiled    string `json:"compiled_code"`
	CompiledSQL string `json:"compiled_sql"`
	LoadedAt    string `json:"loaded_at_field"`
	LoadedQuery string `json:"loaded_at_query"`
	Freshness   struct {
		Filter string `json:"filter"`
	} `json:"freshness"`
	DependsOn struct {
		Nodes []string `json:"nodes"`
	} `json:"depends_on"`
	Test struct {
		Name      string         `json:"name"`
		Namespace string         `json:"namespace"`
		Args      map[string]any `json:"kwargs"`
	} `json:"test_metadata"`

	Owner  any            `json:"owner"`
	Group  string         `json:"group"`
	Meta   map[string]any `json:"meta"`
	Config struct {
		Materialized string          `json:"materialized"`
		Where        string          `json:"where"`
		Meta         map[string]any  `json:"meta"`
		PreHook      json.RawMessage `json:"pre-hook"`
		PostHook     json.RawMessage `json:"post-hook"`
	} `json:"config"`
}

// table returns the name under which SQL reads the node, or nil.
func (n *node) table() lakeschema.Path {
	switch {
	case n == nil || n.Kind != "model" && n.Kind != "seed" && n.Kind != "snapshot" && n.Kind != "source":
		return nil
	case n.Config.Materialized == "ephemeral":
		return lakeschema.Path{"__dbt__cte__" + n.Name}
	case n.Relation != "":
		return tablename.Split(n.Relation)
	}
	var name lakeschema.Path
	for _, part := range []string{n.Database, n.Schema, cmp.Or(n.Alias, n.Identifier, n.Name)} {
		if part != "" {
			name = append(name, part)
		}
	}
	return name
}

// person spells an owner, which is a text, a list, or an object with a name or an email.
func person(owner any) string {
	switch owner := owner.(type) {
	case string:
		return owner
	case map[string]any:
		return cmp.Or(person(owner["name"]), person(owner["email"]))
	case []any:
		var names []string
		for _, item := range owner {
			names = append(names, person(item))
		}
		return strings.Join(names, ", ")
	}
	return ""
}
