package cli

import (
	"github.com/spf13/cobra"

	"lakeplan/internal/execute/drive"
	"lakeplan/internal/report"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [TABLE...]",
		Short: "Show where each table stands in its migration",
		Long: `Show each table's next phase, how far its backfills have come, what the next gate waits for, and the
command to run. Progress is counted in the rows themselves. Nothing is written.`,
		Example: `  lakeplan status
  lakeplan status shop.orders --format json
  lakeplan status --schema-only`,
	}
	w, format := workspaceFlags(cmd), formatFlag(cmd, "text", "json")
	schemaOnly := cmd.Flags().Bool("schema-only", false, "read no rows, and so leave the progress of backfills out")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		defer w.close()
		w.opts.Names = names
		tables, err := w.tables(cmd.Context(), *w.opts)
		if err != nil {
			return err
		}
		statuses := make([]*drive.Status, len(tables))
		for i, t := range tables {
			s, err := drive.NewStatus(cmd.Context(), t.Table, !*schemaOnly, newWatcher(cmd, cmd.OutOrStdout()))
			if err != nil {
				return err
			}
			s.Notes = append(s.Notes, t.idleIntents()...)
			switch statuses[i] = s; {
			case s.State == drive.Blocked || s.Unfit:
				s.Next = t.opts.Command("plan")
			case s.State == drive.InSync:
			case w.executor.chosen == autoExecutor:
				s.Next = t.opts.Command("apply")
			default:
				s.Next = t.opts.Command("apply", "--executor", w.executor.chosen)
			}
		}
		if format.chosen == "json" {
			return report.StatusJSON(cmd.OutOrStdout(), statuses)
		}
		return report.StatusText(cmd.OutOrStdout(), statuses, style(cmd))
	}
	return cmd
}
