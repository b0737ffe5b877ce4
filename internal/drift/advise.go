package drift

import (
	"fmt"
	"path/filepath"

	"lakeplan/ddl"
	"lakeplan/internal/drift/survey"
	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/history"
	"lakeplan/internal/input"
	"lakeplan/internal/project"
	"lakeplan/internal/shell"
	"lakeplan/lakeschema/registry"
	"lakeplan/planner"
)

// advise says what to run.
func (j *judgement) advise() {
	switch j.Status {
	case survey.Migrating:
		j.Next = []survey.Action{{For: "see the next phase", Text: j.planCommand()}}
	case survey.Drifted:
		j.Next = []survey.Action{{For: "bring the table to what " + j.authority() + " says", Text: j.planCommand()}}
		if len(j.Changes) == 0 {
			j.Next[0] = survey.Action{For: "see what the files hold", Text: j.inspectCommand()}
			return
		}
		j.Next = append(j.takeBack(), j.Next...)
		if registry.Is(j.Desired) {
			return
		}
		format := "sql"
		if j.table.Request.Desired.Contract != nil {
			format = "yaml"
		}
		j.Next = append(j.Next, survey.Action{For: "or keep the table, and copy its fields into " + j.Desired, Text: j.inspectCommand("--format", format)})
	}
}

// takeBack returns what keeps values, and must come before the plan: the intents that undo renames, without which
// a plan sees a drop and an add, and the command that restores dropped fields, whose names a plan would give to new ones.
func (j *judgement) takeBack() (actions []survey.Action) {
	var restore []string
	for _, c := range j.Changes {
		e := c.Happened
		switch {
		case e == nil || c.Kind != planner.Add:
		case e.Kind == history.Dropped:
			j.Notes = append(j.Notes, fmt.Sprintf("adding %s again does not bring back the values that it had before it was dropped", c.Path))
			restore = append(restore, "--restore", c.Path.String())
		case e.Kind == history.Renamed && j.current.Field(e.Path) != nil && j.table.Request.Desired.Field(e.Path) == nil:
			actions = append(actions, survey.Action{For: "first add this intent, which takes the rename back and keeps the values",
				Text: fmt.Sprintf("- {rename: %s, to: %s, stage: cutover}", input.Quote(e.Path.String()), input.Quote(c.Path[len(c.Path)-1:].String()))})
		}
	}
	if len(restore) > 0 && j.Format == iceberg.Format {
		if len(j.project.Config.Connections) > 0 { // no engine has a statement for it
			restore = append(restore, "--executor", ddl.Embedded)
		}
		actions = append(actions, survey.Action{For: "if the drop was a mistake, first bring back the values that the files still hold",
			Text: j.Options.Only(j.table).Command("rollback", restore...)})
	}
	return actions
}

// inspectCommand names the config for a table that cannot be reached without it.
func (j *judgement) inspectCommand(more ...string) string {
	args := append([]string{"lakeplan", "inspect", filepath.ToSlash(j.Location)}, more...)
	for _, flag := range [][2]string{{"-c", j.Config}, {"--env", j.Env}} {
		if flag[1] != "" && project.Remote(j.Location) {
			args = append(args, flag[:]...)
		}
	}
	return shell.Line(args...)
}

func (j *judgement) planCommand() string { return j.Options.Only(j.table).Command("plan") }
