// Package lakeplan plans schema migrations from a Go program, as the command `lakeplan plan` does.
// It never writes to a table.
//
// Plan takes every step from files to a plan. The steps are also packages of their own: source
// reads a table, sources finds its consumers, planner plans, and ddl spells the statements.
package lakeplan

import (
	"cmp"
	"context"
	"io"
	"time"

	"lakeplan/internal/project"
	"lakeplan/internal/report"
	"lakeplan/lakeschema/source"
	"lakeplan/planner"
)

// Options say what to plan. Give From and To, or a Config. Errors call an option by its flag, such as --from.
type Options struct {
	// Config is a lakeplan.yaml, and Env one of its environments. No config is looked for. The other
	// options win over it, but for Intents and Lineage, which add to it.
	Config, Env string
	// Tables choose among the config's tables, by name or pattern. With none, all are planned.
	Tables []string

	// From is the table as it is, or "none" for one that does not exist yet. To is its desired schema.
	From, To string
	// Table is its name in SQL, where To does not give that.
	Table string
	// TableFormat is for a schema file that does not say. Declared is the CREATE TABLE of plain files.
	TableFormat, Declared string

	// Engine is what ddl.Lookup takes.
	Engine string
	// Intents are files of intents, and Lineage files and folders that show who uses the tables.
	Intents, Lineage []string
	// Now gives the day, in UTC, on which gates are judged. Zero means today.
	Now time.Time

	// Connect makes the Store and Services through which object stores, catalogs and registries are read.
	// connect.All does so as the command does. Plan closes each service that is an io.Closer. If Connect
	// is nil, a plan that needs any of them is an error.
	Connect func(source.Settings) source.Options
}

// Result is one table's plan.
type Result struct {
	*planner.Plan
	// Notes say what was assumed, such as that a table which was not found is a new one.
	Notes []string
}

// Plan reads the tables with their intents and lineage, and plans each. A refused change or a
// closed gate is no error: see Refused, and each phase's Gate.
func Plan(ctx context.Context, opts Options) ([]Result, error) {
	if opts.Now.IsZero() {
		opts.Now = time.Now()
	}
	var offline unconnected
	if opts.Connect == nil {
		opts.Connect = offline.connect
	}
	var opened project.Closers
	defer opened.Close()
	tables, err := project.Plan(ctx, opened.Track(project.Options{
		Config: cmp.Or(opts.Config, project.None), Env: opts.Env, Names: opts.Tables,
		From: opts.From, To: opts.To, Table: opts.Table, TableFormat: opts.TableFormat, Declared: opts.Declared,
		Engine: opts.Engine, Intents: opts.Intents, Lineage: opts.Lineage, Now: opts.Now.UTC().Truncate(24 * time.Hour),
		Connect: opts.Connect,
	}))
	if offline.refused != nil {
		return nil, offline.refused
	}
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(tables))
	for i, t := range tables {
		results[i] = Result{t.Plan, t.Notes}
	}
	return results, nil
}

// WriteSQL writes the statements of each open phase, behind its guard. A closed phase is only described.
func WriteSQL(w io.Writer, results ...Result) error { return write(w, results, report.PlanSQL) }

// WriteJSON writes the document that docs/schemas/plan.schema.json describes. It has the statements
// of closed phases too, for review.
func WriteJSON(w io.Writer, results ...Result) error { return write(w, results, report.PlanJSON) }

func write(w io.Writer, results []Result, format func(io.Writer, []*report.Plan) error) (err error) {
	plans := make([]*report.Plan, len(results))
	for i, r := range results {
		if plans[i], err = report.Render(r.Plan, r.Notes); err != nil {
			return err
		}
	}
	return format(w, plans)
}
