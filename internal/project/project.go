// Package project joins the parts of lakeplan for its commands. It settles which tables are meant,
// from flags and the config, then reads them, their intents and their lineage, and plans.
//
// A command takes the steps that it needs: Open, Tables, then Table.Load, LoadLineage and
// Table.MakePlan. Load, Plan, Field and Inspect each take several.
package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"lakeplan/internal/config"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/source"
)

// None stands for no config, and for a table that does not exist yet.
const None = "none"

// Options are a command line's settings. Each that is set wins over the config, except that
// Intents and Lineage add to it.
type Options struct {
	// Config is a file, None, or "" for the nearest lakeplan.yaml.
	Config, Env string
	// Names choose among the config's tables: by name, by location, or by a pattern of either. With
	// none, all are meant.
	Names []string
	// Table is the name in SQL. It also chooses the config's table of that name.
	Table string
	// From and To describe one table, which need not be in the config. Create is From None.
	From, To string
	Create   bool

	TableFormat, Declared, Engine string
	Intents, Lineage              []string
	Now                           time.Time

	// Connect returns the Store and Services through which a config's remote tables are read. It must
	// reach nothing itself. If it is nil, only local files can be read.
	Connect func(source.Settings) source.Options
	// Load reads the config in place of config.Load, for a command that must not trust it.
	Load func(file, env string) (*config.Config, error)
}

// Project is a config in one environment, with a command line's options over it.
type Project struct {
	// Config has only defaults, and no File, where there is no config.
	Config *config.Config
	opts   Options
	access source.Options
}

func newProject(c *config.Config, opts Options) *Project {
	p := &Project{Config: c, opts: opts}
	if opts.Connect != nil {
		p.access = opts.Connect(settingsOf(c))
	}
	return p
}

// Source returns opts with the project's store and services.
func (p *Project) Source(opts source.Options) source.Options {
	opts.Store, opts.Services = p.access.Store, p.access.Services
	return opts
}

// Catalogs returns what lists the project's catalogs, or nil if it reaches none.
func (p *Project) Catalogs() directory.Lister {
	lister, _ := p.access.Services[lakepath.CatalogScheme].(directory.Lister)
	return lister
}

// Open finds and reads the config. It reads no table.
func Open(opts Options) (*Project, error) {
	if opts.Create {
		if opts.From != "" && opts.From != None {
			return nil, errors.New("--create is for a table that does not exist, and --from names one; give one of them")
		}
		opts.From = None
	}
	file := opts.Config
	if file == "" {
		file = nearestConfig()
	}
	if file == "" || file == None {
		if opts.Env != "" {
			return nil, fmt.Errorf("--env %s needs a config that has this environment; name it with -c", opts.Env)
		}
		return newProject(&config.Config{Policy: config.DefaultPolicy()}, opts), nil
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, config.DefaultFile)
	}
	load := opts.Load
	if load == nil {
		load = func(file, env string) (*config.Config, error) { return config.Load(file, env, os.LookupEnv) }
	}
	c, err := load(file, opts.Env)
	if err != nil {
		return nil, err
	}
	return newProject(c, opts), c.CheckRules(Rules())
}

// nearestConfig looks in the working folder and above it, as far as the top of a git repository.
func nearestConfig() string {
	abs, err := os.Getwd()
	if err != nil {
		return ""
	}
	for dir := "."; ; dir, abs = filepath.Join(dir, ".."), filepath.Dir(abs) {
		if file := filepath.Join(dir, config.DefaultFile); exists(file) {
			return file
		}
		if exists(filepath.Join(dir, ".git")) || abs == filepath.Dir(abs) {
			return ""
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
