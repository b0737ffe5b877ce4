package datacontract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/language/contract"
	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
)

type mapper struct {
	contract.Promises
	opts schemafile.Options
	// documents has every file by its name, and others those that were loaded, in order.
	documents map[string]*input.Node
	others    []*input.Node
	loaded    map[[2]string]*input.Node
}

// field is a field's own keys, and then those of each definition that it inherits from.
type field []*input.Node

func (f field) get(key string) *input.Node {
	for _, n := range f {
		if value := n.Get(key); value != nil {
			return value
		}
	}
	return nil
}

var fieldKeys = []string{
	"$ref", "title", "description", "type", "required", "fields", "items", "keys", "values", "primary", "primaryKey", "references", "unique",
	"enum", "minLength", "maxLength", "format", "precision", "scale", "pattern", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum",
	"example", "examples", "pii", "classification", "tags", "links", "quality", "lineage", "config", "name", "domain",
}

func (m *mapper) fields(list *input.Node) (fields []lakeschema.Field) {
	for _, e := range list.Entries() {
		fields = append(fields, m.Field(e.Key.Text(), e.Key.Pos, m.field(e.Value)))
	}
	return fields
}

// field maps n, which may be absent where a container does not say what it holds.
func (m *mapper) field(n *input.Node) func(*lakeschema.Field) {
	return func(f *lakeschema.Field) {
		if n == nil {
			f.Type, f.Null = m.FreeForm("of any type"), lakeschema.Optional
			return
		}
		m.inherit(field{n}, func(source field) {
			f.Type, f.Null = m.typeOf(source, f.Pos), schemafile.Nullable(!source.get("required").Bool())
			schemafile.Describe(f, source.get("description"))
			for _, layer := range source {
				schemafile.RefuseNearMisses(layer, fieldKeys)
				m.Constraints(f.Type, layer, layer)
			}
			m.Unchecked(source.get("quality").Items()...)
		})
	}
}

// inherit calls use with the field and all the definitions behind it.
func (m *mapper) inherit(source field, use func(field)) {
	ref := source[len(source)-1].Get("$ref")
	if ref == nil {
		use(source)
	} else if target := m.follow(ref); target != nil {
		m.Expand(fmt.Sprintf("the definition at %s", target.Pos), ref.Pos, func() { m.inherit(append(source, target), use) })
	}
}

func (m *mapper) follow(ref *input.Node) *input.Node {
	location, pointer, _ := strings.Cut(ref.Text(), "#")
	root := m.documents[ref.Pos.File]
	if location != "" {
		if root = m.load(ref, strings.TrimPrefix(location, "file://")); root == nil {
			return nil
		}
	}
	target, remedy := root.Pointer(pointer)
	if target == nil || pointer != "" && pointer[0] != '/' {
		m.Fail(ref.Pos, fmt.Sprintf("the $ref %q names nothing in %s", ref.Text(), root.Pos.File), cmp.Or(remedy, "write it as in '#/definitions/order_id'"))
		return nil
	}
	return target
}

func (m *mapper) load(ref *input.Node, location string) *input.Node {
	key := [2]string{ref.Pos.File, location}
	if m.loaded[key] != nil {
		return m.loaded[key]
	}
	file, text, err := m.opts.Follow(ref.Pos, "the $ref", location)
	if err == nil && m.documents[file] == nil {
		m.documents[file], err = ref.Budget().ParseDocument(file, text)
		m.others = append(m.others, m.documents[file])
	}
	if m.Check(err); m.loaded == nil {
		m.loaded = map[[2]string]*input.Node{}
	}
	m.loaded[key] = m.documents[file]
	return m.loaded[key]
}

// kinds are the specification's types that take no parameters. Its timestamp has a time zone.
var kinds = map[string]lakeschema.Kind{
	"string": lakeschema.String, "text": lakeschema.String, "varchar": lakeschema.String, "boolean": lakeschema.Boolean,
	"int": lakeschema.Int, "integer": lakeschema.Int, "long": lakeschema.Long, "bigint": lakeschema.Long,
	"float": lakeschema.Float, "double": lakeschema.Double, "bytes": lakeschema.Binary, "variant": lakeschema.Variant,
	"timestamp": lakeschema.TimestampTZ, "timestamp_tz": lakeschema.TimestampTZ, "timestamp_ntz": lakeschema.Timestamp,
	"date": lakeschema.Date, "time": lakeschema.Time,
}

func (m *mapper) typeOf(source field, pos lakeschema.Position) lakeschema.Type {
	// A physical type for a lake's engine says more than the logical one, but not more than listed contents.
	listed := cmp.Or(source.get("fields"), source.get("items"), source.get("values")) != nil
	for _, key := range []string{"sparkType", "databricksType"} {
		if physical := source.get("config").Get(key); physical != nil {
			if t, ok := m.SQLType(physical.Text(), physical.Pos, schemafile.Zoned); ok && (!t.Nested() || !listed) {
				return t
			}
		}
	}
	spelt := source.get("type")
	name := strings.ToLower(spelt.Text())
	switch {
	case kinds[name] == lakeschema.String && source.get("enum") != nil:
		symbols := source.get("enum").Values()
		return m.EnumOf(len(symbols), func(i int) string { return symbols[i].Text() })
	case kinds[name] != "":
		return lakeschema.Primitive(kinds[name])
	case name == "number" || name == "decimal" || name == "numeric":
		return m.decimal(source)
	case name == "array":
		return m.List(pos, m.field(source.get("items")))
	case name == "map" && source.get("keys") == nil:
		return m.Map(pos, nil, m.field(source.get("values")))
	case name == "map":
		return m.Map(pos, m.field(source.get("keys")), m.field(source.get("values")))
	case name == "object" || name == "record" || name == "struct" || name == "" && source.get("fields") != nil:
		if len(source.get("fields").Entries()) == 0 {
			return m.FreeForm("an object with no declared fields")
		}
		return m.Struct(m.fields(source.get("fields")))
	case name == "json":
		return m.FreeForm("free-form JSON")
	case name == "null" || source[0].Entry("type").Value.Is(input.Null):
		m.Note(schemafile.TypeApproximated, "is always null; only Iceberg v3 has a type for that")
		return lakeschema.Primitive(lakeschema.Unknown)
	case name == "":
		m.Fail(pos, fmt.Sprintf("%s has no type", m.Path()), "add one, as in type: string")
		return lakeschema.Type{}
	}
	t, ok := m.SQLType(spelt.Text(), spelt.Pos, schemafile.Zoned)
	if !ok {
		known := append(slices.Sorted(maps.Keys(kinds)), "decimal", "array", "map", "object", "json")
		m.Fail(spelt.Pos, fmt.Sprintf("unknown type %q", spelt.Text()), input.Choices(name, known))
	}
	return t
}

// decimal has the specification's defaults: 38 digits, and none of them after the point.
func (m *mapper) decimal(source field) lakeschema.Type {
	t := lakeschema.DecimalOf(cmp.Or(source.get("precision").Int(1), 38), source.get("scale").Int(0))
	switch {
	case t.Scale > t.Precision:
		source.get("scale").Fail(fmt.Sprintf("the scale %d is above the precision %d", t.Scale, t.Precision), "the precision counts the digits on both sides of the point")
	case t.Precision > 38:
		m.Note(schemafile.TypeApproximated, "is a decimal of %d digits, and a table holds 38; it is kept as a string", t.Precision)
		return lakeschema.Primitive(lakeschema.String)
	case source.get("scale") == nil:
		m.Note(schemafile.TypeApproximated, "states no scale, so it is %s and holds no fractions", t)
	}
	return t
}
