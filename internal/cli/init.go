package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"lakeplan/internal/config"
	"lakeplan/internal/report"
	"lakeplan/internal/scaffold"
	"lakeplan/internal/shell"
	"lakeplan/lakeschema/connect"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init WAREHOUSE...",
		Short: "Write lakeplan.yaml and desired schemas from existing tables",
		Long: `Find every table in the warehouses, and write lakeplan.yaml and schemas/ so that a plan is empty.
A warehouse is a folder, a URL, a namespace of a catalog, or a pattern of those. Tables are named as
in their catalog, or after their folders.

No file is replaced, but a lakeplan.yaml that has catalogs or storage and no tables is completed.
A table that cannot be read is left out and reported, and the command then exits with 1.`,
		Example: `  lakeplan init warehouse
  lakeplan init 'catalog:prod/shop.*'
  lakeplan init 'lake/*.db' --engine trino --template contracts/orders.yaml --out platform`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("WAREHOUSE is missing; name the folder or catalog that holds the tables")
			}
			return nil
		},
	}
	opts := scaffold.Options{Connect: connect.All}
	format := newChoice("sql", "yaml")
	format.placeholder = "FORMAT"
	cmd.Flags().Var(format, "format", "what to write: sql for CREATE TABLE statements, or yaml for data contracts")
	cmd.Flags().Var(single("FILE", &opts.Template), "template", "write contracts with this one's producer, owner, consumers and SLA")
	cmd.Flags().Var(single("NAME[@VERSION]", &opts.Engine), "engine", engineUsage)
	cmd.Flags().Var(single("DIR", &opts.Dir), "out", "the project's folder (default: the working folder)")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if opts.Template != "" && format.given && format.chosen == "sql" {
			return errors.New("--template writes contracts, and --format sql asks for SQL; give one")
		}
		opts.Warehouses, opts.Contracts = args, format.chosen == "yaml"
		tables, err := scaffold.Write(cmd.Context(), opts)
		if err != nil {
			return err
		}
		failed := 0
		for _, t := range tables {
			if t.Err != nil {
				failed++
				fmt.Fprintf(cmd.ErrOrStderr(), "Left out: %s\n", report.Printable(t.Err.Error()))
				continue
			}
			line := fmt.Sprintf("%s (%s): %s", t.Name, t.Format, filepath.Join(opts.Dir, t.File))
			if t.Note != "" {
				line += "; " + t.Note
			}
			fmt.Fprintln(cmd.OutOrStdout(), report.Printable(line))
		}
		if failed < len(tables) {
			plan := "lakeplan plan"
			if opts.Dir != "" {
				plan += " -c " + shell.Word(filepath.ToSlash(opts.Dir))
			}
			fmt.Fprintf(cmd.OutOrStdout(), "\nWrote %s. Check the tables' names in it, list your queries under lineage, and commit it all.\nNext: edit a schema, and run: %s\n",
				report.Printable(filepath.Join(opts.Dir, config.DefaultFile)), report.Printable(plan))
		}
		if failed < len(tables) && opts.Contracts && opts.Template == "" {
			fmt.Fprintln(cmd.OutOrStdout(), "`lakeplan check` needs `spec.producer` and `spec.consumers` in each contract. --template copies them from another.")
		}
		if failed > 0 {
			return fmt.Errorf("%d of %d tables are left out; mend them, or add them to %s by hand", failed, len(tables), config.DefaultFile)
		}
		return nil
	}
	return cmd
}
