// Package lineagepath says which files beneath a lineage path are read. Package sources walks by it,
// and check tells by it whether a file has been moved out of sight.
package lineagepath

import (
	"path/filepath"
	"slices"
	"strings"
)

// Skips reports whether a file or folder of this name is passed over: it is hidden, or holds
// installed libraries.
func Skips(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "site-packages"
}

// Reaches reports whether a walk from root comes to file, going by their names alone.
func Reaches(root, file string) bool {
	inner, err := filepath.Rel(root, file)
	return err == nil && filepath.IsLocal(inner) && (inner == "." || !slices.ContainsFunc(strings.Split(inner, string(filepath.Separator)), Skips))
}
