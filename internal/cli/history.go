package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"lakeplan/internal/drift"
	"lakeplan/internal/history"
	"lakeplan/internal/report"
)

func historyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history [TABLE... | PATTERN... | SOURCE]",
		Short: "Show when each field was added, renamed, retyped and dropped",
		Long: `Show the past of the tables named, or of every table of the config and its warehouses.

--field searches for fields by any name that they have had. Dropped fields are included, since their
values are still in old files. If a table cannot be read, the others are shown and the exit code is 1.`,
		Example: `  lakeplan history shop.orders
  lakeplan history warehouse/shop/orders --format json
  lakeplan history 'catalog:prod/shop.*'
  lakeplan history --field 'birth*' --field '*ssn*'`,
	}
	opts := projectFlags(cmd)
	hideFlags(cmd, "table-format", "declared", "engine", "intents", "lineage", "now")
	format := formatFlag(cmd, "text", "json", "markdown")
	var patterns, warehouses []string
	cmd.Flags().Var(single("SOURCE", &opts.From), "from", "one table, which need not be in the config")
	cmd.Flags().Var(repeated("GLOB", &patterns), "field", "only fields that have had such a name or path, with * and ?; may be repeated")
	cmd.Flags().Var(repeated("PATTERN", &warehouses), "warehouse", "also cover the tables in these folders or namespaces; may be repeated")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if opts.Names = args; len(args) == 1 && opts.From == "" && isSource(*opts, args[0]) {
			opts.Names, opts.From = nil, args[0]
		}
		progress := newProgress(cmd.ErrOrStderr())
		search, err := drift.History(cmd.Context(), drift.Options{Options: *opts, Warehouses: warehouses, Progress: progress.step}, patterns)
		if progress.clear(); err != nil {
			return err
		}
		unread := slices.IndexFunc(search.Tables, func(t *history.Table) bool { return t.Error != "" })
		if search.Searched == 0 && len(search.Tables) == 1 {
			return errors.New(search.Tables[0].Error)
		}
		switch w := cmd.OutOrStdout(); format.chosen {
		case "json":
			err = report.HistoryJSON(w, search)
		case "markdown":
			err = report.HistoryMarkdown(w, search)
		default:
			err = report.HistoryText(w, search, style(cmd))
		}
		if err == nil && unread >= 0 {
			first, tables := search.Tables[unread], search.Unread()-search.Unsearched
			err = someUnread(tables, search.Searched+tables, search.Unsearched, first.Name, first.Error)
		}
		return err
	}
	return cmd
}
