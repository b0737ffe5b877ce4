package hudi

import (
	"strings"

	"lakeplan/internal/sparktypes"
	"lakeplan/lakeschema"
)

// SchemaOnRead is the property that is "true" in a table whose files are read by field id.
const SchemaOnRead = "hoodie.schema.on.read.enable"

// capabilities returns what a Hudi table allows, given its Properties.
func capabilities(t *lakeschema.Table) lakeschema.Capabilities {
	byID := strings.EqualFold(t.Properties[SchemaOnRead], "true")
	can := lakeschema.Capabilities{
		FieldIDs:    byID,
		NamesReturn: true,
		RowDeletes:  true,
		Nullability: true,
		// Comments stay unset: each write replaces the schema with its own, which has none.
		PartitionsLast:      true,
		ColumnsBlockRenames: true,
		StatisticsByName:    hasStatistics(t),
		BeforeAdds:          "A writer whose own schema lacks a new field fails, unless it sets hoodie.write.set.null.for.missing.columns=true.",
		Reserved:            metaColumns,
		DeleteFlag:          "_hoodie_is_deleted",
		Declares:            declare,
		Follow:              func(t *lakeschema.Table) { t.Can = capabilities(t) },
		Store:               storedAs,
		Spells:              func(stored, declared lakeschema.Type, _ string) bool { return stored.Equal(declared) },
		Widens:              func(from, to lakeschema.Type) bool { return byID && promotes(from, to) },
	}
	if strings.EqualFold(t.Properties["hoodie.populate.meta.fields"], "false") {
		can.Frozen = "its meta columns, by which an UPDATE finds rows, are empty; move the rows to a new table"
	}
	if !byID {
		can.Features = []lakeschema.Feature{{
			Name: "schema-on-read", Property: SchemaOnRead, Value: "true",
			ShutsOut: "Every Spark reader and writer must set " + SchemaOnRead + "=true from then on, and it cannot be turned off again. " +
				"Trino and Athena match files by name, and misread a field once it is renamed or has another type.",
		}}
	}
	return can
}

// hasStatistics reports whether the metadata table indexes columns, as it does by default from Hudi 1 on.
func hasStatistics(t *lakeschema.Table) bool {
	if indexes, said := t.Properties["hoodie.table.metadata.partitions"]; said || t.Live {
		return strings.Contains(indexes, "column_stats") || strings.Contains(indexes, "partition_stats")
	}
	return !strings.EqualFold(t.Properties["hoodie.metadata.enable"], "false")
}

func storedAs(t lakeschema.Type) (lakeschema.Type, error) {
	switch t.Kind {
	case lakeschema.Byte, lakeschema.Short, lakeschema.Uint8:
		return lakeschema.Primitive(lakeschema.Int), nil
	case lakeschema.Char, lakeschema.Varchar:
		return lakeschema.Primitive(lakeschema.String), nil
	}
	return sparktypes.Stored("Hudi", t)
}

// promotes holds those of Hudi's promotions that keep every value. It also accepts long to double and
// string to date, which do not; and float to double, which it reads by way of text, and after which a
// NULL struct around the field reads as a struct of NULLs.
func promotes(from, to lakeschema.Type) bool {
	switch from.Kind {
	case lakeschema.Int:
		return to.Kind == lakeschema.Long
	case lakeschema.Decimal:
		return to.Kind == lakeschema.Decimal && to.Scale == from.Scale && to.Precision > from.Precision
	}
	return false
}
