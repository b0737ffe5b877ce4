package openlineage

import (
	"slices"
	"strings"
	"unicode"

	"lakeplan/internal/clash"
	"lakeplan/internal/fieldpath"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/sqluse"
)

// claim is a use that one run shows, and the places that it feeds.
type claim struct {
	use  lineage.Use
	into []place
}

func possible(path lakeschema.Path, reason string, into []place) claim {
	return claim{lineage.Use{Access: lineage.Possible, Path: path, Reason: reason}, into}
}

// claims returns what a run did with a target, and whether it says so column by column.
func (r *reporter) claims(c *contact, v visit) (claims []claim, detailed bool) {
	if c.access == lineage.Writes {
		return writes(c.match.Target, v.output(v.dataset))
	}
	return r.reads(c.match.Target, v)
}

// hiddenColumns are those that engines add to every table.
var hiddenColumns = []string{"_file", "_pos", "_spec_id", "_partition", "_deleted", "_metadata", "_row_id", "_last_updated_sequence_number"}

func (r *reporter) reads(t *lineage.Target, v visit) (claims []claim, detailed bool) {
	var fields []string
	into := map[string][]place{}
	var all, blind []place
	for _, out := range v.outputs {
		label := r.catalog.label(out.id)
		// An output with no column lineage may be made of any field of any input.
		if all = append(all, place{dataset: label}); len(out.columns)+len(out.feeds) == 0 && !out.structural {
			blind = append(blind, place{dataset: label})
		}
		for _, f := range out.feeds {
			switch {
			case f.from != v.dataset:
			case f.field == "" || f.field == "*":
				blind = append(blind, place{label, f.column})
			case slices.Contains(hiddenColumns, f.field) && lakeschema.Index(t.Fields, f.field) < 0:
			default:
				if into[f.field] == nil {
					fields = append(fields, f.field)
				}
				into[f.field] = append(into[f.field], place{label, f.column})
			}
		}
	}
	var read []lakeschema.Path
	for _, field := range fields {
		for _, path := range fieldPaths(t, field) {
			claims = append(claims, claim{lineage.Use{Access: lineage.Reads, Path: path}, into[field]})
			if found, rest := fieldpath.Resolve(t.Fields, path); len(rest) == 0 {
				read = append(read, found)
			}
		}
	}
	const noDetail = "reads the table, and its events do not say which columns"
	switch {
	case len(fields) == 0:
		return append(claims, possible(nil, noDetail, all)), false
	case len(blind) > 0:
		return append(claims, possible(nil, noDetail+" go into "+blind[0].String(), blind)), false
	}
	// Many producers leave filters and joins out of column lineage.
	for _, query := range v.queries {
		for _, path := range mentioned(nil, t.Fields, r.wordsOf(query), read) {
			claims = append(claims, possible(path, "its SQL has the word "+path.Last()+", though its column lineage does not", all))
		}
	}
	return claims, true
}

// mentioned returns the fields whose names are among words, and that no path in read accounts for.
func mentioned(parent lakeschema.Path, fields []lakeschema.Field, words map[string]bool, read []lakeschema.Path) (paths []lakeschema.Path) {
	for _, f := range fields {
		path := parent.Child(f.Name)
		switch {
		case slices.ContainsFunc(read, path.Within):
		case slices.ContainsFunc(read, path.Overlaps):
			paths = append(paths, mentioned(path, f.Type.Fields, words, read)...)
		case !slices.ContainsFunc(split(f.Name), func(word string) bool { return !words[word] }):
			paths = append(paths, path)
		}
	}
	return paths
}

func split(text string) []string {
	return strings.FieldsFunc(clash.Look(text), func(r rune) bool { return r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
}

func (r *reporter) wordsOf(query string) map[string]bool {
	if r.words[query] == nil {
		r.words[query] = map[string]bool{}
		for _, word := range split(query) {
			r.words[query][word] = true
		}
	}
	return r.words[query]
}

func writes(t *lineage.Target, out *output) (claims []claim, detailed bool) {
	var named []lakeschema.Path
	for _, column := range slices.Compact(slices.Sorted(slices.Values(out.columns))) {
		for _, path := range fieldPaths(t, column) {
			named = append(named, path)
			claims = append(claims, claim{use: lineage.Use{Access: lineage.Writes, Path: path}})
		}
	}
	// The schema facet is mostly the table's own, so it does not show that the job spells a column out.
	for _, f := range out.schema {
		for _, path := range fieldPaths(t, f.Name) {
			if !slices.ContainsFunc(named, path.Overlaps) {
				claims = append(claims, claim{use: lineage.Use{Access: lineage.Writes, Path: path, Star: true}})
			}
		}
	}
	if len(claims) == 0 {
		return []claim{possible(nil, "writes the table, and its events do not say which columns", nil)}, false
	}
	return claims, true
}

// isOwn reports whether lakeplan wrote all of the run's SQL. Answers are kept in known, by text.
func (r *run) isOwn(known map[string]bool) bool {
	for _, query := range r.queries {
		own, done := known[query]
		if !done {
			own = isOwnSQL(query)
			known[query] = own
		}
		if !own {
			return false
		}
	}
	return len(r.queries) > 0
}

// isOwnSQL wants the mark in a comment of every statement: a user's script may have one of ours pasted in.
func isOwnSQL(query string) bool {
	if !strings.Contains(query, lakeschema.OwnSQL) {
		return false
	}
	marked := func(t sqlsyntax.Token) bool { return sqluse.IsOwnMark(t.Text) }
	unmarked := func(s sqlsyntax.Statement) bool { return !slices.ContainsFunc(s.Comments, marked) }
	// Dialects differ on where a string ends.
	return !slices.ContainsFunc(sqlsyntax.ParseScript(query, sqlsyntax.Spark), unmarked) ||
		!slices.ContainsFunc(sqlsyntax.ParseScript(query, sqlsyntax.Trino), unmarked)
}
