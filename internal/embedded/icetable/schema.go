package icetable

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// schemaOf returns a table's schema, with the ids that its fields carry.
func schemaOf(t *lakeschema.Table, id int) (*iceberg.Schema, error) {
	root := typeJSON(lakeschema.StructOf(t.Fields...)).(map[string]any)
	identifiers := []int{}
	for _, path := range t.Identifiers {
		identifiers = append(identifiers, t.Field(path).ID)
	}
	root["schema-id"], root["identifier-field-ids"] = id, identifiers
	text, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	schema := new(iceberg.Schema)
	return schema, json.Unmarshal(text, schema)
}

func typeJSON(t lakeschema.Type) any {
	required := func(f lakeschema.Field) bool { return f.Null == lakeschema.Required }
	switch t.Kind {
	case lakeschema.List:
		e := t.Fields[0]
		return map[string]any{"type": "list", "element-id": e.ID, "element": typeJSON(e.Type), "element-required": required(e)}
	case lakeschema.Map:
		k, v := t.Fields[0], t.Fields[1]
		return map[string]any{"type": "map", "key-id": k.ID, "key": typeJSON(k.Type), "value-id": v.ID, "value": typeJSON(v.Type), "value-required": required(v)}
	case lakeschema.Struct:
		fields := make([]any, len(t.Fields))
		for i, f := range t.Fields {
			field := map[string]any{"id": f.ID, "name": f.Name, "required": required(f), "type": typeJSON(f.Type), "doc": f.Doc}
			for key, value := range map[string]string{"initial-default": f.InitialDefault, "write-default": f.Default} {
				if value != "" {
					field[key] = json.RawMessage(value)
				}
			}
			fields[i] = field
		}
		return map[string]any{"type": "struct", "fields": fields}
	}
	return t.Name()
}

// stored returns new fields with the types that the table keeps them in, and without defaults.
func stored(fields []lakeschema.Field, can lakeschema.Capabilities) ([]lakeschema.Field, error) {
	fields = lakeschema.Clone(fields)
	for path, f := range lakeschema.Walk(fields) {
		if f.Default, f.InitialDefault = "", ""; f.Type.Nested() {
			continue
		}
		var err error
		if f.Type, err = can.Store(f.Type); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return fields, nil
}

// validate holds a whole definition to the rules by which Iceberg's Java library loads a table.
func validate(t *lakeschema.Table) error {
	if len(t.Fields) == 0 {
		return fmt.Errorf("a table needs a column")
	}
	dotted, ids := map[string]bool{}, map[int]bool{}
	for path, f := range lakeschema.Walk(t.Fields) {
		name := strings.Join(path, ".")
		switch {
		case f.Name == "":
			return fmt.Errorf("a field of %s has no name", path.Parent())
		case dotted[name]:
			return fmt.Errorf("two fields would be known as %s", name)
		case ids[f.ID]:
			return fmt.Errorf("%s would share the id %d with another field", path, f.ID)
		case f.Type.Kind == lakeschema.Struct && len(f.Type.Fields) == 0:
			return fmt.Errorf("%s would be a struct without fields", path)
		}
		dotted[name], ids[f.ID] = true, true
	}
	for _, path := range t.Identifiers {
		f := t.Field(path)
		if f == nil || f.Type.Nested() || f.Type.Kind == lakeschema.Float || f.Type.Kind == lakeschema.Double ||
			nesting.InCollection(t.Fields, path) {
			return fmt.Errorf("the identifier %s must be a primitive, not a float, and outside lists and maps", path)
		}
		for ; len(path) > 0; path = path.Parent() {
			if t.Field(path).Null != lakeschema.Required {
				return fmt.Errorf("%s is part of the identifier, and so must be required", path)
			}
		}
	}
	return nil
}

// mapNames gives the fields that are new or renamed since before their names in a name mapping. Unlike
// Java it takes no name from another field, whose files without ids would then be read as this one.
func mapNames(mapping []iceberg.MappedField, before map[int]string, fields []lakeschema.Field) []iceberg.MappedField {
	mapping = slices.Clone(mapping)
	for _, f := range fields {
		at := slices.IndexFunc(mapping, func(m iceberg.MappedField) bool { return m.FieldID != nil && *m.FieldID == f.ID })
		name, existed := before[f.ID]
		if at < 0 && existed {
			continue
		}
		if at < 0 {
			at, mapping = len(mapping), append(mapping, iceberg.MappedField{FieldID: new(f.ID), Names: []string{}})
		}
		taken := slices.ContainsFunc(mapping, func(m iceberg.MappedField) bool { return slices.Contains(m.Names, f.Name) })
		if name != f.Name && !taken {
			mapping[at].Names = append(slices.Clone(mapping[at].Names), f.Name)
		}
		mapping[at].Fields = mapNames(mapping[at].Fields, before, f.Type.Fields)
	}
	return mapping
}

// columnProperties are the prefixes of the properties that end in a field's name.
var columnProperties = []string{
	"write.metadata.metrics.column.", "write.parquet.bloom-filter-enabled.column.", "write.parquet.bloom-filter-fpp.column.",
	"write.parquet.bloom-filter-ndv.column.", "write.parquet.stats-enabled.column.",
}

// followFields returns the properties of next, with those that name a field of before renamed or dropped with it.
func followFields(before, next *lakeschema.Table) map[string]string {
	ids := map[string]int{}
	for path, f := range lakeschema.Walk(before.Fields) {
		ids[strings.Join(path, ".")] = f.ID
	}
	properties, moved := map[string]string{}, map[string]string{}
	for key, value := range next.Properties {
		properties[key] = value
		for _, prefix := range columnProperties {
			name, named := strings.CutPrefix(key, prefix)
			if id, known := ids[name]; named && known && before.Properties[key] == value {
				if delete(properties, key); pathOf(next.Fields, id) != nil {
					moved[prefix+strings.Join(pathOf(next.Fields, id), ".")] = value
				}
			}
		}
	}
	maps.Copy(properties, moved)
	return properties
}

func pathOf(fields []lakeschema.Field, id int) lakeschema.Path {
	for path, f := range lakeschema.Walk(fields) {
		if f.ID == id {
			return path
		}
	}
	return nil
}
