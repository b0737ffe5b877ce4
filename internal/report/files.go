package report

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/filename"
)

const (
	planFile    = "plan.json"
	runbookFile = "runbook.md"
)

// A file is one of a plan's files. Its name is relative to the plan's folder, with slashes.
type file struct {
	name, text string
}

// files lays plans out as a folder. The top plan.json comes last.
func files(plans []*Plan) ([]file, error) {
	if len(plans) == 1 {
		return tableFiles(plans[0], "")
	}
	var all []file
	var index []*Plan
	for i, folder := range folders(plans) {
		own, err := tableFiles(plans[i], "..")
		if err != nil {
			return nil, err
		}
		for _, f := range own {
			all = append(all, file{path.Join(folder, f.name), f.text})
		}
		index = append(index, plans[i].filed(folder))
	}
	document, err := planDocumentFile(index)
	return append(all, file{runbookFile, runbookIndex(index)}, document), err
}

// tableFiles returns one table's files. top is the way from their folder to the one that was asked for.
func tableFiles(plan *Plan, top string) ([]file, error) {
	plan = plan.filed("")
	if plan.Inputs != nil {
		plan.Inputs = plan.Inputs.MapPaths(func(p string) string {
			if filepath.IsAbs(p) { // as one on another drive is
				return p
			}
			return path.Join(top, p)
		})
	}
	var all []file
	for _, phase := range plan.Phases {
		if phase.File != "" {
			all = append(all, file{phase.File, phaseFile(plan, phase)})
		}
		if phase.UndoFile != "" {
			all = append(all, file{phase.UndoFile, undoFile(plan, phase)})
		}
		if phase.Job != "" {
			all = append(all, file{phase.Job, "# " + ownMark + "\n" + phase.job})
		}
	}
	document, err := planDocumentFile([]*Plan{plan})
	return append(all, file{runbookFile, runbook(plan)}, document), err
}

func planDocumentFile(plans []*Plan) (file, error) {
	var text strings.Builder
	err := writeJSON(&text, planDocument{FormatVersion: formatVersion, Generator: ownMark, Tables: list(plans)})
	return file{planFile, text.String()}, err
}

// filed returns the plan as plan.json has it: with the names of its files, and typed operations.
func (p *Plan) filed(folder string) *Plan {
	filed := *p
	filed.Folder, filed.Phases = folder, slices.Clone(p.Phases)
	filed.Inputs, filed.Start = p.inputs, p.start
	for i := range filed.Phases {
		phase := &filed.Phases[i]
		phase.Steps, phase.UndoSteps = typed(phase.Steps), typed(phase.UndoSteps)
		if p.embedded {
			continue
		}
		phase.File = path.Join(folder, phase.fileName(".sql"))
		if len(phase.UndoSteps) > 0 {
			phase.UndoFile = path.Join(folder, phase.fileName(".undo.sql"))
		}
		if phase.job != "" {
			phase.Job = path.Join(folder, phase.fileName(".py"))
		}
	}
	return &filed
}

func typed(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Operation = &steps[i].op
	}
	return steps
}

func (p Phase) fileName(suffix string) string {
	return fmt.Sprintf("%02d-%s%s", p.number, p.Name, suffix)
}

// folders returns each table's subfolder. A table alone needs none.
func folders(plans []*Plan) []string {
	names := make([]string, len(plans))
	if len(plans) == 1 {
		return names
	}
	var set filename.Set
	set.Add(planFile)
	set.Add(runbookFile)
	for i, p := range plans {
		names[i] = set.Add(p.Table)
	}
	return names
}
