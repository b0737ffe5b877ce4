package iceberg

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"lakeplan/lakeschema"
)

// NameMappingProperty is the table property that gives ids to the fields of files that have none.
const NameMappingProperty = "schema.name-mapping.default"

// maxMappedNames bounds the paths of a mapping, whose aliases multiply with depth.
const maxMappedNames = 1 << 20

type mappedField struct {
	ID     *int          `json:"field-id"`
	Names  []string      `json:"names"`
	Fields []mappedField `json:"fields"`
}

type nameMapping struct {
	paths []lakeschema.Path
	ids   map[int]bool
}

func readNameMapping(t *lakeschema.Table, text string) error {
	var fields []mappedField
	mapping := nameMapping{ids: map[int]bool{}}
	err := json.Unmarshal([]byte(text), &fields)
	var mistyped *json.UnmarshalTypeError
	switch {
	case errors.As(err, &mistyped), err == nil && fields == nil:
		err = errors.New("it is not a list of objects with a field-id and names")
	case err == nil:
		err = mapping.add(nil, fields)
	}
	if err != nil {
		return problem(t.Pos.File, fmt.Sprintf("the table property %s is malformed (%v)", NameMappingProperty, err),
			"restore it from an earlier metadata file, since files without field ids cannot be read without it")
	}
	t.History.MappedNames = mapping.paths
	mapping.reportGaps(t, nil, t.Fields)
	return nil
}

func (n *nameMapping) add(parent lakeschema.Path, fields []mappedField) error {
	taken := map[string]bool{}
	for _, f := range fields {
		if f.Names == nil && f.ID == nil {
			return errors.New("an entry has neither a field-id nor names")
		}
		if f.ID != nil && len(f.Names) > 0 {
			n.ids[*f.ID] = true
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(f.Names))) {
			path := parent.Child(name)
			if taken[name] {
				return fmt.Errorf("two entries have the name %s", path)
			}
			if len(n.paths) >= maxMappedNames {
				return fmt.Errorf("it has more than %d paths", maxMappedNames)
			}
			taken[name], n.paths = true, append(n.paths, path)
			if err := n.add(path, f.Fields); err != nil {
				return err
			}
		}
	}
	return nil
}

func (n *nameMapping) reportGaps(t *lakeschema.Table, parent lakeschema.Path, fields []lakeschema.Field) {
	for _, f := range fields {
		path := parent.Child(f.Name)
		if n.ids[f.ID] {
			n.reportGaps(t, path, f.Type.Fields)
			continue
		}
		t.Findings = append(t.Findings, lakeschema.Finding{
			Rule: ruleMappingGap, Severity: lakeschema.Warning, Path: path, Pos: t.Pos,
			Message: fmt.Sprintf("the name mapping has no name for %s, so it reads NULL in every file without field ids", path),
			Fix:     fmt.Sprintf("if imported files hold it, add field id %d to the property %s", f.ID, NameMappingProperty),
		})
	}
}
