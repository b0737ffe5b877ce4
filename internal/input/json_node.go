package input

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"lakeplan/lakeschema"
)

// ParseJSON reads text, which is one JSON value, into the nodes that ParseYAML gives. It is many
// times faster, and passes over // and /* */ comments, as Avro's Java parser does.
func ParseJSON(file, text string) (*Node, error) { return new(Budget).ParseJSON(file, text) }

// ParseJSON is the function of that name, within what is left of b.
func (b *Budget) ParseJSON(file, text string) (*Node, error) {
	if len(text) > MaxDocumentSize {
		return nil, TooLarge(file, MaxDocumentSize)
	}
	if strings.TrimSpace(text) == "" {
		return nil, fileProblem(file, "the file is empty", "it should hold JSON")
	}
	p := jsonParser{text: text, doc: &document{json: true, budget: b}, pos: lakeschema.Position{File: file, Line: 1, Column: 1}}
	root := p.value("the file", 0)
	if p.peek(); p.at < len(text) {
		p.unexpected("the end of the file")
	}
	if p.doc.err != nil {
		return nil, p.doc.err
	}
	b.values += p.values
	return root, nil
}

type jsonParser struct {
	text string
	at   int
	doc  *document
	// pos is the position of the offset counted.
	pos     lakeschema.Position
	counted int
	values  int
	// spare are nodes not yet given out. items and entries hold the children of the open containers.
	spare   []Node
	items   []*Node
	entries []Entry
}

func (p *jsonParser) position() lakeschema.Position {
	passed := p.text[p.counted:p.at]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		p.pos.Line, p.pos.Column = p.pos.Line+strings.Count(passed, "\n"), 1
		passed = passed[last+1:]
	}
	p.pos.Column += utf8.RuneCountInString(passed)
	p.counted = p.at
	return p.pos
}

// fail records the first error and ends the reading.
func (p *jsonParser) fail(problem, remedy string) {
	if p.doc.err == nil {
		p.doc.err = &lakeschema.InputError{Pos: p.position(), Problem: problem, Remedy: remedy}
	}
	p.at = len(p.text)
}

func (p *jsonParser) unexpected(wanted string) {
	if p.at == len(p.text) {
		p.fail("invalid JSON: it ends too early", "the file is cut short, so copy or produce it again")
		return
	}
	found, _ := utf8.DecodeRuneInString(p.text[p.at:])
	remedy := "correct it, or produce the file again"
	switch before := strings.TrimSpace(p.text[:p.at]); {
	case (found == '}' || found == ']') && strings.HasSuffix(before, ","):
		remedy = "remove the comma after the last entry"
	case strings.ContainsRune("'“”‘’", found):
		remedy = `JSON puts text in plain double quotes (")`
	case found == '`':
		remedy = "remove the lines of backticks"
	case Retype(string(found)) != "":
		remedy = Retype(string(found))
	}
	p.fail(fmt.Sprintf("invalid JSON: expected %s, found %q", wanted, found), remedy)
}

// peek passes space and comments, and returns the next byte, or 0 at the end.
func (p *jsonParser) peek() byte {
	for p.at < len(p.text) {
		c, rest := p.text[p.at], p.text[p.at:]
		switch {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			p.at++
		case c != '/':
			return c
		case strings.HasPrefix(rest, "//"):
			line, _, _ := strings.Cut(rest, "\n")
			p.at += len(line)
		case strings.HasPrefix(rest, "/*") && strings.Contains(rest[2:], "*/"):
			p.at += strings.Index(rest[2:], "*/") + len("/**/")
		default:
			return c
		}
	}
	return 0
}

func (p *jsonParser) node(label string) *Node {
	if len(p.spare) == 0 {
		p.spare = make([]Node, min(256, (len(p.text)-p.at)/8+1))
	}
	n := &p.spare[0]
	p.spare, p.values = p.spare[1:], p.values+1
	n.Pos, n.label, n.doc = p.position(), label, p.doc
	return n
}

func (p *jsonParser) value(label string, depth int) *Node {
	c := p.peek()
	n := p.node(label)
	switch {
	case depth > maxDepth:
		p.fail(tooDeep, "flatten them")
	case p.values > maxJSONValues:
		p.fail(fmt.Sprintf("the file holds more than %d keys and values", maxJSONValues), splitIt)
	case p.values+p.doc.budget.values > maxJSONValues:
		p.doc.err, p.at = cmp.Or(p.doc.err, overspent(p.pos.File)), len(p.text)
	case c == '{':
		p.object(n, depth)
	case c == '[':
		p.array(n, depth)
	case c == '"':
		p.quoted(n)
	default:
		end := p.at
		for end < len(p.text) && !strings.ContainsRune(" \t\r\n,:[]{}/\"", rune(p.text[end])) {
			end++
		}
		switch n.text = p.text[p.at:end]; {
		case n.text == "null":
		case n.text == "true" || n.text == "false" || json.Valid([]byte(n.text)):
			n.Kind = Scalar
		default:
			p.unexpected("a value")
			return n
		}
		p.at = end
	}
	return n
}

func (p *jsonParser) quoted(n *Node) {
	n.Kind, n.textual = Scalar, true
	escaped := false
	for end := p.at + 1; end < len(p.text); end++ {
		switch c := p.text[end]; {
		case c == '\\':
			escaped = true
			end++
		case c < ' ':
			p.at = end
			p.fail("invalid JSON: a string holds a line break or a control character", `close the string, or write \n or \t`)
			return
		case c == '"':
			n.text = p.text[p.at+1 : end]
			if escaped && json.Unmarshal([]byte(p.text[p.at:end+1]), &n.text) != nil {
				p.fail("invalid JSON: a string holds an unknown escape", `write a backslash as \\`)
				return
			}
			p.at = end + 1
			return
		}
	}
	p.at = len(p.text)
	p.unexpected("")
}

// more passes the bracket or comma before an entry, and reports whether one follows.
func (p *jsonParser) more(first bool, closer byte) bool {
	if first {
		p.at++
	}
	switch c := p.peek(); {
	case c == closer:
		p.at++
		return false
	case first:
	case c == ',':
		p.at++
	default:
		p.unexpected(fmt.Sprintf("a comma or %q", closer))
	}
	return p.doc.err == nil
}

func (p *jsonParser) array(n *Node, depth int) {
	start, label := len(p.items), entryLabel(n.label)
	for p.more(len(p.items) == start, ']') {
		item := p.value(label, depth+1)
		p.items = append(p.items, item)
	}
	n.Kind, n.items = List, append([]*Node{}, p.items[start:]...)
	p.items = p.items[:start]
}

func (p *jsonParser) object(n *Node, depth int) {
	start := len(p.entries)
	for p.more(len(p.entries) == start, '}') {
		if p.peek() != '"' {
			p.unexpected("a key in double quotes")
			break
		}
		from, key := p.at, p.node("a key")
		p.quoted(key)
		label := p.text[from:p.at]
		if p.peek() != ':' {
			p.unexpected("a colon")
			break
		}
		p.at++
		value := p.value(label, depth+1)
		p.entries = append(p.entries, Entry{key, value})
	}
	n.Kind, n.entries = Map, append([]Entry{}, p.entries[start:]...)
	p.entries = p.entries[:start]
	if first, again := n.indexKeys(); again != nil {
		again.Fail(fmt.Sprintf("the key %q is repeated from line %d", again.text, first.Pos.Line), "keep one")
	}
}
