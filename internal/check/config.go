package check

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"lakeplan/internal/config"
	"lakeplan/lakeschema"
)

// loadConfig is config.Load for an offline check, which does not trust the work tree.
func (r *run) loadConfig(file, env string) (*config.Config, error) {
	if err := r.openBase(file); err != nil {
		return nil, err
	}
	if err := r.locateConfig(file); err != nil {
		return nil, err
	}
	data, err := r.readWork(file)
	if err != nil {
		return nil, err
	}
	vars := r.base.variablesOf(file, data)
	c, err := config.Parse(file, data, env, vars.lookup)
	if err == nil {
		err = c.ReadIntents(r.readNamed)
	}
	if r.withheld = vars.unread; err != nil && len(r.withheld) > 0 {
		return nil, fmt.Errorf("%w. Until it is merged, an offline check does not read a new use of ${%s}; give it a default",
			err, strings.Join(slices.Sorted(maps.Keys(r.withheld)), "} or ${"))
	}
	return c, err
}

func (r *run) reportWithheld() {
	for _, name := range slices.Sorted(maps.Keys(r.withheld)) {
		r.report(finding("config-unread", r.withheld[name].pos, nil, "the base's config does not use ${%s} here, so the variable is not read", name))
	}
}

// variablesOf returns the environment for a config that is not merged yet.
func (b *base) variablesOf(file string, data []byte) *variables {
	return &variables{unread: map[string]varUse{},
		proposed: sync.OnceValue(func() map[string][]varUse { return varUsesIn(file, data) }),
		merged: sync.OnceValue(func() map[string][]varUse {
			if b.configFile == "" {
				return nil
			}
			merged, _ := b.read(b.commit, b.configFile) // if it cannot be read, every use is new
			return varUsesIn(b.configFile, merged)
		}),
	}
}

// locateConfig finds the base's version of the work tree's config.
func (r *run) locateConfig(file string) error {
	b := r.base
	if r.outside(file) {
		return &lakeschema.InputError{Pos: lakeschema.Position{File: file}, Problem: "the config is outside the repository", Remedy: "commit it"}
	}
	if err := r.vet(file); err != nil {
		return err
	}
	name, _ := b.repo.Rel(file)
	if found := b.findConfig(name, r.Config == ""); found == name {
		b.configFile = file
	} else if found != "" {
		b.configFile = b.repo.File(found)
	}
	return nil
}

func (r *run) readBaseConfig() error {
	b := r.base
	if b.configFile == "" {
		return nil
	}
	name, _ := b.repo.Rel(r.head.File)
	if data, err := r.readWork(r.head.File); err == nil && b.configFile == r.head.File && b.tree.Holds(name, data) {
		same := *r.head
		b.config, r.authority = &same, &same
		return nil
	}
	c, err := b.configAt(b.commit)
	if err != nil {
		// Somebody must be able to mend a broken config.
		edits, logErr := b.mainline(b.commit, b.configFile)
		for i := 0; c == nil && i < len(edits); i++ {
			if c, _ = b.configAt(edits[i].Commit); c != nil {
				r.report(withFix(finding("history-partial", lakeschema.Position{File: r.head.File}, nil,
					"the base's config cannot be read (%v), so that of commit %s holds", err, short(edits[i].Commit)), "Merge a config that can be read."))
			}
		}
		if c == nil {
			return cmp.Or(logErr, fmt.Errorf("at the base, commit %s: %w", short(b.commit), err))
		}
	}
	b.config, r.authority = c, c
	return nil
}

// findConfig returns where the base keeps the config that the work tree has at name, or "". A config
// that is moved, or hidden behind a nearer one, must not pass for a new project with no rules yet.
func (b *base) findConfig(name string, nearest bool) string {
	has := func(name string) bool {
		files, _ := b.tree.Files(name)
		return len(files) == 1 && files[0].Path == name
	}
	if has(name) {
		return name
	}
	var deleted string
	for _, old := range slices.Sorted(maps.Keys(b.changes.Paths)) {
		if b.changes.Moved[old] == name {
			return old
		}
		if _, err := b.repo.Lstat(old); err != nil && deleted == "" && has(old) && (path.Base(old) == config.DefaultFile || path.Base(old) == path.Base(name)) {
			deleted = old
		}
	}
	for dir := path.Dir(name); nearest && dir != "."; {
		if dir = path.Dir(dir); has(path.Join(dir, config.DefaultFile)) {
			return path.Join(dir, config.DefaultFile)
		}
	}
	return deleted
}

// configAt returns the config of a merged commit, without the intents of its intents files.
func (b *base) configAt(commit string) (*config.Config, error) {
	return b.configIn(commit, b.configFile, true)
}

func (b *base) configIn(commit, file string, merged bool) (*config.Config, error) {
	name, _ := b.repo.Rel(file)
	data, id, err := b.repo.Read(commit, name)
	if err != nil {
		return nil, err
	}
	parse, _ := b.configs.LoadOrStore(id+file+strconv.FormatBool(merged), sync.OnceValues(func() (*config.Config, error) {
		lookup := os.LookupEnv
		if !merged {
			lookup = b.variablesOf(file, data).lookup
		}
		c, err := config.Parse(file, data, b.env, lookup)
		if err != nil && b.env != "" {
			// The environment may be newer than this commit.
			if plain, plainErr := config.Parse(file, data, "", lookup); plainErr == nil && !slices.Contains(plain.Environments, b.env) {
				return plain, nil
			}
		}
		return c, err
	}))
	return parse.(func() (*config.Config, error))()
}
