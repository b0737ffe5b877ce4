package planner_test

import (
	"slices"
	"strings"
	"testing"

	"lakeplan/ddl"
	"lakeplan/internal/engines"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

const composed, decomposed = "`caf\u00e9`", "`cafe\u0301`"

func finding(plan *planner.Plan, rule string) lakeschema.Finding {
	if i := slices.IndexFunc(plan.Findings, func(f lakeschema.Finding) bool { return f.Rule == rule }); i >= 0 {
		return plan.Findings[i]
	}
	return lakeschema.Finding{}
}

func TestNamesThatOnlyLookTheSameAreRefusedWithTheCause(t *testing.T) {
	for _, s := range []scenario{
		{name: "one type", have: "id int, " + composed + " string", want: "id int, " + decomposed + " string"},
		{name: "two types", have: "id int, " + decomposed + " string", want: "id int, " + composed + " int"},
		{name: "in a list, in capitals", have: "s array<struct<a: int, " + composed + ": int>>", want: "s array<struct<a: int, " + strings.ToUpper(decomposed) + ": int>>"},
		{name: "retired", have: "id int, " + composed + " string", want: "id int, " + decomposed + " string", intents: []string{"retire: caf\u00e9" + agreed}},
	} {
		t.Run(s.name, func(t *testing.T) {
			plan := makePlan(t, s.request(t))
			f := finding(plan, "name-lookalike")
			if len(plan.Phases) > 0 || !strings.Contains(f.Message, "normalisation") || !strings.Contains(f.Message, `\u00e9`) || !strings.Contains(f.Message, `\u0301`) {
				t.Fatalf("%s\n%s", outline(plan), f.Message)
			}
			// The intent that it prints makes a rename of the two.
			_, line, _ := strings.Cut(f.Fix, "- {")
			s.intents = []string{strings.TrimSuffix(line, "}")}
			if plan = makePlan(t, s.request(t)); plan.Refused() || plan.Changes[0].Kind != planner.Rename {
				t.Errorf("with %s:\n%s", line, outline(plan))
			}
		})
	}
}

func TestAnIntentThatOnlyLooksLikeItsFieldSaysSo(t *testing.T) {
	for _, s := range []scenario{
		{want: "id int", intents: []string{"retire: cafe\u0301" + agreed}},
		{want: "id int, shop string", intents: []string{"rename: cafe\u0301, to: shop"}},
		{want: "id int, " + composed + " int", intents: []string{"convert: cafe\u0301"}},
	} {
		s.have = "id int, " + composed + " string"
		// With no history, a retire intent for a name that the table lacks passes for a fulfilled one.
		s.change = func(req *planner.Request) { req.Current.History.Schemas = nil }
		if f := finding(makePlan(t, s.request(t)), "intent-unfit"); !strings.Contains(f.Message, "normalisation") {
			t.Errorf("%s gives %q", s.intents, f.Message)
		}
	}
}

// cutByClient reports whether the engine's client would cut any statement of a plan in two.
func cutByClient(t *testing.T, plan *planner.Plan) bool {
	t.Helper()
	var all []string
	collect := func(statements []string, err error) {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, statements...)
	}
	e := plan.Request.Engine
	for _, phase := range plan.Phases {
		collect(ddl.Guard(e, phase.Start, phase.Guard))
		for before, step := range planner.Replay(phase.Start, phase.Steps) {
			collect(ddl.Statements(e, before, step.Op))
		}
	}
	return len(engines.Split(strings.Join(all, ";\n"), e.Name == "trino")) != len(all)
}

func TestANameThatTheClientCutsIsWarnedOf(t *testing.T) {
	converts := "convert: n, to: m, using: \"concat(n, `a;b`)\""
	created := func(req *planner.Request) {
		req.Desired.Can, req.Desired.Format, req.Current = req.Current.Can, req.Current.Format, nil
	}
	for _, c := range []struct {
		scenario
		cut bool
	}{
		{scenario{name: "added", have: "id int", want: "id int, `a;b` int"}, true},
		{scenario{name: "added in a type", have: "id int", want: "id int, s struct<`a;b`: int>"}, true},
		{scenario{name: "created", have: "id int", want: "`a;b` int", change: created}, true},
		{scenario{name: "dropped from Delta", have: "id int, `a;b` int", want: "id int", format: "delta"}, true},
		{scenario{name: "the table", have: "id int", want: "id int, n int", change: func(req *planner.Request) { req.Current.Name = "db.`t;u`" }}, true},
		{scenario{name: "read by a backfill", have: "n string, `a;b` string", want: "m string, `a;b` string", intents: []string{converts}}, true},
		{scenario{name: "read only by a guard", have: "n string, `a;b` string", want: "m string, `a;b` string",
			intents: []string{converts + ", backfill: none" + agreed}, change: ran(t, longAgo, add("m", lakeschema.String), markOld("n", "m"))}, true},
		{scenario{name: "widened in a struct", have: "`a;b` struct<n: int>", want: "`a;b` struct<n: bigint>"}, true},
		{scenario{name: "renamed", have: "id int, n int", want: "id int, `a;b` int", intents: []string{"rename: n, to: 'a;b'" + agreed}}, true},
		{scenario{name: "added behind it", have: "s struct<`a;b`: int, z: int>", want: "s struct<`a;b`: int, n: int, z: int>",
			change: func(req *planner.Request) { req.Policy.Order = planner.Strict }}, true},
		{scenario{name: "beside a widening", have: "id int, `a;b` int", want: "id bigint, `a;b` int"}, false},
		{scenario{name: "not touched", have: "id int, `a;b` int", want: "id int, `a;b` int, n int"}, false},
		{scenario{name: "in a comment", have: "id int", want: "id int, n int COMMENT 'a; `b;c`'"}, false},
		{scenario{name: "behind a quote", have: "id int", want: "id int, `it's;b` int"}, false},
		{scenario{name: "on Trino", have: "id int", want: "id int, `a;b` int", engine: "trino"}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			plan := makePlan(t, c.request(t))
			warned := strings.Contains(finding(plan, "engine-fault").Message, "semicolon")
			if cut := cutByClient(t, plan); len(plan.Phases) == 0 || cut != c.cut || warned != c.cut {
				t.Errorf("cut: %t, warned: %t, want %t\n%s", cut, warned, c.cut, outline(plan))
			}
		})
	}
}

func TestOnlyIcebergHasTheNotesOnTrino(t *testing.T) {
	for _, format := range []string{"iceberg", "delta"} {
		for note, s := range map[string]scenario{
			"widened from int":     {have: "id int, n int", want: "id int, n bigint"},
			"old one's statistics": {have: "id int, n string", want: "id int, n int", intents: []string{"convert: n" + agreed}},
		} {
			s.format, s.change = format, func(req *planner.Request) { req.Current.Can.PartitionsEvolve = true }
			noted := slices.ContainsFunc(makePlan(t, s.request(t)).Phases, func(phase planner.Phase) bool {
				return strings.Contains(strings.Join(phase.Notes, " "), note)
			})
			if noted != (format == "iceberg") {
				t.Errorf("%s, %q: noted: %t", format, note, noted)
			}
		}
	}
}
