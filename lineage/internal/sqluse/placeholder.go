package sqluse

import (
	"iter"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
)

// IsOwnMark reports whether a comment is lakeplan's mark and nothing else. One that speaks of the
// mark does not hide its statement.
func IsOwnMark(comment string) bool {
	return strings.Trim(comment, "-#/* \t\r\n") == lakeschema.OwnSQL
}

// Each word needs its sequel, so that prose which starts with one is not taken.
var startsAsSQL = input.Pattern(`(?is)^(?:[\s(]+|--[^\n]*\n|/\*.*?\*/)*(?:select\s.*\bfrom\s|with\s+\S+\s+as\s*\(|insert\s+(?:into|overwrite)\s|merge\s+into\s|delete\s+from\s|update\s+\S+\s+set\s|create\s[\w\s]*(?:view|table)\s|use\s+\S+\s*;)`)

// StartsAsSQL reports whether text opens with a query, a write, a definition or USE.
func StartsAsSQL(text string) bool { return startsAsSQL().MatchString(text) }

// foreign are the placeholders of shells, Databricks widgets, str.format and printf. No SQL looks like them.
const foreign = `\{\{[^{}\n]*\}\}|\$\{[^{}\n]*\}|\$\(\w+\)|\$\w+|\{[\w.\[\]]*\}|%\(\w+\)s|%[sv]\b`

// Where only a table can stand, bind variables and the like are placeholders too.
const foreignOrBound = foreign + `|[:@&]+\w+|<\w+>`

var (
	foreignHole = input.Pattern(foreign)
	tableHole   = input.Pattern(foreignOrBound)
	tablePlace  = input.Pattern(`(?i)\b(?:from|join|into|overwrite|table|update|using)\s+((?:[\w.` + "`" + `"]|` + foreignOrBound + `)+)`)
	queryStart  = input.Pattern(`(?i)\b(?:select\s|insert\s+(?:into|overwrite)\s|merge\s+into\s|delete\s+from\s)`)
)

// withHoles returns text with a hole for each foreign placeholder, if it has any.
func withHoles(text Text) (Text, bool) {
	var b Builder
	at, spans := 0, foreignHole().FindAllStringIndex(text.SQL, -1)
	for _, span := range spans {
		b.Add(text.SQL[at:span[0]], at)
		b.Add(Hole, span[0])
		at = span[1]
	}
	b.Add(text.SQL[at:], at)
	return b.Text(text), spans != nil
}

// openTables yields, as patterns, the tables from an offset on whose names hold a foreign placeholder.
func openTables(text string, from int) iter.Seq2[int, lakeschema.Path] {
	return func(yield func(int, lakeschema.Path) bool) {
		for _, m := range tablePlace().FindAllStringSubmatchIndex(text[from:], -1) {
			name := tableHole().ReplaceAllLiteralString(text[from+m[2]:from+m[3]], Hole)
			if hasHole(name) && !yield(from+m[2], strings.Split(unquoter.Replace(name), ".")) {
				return
			}
		}
	}
}

var (
	unquoter = strings.NewReplacer("`", "", `"`, "")
	// fileFormats stand where a schema would, before a path: delta.`s3://lake/orders`.
	fileFormats = []string{"delta", "parquet", "orc", "iceberg", "hudi"}
)

// mayBeAt reports whether a name with a hole in its last part may be the target's location.
func mayBeAt(pattern lakeschema.Path, t *lineage.Target) bool {
	place := strings.TrimRight(strings.ReplaceAll(pattern.Last(), `\`, "/"), "/*")
	if !strings.Contains(place, "/") {
		return len(pattern) == 2 && slices.Contains(fileFormats, lakeschema.FoldName(pattern[0])) && strings.Trim(place, holes) == ""
	}
	location := strings.TrimRight(strings.ReplaceAll(t.Location, `\`, "/"), "/")
	names := []string{tablename.Split(t.Name).Last(), location[strings.LastIndexByte(location, '/')+1:]}
	for folder := range strings.SplitSeq(place, "/") {
		if strings.Trim(folder, holes) != "" && slices.ContainsFunc(names, func(name string) bool { return fitsPattern(folder, name) }) {
			return true
		}
	}
	if location == "" {
		return strings.Trim(place[strings.LastIndexByte(place, '/')+1:], holes) == ""
	}
	afterScheme := func(s string) string { return s[strings.Index(s, "://")+1:] }
	return fitsPattern(afterScheme(place), afterScheme(location))
}
