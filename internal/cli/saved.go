package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/lakepath"
	"lakeplan/internal/project"
	"lakeplan/internal/report"
)

// inputsOf returns what a table's plan was made from, for a plan.json in the folder out. It is nil if out is "".
func inputsOf(opts project.Options, t *project.Table, out string) *report.Inputs {
	if out == "" {
		return nil
	}
	inputs := report.Inputs{
		Config: cmp.Or(t.Project().Config.File, project.None), Env: opts.Env, Name: t.Settings.Name, Table: opts.Table, From: lakepath.Redact(opts.From), To: lakepath.Redact(opts.To),
		TableFormat: opts.TableFormat, Declared: lakepath.Redact(opts.Declared), Intents: opts.Intents,
	}
	if opts.Create {
		inputs.From = project.None
	}
	if inputs.Name != "" && len(opts.Names) > 0 && opts.From+opts.To == "" {
		inputs.Table = "" // it only chose one more table
	}
	for _, source := range opts.Lineage {
		inputs.Lineage = append(inputs.Lineage, lakepath.Redact(source))
	}
	return inputs.MapPaths(func(path string) string {
		from, errFrom := filepath.Abs(out)
		to, errTo := filepath.Abs(path)
		if relative, err := filepath.Rel(from, to); cmp.Or(errFrom, errTo, err) == nil {
			return filepath.ToSlash(relative)
		}
		return filepath.ToSlash(cmp.Or(to, path)) // on another drive
	})
}

// savedPlanAt returns the plan.json that an argument names, itself or by its folder, or "" if it names a table.
func savedPlanAt(argument string) string {
	inside := filepath.Join(argument, "plan.json")
	if _, err := os.Stat(inside); err == nil {
		return inside
	}
	if !project.Remote(argument) && !project.IsPattern(argument) &&
		(strings.EqualFold(filepath.Ext(argument), ".json") || strings.ContainsRune(filepath.ToSlash(argument), '/')) {
		return argument
	}
	return ""
}

// withSaved lays a command line's options over those that a plan was made with.
func withSaved(opts project.Options, saved report.SavedPlan) project.Options {
	opts.Engine = cmp.Or(opts.Engine, saved.Engine)
	in := saved.Inputs
	if in == nil {
		opts.Table = cmp.Or(opts.Table, saved.Table)
		return opts
	}
	opts.Config, opts.Env, opts.Table = cmp.Or(opts.Config, in.Config), cmp.Or(opts.Env, in.Env), cmp.Or(opts.Table, in.Table)
	opts.From, opts.To = cmp.Or(opts.From, in.From), cmp.Or(opts.To, in.To)
	opts.TableFormat, opts.Declared = cmp.Or(opts.TableFormat, in.TableFormat), cmp.Or(opts.Declared, in.Declared)
	opts.Intents, opts.Lineage = slices.Concat(in.Intents, opts.Intents), slices.Concat(in.Lineage, opts.Lineage)
	if in.Name != "" && opts.Table == "" {
		opts.Names = []string{in.Name}
	}
	return opts
}
