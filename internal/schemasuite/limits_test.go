package schemasuite

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/language"
	"lakeplan/lakeschema/source"
)

// chain writes n definitions from a template, in which %[1]d is a definition's number and %[2]d the next.
func chain(n int, template, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(template, i, i+1)
	}
	return strings.Join(parts, separator)
}

// Written out, most of these would have 2^60 fields, so a reader with no limit would never return.
func TestSchemasThatExpandWithoutMeasureAreRefused(t *testing.T) {
	const wide, deep = "expands to more than 100000 fields", "nested more than 100 deep"
	definitions := func(n int, template, last string) string {
		return `{"$ref": "#/$defs/T0", "$defs": {` + chain(n, `"T%[1]d": `+template, ",\n") + fmt.Sprintf(`, "T%d": %s}}`, n, last)
	}
	const next, leaf = `{"$ref": "#/$defs/T%[2]d"}`, `{"properties": {"x": {"type": "string"}}}`
	for _, c := range []struct{ file, text, want string }{
		{"a.avsc#T0", "[" + chain(60, `{"type": "record", "name": "T%d", "fields": [{"name": "a", "type": "T%d"}, {"name": "b", "type": "T%[2]d"}]}`, ",\n") +
			`, {"type": "fixed", "name": "T60", "size": 1}]`, wide},
		{"a.avsc#T0", "[" + chain(150, `{"type": "record", "name": "T%d", "fields": [{"name": "a", "type": "T%d"}]}`, ",\n") + `, {"type": "fixed", "name": "T150", "size": 1}]`, deep},
		{"a.avsc#T0", "[" + chain(12, `{"type": "record", "name": "T%d", "fields": [{"name": "a", "type": "T%d"}, {"name": "b", "type": "T%[2]d"}]}`, ",\n") +
			`, {"type": "record", "name": "T12", "fields": [{"name": "x", "type": "int", "doc": "` + strings.Repeat("x", 1<<16) + `"}]}]`, "more than 128 MiB of names, comments"},
		{"a.yaml", "dataContractSpecification: 1.2.0\nmodels: {m: {fields: {" + chain(101, "c%[1]d: {$ref: '#/definitions/T'}", ", ") + "}}}\n" +
			"definitions: {T: {type: 'struct<" + chain(1000, "f%[1]d: int", ", ") + ">'}}", wide},
		{"a.avsc", strings.Repeat("[", 100_000), "nested more than 500 deep"},
		{"a.proto", `syntax = "proto3";` + chain(60, "message T%d { T%d a = 1; T%[2]d b = 2; }", "\n") + "message T60 { int32 x = 1; }", wide},
		{"a.proto", `syntax = "proto3";` + strings.Repeat("message T {", 200) + strings.Repeat("}", 200), "nesting depth"},
		{"a.proto", strings.Repeat("message T {", 2000), "nested more than 500 deep"},
		{"a.proto", "message T {" + chain(25_001, "optional int32 f%d = %d;", "\n"), "more than 25000 members"},
		{"a.proto", strings.Repeat("//\n", 1_000_001), "more than 1000000 tokens"},
		{"a.thrift", "const list<i8> a = [" + strings.Repeat("1,", 500_000), "more than 1000000 tokens"},
		{"a.thrift", chain(60, "struct T%d { 1: T%d a, 2: T%[2]d b }", "\n") + "struct T60 { 1: i32 x }", wide},
		{"a.thrift", "struct A { 1: T0 a }" + chain(60, "typedef map<T%[2]d, T%[2]d> T%[1]d", "\n") + " typedef i32 T60", wide},
		{"a.thrift", "struct A { 1: T0 a }" + chain(1000, "typedef T%[2]d T%[1]d", "\n"), "behind more than 200 other types"},
		{"a.thrift", "struct A { 1: " + strings.Repeat("list<", 100_000), deep},
		{"a.json", definitions(60, `{"properties": {"a": `+next+`, "b": `+next+`}}`, leaf), wide},
		{"a.json", definitions(150, `{"properties": {"a": `+next+`}}`, leaf), deep},
		{"a.json", definitions(12_000, next, leaf), "too many combinations"},
		{"a.yaml", "dataContractSpecification: 1.2.0\nmodels: {m: {fields: {a: {$ref: '#/definitions/T0'}}}}\ndefinitions:\n" +
			chain(60, "  T%d: {fields: {a: {$ref: '#/definitions/T%d'}, b: {$ref: '#/definitions/T%[2]d'}}}", "\n") + "\n  T60: {type: int}", wide},
		{"a.yaml", "kind: DataContract\napiVersion: v3.1.0\nschema:\n- &t0 {name: a, logicalType: string}\n" +
			chain(60, "- &t%[2]d {name: a, properties: [*t%[1]d, *t%[1]d]}", "\n"), "aliases expand to more than"},
	} {
		_, err := source.Parse(c.file, []byte(c.text), source.Options{})
		require.ErrorContains(t, err, c.want, "%.200s", c.text)
		require.Regexp(t, `^a\.\w+:\d+:\d+: `, err.Error())
	}

	// Work that is shared is done once, so these are small.
	for _, keyword := range []string{"allOf", "anyOf"} {
		table, err := source.Parse("a.json", []byte(definitions(60, `{"`+keyword+`": [`+next+`, `+next+`]}`, leaf)), source.Options{})
		require.NoError(t, err)
		require.Len(t, table.Fields, 1)
	}
}

// Code lists are often written as one alternative for each code.
func TestManyAlternativesAreWithinTheLimits(t *testing.T) {
	table, err := source.Parse("a.json", []byte(`{"properties": {"code": {"oneOf": [`+chain(10_000, `{"const": "c%[1]d"}`, ",")+`]}}}`), source.Options{})
	require.NoError(t, err)
	require.Contains(t, table.Findings[0].Message, "c0, c1, c2, c3, c4 and 9995 more")
}

func TestReferredFilesShareTheLimitOnEntries(t *testing.T) {
	full := "type: string\n" + strings.Repeat("#", 250_000)
	for file, text := range map[string]string{
		"a.json": `{"properties": {"a": {"$ref": "b.yaml"}, "b": {"$ref": "c.yaml"}}}`,
		"a.yaml": "dataContractSpecification: 1.2.0\nmodels: {m: {fields: {a: {$ref: b.yaml}, b: {$ref: c.yaml}}}}",
	} {
		_, err := language.Parse(file, []byte(text), language.Options{Read: func(string) ([]byte, error) { return []byte(full), nil }})
		require.ErrorContains(t, err, "c.yaml: with the other files of its schema, it passes the limit", file)
	}
}

func TestDescriptorsAreBounded(t *testing.T) {
	// One file of 2,000,002 bytes, which are empty messages.
	data := append([]byte{0x0a, 0x82, 0x89, 0x7a}, strings.Repeat("\x22\x00", 1_000_001)...)
	_, err := language.Parse("a.desc", data, language.Options{})
	require.ErrorContains(t, err, "a.desc: the descriptors hold more than 1000000 names and definitions")
}

func TestReferencesAreBounded(t *testing.T) {
	const include = `include "more/a.thrift"`
	for text, reads := range map[string]int{include: 1001, include + strings.Repeat(" ", 1<<20): 32} {
		asked := 0
		_, err := language.Parse("a.thrift", []byte(include), language.Options{Read: func(string) ([]byte, error) {
			asked++
			return []byte(text), nil
		}})
		require.ErrorContains(t, err, "the schema reaches more than 1000 files or 32 MiB")
		require.Equal(t, reads, asked)
	}
}
