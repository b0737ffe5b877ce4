// Package drift compares every table of a lake with what git says of it. A table is read, judged
// and let go, so that memory follows the size of the report and not that of the lake.
package drift

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"lakeplan/internal/config"
	"lakeplan/internal/drift/survey"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/sources"
)

// Options say what to survey. Now has the time of day.
type Options struct {
	project.Options
	// Warehouses are patterns of folders or of names in a catalog, besides the config's.
	Warehouses []string
	Previous   *survey.Previous
	// Progress, if set, is called after each table, from several goroutines.
	Progress func(step string, total int)
}

type run struct {
	Options
	project *project.Project
	// lineage is set if there are sources besides contracts. They are read once, between two passes.
	lineage bool
	workers int
	// users counts the config's tables by their desired schema, and ids has their names as idOf spells them.
	users map[string]int
	ids   map[string]bool
}

// Run surveys the lake. What cannot be read is in the report; an error means that there is none.
func Run(ctx context.Context, opts Options) (*survey.Report, error) {
	byDay := opts.Options
	byDay.Now = opts.Now.UTC().Truncate(day)
	p, err := project.Open(byDay)
	if err != nil {
		return nil, err
	}
	lake, err := lakeOf(ctx, p, opts.Warehouses)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(lake.Tables, func(t *project.Table) bool { return t.Settings.To == "" }) {
		return nil, project.ErrNoDesired
	}
	r := &run{Options: opts, project: p, lineage: len(p.Config.Lineage)+len(opts.Lineage) > 0,
		workers: project.Workers(lake.Tables, lake.Others...), users: map[string]int{}, ids: map[string]bool{}}
	for _, t := range p.Config.Tables {
		r.users[t.To]++
		r.ids[idOf(t.Name)] = true
	}
	if err := r.checkPrevious(lake); err != nil {
		return nil, err
	}
	subjects := make([]*subject, 0, len(lake.Tables)+len(lake.Others))
	for _, t := range lake.Tables {
		subjects = append(subjects, &subject{run: r, listed: t})
	}
	for i := range lake.Others {
		subjects = append(subjects, &subject{run: r, found: &lake.Others[i]})
	}
	if err := r.sweep(ctx, "Reading tables", subjects, (*subject).look); err != nil {
		return nil, err
	}
	subjects = withoutDoubles(subjects)
	waiting := slices.DeleteFunc(slices.Clone(subjects), func(s *subject) bool { return s.outline == nil && s.whole == nil })
	var errs []string
	if err := r.loadLineage(ctx, waiting); err != nil {
		errs = append(errs, "lineage could not be read, so consumers are not known: "+err.Error())
	}
	if err := r.sweep(ctx, "Finding consumers", waiting, (*subject).finish); err != nil {
		return nil, err
	}
	tables := make([]*survey.Table, len(subjects))
	for i, s := range subjects {
		tables[i] = s.entry
	}
	report := survey.NewReport(opts.Now.UTC(), opts.Env, tables, errs, opts.Previous, lake.Partial)
	report.Project = projectOf(p.Config.File)
	return report, nil
}

const day = 24 * time.Hour

func (r *run) sweep(ctx context.Context, name string, subjects []*subject, step func(*subject, context.Context) error) error {
	return project.Sweep(ctx, len(subjects), r.workers, func(i int) error { return step(subjects[i], ctx) }, func(i int, err error) {
		if err != nil {
			subjects[i].fail(err)
		}
		if r.Progress != nil {
			r.Progress(name, len(subjects))
		}
	})
}

func (r *run) loadLineage(ctx context.Context, waiting []*subject) error {
	if len(waiting) == 0 {
		return nil
	}
	targets := make([]*project.Table, len(waiting))
	for i, s := range waiting {
		if targets[i] = s.whole; s.outline != nil {
			targets[i], s.outline = s.outline.table(s.listed), nil
		}
	}
	err := r.project.LoadLineage(ctx, targets)
	for i, s := range waiting {
		s.usage = targets[i].Request.Usage
	}
	if len(waiting) > 1000 {
		runtime.GC() // or the heap would grow to twice the size of the stand-ins
	}
	return err
}

// subject is one table on its way to an entry in the report. It is either listed or found.
type subject struct {
	*run
	listed *project.Table
	found  *project.Found
	// While it waits for lineage, the subject has the table's outline or the whole table.
	outline *outline
	whole   *project.Table
	usage   *lineage.Usage
	entry   *survey.Table
	topic   *topic
	// outdated says that the table has moved on from the metadata file that was read.
	outdated string
	// home is the folder of the table that was read, as project.Home spells it.
	home string
}

// look is the first pass, and the only one for a table that has nothing to ask of lineage.
func (s *subject) look(ctx context.Context) error {
	if s.found != nil {
		return s.lookUnmanaged(ctx)
	}
	if err := s.listed.Locate(); err != nil {
		return err
	}
	t, err := s.load(ctx)
	if err != nil {
		return err
	}
	s.outdated, s.home = outdated(ctx, s.project, t.Settings.From, t.Request.Current), homeOf(t.Request.Current)
	if s.topic, err = readTopic(ctx, t); err != nil {
		return err
	}
	j := s.judge(t)
	s.listed.Read.Dates, s.listed.Read.Statistics = j.needsDates, j.needsStatistics
	// A table that waits for lineage is let go and read again, unless that means many files.
	readsAgain := func() bool {
		current := t.Request.Current
		return s.lineage && j.needsConsumers && (current == nil || !current.Can.PlainFiles || current.Data.Files < 100)
	}
	if (j.needsDates || j.needsStatistics) && !readsAgain() {
		if t, err = s.load(ctx); err != nil {
			return err
		}
		j = s.judge(t)
	}
	switch s.entry = j.Table; {
	case readsAgain():
		s.outline, s.entry = outlineOf(t), nil
	case j.needsConsumers && s.lineage:
		s.whole = t
	case j.needsConsumers && (t.Request.Desired.Contract != nil || t.Settings.LineageComplete):
		s.whole = t
		return s.finishWithContract(ctx)
	default:
		s.topic = nil
	}
	return nil
}

// load reads and plans a copy of the listed table, which so stays small.
func (s *subject) load(ctx context.Context) (*project.Table, error) {
	t := *s.listed
	t.Request.Usage = s.usage
	if err := t.Load(ctx); err != nil {
		return nil, err
	}
	if current := t.Request.Current; current != nil && !current.Live {
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: t.Settings.From}, Problem: "this is a schema file, and drift is about tables",
			Remedy: "name the table's folder, or compare two files with lakeplan diff"}
	}
	var err error
	t.Plan, err = plan(t.Request)
	return &t, err
}

// finishWithContract finds the consumers that the table's contract names, and finishes.
func (s *subject) finishWithContract(ctx context.Context) error {
	req := &s.whole.Request
	target := lineage.TargetOf(req.Current, req.Desired)
	target.Complete = s.listed.Settings.LineageComplete
	usages, err := sources.Load(ctx, nil, []lineage.Target{target}, sources.Options{Now: req.Now})
	if err != nil {
		return err
	}
	s.usage = usages[0]
	return s.finish(ctx)
}

// finish judges the table again, with its consumers and the detail that the first pass asked for.
func (s *subject) finish(ctx context.Context) (err error) {
	t := s.whole
	if s.whole = nil; t != nil {
		t.Request.Usage = s.usage
		t.Plan, err = plan(t.Request)
	} else {
		t, err = s.load(ctx)
	}
	if err == nil {
		s.entry = s.judge(t).Table
	}
	return err
}

// newEntry returns what is known of the table before it is read.
func (s *subject) newEntry() *survey.Table {
	entry := &survey.Table{Changes: []survey.Change{}}
	if f := s.found; f != nil {
		entry.Name, entry.ID, entry.Location, entry.Format = f.Name, survey.FolderID+s.placeOf(f.Location), f.Location, f.Format
		return entry
	}
	settings := &s.listed.Settings
	from := lakepath.Redact(settings.From)
	entry.Name, entry.Owner, entry.Location, entry.Desired = cmp.Or(s.listed.Name, from), settings.Owner, from, lakepath.Redact(settings.To)
	if entry.ID = idOf(cmp.Or(settings.Name, s.listed.Name)); entry.ID == "" {
		entry.ID = survey.FolderID + s.placeOf(from)
	}
	return entry
}

// placeOf spells a folder in a way that does not depend on where the command runs, or on where the
// project is checked out.
func (r *run) placeOf(location string) string {
	if project.Remote(location) {
		return location
	}
	location = lakepath.AsPath(location)
	place, _ := filepath.Abs(location)
	home, _ := filepath.Abs(filepath.Dir(cmp.Or(r.project.Config.File, config.DefaultFile)))
	if below, err := filepath.Rel(home, place); err == nil && (filepath.IsLocal(below) || !filepath.IsAbs(location) && r.project.Config.File != "") {
		place = below
	}
	return filepath.ToSlash(place)
}
