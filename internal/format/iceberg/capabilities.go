package iceberg

import (
	"fmt"
	"strings"

	"lakeplan/lakeschema"
)

// Format is this format's name in lakeschema.Table.
const Format = "iceberg"

const (
	newestVersion = 3
	maxPrecision  = 38
)

// metadataColumns are those that Spark adds to every table. It fails to scan a column of the same name.
var metadataColumns = []string{"_file", "_pos", "_deleted", "_spec_id", "_partition", "_row_id", "_last_updated_sequence_number"}

// Capabilities returns what a table of a format version allows. With a name mapping, some of its
// files may have no field ids and be read by name.
func Capabilities(version int, nameMapping bool) lakeschema.Capabilities {
	return lakeschema.Capabilities{
		FieldIDs:         true,
		NamesReturn:      nameMapping,
		RowDeletes:       version >= 2,
		Nullability:      true,
		Comments:         true,
		Defaults:         version >= 3,
		PartitionsEvolve: true,
		Reserved:         metadataColumns,
		Store:            func(t lakeschema.Type) (lakeschema.Type, error) { return storedAs(t, version) },
		Spells:           spells,
		Widens:           widens,
	}
}

func storedAs(t lakeschema.Type, version int) (lakeschema.Type, error) {
	stored := fold(t)
	switch stored.Kind {
	case lakeschema.Uint64:
		return t, fmt.Errorf("an Iceberg table has no type %s; use decimal(20,0)", t.Name())
	case lakeschema.Interval:
		return t, fmt.Errorf("an Iceberg table has no type %s; use a long that counts a fixed unit", t.Name())
	case lakeschema.Decimal:
		if t.Precision > maxPrecision {
			return t, fmt.Errorf("an Iceberg decimal has at most %d digits, and %s has more; use a string", maxPrecision, t.Name())
		}
	case lakeschema.TimestampNS, lakeschema.TimestampTZNS, lakeschema.Variant,
		lakeschema.Geometry, lakeschema.Geography, lakeschema.Unknown:
		if version < 3 {
			return t, fmt.Errorf("%s needs Iceberg format version 3, and the table is version %d; "+
				"set format-version to 3 once every reader supports it, or use another type", t.Name(), version)
		}
	}
	return stored, nil
}

// fold returns the Iceberg type that engines create for a declared one.
func fold(t lakeschema.Type) lakeschema.Type {
	switch t.Kind {
	case lakeschema.Byte, lakeschema.Short, lakeschema.Uint8, lakeschema.Uint16:
		return lakeschema.Primitive(lakeschema.Int)
	case lakeschema.Uint32:
		return lakeschema.Primitive(lakeschema.Long)
	case lakeschema.Float16:
		return lakeschema.Primitive(lakeschema.Float)
	case lakeschema.Char, lakeschema.Varchar:
		return lakeschema.Primitive(lakeschema.String)
	case lakeschema.Geometry, lakeschema.Geography:
		t.Params = spatialParams(t.Params)
	}
	t.Int96 = false
	return t
}

// spatialParams leaves out the parameters that only repeat the specification's defaults.
func spatialParams(params string) string {
	crs, algorithm, _ := strings.Cut(params, ",")
	crs, algorithm = strings.Trim(crs, ` '"`), strings.ToLower(strings.Trim(algorithm, ` '"`))
	switch {
	case algorithm != "" && algorithm != "spherical":
		return crs + ", " + algorithm
	case strings.EqualFold(crs, "OGC:CRS84"):
		return ""
	}
	return crs
}

func spells(stored, declared lakeschema.Type, dialect string) bool {
	declared = fold(declared)
	switch {
	case fold(stored).Equal(declared):
		return true
	case stored.Kind == lakeschema.Fixed:
		return declared.Kind == lakeschema.Binary && dialect != ""
	case stored.Kind == lakeschema.UUID:
		return declared.Kind == lakeschema.String && (dialect == "spark" || dialect == "athena")
	case stored.Kind == lakeschema.TimestampTZ:
		// Athena's DDL has one word for both kinds of timestamp.
		return declared.Kind == lakeschema.Timestamp && dialect == "athena"
	}
	return false
}

// widens leaves out the promotions that version 3 adds, from date and from unknown: the Java
// library, and so Spark and Trino, refuses them.
func widens(from, to lakeschema.Type) bool {
	switch from.Kind {
	case lakeschema.Int:
		return to.Kind == lakeschema.Long
	case lakeschema.Float:
		return to.Kind == lakeschema.Double
	case lakeschema.Decimal:
		return to.Kind == lakeschema.Decimal && to.Scale == from.Scale &&
			to.Precision > from.Precision && to.Precision <= maxPrecision
	}
	return false
}
