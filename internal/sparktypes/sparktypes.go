// Package sparktypes maps types to those that Spark has, on which those of Delta and Hudi are built.
package sparktypes

import (
	"fmt"

	"lakeplan/lakeschema"
)

// Signed returns the type as which Spark reads an unsigned integer, and any other type as it is.
func Signed(t lakeschema.Type) lakeschema.Type {
	switch t.Kind {
	case lakeschema.Uint8:
		return lakeschema.Primitive(lakeschema.Short)
	case lakeschema.Uint16:
		return lakeschema.Primitive(lakeschema.Int)
	case lakeschema.Uint32:
		return lakeschema.Primitive(lakeschema.Long)
	case lakeschema.Uint64:
		return lakeschema.DecimalOf(20, 0)
	}
	return t
}

// Stored is the part of Capabilities.Store that Delta and Hudi share. title names the format in an error.
func Stored(title string, t lakeschema.Type) (lakeschema.Type, error) {
	t.Int96 = false
	switch t.Kind {
	case lakeschema.Float16:
		return lakeschema.Primitive(lakeschema.Float), nil
	case lakeschema.Decimal:
		if t.Precision > 38 {
			return t, fmt.Errorf("a %s decimal has at most 38 digits, and %s has more; use a string", title, t.Name())
		}
	case lakeschema.TimestampNS, lakeschema.TimestampTZNS:
		return t, fmt.Errorf("a %s table has no type %s; use microseconds, or a long", title, t.Name())
	case lakeschema.Interval, lakeschema.Geometry, lakeschema.Geography:
		return t, Lacks(title, t)
	}
	return Signed(t), nil
}

// Lacks is the error for a type that a format has nothing like.
func Lacks(title string, t lakeschema.Type) error {
	return fmt.Errorf("a %s table has no type %s; use a long, a string or binary", title, t.Name())
}
