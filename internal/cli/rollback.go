package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lakeplan/internal/execute/drive"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
)

func rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback [TABLE]",
		Short: "Take back the phase that ran last",
		Long: `Take back one table's last phase by inverse DDL: a cutover's renames and marks, or the fields that an
expand added. It is refused if that would lose values written since. Run it again for the phase before.

After a contract on Iceberg it brings the dropped field back, while the files still hold its values.
It needs the desired schema and the intents as they were when the phase ran.

Exit codes: 0 taken back, or nothing to take back, 1 an error or an interruption, 3 refused.`,
		Example: `  lakeplan rollback shop.orders
  lakeplan rollback shop.orders --phase cutover --yes
  lakeplan rollback shop.orders --restore address.fax`,
		Args: arguments("[TABLE]"),
	}
	w, run := workspaceFlags(cmd), runFlags(cmd)
	w.dated, run.undo = true, true
	only := phaseFlag(cmd, "take back no other phase than this", lakeschema.Expand, lakeschema.Cutover, lakeschema.ContractPhase)
	var restore []lakeschema.Path
	cmd.Flags().Var(text{"FIELD", func(value string) error {
		path, err := lakeschema.ParsePath(value)
		restore = append(restore, path)
		return err
	}}, "restore", "bring back this dropped field instead, whenever it went; may be repeated")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(restore) > 0 && only.chosen != "" {
			return errors.New("--restore and --phase each say what to take back; give one")
		}
		defer w.close()
		w.opts.Names = names
		if err := namesOneTable(w.opened.Track(*w.opts)); err != nil {
			return err
		}
		tables, err := w.tables(cmd.Context(), *w.opts)
		if err != nil {
			return err
		}
		r, err := drive.NewRollback(cmd.Context(), tables[0].Table, lakeschema.Phase(only.chosen), restore)
		if err != nil {
			return err
		}
		run.add(&r.Result, r.Run)
		return run.carryOut(cmd)
	}
	return cmd
}

// namesOneTable refuses several tables before any is read.
func namesOneTable(opts project.Options) error {
	p, err := project.Open(opts)
	if err != nil {
		return err
	}
	tables, err := p.Tables()
	if len(tables) > 1 {
		return fmt.Errorf("the project has %d tables; name the one to roll back", len(tables))
	}
	return err
}
