package code

import (
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lineage/internal/sqluse"
)

var (
	// Strings that go straight to one of these are for people.
	messageCalls = []string{"print", "println", "debug", "info", "warn", "warning", "error", "exception"}
	// Spark resolves the names in these against a query's tables, and not only against its result.
	reachingCalls = []string{"filter", "where", "sort", "orderBy", "sortWithinPartitions", "repartition", "repartitionByRange"}
	useSchema     = input.Pattern(`(?i)^\s*use\s+(?:(?:schema|database|namespace)\s+)?[^\s;]+[\s;]*$`)
	tableCalls    = []string{"sql", "table", "load_table", "forName"}
)

// literals finds the string expressions of a program, and which of them are run as SQL. It reports
// whether it is sure to have told strings from code.
func (p *program) literals(text sqluse.Text, lang language) bool {
	tokens, skipsDocstrings := lex(text.SQL, lang), lang == python && !strings.Contains(text.SQL, "__doc__")
	is := func(i int, words ...string) bool {
		return i >= 0 && i < len(tokens) && tokens[i].kind != literal && slices.Contains(words, tokens[i].text)
	}
	isArgument := func(from, to int) bool { return is(from-2, "sql") && is(from-1, "(") && is(to, ")", ",") }
	// A variable counts if it is set once and then only run. It maps to the tokens where that happens.
	runs, others := map[string][]int{}, map[string]int{}
	for i, t := range tokens {
		if t.kind == word && isArgument(i, i+1) {
			runs[t.text] = append(runs[t.text], i)
		} else if t.kind == word && !is(i-1, ".") {
			others[t.text]++
		}
	}
	// known holds the variables that are set to a name or to all of their SQL. named holds the tokens
	// where a string starts that is more than placeholders.
	parts, known, named := map[int]sqluse.Text{}, map[string]bool{}, map[int]bool{}
	for i, depth := 0, 0; i < len(tokens); i++ {
		if is(i, "(", "[", "{") {
			depth++
		} else if is(i, ")", "]", "}") {
			depth--
		}
		if tokens[i].kind == magic {
			p.opaque(text.Slice(tokens[i].pos, tokens[i].pos+len(tokens[i].text)))
		}
		if tokens[i].kind != literal {
			continue
		}
		built, end, inner := concatenation(text, tokens, i, lang)
		from, to := i, end
		if is(from-1, "(") && is(to, ")") && (is(from-2, "=") || is(from-2, "(")) {
			from, to = from-1, to+1
		}
		ends := to == len(tokens) || is(to, ";") || tokens[to].newLine && tokens[to].kind == word
		named[from] = strings.Trim(built.SQL, sqluse.Hole+".` ") != ""
		if is(from-1, "=") && from > 1 && named[from] {
			known[tokens[from-2].text] = !strings.Contains(built.SQL, " ") || others[tokens[from-2].text] == 1
		}
		docstring := skipsDocstrings && depth == 0 && tokens[i].newLine && (i == 0 || is(i-1, ":")) && (ends || is(to, "@"))
		switch {
		case docstring, is(from-1, "(") && is(from-2, messageCalls...) && !sqluse.StartsAsSQL(built.SQL):
		case isArgument(from, to):
			parts[i] = built
		case is(from-1, "=") && from > 1 && ends && others[tokens[from-2].text] == 1 && runs[tokens[from-2].text] != nil:
			for _, at := range runs[tokens[from-2].text] {
				parts[at] = built
			}
		default:
			p.opaque(built)
		}
		for _, t := range inner {
			var b sqluse.Builder
			t.decode(&b, lang, false)
			p.opaque(b.Text(text))
		}
		for _, t := range tokens[i:end] {
			p.interpolations(text, t, lang)
		}
		i = end - 1
	}
	reached := 0
	for i := range tokens {
		if part, ok := parts[i]; ok {
			if p.script.Parts = append(p.script.Parts, part); useSchema().MatchString(part.SQL) {
				p.schemas[part.SQL] = true
			}
		}
		if is(i, "setCurrentDatabase") {
			p.schemas[tokens[i].text] = true
		}
		if i >= reached && is(i-1, ".") && is(i, reachingCalls...) && is(i+1, "(") {
			reached = p.reaching(text, tokens, i+1)
		}
		if p.unnamed == nil && is(i-3, ".") && is(i-2, tableCalls...) && is(i-1, "(") && !named[i] && (tokens[i].kind != word || !known[tokens[i].text]) {
			at := text.Slice(tokens[i].pos, tokens[i].pos)
			p.unnamed = &at
		}
	}
	return !slices.ContainsFunc(tokens, func(t token) bool { return t.broken })
}

// reaching doubts the fields that are named in the arguments which open at i, and returns their end.
func (p *program) reaching(text sqluse.Text, tokens []token, i int) int {
	var inner []token
	end := group(tokens, i, &inner)
	for _, t := range inner {
		if t.text != "" {
			p.script.Opaque = append(p.script.Opaque, sqluse.Opaque{Text: text.Slice(t.pos, t.pos+len(t.text)), FieldsOfQueried: true,
				Reason: "a DataFrame's filter or sort names it, and can reach past the query's select list"})
		}
	}
	return end
}

var interpolation = input.Pattern(`\{[^{}]*['"][^{}]*\}`)

// interpolations reads the code inside a string, where it has strings of its own.
func (p *program) interpolations(text sqluse.Text, t token, lang language) {
	if t.kind != literal || !t.interpolated {
		return
	}
	for _, span := range interpolation().FindAllStringIndex(t.text, -1) {
		p.literals(text.Slice(t.pos+span[0]+1, t.pos+span[1]-1), lang)
	}
}
