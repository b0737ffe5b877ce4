package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"lakeplan/internal/project"
	"lakeplan/internal/report"
)

func planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan [TABLE...]",
		Short: "Write the phased plan for one table, or for the project's tables",
		Long: `Plan the way from each table to its desired schema: the changes, who is affected, and numbered
phases with their gates and statements. Nothing is written to any table.

With --from and --to it plans one table and needs no config. Otherwise it plans the tables of
lakeplan.yaml, or those named, also by a pattern such as 'catalog:prod/shop.*'.
A closed gate is no failure; a refused change exits with 3.`,
		Example: `  lakeplan plan --from warehouse/shop/orders --to schemas/orders.sql --lineage queries
  lakeplan plan --create --to schemas/returns.sql --engine trino --format sql
  lakeplan plan shop.orders --env staging --out plans`,
	}
	opts := projectFlags(cmd)
	format, detailed := formatFlag(cmd, "text", "json", "markdown", "sql"), detailedFlag(cmd)
	var out string
	cmd.Flags().Var(single("SOURCE", &opts.From), "from", "the table as it is, or none for a new table")
	cmd.Flags().Var(single("SOURCE", &opts.To), "to", "the desired schema")
	cmd.Flags().BoolVar(&opts.Create, "create", false, "the table does not exist yet; the same as --from none")
	cmd.Flags().Var(single("DIR", &out), "out", "also write plan.json, a runbook, and each phase's SQL and jobs to this folder")
	brief := cmd.Flags().Bool("brief", false, "leave statements, costs and undo out of the text")
	full := cmd.Flags().Bool("full", false, "show guards, checks and every batch in the text")

	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if *brief && *full {
			return errors.New("--brief and --full contradict each other; give one")
		}
		opts.Names = names
		tables, err := project.Plan(cmd.Context(), *opts)
		if err != nil {
			return err
		}
		plans, commands := make([]*report.Plan, len(tables)), applyCommands(*opts, tables, out)
		for i, t := range tables {
			if out != "" && t.Holds(out) {
				return fmt.Errorf("--out: %s is inside the table %s, where engines would take the files for data; choose another folder", out, t.Name)
			}
			if plans[i], err = report.Render(t.Plan, t.Notes); err != nil {
				return err
			}
			plans[i].Applies(commands[i], inputsOf(*opts, t, out))
		}
		if out != "" {
			written, err := report.WriteFolder(out, plans)
			if err != nil {
				return fmt.Errorf("--out: %w", err)
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %d files to %s\n", written, report.Printable(out))
		}
		switch w := cmd.OutOrStdout(); format.chosen {
		case "json":
			err = report.PlanJSON(w, plans)
		case "markdown":
			err = report.PlanMarkdown(w, plans)
		case "sql":
			err = report.PlanSQL(w, plans)
		default:
			look := style(cmd)
			if *brief {
				look.Detail = report.Brief
			} else if *full {
				look.Detail = report.Full
			}
			err = report.PlanText(w, plans, out, look)
		}
		if err != nil {
			return err
		}
		return outcome(plans, *detailed)
	}
	return cmd
}
