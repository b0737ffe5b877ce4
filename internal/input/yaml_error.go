package input

import (
	"strconv"
	"strings"

	"lakeplan/lakeschema"
)

var (
	yamlMessage  = Pattern(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	tabIndent    = Pattern(`^[ -]*\t\s*[^\s#]`)
	hardAfterKey = Pattern(`^[ -]*[\w.]+:\x{a0}`)
	bareInFlow   = Pattern(`[\[{][^"']*\$\{`)
)

// yamlError words the parser's message. Its line is that of the fault, the one before, or the start
// of the enclosing block, so common causes are looked for from there on.
func yamlError(file, text string, err error) error {
	e := &lakeschema.InputError{Pos: lakeschema.Position{File: file, Line: 1}, Remedy: "check the indentation, and put text that holds : # , [ ] { } * or ` in quotes"}
	message := err.Error()
	if m := yamlMessage().FindStringSubmatch(message); m != nil {
		line, _ := strconv.Atoi(m[1])
		e.Pos.Line, message = max(line, 1), m[2]
	}
	e.Problem = "invalid YAML: " + message
	if strings.HasPrefix(message, "exceeded max depth") {
		e.Problem, e.Remedy = tooDeep, "flatten them"
	}
	if strings.Contains(message, "unknown escape") || strings.Contains(message, "hexdecimal number") {
		e.Remedy = `between double quotes, write a backslash as \\; a path may have / on every system`
	}
	lines := strings.SplitN(text, "\n", maxLines)
	e.Pos.Line = min(e.Pos.Line, strings.Count(text, "\n")+1)
	// The parser takes "key:" and such a space for text, and fails on the next line, or the one after.
	for i := max(e.Pos.Line-3, 0); i < min(e.Pos.Line+1, len(lines)); i++ {
		if hardAfterKey().MatchString(lines[i]) {
			e.Pos.Line, e.Problem, e.Remedy = i+1, "a no-break space follows the colon", retypeSpace
			return e
		}
	}
	anchor, isAnchor := strings.CutPrefix(message, "unknown anchor '")
	anchor, _, _ = strings.Cut(anchor, "'")
	for i := e.Pos.Line - 1; i < len(lines); i++ {
		near := i <= e.Pos.Line
		switch {
		case tabIndent().MatchString(lines[i]) && (near || strings.Contains(message, "tab")):
			e.Problem, e.Remedy = "a tab indents this line", "YAML is indented with spaces only"
		case near && strings.HasPrefix(lines[i], "```"):
			e.Problem, e.Remedy = "a Markdown fence is not YAML", "remove the lines of backticks"
		case near && bareInFlow().MatchString(lines[i]):
			e.Remedy = `inside [ ] or { }, put a value that holds ${...} in quotes`
		case isAnchor && strings.Contains(lines[i], "*"+anchor):
			e.Remedy = "put text that starts with * in quotes, or define the anchor first"
		default:
			continue
		}
		e.Pos.Line = i + 1
		break
	}
	return e
}
