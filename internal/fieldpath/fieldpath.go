// Package fieldpath finds the field that a path means, as SQL and people write it.
package fieldpath

import "lakeplan/lakeschema"

// Resolve returns as much of path as exists in fields, in their spelling, and the segments left over.
// As in SQL, a path may leave out the element of a list, or the value of a map, on its way to a field.
func Resolve(fields []lakeschema.Field, path lakeschema.Path) (found, rest lakeschema.Path) {
	parent := lakeschema.StructOf(fields...)
	for len(path) > 0 {
		i := lakeschema.Index(parent.Fields, path[0])
		switch {
		case i >= 0 && !shadowed(parent, path):
			path = path[1:]
		case parent.Kind == lakeschema.List || parent.Kind == lakeschema.Map:
			i = len(parent.Fields) - 1
		default:
			return found, path
		}
		found, parent = append(found, parent.Fields[i].Name), parent.Fields[i].Type
	}
	return found, nil
}

// shadowed reports whether, in items.element.x, "element" can only be a field of the list's struct.
func shadowed(parent lakeschema.Type, path lakeschema.Path) bool {
	if parent.Kind != lakeschema.List || len(path) < 2 {
		return false
	}
	inner := parent.Fields[0].Type.Fields
	return lakeschema.Index(inner, path[1]) < 0 && lakeschema.Find(inner, path) != nil
}
