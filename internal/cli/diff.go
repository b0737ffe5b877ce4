package cli

import (
	"github.com/spf13/cobra"

	"lakeplan/internal/check"
	"lakeplan/internal/project"
	"lakeplan/internal/report"
	"lakeplan/lakeschema"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff FROM TO",
		Short: "Show the classified changes between two schemas",
		Long: `Show what differs between a table and its desired schema, with each change's class and strategy.
Either side may be a table or a schema file. FROM may also be a name in lakeplan.yaml, which stands
for the live table, or none, for a table that does not exist yet.`,
		Example: `  lakeplan diff warehouse/shop/orders schemas/orders.sql
  lakeplan diff old.sql new.sql --table-format parquet --detailed-exitcode`,
		Args: arguments("FROM", "TO"),
	}
	opts := projectFlags(cmd)
	format, detailed := formatFlag(cmd, "text", "json", "markdown"), detailedFlag(cmd)
	var mode string
	compatibilityFlag(cmd, &mode)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setFrom(opts, args[0])
		opts.To = args[1]
		tables, err := project.Plan(cmd.Context(), *opts)
		if err != nil {
			return err
		}
		diff := report.NewDiff(tables[0].Plan, tables[0].Notes)
		breaches, err := check.Compatibility(cmd.Context(), tables[0], mode)
		if err != nil {
			return err
		}
		diff.Findings = append(append([]lakeschema.Finding{}, breaches...), diff.Findings...)
		switch w := cmd.OutOrStdout(); format.chosen {
		case "json":
			err = report.DiffJSON(w, diff)
		case "markdown":
			err = report.DiffMarkdown(w, diff)
		default:
			err = report.DiffText(w, diff, style(cmd))
		}
		if err != nil {
			return err
		}
		if len(breaches) > 0 && breaches[0].Severity == lakeschema.Error {
			return exitRefused
		}
		return outcome([]*report.Diff{diff}, *detailed)
	}
	return cmd
}
