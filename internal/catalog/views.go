package catalog

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
)

// trinoView matches the comment in which Trino, Presto and Athena keep a view.
var trinoView = input.Pattern(`(?s)^/\* (?:Presto|Trino)(?: Materialized)? View(?:: (.*))? \*/$`)

var errNoSQL = &fault{problem: "the catalog does not show this view's SQL", remedy: "check that this user may read its definition"}

// view reads the query of a view that Hive, Spark, Trino or Glue stored.
func (r *record) view(name lakeschema.Path) (directory.View, error) {
	v := directory.View{Owner: r.owner, DefaultNamespace: name.Parent()}
	for _, c := range slices.Concat(r.columns, r.partitionKeys) {
		v.Columns = append(v.Columns, c.name)
	}
	encoded := trinoView().FindStringSubmatch(strings.TrimSpace(cmp.Or(r.originalText, r.expandedText)))
	switch {
	case len(r.dialects) > 0:
		v.SQL = r.dialects
	case encoded != nil:
		return decodeTrinoView(encoded[1], v)
	default:
		v.SQL, v.Dialect = []string{cmp.Or(r.expandedText, r.originalText)}, "hive"
		// Hive qualifies every name. Spark keeps the text as it was, and where it was written.
		if place := r.numbered("view.catalogAndNamespace.part."); len(place) > 0 {
			v.DefaultNamespace = place[1:]
			if place[0] != "spark_catalog" { // Spark's name for whichever metastore it is given
				v.DefaultCatalog = place[0]
			}
		} else if database := r.parameters["view.default.database"]; database != "" {
			v.DefaultNamespace = lakeschema.Path{database}
		}
	}
	if slices.ContainsFunc(v.SQL, func(text string) bool { return strings.TrimSpace(text) == "" }) {
		return directory.View{}, errNoSQL
	}
	return v, nil
}

func decodeTrinoView(encoded string, v directory.View) (directory.View, error) {
	var definition struct {
		OriginalSQL, Catalog, Schema, Owner string
		Columns                             []struct{ Name string }
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(data, &definition) != nil || strings.TrimSpace(definition.OriginalSQL) == "" {
		return directory.View{}, errNoSQL
	}
	v.SQL, v.Dialect, v.Owner, v.Columns = []string{definition.OriginalSQL}, "trino", cmp.Or(definition.Owner, v.Owner), nil
	if definition.Schema != "" {
		v.DefaultCatalog, v.DefaultNamespace = definition.Catalog, lakeschema.Path{definition.Schema}
	}
	for _, c := range definition.Columns {
		v.Columns = append(v.Columns, c.Name)
	}
	return v, nil
}
