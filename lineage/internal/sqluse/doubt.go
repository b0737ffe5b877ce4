package sqluse

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lakeplan/internal/input"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/gather"
)

// doubt is something that may use tables in ways that are not known. It gives a dataset's name, a
// temporary view, or text in which to look for names once all datasets are known.
type doubt struct {
	reason string
	name   lakeschema.Path
	view   *tempView
	pos    int

	text  Text
	where scan
	defaults
	// words, if set, limits the doubt to the columns that it names.
	words string
	// program is set if text is a whole program, and not one of its strings.
	program bool
	// spared are targets that the doubt is not about, though it may name them.
	spared []gather.Match
}

// scan says where in a text a table may be named.
type scan int

const (
	anywhere    scan = iota
	inSQL            // outside comments; a placeholder may be a table
	inStrings        // in SQL's strings
	inLocations      // only as a location
	inTags           // in a template's strings
	inCode           // anywhere in a program's string
)

func (r *resolver) doubt(span sqlsyntax.Span, reason string, where scan) {
	r.doubts = append(r.doubts, doubt{text: r.text.Slice(span.Pos, span.End), reason: reason, where: where, defaults: r.defaults})
}

// isNameRune takes marks too, which are the accents of NFD and the vowels of Hindi and Thai.
func isNameRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
}

// isOdd reports whether a name is more than one word, as `order date` is.
func isOdd(name string) bool {
	return strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) })
}

var (
	quoted       = input.Pattern(`'[^']*'|"[^"]*"`)
	location     = input.Pattern("(?:[^\\s'\"`,()=]*/|(?:\\$\\{\\w+\\}|[\\w\\pL][\\w\\pL.:-]*)\\\\+[\\w\\pL])[^\\s'\"`,()]+")
	beforeTable  = input.Pattern("(?i)\\b(?:from|join|into|table|update|using|overwrite)[\\s`\"]*$")
	tableWord    = input.Pattern(`(?i)\b(?:from|join|into|tables?|update|using|overwrite)\b`)
	queryWord    = input.Pattern(`(?is)^\W*(?:(?:select|with)\s.*\bfrom|insert\s+(?:into|overwrite)|merge\s+into|delete\s+from)\s`)
	computedName = input.Pattern(`(?i)\bidentifier\s*\(\s*(?:'[^']*'\s*\))?|\bexecute\s+immediate\s*(?:'[^']*'\s*(?:$|using\b|into\b))?`)
)

// searched returns the doubt's text, with blanks over the parts that cannot name a table.
func (d *doubt) searched() string {
	sql := d.text.SQL
	var spans [][]int
	switch d.where {
	case inStrings, inTags, inLocations:
		spans = quoted().FindAllStringIndex(sql, -1)
	case inSQL:
		// Dialects disagree on what is a string or a comment.
		if strings.ContainsAny(sql, `\#`) || len(sql) > sqlsyntax.MaxTokens {
			return sql
		}
		for _, t := range sqlsyntax.Tokenize(sql, sqlsyntax.Trino) {
			if t.Kind != sqlsyntax.Comment || strings.HasPrefix(t.Text, "/*!") {
				spans = append(spans, []int{t.Pos, t.End()})
			}
		}
	default:
		return sql
	}
	kept := []byte(strings.Repeat(" ", len(sql)))
	for _, span := range spans {
		copy(kept[span[0]:], sql[span[0]:span[1]])
	}
	return string(kept)
}

// dottedNames yields each run of names that dots join, with its offset. Quotes are passed over.
func dottedNames(text string) iter.Seq2[int, lakeschema.Path] {
	const gap = "`\"\\ \t\n]["
	return func(yield func(int, lakeschema.Path) bool) {
		var (
			name       lakeschema.Path
			start, end int
		)
		for i := 0; i < len(text); {
			n := strings.IndexFunc(text[i:], func(r rune) bool { return !isNameRune(r) })
			if n < 0 {
				n = len(text) - i
			}
			if first, size := utf8.DecodeRuneInString(text[i:]); n == 0 || first >= utf8.RuneSelf && unicode.IsMark(first) {
				i += size
				continue
			}
			if name != nil && (len(name) == maxNameParts || strings.Trim(text[end:i], gap) != ".") {
				if !yield(start, name) {
					return
				}
				name = nil
			}
			word := text[i : i+n]
			if name == nil {
				// A variable ($db.orders, %s.orders), or the tail of a name that needs quotes (my-db.orders).
				if start = i; i > 0 && strings.IndexByte("$%@:&-", text[i-1]) >= 0 && strings.HasPrefix(strings.TrimLeft(text[i+n:], gap), ".") {
					word = Hole
				}
			}
			name, i = append(name, word), i+n
			end = i
		}
		if name != nil {
			yield(start, name)
		}
	}
}

// names yields what may be a table's name in the doubt's text, with its offset. A name with a hole in
// its last part is a pattern.
func (d *doubt) names(text string) iter.Seq2[int, lakeschema.Path] {
	return func(yield func(int, lakeschema.Path) bool) {
		// In a program's messages and docstrings, a table's bare name is just a word.
		prose := d.where == inCode && !d.program && len(strings.Fields(text)) > 3 && !tableWord().MatchString(text)
		for offset, run := range dottedNames(text) {
			for n := 1; n <= min(len(run), maxQualifier); n++ {
				if n == 1 && prose {
					continue
				}
				if hasHole(run[n-1]) && (n < len(run) || !d.mayBeTable(text, offset, run)) {
					continue
				}
				if !yield(offset, d.qualify(run[:n])) {
					return
				}
			}
		}
		if start := queryStart().FindStringIndex(text); start != nil && (d.where == inSQL || d.where == inCode) {
			for offset, name := range openTables(text, start[0]) {
				if !yield(offset, d.qualify(name)) {
					return
				}
			}
		}
		if d.where == inSQL {
			for _, m := range computedName().FindAllStringIndex(text, -1) {
				if !strings.Contains(text[m[0]:m[1]], "'") && !yield(m[0], lakeschema.Path{Hole}) {
					return
				}
			}
		}
	}
}

// mayBeTable reports whether a name that ends in a placeholder stands where a table's could.
func (d *doubt) mayBeTable(text string, offset int, name lakeschema.Path) bool {
	before := text[max(offset-64, 0):offset]
	switch {
	case d.where == inCode:
		literal := func(part string) bool { return len(strings.Trim(part, holes+"_")) > 1 }
		return slices.ContainsFunc(name, literal) && (len(name) > 1 || len(name[0]) == len(text)) ||
			beforeTable().MatchString(before) && queryWord().MatchString(text)
	case d.where == inSQL && strings.Trim(text, holes+" \t\n") == "": // the placeholder is the statement
		return true
	}
	return beforeTable().MatchString(before)
}
