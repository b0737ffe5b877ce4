package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/tablename"
	"lakeplan/lakeschema/source"
	"lakeplan/lineage"
	"lakeplan/lineage/sources"
	"lakeplan/planner"
)

// ErrNoDesired is for a table that the options give no desired schema.
var ErrNoDesired = errors.New("--to is missing; name the desired schema")

// Plan returns the tables that the options mean, each with its plan.
func Plan(ctx context.Context, opts Options) ([]*Table, error) {
	tables, err := Load(ctx, opts)
	if err != nil {
		return nil, err
	}
	return tables, Each(ctx, tables, (*Table).MakePlan)
}

// Load returns the tables that the options mean, each with all that its plan is made from.
func Load(ctx context.Context, opts Options) ([]*Table, error) {
	p, err := Open(opts)
	if err != nil {
		return nil, err
	}
	tables, err := p.Tables()
	if err != nil {
		return nil, err
	}
	if tables[0].Settings.To == "" {
		return nil, ErrNoDesired
	}
	if err := Each(ctx, tables, (*Table).Load); err != nil {
		return nil, err
	}
	return tables, p.LoadLineage(ctx, tables)
}

// LoadLineage reads every lineage source once, and gives each of the loaded tables its Usage.
func (p *Project) LoadLineage(ctx context.Context, tables []*Table) error {
	var targets []lineage.Target
	for _, t := range slices.Concat(tables, p.namesakes(ctx, tables)) {
		target := lineage.TargetOf(t.Request.Current, t.Request.Desired)
		target.Name = t.Name
		target.Aliases = append(target.Aliases, t.Settings.Aliases...)
		target.Complete, target.Window = t.Settings.LineageComplete, t.Settings.Policy.LineageWindow
		targets = append(targets, target)
	}
	engine, _, _ := strings.Cut(strings.ToLower(cmp.Or(p.opts.Engine, p.Config.Engine)), "@")
	usages, err := sources.Load(ctx, slices.Concat(p.Config.Lineage, p.opts.Lineage), targets,
		sources.Options{Now: p.opts.Now, Window: p.Config.Policy.LineageWindow, Dialect: engine, Catalogs: p.Catalogs()})
	if err != nil {
		return err
	}
	for i, t := range tables {
		t.Request.Usage = usages[i]
	}
	return nil
}

// namesakes returns the config's other tables whose names end as one of these does. Lineage needs
// them to see that a short name is in doubt, whichever of the tables are planned.
func (p *Project) namesakes(ctx context.Context, tables []*Table) []*Table {
	names, endings := map[string]bool{}, map[string]bool{}
	for _, t := range tables {
		names[tablename.Split(t.Name).Key()], endings[lastName(t.Name)] = true, true
	}
	plain := &Project{Config: p.Config, opts: Options{Now: p.opts.Now}, access: p.access}
	var others []*Table
	for i, entry := range p.Config.Tables {
		if endings[lastName(entry.SQLName)] && !names[tablename.Split(entry.SQLName).Key()] {
			other := plain.table(&p.Config.Tables[i])
			_ = other.Load(ctx) // one that cannot be read has no fields, which only adds doubt
			others = append(others, other)
		}
	}
	return others
}

// MakePlan plans a loaded table. Manifests, whole footers and older metadata can be large, so they
// are read only if a first plan shows a change that is not safe, or that only the whole past shows to be.
func (t *Table) MakePlan(ctx context.Context) (err error) {
	if t.Plan, err = planner.Make(t.Request); err != nil {
		return err
	}
	current := t.Request.Current
	if current == nil {
		t.doubtLocation(ctx)
		return nil
	}
	if t.detailed || !current.Live {
		return nil
	}
	namesReturn := current.Can.NamesReturn && !current.Can.PlainFiles // every footer's names have been read
	risky := slices.ContainsFunc(t.Plan.Changes, func(c planner.Change) bool { return c.Class != planner.Safe || c.Kind == planner.Add && namesReturn })
	if !risky && len(t.Plan.Migrations) == 0 {
		return nil
	}
	if err := t.LoadDetail(ctx); err != nil {
		return err
	}
	t.Plan, err = planner.Make(t.Request)
	return err
}

// LoadDetail reads a loaded table again, with the dates of its schemas and its statistics.
func (t *Table) LoadDetail(ctx context.Context) error {
	if t.Request.Current == nil {
		return nil
	}
	current, err := t.readCurrent(ctx, source.Options{Dates: true, Statistics: true})
	if err != nil {
		return err
	}
	if current == nil || current.Fingerprint() != t.Request.Current.Fingerprint() {
		return fmt.Errorf("%s changed while it was read; run the command again", t.Name)
	}
	current.Name = t.Name
	t.Request.Current, t.detailed = current, true
	return nil
}
