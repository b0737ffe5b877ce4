package tablename

import (
	"strings"

	"lakeplan/lakeschema"
)

// Split reads a name as people and other tools write it, in any engine's quotes or none. Unlike Parts,
// it cuts text that is no path at its dots, and gives nothing for blank text.
func Split(name string) lakeschema.Path {
	if strings.TrimSpace(name) == "" {
		return nil
	}
	parts, err := lakeschema.ParsePath(name)
	if err != nil {
		parts = strings.Split(name, ".")
	}
	for i, part := range parts {
		parts[i] = strings.Trim(part, " \t[]`\"'")
	}
	return parts
}
