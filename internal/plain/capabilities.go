package plain

import (
	"slices"

	"lakeplan/internal/sparktypes"
	"lakeplan/lakeschema"
)

const maxPrecision = 38

// Capabilities returns what a table of plain files allows, when they are read by name. Its widenings
// are those of Parquet.
func Capabilities() lakeschema.Capabilities {
	return lakeschema.Capabilities{
		NamesReturn: true,
		PlainFiles:  true,
		DottedNames: true,
		Store:       func(t lakeschema.Type) (lakeschema.Type, error) { return t, nil },
		Spells:      spells,
		Widens:      widens,
	}
}

func spells(stored, declared lakeschema.Type, dialect string) bool {
	switch {
	case stored.Equal(declared):
		return true
	case isTimestamp(stored) && isTimestamp(declared):
		// The Hive connectors of Trino and Athena have one timestamp type, which reads either kind.
		oneKind := (dialect == "trino" || dialect == "athena") && !zoned(declared)
		return stored.Int96 || declared.Int96 || oneKind || zoned(stored) == zoned(declared)
	case stored.Kind == lakeschema.String:
		return declared.Kind == lakeschema.Varchar || declared.Kind == lakeschema.Char
	case stored.Kind == lakeschema.Fixed, stored.Kind == lakeschema.UUID:
		return declared.Kind == lakeschema.Binary && dialect != ""
	}
	return sparktypes.Signed(stored).Equal(declared)
}

func isTimestamp(t lakeschema.Type) bool {
	return zoned(t) || t.Kind == lakeschema.Timestamp || t.Kind == lakeschema.TimestampNS
}

func zoned(t lakeschema.Type) bool {
	return t.Kind == lakeschema.TimestampTZ || t.Kind == lakeschema.TimestampTZNS
}

var integers = []lakeschema.Kind{lakeschema.Byte, lakeschema.Short, lakeschema.Int, lakeschema.Long}

// widens holds what both Spark 4 and Trino read from files of the narrower type.
func widens(from, to lakeschema.Type) bool {
	from = sparktypes.Signed(from)
	switch from.Kind {
	case lakeschema.Byte, lakeschema.Short, lakeschema.Int:
		return slices.Index(integers, to.Kind) > slices.Index(integers, from.Kind)
	case lakeschema.Float:
		return to.Kind == lakeschema.Double
	case lakeschema.Decimal:
		// Trino 476 scans a larger scale correctly, but reads the statistics at it, and so filters rows away.
		return to.Kind == lakeschema.Decimal && to.Scale == from.Scale && to.Precision > from.Precision && to.Precision <= maxPrecision
	case lakeschema.Varchar:
		return to.Kind == lakeschema.String || to.Kind == lakeschema.Varchar && to.Length > from.Length
	}
	return false
}
