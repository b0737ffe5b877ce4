package project

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/config"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
)

// Tables returns the tables that the options mean, not yet read.
func (p *Project) Tables() ([]*Table, error) {
	names := p.opts.Names
	if p.opts.From != "" || p.opts.To != "" {
		if len(names) > 1 || len(names) == 1 && p.opts.Table != "" {
			return nil, errors.New("--from and --to describe one table; name only one")
		}
		for _, location := range []string{p.opts.From, p.opts.To} {
			if Remote(location) && IsPattern(location) {
				return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: lakepath.Redact(location)}, Problem: "this is a pattern, and one table is needed",
					Remedy: "name the table; plan, check, drift, history and init take a pattern as their argument"}
			}
		}
		entry := p.entryAt(p.opts.From, p.opts.To)
		if len(names) == 1 {
			var err error
			if entry, err = p.entryNamed(names[0]); err != nil {
				return nil, err
			}
		}
		return []*Table{p.table(entry)}, nil
	}
	if p.opts.Table != "" {
		names = append(slices.Clone(names), p.opts.Table)
	}
	entries, err := p.entries(names)
	if err != nil {
		return nil, err
	}
	if len(entries) > 1 && (len(p.opts.Intents) > 0 || p.opts.Declared != "") {
		return nil, fmt.Errorf("--intents and --declared are for one table, and %d are meant; choose one with --table", len(entries))
	}
	tables := make([]*Table, len(entries))
	for i, entry := range entries {
		tables[i] = p.table(entry)
	}
	return tables, nil
}

// entries returns the config's tables of these names, each once, or all of them.
func (p *Project) entries(names []string) ([]*config.Table, error) {
	var entries []*config.Table
	chosen := map[*config.Table]bool{}
	for _, name := range names {
		matches := p.matching(name)
		if len(matches) == 0 {
			entry, err := p.entryNamed(name)
			if err != nil {
				return nil, err
			}
			matches = append(matches, entry)
		}
		for _, entry := range matches {
			if !chosen[entry] {
				chosen[entry], entries = true, append(entries, entry)
			}
		}
	}
	switch {
	case len(names) > 0:
		return entries, nil
	case p.Config.File == "":
		return nil, errNoProject
	case len(p.Config.Tables) == 0:
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: p.Config.File}, Problem: "there are no tables",
			Remedy: "list each under tables, with its name, from and to"}
	}
	for i := range p.Config.Tables {
		entries = append(entries, &p.Config.Tables[i])
	}
	return entries, nil
}

// matching returns the config's tables that a remote location or a pattern covers, and none for a name.
func (p *Project) matching(pattern string) (entries []*config.Table) {
	if !Remote(pattern) && !lakepath.Wild(pattern) {
		return nil
	}
	levels := tablename.Split(pattern)
	for i := range p.Config.Tables {
		entry := &p.Config.Tables[i]
		named := func(name string) bool { return slices.EqualFunc(levels, tablename.Split(name), lakepath.Matches) }
		if covers(pattern, entry.From) && strings.ContainsAny(filepath.ToSlash(pattern), ":/") || named(entry.Name) || named(entry.SQLName) {
			entries = append(entries, entry)
		}
	}
	return entries
}

var errNoProject = errors.New("no table is given, and no " + config.DefaultFile + " is found; name the table with --from or a config with -c, or write one with `lakeplan init`")

func (p *Project) entryNamed(name string) (*config.Table, error) {
	switch name = lakepath.Redact(name); {
	case p.Config.File == "":
		return nil, fmt.Errorf("there is no %s in which to find the table %q; name a config with -c, or the table with --from", config.DefaultFile, name)
	case Remote(name):
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: p.Config.File}, Problem: "no table here is at " + name, Remedy: "list it under tables, or name it with --from"}
	}
	entry, err := p.Config.Table(name)
	if unknown, ok := errors.AsType[*lakeschema.InputError](err); ok {
		// A name without its database is far from the whole name in spelling, and not in meaning.
		var fuller []string
		for _, t := range p.Config.Tables {
			if lastName(t.Name) == lastName(name) {
				fuller = append(fuller, t.Name)
			}
		}
		unknown.Remedy = cmp.Or(didYouMean(fuller), unknown.Remedy)
	}
	return entry, err
}

// didYouMean offers the first few of some names, or nothing if there is none.
func didYouMean(names []string) string {
	if len(names) == 0 {
		return ""
	}
	quoted := make([]string, min(len(names), 5))
	for i := range quoted {
		quoted[i] = strconv.Quote(names[i])
	}
	return "did you mean " + strings.Join(quoted, " or ") + "?"
}

// entryAt returns the config's table that --table names, or else the only one at these places.
func (p *Project) entryAt(from, to string) *config.Table {
	if p.opts.Table != "" {
		entry, _ := p.Config.Table(p.opts.Table) // a name that the config lacks is only a name
		return entry
	}
	var byFrom, byTo []*config.Table
	for i := range p.Config.Tables {
		entry := &p.Config.Tables[i]
		if samePlace(entry.From, from) {
			byFrom = append(byFrom, entry)
		}
		if samePlace(entry.To, cmp.Or(to, from)) {
			byTo = append(byTo, entry)
		}
	}
	for _, found := range [][]*config.Table{byFrom, byTo} {
		if len(found) == 1 {
			return found[0]
		}
	}
	return nil
}
