package icetable

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"lakeplan/internal/execute"
	icebergschema "lakeplan/internal/format/iceberg"
	"lakeplan/lakeschema"
)

// Definition is a table to create.
type Definition struct {
	// Table is what it will be, but for the order of its ids.
	Table      *lakeschema.Table
	schema     *iceberg.Schema
	spec       iceberg.PartitionSpec
	order      table.SortOrder
	properties iceberg.Properties
	location   string
}

// Define checks a table that is to be created.
func Define(desired *lakeschema.Table) (Definition, error) {
	d, err := define(*desired)
	if err != nil {
		return d, refuse("change the desired schema", "cannot create the table: %v", err)
	}
	return d, nil
}

func define(t lakeschema.Table) (d Definition, err error) {
	if t.Version == 0 {
		if t.Version, err = strconv.Atoi(t.Properties[formatVersion]); err != nil {
			t.Version = 2
		}
	}
	t.Format, t.Can, t.History = icebergschema.Format, icebergschema.Capabilities(t.Version, false), lakeschema.History{}
	if t.Fields, err = stored(t.Fields, t.Can); err != nil {
		return d, err
	}
	for path, f := range lakeschema.Walk(t.Fields) {
		if err := nameIsFree(&t, path, -1); err != nil {
			return d, err
		}
		t.History.LastID++
		f.ID = t.History.LastID
	}
	if err := validate(&t); err != nil {
		return d, err
	}
	d = Definition{Table: &t, location: t.Location, properties: iceberg.Properties{"write.parquet.compression-codec": "zstd"}}
	maps.Copy(d.properties, t.Properties)
	d.properties[formatVersion] = strconv.Itoa(t.Version)
	if d.schema, err = schemaOf(&t, 0); err != nil {
		return d, err
	}
	if d.spec, err = specOf(&t, d.schema, nil); err != nil {
		return d, err
	}
	if d.order, err = orderOf(&t, d.schema, 1); err != nil {
		return d, err
	}
	_, err = table.NewMetadata(d.schema, &d.spec, d.order, "new", d.properties)
	return d, err
}

// CanCreate returns why the table cannot be created, or nil.
func (t *Table) CanCreate(ctx context.Context, d Definition) error { return t.home.CanCreate(ctx, d) }

// Create makes the table.
func (t *Table) Create(ctx context.Context, d Definition) error {
	err := t.home.Create(ctx, d)
	switch {
	case errors.Is(err, ErrBeaten):
		return fmt.Errorf("%w: it exists by now", execute.ErrChanged)
	case errors.Is(err, ErrInDoubt):
		return undecided{err}
	}
	return err
}
