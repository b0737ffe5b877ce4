package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/project"
	"lakeplan/internal/tablename"
)

// setFrom takes an argument for the table as it is: a source, or else a name in the config. A name that
// is nearly right is taken for one too, so that its error offers the right one.
func setFrom(opts *project.Options, arg string) {
	_, err := os.Lstat(arg)
	if err != nil && opts.Table == "" && arg != project.None && (isListed(*opts, arg) || nearlyListed(*opts, arg)) {
		opts.Names = []string{arg}
	} else {
		opts.From = arg
	}
}

// isSource tells a table's location from its name in the config, which wins.
func isSource(opts project.Options, arg string) bool {
	if _, err := os.Stat(arg); err != nil {
		return hasSlash(arg) && !project.IsPattern(arg)
	}
	return !isListed(opts, arg)
}

func hasSlash(arg string) bool { return strings.Contains(filepath.ToSlash(arg), "/") }

// isListed reports whether the config has a table of this name.
func isListed(opts project.Options, name string) bool {
	p, err := project.Open(opts)
	if err == nil {
		_, err = p.Config.Table(name)
	}
	return err == nil
}

// nearlyListed reports whether a word is the name of one of the config's tables, misspelt or without its database.
func nearlyListed(opts project.Options, word string) bool {
	if hasSlash(word) || project.Remote(word) || project.IsPattern(word) {
		return false
	}
	p, err := project.Open(opts)
	if err != nil {
		return false
	}
	var names []string
	for _, t := range p.Config.Tables {
		names = append(names, t.Name)
	}
	return input.Suggest(word, names) != "" ||
		slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(tablename.Split(name).Last(), word) })
}
