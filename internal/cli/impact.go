package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"lakeplan/internal/project"
	"lakeplan/internal/report"
	"lakeplan/lakeschema"
)

func impactCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "impact PATH",
		Short: "Show who reads or writes a field, and what lies downstream",
		Long: `Show the consumers of one field, at any depth, and the sources that tell. The verdict is readers,
clear, or unknown where lineage does not cover the table or cannot rule a use out.

The table is given by --from, or is one of the project's: --table says which, if it has several.`,
		Example: `  lakeplan impact address.zip --from warehouse/shop/orders --lineage queries
  lakeplan impact contacts.element.name --table shop.customers --format mermaid`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fmt.Errorf("unexpected argument %q; give one field, and its table with --table or --from", args[1])
			}
			return arguments("PATH")(cmd, args)
		},
	}
	opts := projectFlags(cmd)
	format := formatFlag(cmd, "text", "json", "mermaid")
	cmd.Flags().Var(single("SOURCE", &opts.From), "from", "the table, or a file with its schema")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		path, err := lakeschema.ParsePath(args[0])
		if err != nil {
			return err
		}
		table, path, err := project.Field(cmd.Context(), *opts, path)
		if err != nil {
			return err
		}
		impact := report.Impact{Table: table.Name, Path: path, Usage: table.Request.Usage, Now: opts.Now, Notes: table.Notes}
		switch w := cmd.OutOrStdout(); format.chosen {
		case "json":
			return report.ImpactJSON(w, impact)
		case "mermaid":
			return report.ImpactMermaid(w, impact)
		default:
			return report.ImpactText(w, impact, style(cmd))
		}
	}
	return cmd
}
