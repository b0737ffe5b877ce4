package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/language/structtype"
	"lakeplan/lakeschema"
)

// schema is a table's fields, with the names that they have in files.
type schema struct {
	*structtype.Schema
	// mapped is set if "Column Mapping" is on, so that fields have ids.
	mapped bool
	// stored finds a field by the Key of its physical path.
	stored map[string]storedField
}

type storedField struct {
	path  lakeschema.Path
	field *lakeschema.Field
}

func (m *metadata) mappingMode() string {
	mode := strings.ToLower(m.Configuration[mappingProperty])
	if mode == "none" {
		return ""
	}
	return mode
}

func parseSchema(text string, mapped bool) (*schema, error) {
	parsed, err := structtype.Parse(text)
	if err != nil {
		return nil, err
	}
	s := &schema{Schema: parsed, mapped: mapped, stored: map[string]storedField{}}
	return s, s.visit(lakeschema.StructOf(s.Fields...), nil, nil, nestedIDs{})
}

// nestedIDs are the ids that "Iceberg Compatibility V2" gives to elements, keys and values. They stand
// in the nearest named field, by the physical path from that field on.
type nestedIDs struct {
	ids   map[string]any
	depth int
}

func (s *schema) visit(parent lakeschema.Type, logical, physical lakeschema.Path, nested nestedIDs) error {
	for i := range parent.Fields {
		f := &parent.Fields[i]
		path, stored := logical.Child(f.Name), physical.Child(f.Name)
		if f.Null == lakeschema.Unstated {
			f.Null = lakeschema.Optional
		}
		// "Default Columns" only ever apply to writes.
		f.DocStated, f.InitialDefault = parent.Kind == lakeschema.Struct, ""
		switch m := s.Metadata(path); {
		case !s.mapped:
		case parent.Kind != lakeschema.Struct:
			f.ID = number(nested.ids[strings.Join(stored[nested.depth:], ".")])
		default:
			f.ID, stored[len(physical)] = number(m["delta.columnMapping.id"]), m.Text("delta.columnMapping.physicalName")
			if stored.Last() == "" {
				return fmt.Errorf("column mapping is on, but field %s has no physical name", path)
			}
			nested.ids, _ = m["delta.columnMapping.nested.ids"].(map[string]any)
			nested.depth = len(physical)
		}
		s.stored[stored.Key()] = storedField{path, f}
		if err := s.visit(f.Type, path, stored, nested); err != nil {
			return err
		}
	}
	return nil
}

func number(value any) int {
	text, _ := value.(json.Number)
	n, _ := strconv.ParseUint(string(text), 10, 31)
	return int(n)
}

// define fills in the table's fields and all that refers to them.
func (r *reader) define(t *lakeschema.Table, now definition) (*schema, error) {
	// The mode counts only where the protocol has the feature.
	mode := now.Metadata.mappingMode()
	mapped := mode != "" && slices.Contains(slices.Concat(t.Protocol.ReaderFeatures, t.Protocol.WriterFeatures), "columnMapping")
	if mapped && mode != "name" && mode != "id" {
		return nil, r.Fault("use a newer lakeplan", "the table has the unknown column mapping mode %q", mode)
	}
	s, err := parseSchema(now.Metadata.SchemaString, mapped)
	if err == nil && len(s.Fields) == 0 {
		err = errors.New("it has no column yet")
	}
	if err != nil {
		return nil, r.Fault("check that an engine can read the table, and write to it first if it is new", "the Delta log's schema cannot be used: %v", err)
	}
	t.Fields = s.Fields
	for _, name := range now.Metadata.PartitionColumns {
		f := t.Field(lakeschema.Path{name})
		if f == nil {
			return nil, r.Fault("restore the table to a version before the column went", "the table is partitioned by %q, which its schema lacks", name)
		}
		t.Partition = append(t.Partition, lakeschema.PartitionField{Source: lakeschema.Path{f.Name}, Transform: lakeschema.Identity, Name: f.Name})
	}
	if mapped {
		t.History.LastID = number(json.Number(t.Properties["delta.columnMapping.maxColumnId"]))
	}
	for path, f := range lakeschema.Walk(t.Fields) {
		t.History.LastID = max(t.History.LastID, f.ID)
		if collations, _ := s.Metadata(path)["__COLLATIONS"].(map[string]any); len(collations) > 0 {
			r.note(lakeschema.Finding{
				Rule: ruleCollated, Severity: lakeschema.Info, Path: path,
				Message: fmt.Sprintf("%s has a collation, which plans do not carry", path),
				Fix:     "if a plan adds a field in its place, add the COLLATE clause to that statement",
			})
		}
	}
	if !now.Protocol.clustered() {
		now.Clustering = nil
	}
	r.bind(t, s, now.Clustering)
	return s, nil
}
