// Package nesting tells which containers lie between a table and one of its fields.
package nesting

import "lakeplan/lakeschema"

// Reach is the set of containers on the way to a field. A column has none.
type Reach uint8

// The containers.
const (
	InStruct Reach = 1 << iota
	InList
	InMapValue
	InMapKey
)

// ReachOf returns the containers that path passes through. Its last segment need not exist yet.
func ReachOf(fields []lakeschema.Field, path lakeschema.Path) Reach {
	var reach Reach
	for i := 0; i+1 < len(path); i++ {
		at := lakeschema.Index(fields, path[i])
		if at < 0 {
			break
		}
		parent := fields[at].Type
		switch {
		case parent.Kind == lakeschema.List:
			reach |= InList
		case parent.Kind == lakeschema.Map && lakeschema.SameName(path[i+1], lakeschema.Key):
			reach |= InMapKey
		case parent.Kind == lakeschema.Map:
			reach |= InMapValue
		default:
			reach |= InStruct
		}
		fields = parent.Fields
	}
	return reach
}

// InCollection reports whether path passes through a list or a map, so that a row can have many such values.
func InCollection(fields []lakeschema.Field, path lakeschema.Path) bool {
	return ReachOf(fields, path)&^InStruct != 0
}

// InKey reports whether path leads to a map's key, or into one.
func InKey(fields []lakeschema.Field, path lakeschema.Path) bool {
	return ReachOf(fields, path)&InMapKey != 0
}
