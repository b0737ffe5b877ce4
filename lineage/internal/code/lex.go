package code

import (
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lineage/internal/sqluse"
)

type tokenKind int

const (
	symbol tokenKind = iota
	word
	literal
	magic // a notebook's line that starts with % or !
)

type token struct {
	kind tokenKind
	// text of a literal is what stands between its quotes, from pos on.
	text    string
	pos     int
	newLine bool
	// raw strings have no escapes, and interpolated ones have expressions.
	raw, interpolated bool
	// broken marks a string of one line that runs on. After it, strings and code may have changed places.
	broken bool
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

var (
	charLiteral = input.Pattern(`^'(?:\\.|[^\\'])'`)
	lineMagic   = input.Pattern(`^(?:%{1,2}(?:sql|sparksql|athena|trino|bigquery|run|sh)\b|![a-z]).*(?:\\\n.*)*`)
	stringKind  = input.Pattern(`^(?i:[rbufs]{1,2}|raw)$`)
)

// lex drops blanks and comments. A quote that is not closed runs to the end.
func lex(text string, lang language) []token {
	var tokens []token
	newLine := true
	for i := 0; i < len(text); {
		c, rest := text[i], text[i:]
		t, size := token{pos: i, newLine: newLine}, 1
		switch {
		case c <= ' ', c == '\\' && strings.HasPrefix(rest, "\\\n"):
			if newLine = newLine || c == '\n'; c == '\\' {
				i++
			}
			i++
			continue
		case lang == python && c == '#', lang == jvm && strings.HasPrefix(rest, "//"):
			i += until(rest, "\n")
			continue
		case lang == jvm && strings.HasPrefix(rest, "/*"):
			i += 2 + until(rest[2:], "*/")
			i = min(i+2, len(text))
			continue
		case lang == jvm && c == '\'':
			size = max(len(charLiteral().FindString(rest)), 1)
		case lang == python && (c == '%' || c == '!') && lineMagic().MatchString(rest):
			t.kind, size = magic, len(lineMagic().FindString(rest))
		case isWordByte(c):
			for t.kind = word; size < len(rest) && isWordByte(rest[size]); size++ {
			}
			if size < len(rest) && (rest[size] == '"' || rest[size] == '\'' && lang == python) && stringKind().MatchString(rest[:size]) {
				prefix := strings.ToLower(rest[:size])
				t.raw, t.interpolated = strings.Contains(prefix, "r"), lang == jvm || strings.Contains(prefix, "f")
				size += t.quoted(text, i+size, lang)
			}
		case c == '"', c == '\'':
			size = t.quoted(text, i, lang)
		}
		if t.kind != literal {
			t.text = rest[:size]
		}
		tokens, newLine, i = append(tokens, t), false, i+size
	}
	return tokens
}

func until(text, closer string) int {
	if n := strings.Index(text, closer); n >= 0 {
		return n
	}
	return len(text)
}

// quoted makes t the string that opens at start, and returns its length with the quotes.
func (t *token) quoted(text string, start int, lang language) int {
	quote := text[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[start:], triple) {
		quote = triple
	}
	t.kind, t.pos = literal, start+len(quote)
	i := t.pos
	for ; i < len(text) && !strings.HasPrefix(text[i:], quote); i++ {
		if text[i] == '\\' && (lang == python || len(quote) == 1) {
			i++
		} else if text[i] == '$' && t.interpolated && lang == jvm { // ${...} may hold quotes
			i += max(dollarSize(text[i:])-1, 0)
		} else if text[i] == '\n' && len(quote) == 1 {
			t.broken = true
		}
	}
	i = min(i, len(text))
	for lang == jvm && len(quote) == 3 && strings.HasPrefix(text[i:], `""""`) { // the last three close it
		i++
	}
	t.text = text[t.pos:i]
	return min(i+len(quote), len(text)) - start
}

var (
	pythonField = input.Pattern(`^\{[\w.\[\]!:]*\}`)
	percent     = input.Pattern(`^%(?:\(\w+\)|\d+\$)?[\d.]*[sdfr]`)
	dollarName  = input.Pattern(`^\$[A-Za-z_]\w*`)
)

// dollarSize returns the length of the $name or ${...} at the start of text, or 0.
func dollarSize(text string) int {
	const longest = 1024
	if strings.HasPrefix(text, "${") {
		return strings.IndexByte(text[:min(len(text), longest)], '}') + 1
	}
	return len(dollarName().FindString(text))
}

// decode appends a string's value, with a hole for each placeholder. In a formatted string, %s is one.
func (t token) decode(b *sqluse.Builder, lang language, formatted bool) {
	for i := 0; i < len(t.text); {
		rest := t.text[i:]
		size := strings.IndexAny(rest, `\{}$%`)
		var piece string
		switch c := rest[0]; {
		case size != 0:
			if size < 0 {
				size = len(rest)
			}
			piece = rest[:size]
		case c == '\\' && !t.raw && len(rest) > 1:
			size, piece = 2, unescape(rest[:2])
		case lang == python && (t.interpolated || formatted) && (strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}")):
			size, piece = 2, rest[:1]
		case lang == python && c == '{' && t.interpolated:
			size, piece = min(until(rest, "}")+1, len(rest)), sqluse.Hole
		case lang == python && c == '{' && (i == 0 || !strings.Contains("${", t.text[i-1:i])) && pythonField().MatchString(rest):
			size, piece = len(pythonField().FindString(rest)), sqluse.Hole
		case lang == jvm && c == '$' && dollarSize(rest) > 0:
			size, piece = dollarSize(rest), sqluse.Hole
		case c == '%' && formatted && percent().MatchString(rest):
			size, piece = len(percent().FindString(rest)), sqluse.Hole
		default:
			size, piece = 1, rest[:1]
		}
		b.Add(piece, t.pos+i)
		i += size
	}
}

func unescape(escape string) string {
	switch escape[1] {
	case 'n', 'r':
		return "\n"
	case 't':
		return "\t"
	case '\n':
		return ""
	case '\\', '\'', '"':
		return escape[1:]
	}
	return escape
}

// concatenation reads the expression that starts with the string at tokens[start]: strings side by
// side or joined by +, with a hole for any other operand, and the calls that fill or trim them.
// It returns the index after it, and the strings that stand inside those operands and calls.
func concatenation(text sqluse.Text, tokens []token, start int, lang language) (built sqluse.Text, end int, inner []token) {
	is := func(i int, symbol string) bool {
		return i < len(tokens) && tokens[i].kind != literal && tokens[i].text == symbol
	}
	// operand passes over a name or group, with its calls, subscripts and attributes.
	operand := func(i int) int {
		for depth, first := 0, true; i < len(tokens); i, first = i+1, false {
			switch t := tokens[i]; {
			case depth == 0 && !first && t.newLine && !is(i, "."):
				return i
			case is(i, "("), is(i, "["), is(i, "{"):
				depth++
			case depth > 0 && (is(i, ")") || is(i, "]") || is(i, "}")):
				depth--
			case depth == 0 && !first && !is(i, ".") && !is(i-1, "."):
				return i
			case t.kind == literal:
				inner = append(inner, t)
			}
		}
		return i
	}
	var (
		pieces            []token
		formatted, margin bool
	)
	for end = start; end < len(tokens); {
		switch t := tokens[end]; {
		case t.kind == literal && (end == start || lang == python || is(end-1, "+")):
			pieces, end = append(pieces, t), end+1
		case is(end, "+") && end+1 < len(tokens) && tokens[end+1].kind == literal:
			end++
		case is(end, "+"):
			pieces, end = append(pieces, token{text: sqluse.Hole, pos: t.pos}), operand(end+1)
		case is(end, "%"):
			formatted, end = true, operand(end+1)
		case is(end, ".") && keepsSQL(tokens, end+1):
			name := tokens[end+1].text
			formatted, margin = formatted || strings.HasPrefix(name, "format"), margin || strings.HasSuffix(name, "Margin")
			if end += 2; is(end, "(") {
				end = group(tokens, end, &inner)
			}
		default:
			return assemble(text, pieces, lang, formatted, margin), end, inner
		}
	}
	return assemble(text, pieces, lang, formatted, margin), end, inner
}

// keepsSQL reports whether tokens[i] is a method that changes only a string's placeholders or blanks.
func keepsSQL(tokens []token, i int) bool {
	if i >= len(tokens) {
		return false
	}
	switch tokens[i].text {
	case "format", "formatted", "stripMargin", "trimMargin", "trimIndent", "stripIndent", "strip", "trim":
		return true
	}
	return false
}

// group returns the index after the parentheses that open at i, and gathers the strings in them.
func group(tokens []token, i int, inner *[]token) int {
	for depth := 0; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.kind == literal:
			*inner = append(*inner, t)
		case t.text == "(":
			depth++
		case t.text == ")":
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return i
}

var marginLine = input.Pattern(`(?m)^[ \t]*\|`)

func assemble(text sqluse.Text, pieces []token, lang language, formatted, margin bool) sqluse.Text {
	var b sqluse.Builder
	for _, t := range pieces {
		if margin {
			t.text = marginLine().ReplaceAllStringFunc(t.text, func(s string) string { return strings.Repeat(" ", len(s)) })
		}
		t.decode(&b, lang, formatted)
	}
	return b.Text(text)
}
