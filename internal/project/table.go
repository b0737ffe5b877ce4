package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/ddl"
	"lakeplan/internal/config"
	"lakeplan/internal/intents"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/plain"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
	"lakeplan/planner"
)

// Table is one table on its way from settings to a plan.
type Table struct {
	// Settings are the config's entry, if it has one, with the options laid over it.
	Settings config.Table
	// Name is the name in SQL. It is final once the table is loaded.
	Name string
	// DesiredName is what the desired schema's file calls the table, if anything.
	DesiredName string
	// Notes say what was assumed.
	Notes []string
	// Read is what Load reads of the table besides its past.
	Read source.Options
	// Request is filled in by Load, but for its Usage, which LoadLineage adds.
	Request planner.Request
	// Plan is set by MakePlan.
	Plan *planner.Plan

	project *Project
	listed  bool
	// detailed is set once Current holds all that its source can tell.
	detailed bool
}

func (p *Project) table(entry *config.Table) *Table {
	t := &Table{project: p}
	t.settle(entry)
	return t
}

// Project returns the project that the table belongs to.
func (t *Table) Project() *Project { return t.project }

// settle lays the options over the config's entry, or over its defaults if entry is nil.
func (t *Table) settle(entry *config.Table) {
	opts := t.project.opts
	s := config.Table{Engine: t.project.Config.Engine, Policy: t.project.Config.Policy}
	if t.listed = entry != nil; t.listed {
		s = *entry
	}
	if opts.From != "" && !samePlace(opts.From, s.From) {
		s.From, s.Declared = opts.From, "" // a declaration belongs to its own files
	}
	s.To, s.Declared = cmp.Or(opts.To, s.To), cmp.Or(opts.Declared, s.Declared)
	s.Engine, s.Format = cmp.Or(opts.Engine, s.Engine), cmp.Or(strings.ToLower(opts.TableFormat), s.Format)
	t.Settings, t.Name = s, cmp.Or(s.SQLName, opts.Table)
}

// Load reads the table, its desired schema if it has one, and its intents. Request.Current stays
// nil for a table that does not exist yet. Different tables may load at the same time.
func (t *Table) Load(ctx context.Context) (err error) {
	req := &t.Request
	if t.Name != "" {
		if _, err := lakeschema.ParsePath(t.Name); err != nil {
			return fmt.Errorf("--table: %w", err)
		}
	}
	if req.Desired, err = t.readDesired(ctx); err != nil {
		return err
	}
	// A table in a catalog has a name, which a schema file that was written for another must not replace.
	if req.Desired != nil && !t.listed && t.Name == "" && !lakepath.InCatalog(t.Settings.From) {
		if entry, err := t.project.Config.Table(req.Desired.Name); err == nil {
			t.settle(entry)
		}
	}
	if req.Engine, err = t.engine(); err != nil {
		return err
	}
	req.Alternatives, req.Policy, req.Now = ddl.Engines(), t.Settings.Policy.Policy, t.project.opts.Now
	t.Read.Past, t.detailed = true, false
	if req.Current, err = t.readCurrent(ctx, t.Read); err != nil {
		return err
	}
	if req.Current == nil && req.Desired == nil {
		return errors.New("a table that does not exist has no schema; name its desired one with --to")
	}
	if req.Desired != nil && !req.Desired.Live {
		t.DesiredName = req.Desired.Name
	}
	t.name(req.Desired, req.Current)
	if req.Current == nil {
		if req.Desired, err = t.toCreate(req.Desired); err != nil {
			return err
		}
	}
	t.noteSurprises()
	return t.readIntents()
}

// Holds reports whether path, which need not exist, is in the folder of a loaded table.
func (t *Table) Holds(path string) bool {
	current := t.Request.Current
	path, err := filepath.Abs(path)
	if err != nil || current == nil || !current.Live {
		return false
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			path = real
		}
		if samePlace(path, t.Settings.From) || lakepath.InCatalog(t.Settings.From) && samePlace(path, current.Location) {
			return true
		}
	}
	return false
}

func (t *Table) engine() (lakeschema.Engine, error) {
	engine, err := ddl.Lookup(t.Settings.Engine)
	switch {
	case err == nil:
		return engine, nil
	case t.project.opts.Engine != "":
		return engine, fmt.Errorf("--engine: %w", err)
	}
	c := t.project.Config
	return engine, &lakeschema.InputError{Pos: cmp.Or(t.Settings.Keys["engine"], c.Keys["engine"], lakeschema.Position{File: c.File}), Problem: err.Error()}
}

func (t *Table) open(ctx context.Context, location string, opts source.Options) (*lakeschema.Table, error) {
	opts.Table = cmp.Or(t.Settings.Name, t.Name, t.catalogName())
	return source.Open(ctx, location, t.project.Source(opts))
}

func (t *Table) readDesired(ctx context.Context) (*lakeschema.Table, error) {
	if t.Settings.To == "" {
		return nil, nil
	}
	desired, err := t.open(ctx, t.Settings.To, source.Options{})
	if err != nil {
		return nil, t.project.Config.Cite(err)
	}
	for _, f := range desired.Findings {
		if f.Severity == lakeschema.Error {
			return nil, &lakeschema.InputError{Pos: cmp.Or(f.Pos, desired.Pos), Problem: "this cannot be a desired schema: " + f.Message, Remedy: f.Fix}
		}
	}
	return desired, nil
}

// readCurrent returns the table as the planner needs it, or nil if it does not exist yet.
func (t *Table) readCurrent(ctx context.Context, opts source.Options) (*lakeschema.Table, error) {
	from, desired := t.Settings.From, t.Request.Desired
	switch {
	case from == None:
		return nil, nil
	case from == "" && !t.listed:
		return nil, errors.New("--from is missing; name the table as it is, or give --create for a new one")
	case from == "":
		t.note("%s gives no location for this table (from), so it is planned as a new one", t.project.Config.File)
		return nil, nil
	}
	current, err := t.open(ctx, from, opts)
	switch {
	// A table that lacks one of its own files is damaged, not new.
	case errors.Is(err, fs.ErrNotExist) && !exists(lakepath.AsPath(from)) && t.project.opts.From == "":
		t.note("nothing is at %s, so the table is planned as a new one", from)
		return nil, nil
	case err != nil:
		return nil, err
	}
	if current, err = t.declare(ctx, current); err != nil {
		return nil, err
	}
	format := t.Settings.Format
	if format != "" && current.Live && format != current.Format {
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: from}, Problem: fmt.Sprintf("the table's format is %s, not %s", current.Format, format),
			Remedy: "check the location, or leave the format out: it is needed only for a schema file"}
	}
	if format == "" && current.Format == "" && desired != nil {
		format = desired.Format
	}
	return source.Assume(current, format)
}

// declare gives plain files what only a metastore knows of them.
func (t *Table) declare(ctx context.Context, current *lakeschema.Table) (*lakeschema.Table, error) {
	plainFiles := current.Live && current.Can.PlainFiles
	switch {
	case t.Settings.Declared == "" && current.Declared:
	case t.Settings.Declared != "" && (!plainFiles || current.Declared):
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: t.Settings.From}, Problem: "a declared schema is only for a folder of plain files, and this has a schema of its own",
			Remedy: "leave out " + t.Settings.Declared}
	case t.Settings.Declared != "":
		declared, err := t.open(ctx, t.Settings.Declared, source.Options{})
		if err != nil {
			return nil, t.project.Config.Cite(err)
		}
		return plain.Declare(current, declared)
	case plainFiles && t.Request.Desired != nil:
		return plain.AdoptPartitionTypes(current, t.Request.Desired), nil
	}
	return current, nil
}

// toCreate returns the desired schema as a table to make. Of a live table it takes only the
// definition, since a second table at the same location would overwrite it.
func (t *Table) toCreate(desired *lakeschema.Table) (*lakeschema.Table, error) {
	if desired.Live {
		desired = &lakeschema.Table{
			Name: desired.Name, Format: desired.Format, Version: desired.Version, Fields: desired.Fields, Pos: desired.Pos,
			Partition: desired.Partition, PartitionStated: true, Sort: desired.Sort, Identifiers: desired.Identifiers,
		}
	}
	created, err := source.Assume(desired, t.Settings.Format)
	if err != nil {
		return nil, err
	}
	created.Findings = desired.Findings // nothing is assumed of a table that the plan itself makes
	return created, nil
}

func (t *Table) noteSurprises() {
	opts, current, desired := t.project.opts, t.Request.Current, t.Request.Desired
	if file := t.project.Config.File; file != "" && opts.Config == "" && (opts.From != "" || opts.To != "") {
		t.note("settings come from %s; -c none leaves them out", file)
	}
	if current != nil && desired != nil && !desired.Live && desired.Format != "" && desired.Format != current.Format {
		t.note("the desired schema says %s, and the table is %s; the plan changes its schema and keeps its format", desired.Format, current.Format)
	}
}

func (t *Table) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

func (t *Table) readIntents() (err error) {
	lists := [][]lakeschema.Intent{t.Settings.Intents}
	if desired := t.Request.Desired; desired != nil && desired.Contract != nil {
		lists = append(lists, desired.Contract.Intents)
	}
	read := []string{t.Settings.IntentsFile}
	for _, file := range t.project.opts.Intents {
		if slices.ContainsFunc(read, func(other string) bool { return samePlace(file, other) }) {
			continue
		}
		list, err := intents.Load(file)
		if err != nil {
			return err
		}
		lists, read = append(lists, list), append(read, file)
	}
	t.Request.Intents, err = intents.Merge(lists...)
	return err
}

// Locate fails for a table of the config that has no location.
func (t *Table) Locate() error {
	if t.Settings.From != "" || !t.listed {
		return nil
	}
	return &lakeschema.InputError{Pos: t.Settings.Pos, Problem: t.Name + " has no location", Remedy: "give it under from"}
}
