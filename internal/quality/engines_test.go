//go:build engines

package quality_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/engines"
	"lakeplan/internal/language"
	"lakeplan/internal/quality"
)

const promises = `
metadata: {name: lake.quality.t}
spec:
  schema:
    fields:
      - {name: id, type: long}
      - {name: order, type: float}
      - {name: d, type: date}
      - {name: at, type: timestamptz}
      - {name: local, type: timestamp}
      - {name: s, type: "struct<n: int>"}
      - {name: l, type: "list<struct<n: int>>"}
      - {name: m, type: "map<string, int>"}
  quality:
    - not_null: id
    - unique: id
    - {range: order, min: -1, max: 0.1}
    - {range: d, min: 2027-01-02}
    - {range: at, max: "2027-01-01T13:00:00+01:00"}
    - {range: local, min: "2027-01-01 12:00:01"}
    - not_null: s.n
    - unique: s.n
    - not_null: l.n
    - {range: l.element.n, max: 1}
    - {allowed_keys: m, keys: ["it's"]}
    - {range: m.value, min: 1}
`

var violations = []int64{1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1}

var setUp = map[string][]string{
	"spark": {
		"CREATE NAMESPACE IF NOT EXISTS lake.quality",
		"CREATE TABLE lake.quality.t (id bigint, `order` float, d date, at timestamp, local timestamp_ntz, s struct<n: int>, l array<struct<n: int>>, m map<string, int>) USING iceberg",
		`INSERT INTO lake.quality.t VALUES
		(1, 0.1, DATE '2027-01-01', TIMESTAMP '2027-01-01 12:00:00Z', TIMESTAMP_NTZ '2027-01-01 12:00:00', named_struct('n', 1), array(named_struct('n', 1), NULL), map('it\'s', 1)),
		(1, 0.2, DATE '2027-01-02', TIMESTAMP '2027-01-01 12:00:01Z', TIMESTAMP_NTZ '2027-01-01 12:00:01', named_struct('n', NULL), array(named_struct('n', NULL), named_struct('n', 2)), map('b', 0)),
		(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`,
	},
}

func TestQueriesCountViolations(t *testing.T) {
	table, err := language.Parse("t.yaml", []byte(promises), language.Options{})
	require.NoError(t, err)
	for _, version := range []string{"spark@4.1"} {
		t.Run(version, func(t *testing.T) {
			name, _, _ := strings.Cut(version, "@")
			engine, err := engines.Start(t.Context(), version, t.TempDir())
			require.NoError(t, err)
			defer engine.Close()
			for _, statement := range setUp[name] {
				_, err := engine.Query(t.Context(), statement)
				require.NoError(t, err)
			}
			for i, rule := range table.Contract.Quality {
				query, err := quality.Compile(name, table, rule)
				require.NoError(t, err)
				result, err := engine.Query(t.Context(), query.SQL)
				require.NoError(t, err, query.SQL)
				require.Equal(t, [][]any{{violations[i]}}, result.Rows, query.SQL)
			}
		})
	}
}
