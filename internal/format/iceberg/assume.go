package iceberg

import (
	"cmp"
	"fmt"
	"strconv"

	"lakeplan/lakeschema"
)

// Assume gives a schema file's table the version that it states, or else the lowest from 2 on that holds
// its schema, and that version's capabilities. It returns what it has assumed, in words.
func Assume(t *lakeschema.Table) (string, error) {
	if text := cmp.Or(t.Properties["format-version"], t.Properties["format_version"]); t.Version == 0 && text != "" {
		version, err := strconv.Atoi(text)
		if err != nil || version < 1 || version > newestVersion {
			return "", &lakeschema.InputError{Pos: t.Pos, Problem: fmt.Sprintf("the Iceberg format version %q is not supported", text),
				Remedy: "use 1, 2 or 3"}
		}
		t.Version = version
	}
	if t.Version == 0 {
		t.Version = 2
		v2 := Capabilities(2, false)
		for _, f := range lakeschema.Walk(t.Fields) {
			if _, err := v2.Store(f.Type); err != nil || f.Default != "" && t.Origin.Language == "" {
				t.Version = 3
			}
		}
	}
	_, mapped := t.Properties[NameMappingProperty]
	t.Can = Capabilities(t.Version, mapped)
	what := fmt.Sprintf("an Iceberg v%d table with no earlier schemas, partition specs or equality deletes", t.Version)
	if !mapped {
		what += ", and no name mapping"
	}
	return what, nil
}
