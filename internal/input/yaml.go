package input

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"lakeplan/lakeschema"
)

// DecodeYAML is ParseYAML for a file's bytes, in any encoding that Decode reads.
func DecodeYAML(file string, data []byte) (*Node, error) {
	if len(data) > MaxDocumentSize {
		return nil, TooLarge(file, MaxDocumentSize)
	}
	text, err := Decode(file, data)
	if err != nil {
		return nil, err
	}
	return ParseYAML(file, text)
}

// ParseYAML reads text, which is one YAML or JSON document. Aliases and merge keys are resolved, and
// a repeated key is an error. An empty document is a Null node.
func ParseYAML(file, text string) (*Node, error) { return new(Budget).parseYAML(file, text) }

var (
	hardIndent = Pattern(`(?m)^(?:- *| )*\x{a0}`)
	// The library also ends a line at the other characters.
	tagDirective = Pattern(`(?:^\x{feff}?|[\n\r\x{85}\x{2028}\x{2029}]\x{feff}?)%TAG[ \t]`)
)

// admit refuses a text that the library would misread, or would take too much memory for.
func (b *Budget) admit(file, text string) error {
	if len(text) > MaxDocumentSize {
		return TooLarge(file, MaxDocumentSize)
	}
	// The library keeps a record of each comment too.
	const signs = ",:-?[{#"
	entries := CountSigns(text, signs)
	if entries > maxYAMLEntries {
		return TooManyEntries(file, signs, maxYAMLEntries)
	}
	if b.values += entries * (maxJSONValues / maxYAMLEntries); b.values > maxJSONValues {
		return overspent(file)
	}
	// YAML takes such a space for the start of a key, and would so move the line to another parent.
	if strings.Contains(text, "\u00a0") {
		if at := hardIndent().FindStringIndex(text); at != nil {
			return &lakeschema.InputError{Pos: Position(file, text, at[1]-len("\u00a0")), Problem: "a no-break space indents this line", Remedy: retypeSpace}
		}
	}
	// The directive's prefix, of any length, is copied to each value that has the tag.
	if strings.Contains(text, "%TAG") {
		if at := tagDirective().FindStringIndex(text); at != nil {
			return &lakeschema.InputError{Pos: Position(file, text, at[1]-len("%TAG ")), Problem: "the YAML directive %TAG is not supported", Remedy: "remove it, and the tags that use it"}
		}
	}
	return nil
}

func (b *Budget) parseYAML(file, text string) (*Node, error) {
	if err := b.admit(file, text); err != nil {
		return nil, err
	}
	return (&builder{Budget: b, file: file, text: text, doc: &document{budget: b}, open: map[*yaml.Node]bool{}}).root()
}

// builder turns the library's nodes into ours.
type builder struct {
	*Budget
	file, text string
	// lines indexes the text, from the first time that folded needs it.
	lines []string
	doc   *document
	open  map[*yaml.Node]bool // anchors being copied
}

func (b *builder) root() (*Node, error) {
	root := &Node{Pos: lakeschema.Position{File: b.file}, label: "the file", doc: b.doc}
	for decoder := yaml.NewDecoder(strings.NewReader(b.text)); ; {
		var parsed yaml.Node
		if err := decoder.Decode(&parsed); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, yamlError(b.file, b.text, err)
		}
		node := b.build(parsed.Content[0], "the file", 0)
		if node.Kind != Null && root.Kind != Null {
			node.Fail("a second YAML document starts here", "keep one document to a file")
		}
		if err := node.Err(); err != nil {
			return nil, err
		}
		if node.Kind != Null {
			root = node
		}
	}
}

func (b *builder) build(y *yaml.Node, label string, depth int) *Node {
	n := &Node{
		Pos:   lakeschema.Position{File: b.file, Line: y.Line, Column: y.Column},
		label: label, doc: b.doc, flow: y.Style&yaml.FlowStyle != 0,
		block: y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0,
	}
	if len(b.open) > 0 {
		b.aliased++
		b.aliasedBytes += len(y.Value)
	}
	switch {
	case b.doc.err != nil:
	case depth > maxDepth:
		n.Fail(tooDeep, "flatten them")
	case b.aliased > maxAliased:
		n.Fail(fmt.Sprintf("aliases expand to more than %d values", maxAliased), "write the values out")
	case b.aliasedBytes > maxAliasedSize:
		n.Fail(fmt.Sprintf("aliases expand to more than %d MiB", maxAliasedSize>>20), "write the values out")
	case y.Kind == yaml.AliasNode && b.open[y.Alias]:
		n.Fail(fmt.Sprintf("the alias *%s contains itself", y.Value), "write the value out")
	case y.Kind == yaml.AliasNode:
		b.open[y.Alias] = true
		defer delete(b.open, y.Alias)
		return b.build(y.Alias, label, depth+1)
	case y.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(y.Tag, "!!"):
		n.Fail(fmt.Sprintf("the YAML tag %q is not supported", y.Tag), "put text that starts with ! in quotes")
	case y.Kind == yaml.SequenceNode:
		n.Kind, n.items = List, make([]*Node, len(y.Content))
		itemLabel := entryLabel(label)
		for i, item := range y.Content {
			n.items[i] = b.build(item, itemLabel, depth+1)
		}
	case y.Kind == yaml.MappingNode:
		n.Kind = Map
		b.fill(n, y, depth)
	case y.ShortTag() != "!!null":
		tag := y.ShortTag()
		n.Kind, n.text, n.textual = Scalar, y.Value, tag != "!!int" && tag != "!!float" && tag != "!!bool"
		if n.plain = y.Style == 0; n.plain {
			// YAML drops the plain space around such a value. What only looks like one goes with it.
			n.text, n.folded = strings.Trim(n.text, " "+invisible), b.folded(y)
		}
	default:
		n.text = y.Value
	}
	return n
}

// folded reports whether a plain scalar goes on past its line. A very long line is not searched.
func (b *builder) folded(y *yaml.Node) bool {
	if !strings.Contains(y.Value, " ") {
		return false
	}
	if b.lines == nil {
		b.lines = []string{}
		if !strings.ContainsAny(b.text, "\r\u0085\u2028\u2029") { // the library counts these as line ends too
			b.lines = strings.SplitN(b.text, "\n", maxLines)
		}
	}
	return y.Anchor == "" && y.Line <= len(b.lines) && len(b.lines[y.Line-1]) < 1000 && !strings.Contains(b.lines[y.Line-1], y.Value)
}

func (b *builder) fill(n *Node, y *yaml.Node, depth int) {
	seen := make(map[string]int, len(y.Content)/2)
	var merged []*Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key := b.build(y.Content[i], "a key", depth+1)
		if key.Kind == List || key.Kind == Map {
			key.Fail("a key must be text", "put a value that starts with { or [ in quotes")
		}
		key.Kind = Scalar
		if line, twice := seen[key.text]; twice {
			key.Fail(fmt.Sprintf("the key %q is repeated from line %d", key.text, line), "keep one, or start a new entry with a dash")
		}
		seen[key.text] = key.Pos.Line
		value := b.build(y.Content[i+1], strconv.Quote(key.text), depth+1)
		switch {
		case y.Content[i].ShortTag() != "!!merge":
			n.entries = append(n.entries, Entry{key, value})
		case value.Kind == List:
			merged = value.items
		default:
			merged = []*Node{value}
		}
	}
	for _, source := range merged {
		for _, entry := range source.Entries() {
			if _, overridden := seen[entry.Key.text]; !overridden {
				seen[entry.Key.text] = entry.Key.Pos.Line
				n.entries = append(n.entries, entry)
			}
		}
	}
	if len(n.entries) > smallMap {
		n.indexKeys()
	}
}
