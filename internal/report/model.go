package report

import (
	"slices"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/planner"
)

// Diff is what differs between one table and its desired schema.
type Diff struct {
	Table        string `json:"table"`
	Format       string `json:"format"`
	TableVersion int    `json:"table_version,omitempty"`
	Engine       string `json:"engine"`
	// EngineTested is set if the engine suite runs this very version.
	EngineTested bool `json:"engine_tested"`
	// Notes say what was assumed.
	Notes    []string             `json:"notes"`
	Changes  []Change             `json:"changes"`
	Findings []lakeschema.Finding `json:"findings"`

	volume string
}

// Change is a planner's change, with its place in the desired schema.
type Change struct {
	planner.Change
	Position lakeschema.Position `json:"position,omitzero"`
}

// Plan is one table's plan, with the statements of its engine.
type Plan struct {
	Diff
	// Fingerprint digests the table's identity and schema. A table that does not exist has none.
	Fingerprint string      `json:"fingerprint,omitempty"`
	Consumers   []Duty      `json:"consumers"`
	Migrations  []Migration `json:"migrations"`
	Phases      []Phase     `json:"phases"`
	Remaining   []Change    `json:"remaining"`
	// Folder is the table's own, where a folder holds the plans of several.
	Folder string `json:"folder,omitempty"`
	// Inputs and Start are set in plan.json, for apply: what the plan was made from, and the table as it was.
	Inputs *Inputs           `json:"made_from,omitempty"`
	Start  *lakeschema.Table `json:"start,omitempty"`

	// client says how to run a file so that it stops at the first error.
	client string
	// embedded is set if only apply can run the plan, which then has no statements.
	embedded bool
	// apply is the command that carries the plan out, if one can.
	apply  string
	inputs *Inputs
	start  *lakeschema.Table
}

// Duty is what one consumer must do about one change.
type Duty struct {
	Name     string           `json:"name"`
	Owner    string           `json:"owner,omitempty"`
	Use      lineage.Access   `json:"use"`
	Path     lakeschema.Path  `json:"path"`
	Before   lakeschema.Phase `json:"before"`
	Action   string           `json:"action"`
	Settled  bool             `json:"settled"`
	File     string           `json:"file,omitempty"`
	Line     int              `json:"line,omitempty"`
	position string
}

// Migration is the progress of one dangerous change.
type Migration struct {
	Verb    lakeschema.Verb  `json:"verb"`
	Path    lakeschema.Path  `json:"path"`
	Old     lakeschema.Path  `json:"old"`
	New     lakeschema.Path  `json:"new"`
	Stage   lakeschema.Phase `json:"stage"`
	Done    lakeschema.Phase `json:"done"`
	Started string           `json:"started,omitempty"`
	Since   string           `json:"since,omitempty"`
	Due     string           `json:"due,omitempty"`
}

// Phase is a run of steps behind one gate.
type Phase struct {
	Name  lakeschema.Phase `json:"name"`
	Gate  Gate             `json:"gate"`
	Notes []string         `json:"notes"`
	Guard []string         `json:"guard"`
	Steps []Step           `json:"steps"`
	// UndoSteps take the phase back, behind UndoGuard.
	UndoGuard []string `json:"undo_guard"`
	UndoSteps []Step   `json:"undo_steps"`
	// File, UndoFile and Job are set in plan.json, relative to it.
	File     string `json:"file,omitempty"`
	UndoFile string `json:"undo_file,omitempty"`
	Job      string `json:"job,omitempty"`

	number int
	// guarded says in words what Guard checks.
	guarded string
	// job is the program that does what the statements do, if the phase is open and has one.
	job string
}

// Gate says whether a phase may run now. Rules has the id of each reason's rule.
type Gate struct {
	Open    bool     `json:"open"`
	Reasons []string `json:"reasons"`
	Rules   []string `json:"rules"`
}

// Step is one operation and its statements.
type Step struct {
	Op       lakeschema.OpKind `json:"op"`
	Path     lakeschema.Path   `json:"path"`
	Summary  string            `json:"summary"`
	Cost     string            `json:"cost"`
	Undoable bool              `json:"undoable"`
	Undo     string            `json:"undo"`
	Writer   []Writer          `json:"writer,omitempty"`
	SQL      []string          `json:"sql"`
	// Detail stands in for SQL in a plan for the embedded engine.
	Detail []string `json:"detail,omitempty"`
	// Operation is set in plan.json.
	Operation *lakeschema.Op `json:"operation,omitempty"`

	op lakeschema.Op
}

// Writer is the expression with which every writer must fill a column.
type Writer struct {
	Column string `json:"column"`
	SQL    string `json:"sql"`
}

// Refused reports whether any change was refused.
func (d *Diff) Refused() bool { return len(d.refusals()) > 0 }

func (d *Diff) refusals() []Change {
	var refused []Change
	for _, c := range d.Changes {
		if c.Strategy == planner.Refused {
			refused = append(refused, c)
		}
	}
	return refused
}

// Differs reports whether there is anything to do. A difference that the engine has no way to say
// does not count, or a table would never come to rest.
func (d *Diff) Differs() bool {
	return slices.ContainsFunc(d.Changes, func(c Change) bool { return c.Strategy != planner.Skipped })
}

// Differs reports whether there is anything to do.
func (p *Plan) Differs() bool { return len(p.Phases) > 0 || p.Diff.Differs() }

// leftOver returns what will still differ, without what Changes already shows as refused or skipped.
func (p *Plan) leftOver() []Change {
	shown := map[string]bool{}
	key := func(c Change) string { return string(c.Kind) + " " + string(c.Strategy) + " " + c.Path.Key() }
	for _, c := range p.Changes {
		shown[key(c)] = true
	}
	return slices.DeleteFunc(slices.Clone(p.Remaining), func(c Change) bool { return shown[key(c)] })
}
