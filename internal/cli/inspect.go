package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"lakeplan/ddl"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/language/avro"
	"lakeplan/internal/language/contract"
	"lakeplan/internal/language/icebergschema"
	"lakeplan/internal/language/odcs"
	"lakeplan/internal/project"
	"lakeplan/internal/report"
)

func inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect SOURCE | TABLE",
		Short: "Print a schema, or convert it",
		Long: `Print the schema of a table or a schema file. SOURCE is a table's folder, metadata file or URL,
catalog:NAME/db.table, or a file: CREATE TABLE, a data contract, dbt's schema.yml, Avro, Protobuf,
Thrift, JSON Schema, or Iceberg's or Spark's JSON. Its kind is detected, and FILE#name chooses among
several. TABLE is a name in lakeplan.yaml, and stands for the live table.

--format sql, yaml, odcs, avro and iceberg write a desired schema to start from.`,
		Example: `  lakeplan inspect warehouse/shop/orders
  lakeplan inspect warehouse/shop/orders --format sql --engine trino > schemas/orders.sql
  lakeplan inspect 'protos/shop/v1/order.proto#Order' --table shop.orders --format odcs`,
		Args: arguments("SOURCE"),
	}
	opts := projectFlags(cmd)
	hideFlags(cmd, "intents", "lineage", "now")
	format := formatFlag(cmd, "text", "json", "sql", "yaml", "odcs", "avro", "iceberg")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		setFrom(opts, args[0])
		read, err := project.Inspect(cmd.Context(), *opts, format.chosen == "sql")
		if err != nil {
			return err
		}
		table := read.Request.Current
		var converted string
		switch w := cmd.OutOrStdout(); format.chosen {
		case "json":
			return report.SchemaJSON(w, table)
		case "text":
			return report.SchemaText(w, table, style(cmd))
		case "sql":
			converted, err = ddl.CreateTable(read.Request.Engine, table)
			converted += ";\n"
		case "odcs":
			converted = odcs.Format(table)
		case "avro":
			converted, err = avro.Format(table)
			converted = report.PrintableJSON(converted)
		case "iceberg":
			converted, err = icebergschema.Format(table)
			converted = report.PrintableJSON(converted)
		default:
			converted = contract.Format(table)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", lakepath.Redact(args[0]), err)
		}
		if _, err := io.WriteString(cmd.OutOrStdout(), converted); err != nil {
			return err
		}
		// A schema has no place for findings, and files that disagree must not go unnoticed.
		return report.FindingsText(cmd.ErrOrStderr(), read.Notes, table.Findings, report.Style{})
	}
	return cmd
}
