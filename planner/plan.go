// Package planner compares a table with its desired schema, classifies each change, and orders
// the work into gated phases. It does no I/O and reads no clock: the same request gives the same
// plan. Package ddl turns the plan's operations into SQL.
package planner

import (
	"iter"
	"slices"
	"time"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// Request is everything that a plan depends on.
type Request struct {
	// Current is the table as it is, with Name, Format and Can filled in. It is nil if the table
	// does not exist; Desired then needs those three. Read a live table with Dates and Statistics:
	// without its past, a name that it once had goes unnoticed.
	Current *lakeschema.Table
	Desired *lakeschema.Table
	// Intents are all of the table's intents, wherever they were written.
	Intents []lakeschema.Intent
	// Policy starts from DefaultPolicy. The zero value has no cooldown.
	Policy Policy
	Engine lakeschema.Engine
	// Alternatives are the engines to suggest for what Engine cannot do.
	Alternatives []lakeschema.Engine
	// Usage is who uses the table. If it is nil nobody knows, and no field is free to drop.
	Usage *lineage.Usage
	// Now is when cooldowns and waivers are judged.
	Now time.Time
}

// Order says whether the position of fields matters.
type Order string

// The two policies on order.
const (
	Append Order = "append"
	Strict Order = "strict"
)

// Off is the severity that silences an Adjustable rule.
const Off lakeschema.Severity = "off"

// Policy is a team's settings. Start from DefaultPolicy.
type Policy struct {
	// Cooldown is how long a field stays deprecated before it may be dropped.
	Cooldown time.Duration
	Order    Order
	// WarnDepth and MaxDepth are the levels of nesting above which advice warns and objects.
	WarnDepth, MaxDepth int
	// Severities replaces the severity of rules, by id. Only an Adjustable rule takes one.
	Severities map[string]lakeschema.Severity
}

// DefaultPolicy returns the settings that hold where a team has chosen none.
func DefaultPolicy() Policy {
	return Policy{Cooldown: 30 * 24 * time.Hour, Order: Append, WarnDepth: 3, MaxDepth: 5}
}

// Kind says what differs.
type Kind string

// The kinds of change.
const (
	Create      Kind = "create"
	Add         Kind = "add"
	Drop        Kind = "drop"
	Rename      Kind = "rename"
	Retype      Kind = "retype"
	Widen       Kind = "widen"
	Reorder     Kind = "reorder"
	Require     Kind = "require"
	Relax       Kind = "relax"
	Doc         Kind = "doc"
	Repartition Kind = "repartition"
)

// Class says who can be hurt by a change.
type Class string

// The classes of change.
const (
	// Safe leaves old data and named readers unaffected.
	Safe Class = "safe"
	// Caution changes only metadata, but some readers or writers notice.
	Caution Class = "caution"
	// Dangerous breaks readers, or needs data rewritten or destroyed.
	Dangerous Class = "dangerous"
)

// Strategy says how a change is made.
type Strategy string

// The strategies.
const (
	InPlace   Strategy = "in-place"
	DualWrite Strategy = "dual-write"
	Rewrite   Strategy = "rewrite"
	// Refused is a change that cannot be finished safely as it was asked for.
	Refused Strategy = "refused"
	// Skipped is a difference that touches no value and that the engine has no way to say, such
	// as NOT NULL. It stays, and the plan says so.
	Skipped Strategy = "skipped"
)

// Change is one difference between the table and its desired schema.
type Change struct {
	Kind Kind `json:"kind"`
	// Path is the field under the names that it had before this migration. It is empty, and not
	// nil, for the table itself.
	Path     lakeschema.Path `json:"path"`
	Class    Class           `json:"class"`
	Strategy Strategy        `json:"strategy"`
	// From and To spell what differs: types, names, comments, positions or partitionings.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Intended is set if an intent explains the change.
	Intended bool `json:"intended,omitempty"`
	// MissingIntent holds the lines to add under "intents:" when the change needs one and has none.
	MissingIntent string `json:"missing_intent,omitempty"`
	// Pos is the field in the desired schema, or its parent if it is gone.
	Pos lakeschema.Position `json:"-"`
}

// Reason is why a gate is closed. Rule is the id of its entry in Rules.
type Reason struct {
	Rule string
	Text string
}

// Gate says whether a phase may run now.
type Gate struct {
	Reasons []Reason
}

// Open reports whether nothing holds the phase back.
func (g Gate) Open() bool { return len(g.Reasons) == 0 }

// Step is one operation in its place in a plan.
type Step struct {
	Op lakeschema.Op
	// Summary says what the step does, and Cost what it reads and writes.
	Summary, Cost string
	// Undoable is set if Phase.Undo takes the step back, or there is nothing to take back. Undo says how.
	Undoable bool
	Undo     string
}

// Phase is a run of steps behind one gate.
type Phase struct {
	Name lakeschema.Phase
	Gate Gate
	// Start is the table before the first step, or nil if it does not exist yet. Guard must hold on it.
	Start *lakeschema.Table
	Guard lakeschema.Guard
	// Notes are what people must do or know around the phase.
	Notes []string
	Steps []Step
	// End is the table after the last step.
	End *lakeschema.Table
	// Undo takes the phase back, in order, once UndoGuard holds on End. It is empty if there is
	// nothing to take back, or no way to.
	Undo      []Step
	UndoGuard lakeschema.Guard
}

// Replay yields each step with the table just before it, which ddl.Statements needs. Give it a
// phase's Start and Steps, or its End and Undo. A plan does not keep these tables, as a wide one would
// be copied for every step. It panics on steps that were not planned for start.
func Replay(start *lakeschema.Table, steps []Step) iter.Seq2[*lakeschema.Table, Step] {
	return func(yield func(*lakeschema.Table, Step) bool) {
		table := start
		for _, step := range steps {
			if !yield(table, step) {
				return
			}
			var err error
			if table, err = lakeschema.Simulate(table, step.Op); err != nil {
				panic("planner.Replay: " + err.Error())
			}
		}
	}
}

// Migration is the progress of one dangerous change, or of several that share a shadow.
type Migration struct {
	Verb lakeschema.Verb
	// Path is the field that goes, is renamed or is filled, under its name before the migration.
	Path lakeschema.Path
	// Old is that field's path now, and New its replacement's, if it has one.
	Old, New lakeschema.Path
	// Intents are those that govern it. There are none if Stage is only the default.
	Intents []lakeschema.Intent
	Stage   lakeschema.Phase
	// Done is the last phase that the schema shows as finished. Backfill and verify leave no trace.
	Done lakeschema.Phase
	// Started is when the table's history first shows it, if it tells.
	Started time.Time
	// Since is the day from which the cooldown counts, and Due the first day after it.
	Since, Due time.Time
	// Gates holds each unfinished phase's own gate, whatever the stage and the gates before it.
	Gates map[lakeschema.Phase]Gate
}

// Duty is what one consumer must do about one change.
type Duty struct {
	Consumer string
	Owner    string
	Access   lineage.Access
	Path     lakeschema.Path
	// Before is the phase that waits for it.
	Before lakeschema.Phase
	Action string
	// Settled is set if the consumer is ready or waived, where that is enough.
	Settled bool
	Pos     lakeschema.Position
}

// Plan is the way from a table to its desired schema, for one engine.
type Plan struct {
	// Request is what the plan was made from.
	Request  Request
	Changes  []Change
	Findings []lakeschema.Finding
	// Phases are in running order: first all that are open, then all that are closed.
	Phases     []Phase
	Migrations []Migration
	Duties     []Duty
	// End is the table after every phase, and Remaining what will still differ then.
	End       *lakeschema.Table
	Remaining []Change
}

// Table returns the table that the plan is about: the current one, or the one to create.
func (p *Plan) Table() *lakeschema.Table {
	if p.Request.Current != nil {
		return p.Request.Current
	}
	return p.Request.Desired
}

// Refused reports whether any change was refused. The phases then cover only the others.
func (p *Plan) Refused() bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Strategy == Refused })
}
