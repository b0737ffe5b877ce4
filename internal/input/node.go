package input

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"lakeplan/lakeschema"
)

// Kind is the form of a YAML or JSON value.
type Kind int

// The forms of value.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is a YAML or JSON value with its position. Scalars keep their spelling: 1.10 and no stay text until
// a number or a boolean is asked for.
//
// A method that finds the wrong thing records an error for the whole document and returns a zero
// value, so read everything and then check Err. A nil Node is an absent value: it reads as zero.
type Node struct {
	Kind Kind
	Pos  lakeschema.Position

	text    string
	items   []*Node
	entries []Entry
	// index gives the place of each key among the entries of a large map.
	index map[string]int
	// label names the value in a sentence.
	label string
	// flow is set within { } or [ ], and block after | or >. plain is set for a YAML scalar with no
	// quotes, and folded if that runs over several lines.
	flow, block, plain, folded bool
	// textual is set for a string, as against a number, true or false.
	textual bool
	doc     *document
}

// Entry is one key of a map, with its value. Neither is nil.
type Entry struct{ Key, Value *Node }

type document struct {
	err    error
	json   bool
	budget *Budget
}

// smallMap is the most entries among which a search is as quick as an index.
const smallMap = 16

// indexKeys indexes a large map, and returns the first key that it has twice.
func (n *Node) indexKeys() (first, again *Node) {
	if len(n.entries) > smallMap {
		n.index = make(map[string]int, len(n.entries))
	}
	for i, e := range n.entries {
		if earlier := n.Entry(e.Key.text).Key; earlier != nil && earlier != e.Key {
			return earlier, e.Key
		}
		if n.index != nil {
			n.index[e.Key.text] = i
		}
	}
	return nil, nil
}

// entryLabel is the label of a list's entries. It does not grow as lists nest.
func entryLabel(list string) string {
	const prefix = "an entry of "
	if strings.HasPrefix(list, prefix) {
		return list
	}
	return prefix + list
}

// Err returns the first error found anywhere in the node's document.
func (n *Node) Err() error {
	if n == nil {
		return nil
	}
	return n.doc.err
}

// Fail records an error at the node, unless the document already has one or the node is absent.
func (n *Node) Fail(problem, remedy string) {
	if n != nil && n.doc.err == nil {
		n.doc.err = &lakeschema.InputError{Pos: n.Pos, Problem: problem, Remedy: remedy}
	}
}

// Check records err, if any, at the node. It is for errors from parsing the node's text.
func (n *Node) Check(err error) {
	var worded *lakeschema.InputError
	switch {
	case errors.As(err, &worded):
		n.Fail(worded.Problem, worded.Remedy)
	case err != nil:
		problem, remedy, _ := strings.Cut(err.Error(), "; ")
		n.Fail(problem, remedy)
	}
}

// Is reports whether the node is present and of this kind.
func (n *Node) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// Block reports whether the node is text written after | or >.
func (n *Node) Block() bool { return n != nil && n.block }

// Position returns the node's position, which is zero if it is absent.
func (n *Node) Position() lakeschema.Position {
	if n == nil {
		return lakeschema.Position{}
	}
	return n.Pos
}

var kindNames = map[Kind]string{Scalar: "a single value", List: "a list", Map: "a map of keys"}

var jsonRemedies = map[Kind]string{Scalar: "write a string or a number", List: "write it in [ ]", Map: "write it in { }"}

func (n *Node) expect(kind Kind, remedy string) bool {
	if n == nil || n.Kind == Null {
		return false
	}
	if n.Kind != kind {
		if n.doc.json {
			remedy = jsonRemedies[kind]
		} else if kind == Map && strings.Contains(n.text, "：") {
			remedy = Retype("：")
		}
		n.Fail(fmt.Sprintf("%s must be %s, not %s", n.label, kindNames[kind], kindNames[n.Kind]), remedy)
	}
	return n.Kind == kind
}

// Entries returns a map's entries in the order written.
func (n *Node) Entries() []Entry {
	if !n.expect(Map, `write "key: value", with a space after the colon`) {
		return nil
	}
	return n.entries
}

// Keys checks that the node is a map with no key but these, and returns it.
func (n *Node) Keys(known ...string) *Node {
	for i, e := range n.Entries() {
		if slices.Contains(known, e.Key.text) || n.doc.err != nil {
			continue
		}
		remedy := Choices(e.Key.text, known)
		// In {type: decimal(9,2)} the comma ends the value, and "2)" is a key.
		if n.flow && i > 0 && Suggest(e.Key.text, known) == "" && (e.Value.Kind == Null || unclosed(n.entries[i-1].Value.text)) {
			remedy = "inside { }, put a value that holds a comma in quotes"
		} else if key, _, joined := strings.Cut(e.Key.text, ":"); joined && slices.Contains(known, key) {
			remedy = "put a space after the colon"
		}
		e.Key.Fail(fmt.Sprintf("unknown key %q in %s", e.Key.text, n.label), remedy)
	}
	return n
}

func unclosed(text string) bool {
	return strings.Count(text, "(") > strings.Count(text, ")") || strings.Count(text, "<") > strings.Count(text, ">")
}

// Entry returns a map's entry for key. Both its parts are nil if there is none.
func (n *Node) Entry(key string) Entry {
	if n != nil && n.index != nil {
		if i, found := n.index[key]; found {
			return n.entries[i]
		}
		return Entry{}
	}
	for _, e := range n.Entries() {
		if e.Key.text == key {
			return e
		}
	}
	return Entry{}
}

// Get returns a map's value for key, or nil if that is absent or null.
func (n *Node) Get(key string) *Node {
	if value := n.Entry(key).Value; !value.Is(Null) {
		return value
	}
	return nil
}

// Need is Get for a value that must be there and not be blank. The example is a value for the remedy.
func (n *Node) Need(key, example string) *Node {
	value := n.Get(key)
	if n != nil && (value == nil || value.Kind == Scalar && strings.TrimSpace(value.text) == "") {
		written := key
		if n.doc.json {
			written = strconv.Quote(key)
		}
		n.Fail(fmt.Sprintf("%s needs %q", n.label, key), fmt.Sprintf("add it, as in %s: %s", written, example))
	}
	return value
}

// Items returns a list's entries. An empty one is an error.
func (n *Node) Items() []*Node {
	items := n.Values()
	for _, item := range items {
		if item.Kind == Null {
			item.Fail(item.label+" is empty", "remove it, or put the word null in quotes")
		}
	}
	return items
}

// IsText reports whether the node is a string, and not a number, true or false.
func (n *Node) IsText() bool { return n.Is(Scalar) && n.textual }

// Values is Items for a list that may hold null.
func (n *Node) Values() []*Node {
	if !n.expect(List, `start each entry with "- "`) {
		return nil
	}
	return n.items
}

// Text returns a scalar as it is spelt.
func (n *Node) Text() string {
	if !n.expect(Scalar, "put text that holds a colon, or starts with [ or {, in quotes") {
		return ""
	}
	return n.text
}

// OneOf returns the choice that a scalar names, in any case.
func (n *Node) OneOf(choices ...string) string {
	if n == nil {
		return ""
	}
	text := strings.TrimSpace(n.Text())
	for _, choice := range choices {
		if strings.EqualFold(text, choice) {
			return choice
		}
	}
	n.Fail(fmt.Sprintf("%s cannot be %q", n.label, text), Choices(text, choices))
	return ""
}

// Bool reads true or false, or YAML 1.1's yes, no, on and off.
func (n *Node) Bool() bool {
	switch strings.ToLower(n.Text()) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	n.OneOf("true", "false")
	return false
}

// Int reads a whole number from least up.
func (n *Node) Int(least int) int {
	if n == nil {
		return 0
	}
	value, err := strconv.Atoi(n.Text())
	if err != nil || value < least {
		n.Fail(fmt.Sprintf("%s cannot be %q", n.label, n.text), fmt.Sprintf("give a whole number from %d up", least))
		return 0
	}
	return value
}

// Float reads a finite number.
func (n *Node) Float() float64 {
	if n == nil {
		return 0
	}
	value, err := strconv.ParseFloat(n.Text(), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		n.Fail(fmt.Sprintf("%s cannot be %q", n.label, n.text), "give a number")
		return 0
	}
	return value
}

// Date reads a scalar as ParseDate does.
func (n *Node) Date() time.Time { return Parsed(n, ParseDate) }

// Duration reads a scalar as ParseDuration does.
func (n *Node) Duration() time.Duration { return Parsed(n, ParseDuration) }

// Path reads a scalar as lakeschema.ParsePath does.
func (n *Node) Path() lakeschema.Path {
	n.refuseCurledQuotes()
	return Parsed(n, lakeschema.ParsePath)
}

// Parsed reads a scalar with parse, and records its error at the node.
func Parsed[T any](n *Node, parse func(string) (T, error)) (value T) {
	if n != nil {
		var err error
		value, err = parse(n.Text())
		n.Check(err)
	}
	return value
}

// Rewrite replaces the text of every scalar value in the node, keys apart.
func (n *Node) Rewrite(rewrite func(string) (string, error)) {
	if n == nil {
		return
	}
	if n.Kind == Scalar {
		n.text = Parsed(n, rewrite)
	}
	for _, item := range n.items {
		item.Rewrite(rewrite)
	}
	for _, e := range n.entries {
		e.Value.Rewrite(rewrite)
	}
}
