package language

import (
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/input"
	"lakeplan/internal/language/createtable"
)

// IsSchemaName reports whether a file has an extension that schema files have.
func IsSchemaName(file string) bool { return kindByName(file) != "" }

// Identify names the language of a schema file, such as "Avro", or returns "" if it is in none, and
// says whether that is one for contracts. The file may still have faults.
func Identify(file string, data []byte) (name string, isContract bool) {
	d := &document{file: file, data: data}
	l, err := d.detect()
	if err == nil && l.name == kindSQL { // most SQL is queries
		_, err = createtable.Parse(file, d.text, "")
	}
	if err != nil {
		return "", false
	}
	return l.name, l.contract
}

// IsSQLName reports whether a file's extension settles that it is SQL.
func IsSQLName(file string) bool { return kindByName(file) == kindSQL }

// MayRefer reports whether a schema file could refer to others. If not, its bytes alone decide what it means.
func MayRefer(file string, data []byte) bool {
	kind := kindByName(file)
	if l := languageNamed(kind); l != nil {
		return l.places != nil
	}
	// YAML refers to others only by $ref, or as Avro. An escape may spell either.
	text := input.Head(data)
	return kind != kindYAML || slices.ContainsFunc([]string{"$", "record", "protocol", `\x`, `\u`, `\U`}, func(word string) bool { return strings.Contains(text, word) })
}

// detect goes by a file's extension, and else by its text.
func (d *document) detect() (l *language, err error) {
	if len(d.data) > input.MaxDocumentSize && !iceberg.IsMetadata(d.data) {
		return nil, input.TooLarge(d.file, input.MaxDocumentSize)
	}
	kind := kindByName(d.file)
	if l = languageNamed(kind); l != nil && l.binary {
		return l, nil
	}
	if d.text, err = input.Decode(d.file, d.data); err != nil {
		return nil, err
	}
	isJSON := kind != kindYAML && input.LooksLikeJSON(d.text) && !printedRow().MatchString(d.text)
	switch {
	case strings.TrimSpace(d.text) == "":
		return nil, problem(d.file, "the file is empty", whatIsRead)
	case l != nil:
		return l, nil
	case isJSON && (iceberg.IsMetadataFile(filepath.Base(d.file)) || iceberg.IsMetadata([]byte(d.text))):
		return &icebergMetadata, nil
	case isJSON:
		// YAML on one line begins as JSON does.
		if d.root, err = input.ParseJSON(d.file, d.text); err != nil && kind == "" && yamlKey().MatchString(d.text) {
			d.root, err = input.ParseYAML(d.file, d.text)
		}
	case kind == kindYAML, yamlKey().MatchString(d.text) && !startsLine(d.text):
		d.root, err = input.ParseYAML(d.file, d.text)
	}
	if err != nil {
		return nil, err
	}
	for i := range languages {
		if l = &languages[i]; l.holds != nil && l.holds(d) {
			return l, nil
		}
	}
	switch {
	case isJSON:
		return nil, problem(d.file, "this JSON is not a kind of schema that lakeplan reads", whatIsRead)
	case d.root != nil:
		return &anyYAML, nil
	case kind == kindJSON:
		_, err = input.ParseJSON(d.file, d.text)
	}
	if err != nil {
		return nil, err
	}
	return nil, problem(d.file, "this is not a kind of schema that lakeplan reads", whatIsRead)
}

// lookAlike explains a file that failed because it is a near relation of a schema, or else returns nil.
func (d *document) lookAlike() error {
	switch {
	case registryAnswer().MatchString(d.text):
		return problem(d.file, "this is a registry's answer, which holds its schema as text", "save only that, as jq -r .schema does, or read it as registry:NAME/SUBJECT")
	case strings.EqualFold(filepath.Ext(d.file), ".avdl"):
		return problem(d.file, "Avro IDL is not read", "turn it into JSON with avro-tools idl")
	}
	return nil
}

// at returns the first value that one of the JSON pointers names.
func (d *document) at(pointers ...string) *input.Node {
	for _, pointer := range pointers {
		if n := d.root.Find(pointer); n != nil {
			return n
		}
	}
	return nil
}

// has reports whether the file has one of these keys at its top.
func (d *document) has(keys ...string) bool {
	return d.root.Is(input.Map) && slices.ContainsFunc(keys, func(key string) bool { return d.root.Entry(key).Key != nil })
}

func (d *document) value(key string) string {
	if d.has(key) && d.root.Get(key).Is(input.Scalar) {
		return d.root.Get(key).Text()
	}
	return ""
}

// isStruct leaves a type that is missing or misspelt to the reader.
func (d *document) isStruct() bool { return d.has("fields") && d.value("type") != "record" }

// isDbt holds also beside a key such as definitions, under which dbt's users keep YAML anchors.
func (d *document) isDbt() bool {
	return d.at("/models/0/name", "/sources/0/tables", "/seeds/0/name", "/snapshots/0/name") != nil
}

var (
	yamlKey        = input.Pattern(`(?m)(^|[{,]\s*)["']?(apiVersion|kind)["']?\s*:|^(dataContractSpecification|\$schema|properties|models|sources|seeds|snapshots|spec):`)
	printedRow     = input.Pattern(`^\s*\[(Row\(|CREATE )`)
	protoStatement = input.Pattern(`(?m)^\s*((syntax|edition)\s*=\s*["']|message\s+\w+\s*\{)`)
	registryAnswer = input.Pattern(`^\s*\{(\s*"(subject|version|id|guid|schemaType)"\s*:[^,]*,)*\s*"schema"\s*:\s*"`)
	thriftStruct   = input.Pattern(`(?m)^\s*(struct|union|exception)\s+\w+\s*\{`)
)

// startsLine reports whether CREATE TABLE starts a line, which in a contract it can do only by accident.
func startsLine(text string) bool {
	at := createtable.Find(text)
	return at == 0 || at > 0 && text[at-1] == '\n'
}
