package catalog

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
)

// FuzzRecord reads a metastore's record as a table and as a view.
func FuzzRecord(f *testing.F) {
	f.Add("struct<user-id:int,`a:b`:map<string,array<decimal(9,2)>>>", "", "SELECT 1")
	f.Add("array<int", `{"type":"struct","fields":[{"name":"C","type":"long","nullable":true,"metadata":{}}]}`, "/* Presto View: eyJvcmlnaW5hbFNxbCI6IlNFTEVDVCAxIn0= */")
	f.Fuzz(func(t *testing.T, columnType, sparkSchema, viewText string) {
		r := &record{storage: storage{columns: []column{{name: "c", typ: columnType}}}, originalText: viewText,
			parameters: map[string]string{"spark.sql.sources.schema": sparkSchema}}
		name := lakeschema.Path{"db", "t"}
		if table, err := r.declaration(directory.Location{Catalog: "prod", Name: name}, "parquet"); err == nil {
			require.NotEmpty(t, table.Fields)
		}
		if view, err := r.view(name); err == nil {
			require.NotEmpty(t, view.SQL)
		}
	})
}

func FuzzLocation(f *testing.F) {
	for _, seed := range []string{"catalog:prod", "catalog:prod/shop.*", "catalog:prod/shop.`a.b`", "catalog:prod/`a``b`.`c d`", "catalog:prod/shop.`a\t`", "catalog:/..", "s3://lake"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if l, err := directory.Parse(text); err == nil {
			again, err := directory.Parse(l.String())
			require.NoError(t, err)
			require.Equal(t, l, again)
		}
	})
}
