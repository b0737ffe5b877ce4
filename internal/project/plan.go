package project

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"lakeplan/lakeschema/source"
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
