package querylog

import (
	"slices"
	"strings"
	"unicode/utf8"

	"lakeplan/internal/input"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/sqluse"
)

var (
	cutMark = input.Pattern(`(?i)(?:(?:\.\.\.|…)\s*)?(?:\.\.\.|…|[\[(<]\s*truncated[^\n]{0,40}[\])>]|\(\d+ more \w+\)|\.\.\.\s*truncated)\s*$`)
	// limits are the lengths to which engines and exports cut a query.
	limits  = []int{255, 256, 500, 512, 1000, 1024, 2000, 2048, 4000, 4096, 5000, 8000, 8192, 10000, 16384, 32767, 65535, 65536, 100000, 262144, 1000000}
	clause  = input.Pattern(`(?i)\b(?:select|from|where|join|and|or|by|union)\s`)
	escapes = strings.NewReplacer(`\n`, "\n", `\r`, "\n", `\t`, "\t")
)

// limitOf returns the length of the longest query, if it is one that logs cut to, or else 0.
func limitOf(records []record) int {
	var bytes, runes int
	for _, r := range records {
		bytes, runes = max(bytes, len(r.query)), max(runes, utf8.RuneCountInString(r.query))
	}
	for _, longest := range []int{bytes, runes} {
		if slices.Contains(limits, longest) {
			return longest
		}
	}
	return 0
}

// unescape restores the line breaks of a query whose log wrote them as \n.
func unescape(query string) string {
	if strings.Contains(query, "\n") || !strings.Contains(query, `\n`) {
		return query
	}
	return escapes.Replace(query)
}

// lacksFrom reports whether a query ends, unfinished, before it has come to a table.
func lacksFrom(query string) bool {
	if lower := strings.ToLower(query); strings.Contains(lower, "from") || !strings.Contains(lower, "select") || len(query) > sqluse.MaxScript {
		return false
	}
	return slices.ContainsFunc(sqlsyntax.ParseScript(query, sqlsyntax.Trino), func(s sqlsyntax.Statement) bool { return s.Err != nil })
}

// damage returns the doubts about a query that its log cut short, or put on one line.
func damage(query string, atLimit bool) []sqluse.Opaque {
	kept := query
	if tail := max(len(query)-64, 0); strings.Contains(query[tail:], "...") || strings.ContainsAny(query[tail:], "…])>") {
		kept = query[:tail] + cutMark().ReplaceAllString(query[tail:], "")
	}
	if (kept != query || atLimit || lacksFrom(query)) && kept != "" && !strings.Contains(query, "/* "+lakeschema.OwnSQL+" */") {
		const reason = "the log cut the query short"
		return []sqluse.Opaque{
			{Text: sqluse.Plain(kept + sqluse.Hole), Reason: reason},
			{Text: sqluse.Plain(kept), Reason: reason + ", and it names the field", FieldsOf: []lakeschema.Path{{sqluse.Hole}}},
		}
	}
	if strings.Contains(query, "\n") || !strings.Contains(query, "--") || len(query) > sqluse.MaxScript {
		return nil
	}
	tokens := sqlsyntax.Tokenize(query, sqlsyntax.Spark)
	if last := tokens[len(tokens)-1]; last.Kind == sqlsyntax.Comment && strings.HasPrefix(last.Text, "--") && clause().MatchString(last.Text) {
		return []sqluse.Opaque{{Text: sqluse.Plain(query), Reason: "the log has no line breaks, so the end of a -- comment is not known"}}
	}
	return nil
}
