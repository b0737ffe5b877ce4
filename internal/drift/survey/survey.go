// Package survey holds what `lakeplan drift` found, for the reports to print. Its JSON is a stored
// format, which a later run reads back: keys may be added, and none may change its meaning.
package survey

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"lakeplan/internal/history"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/planner"
)

// FormatVersion and Kind mark a saved report.
const (
	FormatVersion = 1
	Kind          = "drift"
)

// Report is one run's findings on a lake.
type Report struct {
	FormatVersion int       `json:"format_version"`
	Kind          string    `json:"kind"`
	Now           time.Time `json:"now"`
	Env           string    `json:"env,omitempty"`
	// Project is the config's path in its git repository, if it is in one.
	Project string `json:"project,omitempty"`
	// Since is the time of the report that this one was compared with.
	Since time.Time `json:"since,omitzero"`
	// Reminded is when reminders were last posted.
	Reminded time.Time `json:"reminded,omitzero"`
	// RemindedOf has a digest of each reminder that was posted on that day.
	RemindedOf []string `json:"reminded_of,omitempty"`
	Summary    Summary  `json:"summary"`
	// Errors are about no one table.
	Errors []string `json:"errors"`
	// Tables has the gravest first.
	Tables []*Table `json:"tables"`
	// Resolved are the alerts of the earlier report that are gone.
	Resolved []*Record `json:"resolved"`
	// Unconfirmed is what an earlier report knew and this run could not look at. It is handed on.
	Unconfirmed []*Record `json:"unconfirmed"`
	Notices     []*Notice `json:"notices"`
}

// Summary counts tables by status, and alerts by state.
type Summary struct {
	Tables      int            `json:"tables"`
	Statuses    map[Status]int `json:"statuses"`
	New         int            `json:"new"`
	Continuing  int            `json:"continuing"`
	Resolved    int            `json:"resolved"`
	Unconfirmed int            `json:"unconfirmed"`
	// Unproven counts the tables with an SLA check whose result is unknown.
	Unproven int `json:"unproven"`
	// Unsearched counts the entries that are marked so. Tables and Statuses leave them out.
	Unsearched int `json:"unsearched,omitempty"`
}

// Status says how a table stands to what git says.
type Status string

// The statuses.
const (
	Error     Status = "error"
	Drifted   Status = "drifted"
	Missing   Status = "missing"
	Migrating Status = "migrating"
	Unmanaged Status = "unmanaged"
	InSync    Status = "in-sync"
)

// Statuses has the gravest first.
var Statuses = []Status{Error, Drifted, Missing, Migrating, Unmanaged, InSync}

// Record is the part of a table's entry that the next run needs.
type Record struct {
	Name string `json:"table"`
	// ID is the same on every day: the name of a listed table, and the folder of another.
	ID         string      `json:"id"`
	Owner      string      `json:"owner,omitempty"`
	Alerts     []Alert     `json:"alerts,omitempty"`
	Migrations []Migration `json:"migrations,omitempty"`
}

// Table is the findings on one table.
type Table struct {
	Record
	Status Status `json:"status"`
	// Unsearched marks an entry that is no table, but a warehouse or a part of one in which none could be looked for.
	Unsearched bool      `json:"unsearched,omitempty"`
	Error      string    `json:"error,omitempty"`
	Format     string    `json:"format,omitempty"`
	Location   string    `json:"location,omitempty"`
	Desired    string    `json:"desired,omitempty"`
	LastCommit time.Time `json:"last_commit,omitzero"`
	Notes      []string  `json:"notes,omitempty"`
	Changes    []Change  `json:"changes"`
	// Findings are the reader's, and the planner's reasons for what it refuses or leaves.
	Findings  []lakeschema.Finding `json:"findings,omitempty"`
	Consumers []Consumer           `json:"consumers,omitempty"`
	// LineageUnknown is set if consumers were looked for, and no source covers the table.
	LineageUnknown bool         `json:"lineage_unknown,omitempty"`
	FileSchemas    []FileSchema `json:"file_schemas,omitempty"`
	Deadlines      []Deadline   `json:"deadlines,omitempty"`
	SLA            []Check      `json:"sla,omitempty"`
	// Timeline has the latest schemas, oldest first. A table that has had only one has none.
	Timeline  []Version  `json:"timeline,omitempty"`
	Reminders []Reminder `json:"reminders,omitempty"`
	Next      []Action   `json:"next,omitempty"`

	// HidesTables is set for an unread folder in which other tables may be.
	HidesTables bool `json:"-"`
	// Unsure are the fingerprints of alerts that this run could neither raise nor rule out.
	Unsure []string `json:"-"`
	// Superseded are those of alerts that gave way to a graver one, and so are not resolved.
	Superseded []string `json:"-"`
}

// State says whether an earlier report had an alert.
type State string

// The states.
const (
	New        State = "new"
	Continuing State = "continuing"
	Resolved   State = "resolved"
	// Unconfirmed is an earlier report's alert, which this run could not check.
	Unconfirmed State = "unconfirmed"
)

// Alert is one thing that somebody must see to.
type Alert struct {
	Fingerprint string              `json:"fingerprint"`
	Rule        string              `json:"rule"`
	Severity    lakeschema.Severity `json:"severity"`
	Path        lakeschema.Path     `json:"path,omitempty"`
	Message     string              `json:"message"`
	State       State               `json:"state"`
	FirstSeen   time.Time           `json:"first_seen"`
	// Undelivered is set if its notice could not be posted, so that the next run takes it as new.
	Undelivered bool `json:"undelivered,omitempty"`
	// Told are the owners, in lower case, whom an undelivered alert has reached.
	Told []string `json:"told,omitempty"`
}

// Fingerprint digests what makes an alert the same one on another day. Saved reports depend on it.
func Fingerprint(table, rule string, path lakeschema.Path, more ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", table, rule, path.Key(), more))
	return hex.EncodeToString(sum[:8])
}

// Change is one difference, with the planner's direction: from the table to its desired schema.
type Change struct {
	planner.Change
	// Says words it as a state: "is in the table, but not in git".
	Says string `json:"says"`
	// Fingerprint is that of its alert, if it is drift.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Happened is the event in the table's history that made the difference.
	Happened *Event `json:"happened,omitempty"`
}

// Event is something that happened to a field, with its wording.
type Event struct {
	history.Event
	What string `json:"what"`
}

// Version is one schema that the table has had.
type Version struct {
	ID     int       `json:"schema_id"`
	Time   time.Time `json:"time,omitzero"`
	Exact  bool      `json:"exact"`
	Fields int       `json:"fields"`
	// Events spells the first few that lead to it, and More counts the rest.
	Events []string `json:"events,omitempty"`
	More   int      `json:"more,omitempty"`
}

// Consumer is someone who uses what a table's alerts or migrations are about.
type Consumer struct {
	Name  string         `json:"name"`
	Owner string         `json:"owner,omitempty"`
	Use   lineage.Access `json:"use"`
	// Paths are the fields concerned. There are none if it is the whole table.
	Paths []lakeschema.Path `json:"paths,omitempty"`
	File  string            `json:"file,omitempty"`
	Line  int               `json:"line,omitempty"`
	// Alerts are the fingerprints of those that concern it.
	Alerts []string `json:"alerts,omitempty"`
}

// Migration is the progress of one change that an intent governs.
type Migration struct {
	Fingerprint string           `json:"fingerprint"`
	Verb        lakeschema.Verb  `json:"verb"`
	Path        lakeschema.Path  `json:"path"`
	Stage       lakeschema.Phase `json:"stage"`
	Done        lakeschema.Phase `json:"done,omitempty"`
	Started     time.Time        `json:"started"`
	// Moved is when it last went on, as far as the table, its intent and earlier reports tell.
	Moved time.Time `json:"moved"`
	// Days and DaysAtStage count from Started and from Moved.
	Days        int  `json:"days"`
	DaysAtStage int  `json:"days_at_stage"`
	Stalled     bool `json:"stalled"`
	// Undated is set if nothing tells when it started, so that the count starts with this report.
	Undated bool `json:"undated,omitempty"`
	// Waits says what its next phase waits for.
	Waits string `json:"waits,omitempty"`
}

// Deadline is the end of a cooldown or of a waiver.
type Deadline struct {
	// Kind is deprecation or waiver, and State scheduled, due or overdue.
	Kind     string          `json:"kind"`
	State    string          `json:"state"`
	Path     lakeschema.Path `json:"path,omitempty"`
	Consumer string          `json:"consumer,omitempty"`
	Date     string          `json:"date"`
	Message  string          `json:"message"`
}

// FileSchema is a schema that some of a dataset's files share.
type FileSchema struct {
	Files  int    `json:"files"`
	Schema string `json:"schema"`
	// Differs says how it differs from that of the files written last.
	Differs    []string  `json:"differs,omitempty"`
	Partitions []string  `json:"partitions"`
	First      time.Time `json:"first"`
	Last       time.Time `json:"last"`
	Example    string    `json:"example"`
}

// Result says whether a promise is kept.
type Result string

// The results.
const (
	Met      Result = "met"
	Breached Result = "breached"
	Unknown  Result = "unknown"
)

// Check is one promise of a contract. SQL settles what statistics cannot.
type Check struct {
	Check   string          `json:"check"`
	Path    lakeschema.Path `json:"path,omitempty"`
	Result  Result          `json:"result"`
	Message string          `json:"message"`
	SQL     string          `json:"sql,omitempty"`
}

// Reminder tells a consumer that it uses something deprecated.
type Reminder struct {
	Consumer string          `json:"consumer"`
	Owner    string          `json:"owner,omitempty"`
	Path     lakeschema.Path `json:"path,omitempty"`
	Message  string          `json:"message"`
}

// Action is something to run or to paste, and what for.
type Action struct {
	For  string `json:"for"`
	Text string `json:"text"`
}

// Unproven reports whether any of the table's promises is neither met nor breached.
func (t *Table) Unproven() bool {
	return slices.ContainsFunc(t.SLA, func(c Check) bool { return c.Result == Unknown })
}

// Unread reports whether anything could not be read.
func (r *Report) Unread() bool {
	return len(r.Errors)+r.Summary.Statuses[Error]+r.Summary.Unsearched > 0
}

// Fails reports whether any alert is an error; with onlyNew, any new one.
func (r *Report) Fails(onlyNew bool) bool {
	return slices.ContainsFunc(r.Tables, func(t *Table) bool {
		return slices.ContainsFunc(t.Alerts, func(a Alert) bool { return a.Severity == lakeschema.Error && (!onlyNew || a.State == New) })
	})
}

// Alert returns the table's alert with this fingerprint, or nil.
func (r *Record) Alert(fingerprint string) *Alert {
	for i := range r.Alerts {
		if r.Alerts[i].Fingerprint == fingerprint {
			return &r.Alerts[i]
		}
	}
	return nil
}
