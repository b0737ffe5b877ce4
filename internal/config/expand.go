package config

import (
	"fmt"
	"strings"

	"lakeplan/internal/input"
)

var variable = input.Pattern(`^\$\{([A-Za-z_]\w*)(:-[^{}]*)?\}`)

// expand replaces ${VAR} and ${VAR:-default} in one value. $${ stands for ${. What a variable holds
// is not read again, as YAML or for more variables.
func expand(text string, getenv func(string) (string, bool)) (string, error) {
	var b strings.Builder
	for {
		i := strings.Index(text, "${")
		if i < 0 {
			return b.String() + text, nil
		}
		b.WriteString(text[:i])
		if i > 0 && text[i-1] == '$' {
			b.WriteByte('{')
			text = text[i+2:]
			continue
		}
		m := variable().FindStringSubmatch(text[i:])
		if m == nil {
			return "", fmt.Errorf("%q is not a variable; write ${NAME} or ${NAME:-default}, or $${ for the text itself", text[i:])
		}
		value, set := "", false
		if getenv != nil {
			value, set = getenv(m[1])
		}
		if fallback, has := strings.CutPrefix(m[2], ":-"); has && value == "" {
			value = fallback
		} else if !set || value == "" {
			// CI systems turn a missing secret into empty text, which would make ${LAKE}/orders /orders.
			return "", fmt.Errorf("the environment variable %s is not set, or is empty; set it, or give a default as in ${%[1]s:-value}", m[1])
		}
		b.WriteString(value)
		text = text[i+len(m[0]):]
	}
}

func hasVariable(n *input.Node) (found bool) {
	n.Rewrite(func(text string) (string, error) {
		found = found || strings.Contains(text, "${")
		return text, nil
	})
	return found
}

// Literal returns how a configuration spells text in which nothing is to be expanded.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }
