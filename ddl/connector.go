package ddl

import (
	"fmt"

	"lakeplan/internal/known"
	"lakeplan/lakeschema"
)

// icebergFormat is the one format with metadata of its own that a product's own dialect serves.
const icebergFormat = "iceberg"

// connector is how a product changes the tables of one more format.
type connector struct {
	// tested are the product's versions on which the engine suite runs the format.
	tested  []string
	dialect func(engine) dialect
}

func needsConnector(f known.Format) bool { return f.Name != "" && f.Name != icebergFormat && !f.Plain }

// dialectFor returns the dialect with which the engine works on t.
func (e engine) dialectFor(t *lakeschema.Table) dialect {
	if t == nil || !needsConnector(known.FormatNamed(t.Format)) {
		return e.product.dialect(e)
	}
	if c, ok := e.product.connectors[t.Format]; ok {
		return c.dialect(e)
	}
	return unconnected{e.product.dialect(e), e}
}

// untried returns the formats that the engine suite does not run on this release.
func (e engine) untried() []string {
	var formats []string
	for _, f := range known.Formats {
		if needsConnector(f) && !e.among(e.product.connectors[f.Name].tested) {
			formats = append(formats, f.Name)
		}
	}
	return formats
}

// unconnected refuses a format for which the product has no connector here. Trino's and Athena's Hudi
// connectors and Athena's Delta connector only read, and Trino's Delta connector reaches no nested field.
type unconnected struct {
	dialect
	engine engine
}

func (u unconnected) opens(t *lakeschema.Table) error {
	title := known.FormatNamed(t.Format).Title
	if u.engine.Name == "trino" && t.Format == "delta" { // the engine can, in part
		return fmt.Errorf("lakeplan has no statements for a %s table on %s", title, u.engine)
	}
	return u.engine.cannot("change a %s table", title)
}

// formatOf returns t's format, or what its capabilities imply if a schema file did not say.
func formatOf(t *lakeschema.Table) string {
	switch {
	case t.Format != "":
		return t.Format
	case t.Can.PlainFiles:
		return "parquet"
	}
	return icebergFormat
}
