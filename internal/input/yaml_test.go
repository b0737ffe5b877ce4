package input

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestYAMLKeepsSpellingAndResolvesAliases(t *testing.T) {
	root, err := ParseYAML("f", "---\nbase: &b {version: 1.10, country: no}\nnext:\n  <<: *b\n  country: 007\n...\n")
	if err != nil {
		t.Fatal(err)
	}
	got := []string{root.Get("base").Get("country").Text(), root.Get("next").Get("version").Text(), root.Get("next").Get("country").Text()}
	if !slices.Equal(got, []string{"no", "1.10", "007"}) {
		t.Errorf("got %q", got)
	}
}

func TestYAMLErrors(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3":         `f:3:1: the key "a" is repeated from line 1; keep one, or start a new entry with a dash`,
		"a:\n\tb: 1":               "f:2: a tab indents this line; YAML is indented with spaces only",
		"a:\n  b: 1\n\tc: 2":       "f:3: a tab indents this line; YAML is indented with spaces only",
		"a:\n\u00a0\u00a0b: 1":     "f:2:1: a no-break space indents this line; type a plain space, as text copied from a web page often has these",
		"a:\u00a01\nb: 2":          "f:1: a no-break space follows the colon; type a plain space, as text copied from a web page often has these",
		"```yaml\na: 1\n```":       "f:1: a Markdown fence is not YAML; remove the lines of backticks",
		"a: 1\n---\nb: 2":          "f:3:1: a second YAML document starts here; keep one document to a file",
		"a: !include b.yaml":       `f:1:4: the YAML tag "!include" is not supported; put text that starts with ! in quotes`,
		"# c\n%TAG ! x\n---\n!a b": "f:2:1: the YAML directive %TAG is not supported; remove it, and the tags that use it",
		"a: &x [*x]":               "f:1:8: the alias *x contains itself; write the value out",
		"a: {{ name }}":            "f:1:5: a key must be text; put a value that starts with { or [ in quotes",
		"a: 1\nb: 2\nc: *all":      "f:3: invalid YAML: unknown anchor 'all' referenced; put text that starts with * in quotes, or define the anchor first",
		"a: 1\nb: [${LAKE}/x]":     "f:2: invalid YAML: did not find expected ',' or ']'; inside [ ] or { }, put a value that holds ${...} in quotes",
		"a: 1\nb: struct<c: d>: e": "f:2: invalid YAML: mapping values are not allowed in this context; check the indentation, and put text that holds : # , [ ] { } * or ` in quotes",
	} {
		_, err := ParseYAML("f", text)
		wantError(t, err, want)
	}
}

func TestYAMLLimits(t *testing.T) {
	bomb := func(value string) string {
		text := "k0: &a0 {x: y}\n"
		for i := 1; i < 30; i++ {
			text += fmt.Sprintf("k%d: &a%[1]d "+value+"\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
		}
		return text
	}
	for _, c := range []struct{ text, want string }{
		{bomb("[%s]"), "aliases expand to more than 500000 values; write the values out"},
		{bomb("{<<: [%s]}"), "aliases expand to more than 500000 values; write the values out"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 100) + "]", "aliases expand to more than 8 MiB; write the values out"},
		{strings.Repeat("[", 600) + strings.Repeat("]", 600), "values are nested more than 500 deep; flatten them"},
		{strings.Repeat("[", 100_000), "values are nested more than 500 deep; flatten them"},
		{strings.Repeat("#", MaxDocumentSize+1), "the file is larger than 32 MiB; split it into smaller files"},
	} {
		if _, err := ParseYAML("f", c.text); err == nil || !strings.HasSuffix(err.Error(), c.want) {
			t.Errorf("%.20q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestNodeErrors(t *testing.T) {
	for _, c := range []struct {
		text string
		read func(*Node)
		want string
	}{
		{"naem: x", func(n *Node) { n.Keys("name") }, `f:1:1: unknown key "naem" in the file; did you mean "name"?`},
		{"{type: decimal(9,2)}", func(n *Node) { n.Keys("type") }, `f:1:18: unknown key "2)" in the file; inside { }, put a value that holds a comma in quotes`},
		{"a: ' '", func(n *Node) { n.Need("a", "1") }, `f:1:1: the file needs "a"; add it, as in a: 1`},
		{"a: [x, ~]", func(n *Node) { n.Get("a").Names() }, `f:1:8: an entry of "a" is empty; remove it, or put the word null in quotes`},
		{"a: maybe", func(n *Node) { n.Get("a").Bool() }, `f:1:4: "a" cannot be "maybe"; use one of: true, false`},
		{"a: 1.5", func(n *Node) { n.Get("a").Int(1) }, `f:1:4: "a" cannot be "1.5"; give a whole number from 1 up`},
		{"a: b:c", func(n *Node) { n.Get("a").Entries() }, `f:1:4: "a" must be a map of keys, not a single value; write "key: value", with a space after the colon`},
	} {
		root, err := ParseYAML("f", c.text)
		if err != nil {
			t.Fatal(err)
		}
		c.read(root)
		wantError(t, root.Err(), c.want)
	}
}

func TestQuoteReadsBackAsTheSameString(t *testing.T) {
	pieces := []string{"a", "no", "Null", "1", " ", ":", "#", ",", "-", ".", "'", `"`, `\`, "\n", "\t", "\x00", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "é", "😀", "[", "}", "*", "~", "<", "inf"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text string
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		var back map[string]any
		if err := yaml.Unmarshal([]byte("{k: "+Quote(text)+"}"), &back); err != nil || back["k"] != any(text) {
			t.Fatalf("%q came back as %#v, %v", text, back["k"], err)
		}
	}
}
