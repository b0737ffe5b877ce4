package survey

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"lakeplan/internal/drift/rules"
	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

const day = 24 * time.Hour

// Previous is what a saved report hands on. A nil Previous knows nothing.
type Previous struct {
	now, reminded time.Time
	remindedOf    []string
	records       map[string]*Record
	file, project string
	// ids are those of all its tables, sorted.
	ids []string
}

// ReadPrevious reads a report that was saved as JSON, for the same environment and no later day than now.
func ReadPrevious(file, env string, now time.Time) (*Previous, error) {
	data, err := os.ReadFile(file) // a lake's report may pass the limit on other inputs
	if err != nil {
		return nil, input.FileError(file, err)
	}
	if text, err := input.Decode(file, data); err == nil { // PowerShell's > writes UTF-16
		data = []byte(text)
	}
	var saved struct {
		RemindedOf          []string `json:"reminded_of"`
		FormatVersion       int      `json:"format_version"`
		Kind, Env, Project  string
		Now, Reminded       time.Time
		Tables, Unconfirmed []struct {
			Record
			Location string
		}
	}
	fail := func(problem, remedy string) (*Previous, error) {
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: file}, Problem: problem, Remedy: remedy}
	}
	const save = "name a file that `lakeplan drift --out FILE.json` wrote"
	switch err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &saved); {
	case len(bytes.TrimSpace(data)) == 0:
		return fail("the file is empty", "a shell empties it if the output is sent there with >; save the report with --out")
	case saved.Kind == Kind && saved.FormatVersion > FormatVersion:
		return fail(fmt.Sprintf("the report has format_version %d, and this lakeplan reads %d", saved.FormatVersion, FormatVersion), "use the lakeplan that wrote it, or start again without it")
	case err != nil:
		return fail("this is not a whole drift report: "+err.Error(), save)
	case saved.Kind != Kind || saved.FormatVersion != FormatVersion || saved.Tables == nil || saved.Now.IsZero():
		return fail("this is not a drift report", save)
	case saved.Env != env:
		return fail(fmt.Sprintf("the report is of the environment %q, and this run is of %q", saved.Env, env), "keep one report for each environment")
	case saved.Now.UTC().Truncate(day).After(now):
		return fail("the report is of "+saved.Now.UTC().Format(time.DateOnly)+", which is after this run", "name an earlier report, or check --now")
	}
	p := &Previous{now: saved.Now.UTC(), reminded: saved.Reminded.UTC(), remindedOf: saved.RemindedOf, records: map[string]*Record{}, file: file, project: saved.Project}
	for _, r := range slices.Concat(saved.Tables, saved.Unconfirmed) {
		for i := range r.Alerts {
			r.Alerts[i].FirstSeen = r.Alerts[i].FirstSeen.UTC()
		}
		if p.ids = append(p.ids, r.ID); r.Location != "" && !strings.HasPrefix(r.ID, FolderID) {
			p.ids = append(p.ids, ListedAt+r.Location)
		}
		switch known := p.records[r.ID]; {
		case r.ID == "" || slices.ContainsFunc(r.Alerts, func(a Alert) bool { return a.Fingerprint == "" }):
			return fail(fmt.Sprintf("this is not a whole drift report: the entry of %q lacks its id or a fingerprint", r.Name), save)
		case known != nil:
			known.Alerts, known.Migrations = append(known.Alerts, r.Alerts...), append(known.Migrations, r.Migrations...)
		case len(r.Alerts)+len(r.Migrations) > 0:
			p.records[r.ID] = &r.Record
		}
	}
	slices.Sort(p.ids)
	return p, nil
}

// ListedAt, before a location, stands among ids for whichever table a config listed there.
const ListedAt = "listed:"

// Check fails if the report is not of this project, which has tables with these ids. allSeen says that
// they include every table in its warehouses.
func (p *Previous) Check(project string, ids []string, allSeen bool) error {
	if p == nil {
		return nil
	}
	fail := func(problem string) error {
		return &lakeschema.InputError{Pos: lakeschema.Position{File: p.file}, Problem: problem, Remedy: "keep one report for each project, or start again without it"}
	}
	if p.project != "" && project != "" && p.project != project {
		return fail(fmt.Sprintf("the report is of the project %s, and this run is of %s", p.project, project))
	}
	shared := slices.ContainsFunc(ids, func(id string) bool {
		_, found := slices.BinarySearch(p.ids, id)
		return found
	})
	// A table that is not listed may be in a warehouse that this run did not see.
	telling := allSeen || slices.ContainsFunc(p.ids, func(id string) bool { return !strings.HasPrefix(id, FolderID) })
	if !shared && telling && len(p.ids) > 0 && len(ids) > 0 {
		return fail("the report is of another project: none of its tables is in this one")
	}
	return nil
}

// Migration returns how a table's migration stood, or nil.
func (p *Previous) Migration(table, fingerprint string) *Migration {
	if p == nil || p.records[table] == nil {
		return nil
	}
	migrations := p.records[table].Migrations
	if i := slices.IndexFunc(migrations, func(m Migration) bool { return m.Fingerprint == fingerprint }); i >= 0 {
		return &migrations[i]
	}
	return nil
}

// NewReport orders the tables, compares their alerts with the previous ones, and words the notices.
// partial says that the run covered only some tables.
func NewReport(now time.Time, env string, tables []*Table, errs []string, previous *Previous, partial bool) *Report {
	r := &Report{FormatVersion: FormatVersion, Kind: Kind, Now: now, Env: env, Errors: append([]string{}, errs...),
		Tables: append([]*Table{}, tables...), Resolved: []*Record{}, Unconfirmed: []*Record{}}
	slices.SortStableFunc(r.Tables, func(a, b *Table) int {
		return cmp.Or(a.gravity()-b.gravity(), strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
	})
	before := map[string]*Record{}
	if previous != nil {
		r.Since, r.Reminded, before = previous.now, previous.reminded, maps.Clone(previous.records)
		r.RemindedOf = slices.Clone(previous.remindedOf)
	}
	unsearched := false
	for _, t := range r.Tables {
		r.compare(t, cmp.Or(before[t.ID], &Record{}))
		delete(before, t.ID)
		unsearched = unsearched || t.HidesTables
	}
	for _, id := range slices.Sorted(maps.Keys(before)) {
		gone, listed := before[id], !strings.HasPrefix(id, FolderID)
		if partial || unsearched && !listed {
			r.Unconfirmed = append(r.Unconfirmed, gone)
			continue
		}
		for i := range gone.Alerts {
			if listed {
				gone.Alerts[i].Message += "; not checked, since the config no longer lists the table"
			}
		}
		r.resolve(gone, gone.Alerts)
	}
	for _, record := range r.Unconfirmed {
		for i := range record.Alerts {
			record.Alerts[i].State = Unconfirmed
		}
	}
	r.count()
	r.Notices = r.notices()
	return r
}

// FolderID starts the ID of a table that the config does not list.
const FolderID = "folder:"

// gravity puts a table that needs attention before every one that needs none.
func (t *Table) gravity() int {
	rank := slices.Index(Statuses, t.Status)
	if !slices.ContainsFunc(t.Alerts, func(a Alert) bool { return a.Severity == lakeschema.Error }) {
		rank += len(Statuses)
	}
	if len(t.Alerts)+len(t.Migrations) == 0 {
		rank += len(Statuses)
	}
	return rank
}

func (r *Report) compare(t *Table, before *Record) {
	earlier := make(map[string]*Alert, len(before.Alerts))
	for i := range before.Alerts {
		earlier[before.Alerts[i].Fingerprint] = &before.Alerts[i]
	}
	for i := range t.Alerts {
		a := &t.Alerts[i]
		a.State, a.FirstSeen = New, r.Now
		if was := earlier[a.Fingerprint]; was != nil {
			if a.FirstSeen = was.FirstSeen; !was.Undelivered {
				a.State = Continuing
			} else {
				a.Told = slices.Clone(was.Told)
			}
			delete(earlier, a.Fingerprint)
		}
	}
	// A table that is not there may be on a volume that is not mounted.
	unread := t.Status == Error || t.Status == Missing
	kept := &Record{Name: t.Name, ID: t.ID, Owner: t.Owner}
	if unread {
		kept.Migrations = before.Migrations
	}
	var gone []Alert
	for _, a := range before.Alerts {
		switch {
		case earlier[a.Fingerprint] == nil:
		case unread && a.Rule != rules.Unreadable, slices.Contains(t.Unsure, a.Fingerprint):
			kept.Alerts = append(kept.Alerts, a)
		case !slices.Contains(t.Superseded, a.Fingerprint):
			gone = append(gone, a)
		}
	}
	if r.resolve(kept, gone); len(kept.Alerts)+len(kept.Migrations) > 0 {
		r.Unconfirmed = append(r.Unconfirmed, kept)
	}
}

func (r *Report) resolve(of *Record, alerts []Alert) {
	if len(alerts) == 0 {
		return
	}
	resolved := &Record{Name: of.Name, ID: of.ID, Owner: of.Owner, Alerts: slices.Clone(alerts)}
	for i := range resolved.Alerts {
		resolved.Alerts[i].State, resolved.Alerts[i].Undelivered, resolved.Alerts[i].Told = Resolved, false, nil
	}
	r.Resolved = append(r.Resolved, resolved)
}

func (r *Report) count() {
	s := Summary{Statuses: map[Status]int{}}
	for _, status := range Statuses {
		s.Statuses[status] = 0
	}
	for _, t := range r.Tables {
		if t.Unsearched {
			s.Unsearched++
		} else {
			s.Tables++
			s.Statuses[t.Status]++
		}
		if t.Unproven() {
			s.Unproven++
		}
		for _, a := range t.Alerts {
			if a.State == New {
				s.New++
			} else {
				s.Continuing++
			}
		}
	}
	for _, record := range r.Resolved {
		s.Resolved += len(record.Alerts)
	}
	for _, record := range r.Unconfirmed {
		s.Unconfirmed += len(record.Alerts)
	}
	r.Summary = s
}
