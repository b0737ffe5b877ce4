package schemasuite

import (
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/lakeschema/source"
)

func TestADbtModelWithNoColumnsDoesNotGetAnothersColumns(t *testing.T) {
	text := []byte("models:\n- name: orders\n- name: customers\n  columns: [{name: id, data_type: int}]\n")
	_, err := source.Parse("schema.yml", text, source.Options{Table: "shop.orders"})
	require.ErrorContains(t, err, "schema.yml:2:3: the schema has no fields")

	table, err := source.Parse("schema.yml", text, source.Options{Table: "shop.clients"})
	require.NoError(t, err)
	require.Equal(t, "customers", table.Name)
}

// A printed row begins with a bracket, as JSON does.
func TestPrintedRowsAreSQLUnderAnyName(t *testing.T) {
	for _, text := range []string{`[Row(createtab_stmt='CREATE TABLE t (\n  a INT)\nUSING parquet\n')]`, "[CREATE TABLE t (\n  a INT)\nUSING parquet\n]"} {
		table, err := source.Parse("pasted.txt", []byte(text), source.Options{})
		require.NoError(t, err)
		require.Equal(t, "parquet", table.Format)
	}
}
