package sources_test

import (
	"slices"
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
		// A name with no schema may be another dataset, whose columns would leave the field to the table beside it.
		{[]string{"a.sql", "select 1 from shop.orders natural join customers", "b.sql", "table staging.customers"}, lineage.Unknown, true},
		{[]string{"a.sql", "merge into customers c using shop.orders o on c.id = o.id when matched then update set *", "b.sql", "table staging.customers"}, lineage.Unknown, true},
		{[]string{"a.sql", "merge into shop.customers c using shop.orders o on c.id = o.id when matched then update set *"}, lineage.Clear, true},
		{[]string{"a.sql", "merge with schema evolution into shop.customers c using shop.orders o on c.id = o.id when matched then update set *"}, lineage.Readers, true},
		// The neighbour's schema may be behind.
		{[]string{"a.sql", `select "status", "nickname" from shop.orders, shop.customers`}, lineage.Unknown, true},
		{[]string{"a.sql", `select name, "nickname" from shop.orders, shop.customers`}, lineage.Clear, true},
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

// besideCustomers returns what files show about shop.orders, which must not depend on whether shop.customers is wanted.
func besideCustomers(t *testing.T, files ...string) *lineage.Usage {
	paths := []string{usetest.Write(t, append(files, "z.sql", "select tags from shop.orders")...)}
	targets := append(usetest.Targets(), lineage.Target{Name: "staging.orders", Fields: usetest.Targets()[0].Fields})
	both, err := sources.Load(t.Context(), paths, targets, sources.Options{})
	require.NoError(t, err)
	fields := targets[1].Fields
	targets[1] = lineage.Target{Name: "shop.customers", Neighbour: func() ([]lakeschema.Field, [][]lakeschema.Field) { return fields, nil }}
	one, err := sources.Load(t.Context(), paths, targets, sources.Options{})
	require.NoError(t, err)
	assert.Equal(t, both[0].Uses, one[0].Uses, files)
	return one[0]
}

func TestOnlyASureTableDrawsANameAway(t *testing.T) {
	const namesake = "select n from staging.customers"
	query := func(table, name string) string {
		return "select status from shop.orders where exists (select 1 from " + table + " where " + name + " = 1)"
	}
	for _, c := range []struct {
		files   []string
		verdict lineage.Verdict
	}{
		{[]string{"a.sql", query("shop.customers", "id")}, lineage.Clear},
		{[]string{"a.sql", query("customers", "id")}, lineage.Clear},
		{[]string{"a.sql", "use shop; " + query("customers", "id"), "b.sql", namesake}, lineage.Clear},
		{[]string{"a.sql", query("customers c", "c.id"), "b.sql", namesake}, lineage.Clear},
		{[]string{"a.sql", query("customers", "name"), "b.sql", namesake}, lineage.Clear},
		{[]string{"a.sql", query("customers", "id"), "b.sql", namesake}, lineage.Unknown},
		{[]string{"a.sql", query("customers", "id"), "b.sql", "create view staging.customers as select 1 as n"}, lineage.Unknown},
		{[]string{"a.sql", query("${db}.customers", "id"), "b.sql", namesake}, lineage.Unknown},
		{[]string{"a.sql", query("(select * from customers)", "id"), "b.sql", namesake}, lineage.Unknown},
		{[]string{"a.sql", "use shop; " + query("customers", "id"), "b.sql", "create temporary view customers as select 1 as n"}, lineage.Unknown},
	} {
		assert.Equal(t, c.verdict, besideCustomers(t, c.files...).Verdict(lakeschema.Path{"id"}), c.files)
	}
}

func TestTemporaryViewUnderATablesName(t *testing.T) {
	for _, c := range []struct {
		view, query string
		verdict     lineage.Verdict
	}{
		{"*", "use shop; select id from orders", lineage.Clear},
		{"*, 1 as one", "use shop; select id from orders", lineage.Clear},
		{"id, billing", "use shop; select id from orders", lineage.Clear},
		{"billing as address", "use shop; select address.zip from orders", lineage.Readers},
		{"*", "use staging; select billing.zip from orders", lineage.Readers},
	} {
		usage := besideCustomers(t, "a.sql", "create temporary view orders as select "+c.view+" from shop.orders", "b.sql", c.query)
		assert.Equal(t, c.verdict, usage.Verdict(lakeschema.Path{"billing", "zip"}), c)
	}
}

func TestNeighbourThatIsBehindHidesNoWriteByPosition(t *testing.T) {
	for _, sql := range []string{
		"insert into shop.orders select id, nickname from shop.customers",
		"merge into shop.orders o using shop.customers c on o.id = c.nickname when not matched then insert *",
	} {
		uses := besideCustomers(t, "a.sql", sql).Uses
		assert.True(t, slices.ContainsFunc(uses, func(use lineage.Use) bool { return use.Positional && len(use.Path) == 0 }), sql)
	}
}

func TestNeighbourThatIsBehindHidesNoViewsStar(t *testing.T) {
	uses := besideCustomers(t, "a.sql", "create view v as select o.*, c.nickname from shop.orders o, shop.customers c").Uses
	assert.True(t, slices.ContainsFunc(uses, func(use lineage.Use) bool { return use.View && use.Star && use.Access == lineage.Reads }))
}

func TestNeighbourDeclaredOverAViewIsAUser(t *testing.T) {
	uses := besideCustomers(t, "v.sql", "create view v as select * from shop.orders",
		"a.sql", "create table shop.customers using jdbc options (query 'select status from v')").Of(lakeschema.Path{"status"})
	assert.True(t, slices.ContainsFunc(uses, func(use lineage.Use) bool { return use.Consumer == "a.sql" }))
}
