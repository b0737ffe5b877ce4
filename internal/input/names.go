package input

import (
	"fmt"
	"strings"
)

// Name returns a scalar that may not be blank, without the space around it.
func (n *Node) Name() string {
	name := strings.TrimSpace(n.Text())
	if name == "" && n != nil {
		n.Fail(n.label+" is empty", "give it a value, or remove it")
	}
	n.refuseCurledQuotes()
	return name
}

// refuseCurledQuotes keeps quotes that YAML does not know from becoming part of a name.
func (n *Node) refuseCurledQuotes() {
	if n.Is(Scalar) && n.plain && Retype(n.text) == retypeQuotes {
		n.Fail(fmt.Sprintf("%s begins with a curled quote", n.label), retypeQuotes)
	}
}

// Names returns the names in a list, or a single one.
func (n *Node) Names() []string {
	var names []string
	for _, item := range n.OneOrMore() {
		names = append(names, item.Name())
	}
	return names
}

// enclosed matches a part of a name in which a comma parts nothing, as in bucket(8, id).
var enclosed = Pattern("`[^`]*`|\"[^\"]*\"|\\([^)]*\\)")

// OneOrMore is Items for a list of names that may also be written as its only value. YAML takes most
// slips in such a list for one long name, which nothing would ever match, so these are errors.
func (n *Node) OneOrMore() []*Node {
	items := []*Node{n}
	if !n.Is(Scalar) {
		items = n.Items()
	}
	for _, item := range items {
		switch {
		case !item.plain || !item.textual:
		case item.folded, item == n && strings.HasPrefix(item.text, "-"):
			item.Fail(fmt.Sprintf("%q is read as one name", item.text), `start each entry with a dash and a space, all at one indentation`)
		case strings.ContainsAny(item.text, commas) && strings.ContainsAny(enclosed().ReplaceAllString(item.text, ""), commas):
			item.Fail(fmt.Sprintf("%q is read as one name", item.text), "write a list as [a, b] with plain commas, or put a name that holds a comma in quotes")
		}
	}
	return items
}

const commas = ",，、"
