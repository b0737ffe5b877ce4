package icetable

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// term returns the source and transform of a partition or sort field.
func term(t *lakeschema.Table, schema *iceberg.Schema, source lakeschema.Path, text string) (int, iceberg.Transform, error) {
	f := t.Field(source)
	if f == nil || f.Type.Nested() || nesting.InCollection(t.Fields, source) {
		return 0, nil, fmt.Errorf("%s must be a primitive outside lists and maps", source)
	}
	transform, err := iceberg.ParseTransform(text)
	if err != nil {
		return 0, nil, err
	}
	if typ, _ := schema.FindTypeByID(f.ID); !transform.CanTransform(typ) {
		return 0, nil, fmt.Errorf("%s does not apply to %s, which is a %s", text, source, f.Type.Name())
	}
	return f.ID, transform, nil
}

// specOf returns the partition spec for t. meta is nil if the table is new.
func specOf(t *lakeschema.Table, schema *iceberg.Schema, meta table.Metadata) (iceberg.PartitionSpec, error) {
	var earlier, current, fields []iceberg.PartitionField
	id, lastField := 0, iceberg.PartitionDataIDStart-1
	if meta != nil {
		lastField = max(lastField, orZero(meta.LastPartitionSpecID()))
		for _, spec := range meta.PartitionSpecs() {
			id = max(id, spec.ID()+1)
			for _, f := range spec.Fields() {
				if earlier, lastField = append(earlier, f), max(lastField, f.FieldID); spec.ID() == meta.DefaultPartitionSpec() {
					current = append(current, f)
				}
			}
		}
	}
	// Version 1 tells partition fields by position: none can go or come back, and a dropped one turns void.
	positional, reusable := meta != nil && meta.Version() == 1, earlier
	if positional {
		reusable = current
	}
	for _, p := range t.Partition {
		source, transform, err := term(t, schema, p.Source, p.Transform)
		if err != nil {
			return iceberg.PartitionSpec{}, fmt.Errorf("partitioning: %w", err)
		}
		same := func(f iceberg.PartitionField) bool { return f.SourceID() == source && f.Transform.Equals(transform) }
		if slices.ContainsFunc(fields, same) {
			return iceberg.PartitionSpec{}, fmt.Errorf("partitioning: %s is there twice", p)
		}
		if at := slices.IndexFunc(reusable, same); at >= 0 {
			fields = append(fields, reusable[at])
			continue
		}
		lastField++
		name := partitionName(strings.Join(pathOf(t.Fields, source), "."), p.Transform, meta == nil)
		_, clash := schema.FindFieldByName(name)
		if clash && p.Transform != lakeschema.Identity || slices.ContainsFunc(slices.Concat(earlier, fields), func(f iceberg.PartitionField) bool { return f.Name == name }) {
			name = fmt.Sprint(name, "_", lastField)
		}
		fields = append(fields, iceberg.PartitionField{SourceIDs: []int{source}, FieldID: lastField, Name: name, Transform: transform})
	}
	if positional {
		for _, f := range current {
			if !slices.ContainsFunc(fields, func(kept iceberg.PartitionField) bool { return kept.FieldID == f.FieldID }) {
				f.Transform = iceberg.VoidTransform{}
				fields = append(fields, f)
			}
		}
		slices.SortFunc(fields, func(a, b iceberg.PartitionField) int { return a.FieldID - b.FieldID })
	}
	return iceberg.NewPartitionSpecID(id, fields...), nil
}

// partitionName is the name that Spark gives, which has a transform's width only if it came after the table.
func partitionName(source, transform string, creating bool) string {
	kind, width, _ := strings.Cut(strings.TrimSuffix(transform, "]"), "[")
	if kind == lakeschema.Identity {
		return source
	}
	name := source + "_" + strings.Replace(kind, "truncate", "trunc", 1)
	if width != "" && !creating {
		name += "_" + width
	}
	return name
}

func orderOf(t *lakeschema.Table, schema *iceberg.Schema, id int) (table.SortOrder, error) {
	if len(t.Sort) == 0 {
		return table.UnsortedSortOrder, nil
	}
	fields := make([]table.SortField, len(t.Sort))
	for i, s := range t.Sort {
		source, transform, err := term(t, schema, s.Source, s.Transform)
		if err != nil {
			return table.SortOrder{}, fmt.Errorf("sort order: %w", err)
		}
		fields[i] = table.SortField{SourceIDs: []int{source}, Transform: transform, Direction: table.SortASC, NullOrder: table.NullsLast}
		if s.Descending {
			fields[i].Direction = table.SortDESC
		}
		if s.NullsFirst {
			fields[i].NullOrder = table.NullsFirst
		}
	}
	return table.NewSortOrder(id, fields)
}
