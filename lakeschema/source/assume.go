package source

import (
	"cmp"
	"fmt"
	"slices"

	"lakeplan/internal/format/formats"
	"lakeplan/internal/format/iceberg"
	"lakeplan/lakeschema"
)

// Assume returns a schema file's table as a live table of the given format would hold it, with a
// finding that says what was assumed. An empty format means the file's own, or else Iceberg. A
// live table comes back as it is.
func Assume(t *lakeschema.Table, format string) (*lakeschema.Table, error) {
	if t.Live {
		return t, nil
	}
	assumed := *t
	assumed.Format = cmp.Or(format, t.Format, iceberg.Format)
	if assumed.Format != t.Format {
		assumed.Version = 0
	}
	what, err := formats.Assume(&assumed)
	if err != nil {
		return nil, err
	}
	assumed.Fields = lakeschema.Clone(t.Fields)
	for path, f := range lakeschema.Walk(assumed.Fields) {
		f.Null = cmp.Or(f.Null, lakeschema.Optional)
		if f.Type.Nested() {
			continue
		}
		if f.Type, err = assumed.Can.Store(f.Type); err != nil {
			return nil, &lakeschema.InputError{Pos: cmp.Or(f.Pos, t.Pos), Problem: fmt.Sprintf("%s: %v", path, err)}
		}
	}
	assumed.Findings = slices.DeleteFunc(slices.Clone(t.Findings), func(f lakeschema.Finding) bool { return f.Rule == ruleAssumed })
	assumed.Findings = append(assumed.Findings, lakeschema.Finding{
		Rule: ruleAssumed, Severity: lakeschema.Info, Pos: t.Pos,
		Message: "no table was read; this assumes " + what,
		Fix:     "plan against the table itself before running anything; --table-format names another format",
	})
	return &assumed, nil
}

const ruleAssumed = "assumed-table"
