package dbt_test

import (
	"fmt"
	"testing"

	"lakeplan/lineage/internal/sqluse/usetest"
)

func TestWhatCompiledSQLHides(t *testing.T) {
	const model = `"compiled_code": "select id from shop.orders", "raw_code": `
	for _, c := range []struct{ source, model, macro, want string }{
		{model: model + `"{# status #} select id from {{ source('s', 'o') }} -- tags"`, want: "m:id"},
		{model: model + `"select id from {{ source('s', 'o') }} o {% if is_incremental() %} where o.address.zip > 1 {% endif %}"`, want: "m:?address.zip m:id"},
		{model: model + `"select id from {{ source('s', 'o') }} {% if a %} where id <> '--' and status = 1 {% endif %} -- it's tags"`, want: "m:?status m:id"},
		{model: model + `"select id from {{ source('s', 'o') }} {% if a %} where id <> 'a/*' and status = 1 {% endif %} /* tags */"`, want: "m:?status m:id"},
		{model: model + `"select id from {{ source('s', 'o') }} {# /* -- tags\r\n status ' -"`, want: "m:?status m:id"},
		{model: model + `"{% set v = get_column_values(source('s', 'o'), 'status') %} select id from {{ source('s', 'o') }}"`, want: "m:?status m:id"},
		{model: model + `"", "config": {"post-hook": [{"sql": "insert into x select tags from {{ source(\"s\", 'o') }}"}]}`, want: "m:?. m:id"},
		{model: model + `""`, source: `, "loaded_at_field": "id", "freshness": {"filter": "status = 1"}`, want: "m:id o:id o:status"},
		{model: model + `""`, source: `, "loaded_at_query": "select max(status) from {{ this }}"`, want: "m:id o:status"},
		{model: model + `""`, macro: `{% do run_query('select tags from ' ~ source('s', 'o')) %}`, want: "m:id macro.p.x:?."},
		{model: model + `""`, macro: `{% call statement('x') %} select 1 from {{ relation }} {% endcall %}`, want: "m:id"},
	} {
		text := fmt.Sprintf(`{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"},
			"sources": {"source.p.s.o": {"resource_type": "source", "name": "o", "source_name": "s", "schema": "shop", "identifier": "orders" %s}},
			"nodes": {"model.p.m": {"resource_type": "model", "name": "m", "schema": "mart", "depends_on": {"nodes": ["source.p.s.o"]}, %s}},
			"macros": {"macro.p.x": {"package_name": "p", "macro_sql": "%s"}}}`, c.source, c.model, c.macro)
		if got := usetest.Summary(usetest.Orders(t, "manifest.json", text), usetest.ByConsumer); got != c.want {
			t.Errorf("%+v\n got %s", c, got)
		}
	}
}
