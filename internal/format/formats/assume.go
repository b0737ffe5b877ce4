package formats

import (
	"fmt"

	"lakeplan/internal/format/delta"
	"lakeplan/internal/format/hudi"
	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/format/orc"
	"lakeplan/internal/format/parquet"
	"lakeplan/internal/input"
	"lakeplan/internal/known"
	"lakeplan/lakeschema"
)

// Assume gives a schema file's table the capabilities and bindings that a live table of its Format would
// have. It returns what that takes for granted, as words that follow "this assumes".
func Assume(t *lakeschema.Table) (string, error) {
	// Only Delta has the constraints and generated columns that a file declares.
	if t.Format != delta.Format {
		t.Bindings = nil
	}
	switch t.Format {
	case iceberg.Format:
		return iceberg.Assume(t)
	case delta.Format:
		return delta.Assume(t), nil
	case hudi.Format:
		return hudi.Assume(t), nil
	case parquet.Format:
		t.Can = parquet.Capabilities()
		return "plain Parquet files that are read by name and match this schema", nil
	case orc.Format:
		t.Can = orc.Capabilities()
		return "plain ORC files that match this schema, by name and by position", nil
	}
	return "", &lakeschema.InputError{Pos: t.Pos, Problem: fmt.Sprintf("the table format %q is not supported", t.Format),
		Remedy: input.Choices(t.Format, known.FormatNames())}
}
