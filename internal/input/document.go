package input

import (
	"path/filepath"
	"strconv"
	"strings"
)

// ParseDocument reads JSON or YAML: YAML if the file is named so, or does not begin as JSON does.
func ParseDocument(file, text string) (*Node, error) { return new(Budget).ParseDocument(file, text) }

// ParseDocument is the function of that name, within what is left of b.
func (b *Budget) ParseDocument(file, text string) (*Node, error) {
	ext := strings.ToLower(filepath.Ext(file))
	if ext == ".yaml" || ext == ".yml" || ext != ".json" && !LooksLikeJSON(text) {
		return b.parseYAML(file, text)
	}
	return b.ParseJSON(file, text)
}

// LooksLikeJSON reports whether text, after any comments, begins an object or an array.
func LooksLikeJSON(text string) bool {
	c := (&jsonParser{text: text}).peek()
	return c == '{' || c == '['
}

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

// Find returns what a JSON pointer names, or nil. It records no error.
func (n *Node) Find(pointer string) *Node {
	found, _, _ := n.descend(pointer)
	return found
}

// Pointer is Find, with a remedy for a pointer that names nothing.
func (n *Node) Pointer(pointer string) (found *Node, remedy string) {
	found, parent, step := n.descend(pointer)
	if found != nil {
		return found, ""
	}
	if !parent.Is(Map) || len(parent.entries) == 0 {
		return nil, "correct it, or add the definition"
	}
	var keys []string
	for _, e := range parent.entries {
		keys = append(keys, e.Key.text)
	}
	return nil, Choices(step, keys)
}

// descend also returns the last step that it took, and from where.
func (n *Node) descend(pointer string) (found, parent *Node, step string) {
	for _, step = range strings.Split(pointer, "/")[1:] {
		if strings.Contains(step, "~") {
			step = unescape.Replace(step)
		}
		parent, n = n, nil
		if parent.Is(Map) {
			n = parent.Get(step)
		} else if index, err := strconv.Atoi(step); parent.Is(List) && err == nil && index >= 0 && index < len(parent.items) {
			n = parent.items[index]
		}
		if n == nil {
			break
		}
	}
	return n, parent, step
}
