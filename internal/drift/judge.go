package drift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/drift/rules"
	"lakeplan/internal/drift/survey"
	"lakeplan/internal/history"
	"lakeplan/internal/known"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/project"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
	"lakeplan/lineage"
	"lakeplan/planner"
)

// judgement is one table's entry while it is made.
type judgement struct {
	*survey.Table
	*run
	table      *project.Table
	current    *lakeschema.Table
	severities map[string]lakeschema.Severity
	past       *history.Table
	seen       map[string]bool
	// The needs say what would make the entry better, and was not read.
	needsDates, needsStatistics, needsConsumers bool
}

// first reports whether this is the first time that it is asked about these words.
func (j *judgement) first(words ...string) bool {
	key := strings.Join(words, "\x01")
	if j.seen[key] {
		return false
	}
	if j.seen == nil {
		j.seen = map[string]bool{}
	}
	j.seen[key] = true
	return true
}

// raise adds an alert unless the policy silences its rule, and returns its fingerprint if so.
// more is whatever tells it from others of that rule and path, and must not change with the day.
func (j *judgement) raise(rule string, path lakeschema.Path, message string, more ...string) string {
	severity := lakeschema.Error // a reader's rule
	if i := slices.IndexFunc(rules.All, func(r lakeschema.Rule) bool { return r.ID == rule }); i >= 0 {
		severity = cmp.Or(j.severities[rule], rules.All[i].Severity)
	}
	fingerprint := survey.Fingerprint(j.ID, rule, path, more...)
	if severity == planner.Off {
		return ""
	}
	if j.first("alert", fingerprint) {
		j.Alerts = append(j.Alerts, survey.Alert{Fingerprint: fingerprint, Rule: rule, Severity: severity, Path: path, Message: message})
	}
	return fingerprint
}

func (s *subject) fail(err error) {
	j := judgement{Table: s.newEntry(), run: s.run}
	j.Status, j.Error = survey.Error, err.Error()
	if f := s.found; f != nil {
		j.Unsearched = f.Err != nil
		j.HidesTables = j.Unsearched || known.FormatNamed(f.Format).Plain // one stray file can make a folder of tables look like a dataset
	}
	if s.listed != nil && j.Owner == "" && j.Desired != "" && !project.Remote(j.Desired) {
		// The notice must still reach the owner whom the contract names.
		if desired, err := source.Open(context.Background(), j.Desired, source.Options{}); err == nil {
			j.Owner = ownerOf(desired)
		}
	}
	message := j.Error
	if fault, ok := errors.AsType[*lakeschema.InputError](err); ok && fault.Error() == message && fault.Pos.File != "" {
		message = strings.TrimSuffix(fmt.Sprintf("%s (%s); %s", fault.Problem, fault.Pos, fault.Remedy), "; ")
	}
	j.raise(rules.Unreadable, nil, "could not be read: "+message)
	s.entry, s.whole, s.outline = j.Table, nil, nil
}

func ownerOf(desired *lakeschema.Table) string {
	if desired.Contract == nil {
		return ""
	}
	return cmp.Or(desired.Contract.Owner, desired.Contract.Producer)
}

func (s *subject) lookUnmanaged(ctx context.Context) (err error) {
	if s.found.Err != nil {
		return s.found.Err
	}
	j := judgement{Table: s.newEntry(), run: s.run, severities: s.project.Config.Policy.Severities}
	j.Status = survey.Unmanaged
	if s.found.Stray {
		j.raise(rules.Unmanaged, nil, "is a data file among the warehouse's tables, and belongs to none")
		s.entry = j.Table
		return nil
	}
	j.raise(rules.Unmanaged, nil, "is in the warehouse, but not in the config")
	j.current, err = source.Open(ctx, j.Location, s.project.Source(source.Options{Past: true}))
	if errors.Is(err, errors.ErrUnsupported) {
		j.Notes, s.entry = []string{err.Error()}, j.Table
		return nil
	}
	if err != nil {
		return err
	}
	j.describe()
	s.home = homeOf(j.current)
	j.Next = []survey.Action{{For: "write its desired schema, to list under tables", Text: j.inspectCommand("--table", j.Name, "--format", "sql")}}
	s.entry = j.Table
	return nil
}

func (s *subject) judge(t *project.Table) *judgement {
	j := &judgement{Table: s.newEntry(), run: s.run, table: t, current: t.Request.Current, severities: t.Settings.Policy.Severities}
	j.Name, j.Owner, j.Status = t.Name, cmp.Or(j.Owner, ownerOf(t.Request.Desired)), survey.InSync
	contract := t.Request.Desired.Contract
	switch {
	case j.current == nil && contract != nil && contract.Status == lakeschema.Archived:
		j.Notes = []string{"its contract is archived, and the table is gone"}
		return j
	case j.current == nil:
		j.Status, j.Format = survey.Missing, t.Request.Desired.Format
		j.affect(nil, j.raise(rules.Missing, nil, "nothing is at "+j.Location))
		j.Next = []survey.Action{{For: "create it, if it has not been moved or dropped", Text: j.planCommand()}}
		return j
	}
	j.Notes = t.Notes
	j.describe()
	if s.outdated != "" {
		j.raise(rules.Outdated, nil, s.outdated)
	}
	j.compareNames(s.listed.Settings.Aliases)
	j.compare()
	j.followTopic(s.topic)
	j.followReplacements()
	j.followMigrations()
	j.followWaivers()
	if contract != nil {
		j.followContract(contract)
		j.checkPromises(contract)
	}
	j.advise()
	return j
}

// compareNames warns of a desired schema that was written for another table. A catalog before the
// name is each environment's own, and a file that several tables share may have a name that is none's.
func (j *judgement) compareNames(aliases []string) {
	t := j.table
	written, actual := tablename.Split(t.DesiredName), tablename.Split(t.Name)
	if from := t.Settings.From; t.Settings.Name == "" && j.Options.Table == "" && !lakepath.InCatalog(from) {
		actual = project.FolderName(project.Home(from)) // Name is the desired schema's own
	}
	shared := min(len(written), len(actual), 2)
	if written[len(written)-shared:].Equal(actual[len(actual)-shared:]) {
		return
	}
	if template := j.users[t.Settings.To] > 1 && !j.ids[idOf(t.DesiredName)]; !template && !slices.Contains(aliases, t.DesiredName) {
		j.raise(rules.NameDiffers, nil, fmt.Sprintf("is compared with %s, which describes %s and not %s", j.Desired, written, actual))
	}
}

// compare lists the changes, and settles the status.
func (j *judgement) compare() {
	plan := j.table.Plan
	drifted, migrating := j.writersDrifted(), false
	for _, f := range j.current.Findings {
		if f.Severity == lakeschema.Error {
			drifted = true
			j.affect(f.Path, j.raise(f.Rule, f.Path, f.Message))
		}
	}
	// The data files of a table that has lost its metadata read as plain files. The other way round is no
	// drift, since USING parquet makes an Iceberg table in an Iceberg catalog.
	if want := cmp.Or(j.table.Request.Desired.Format, j.table.Settings.Format); j.current.Can.PlainFiles && want != "" && !known.FormatNamed(want).Plain {
		drifted = true
		j.affect(nil, j.raise(rules.Drifted, nil, fmt.Sprintf("is %s in git, but only plain %s files are at %s", want, j.Format, j.Location), "format"))
	}
	for _, f := range plan.Findings {
		if f.Rule == "key-differs" {
			drifted = true
			j.affect(nil, j.raise(rules.Drifted, nil, f.Message, f.Message))
		}
	}
	for _, c := range plan.Changes {
		change := survey.Change{Change: c, Says: says(c, j.authority())}
		change.Path = append(lakeschema.Path{}, c.Path...)
		explained := c.Intended && c.Strategy != planner.Refused
		if !explained {
			change.Happened = j.cause(c)
		} else if change.Happened = j.setback(c); change.Happened != nil {
			explained, change.Intended = false, false
		}
		switch {
		case c.Strategy == planner.Skipped && !j.undid(change):
			change.Says += "; " + j.table.Request.Engine.String() + " has no statement for that, so it is not drift"
		case explained:
			migrating = true
			j.affect(c.Path, "")
		default:
			drifted = true
			j.noteDrift(&change)
		}
		j.Changes = append(j.Changes, change)
	}
	if drifted {
		j.Status = survey.Drifted
	} else if migrating {
		j.Status = survey.Migrating
	}
	j.needsDates = j.needsDates || (drifted || migrating) && !j.current.Can.PlainFiles && len(j.current.History.Schemas) > 1
	refused := plan.Refused()
	for _, f := range plan.Findings {
		if f.Severity == lakeschema.Error && refused || f.Rule == "left-as-is" || f.Rule == "intent-unfit" || f.Rule == "schema-from-files" && drifted && len(plan.Changes) > 0 {
			j.addFinding(f)
		}
	}
}

// undid reports whether someone took from the table what git still asks for. That is drift even
// where the engine cannot put it back, unlike a wish that the table never met.
func (j *judgement) undid(c survey.Change) bool {
	e := c.Happened
	return e != nil && !c.Intended && !j.current.Can.PlainFiles && (e.Kind == history.Relaxed || e.Kind == history.Commented && e.From == c.To)
}

func (j *judgement) noteDrift(c *survey.Change) {
	if c.Strategy == planner.Skipped {
		c.Says += "; " + j.table.Request.Engine.String() + " cannot put that back, so change git or use another engine"
	}
	message := strings.TrimPrefix(c.Path.String()+" "+c.Says, " ")
	if e := c.Happened; e != nil {
		message += " (" + e.What + ", " + history.When(e.Time, e.Exact) + ")"
	}
	// What the table has instead makes it another drift. The inside of a struct and the place of a
	// field do not, since they move with other changes.
	kind, has := c.Kind, ""
	switch kind {
	case planner.Retype, planner.Widen:
		kind, has = planner.Retype, brief(c.From)
	case planner.Doc, planner.Repartition:
		has = c.From
	}
	c.Fingerprint = j.raise(rules.Drifted, c.Path, message, string(kind), has)
	if c.Kind != planner.Doc { // nobody's code depends on a comment
		j.affect(c.Path, c.Fingerprint)
	}
}

// brief cuts a nested type down to its kind.
func brief(typ string) string {
	kind, _, _ := strings.Cut(typ, "<")
	return kind
}

// says words a change as the state of its field, where the planner words what to do about it.
func says(c planner.Change, authority string) string {
	short := func(typ string) string {
		if len(typ) > 60 {
			return brief(typ)
		}
		return typ
	}
	switch c.Kind {
	case planner.Add:
		return "is in " + authority + ", but not in the table"
	case planner.Drop:
		return "is in the table, but not in " + authority
	case planner.Rename:
		return "is called " + lakeschema.Path{c.To}.String() + " in " + authority
	case planner.Reorder:
		return "comes " + c.To + " in " + authority
	case planner.Doc:
		return fmt.Sprintf("has the comment %q, and %q in %s", c.From, c.To, authority)
	case planner.Repartition:
		return fmt.Sprintf("partitioning is %s, and %s in %s", c.From, c.To, authority)
	}
	return fmt.Sprintf("is %s, and %s in %s", short(c.From), short(c.To), authority)
}

// causes are the events that can make each kind of difference.
var causes = map[planner.Kind][]history.Kind{
	planner.Add:     {history.Dropped, history.Renamed},
	planner.Drop:    {history.Added, history.Renamed},
	planner.Rename:  {history.Renamed},
	planner.Retype:  {history.Retyped, history.Added, history.Renamed},
	planner.Widen:   {history.Retyped, history.Added, history.Renamed},
	planner.Require: {history.Relaxed, history.Added},
	planner.Relax:   {history.Required},
	planner.Doc:     {history.Commented},
}

// cause returns the event that made a difference. There is none where git changed and the table did not.
func (j *judgement) cause(c planner.Change) *survey.Event {
	e, found := j.history().Last(c.Path, causes[c.Kind]...)
	if !found || e.Version == 0 {
		return nil
	}
	return &survey.Event{Event: e, What: e.What()}
}

func (j *judgement) history() *history.Table {
	if j.past == nil {
		j.past = history.Of(j.current)
	}
	return j.past
}

// affect lists the consumers of a field, or of the table, under an alert if there is one.
func (j *judgement) affect(path lakeschema.Path, fingerprint string) {
	usage := j.table.Request.Usage
	j.needsConsumers, j.LineageUnknown = true, !usage.Covered()
	for _, use := range usage.Of(path) {
		at := slices.IndexFunc(j.Consumers, func(c survey.Consumer) bool { return c.Name == use.Consumer })
		if at < 0 {
			at, j.Consumers = len(j.Consumers), append(j.Consumers, survey.Consumer{Name: use.Consumer, Use: lineage.Possible})
		}
		c := &j.Consumers[at]
		if c.Use == lineage.Possible && (c.File == "" || use.Access != c.Use) {
			c.Use, c.File, c.Line = use.Access, use.Pos.File, use.Pos.Line
		}
		c.Owner = cmp.Or(c.Owner, use.Owner)
		if len(path) > 0 && j.first("path", c.Name, path.Key()) {
			c.Paths = append(c.Paths, path)
		}
		if fingerprint != "" && j.first("affects", c.Name, fingerprint) {
			c.Alerts = append(c.Alerts, fingerprint)
		}
	}
}
