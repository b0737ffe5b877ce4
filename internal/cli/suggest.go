package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"lakeplan/ddl"
	"lakeplan/internal/expr"
	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/project"
	"lakeplan/internal/shell"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// applyCommands returns for each table the command that carries its plan out, or "" if apply is known to
// refuse it. out is the folder that the plans are written to, or "". One command serves all tables unless
// apply would refuse any.
func applyCommands(opts project.Options, tables []*project.Table, out string) []string {
	whole := opts.Command("apply")
	if out != "" {
		whole = shell.Line("lakeplan", "apply", filepath.ToSlash(filepath.Join(out, "plan.json")))
	}
	allTaken := !slices.ContainsFunc(tables, func(t *project.Table) bool { return !applyTakes(t, out != "") })
	commands := make([]string, len(tables))
	for i, t := range tables {
		if allTaken {
			commands[i] = whole
		} else if applyTakes(t, false) {
			commands[i] = opts.Only(t).Command("apply")
		}
	}
	return commands
}

// applyTakes judges from what has been read, so that a plan costs no more requests. status asks the executor.
func applyTakes(t *project.Table, saved bool) bool {
	engine, current := t.Settings.Engine, t.Request.Current
	if saved { // a saved plan names its engine
		engine = t.Request.Engine.Name
	}
	executor, err := chooseExecutor(autoExecutor, engine, t.Project().Config)
	open := slices.DeleteFunc(slices.Clone(t.Plan.Phases), func(phase planner.Phase) bool { return !phase.Gate.Open() })
	switch from := t.Settings.From; {
	case err != nil || current != nil && !current.Live:
		return false
	case executor != ddl.Embedded || len(open) == 0:
		return true
	case slices.ContainsFunc(open, passesThrough):
		return false
	case t.Plan.Table().Format != iceberg.Format:
		// Only a plan for the embedded engine rewrites plain files in a way that it can run.
		return current != nil && t.Request.Engine.Name == ddl.Embedded && !lakepath.InCatalog(from)
	case current == nil:
		return from != "" && from != project.None && !lakepath.Remote(from)
	default:
		return commitsTo(from, current)
	}
}

// hadoopMetadata is the name of the metadata of a table whose folder is its catalog.
var hadoopMetadata = regexp.MustCompile(`^v\d+\.`)

// commitsTo reports whether the embedded executor can commit to an Iceberg table: through a catalog that
// has a server or a database, or to a local folder that no such catalog has written and that is not a copy.
func commitsTo(from string, t *lakeschema.Table) bool {
	metadata, name := lakepath.Split(t.Pos.File)
	if !hadoopMetadata.MatchString(name) {
		return lakepath.InCatalog(from)
	}
	if lakepath.InCatalog(from) {
		from, _ = lakepath.Split(metadata)
	}
	stat := func(location string) os.FileInfo {
		if path, local := lakepath.LocalPath(location); local {
			if info, err := os.Stat(path); err == nil {
				return info
			}
		}
		return nil
	}
	return os.SameFile(stat(from), stat(t.Location))
}

// passesThrough reports whether a phase runs SQL that only its engine understands.
func passesThrough(phase planner.Phase) bool {
	return slices.ContainsFunc(phase.Steps, func(step planner.Step) bool {
		return step.Op.Kind != lakeschema.OpDualWrite && slices.ContainsFunc(step.Op.Conversions, func(c lakeschema.Conversion) bool {
			_, known := expr.Reads(c.Value)
			return !known
		})
	})
}
