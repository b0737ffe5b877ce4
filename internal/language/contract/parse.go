// Package contract reads and writes lakeplan's data contracts: a schema in YAML, with its producer,
// consumers, promises and intents. Read checks the form. Whether a contract is complete, and its
// version right, is for `lakeplan check` to judge.
package contract

import (
	"fmt"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/intents"
	"lakeplan/internal/known"
	"lakeplan/lakeschema"
)

// Read reads a contract. The table's Contract is never nil.
func Read(root *input.Node) (t *lakeschema.Table, err error) {
	root.Keys("apiVersion", "kind", "metadata", "spec")
	root.Get("apiVersion").OneOf("v1")
	root.Get("kind").OneOf("DataContract")
	metadata := root.Get("metadata").Keys("id", "name", "version", "description", "changelog", "status", "deprecation")
	spec := root.Need("spec", "{schema: {fields: [...]}}").Keys("producer", "owner", "consumers", "format", "schema", "sla", "quality", "intents")
	schema := spec.Need("schema", "{fields: [...]}").Keys("fields", "partition")

	metadata.Get("description").Text()
	c := &lakeschema.Contract{
		ID:          metadata.Get("id").Name(),
		Version:     metadata.Get("version").Name(),
		Changelog:   changelog(metadata.Get("changelog")),
		Status:      lakeschema.Status(metadata.Get("status").OneOf("active", "deprecated", "archived")),
		Deprecation: deprecation(metadata.Get("deprecation")),
		Producer:    strings.TrimSpace(spec.Get("producer").Text()),
		Owner:       strings.TrimSpace(spec.Get("owner").Text()),
		Consumers:   consumers(spec.Get("consumers")),
		SLA:         sla(spec.Get("sla")),
		Quality:     quality(spec.Get("quality")),
		Keys:        map[string]lakeschema.Position{},
	}
	t = &lakeschema.Table{
		Name:     metadata.Get("name").Name(),
		Format:   spec.Get("format").OneOf(known.FormatNames()...),
		Fields:   fields(schema.Need("fields", "[{name: id, type: long}]")),
		Pos:      lakeschema.Position{File: root.Pos.File, Line: root.Pos.Line},
		Contract: c,
	}
	metadata.Get("name").Path()
	t.Partition, t.PartitionStated = partition(schema.Get("partition"), t.Fields)
	if c.ID == "" {
		c.ID = t.Name
	}
	if c.Status == "" {
		c.Status = lakeschema.Active
	}
	if c.Status == lakeschema.Active && c.Deprecation != (lakeschema.Deprecation{}) {
		metadata.Entry("deprecation").Key.Fail("an active contract has a deprecation", "add status: deprecated, or remove it")
	}
	if err := root.Err(); err != nil {
		return nil, err
	}
	if c.Intents, err = intents.FromNode(spec.Get("intents")); err != nil {
		return nil, err
	}
	recordKeys(c.Keys, "", root)
	return t, nil
}

func recordKeys(keys map[string]lakeschema.Position, prefix string, n *input.Node) {
	if !n.Is(input.Map) {
		return
	}
	for _, e := range n.Entries() {
		keys[prefix+e.Key.Text()] = e.Key.Pos
		recordKeys(keys, prefix+e.Key.Text()+".", e.Value)
	}
}

// changelog turns a list of entries, or a map from version to entry, into the lines of the text form.
func changelog(n *input.Node) string {
	var lines []string
	switch {
	case n.Is(input.List):
		for _, item := range n.Items() {
			switch {
			case !item.Is(input.Map):
				lines = append(lines, "- "+item.Text())
			case item.Get("version") != nil:
				var rest []string
				for _, e := range item.Entries() {
					if e.Key.Text() != "version" {
						rest = append(rest, sentences(e.Value)...)
					}
				}
				lines = append(lines, "- "+item.Get("version").Text()+": "+strings.Join(rest, "; "))
			default:
				lines = append(lines, changelog(item))
			}
		}
	case n.Is(input.Map):
		for _, e := range n.Entries() {
			lines = append(lines, "- "+e.Key.Text()+": "+strings.Join(sentences(e.Value), "; "))
		}
	default:
		return n.Text()
	}
	return strings.Join(lines, "\n")
}

// sentences reads a text, or a list of them.
func sentences(n *input.Node) (texts []string) {
	items := []*input.Node{n}
	if !n.Is(input.Scalar) {
		items = n.Items()
	}
	for _, item := range items {
		texts = append(texts, strings.TrimSpace(item.Text()))
	}
	return texts
}

func deprecation(n *input.Node) lakeschema.Deprecation {
	n.Keys("since", "reason", "replacement")
	return lakeschema.Deprecation{Since: n.Get("since").Date(), Reason: n.Get("reason").Text(), Replacement: n.Get("replacement").Text()}
}

func consumers(list *input.Node) []lakeschema.Consumer {
	var all []lakeschema.Consumer
	seen := map[string]int{}
	for _, n := range list.OneOrMore() {
		c := lakeschema.Consumer{Pos: n.Pos}
		if n.Is(input.Map) {
			n.Keys("name", "owner", "reads", "streaming")
			c.Name, c.Owner = n.Need("name", "fraud-model").Name(), n.Get("owner").Name()
			c.Streaming, c.Reads = n.Get("streaming").Bool(), reads(n.Get("reads"))
		} else {
			c.Name = n.Name()
		}
		if line, twice := seen[strings.ToLower(c.Name)]; twice {
			n.Fail(fmt.Sprintf("the consumer %q is repeated from line %d", c.Name, line), "keep one entry")
		}
		seen[strings.ToLower(c.Name)] = n.Pos.Line
		all = append(all, c)
	}
	return all
}

// reads returns nil for "*" alone. Among other paths, "*" is the empty path.
func reads(list *input.Node) []lakeschema.Path {
	var paths []lakeschema.Path
	for _, n := range list.OneOrMore() {
		if n.Name() == "*" {
			paths = append(paths, nil)
		} else {
			paths = append(paths, n.Path())
		}
	}
	if len(paths) == 1 && paths[0] == nil {
		return nil
	}
	return paths
}
