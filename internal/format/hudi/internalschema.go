package hudi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

// internalType is a type in the JSON of Hudi's InternalSchema, which schema-on-read keeps. A primitive
// is a bare name.
type internalType struct {
	primitive string
	container
}

type container struct {
	Type            string          `json:"type"`
	Fields          []internalField `json:"fields"`
	Element         *internalType   `json:"element"`
	Key             *internalType   `json:"key"`
	Value           *internalType   `json:"value"`
	ElementID       int             `json:"element_id"`
	KeyID           int             `json:"key_id"`
	ValueID         int             `json:"value_id"`
	ElementOptional bool            `json:"element_optional"`
	ValueOptional   bool            `json:"value_optional"`
	// Some versions write the ids with hyphens.
	OldElementID int `json:"element-id"`
	OldKeyID     int `json:"key-id"`
	OldValueID   int `json:"value-id"`
	// Only the top has these. Version is the instant that made the schema, or else a small number.
	LastID  int   `json:"max_column_id"`
	Version int64 `json:"version_id"`
}

type internalField struct {
	ID       int           `json:"id"`
	Name     string        `json:"name"`
	Optional bool          `json:"optional"`
	Type     *internalType `json:"type"`
	Doc      string        `json:"doc"`
}

func (t *internalType) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.primitive)
	}
	return json.Unmarshal(data, &t.container)
}

var internalKinds = map[string]lakeschema.Kind{
	"boolean": lakeschema.Boolean, "int": lakeschema.Int, "long": lakeschema.Long, "float": lakeschema.Float,
	"double": lakeschema.Double, "date": lakeschema.Date, "time": lakeschema.Time, "time-millis": lakeschema.Time,
	"timestamp": lakeschema.TimestampTZ, "timestamp-millis": lakeschema.TimestampTZ,
	"local-timestamp-micros": lakeschema.Timestamp, "local-timestamp-millis": lakeschema.Timestamp,
	"string": lakeschema.String, "uuid": lakeschema.UUID, "binary": lakeschema.Binary,
}

var sized = input.Pattern(`^(?:fixed\[(\d{1,9})\]|decimal(?:_bytes|_fixed)?\((\d{1,4}),\s*(\d{1,4})\)(?:\[\d+\])?)$`)

func parseInternal(text string) (*schema, error) {
	var top container
	if err := json.Unmarshal([]byte(text), &top); err != nil {
		return nil, err
	}
	return top.schema()
}

func (c *container) schema() (*schema, error) {
	if c.Type != "record" {
		return nil, errors.New("it is not a record")
	}
	t, err := c.convert(nil)
	if err != nil {
		return nil, err
	}
	// Hudi counts from 0, which in a Field means no id. A meta column has it, unless the table has none.
	shift := 1
	if slices.ContainsFunc(t.Fields, isMeta) {
		shift = 0
	}
	s := &schema{fields: slices.DeleteFunc(t.Fields, isMeta), byID: true, lastID: c.LastID + shift}
	for _, f := range lakeschema.Walk(s.fields) {
		f.ID += shift
		s.lastID = max(s.lastID, f.ID)
	}
	return s, nil
}

func (c *container) convert(path lakeschema.Path) (t lakeschema.Type, err error) {
	members := c.Fields
	switch c.Type {
	case "record":
		t.Kind = lakeschema.Struct
	case "array":
		t.Kind = lakeschema.List
		members = []internalField{{ID: cmp.Or(c.ElementID, c.OldElementID), Name: lakeschema.Element, Optional: c.ElementOptional, Type: c.Element}}
	case "map":
		t.Kind = lakeschema.Map
		members = []internalField{
			{ID: cmp.Or(c.KeyID, c.OldKeyID), Name: lakeschema.Key, Type: c.Key},
			{ID: cmp.Or(c.ValueID, c.OldValueID), Name: lakeschema.Value, Optional: c.ValueOptional, Type: c.Value},
		}
	default:
		return t, fmt.Errorf("field %s has the unknown type %q", path, c.Type)
	}
	for _, m := range members {
		f := lakeschema.Field{Name: m.Name, ID: m.ID, Null: lakeschema.Required, Doc: m.Doc, DocStated: t.Kind == lakeschema.Struct}
		if m.Optional {
			f.Null = lakeschema.Optional
		}
		if f.Type, err = m.Type.typeAt(path.Child(m.Name)); err != nil {
			return t, err
		}
		t.Fields = append(t.Fields, f)
	}
	return t, nil
}

func (t *internalType) typeAt(path lakeschema.Path) (lakeschema.Type, error) {
	switch {
	case t == nil:
		return lakeschema.Type{}, fmt.Errorf("field %s has no type", path)
	case t.primitive == "":
		return t.convert(path)
	}
	name := strings.ToLower(t.primitive)
	if kind, ok := internalKinds[name]; ok {
		return lakeschema.Primitive(kind), nil
	}
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	switch m := sized().FindStringSubmatch(name); {
	case m == nil:
		return lakeschema.Type{}, fmt.Errorf("field %s has the unknown type %q", path, t.primitive)
	case m[1] != "":
		return lakeschema.Type{Kind: lakeschema.Fixed, Length: number(m[1])}, nil
	default:
		return lakeschema.DecimalOf(number(m[2]), number(m[3])), nil
	}
}
