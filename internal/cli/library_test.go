package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/connect"
)

// Whatever a config needs, the library gives the command's plan, or without Connect an error.
func TestLibraryPlansAsTheCommandDoes(t *testing.T) {
	const local = "{name: shop.orders, from: now.sql, to: t.sql}"
	for needs, project := range map[string]string{
		"catalog:prod/shop.orders":   `tables: [{from: "catalog:prod/shop.orders", to: t.sql}]`,
		"s3://lake/wh/shop/orders":   `tables: [{name: shop.orders, from: "s3://lake/wh/shop/orders", to: t.sql}]`,
		"registry:main/orders-value": `tables: [{name: shop.orders, from: now.sql, to: "registry:main/orders-value"}]`,
		// Lineage reads a namesake, and goes on if it cannot.
		"s3://lake/wh/crm/people": `tables: [` + local + `, {name: crm.orders, from: "s3://lake/wh/crm/people", to: t.sql}]`,
		"":                        `tables: [` + local + `, {from: "catalog:prod/crm.people", to: t.sql}]`,
	} {
		t.Run(needs, func(t *testing.T) {
			l, registry := newRemoteLake(t), laketest.NewRegistry(t)
			registry.Add("orders-value", `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": ["null", "long"]}, {"name": "note", "type": ["null", "string"]}]}`)
			l.write("now.sql", "CREATE TABLE shop.orders (id BIGINT)")
			l.write("t.sql", "CREATE TABLE shop.orders (id BIGINT, note STRING)")
			l.extend(fmt.Sprintf("registries: {main: {url: %q, timeout: 5m}}\n%s\n", registry.URL, project))
			opts := lakeplan.Options{Config: l.dir, Tables: []string{"shop.orders"}, Now: time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)}

			results, err := lakeplan.Plan(t.Context(), opts)
			if needs != "" {
				var refused *lakeschema.InputError
				require.ErrorAs(t, err, &refused)
				assert.Equal(t, needs, refused.Pos.File)
				assert.Contains(t, refused.Remedy, "connect.All")
				opts.Connect = connect.All
				results, err = lakeplan.Plan(t.Context(), opts)
			}
			require.NoError(t, err)
			var got strings.Builder
			require.NoError(t, lakeplan.WriteJSON(&got, results...))
			assert.Contains(t, got.String(), "ADD COLUMN note")
			assert.Equal(t, l.run(0, "plan", "shop.orders", "--now", "2027-03-01", "--format", "json"), got.String())
		})
	}
}

func TestLibraryDoesNotPlanWithoutTheViewsOfACatalog(t *testing.T) {
	l := newRemoteLake(t)
	l.write("t.sql", "CREATE TABLE shop.orders (id BIGINT)")
	l.extend(`lineage: ["catalog:prod/reports.*"]` + "\ntables: [{name: shop.orders, from: t.sql, to: t.sql}]")
	_, err := lakeplan.Plan(t.Context(), lakeplan.Options{Config: l.dir})
	require.ErrorContains(t, err, "catalog:prod/reports.*: this is not a local file")
}
