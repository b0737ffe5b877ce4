package cli_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
)

// topicLake is a project with the local table shop.orders, and the registry main.
type topicLake struct {
	remoteLake
	registry *laketest.Registry
}

func newTopicLake(t *testing.T, columns string, versions ...string) topicLake {
	l := topicLake{remoteLake{T: t, dir: t.TempDir()}, laketest.NewRegistry(t)}
	t.Setenv("REGISTRY_TOKEN", laketest.ObjectSecret)
	laketest.Iceberg{Schemas: [][]lakeschema.Field{laketest.Fields(t, columns)}, Snapshots: 1}.Write(t, filepath.Join(l.dir, "orders"))
	l.publish(versions...)
	l.table("to: registry:main/orders-value")
	return l
}

// publish takes fields as NAME TYPE. They may be null, and have a default unless the type ends in !.
func (l topicLake) publish(versions ...string) {
	for _, version := range versions {
		var fields []string
		for field := range strings.SplitSeq(version, ", ") {
			name, typ, _ := strings.Cut(field, " ")
			fallback := `, "default": null`
			if strings.HasSuffix(typ, "!") {
				typ, fallback = typ[:len(typ)-1], ""
			}
			fields = append(fields, fmt.Sprintf(`{"name": %q, "type": ["null", %q]%s}`, name, typ, fallback))
		}
		l.registry.Add("orders-value", `{"type": "record", "name": "Order", "fields": [`+strings.Join(fields, ",")+`]}`)
	}
}

func (l topicLake) table(settings ...string) {
	l.write("lakeplan.yaml", fmt.Sprintf("registries: {main: {url: %q, token: \"${REGISTRY_TOKEN}\", timeout: 5m}}\ntables:\n- name: shop.orders\n  from: orders\n  %s\n",
		l.registry.URL, strings.Join(settings, "\n  ")))
}

func TestRegistryIsASource(t *testing.T) {
	l := newTopicLake(t, "id long", "id long", "id long, note string")
	assert.Contains(t, l.run(0, "plan"), "ALTER TABLE shop.orders ADD COLUMN note")
	assert.Equal(t, []string{"/subjects/orders-value/versions/latest"}, l.registry.Requests())
	assert.Contains(t, l.run(0, "inspect", "registry:main/orders-value@2", "--format", "sql", "--table", "t"), "note string")

	l.table("to: registry:main/orders")
	assert.Contains(t, l.run(1, "plan"), `did you mean "orders-value"?`)
	l.write("t.sql", "CREATE TABLE t (id BIGINT)")
	l.table("to: t.sql")
	l.extend("- {name: shop.other, from: \"registry:main/nothing\", to: t.sql}\n")
	out := l.run(1, "plan", "shop.other")
	assert.Contains(t, out, `no subject "nothing"`)
	assert.NotContains(t, out, "CREATE TABLE")
}

func TestRegistryGivesTransitiveModesItsVersions(t *testing.T) {
	// Version 3 reads version 2, and not version 1.
	l := newTopicLake(t, "id long", "id long, code string", "id long", "id long, code long")
	const breach = "old data written with registry:main/orders-value@1 cannot be read"
	for _, from := range []string{"registry:main/orders-value@2", filepath.Join(l.dir, "orders")} {
		l.run(0, "diff", from, "registry:main/orders-value", "--compatibility", "BACKWARD")
		assert.Contains(t, flowing(l.run(3, "diff", from, "registry:main/orders-value", "--compatibility", "BACKWARD_TRANSITIVE")), breach)
	}
	l.run(0, "check", "--live", "--compatibility", "BACKWARD")
	assert.Contains(t, flowing(l.run(3, "check", "--live", "--compatibility", "BACKWARD_TRANSITIVE")), breach)

	l.table("to: registry:main/orders-value@2")
	l.commit(0)
	l.table("to: registry:main/orders-value@3")
	l.run(0, "check", "--live", "--against", "main", "--compatibility", "BACKWARD")
	assert.Contains(t, flowing(l.run(3, "check", "--live", "--against", "main", "--compatibility", "BACKWARD_TRANSITIVE")), breach)
	l.publish("id long, code long, more long!")
	l.table("to: registry:main/orders-value@4")
	assert.Contains(t, flowing(l.run(3, "check", "--live", "--against", "main", "--compatibility", "BACKWARD")), "written with registry:main/orders-value@2")
}

func flowing(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestRegistryIsNotReachedOffline(t *testing.T) {
	l := newTopicLake(t, "id long, fax string", "id long, fax string", "id long")
	const pinned = "to: registry:main/orders-value@1"
	l.write("t.sql", "CREATE TABLE shop.orders (id BIGINT, fax STRING)")
	l.table(pinned)
	l.commit(0)
	t.Setenv("REGISTRY_TOKEN", "")
	out := flowing(l.run(0, "check", "--against", "main"))
	assert.Contains(t, out, "1 schema in a registry could not be judged")
	assert.Contains(t, out, "registry:main/orders-value@1 is not read offline")
	assert.Equal(t, []string{"shop.orders unjudged"}, l.tables(0, "check", "--against", "main"))
	for what, settings := range map[string][]string{
		"to registry:main/orders-value@2 is not judged": {"to: registry:main/orders-value@2"},
		"t.sql is not judged":                           {"to: t.sql"},
		"its intents is not judged":                     {pinned, "intents: [{retire: fax, since: 2020-01-01, stage: contract}]"},
		"the new table is not judged":                   {pinned + "\n- name: shop.more", "to: registry:main/more-value"},
	} {
		l.table(settings...)
		assert.Contains(t, flowing(l.run(3, "check", "--against", "main")), what)
	}
	l.write("lakeplan.yaml", "tables: []")
	for _, format := range []string{"text", "json", "markdown", "github", "sarif", "junit"} {
		assert.Contains(t, flowing(l.run(3, "check", "--against", "main", "--format", format)), "removal is not judged")
	}
	assert.Empty(t, l.registry.Requests())
}

func TestRegistryMigrationIsJudgedLive(t *testing.T) {
	l := newTopicLake(t, "id long, fax string", "id long, fax string")
	l.commit(90)
	live := []string{"check", "--live", "--against", "main"}
	assert.Equal(t, []string{"shop.orders unchanged"}, l.tables(0, live...))
	l.publish("id long")
	assert.Contains(t, l.run(3, live...), "intent-missing")

	retire := func(days int, stage string) {
		l.table("to: registry:main/orders-value", "lineage_complete: true",
			fmt.Sprintf("intents: [{retire: fax, since: %s, stage: %s}]", time.Now().UTC().AddDate(0, 0, -days).Format(time.DateOnly), stage))
	}
	retire(0, "contract")
	assert.Contains(t, l.run(3, live...), "cooldown")
	retire(60, "cutover")
	l.commit(60)
	retire(60, "contract")
	l.run(0, live...)

	l.registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	assert.Contains(t, l.run(1, live...), "401 Unauthorized")
}

func TestRegistryTopicMovesAheadOfItsTable(t *testing.T) {
	l := newTopicLake(t, "id long not null, qty int, fax string, loaded date", "id int, qty int, fax string, ssn string")
	l.write("t.sql", "CREATE TABLE shop.orders (id BIGINT NOT NULL, qty INT, fax STRING, loaded DATE)")
	alerts := func(code int, settings ...string) string {
		l.table(append(settings, "policy: {rules: {topic-ahead: error}}")...)
		return flowing(l.run(code, "drift"))
	}
	out := alerts(2, "to: t.sql", "upstream: registry:main/orders-value")
	assert.Contains(t, out, "ssn is in registry:main/orders-value@1, but not in the table")
	assert.Contains(t, out, "id may be NULL in registry:main/orders-value@1, and is required in the table")
	assert.NotRegexp(t, "id is int|loaded", out)
	alerts(0, "to: t.sql", "upstream: registry:main/orders-value@1")

	l.publish("id int, qty long, ssn string, coupon string")
	out = alerts(2, "to: t.sql", "upstream: registry:main/orders-value@1")
	assert.Contains(t, out, "coupon is in registry:main/orders-value@2, but not in the table")
	assert.Contains(t, out, "qty is long in registry:main/orders-value@2, and int in the table")
	assert.Contains(t, out, "fax is in the table, but no longer in registry:main/orders-value@2")
	assert.NotContains(t, out, "ssn")
	assert.Contains(t, alerts(1, "to: t.sql", "upstream: registry:main/gone"), `no subject "gone"`)
	assert.Contains(t, alerts(1, "to: t.sql", "upstream: orders-value"), "upstream must name a subject")

	l = newTopicLake(t, "id long", "id long", "id long, coupon string")
	assert.Equal(t, []string{"shop.orders drifted"}, l.tables(2, "drift"))
	out = flowing(l.run(2, "drift"))
	assert.Contains(t, out, "coupon is in registry:main/orders-value@2, but not in the table")
	assert.NotContains(t, out, "git")
	l.table("to: registry:main/orders-value@1")
	assert.Equal(t, []string{"shop.orders in-sync"}, l.tables(0, "drift"))
	assert.Contains(t, flowing(l.run(0, "drift")), "coupon is in registry:main/orders-value@2")
}
