package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"lakeplan/ddl"
	"lakeplan/internal/execute"
	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/planner"
)

// lake is a table in memory, and an executor whose calls can be interfered with. It has no rows.
type lake struct {
	execute.Executor
	request planner.Request
	calls   []string
	// before can fail a call, and after can lose its reply.
	before, after func(call string) error
	// frozen makes a change go unseen.
	frozen bool
}

func newLake(t *testing.T, have, want string, intents ...lakeschema.Intent) *lake {
	engine, err := ddl.Lookup("spark")
	require.NoError(t, err)
	current := &lakeschema.Table{Name: "db.t", Format: "iceberg", Version: 2, Live: true, UUID: "u", Can: iceberg.Capabilities(2, false), Fields: laketest.Fields(t, have)}
	for _, f := range lakeschema.Walk(current.Fields) {
		current.History.LastID++
		f.ID = current.History.LastID
	}
	for i := range intents {
		intents[i].Since = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	nothing := func(string) error { return nil }
	return &lake{before: nothing, after: nothing, request: planner.Request{
		Current: current, Desired: &lakeschema.Table{Name: "db.t", Fields: laketest.Fields(t, want)}, Intents: intents, Engine: engine,
		Usage: &lineage.Usage{Complete: true}, Now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC),
	}}
}

func converts(stage lakeschema.Phase, path ...string) lakeschema.Intent {
	return lakeschema.Intent{Verb: lakeschema.Convert, Path: path, Was: new(lakeschema.Primitive(lakeschema.String)), Stage: stage}
}

func (l *lake) call(name string, work func()) error {
	if err := l.before(name); err != nil {
		return err
	}
	l.calls = append(l.calls, name)
	work()
	return l.after(name)
}

func (*lake) Name() string                               { return "fake" }
func (*lake) Accept(context.Context, execute.Work) error { return nil }

func (l *lake) Alter(ctx context.Context, change execute.Change) (err error) {
	table := l.request.Current
	if change.Start.Fingerprint() != table.Fingerprint() {
		return execute.ErrChanged
	}
	var words []string
	for _, c := range change.Conditions {
		words = append(words, "if "+string(c.Kind))
	}
	if change.Checked != nil {
		if err := cmp.Or(l.before("check for a swap"), change.Checked(ctx)); err != nil {
			return err
		}
	}
	for _, op := range change.Ops {
		if table, err = lakeschema.Simulate(table, op); err != nil {
			return err
		}
		words = append(words, fmt.Sprint(op.Kind, " ", op.Path))
	}
	return l.call(strings.Join(words, ", "), func() {
		if !l.frozen {
			l.request.Current = table
		}
	})
}

func (l *lake) Check(_ context.Context, _ *lakeschema.Table, c lakeschema.Condition) (execute.Breaches, error) {
	return nil, l.call(string(c.Kind), func() {})
}

func (l *lake) Count(context.Context, *lakeschema.Table, []lakeschema.Conversion) (execute.Tally, error) {
	return execute.Tally{}, l.call("count", func() {})
}

func (l *lake) Fill(_ context.Context, _ *lakeschema.Table, op lakeschema.Op, _ func(execute.Progress)) (execute.Written, error) {
	return execute.Written{Commits: 1}, l.call(string(op.Kind), func() {})
}

func (*lake) Probe(context.Context, *lakeschema.Table, lakeschema.Path) error { return nil }

type silent struct{}

func (silent) Begin(string)              {}
func (silent) Progress(execute.Progress) {}
func (silent) End()                      {}
func (silent) Done(Done)                 {}
func (silent) Retry(error)               {}

func (l *lake) apply(t *testing.T) (*Apply, error) {
	l.calls = nil
	table := &Table{Executor: l, Replan: func(context.Context) (*planner.Plan, error) { return planner.Make(l.request) }}
	require.NoError(t, table.refresh(t.Context()))
	a, err := NewApply(t.Context(), table, "", nil)
	require.NoError(t, err)
	a.pause = func(context.Context, int) error { return nil }
	return a, a.Run(t.Context(), silent{})
}

func (l *lake) ends(t *testing.T, want Outcome) *Apply {
	t.Helper()
	a, err := l.apply(t)
	require.NoError(t, err)
	require.Equal(t, want, a.Outcome, "%v after %q", a.Waits, l.calls)
	return a
}

const swap = "if converted, comment n, rename n, rename n_v2"

var upToSwap = []string{"add n_v2", "none-only-new", "lossless", "trial", "backfill", "converted", swap}

func TestSwapIsOneChangeAndItsDropAnotherRun(t *testing.T) {
	l := newLake(t, "id: long, n: string, gone: int", "id: long, n: int", converts(lakeschema.ContractPhase, "n"),
		lakeschema.Intent{Verb: lakeschema.Retire, Path: lakeschema.Path{"gone"}, Stage: lakeschema.ContractPhase})
	a := l.ends(t, Stopped)
	require.Equal(t, upToSwap, l.calls[:len(upToSwap)])
	require.Equal(t, "swap-first", a.Waits[0].Rule)
	require.Nil(t, l.request.Current.Field(lakeschema.Path{"gone"}), "a drop that was shown is made")
	require.NotNil(t, l.request.Current.Field(lakeschema.Path{"n_old"}))

	l.ends(t, Finished)
	require.Equal(t, []string{"if none-only-old, if lossless, drop n_old"}, l.calls)
}

func TestLostReplyRepeatsNoChange(t *testing.T) {
	l := newLake(t, "id: long, n: string", "id: long, n: int", converts(lakeschema.ContractPhase, "n"))
	l.after = func(call string) error {
		if call == "add n_v2" || call == swap {
			return execute.ErrConflict
		}
		return nil
	}
	l.ends(t, Stopped)
	require.Equal(t, upToSwap, l.calls)
}

// write commits rows.
func (l *lake) write() {
	table := *l.request.Current
	table.Data.LastCommit = table.Data.LastCommit.Add(time.Second)
	l.request.Current = &table
}

func TestSwapWaitsForACheckThatNoWriterOvertakes(t *testing.T) {
	for commits, want := range map[int]Outcome{1: Reached, tries: Failed} {
		l := newLake(t, "id: long, n: string", "id: long, n: int", converts(lakeschema.Cutover, "n"))
		checks := 0
		l.before = func(call string) error {
			if call == "check for a swap" {
				if checks++; checks <= commits {
					l.write()
				}
			}
			return nil
		}
		a, err := l.apply(t)
		require.Equal(t, want, a.Outcome)
		require.Equal(t, min(commits+1, tries), checks)
		if want == Failed {
			require.ErrorContains(t, err, "pause the table's writers")
			require.NotContains(t, l.calls, swap)
		}
	}
}

func TestWriterBetweenCheckAndSwapIsReported(t *testing.T) {
	l := newLake(t, "id: long, n: string", "id: long, n: int", converts(lakeschema.Cutover, "n"))
	l.after = func(call string) error {
		if call == swap {
			l.write()
		}
		return nil
	}
	require.Contains(t, l.ends(t, Stopped).Waits[0].Reason, "a writer may have committed since the rows were checked")
}

func TestConflictsAreRetriedButNotForEver(t *testing.T) {
	for failures, want := range map[int]Outcome{tries - 1: Reached, tries: Failed} {
		l := newLake(t, "n: string", "n: int", converts(lakeschema.Backfill, "n"))
		l.before = func(call string) error {
			if call == "backfill" && failures > 0 {
				failures--
				return execute.ErrConflict
			}
			return nil
		}
		a, err := l.apply(t)
		require.Equal(t, want, a.Outcome)
		require.Equal(t, want == Failed, errors.Is(err, execute.ErrConflict))
	}
}

func TestInterruptionAtAnyCallIsResumed(t *testing.T) {
	for _, at := range upToSwap {
		l := newLake(t, "id: long, n: string", "id: long, n: int", converts(lakeschema.Cutover, "n"))
		l.before = func(call string) error {
			if call == at {
				return context.Canceled
			}
			return nil
		}
		a, err := l.apply(t)
		require.ErrorIs(t, err, context.Canceled)
		require.Equal(t, Interrupted, a.Outcome)
		l.before = func(string) error { return nil }
		l.ends(t, Reached)
		require.Equal(t, swap, l.calls[len(l.calls)-1])
	}
}

func TestWhatChangesDuringABackfillStopsTheCutover(t *testing.T) {
	for reason, change := range map[string]func(*planner.Request){
		"affects late.sql": func(r *planner.Request) {
			r.Usage = &lineage.Usage{Complete: true, Uses: []lineage.Use{{Consumer: "late.sql", Access: lineage.Reads, Path: lakeschema.Path{"n"}}}}
		},
		"intents changed": func(r *planner.Request) { r.Intents = []lakeschema.Intent{converts(lakeschema.Backfill, "n")} },
		"another table":   func(r *planner.Request) { r.Current = new(*r.Current); r.Current.UUID = "other" },
	} {
		l := newLake(t, "id: long, n: string", "id: long, n: int", converts(lakeschema.Cutover, "n"))
		l.after = func(call string) error {
			if call == "backfill" {
				change(&l.request)
			}
			return nil
		}
		require.Contains(t, l.ends(t, Stopped).Waits[0].Reason, reason)
		require.NotContains(t, l.calls, swap)
	}
}

func TestGateThatOpensDuringARunIsNotPassed(t *testing.T) {
	l := newLake(t, "id: long, n: string", "id: long, n: int", converts(lakeschema.Cutover, "n"))
	l.request.Usage = &lineage.Usage{}
	l.after = func(string) error {
		l.request.Usage = &lineage.Usage{Complete: true}
		return nil
	}
	require.Contains(t, l.ends(t, Stopped).Waits[0].Reason, "did not show it")
	require.NotContains(t, l.calls, swap)
}

func TestOnlyAgreedWorkIsHeldUp(t *testing.T) {
	l := newLake(t, "a: string, b: string", "a: int, b: int", converts(lakeschema.Backfill, "a"), converts(lakeschema.Expand, "b"))
	l.request.Usage = &lineage.Usage{} // which closes both cutovers
	l.ends(t, Reached)
	l.request.Intents[0].Stage = lakeschema.Cutover
	for _, wait := range l.ends(t, Stopped).Waits {
		require.NotEqual(t, "stage", wait.Rule)
	}
}

func TestChangeThatTheSourceDoesNotShowIsMadeOnce(t *testing.T) {
	l := newLake(t, "id: long", "id: long, n: int")
	l.frozen = true
	_, err := l.apply(t)
	require.ErrorContains(t, err, "the table does not show it")
	require.Equal(t, []string{"add n"}, l.calls)
}

func TestCutoverIsTakenBackOnlyIfNoBranchLosesValues(t *testing.T) {
	l := newLake(t, "id: long, n: string, n_v2: int", "id: long, n: int", converts(lakeschema.Cutover, "n"))
	expanded := l.request.Current.Fields
	l.ends(t, Reached)
	history := &l.request.Current.History
	history.Schemas = []lakeschema.SchemaVersion{{Fields: expanded[:2]}, {ID: 1, Fields: expanded}, {ID: 2, Fields: l.request.Current.Fields}}
	history.Branches = []string{"audit"}
	plan, err := planner.Make(l.request)
	require.NoError(t, err)
	r, err := NewRollback(t.Context(), &Table{Plan: plan, Executor: l}, lakeschema.Cutover, nil)
	require.NoError(t, err)
	var checked []string
	for _, c := range r.change.Conditions {
		checked = append(checked, fmt.Sprint(c.Kind, "@", c.Branch))
	}
	require.Equal(t, []string{"converted@", "converted@audit", "none-only-old@"}, checked)
}

func TestTableWithoutFieldsHasNothingToTakeBack(t *testing.T) {
	l := newLake(t, "id: long", "id: long")
	l.request.Current.Fields, l.request.Current.History.Schemas = nil, []lakeschema.SchemaVersion{{}}
	plan, err := planner.Make(l.request)
	require.NoError(t, err)
	r, err := NewRollback(t.Context(), &Table{Plan: plan, Executor: l}, "", nil)
	require.NoError(t, err)
	require.Equal(t, Finished, r.Outcome)
}
