package drive

import (
	"context"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"lakeplan/ddl"
	"lakeplan/internal/arrowexpr"
	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/execute"
	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// These tests tie the words that this package looks for to the packages that write them.

type renamed struct {
	*lake
	name string
}

func (r renamed) Name() string { return r.name }

func TestOnlyAnEngineHasAGapBetweenTwoRenames(t *testing.T) {
	for _, name := range []string{"spark", ddl.Embedded} {
		l := newLake(t, "id: long, n: string", "id: long, n: int", converts(lakeschema.Cutover, "n"))
		table := &Table{Executor: renamed{l, name}, Replan: func(context.Context) (*planner.Plan, error) { return planner.Make(l.request) }}
		require.NoError(t, table.refresh(t.Context()))
		a, err := NewApply(t.Context(), table, "", nil)
		require.NoError(t, err)
		notes := strings.Join(a.Phases[len(a.Phases)-1].Notes, "\n")
		require.Contains(t, notes, "Pause writers first")
		require.Equal(t, name == "spark", strings.Contains(notes, "that name does not exist"), notes)
	}
}

func TestRollbackKnowsEachExecutorsWordsForAnOldFieldAlone(t *testing.T) {
	l := newLake(t, "old: int, new: int", "new: int")
	table, from := l.request.Current, lakeschema.Path{"old"}
	row, _, err := array.RecordFromJSON(memory.DefaultAllocator, datafile.SchemaOf(table.Fields), strings.NewReader(`[{"old": 1}]`))
	require.NoError(t, err)
	for _, kind := range []lakeschema.ConditionKind{lakeschema.NoneOnlyOld, lakeschema.Converted} {
		c := lakeschema.Condition{Kind: kind, Conversions: []lakeschema.Conversion{{From: from, To: lakeschema.Path{"new"}, Value: expr.Ref(table.Fields, from)}}}
		statements, err := ddl.Guard(l.request.Engine, table, lakeschema.Guard{Conditions: []lakeschema.Condition{c}})
		require.NoError(t, err)
		check, err := arrowexpr.NewCheck(table.Fields, c)
		require.NoError(t, err)
		faults, err := check.Faults(row)
		require.NoError(t, err)
		require.Len(t, faults, 1)
		for _, what := range []string{statements[len(statements)-1], faults[0].What} {
			remedy := (&Rollback{phase: lakeschema.Cutover}).remedy(execute.Breach{What: what})
			require.Equal(t, kind == lakeschema.NoneOnlyOld, strings.Contains(remedy, "the old field alone"), what)
		}
	}
}
