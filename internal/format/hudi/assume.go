package hudi

import (
	"maps"
	"slices"
	"strings"

	"lakeplan/lakeschema"
)

// declaredBindings has the properties by which a CREATE TABLE names fields, folded.
var declaredBindings = map[string]lakeschema.BindingKind{
	"primarykey":                               lakeschema.BindRecordKey,
	"hoodie.table.recordkey.fields":            lakeschema.BindRecordKey,
	"hoodie.datasource.write.recordkey.field":  lakeschema.BindRecordKey,
	"precombinefield":                          lakeschema.BindOrdering,
	"orderingfields":                           lakeschema.BindOrdering,
	"hoodie.table.ordering.fields":             lakeschema.BindOrdering,
	"hoodie.table.precombine.field":            lakeschema.BindOrdering,
	"hoodie.datasource.write.precombine.field": lakeschema.BindOrdering,
	"hoodie.bucket.index.hash.field":           lakeschema.BindBucketing,
}

// partitionProperties name the partition fields, as PARTITIONED BY does.
var partitionProperties = []string{"hoodie.table.partition.fields", "hoodie.datasource.write.partitionpath.field"}

// Assume gives a schema file's table the bindings, partitioning and capabilities that its properties state.
// It returns what it has assumed, in words.
func Assume(t *lakeschema.Table) string {
	t.Bindings = nil
	declare(t)
	t.Can = capabilities(t)
	const what = "a Hudi table with no keys or indexes but those that the file shows, and "
	if t.Can.FieldIDs {
		return what + "with schema-on-read"
	}
	return what + "without schema-on-read"
}

// declare is Capabilities.Declares. A name that the schema lacks is kept, so that it differs from the
// table's; but writers record the default ordering field, ts, even where there is none.
func declare(t *lakeschema.Table) {
	t.Bindings = slices.Clip(t.Bindings)
	for _, property := range slices.Sorted(maps.Keys(t.Properties)) {
		folded := strings.ToLower(property)
		b := lakeschema.Binding{Kind: declaredBindings[folded]}
		for _, name := range fieldNames(t.Properties[property]) {
			if path := locate(t.Fields, name); path != nil {
				b.Paths = append(b.Paths, path)
			} else if b.Kind != lakeschema.BindOrdering || name != "ts" {
				b.Paths = append(b.Paths, strings.Split(name, "."))
			}
		}
		switch {
		case b.Paths == nil:
		case b.Kind != "":
			t.Bindings = append(t.Bindings, b)
		case slices.Contains(partitionProperties, folded) && !t.PartitionStated:
			t.PartitionStated = true
			for _, path := range b.Paths {
				t.Partition = append(t.Partition, lakeschema.PartitionField{Source: path, Transform: lakeschema.Identity})
			}
		}
	}
}
