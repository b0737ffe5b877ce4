package project

import (
	"path/filepath"

	"lakeplan/internal/lakepath"
	"lakeplan/internal/shell"
)

// Command spells a command line that means the same tables as the options do, and ends with more.
func (o Options) Command(verb string, more ...string) string {
	words := append([]string{"lakeplan", verb}, o.Names...)
	flag := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, name, filepath.ToSlash(lakepath.Redact(value)))
			}
		}
	}
	if o.Create { // which only plan has a flag for
		o.From = None
	}
	flag("-c", o.Config)
	flag("--env", o.Env)
	flag("--table", o.Table)
	flag("--from", o.From)
	flag("--to", o.To)
	flag("--table-format", o.TableFormat)
	flag("--declared", o.Declared)
	flag("--intents", o.Intents...)
	flag("--lineage", o.Lineage...)
	flag("--engine", o.Engine)
	return shell.Line(append(words, more...)...)
}

// Only returns the options that mean one of their tables alone.
func (o Options) Only(t *Table) Options {
	if o.From == "" && o.To == "" {
		o.Names, o.Table = []string{t.Settings.Name}, ""
	}
	return o
}
