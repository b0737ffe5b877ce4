// Package language tells which language a schema file is in, and has that language's package read it.
// It holds the one list of languages, and follows a file's references to others.
package language

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
)

// Options say how a schema file is read.
type Options struct {
	// Table chooses among a file's tables. FILE#name does too, and wins.
	Table string
	// Dialect is that of a CREATE TABLE statement. Empty means that it is detected.
	Dialect string
	// Past fills History.Schemas, if the file is Iceberg's metadata.
	Past bool
	// Read is asked for the files that the schema refers to, and only for locations that lie at some
	// relative path from it. If it is nil, an import or a $ref to another file is an error.
	Read ReadFunc
}

const whatIsRead = "name a table, or a schema file: SQL, a data contract, Avro, Protobuf, Thrift or JSON Schema"

// Parse reads the bytes of a schema file, or of Iceberg metadata. location may end in #name.
func Parse(location string, data []byte, opts Options) (*lakeschema.Table, error) {
	file, name := Split(location)
	return parse(file, name, data, opts)
}

// Load is Parse for a file on the local disk, whatever its extension. name may be empty.
func Load(file, name string, opts Options) (*lakeschema.Table, error) {
	data, err := input.ReadDocument(file)
	if err != nil {
		return nil, err
	}
	opts.Read = ReadLocal
	return parse(file, name, data, opts)
}

// Split cuts the #name that chooses a table off the location of a schema file, which it knows by its extension.
func Split(location string) (file, name string) {
	if at := strings.LastIndexByte(location, '#'); at > 0 && kindByName(location[:at]) != "" && kindByName(location) == "" {
		return location[:at], location[at+1:]
	}
	return location, ""
}

// document is a schema file on its way to a reader.
type document struct {
	file, text string
	// data is set in place of text for a language that is not text.
	data []byte
	// root is set for JSON and YAML.
	root *input.Node
	opts Options
	// choice says which table is meant, and how to find the files that it refers to.
	choice schemafile.Options
}

// parse reads a file in any language. A name that was given with the file must be in it.
func parse(file, name string, data []byte, opts Options) (*lakeschema.Table, error) {
	opts.Table = cmp.Or(name, opts.Table)
	d := &document{file: file, data: data, opts: opts, choice: schemafile.Options{Name: name, Hint: opts.Table}}
	l, err := d.detect()
	if err != nil {
		return nil, cmp.Or(d.lookAlike(), err)
	}
	d.choice.Load = loader(opts.Read, l.places, input.MaxDocumentSize-len(data))
	t, err := l.read(d)
	if err != nil {
		return nil, cmp.Or(d.lookAlike(), err)
	}
	return t, nil
}

func problem(file, text, remedy string) error {
	return &lakeschema.InputError{Pos: lakeschema.Position{File: file}, Problem: text, Remedy: remedy}
}

// choose prefers the table with exactly this name. Otherwise either name may leave out its catalog or schema.
// These are SQL names, which may be quoted. schemafile.Options.Choose is for records, whose case can tell
// two apart; here that would pick one of two tables by accident.
func (d *document) choose(tables ...*lakeschema.Table) (*lakeschema.Table, error) {
	if len(tables) == 1 && d.choice.Name == "" {
		return tables[0], nil
	}
	file, name := d.file, d.opts.Table
	var names []string
	for _, t := range tables {
		names = append(names, t.Name)
	}
	if name == "" {
		return nil, problem(file, fmt.Sprintf("no table was chosen among %s", strings.Join(names, ", ")),
			fmt.Sprintf("name one, as in %s#%s", file, names[0]))
	}
	wanted, err := lakeschema.ParsePath(name)
	if err != nil {
		return nil, problem(file, err.Error(), "")
	}
	var exact, partial []*lakeschema.Table
	for _, t := range tables {
		path, _ := lakeschema.ParsePath(t.Name)
		shared := min(len(path), len(wanted))
		if path.Equal(wanted) {
			exact = append(exact, t)
		} else if shared > 0 && path[len(path)-shared:].Equal(wanted[len(wanted)-shared:]) {
			partial = append(partial, t)
		}
	}
	switch matches := slices.Concat(exact, partial); {
	case len(exact) == 1 || len(matches) == 1:
		return matches[0], nil
	case len(matches) == 0 && slices.Equal(names, []string{""}):
		return nil, problem(file, fmt.Sprintf("the file declares no table %s", name), "it holds one schema with no name, so leave out #"+name)
	case len(matches) == 0:
		return nil, problem(file, fmt.Sprintf("the file declares no table %s", name), input.Choices(name, names))
	default:
		return nil, &lakeschema.InputError{Pos: matches[1].Pos, Problem: fmt.Sprintf("%s could mean %s or %s", name, matches[0].Name, matches[1].Name),
			Remedy: "give the whole name, and declare each table once"}
	}
}

// only is choose for a reader that gives one table.
func (d *document) only(t *lakeschema.Table, err error) (*lakeschema.Table, error) {
	if err != nil {
		return nil, err
	}
	return d.choose(t)
}
