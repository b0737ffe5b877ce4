package project

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"lakeplan/internal/fieldpath"
	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/source"
	"lakeplan/lineage"
)

// one returns the only table that the options mean, not yet read.
func one(opts Options) (*Project, *Table, error) {
	p, err := Open(opts)
	if err != nil {
		return nil, nil, err
	}
	tables, err := p.Tables()
	if err != nil {
		return nil, nil, err
	}
	if len(tables) > 1 {
		names := make([]string, len(tables))
		for i, t := range tables {
			names[i] = t.Settings.Name
		}
		return nil, nil, fmt.Errorf("%s has %d tables, and --table says which is meant; %s", p.Config.File, len(tables), input.Choices("", names))
	}
	return p, tables[0], nil
}

// Field loads one table and its lineage, and returns path in the table's own spelling. The field may
// also be one of a desired or an earlier schema, which consumers can still name.
func Field(ctx context.Context, opts Options, path lakeschema.Path) (*Table, lakeschema.Path, error) {
	p, t, err := one(opts)
	if err != nil {
		return nil, nil, err
	}
	if err := t.Load(ctx); err != nil {
		return nil, nil, err
	}
	target := lineage.TargetOf(t.Request.Current, t.Request.Desired)
	for i, fields := range append([][]lakeschema.Field{target.Fields}, target.Versions...) {
		if found, rest := fieldpath.Resolve(fields, path); len(rest) == 0 {
			if i > 0 {
				t.note("the table has no %s now; it is in an earlier or the desired schema", found)
			}
			return t, found, p.LoadLineage(ctx, []*Table{t})
		}
	}
	return nil, nil, fmt.Errorf("%s has no field %s; %s", t.Name, path, nearField(target.Fields, path))
}

// Fields returns those of the one table that the options mean, and then those of its desired schema,
// as far as they can be read.
func Fields(ctx context.Context, opts Options) (fields []lakeschema.Field) {
	_, t, err := one(opts)
	if err != nil {
		return nil
	}
	_ = t.Load(ctx) // it keeps what it has read
	for _, schema := range []*lakeschema.Table{t.Request.Current, t.Request.Desired} {
		if schema != nil {
			fields = append(fields, schema.Fields...)
		}
	}
	return fields
}

// nearField returns the remedy for a path that the fields lack: a near miss, a field of that name under
// another parent, or what there is at the place.
func nearField(fields []lakeschema.Field, path lakeschema.Path) string {
	found, rest := fieldpath.Resolve(fields, path)
	siblings := fields
	if len(found) > 0 {
		siblings = lakeschema.Find(fields, found).Type.Fields
	}
	names := make([]string, len(siblings))
	for i, f := range siblings {
		names[i] = f.Name
	}
	var meant []string
	if near := input.Suggest(rest[0], names); near != "" {
		mended, _ := fieldpath.Resolve(fields, slices.Concat(found.Child(near), rest[1:]))
		meant = append(meant, mended.String())
	}
	for other := range lakeschema.Walk(fields) {
		if lakeschema.FoldName(other.Last()) == lakeschema.FoldName(path.Last()) && !slices.Contains(meant, other.String()) {
			meant = append(meant, other.String())
		}
	}
	switch {
	case len(meant) > 0:
		return didYouMean(meant)
	case len(names) == 0:
		return found.String() + " has nothing inside it"
	}
	return input.Choices(rest[0], names)
}

// Inspect reads the one table that the options mean, as it stands. With asTable, a schema file is taken
// as a table of its format would hold it, as SQL needs. The table's Request has only Current and Engine.
func Inspect(ctx context.Context, opts Options, asTable bool) (*Table, error) {
	_, t, err := one(opts)
	if err != nil {
		return nil, err
	}
	if t.Request.Engine, err = t.engine(); err != nil {
		return nil, err
	}
	if err := t.Locate(); err != nil {
		return nil, err
	}
	current, err := t.open(ctx, cmp.Or(opts.From, t.Settings.From), source.Options{})
	if err != nil {
		return nil, err
	}
	if current, err = t.declare(ctx, current); err != nil {
		return nil, err
	}
	t.name(current)
	if !current.Live && (asTable || t.Settings.Format != "") {
		if current, err = t.toCreate(current); err != nil {
			return nil, err
		}
	}
	t.Request.Current = current
	return t, nil
}
