package planner

import (
	"fmt"
	"slices"

	"lakeplan/lakeschema"
)

// warn reports what stops nothing, but a person should know.
func (p *planning) warn() {
	for i := range p.Intents {
		if w := &p.Intents[i]; w.Verb == lakeschema.Waive && p.expired(w) {
			p.findings = append(p.findings, lakeschema.Finding{
				Rule: "waiver-expired", Path: w.Path, Pos: w.Pos,
				Message: fmt.Sprintf("the waiver for %s on %s ended on %s", w.Consumer, w.Path, day(w.Until)),
				Fix:     "Remove it, or ask the consumer's owner for a new date.",
			})
		}
	}
	p.warnOfUnmatched()
	for _, c := range p.changes {
		if c.Strategy != Refused {
			p.warnOfChange(c)
		}
	}
	for _, t := range p.tracks {
		if t.verb == lakeschema.Convert && !p.table.Can.PlainFiles {
			p.warnOfShadow(t)
		}
	}
	for n := range p.root.all() {
		if n.blocked() {
			continue
		}
		p.warnOfFill(n)
		if n.shadow != nil && p.table.Can.PlainFiles {
			p.report(n, "shadow-resumed", fmt.Sprintf("some files have %s already; where it is set, the copy takes it and leaves %s out", n.wanted(), n.path()),
				"Check that the two mean the same.")
		}
		if n.rebuilt && n.hoistedBy != "" {
			p.report(n, "rebuilt-higher-up", fmt.Sprintf("all of %s is written anew, because %s", n.path(), n.hoistedBy),
				"The plan works as it is. Removing that cause saves the rewrite.")
		}
	}
	if len(p.tracks) > 0 {
		p.warnOfTable()
	}
}

// warnOfEngine reports a fault of the engine that op can bring out on t.
func (p *planning) warnOfEngine(t *lakeschema.Table, op lakeschema.Op) {
	if p.Engine.Caveat == nil {
		return
	}
	if fault, remedy := p.Engine.Caveat(t, op); fault != "" {
		p.report(p.root, "engine-fault", fault, remedy)
	}
}

func (p *planning) warnOfFill(n *node) {
	switch {
	case n.fill == nil || n.fill.Agreed() != lakeschema.ContractPhase:
	case !n.filling:
		p.report(n, "fill-at-contract", fmt.Sprintf("the fill of %s is taken as done, since its stage is contract", n.path()),
			"If it has run, remove the intent. If not, set `stage: backfill`; on plain files, `stage: cutover`.")
	case n.owner() != nil:
		p.report(n, "fill-at-contract", fmt.Sprintf("the fill of %s is part of the new values of %s", n.path(), n.owner().path()),
			"If it is left from an earlier change, remove the intent before the backfill.")
	}
}

func (p *planning) warnOfTable() {
	if !p.Engine.Tested {
		p.report(p.root, "engine-not-run", fmt.Sprintf("the statements for %s follow its documentation, and have not been run on that version", p.Engine),
			"Run the plan on a copy of the table first.")
	}
	if p.Usage != nil && p.Usage.RebuiltBy != nil {
		model := p.Usage.RebuiltBy
		p.findings = append(p.findings, lakeschema.Finding{
			Rule: "table-rebuilt", Pos: model.Pos,
			Message: fmt.Sprintf("%s creates this table anew on each run, which would overwrite any DDL", model.Name),
			Fix:     "Change the model instead of running the statements. The gates and the consumers' duties hold all the same.",
		})
	}
	if p.grows && !p.Usage.Covered() {
		p.report(p.root, "writers-unknown", "no lineage covers the table; a writer that inserts by position would fail on the new field",
			"Give --lineage to have the writers checked.")
	}
	if p.Current != nil && p.table.Can.PlainFiles && p.table.Live && !p.table.Declared {
		p.report(p.root, "schema-from-files", "the current schema is the one in the files, which show a new declaration only once writers follow it",
			"Give the table's SHOW CREATE TABLE with --declared, so that planning again sees what has run.")
	}
}

func (p *planning) warnOfChange(c *change) {
	n := c.node
	if c.MissingIntent != "" && !c.unknown {
		p.report(n, "intent-missing", fmt.Sprintf("the %s of %s needs an intent before it can go further than expand", c.Kind, n.subject()),
			"Add this under `intents:`, in the table's entry in lakeplan.yaml or in a file for --intents, and raise its `stage` as people agree:\n  "+c.MissingIntent)
	}
	if c.Kind == Drop && c.Strategy == InPlace && p.table.Can.PlainFiles && slices.ContainsFunc(n.parent.children, func(other *node) bool {
		return other.kept() && other.at > n.at && !p.namesFolder(other)
	}) {
		p.report(n, "positions-shift", fmt.Sprintf("without %s, a reader that matches the files by position takes its values for the next field's", c.Path),
			"Spark, Trino and Athena match Parquet by name unless they are set otherwise. Check that no reader is.")
	}
	if c.appended {
		p.report(n, "order-appended", n.path().String()+" goes last, not where the desired schema has it",
			"Nothing needs doing: order is not drift. For exact positions set policy.order to strict.")
	}
	switch {
	case c.Kind == Widen && n.have.Type.Kind == lakeschema.Float:
		fix := "Look for readers that compare it for equality."
		if c.Strategy == InPlace {
			fix += " Trino can fail to filter on it in old files; if that reads the table, add a convert intent to rewrite them."
		}
		p.report(n, "float-widened", fmt.Sprintf("old values of %s will show their rounding: 1.1 reads 1.100000023841858, and = 1.1 no longer finds it", c.Path), fix)
	case c.Kind == Add && n.want.Null == lakeschema.Required && p.table.Can.Nullability:
		why, fix := p.staysOptional(n)
		if n.fill == nil {
			c.MissingIntent = newIntent(lakeschema.Fill, c.Path).with("using", "...").String()
			fix = "Say what old rows get, or take NOT NULL out of the desired schema:\n  " + c.MissingIntent
		}
		p.report(n, "not-null-not-kept", fmt.Sprintf("%s is added as optional: old rows have no value, and %s", c.Path, why), fix)
	}
	if c.Kind == Add && (n.want.Default != "" || n.want.InitialDefault != "") {
		p.report(n, "default-not-kept", fmt.Sprintf("%s is added without its default, so old rows read NULL", c.Path),
			"Fill old rows for real, which filters also get right:\n  "+newIntent(lakeschema.Fill, c.Path).with("using", "...").String())
	}
	if c.Strategy == InPlace && (c.Kind == Reorder || c.placed) && !p.table.Can.OwnSchemaOnly {
		p.report(p.root, "metastore-positions", "a Hive Metastore compares columns by position, and may refuse a move or an add in the middle",
			"If the table's catalog is one, set hive.metastore.disallow.incompatible.col.type.changes=false, or use `order: append`.")
	}
}

func (p *planning) warnOfShadow(t *track) {
	n := t.node
	switch {
	case n.swapping() && !n.marked() && p.history().birth(n.have.ID) == nil:
		p.report(n, "shadow-resumed", fmt.Sprintf("%s is taken to be the old %s, from a swap that has run", n.live(), n.path()),
			"If it is a field in its own right, put it into the desired schema: the contract would drop it.")
	case n.shadow != nil && t.work[lakeschema.DualWrite] != nil:
		p.report(n, "shadow-resumed", fmt.Sprintf("%s is taken to be the shadow of %s, from a migration that is under way", t.replacement, n.path()),
			"Nothing needs doing if it is. If it has values of its own, stop: the backfill would overwrite them.")
	}
	if p.table.Can.Nullability && p.target(n).Null == lakeschema.Required {
		why, fix := p.staysOptional(n)
		p.report(n, "not-null-not-kept", fmt.Sprintf("the new %s will be optional: %s", n.wanted(), why), fix)
	}
}

// staysOptional says why this plan does not make n's new field NOT NULL, and what will.
func (p *planning) staysOptional(n *node) (why, fix string) {
	table := p.table
	if n.have == nil {
		if added, err := lakeschema.Simulate(table, p.appended(n)); err == nil {
			table = added
		}
	}
	if _, err := p.Engine.Fit(table, lakeschema.Op{Kind: lakeschema.OpRequire, Path: n.live()}); err == nil {
		return "a later plan makes it NOT NULL, once every row has a value", "Plan again once it is filled."
	}
	return p.Engine.String() + " cannot make it NOT NULL afterwards", "Check it with a not_null quality rule." + p.checkHint()
}

// checkHint offers a constraint where NOT NULL cannot be set, in a table that has them.
func (p *planning) checkHint() string {
	if !p.table.Can.Checks {
		return ""
	}
	return " Once no NULL is left, ALTER TABLE ... ADD CONSTRAINT name CHECK (field IS NOT NULL) enforces it, while the schema still says optional."
}
