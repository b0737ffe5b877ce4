package input

import (
	"strconv"
	"strings"
)

var plainYAML = Pattern(`^[\pL_]([\pL\pN_./ ()<>-]*[\pL\pN_.)>])?$`)

// Quote spells text as a YAML string on one line, fit for use inside { } and [ ] too.
func Quote(text string) string {
	switch strings.ToLower(text) {
	case "null", "true", "false", "yes", "no", "on", "off", "y", "n":
	default:
		if plainYAML().MatchString(text) {
			return text
		}
	}
	// YAML's double-quoted style has all of Go's escapes.
	return strconv.Quote(text)
}

// QuoteList spells texts as a YAML list on one line.
func QuoteList(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
