package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lakeplan/ddl"
	"lakeplan/internal/config"
	"lakeplan/internal/embedded"
	"lakeplan/internal/execute"
	"lakeplan/internal/execute/drive"
	"lakeplan/internal/execute/remote"
	"lakeplan/internal/execute/spark"
	"lakeplan/internal/execute/trino"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/language/createtable"
	"lakeplan/internal/plain"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
	"lakeplan/planner"
)

const autoExecutor = "auto"

// workspace gives status, rehearse, apply and rollback their tables, each with its executor.
type workspace struct {
	opts     *project.Options
	flags    interface{ Changed(name string) bool }
	executor *choice
	// dated reads the order of a table's schemas even where the plan has no need of it.
	dated  bool
	opened project.Closers
}

func workspaceFlags(cmd *cobra.Command) *workspace {
	w := &workspace{opts: projectFlags(cmd), flags: cmd.Flags(), executor: newChoice(autoExecutor, ddl.Embedded, "spark", "trino")}
	w.executor.placeholder = "EXECUTOR"
	cmd.Flags().Var(single("SOURCE", &w.opts.From), "from", "the live table")
	cmd.Flags().Var(single("SOURCE", &w.opts.To), "to", "the desired schema")
	cmd.Flags().Var(w.executor, "executor", "what does the work: embedded, spark or trino; auto is the engine's connection, or embedded if none is configured")
	return w
}

func (w *workspace) close() { w.opened.Close() }

// worked is a table, and the options that mean it alone.
type worked struct {
	*drive.Table
	opts project.Options
}

// idleIntents returns a note for each intent that fits no change or no consumer, as one under the wrong
// table does. Without it, "nothing to do" would pass for a migration that is finished.
func (t worked) idleIntents() (notes []string) {
	for _, f := range t.Plan.Findings {
		if f.Rule == "intent-unfit" || f.Rule == "confirmation-unmatched" {
			notes = append(notes, f.Pos.String()+": "+f.Message)
		}
	}
	return notes
}

// tables reads and plans the tables that opts mean.
func (w *workspace) tables(ctx context.Context, opts project.Options) ([]worked, error) {
	tables, err := project.Load(ctx, w.opened.Track(opts))
	if err != nil {
		return nil, err
	}
	all := make([]worked, len(tables))
	for i, t := range tables {
		executor, err := w.open(t)
		if err != nil {
			return nil, err
		}
		w.opened = append(w.opened, executor)
		own := opts
		if len(tables) > 1 {
			own = opts.Only(t)
		}
		replan := func(ctx context.Context) (*planner.Plan, error) { return w.replan(ctx, own, t.Settings, executor) }
		all[i] = worked{&drive.Table{Executor: executor, Replan: replan}, own}
		if all[i].Plan, err = w.plan(ctx, t, executor); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// replan reads everything again: the config, the table, its intents and its lineage.
func (w *workspace) replan(ctx context.Context, opts project.Options, first config.Table, executor execute.Executor) (*planner.Plan, error) {
	if !w.flags.Changed("now") { // a run may pass midnight, and a waiver end with it
		opts.Now = today()
	}
	// A run plans many times, and a database allows only so many connections.
	var opened project.Closers
	defer opened.Close()
	tables, err := project.Load(ctx, opened.Track(opts))
	if err != nil {
		return nil, err
	}
	t := tables[0]
	if len(tables) > 1 || t.Settings.From != first.From || t.Settings.Engine != first.Engine {
		return nil, fmt.Errorf("%s changed during the run; run it again", t.Project().Config.File)
	}
	return w.plan(ctx, t, executor)
}

func (w *workspace) plan(ctx context.Context, t *project.Table, executor execute.Executor) (*planner.Plan, error) {
	current := t.Request.Current
	if current != nil && !current.Live {
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: t.Settings.From}, Problem: "this is a schema file, and the command works on a live table",
			Remedy: "give the table's folder, URL or catalog:NAME/db.table as its `from`"}
	}
	engine, connected := executor.(*remote.Executor)
	undeclared := connected && current != nil && current.Can.PlainFiles && (!current.Declared || t.Settings.Declared != "")
	if undeclared {
		t.Settings.Declared = "" // a file would not follow what the run does
	}
	// A table that another writer alters between two reads is simply read again.
	for try := 1; ; try++ {
		var err error
		if connected && t.Settings.Engine == "" {
			t.Request.Engine, err = ddl.Lookup(engine.Name())
		}
		if err == nil && (w.dated || undeclared) {
			err = t.LoadDetail(ctx)
		}
		if err == nil && undeclared {
			err = declareAsEngine(ctx, t, engine)
		}
		if err == nil {
			err = t.MakePlan(ctx)
		}
		if err == nil || try == 5 || !strings.Contains(err.Error(), "changed while it was read") {
			return t.Plan, err
		}
		if err := t.Load(ctx); err != nil {
			return nil, err
		}
	}
}

// declareAsEngine gives plain files the schema that the connected engine's catalog holds for them.
func declareAsEngine(ctx context.Context, t *project.Table, engine *remote.Executor) error {
	statement, err := engine.Declaration(ctx, t.Name)
	if err != nil {
		return err
	}
	declared, err := createtable.Parse(engine.Name()+"'s declaration of "+t.Name, statement, engine.Name())
	if err != nil {
		return err
	}
	current, err := plain.Declare(t.Request.Current, declared[0])
	if err == nil {
		current.Name, t.Request.Current = t.Name, current
	}
	return err
}

func (w *workspace) open(t *project.Table) (execute.Executor, error) {
	c := t.Project().Config
	name, err := chooseExecutor(w.executor.chosen, t.Settings.Engine, c)
	if err != nil {
		return nil, err
	}
	if from := t.Settings.From; name == ddl.Embedded && (from == "" || from == project.None) {
		return unplaced{embedded.Open(embedded.Options{})}, nil
	} else if name == ddl.Embedded {
		storage, err := c.Storage.Resolve()
		if err != nil && !project.Remote(from) { // a local table needs none of its secrets
			storage, err = nil, nil
		}
		return embedded.Open(embedded.Options{Source: t.Settings.From, Read: t.Project().Source(source.Options{}), Storage: storage}), err
	}
	properties := c.Connections[name]
	settings, err := properties.Resolve()
	if err != nil {
		return nil, err
	}
	if file := settings["ca-file"]; file != "" && !lakepath.Rooted(file) {
		settings["ca-file"] = filepath.Join(filepath.Dir(c.File), file)
	}
	executor, err := map[string]func(map[string]string) (*remote.Executor, error){"spark": spark.Open, "trino": trino.Open}[name](settings)
	var fault *remote.SettingError
	if errors.As(err, &fault) {
		return nil, &lakeschema.InputError{Pos: properties.Position(fault.Key), Problem: fmt.Sprintf("connections.%s.%s: %s", name, fault.Key, fault.Problem), Remedy: fault.Remedy}
	} else if err != nil {
		return nil, fmt.Errorf("connections.%s: %w", name, err)
	}
	return executor, nil
}

// unplaced is the embedded executor of a new table for which no location is given.
type unplaced struct{ execute.Executor }

func (unplaced) Accept(context.Context, execute.Work) error {
	return &execute.Refusal{Problem: "nothing says where to create the table", Remedy: "give it a `from` in " + config.DefaultFile + ": a new folder, or catalog:NAME/db.table"}
}

// chooseExecutor never falls back to this machine when a connection is configured: its tables may be far too large.
func chooseExecutor(asked, engineSpec string, c *config.Config) (string, error) {
	engine, _, _ := strings.Cut(strings.ToLower(engineSpec), "@")
	connections := slices.Sorted(maps.Keys(c.Connections))
	switch {
	case asked == ddl.Embedded, slices.Contains(connections, asked):
		return asked, nil
	case asked != autoExecutor:
		return "", fmt.Errorf("--executor %s needs a connection; add it to %s as connections: {%[1]s: {uri: ...}}", asked, cmp.Or(c.File, config.DefaultFile))
	case engine == ddl.Embedded, len(connections) == 0:
		return ddl.Embedded, nil
	case slices.Contains(connections, engine):
		return engine, nil
	case engine == "":
		return connections[0], nil
	}
	return "", fmt.Errorf("the plan is for %s, and %s connects only to %s; choose with --executor, or plan for that engine with --engine",
		engine, c.File, strings.Join(connections, " and "))
}
