// Package scaffold writes a new project from the tables that exist: lakeplan.yaml, and a desired
// schema for each table. It never replaces a file, but completes a config that only says how to reach
// the tables.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"lakeplan/internal/config"
	"lakeplan/internal/filename"
	"lakeplan/internal/input"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
)

// Options say where the tables are, and what to write.
type Options struct {
	// Warehouses are folders or namespaces, or patterns of them.
	Warehouses []string
	// Dir is the project's folder.
	Dir string
	// Engine is as the user gave it, or empty.
	Engine string
	// Contracts chooses contracts over SQL. Template is one whose producer, owner, consumers and
	// SLA they all get.
	Contracts bool
	Template  string
	// Connect is as in project.Options.
	Connect func(source.Settings) source.Options
}

// Table is the outcome for one table. Either File or Err is set.
type Table struct {
	project.Found
	// File is the desired schema, relative to the project's folder.
	File string
	// Note says why it is not in the form that was asked for.
	Note string

	text string
}

// Write sets the project up. A table that cannot be read is left out, with its error, and stops no other.
func Write(ctx context.Context, opts Options) ([]Table, error) {
	configFile := filepath.Join(opts.Dir, config.DefaultFile)
	p, err := begun(configFile, opts)
	if err != nil {
		return nil, err
	}
	w, err := newWriter(ctx, p, opts)
	if err != nil {
		return nil, err
	}
	found, err := p.Discover(ctx, opts.Warehouses)
	if err != nil {
		return nil, err
	}
	if found = slices.DeleteFunc(found, func(f project.Found) bool { return f.Stray }); len(found) == 0 {
		return nil, fmt.Errorf("no table is in %s; name a folder of tables, or a catalog as in catalog:prod/shop.*", strings.Join(opts.Warehouses, ", "))
	}
	tables := distinct(found)
	var group errgroup.Group
	group.SetLimit(project.Workers(nil, found...))
	for i := range tables {
		group.Go(func() error {
			if t := &tables[i]; t.Err == nil {
				t.Err = w.describe(ctx, t)
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return tables, save(opts, p.Config, configFile, tables)
}

// begun returns the project as far as there is one. A config that exists must have catalogs or storage,
// and no tables yet.
func begun(configFile string, opts Options) (*project.Project, error) {
	taken := vacant(configFile)
	if taken == nil {
		return project.Open(project.Options{Config: project.None, Connect: opts.Connect})
	}
	p, err := project.Open(project.Options{Config: configFile, Connect: opts.Connect})
	if err != nil {
		return nil, fmt.Errorf("%w (it cannot be read either: %w)", taken, err)
	}
	has := func(key string) bool { return p.Config.Keys[key].Line > 0 }
	switch c := p.Config; {
	case has("tables") || has("warehouses") || !has("catalogs") && !has("storage"):
		return nil, taken
	case c.Engine != "" && opts.Engine != "" && !strings.EqualFold(c.Engine, opts.Engine):
		return nil, &lakeschema.InputError{Pos: c.Keys["engine"], Problem: "the engine here is " + c.Engine + ", and --engine is " + opts.Engine, Remedy: "give one of them"}
	}
	return p, nil
}

// distinct gives each table a name and a file's stem of its own, also where letter case does not count.
func distinct(found []project.Found) []Table {
	tables := make([]Table, len(found))
	names := map[string]string{}
	var stems filename.Set
	for i, f := range found {
		tables[i].Found = f
		if other, taken := names[lakeschema.FoldName(f.Name)]; taken {
			tables[i].Err = fmt.Errorf("%s would have the name %s, as %s has; add it to %s by hand", f.Location, f.Name, other, config.DefaultFile)
			continue
		}
		names[lakeschema.FoldName(f.Name)] = f.Location
		tables[i].File = "schemas/" + stems.Add(f.Name)
	}
	return tables
}

func vacant(path string) error {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return &lakeschema.InputError{Pos: lakeschema.Position{File: path}, Problem: "this exists already, and nothing was written",
			Remedy: "choose another folder with --out, or write one table's schema with `lakeplan inspect --format sql`"}
	}
	return nil
}

// save writes the config last, so that a project is whole if it has one.
func save(opts Options, existing *config.Config, configFile string, tables []Table) error {
	var read []*Table
	for i := range tables {
		t := &tables[i]
		if t.Err != nil {
			t.File = ""
			continue
		}
		if err := vacant(filepath.Join(opts.Dir, t.File)); err != nil {
			return err
		}
		read = append(read, t)
	}
	if len(read) == 0 {
		return nil
	}
	text, err := configText(opts, existing, read)
	if err != nil {
		return err
	}
	for _, t := range read {
		if err := input.WriteFile(filepath.Join(opts.Dir, t.File), []byte(t.text)); err != nil {
			return err
		}
	}
	return input.WriteFile(configFile, []byte(text))
}
