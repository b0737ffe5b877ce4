package schemafile

import (
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/language/createtable"
	"lakeplan/lakeschema"
)

// synonyms are the names that warehouses have for a table's types. They take no parameters here:
// int(11) and text(100) give a width that a table has no use for. int8 is PostgreSQL's, of 8 bytes.
var synonyms = map[string]string{
	"text": "string", "str": "string", "clob": "string", "ntext": "string", "citext": "string", "bpchar": "string",
	"nchar": "string", "nvarchar": "string", "varchar2": "string", "nvarchar2": "string", "longtext": "string", "mediumtext": "string",
	"xml": "string", "uniqueidentifier": "uuid",
	"int2": "short", "int16": "short", "smallserial": "short", "int4": "int", "int32": "int", "serial": "int", "mediumint": "int",
	"int8": "long", "int64": "long", "bigserial": "long",
	"float4": "float", "float32": "float", "float8": "double", "float64": "double",
	"bytes": "binary", "bytea": "binary", "blob": "binary",
	"datetime": "timestamp_ntz", "datetime2": "timestamp_ntz", "timestamp_tz": "timestamptz", "datetimeoffset": "timestamptz",
	"string": "string", "int": "int", "integer": "int", "bigint": "long", "smallint": "short", "varbinary": "binary", "binary": "binary",
}

// leafType matches the name of a primitive within a nested type, and what ends it.
var leafType = input.Pattern("(?i)`[^`]*`|'[^']*'|\"[^\"]*\"|\\b(\\w+)((?:\\(\\d\\))?\\s*(?:[,>)]|\\snot\\s+null|\\scomment\\s))")

// Zone says whether the bare word timestamp means an instant.
type Zone int

// What a schema says of its timestamps.
const (
	ZoneUnknown Zone = iota
	Zoned
	Unzoned
)

// SQLType reads a type in the spelling of Spark, Trino, Iceberg or a common warehouse, as contracts
// hold them, for the current field at pos. It reports false for any other, and for a decimal with no precision.
func (m *Mapper) SQLType(text string, pos lakeschema.Position, zone Zone) (lakeschema.Type, bool) {
	bare := false
	respell := func(name string) string {
		lower := strings.ToLower(name)
		switch {
		case synonyms[lower] != "":
			return synonyms[lower]
		case lower == "timestamp" && zone != Unzoned:
			bare = true
			return "timestamptz"
		}
		return name
	}
	text = strings.TrimSpace(text)
	if element, isArray := strings.CutSuffix(text, "[]"); isArray && strings.Count(text, "[") < MaxDepth {
		t, ok := m.SQLType(element, pos, zone)
		list := lakeschema.ListOf(t)
		list.Fields[0].Pos = pos
		return list, ok
	}
	name, params := text, ""
	if at := strings.IndexAny(text, "(["); at > 0 {
		name, params = strings.TrimSpace(text[:at]), strings.ReplaceAll(strings.ReplaceAll(text[at:], "[", "("), "]", ")")
	}
	switch lower := strings.ToLower(name); {
	case strings.ContainsAny(name, "<") || lower == "row" || lower == "array" || lower == "map":
		text = leafType().ReplaceAllStringFunc(text, func(match string) string {
			parts := leafType().FindStringSubmatch(match)
			if strings.HasPrefix(parts[2], "(") && !strings.HasPrefix(strings.ToLower(parts[1]), "timestamp") {
				return match
			}
			return respell(parts[1]) + match[len(parts[1]):]
		})
	case lower == "json" || lower == "jsonb" || lower == "super":
		return m.FreeForm("free-form JSON"), true
	case lower == "number" || lower == "bignumeric":
		text = "decimal" + params
	case synonyms[lower] != "" && lower != "timestamp_tz": // whose precision may mean nanoseconds
		text = synonyms[lower]
	case lower == "varchar" && (strings.EqualFold(params, "(max)") || params == "(2147483647)"):
		text = "string"
	case params == "" || strings.HasSuffix(params, ")"):
		text = respell(name) + params
	}
	t, err := createtable.ParseType(text)
	if err != nil {
		return lakeschema.Type{}, false
	}
	if bare && zone == ZoneUnknown && !m.guessed {
		m.guessed = true
		m.findings = append(m.findings, lakeschema.Finding{Rule: createtable.RuleDialectGuessed, Severity: lakeschema.Info, Path: m.Path(), Pos: pos,
			Message: "the file does not say whether a bare timestamp has a time zone, so it was read as Spark does, with one (timestamptz)",
			Fix:     "Write timestamp_ntz or timestamp_ltz to leave no doubt."})
	}
	m.adopt(t.Fields, pos)
	return t, true
}

// adopt gives the fields of a type that was spelt as text their place, and holds them to the limits.
func (m *Mapper) adopt(fields []lakeschema.Field, pos lakeschema.Position) {
	for i := range fields {
		fields[i].Pos = pos
		m.Field(fields[i].Name, pos, func(*lakeschema.Field) { m.adopt(fields[i].Type.Fields, pos) })
	}
}
