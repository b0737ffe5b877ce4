package declared

import (
	"fmt"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

// consumersFile is a consumers file.
type consumersFile struct {
	Consumers []consumerEntry
	// OtherTables are names that the user confirms, though they look like a slip for another table's.
	OtherTables []string
}

// consumerEntry is one entry of a consumers file. With no Reads and no Writes, it may use any table.
type consumerEntry struct {
	Name, Owner   string
	Reads, Writes []tableEntry
	Streaming     bool
	// Positional is set if its writes match fields by position, so that adding one breaks it.
	Positional bool
	Pos        lakeschema.Position
}

// tableEntry is a table's name or location, and the fields of it that a consumer uses.
type tableEntry struct {
	Name   string
	Fields []fieldEntry
}

// fieldEntry is a path as it was typed. The empty path stands for any field.
type fieldEntry struct {
	Path lakeschema.Path
	Pos  lakeschema.Position
}

// parse reads the bytes of a consumers file.
func parse(file string, data []byte) (*consumersFile, error) {
	root, err := input.DecodeYAML(file, data)
	if err != nil {
		return nil, err
	}
	if root.Is(input.Null) {
		// A failed export must not pass for a table that nobody uses.
		root.Fail("the file is empty", "list the consumers, or write consumers: [] if there are none")
	}
	f, list := &consumersFile{}, root
	if !root.Is(input.List) {
		list = root.Keys("consumers", "other_tables").Get("consumers")
		f.OtherTables = root.Get("other_tables").Names()
	}
	lines := map[string]int{}
	for _, n := range list.Items() {
		c := consumer(n)
		if line, twice := lines[strings.ToLower(c.Name)]; twice {
			n.Fail(fmt.Sprintf("the consumer %q is repeated from line %d", c.Name, line), "keep one entry, with all of its tables")
		}
		lines[strings.ToLower(c.Name)] = n.Pos.Line
		f.Consumers = append(f.Consumers, c)
	}
	if err := root.Err(); err != nil {
		return nil, err
	}
	return f, nil
}

func consumer(n *input.Node) consumerEntry {
	if !n.Is(input.Map) {
		return consumerEntry{Name: n.Name(), Pos: n.Pos}
	}
	n.Keys("name", "owner", "description", "reads", "writes", "streaming", "positional").Get("description").Text()
	return consumerEntry{
		Name:       n.Need("name", "fraud-model").Name(),
		Owner:      n.Get("owner").Name(),
		Reads:      tables(n.Get("reads")),
		Writes:     tables(n.Get("writes")),
		Streaming:  n.Get("streaming").Bool(),
		Positional: n.Get("positional").Bool(),
		Pos:        n.Pos,
	}
}

// tables reads a map from table to fields, or a list of tables and such maps.
func tables(n *input.Node) (all []tableEntry) {
	switch {
	case n.Is(input.List):
		for _, item := range n.Items() {
			all = append(all, tables(item)...)
		}
	case n.Is(input.Scalar):
		all = append(all, table(n, nil))
	default:
		for _, e := range n.Entries() {
			all = append(all, table(e.Key, e.Value))
		}
	}
	return all
}

func table(name, fields *input.Node) tableEntry {
	t := tableEntry{Name: name.Name()}
	switch {
	case isLocation(t.Name):
	case t.Name == "table", t.Name == "fields", t.Name == "columns":
		name.Fail(fmt.Sprintf("%q stands where the name of a table belongs", t.Name), "write it like reads: {shop.orders: [address.zip]}")
	case strings.ContainsAny(t.Name, ",:") || strings.Contains(t.Name, "*") && t.Name != anyTable:
		// Taken as it is, such a name would match no table, and its consumer would go unseen.
		name.Fail(fmt.Sprintf("%q is not the name of one table", t.Name), "list each table, like reads: {shop.orders: [address.zip]}")
	default:
		name.Path()
	}
	for _, n := range fields.OneOrMore() {
		t.Fields = append(t.Fields, fieldEntry{Path: input.Parsed(n, parseField), Pos: n.Pos})
	}
	if len(t.Fields) == 0 {
		t.Fields = []fieldEntry{{Pos: name.Pos}}
	}
	return t
}

const anyTable = "*"

func isLocation(name string) bool {
	return strings.Contains(name, "/") || strings.Index(name, `:\`) == 1
}

var subscript = input.Pattern(`\[[^\]]*\]`)

// parseField also reads *, address.* and items[].qty.
func parseField(text string) (lakeschema.Path, error) {
	if text = strings.TrimSpace(text); text == "*" {
		return nil, nil
	}
	if !strings.ContainsAny(text, "`\"") {
		text = subscript().ReplaceAllString(text, "")
	}
	return lakeschema.ParsePath(strings.TrimSuffix(text, ".*"))
}
