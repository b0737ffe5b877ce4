package createtable

import (
	"cmp"
	"strconv"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/sqlsyntax"
)

const (
	heading   = `(?:createtab_stmt|Create Table)`
	quoted    = "'(?:[^'\\\\]|\\\\.)*'|`[^`]*`"
	sqlPrompt = `(?:spark-sql(?: \(.*\))?|hive(?: \(.*\))?|(?:trino|presto)(?::\S+)?|\d+: jdbc:\S+)>`
)

var (
	// clientLine matches a whole line that a client, a notebook or a chat puts around a result.
	clientLine = input.Pattern(`^(?:` + strings.Join([]string{
		`\+--[-+]*`,
		`[| "]*` + heading + `[| "]*`,
		`(?:scala>|>>>|In \[\d+\]:) *(?i:.*show +create +table.*)?`, `Out\[\d+\]:`,
		"```\\w*", `%%?sql`,
		// Spark
		`\d\d/\d\d/\d\d [\d:]{8} (?:INFO|WARN) .*`, `Setting default log level .*`, `To adjust logging level .*`, `Spark (?:master:|Web UI) .*`,
		// Hive and beeline
		`OK`, `Time taken: .*`, `(?:INFO|WARN) +: .*`, `(?:\d+|No) rows? (?:selected|affected).*`,
		// Trino and Presto
		`USE`, `SET SESSION`, `\[Latency: client-side: .*`,
		`\(\d+ rows?\)`, `Query \w+, FINISHED.*`, `https?://\S+/query\.html\?\w+`, `Splits: .*`, `[\d.:]+ \[\d+ rows.*`,
	}, "|") + `)$`)

	// promptLine asks for the statement, and typedOn is a further line of what it asks.
	promptLine = input.Pattern(`^` + sqlPrompt + ` *(?i:(?:show|use|set)\b.*)?$`)
	typedOn    = input.Pattern(`^[. ]*-?>`)

	// recordLine begins the vertical form of DataFrame.show and of Trino's CLI, in which a label comes before each value.
	recordLine = input.Pattern(`^-(?:RECORD \d+|\[ RECORD \d+ \])[-+]*$`)
	label      = input.Pattern(`^ *` + heading + `? *\|`)

	// pythonLine is the statement as Python shows a string or a Row, maybe in a list. The group is the literal.
	pythonLine = input.Pattern(`^(?:Out\[\d+\]: *)?\[?(?:Row\(createtab_stmt=)?('CREATE .*'|"CREATE .*")\)?\]?$`)

	// escapedLine begins the statement on one line, with its line breaks escaped: as Trino's TSV has it,
	// where the group shows Trino's indentation, or as it is copied out of the box of DataFrame.show.
	escapedLine = input.Pattern(`^CREATE [^(]*\(\\n(   )?`)

	// shownEscape matches what is quoted, in which escapes stay, or else a line break or tab as
	// DataFrame.show escapes it. lineBreak matches what keeps its line breaks, or else one.
	shownEscape = input.Pattern(quoted + `|\\[nrt]`)
	lineBreak   = input.Pattern(`(?s)` + quoted + `|--[^\n]*\n|\n`)

	createWords = input.Pattern(`(?i)\b(create|replace)\s+(\w+\s+){0,3}table\b`)
)

// Find returns the offset of the first words in text that begin a table's declaration, or -1.
func Find(text string) int {
	if at := createWords().FindStringIndex(text); at != nil {
		return at[0]
	}
	return -1
}

// unframe removes what an SQL client prints around the output of SHOW CREATE
// TABLE. Lines keep their numbers, and columns too, unless a client has escaped a quote or a backslash.
func unframe(text string) string {
	lines := strings.Split(text, "\n")
	var asking, listed, boxed, vertical, csv, inCell bool
	for i, line := range lines {
		trimmed := strings.TrimSpace(line)
		if trimmed == "" {
			continue
		}
		asks := promptLine().MatchString(trimmed) || asking && typedOn().MatchString(trimmed)
		asking = asks && !strings.HasSuffix(trimmed, ";")
		switch {
		case inCell:
			lines[i], inCell = uncsv(line, true)
		case asks || clientLine().MatchString(trimmed):
			// Hive and Athena give each line a row of its own, which CSV may then quote.
			boxed, csv = boxed || trimmed[0] == '+', csv || strings.Trim(trimmed, `"`) == "createtab_stmt"
			lines[i] = ";"
		case recordLine().MatchString(trimmed):
			lines[i], vertical = ";", true
		case pythonLine().MatchString(trimmed) && (trimmed[0] != '"' || strings.Contains(trimmed, `(\n`)): // else it is CSV
			lines[i] = unpython(line)
		case !boxed && escapedLine().MatchString(trimmed):
			if escapedLine().FindStringSubmatch(trimmed)[1] == "" {
				lines[i] = unescape(line) + ";"
			} else {
				lines[i] = oneLine(tsvEscapes.Replace(line)) + ";"
			}
		case listed || strings.HasPrefix(trimmed, "[CREATE "): // as Scala prints a Row
			if !listed {
				line = strings.Replace(line, "[", ";", 1)
			}
			body, ended := strings.CutSuffix(strings.TrimRight(line, " "), "]")
			if lines[i], listed = body, !ended; ended {
				lines[i] += ";"
			}
		case strings.HasPrefix(trimmed, `"CREATE `), csv && strings.HasPrefix(line, `"`):
			lines[i], inCell = uncsv(line, false)
			csv = true
		case vertical:
			lines[i] = unescape(label().ReplaceAllStringFunc(line, func(s string) string { return strings.Repeat(" ", len(s)) }))
		case boxed:
			lines[i] = unescape(unbox(line))
		}
	}
	return strings.Join(lines, "\n")
}

func unbox(line string) string {
	line = strings.TrimSuffix(strings.TrimRight(line, " \r"), "|")
	if strings.HasPrefix(strings.TrimLeft(line, " "), "|") {
		line = strings.Replace(line, "|", " ", 1)
	}
	return line
}

// unescape undoes DataFrame.show, which leaves backslashes as they are.
func unescape(line string) string {
	return oneLine(shownEscape().ReplaceAllStringFunc(line, func(s string) string {
		switch s {
		case `\n`:
			return "\n"
		case `\r`, `\t`:
			return "  "
		}
		return s
	}))
}

// oneLine puts two spaces, the width of its escape, for each line break that means no more than they do.
func oneLine(text string) string {
	return lineBreak().ReplaceAllStringFunc(text, func(s string) string {
		if s == "\n" {
			return "  "
		}
		return s
	})
}

// tsvEscapes are those of TsvPrinter in Trino's CLI.
var tsvEscapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\f`, "\f", `\b`, "\b")

// unpython decodes a line that pythonLine matches. One that holds no single literal stays, to be refused.
func unpython(line string) string {
	literal := pythonLine().FindStringSubmatch(strings.TrimSpace(line))[1]
	var b strings.Builder
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		// Python's \xa0 is a character, and not a byte.
		r, _, tail, err := strconv.UnquoteChar(rest, literal[0])
		if err != nil {
			return line
		}
		b.WriteRune(r)
		rest = tail
	}
	return strings.Repeat(" ", strings.Index(line, literal)) + ";" + oneLine(b.String()) + ";"
}

// uncsv decodes one line of a quoted CSV cell, and reports whether the cell goes on.
func uncsv(line string, open bool) (string, bool) {
	var b strings.Builder
	for i := 0; i < len(line); i++ {
		switch {
		case line[i] != '"':
			b.WriteByte(line[i])
		case open && strings.HasPrefix(line[i:], `""`):
			b.WriteByte('"')
			i++
		case !open && strings.HasPrefix(line[i:], `"CREATE `):
			b.WriteByte(';')
			open = true
		default:
			b.WriteByte(' ')
			open = !open
		}
	}
	return b.String(), open
}

// syntaxRemedy knows the causes that come of pasting: a look-alike of a sign, or a frame of some other client.
func syntaxRemedy(text string, err *sqlsyntax.Error) string {
	offset := min(err.Offset, len(text))
	rest, remedy := text[offset:], err.Remedy
	switch {
	case strings.HasPrefix(rest, "#"), strings.HasPrefix(rest, "//"):
		remedy = "in SQL, a comment begins with --"
	case strings.HasPrefix(err.Message, "expected a statement") && Find(text) >= 0:
		remedy = "check its spelling; of a client's output, keep only the statement, from CREATE to its end"
	}
	return cmp.Or(input.Retype(rest), remedy)
}
