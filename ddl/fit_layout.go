package ddl

import (
	"slices"
	"strings"

	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// splitTransform parts bucket[8] into its name and its width.
func splitTransform(transform string) (name, width string) {
	name, width, _ = strings.Cut(transform, "[")
	return name, strings.TrimSuffix(width, "]")
}

var (
	timeKinds = []lakeschema.Kind{lakeschema.Timestamp, lakeschema.TimestampTZ, lakeschema.TimestampNS, lakeschema.TimestampTZNS}
	dayKinds  = append([]lakeschema.Kind{lakeschema.Date}, timeKinds...)
	cutKinds  = []lakeschema.Kind{lakeschema.Int, lakeschema.Long, lakeschema.Decimal, lakeschema.String, lakeschema.Binary}
	hashKinds = slices.Concat(dayKinds, cutKinds, []lakeschema.Kind{lakeschema.Time, lakeschema.UUID, lakeschema.Fixed})

	// transformSources is the table of partition transforms in Iceberg's specification.
	transformSources = map[string][]lakeschema.Kind{
		lakeschema.Identity: slices.Concat(hashKinds, []lakeschema.Kind{lakeschema.Boolean, lakeschema.Float, lakeschema.Double}),
		"bucket":            hashKinds,
		"truncate":          cutKinds,
		"year":              dayKinds,
		"month":             dayKinds,
		"day":               dayKinds,
		"hour":              timeKinds,
	}
)

// fitTransform answers for one level of a partitioning or an order.
func fitTransform(e engine, t *lakeschema.Table, source lakeschema.Path, transform string) error {
	if err := e.checkNames(source); err != nil {
		return err
	}
	name, width := splitTransform(transform)
	kinds, known := transformSources[name]
	sized := name == "bucket" || name == "truncate"
	if !known || sized != (width != "") || strings.Trim(width, "0123456789") != "" {
		return e.cannot("say the transform %q", transform)
	}
	if nesting.InCollection(t.Fields, source) {
		return e.cannot("partition or sort by %s, which is inside a list or a map", source)
	}
	// A source that is not there may be one that the same plan adds.
	if f := t.Field(source); f != nil && !slices.Contains(kinds, storedKind(t, f.Type)) {
		return e.cannot("partition or sort by %s of %s, which is %s", name, source, f.Type.Name())
	}
	return nil
}

func storedKind(t *lakeschema.Table, typ lakeschema.Type) lakeschema.Kind {
	if t.Can.Store != nil && !typ.Nested() {
		if stored, err := t.Can.Store(typ); err == nil {
			return stored.Kind
		}
	}
	return typ.Kind
}

func fitIdentifier(e engine, t *lakeschema.Table, path lakeschema.Path) error {
	if nesting.InCollection(t.Fields, path) {
		return e.cannot("identify rows by %s, which is inside a list or a map", path)
	}
	if f := t.Field(path); f != nil && (f.Type.Nested() || f.Type.Kind == lakeschema.Float || f.Type.Kind == lakeschema.Double) {
		return e.cannot("identify rows by %s, which is %s", path, f.Type.Name())
	}
	for p := path; len(p) > 0; p = p.Parent() {
		if f := t.Field(p); f != nil && f.Null != lakeschema.Required {
			return e.cannot("identify rows by %s while %s may be NULL", path, p)
		}
	}
	return nil
}

// fitLevels answers for the partitioning, the order and the identifier in op, as far as Iceberg limits them.
func fitLevels(e engine, t *lakeschema.Table, op lakeschema.Op) error {
	for _, p := range op.Partition {
		if err := fitTransform(e, t, p.Source, p.Transform); err != nil {
			return err
		}
	}
	for _, f := range op.Sort {
		if err := fitTransform(e, t, f.Source, f.Transform); err != nil {
			return err
		}
	}
	for _, path := range op.Identifiers {
		if err := fitIdentifier(e, t, path); err != nil {
			return err
		}
	}
	return nil
}

// layoutOf returns all of t's layout as one operation, to be judged like a change of it.
func layoutOf(t *lakeschema.Table) lakeschema.Op {
	return lakeschema.Op{Partition: t.Partition, Sort: t.Sort, Identifiers: t.Identifiers}
}

// fitFolders answers for the layout of a format that only ever has one folder for each value of a column.
func fitFolders(e engine, t *lakeschema.Table) error {
	for _, p := range t.Partition {
		if f := t.Field(p.Source); p.Transform != lakeschema.Identity || len(p.Source) != 1 || f == nil || f.Type.Nested() {
			return e.cannot("partition this table by %s: only a primitive column can name a folder", p)
		}
	}
	if len(t.Partition) >= len(t.Fields) {
		return e.cannot("partition a table by all of its columns")
	}
	return nil
}
