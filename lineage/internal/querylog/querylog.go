// Package querylog reads lineage from logs of the queries that ran, as JSON Lines, a JSON list or CSV.
package querylog

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"lakeplan/internal/input"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/gather"
	"lakeplan/lineage/internal/sqluse"
)

// New returns the source, which queues what it reads in set.
func New(set *sqluse.Set) gather.Source { return &source{set: set, seen: map[repeat]*sqluse.Script{}} }

type source struct {
	set  *sqluse.Set
	seen map[repeat]*sqluse.Script
}

// logged is a query with its context.
type logged struct{ query, user, catalog, schema, dialect string }

// repeat is what makes two records the same query.
type repeat struct {
	origin *sqluse.Origin
	logged
}

type record struct {
	logged
	time string
	line int
}

func (e entry) record(query string, line int) record {
	return record{logged{query, e.first(userKeys), e.first(catalogKeys), e.first(schemaKeys), e.first(dialectKeys)}, e.first(timeKeys), line}
}

// harvest gathers a file's records. Under a key that is not the query's, one value that is plainly SQL
// shows that those which only start like it are too.
type harvest struct {
	records  []record
	doubtful map[string][]record
	holdsSQL map[string]bool
	// wrapped is SQL inside other text, in records that have no query.
	wrapped []record
}

func newHarvest() *harvest {
	return &harvest{records: []record{}, doubtful: map[string][]record{}, holdsSQL: map[string]bool{}}
}

func (h *harvest) add(r record) { h.records = append(h.records, r) }

func (h *harvest) offer(key, value string, e entry, line int) {
	const shortestQuery = len("table a.b")
	switch {
	case len(value) < shortestQuery:
	case sqluse.StartsAsSQL(value):
		h.holdsSQL[key] = true
		h.add(e.record(value, line))
	case statementWord().MatchString(value):
		h.doubtful[key] = append(h.doubtful[key], e.record(value, line))
	case e.query() == "" && holdsQuery().MatchString(value):
		h.wrapped = append(h.wrapped, e.record(value, line))
	}
}

func (h *harvest) all() []record {
	for _, key := range slices.Sorted(maps.Keys(h.holdsSQL)) {
		h.records = append(h.records, h.doubtful[key]...)
	}
	return append(h.records, h.wrapped...)
}

var (
	startsAsJSON = input.Pattern(`^\[?\s*\{\s*["}]`)
	holdsQuery   = input.Pattern(`(?is)\bselect\s.*\bfrom\s`)
	sqlValue     = input.Pattern(`(?i)":\s*"(?:\s|\\n)*(?:select|with)(?:\s|\\n)`)
)

func (s *source) Read(f *gather.File) (bool, error) {
	var (
		records []record
		err     error
	)
	named := f.Path == f.Root
	switch head := strings.TrimSpace(f.Head); {
	case (named || slices.Contains([]string{".json", ".jsonl", ".ndjson", ".log", ".txt", ""}, f.Ext)) && startsAsJSON().MatchString(head):
		// Only a file of records is a log whatever its keys. Other JSON may be anything.
		if mentionsQuery(head) || (named || f.Ext == ".jsonl" || f.Ext == ".ndjson") && sqlValue().MatchString(head) {
			records, err = readJSON(f)
		}
	case f.Ext == ".csv", f.Ext == ".tsv":
		records, err = readCSV(f)
	}
	if err != nil {
		return true, err
	}
	// "query" is also the key of searches and metrics. A header with no rows is the log of a quiet day.
	if quiet := records != nil && len(records) == 0; !quiet && !slices.ContainsFunc(records, func(r record) bool { return statementWord().MatchString(r.query) }) {
		return false, nil
	}
	return true, s.add(f, records)
}

// mentionsQuery reports whether the start of a JSON file has one of the query's keys.
func mentionsQuery(head string) bool {
	head = fold(head)
	return slices.ContainsFunc(queryKeys, func(key string) bool { return strings.Contains(head, `"`+key+`":"`) })
}

func (s *source) add(f *gather.File, records []record) error {
	origin, limit := s.set.Origin(f.Root, "query-log"), limitOf(records)
	origin.Files++
	for _, r := range records {
		pos := lakeschema.Position{File: f.Path, Line: r.line}
		when, ok := parseTime(r.time)
		if !ok {
			return &lakeschema.InputError{Pos: pos, Problem: fmt.Sprintf("%s is not a time", input.Quote(r.time)),
				Remedy: "write it like 2026-11-01T09:30:00Z, or as seconds or milliseconds since 1970"}
		}
		key := repeat{origin, r.logged}
		script := s.seen[key]
		if script == nil {
			script = &sqluse.Script{Consumer: cmp.Or(r.user, filepath.Base(f.Path)), Owner: r.user, Origin: origin, Logged: true,
				Parts: []sqluse.Text{sqluse.Plain(unescape(r.query))}, Catalog: r.catalog, Schema: tablename.Split(r.schema)}
			script.Opaque = damage(script.Parts[0].SQL, limit > 0 && (len(r.query) == limit || utf8.RuneCountInString(r.query) == limit))
			if sqluse.Family(r.dialect) != "" {
				script.Dialect, script.Stated = r.dialect, true
			}
			s.seen[key] = script
			s.set.Add(script)
		}
		if script.Locate == nil || when.After(script.Time) {
			script.Time, script.Locate = when, sqluse.At(pos)
		}
	}
	return nil
}

// Report has nothing to add: the set reports for all SQL.
func (*source) Report(context.Context, *gather.Targets) error { return nil }
