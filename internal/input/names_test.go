package input

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNamesAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"k: daily report":                      "daily report",
		"k: [a, 'b, c']":                       "a|b, c",
		"k:\n- bucket(8, id)\n- s.`a,b`\n- -1": "bucket(8, id)|s.`a,b`|-1",
		"k: [a\u00a0, \u200bb, \"c\u200b\"]":   "a|b|c\u200b",
		"k\u200b: [größe, 名称]":                 "größe|名称",
		"x: \"\u2028\"\nk: a b\ny: 1":          "a b",

		"k: a, b":           `f:1:4: "a, b" is read as one name; write a list as [a, b]`,
		"k:\n- a,b":         `f:2:3: "a,b" is read as one name`,
		"k: [a，b]":          `f:1:5: "a，b" is read as one name`,
		"k:\n  -a":          `f:2:3: "-a" is read as one name; start each entry with a dash and a space`,
		"k:\n  a\n  b":      `f:2:3: "a b" is read as one name`,
		"k:\n- a\n  - b":    `f:2:3: "a - b" is read as one name`,
		"k: “a”":            `f:1:4: "k" begins with a curled quote; type plain quotes`,
		"k：a":               `f:1:1: the file must be a map of keys, not a single value; type ":" in place of the full-width "："`,
		"{k:a}":             `f:1:2: unknown key "k:a" in the file; put a space after the colon`,
		`k: "C:\Users\ada"`: `f:1: invalid YAML: did not find expected hexdecimal number; between double quotes, write a backslash as \\`,
	} {
		root, err := ParseYAML("f", text)
		got := strings.Join(root.Keys("k", "x", "y").Get("k").Names(), "|")
		if strings.HasPrefix(want, "f:") {
			require.ErrorContains(t, cmp.Or(err, root.Err()), want)
			continue
		}
		require.NoError(t, cmp.Or(err, root.Err()), text)
		require.Equal(t, want, got)
	}
}

func TestLargeMapsFindTheirKeys(t *testing.T) {
	var entries []string
	for i := range 3 * smallMap {
		entries = append(entries, fmt.Sprintf(`"k%d": %[1]d`, i))
	}
	text := "{" + strings.Join(entries, ", ")
	for _, parse := range []func(file, text string) (*Node, error){ParseJSON, ParseYAML} {
		root, err := parse("f", text+"}")
		require.NoError(t, err)
		for i := range entries {
			require.Equal(t, i, root.Get(fmt.Sprint("k", i)).Int(0))
		}
		require.Nil(t, root.Get("k"))
		_, err = parse("f", text+`, "k0": 1}`)
		require.ErrorContains(t, err, `the key "k0" is repeated`)
	}
}

func TestChoicesTellNormalFormsApart(t *testing.T) {
	want := `did you mean "caf\u00e9"? "cafe\u0301" looks the same, but is in another Unicode normal form`
	if got := Choices("cafe\u0301", []string{"cafes", "caf\u00e9"}); got != want {
		t.Errorf("got %s", got)
	}
}
