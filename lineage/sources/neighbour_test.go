package sources_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/sqluse/usetest"
	"lakeplan/lineage/sources"
)

func TestNeighbourCountsAsAWantedTableDoes(t *testing.T) {
	for _, c := range []struct {
		files   []string
		verdict lineage.Verdict
		read    bool
	}{
		{[]string{"a.sql", "select name from shop.customers"}, lineage.Clear, false},
		{[]string{"a.sql", "select c.name from shop.customers c, shop.orders o"}, lineage.Clear, true},
		{[]string{"a.sql", "select c.nmae from shop.customers c, shop.orders o"}, lineage.Unknown, true},
		{[]string{"a.sql", "select 1 from shop.orders natural join shop.customers"}, lineage.Clear, true},
		{[]string{"a.sql", "select name from w, shop.customers", "v.sql", "create view v as select id from shop.orders", "w.sql", "create view w as table v"}, lineage.Clear, true},
		// That a name is a known table's must hide no use of the table that is wanted.
		{[]string{"a.sql", "create temporary view customers as select * from shop.orders", "b.sql", "select * from customers"}, lineage.Readers, true},
		{[]string{"a.sql", "create temporary view customers as select * from shop.orders", "b.sql", "select * from shop.customers"}, lineage.Clear, true},
		{[]string{"a.sql", "create table shop.customers (status string) location 's3://lake/orders'"}, lineage.Unknown, false},
		{[]string{"a.sql", "create table shop.customers using jdbc options (query 'select status from shop.orders')"}, lineage.Unknown, false},
		{[]string{"a.sql", "create table shop.orders (status string) location 's3://lake/orders'"}, lineage.Clear, false},
	} {
		paths := []string{usetest.Write(t, append(c.files, "z.sql", "select id from shop.orders")...)}
		targets := usetest.Targets()
		both, err := sources.Load(t.Context(), paths, targets, sources.Options{})
		require.NoError(t, err)
		assert.Equal(t, c.verdict, both[0].Verdict(lakeschema.Path{"status"}), c.files)

		fields, read := targets[1].Fields, false
		targets[1] = lineage.Target{Name: "shop.customers", Neighbour: func() ([]lakeschema.Field, [][]lakeschema.Field) {
			read = true
			return fields, nil
		}}
		one, err := sources.Load(t.Context(), paths, targets, sources.Options{})
		require.NoError(t, err)
		assert.Equal(t, both[0].Uses, one[0].Uses, c.files)
		assert.Equal(t, c.read, read, c.files)
		assert.Nil(t, one[1])
	}
}

func TestTargetWithNoFieldsPutsOnlyItselfInDoubt(t *testing.T) {
	targets := usetest.Targets()
	targets[1].Fields = nil
	dir := usetest.Write(t, "a.sql", "select c.name from shop.customers c, shop.orders o")
	usages, err := sources.Load(t.Context(), []string{dir}, targets, sources.Options{})
	require.NoError(t, err)
	assert.Equal(t, lineage.Clear, usages[0].Verdict(lakeschema.Path{"status"}))
	assert.Equal(t, lineage.Unknown, usages[1].Verdict(lakeschema.Path{"name"}))
}
