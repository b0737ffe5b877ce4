package planner

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"lakeplan/lakeschema"
)

// intentLine is an intent to suggest, as the keys and values of one line of YAML.
type intentLine []string

var plainScalar = regexp.MustCompile(`^([A-Za-z_][\w.-]*|\d{4}-\d\d-\d\d)$`)

func newIntent(verb lakeschema.Verb, path lakeschema.Path) intentLine {
	return intentLine{}.with(string(verb), path.String())
}

func (l intentLine) with(key, value string) intentLine {
	if key == "to" {
		value = lakeschema.Path{value}.String()
	}
	switch strings.ToLower(value) {
	case "null", "true", "false":
		value = strconv.Quote(value)
	default:
		if !plainScalar.MatchString(value) {
			value = strconv.Quote(value)
		}
	}
	return append(l, key+": "+value)
}

func (l intentLine) String() string { return "- {" + strings.Join(l, ", ") + "}" }

// escaped is String in ASCII, so that no editor changes the form of an accent.
func (l intentLine) escaped() string {
	var b strings.Builder
	for _, r := range l.String() {
		if r < utf8.RuneSelf {
			b.WriteRune(r)
		} else { // with has put it in double quotes
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

func (p *planning) retireLine(n *node) intentLine {
	return newIntent(lakeschema.Retire, n.path()).with("since", day(p.Now)).with("reason", "say why it goes")
}

// convertLine suggests the intent for n, with an expression if there is one to suggest.
func convertLine(n *node, using string) intentLine {
	line := newIntent(lakeschema.Convert, n.path())
	if n.renamed() {
		line = line.with("to", n.want.Name)
	} else {
		line = line.with("was", n.have.Type.String())
	}
	if using != "" {
		line = line.with("using", using)
	}
	return line
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }
