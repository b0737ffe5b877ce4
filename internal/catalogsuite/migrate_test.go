//go:build engines

package catalogsuite

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/cli"
	"lakeplan/internal/embedded"
	"lakeplan/internal/engines"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema/source"
)

// migration is how a catalog's tables are taken to a zip code that is a number.
type migration struct {
	definition properties
	// address is the server's, as the definition has it, and commit is in each request that commits.
	address, commit string
	// atOnce has two runs race in the long run. It needs a server that refuses the second of two commits.
	atOnce bool
	// rows are those of shop.orders, as read spells them.
	rows []string
	// read returns a line of table, id and zip code for each row, as another's client reads them.
	read func(tables []string) string
}

// pyicebergRows are those that writer.py gives shop.orders.
var pyicebergRows = []string{"shop.orders\t0\t1", "shop.orders\t1\t1"}

func (p *project) pyicebergReader(python string, definition properties) func([]string) string {
	return func(tables []string) string { return p.python(python, "reader.py", definition, tables...) }
}

// migrate applies the migration to shop.orders, over a connection that loses the reply to every other commit.
// The long run adds a table of each format version, which lakeplan creates.
func (p *project) migrate(m migration) {
	p.Helper()
	lossy, lost := m.definition, new(atomic.Int64)
	if m.address != "" {
		lossy = properties{}
		proxy := p.loseReplies(m.address, m.commit, lost)
		for key, value := range m.definition {
			lossy[key] = strings.ReplaceAll(value, m.address, proxy)
		}
	}
	p.define(lossy)
	desired := regexp.MustCompile(`(?i)(zip\W+)string`).ReplaceAllString(p.run(0, "inspect", "catalog:prod/shop.orders", "--format", "sql"), "${1}INT")
	p.retype(lossy, "shop.orders", desired, 1)
	assert.True(p, m.address == "" || lost.Load() > 0, "no reply was lost")

	tables := []string{"shop.orders"}
	for version := 1; version <= 3 && engines.Long(); version++ {
		name := fmt.Sprint("shop.made_v", version)
		create := "CREATE TABLE %s (id bigint NOT NULL, address struct<zip: %s, city: string>) USING iceberg PARTITIONED BY (bucket(4, id)) TBLPROPERTIES ('format-version'='%d')"
		p.describe(m.definition, name, fmt.Sprintf(create, name, "string", version), "")
		p.run(0, "apply", "--yes")
		var rows []any
		for id := range 20 {
			rows = append(rows, map[string]any{"id": id, "address": map[string]any{"zip": fmt.Sprint(100 + id)}})
			m.rows = append(m.rows, fmt.Sprintf("%s\t%d\t%d", name, id, 100+id))
		}
		p.appendRows(m.definition, name, rows)
		p.retype(m.definition, name, fmt.Sprintf(create, name, "int", version), map[bool]int{false: 1, true: 2}[m.atOnce])
		tables = append(tables, name)
	}
	assert.ElementsMatch(p, m.rows, strings.Split(strings.TrimSpace(m.read(tables)), "\n"))
}

// describe writes a config with one table.
func (p *project) describe(definition properties, name, desired, intent string) {
	p.write("desired.sql", desired)
	p.define(definition, "policy: {cooldown: 0d}",
		fmt.Sprintf("tables: [{from: 'catalog:prod/%s', to: desired.sql, lineage_complete: true, intents: [%s]}]", name, intent))
}

// retype goes to the cutover in some runs at once, and then to the end.
func (p *project) retype(definition properties, name, desired string, runs int) {
	p.Helper()
	const intent = "{convert: address.zip, was: string, since: 2026-01-01, stage: %s}"
	p.describe(definition, name, desired, fmt.Sprintf(intent, "cutover"))
	var racing sync.WaitGroup
	for range runs - 1 {
		racing.Go(func() {
			var out strings.Builder
			assert.Zero(p, cli.Run(p.Context(), []string{"apply", "--yes", "-c", p.dir}, &out, &out), &out)
		})
	}
	p.run(0, "apply", "--yes")
	racing.Wait()
	assert.Contains(p, p.inspect(name).schema(), "address.zip_old string")
	p.describe(definition, name, desired, fmt.Sprintf(intent, "contract"))
	p.run(0, "apply", "--yes")
	p.run(0, "plan", "--detailed-exitcode")
	assert.Contains(p, p.inspect(name).schema(), "address.zip int")
}

func (p *project) appendRows(definition properties, name string, rows []any) {
	service := serviceOf(definition)
	defer func() { assert.NoError(p, service.Close()) }()
	text, err := json.Marshal(rows)
	require.NoError(p, err)
	e := embedded.Open(embedded.Options{Source: "catalog:prod/" + name, Read: source.Options{Services: map[string]source.Service{lakepath.CatalogScheme: service}}})
	require.NoError(p, e.Append(p.Context(), func(schema *arrow.Schema, add func(arrow.RecordBatch) error) error {
		batch, _, err := array.RecordFromJSON(memory.NewGoAllocator(), schema, bytes.NewReader(text))
		require.NoError(p, err)
		return add(batch)
	}))
}

// loseReplies returns the address of a proxy that hangs up on every other commit, once the server has answered it.
func (p *project) loseReplies(address, commit string, lost *atomic.Int64) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(p, err)
	p.Cleanup(func() { _ = listener.Close() })
	var commits atomic.Int64
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		var doomed atomic.Bool
		go func() {
			defer server.Close()
			var tail []byte // a request may come in pieces
			_, _ = io.Copy(watched{server, func(data []byte) bool {
				if tail = append(tail, data...); bytes.Contains(tail, []byte(commit)) {
					tail = nil
					doomed.Store(commits.Add(1)%2 == 1)
				}
				tail = tail[max(0, len(tail)-len(commit)):]
				return true
			}}, client)
		}()
		_, _ = io.Copy(watched{client, func([]byte) bool {
			if doomed.Load() {
				lost.Add(1)
			}
			return !doomed.Load()
		}}, server)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

// watched writes what passes, and fails at the first that does not.
type watched struct {
	to     io.Writer
	passes func([]byte) bool
}

func (w watched) Write(data []byte) (int, error) {
	if !w.passes(data) {
		return 0, net.ErrClosed
	}
	return w.to.Write(data)
}
