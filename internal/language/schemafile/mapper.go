// Package schemafile is what the readers of other systems' schemas share: the limits on expansion,
// the findings about types that a table lacks, and the way to the files that a schema refers to.
package schemafile

import (
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/clash"
	"lakeplan/lakeschema"
)

// A type that is used twice is written out twice, so a short file can describe an astronomical table.
const (
	// MaxFields is the most fields, at all depths, that one schema may expand to.
	MaxFields = 100_000
	// MaxDepth is the deepest that a field may lie.
	MaxDepth = 100
	// MaxTokens is the most words and signs in a schema of Protobuf or Thrift, with all that it imports.
	MaxTokens = 1_000_000
	// maxText is the most bytes that the fields' paths, comments, defaults and findings may come to.
	maxText = 128 << 20
)

// Mapper follows a reader down a schema as that builds a table's fields. It knows the path, keeps
// the findings and the first error, and enforces the limits. The zero value is ready.
type Mapper struct {
	path     lakeschema.Path
	places   []lakeschema.Position
	open     []string
	fields   int
	text     int
	findings []lakeschema.Finding
	// guessed is set once a finding has said how a bare timestamp is read.
	guessed bool
	err     error
}

// Field returns the field of this name beneath the current one, as fill completes it. After an
// error, fill is not called.
func (m *Mapper) Field(name string, pos lakeschema.Position, fill func(*lakeschema.Field)) lakeschema.Field {
	f := lakeschema.Field{Name: name, Pos: pos}
	m.path, m.places = append(m.path, name), append(m.places, pos)
	if m.fields++; m.fields > MaxFields {
		m.Fail(m.places[0], fmt.Sprintf("the schema expands to more than %d fields, at %s", MaxFields, m.path[:1]),
			"a type is written out wherever it is used, so use fewer nested ones, or choose a smaller record with FILE#name")
	} else if len(m.path) > MaxDepth {
		m.Fail(pos, fmt.Sprintf("%s is nested more than %d deep", m.path[:1], MaxDepth), "flatten it")
	}
	if m.err == nil {
		fill(&f)
		m.spend(m.path...)
		m.spend(f.Aliases...)
		m.spend(f.Doc, f.Default)
	}
	m.path, m.places = m.path[:len(m.path)-1], m.places[:len(m.places)-1]
	return f
}

// spend counts texts that the current field holds a copy of.
func (m *Mapper) spend(texts ...string) {
	for _, text := range texts {
		m.text += len(text)
	}
	if m.text > maxText && len(m.path) > 0 {
		m.Fail(m.places[0], fmt.Sprintf("the schema expands to more than %d MiB of names, comments and defaults", maxText>>20),
			"a type is written out wherever it is used, so shorten the texts of those that are used most")
	}
}

// Expand calls expand to write out the named type, unless that is being written out already.
func (m *Mapper) Expand(name string, pos lakeschema.Position, expand func()) {
	if slices.Contains(m.open, name) {
		m.Recursive(name, pos)
	} else if len(m.open) > 2*MaxDepth {
		m.Fail(pos, fmt.Sprintf("%s lies behind more than %d other types", name, 2*MaxDepth), "flatten them")
	}
	if m.err == nil {
		m.open = append(m.open, name)
		expand()
		m.open = m.open[:len(m.open)-1]
	}
}

// Recursive records that the type used at pos contains itself.
func (m *Mapper) Recursive(name string, pos lakeschema.Position) {
	where := ""
	if len(m.path) > 0 {
		where = ", at " + m.path.String()
	}
	m.Fail(pos, fmt.Sprintf("%s is recursive: it contains itself%s", name, where),
		"a table's type has a fixed depth, so write out the levels that you need, or keep that field as a string of JSON")
}

// Path returns the path of the current field.
func (m *Mapper) Path() lakeschema.Path { return append(lakeschema.Path{}, m.path...) }

// Fail records an error, unless there is one already.
func (m *Mapper) Fail(pos lakeschema.Position, problem, remedy string) {
	m.Check(&lakeschema.InputError{Pos: pos, Problem: problem, Remedy: remedy})
}

// Check records err, unless there is an error already.
func (m *Mapper) Check(err error) {
	if m.err == nil {
		m.err = err
	}
}

// Err returns the first error.
func (m *Mapper) Err() error { return m.err }

// Note records a finding about the current field. The message continues a sentence that starts
// with the field's path.
func (m *Mapper) Note(rule lakeschema.Rule, format string, args ...any) {
	if len(m.path) == 0 {
		m.NoteAt(rule, lakeschema.Position{}, "the schema "+format, args...)
		return
	}
	m.NoteAt(rule, m.places[len(m.places)-1], "%s "+format, append([]any{m.path}, args...)...)
}

// NoteAt records a finding with a whole message.
func (m *Mapper) NoteAt(rule lakeschema.Rule, pos lakeschema.Position, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	m.spend(message)
	m.findings = append(m.findings, lakeschema.Finding{Rule: rule.ID, Severity: rule.Severity, Path: m.Path(), Pos: pos, Message: message, Fix: rule.Remedy})
}

// Enum returns the type of an enumeration, with its finding.
func (m *Mapper) Enum(symbols []string) lakeschema.Type {
	return m.EnumOf(len(symbols), func(i int) string { return symbols[i] })
}

// EnumOf is Enum for symbols that are not at hand as a list. It asks only for the first few.
func (m *Mapper) EnumOf(count int, symbol func(i int) string) lakeschema.Type {
	first := make([]string, min(count, 5))
	for i := range first {
		first[i] = symbol(i)
	}
	shown := strings.Join(first, ", ")
	if count > len(first) {
		shown += fmt.Sprintf(" and %d more", count-len(first))
	}
	m.Note(EnumAsString, "is an enum (%s), kept as a string", shown)
	return lakeschema.Primitive(lakeschema.String)
}

// FreeForm returns the type of a value that has no fixed shape, with its finding.
func (m *Mapper) FreeForm(what string) lakeschema.Type {
	m.Note(FreeFormAsString, "is %s, kept as a string of JSON", what)
	return lakeschema.Primitive(lakeschema.String)
}

// Struct returns a struct of these fields. Parquet cannot store one that has none, so that becomes
// a boolean, which says that the value is there.
func (m *Mapper) Struct(fields []lakeschema.Field) lakeschema.Type {
	if len(fields) == 0 && len(m.path) > 0 {
		m.Note(TypeApproximated, "is a record with no fields, which Parquet cannot store; it is kept as a boolean that is true where the record is present")
		return lakeschema.Primitive(lakeschema.Boolean)
	}
	return lakeschema.StructOf(fields...)
}

// List returns a list whose element fill completes.
func (m *Mapper) List(pos lakeschema.Position, fill func(*lakeschema.Field)) lakeschema.Type {
	return lakeschema.Type{Kind: lakeschema.List, Fields: []lakeschema.Field{m.Field(lakeschema.Element, pos, fill)}}
}

// Map returns a map whose key and value the functions complete. A nil key means a string.
func (m *Mapper) Map(pos lakeschema.Position, key, value func(*lakeschema.Field)) lakeschema.Type {
	if key == nil {
		key = func(f *lakeschema.Field) { f.Type = lakeschema.Primitive(lakeschema.String) }
	}
	fields := []lakeschema.Field{m.Field(lakeschema.Key, pos, key), m.Field(lakeschema.Value, pos, value)}
	fields[0].Null = lakeschema.Required
	return lakeschema.Type{Kind: lakeschema.Map, Fields: fields}
}

// Unsigned returns the signed type that holds an unsigned integer of so many bits, with its finding.
func (m *Mapper) Unsigned(bits int) lakeschema.Type {
	t := lakeschema.DecimalOf(20, 0)
	if bits < 64 {
		t = lakeschema.Primitive(map[int]lakeschema.Kind{8: lakeschema.Short, 16: lakeschema.Int, 32: lakeschema.Long}[bits])
	}
	m.Note(UnsignedWidened, "is an unsigned %d-bit integer, kept as %s", bits, t)
	return t
}

// Finish gives t the findings, or returns the first error.
func (m *Mapper) Finish(t *lakeschema.Table) (*lakeschema.Table, error) {
	if len(t.Fields) == 0 {
		m.Fail(t.Pos, "the schema has no fields", "a table needs a column, so add one, or choose another record with FILE#name")
	}
	m.refuseTwins(t.Fields)
	if m.err != nil {
		return nil, m.err
	}
	t.Findings = append(m.findings, clash.ByCase(t.Fields, t.Pos)...)
	for i := range t.Findings {
		if t.Findings[i].Pos.File == "" {
			t.Findings[i].Pos = t.Pos
		}
	}
	return t, nil
}

func (m *Mapper) refuseTwins(fields []lakeschema.Field) {
	seen := make(map[string]int, len(fields))
	for i := range fields {
		f := &fields[i]
		if line, twice := seen[f.Name]; twice {
			m.Fail(f.Pos, fmt.Sprintf("the field %q is repeated from line %d", f.Name, line), "rename or remove one")
		}
		if seen[f.Name] = f.Pos.Line; f.Type.Nested() {
			m.refuseTwins(f.Type.Fields)
		}
	}
}
