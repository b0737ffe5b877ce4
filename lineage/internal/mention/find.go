package mention

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"lakeplan/internal/clash"
	"lakeplan/internal/input"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/gather"
)

// hit is a target's name, where a file first speaks of it.
type hit struct {
	name string
	line int
}

type finder struct {
	targets *gather.Targets
	// words are the last words of the targets' names and locations, as clash.Look gives them.
	words map[string]bool
}

func isWordRune(r rune) bool {
	return r == '_' || r >= 0x80 || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
}

func newFinder(targets *gather.Targets) *finder {
	f := &finder{targets: targets, words: map[string]bool{}}
	for _, m := range targets.All() {
		for _, name := range append([]string{m.Target.Name, m.Target.Location}, m.Target.Aliases...) {
			if words := strings.FieldsFunc(name, func(r rune) bool { return !isWordRune(r) }); len(words) > 0 {
				f.words[clash.Look(words[len(words)-1])] = true
			}
		}
	}
	return f
}

const quotes = "\"'`\\[\\]\\\\"

// Each is matched against what comes before a table's name.
var (
	qualifier  = input.Pattern(`([$%@:&]?[\w\pL\pM-]+|[})>])[` + quotes + `]*\.[` + quotes + `]*$`)
	inLocation = input.Pattern(`(?:\w+:/|\$\w+|\})[^\s"',]*/$`)
	// belowVariable is a path of Windows that starts with a variable.
	belowVariable = input.Pattern(`(?:\$\w+|[}%])(?:\\[^\s"',]*)?\\$`)
	fromRoot      = input.Pattern(`[\s"'=](/(?:[^\s"',]*/)?)$`)
	afterFrom     = input.Pattern(`(?i)\b(?:from|join|into|update|using|overwrite)[\s` + quotes + `]+$`)
	afterKey      = input.Pattern(`(?i)(?:table|relation|dataset)\w*(?:[\s:=(>` + quotes + `-]|\w+["']?,)+$`)
	asValue       = input.Pattern(`(?:[:=,\[]|\n\s*-)[ "']*$`)
	queryWord     = input.Pattern(`(?i)\b(?:select|insert|merge|delete|update)\b`)
	escapes       = strings.NewReplacer(`\n`, "  ", `\t`, "  ", `\r`, "  ", `\/`, "/", "&quot;", `"`, "&#10;", " ", "&#13;", " ")
	codePoint     = input.Pattern(`\\u[0-9a-fA-F]{4}`)
)

// spellCodePoints replaces JSON's \u escapes, and adds no line break.
func spellCodePoints(text string) string {
	if !strings.Contains(text, `\u`) {
		return text
	}
	return codePoint().ReplaceAllStringFunc(text, func(escape string) string {
		r, _, _, _ := strconv.UnquoteChar(escape, 0)
		return string(max(r, ' '))
	})
}

// find appends the mentions in text, which starts at the given line, that hits lacks.
func (f *finder) find(hits []hit, text string, line int) []hit {
	known := func(m gather.Match) bool {
		return slices.ContainsFunc(hits, func(h hit) bool { return h.name == m.Target.Name })
	}
	text = spellCodePoints(text)
	for at, matches := range f.targets.OnDrives(text) { // while the \t of C:\tables is still there
		for _, m := range matches {
			if !known(m) {
				hits = append(hits, hit{m.Target.Name, line + strings.Count(text[:at], "\n")})
			}
		}
	}
	if strings.ContainsAny(text, `\&`) {
		text = escapes.Replace(text)
	}
	for start, counted := 0, 0; start < len(text); start++ {
		end := start
		for end < len(text) && isWordRune(rune(text[end])) {
			end++
		}
		if end > start && f.words[clash.Look(text[start:end])] {
			for _, m := range f.meant(text, start, end) {
				if !known(m) {
					line, counted = line+strings.Count(text[counted:start], "\n"), start
					hits = append(hits, hit{m.Target.Name, line})
				}
			}
		}
		start = end
	}
	return hits
}

// meant returns the targets that the word from start to end may name. A bare name is an ordinary
// word, unless it stands in a query, under a key such as "table", or as a value near its schema's name.
func (f *finder) meant(text string, start, end int) []gather.Match {
	const longestName = 255
	for start > 1 && end-start < longestName && text[start-1] == '-' && isWordRune(rune(text[start-2])) { // order-lines
		for start--; start > 0 && isWordRune(rune(text[start-1])); {
			start--
		}
	}
	word, before := text[start:end], text[max(start-200, 0):start]
	if strings.HasSuffix(before, "/") {
		if place := inLocation().FindString(before); place != "" && !strings.HasPrefix(place, "http") {
			if strings.ContainsAny(place, "$}") {
				return f.targets.ByName(lakeschema.Path{word})
			}
			return f.targets.ByLocation(place + word)
		}
		if m := fromRoot().FindStringSubmatch(before); m != nil { // most such paths are routes, so only the table's own counts
			return slices.DeleteFunc(f.targets.ByLocation(m[1]+word), func(m gather.Match) bool { return !m.Covers() })
		}
		return nil
	}
	if strings.HasSuffix(before, `\`) && belowVariable().MatchString(before) {
		return f.targets.ByName(lakeschema.Path{word})
	}
	if strings.HasSuffix(strings.TrimRight(before, "\"'`[\\"), ".") {
		if m := qualifier().FindStringSubmatch(before); m != nil && !strings.ContainsAny(m[1], "$%@&})>") {
			return f.inSchema(strings.TrimPrefix(m[1], ":"), word)
		}
		return f.targets.ByName(lakeschema.Path{word})
	}
	matches, near := f.targets.ByName(lakeschema.Path{word}), text[max(start-4096, 0):min(end+512, len(text))]
	// A file of data may have the word in every row, so the patterns run only where they can match.
	lower := strings.ToLower(before)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) })
	}
	if has("table", "relation", "dataset") && afterKey().MatchString(before) ||
		has("from", "join", "into", "update", "using", "overwrite") && afterFrom().MatchString(before) && queryWord().MatchString(near) {
		return matches
	}
	return slices.DeleteFunc(matches, func(m gather.Match) bool {
		schema := tablename.Split(m.Target.Name).Parent().Last()
		isNear := func(form string) bool { return strings.Contains(near, form) }
		return schema == "" || !slices.ContainsFunc(clash.Forms(schema), isNear) || !asValue().MatchString(before)
	})
}

// inSchema returns the targets that a qualified name may mean. Chinese has no blank between a word and
// the name that follows it, so the schema may also start after any letter that is not ASCII.
func (f *finder) inSchema(schema, table string) []gather.Match {
	matches := f.targets.ByName(lakeschema.Path{schema, table})
	for len(matches) == 0 && !clash.IsASCII(schema) {
		first, size := utf8.DecodeRuneInString(schema)
		if schema = schema[size:]; schema == "" {
			return f.targets.ByName(lakeschema.Path{table})
		} else if first >= utf8.RuneSelf {
			matches = f.targets.ByName(lakeschema.Path{schema, table})
		}
	}
	return matches
}
