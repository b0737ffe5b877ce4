package drift

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/ddl"
	"lakeplan/internal/drift/survey"
	"lakeplan/internal/laketest"
	"lakeplan/internal/marks"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
	"lakeplan/planner"
)

// The planner is the oracle for the shortcut past it.
func TestIdenticalTablesHaveNothingToPlan(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const columns = "id long not null, price decimal(9,2), s struct<a: int, b: int>, l list<struct<x: int>>, m map<string, int>"
	edits := []func(*lakeschema.Table, *lakeschema.Field){
		func(*lakeschema.Table, *lakeschema.Field) {},
		func(_ *lakeschema.Table, f *lakeschema.Field) { f.Null = lakeschema.Required },
		func(_ *lakeschema.Table, f *lakeschema.Field) { f.Null = lakeschema.Optional },
		func(_ *lakeschema.Table, f *lakeschema.Field) { f.Doc, f.DocStated = "x", true },
		func(_ *lakeschema.Table, f *lakeschema.Field) { f.Doc = marks.Retired("", "") },
		func(_ *lakeschema.Table, f *lakeschema.Field) { f.Type = lakeschema.DecimalOf(10, 2) },
		func(t *lakeschema.Table, _ *lakeschema.Field) { t.Fields[2].Type.Fields[0].Name = "c" },
		func(t *lakeschema.Table, _ *lakeschema.Field) { t.Fields = t.Fields[:4] },
		func(t *lakeschema.Table, _ *lakeschema.Field) { t.Fields[0], t.Fields[1] = t.Fields[1], t.Fields[0] },
		func(t *lakeschema.Table, _ *lakeschema.Field) {
			t.Partition = []lakeschema.PartitionField{{Source: lakeschema.Path{"id"}, Transform: lakeschema.Identity}}
		},
	}
	engine, err := ddl.Lookup("")
	require.NoError(t, err)
	shortcuts := 0
	for range 3000 {
		var sides [2]*lakeschema.Table
		at := random.IntN(12)
		for i := range sides {
			sides[i] = &lakeschema.Table{Name: "t", Fields: laketest.Fields(t, columns), PartitionStated: true}
			var fields []*lakeschema.Field
			for _, f := range lakeschema.Walk(sides[i].Fields) {
				fields = append(fields, f)
			}
			edits[random.IntN(len(edits))](sides[i], fields[at%len(fields)])
		}
		current, err := source.Assume(sides[0], []string{"iceberg", "parquet"}[random.IntN(2)])
		require.NoError(t, err)
		if identical(current, sides[1]) {
			shortcuts++
			policy := planner.DefaultPolicy()
			policy.Order = planner.Strict
			plan, err := planner.Make(planner.Request{Current: current, Desired: sides[1], Engine: engine, Policy: policy})
			require.NoError(t, err)
			require.Empty(t, plan.Changes, "%s\n%s", laketest.Spell(current.Fields), laketest.Spell(sides[1].Fields))
		}
	}
	assert.Greater(t, shortcuts, 200)
}

func TestReadyBy(t *testing.T) {
	at := func(text string) time.Time {
		parsed, err := time.Parse("2006-01-02T15:04", "2027-03-"+text)
		require.NoError(t, err)
		return parsed
	}
	for name, c := range map[string]struct {
		by, zone, now, commits string
		expired                bool
		want                   survey.Result
	}{
		"in time":                     {"06:30", "", "02T07:00", "02T06:30", false, survey.Met},
		"not come":                    {"06:30", "", "02T07:00", "01T23:59", false, survey.Breached},
		"never written":               {"06:30", "", "02T07:00", "", false, survey.Breached},
		"not due yet":                 {"06:30", "", "02T06:00", "01T05:00", false, survey.Met},
		"yesterday was missed":        {"06:30", "", "03T06:00", "01T05:00 03T05:00", false, survey.Breached},
		"late":                        {"06:30", "", "02T07:00", "01T05:00 02T06:45", true, survey.Breached},
		"late, as the first commit":   {"06:30", "", "02T07:00", "02T06:45", false, survey.Breached},
		"in time, and written again":  {"06:30", "", "02T07:00", "02T05:00 02T06:45", false, survey.Met},
		"earlier snapshots expired":   {"06:30", "", "02T07:00", "02T06:45", true, survey.Unknown},
		"Berlin's day starts earlier": {"06:30", "Europe/Berlin", "02T07:00", "01T23:30", false, survey.Met},
		"late in summer time":         {"06:30", "Europe/Berlin", "28T07:00", "28T05:00", false, survey.Breached},
		"midnight ends the day":       {"00:00", "", "02T07:00", "01T22:00", false, survey.Met},
	} {
		data := lakeschema.Data{Expired: c.expired}
		for _, commit := range strings.Fields(c.commits) {
			data.Commits, data.LastCommit = append(data.Commits, at(commit)), at(commit)
		}
		got, message := readyBy(data, at(c.now), lakeschema.SLA{ReadyBy: c.by, TimeZone: c.zone})
		assert.Equal(t, c.want, got, "%s: %s", name, message)
	}
}

func TestAFinishedPhaseIsNotOffered(t *testing.T) {
	m := planner.Migration{Verb: lakeschema.Retire, Stage: lakeschema.Cutover, Gates: map[lakeschema.Phase]planner.Gate{lakeschema.Cutover: {}, lakeschema.ContractPhase: {}}}
	assert.Equal(t, "cutover may run; contract is closed: its intent needs stage: contract", waits(m))
	m.Done = lakeschema.Cutover
	assert.Equal(t, "contract is closed: its intent needs stage: contract", waits(m))
}
