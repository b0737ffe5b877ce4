package delta

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"lakeplan/lakeschema"
)

// Assume gives a schema file's table the protocol, bindings and capabilities that Spark would give it.
// It returns what it has assumed, in words.
func Assume(t *lakeschema.Table) string {
	t.Properties = maps.Clone(t.Properties)
	if mode, said := t.Properties["column_mapping_mode"]; said && t.Dialect == "trino" {
		t.Properties[mappingProperty] = mode
	}
	s := settingsOf(t)
	for _, version := range []struct {
		property string
		of       *int
	}{{"delta.minReaderVersion", &s.protocol.Reader}, {"delta.minWriterVersion", &s.protocol.Writer}} {
		if n, err := strconv.Atoi(s.value(version.property)); err == nil {
			*version.of = max(*version.of, n)
		}
	}
	for _, f := range lakeschema.Walk(t.Fields) {
		for _, typed := range typeFeatures {
			if f.Type.Kind == typed.kind {
				s.raise(typed.feature, 3, 7)
			}
		}
	}
	t.Protocol = &s.protocol
	followProperties(t)

	t.Bindings = slices.Clone(t.Bindings)
	for _, name := range slices.Sorted(maps.Keys(t.Properties)) {
		constraint, found := strings.CutPrefix(strings.ToLower(name), "delta.constraints.")
		if found && !slices.ContainsFunc(t.Bindings, func(b lakeschema.Binding) bool { return b.Kind == lakeschema.BindConstraint && b.Name == constraint }) {
			t.Bindings = append(t.Bindings, lakeschema.Binding{Kind: lakeschema.BindConstraint, Name: constraint, Text: t.Properties[name]})
		}
	}
	for i := range t.Bindings {
		if b := &t.Bindings[i]; b.Paths == nil && b.Text != "" {
			b.Paths, _ = namedIn(t.Fields, b.Text)
		}
	}
	return fmt.Sprintf("a Delta table at reader version %d and writer version %d, with no features, constraints or earlier schemas but those that the file shows",
		t.Protocol.Reader, t.Protocol.Writer)
}
