package language

import (
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/format/iceberg"
	"lakeplan/internal/language/avro"
	"lakeplan/internal/language/contract"
	"lakeplan/internal/language/createtable"
	"lakeplan/internal/language/datacontract"
	"lakeplan/internal/language/dbt"
	"lakeplan/internal/language/icebergschema"
	"lakeplan/internal/language/jsonschema"
	"lakeplan/internal/language/odcs"
	"lakeplan/internal/language/protobuf"
	"lakeplan/internal/language/sparkschema"
	"lakeplan/internal/language/thrift"
	"lakeplan/lakeschema"
)

// language is one way to write a schema in a file.
type language struct {
	name string
	// extensions settle that a file is in this language. For any other file, holds decides.
	extensions       []string
	holds            func(*document) bool
	binary, contract bool
	read             func(*document) (*lakeschema.Table, error)
	// places lists where a reference may lead, as paths from the referring file's folder, nearest first.
	places func(ref string) []string
}

// Kinds of file, by extension. JSON and YAML hold many languages.
const (
	kindSQL  = "SQL"
	kindJSON = "JSON"
	kindYAML = "YAML"
)

// languages is the one list of them. The first that holds a file reads it.
var languages = []language{
	{
		name: "ODCS", contract: true,
		holds: func(d *document) bool {
			version := d.value("apiVersion")
			return d.has("kind", "schema") && (strings.HasPrefix(version, "v3.") || strings.HasPrefix(version, "v2.")) ||
				d.value("kind") == "DataContract" && version != "v1" && d.has("schema") && !d.has("spec")
		},
		read: func(d *document) (*lakeschema.Table, error) { return odcs.Read(d.root, d.choice) },
	},
	{
		name: "datacontract.yaml", contract: true,
		holds:  func(d *document) bool { return d.has("dataContractSpecification") },
		read:   func(d *document) (*lakeschema.Table, error) { return datacontract.Read(d.root, d.choice) },
		places: beside,
	},
	{
		name: "lakeplan contract", contract: true,
		holds: func(d *document) bool { return d.value("kind") == "DataContract" || d.at("/spec/schema/fields") != nil },
		read:  readContract,
	},
	{
		name:  "Iceberg JSON",
		holds: func(d *document) bool { return d.isStruct() && d.at("/schema-id", "/fields/0/id") != nil },
		read:  func(d *document) (*lakeschema.Table, error) { return d.only(icebergschema.Read(d.root)) },
	},
	{
		name: "Spark JSON",
		holds: func(d *document) bool {
			return d.value("type") == "struct" || d.isStruct() && d.at("/fields/0/nullable") != nil
		},
		read: func(d *document) (*lakeschema.Table, error) { return d.only(sparkschema.Read(d.root)) },
	},
	{
		name: "Avro", extensions: []string{".avsc", ".avpr"},
		holds: func(d *document) bool {
			return d.value("type") == "record" || d.has("protocol") && d.has("types") || d.at("/0/type") != nil && d.at("/0/fields", "/0/symbols", "/0/size") != nil
		},
		read: func(d *document) (*lakeschema.Table, error) {
			if d.root != nil {
				return avro.Read(d.root, d.choice)
			}
			return avro.Parse(d.file, d.text, d.choice)
		},
		places: avroFiles,
	},
	{
		name: "JSON Schema",
		holds: func(d *document) bool {
			return strings.Contains(d.value("$schema"), "json-schema.org") || d.value("type") == "object" || d.value("type") == "array" ||
				d.has("properties", "$defs", "definitions", "$ref", "allOf", "anyOf", "oneOf") && !d.has("spec") && !d.isDbt() || d.at("/components/schemas") != nil
		},
		read:   func(d *document) (*lakeschema.Table, error) { return jsonschema.Read(d.root, d.choice) },
		places: beside,
	},
	{
		name:  "dbt",
		holds: (*document).isDbt,
		read:  func(d *document) (*lakeschema.Table, error) { return dbt.Read(d.root, d.choice) },
	},
	{
		name: "Protobuf", extensions: []string{".proto"},
		holds:  func(d *document) bool { return d.root == nil && protoStatement().MatchString(d.text) },
		read:   func(d *document) (*lakeschema.Table, error) { return protobuf.Parse(d.file, d.text, d.choice) },
		places: besideOrAbove,
	},
	{
		name: "Protobuf descriptors", extensions: []string{".desc", ".binpb", ".protoset"}, binary: true,
		read: func(d *document) (*lakeschema.Table, error) {
			return protobuf.ParseDescriptors(d.file, d.data, d.choice)
		},
	},
	{
		name: "Thrift", extensions: []string{".thrift"},
		holds:  func(d *document) bool { return d.root == nil && thriftStruct().MatchString(d.text) },
		read:   func(d *document) (*lakeschema.Table, error) { return thrift.Parse(d.file, d.text, d.choice) },
		places: besideOrAbove,
	},
	{
		name: kindSQL, extensions: []string{".sql", ".ddl", ".hql"},
		holds: func(d *document) bool { return d.root == nil && createtable.Find(d.text) >= 0 },
		read: func(d *document) (*lakeschema.Table, error) {
			tables, err := createtable.Parse(d.file, d.text, d.opts.Dialect)
			if err != nil {
				return nil, err
			}
			return d.choose(tables...)
		},
	},
}

var (
	// anyYAML takes what is in no language for a contract, whose errors say what is missing.
	anyYAML         = language{read: readContract}
	icebergMetadata = language{read: func(d *document) (*lakeschema.Table, error) {
		return iceberg.Parse(d.file, []byte(d.text), d.opts.Past)
	}}
)

func readContract(d *document) (*lakeschema.Table, error) { return d.only(contract.Read(d.root)) }

func languageNamed(name string) *language {
	if i := slices.IndexFunc(languages, func(l language) bool { return l.name == name }); i >= 0 {
		return &languages[i]
	}
	return nil
}

// kindByName returns the name of a language, kindJSON, kindYAML or "".
func kindByName(file string) string {
	ext := strings.ToLower(filepath.Ext(file))
	switch ext {
	case ".json":
		return kindJSON
	case ".yaml", ".yml":
		return kindYAML
	}
	for i := range languages {
		if slices.Contains(languages[i].extensions, ext) {
			return languages[i].name
		}
	}
	return ""
}
