package querylog

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"lakeplan/internal/input"
)

// The keys of an entry, in lower case and without separators, best first.
var (
	queryKeys   = []string{"query", "querytext", "querytxt", "sql", "sqltext", "statement", "statementtext", "querystring", "stmt"}
	userKeys    = []string{"user", "username", "executedby", "useremail", "principal", "workgroup"}
	timeKeys    = []string{"time", "timestamp", "starttime", "createtime", "created", "createdat", "started", "submissiondatetime", "eventtime", "querystarttime", "querystarttimems", "executedat", "ts", "date", "endtime"}
	catalogKeys = []string{"catalog", "catalogname"}
	schemaKeys  = []string{"schema", "schemaname", "database", "databasename", "db"}
	dialectKeys = []string{"dialect", "engine"}
)

// entry is one record, under its keys as fold spells them.
type entry map[string]string

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(key string) string { return strings.ToLower(separators.Replace(key)) }

// first returns the value of the best key. Exports spell a missing one in several ways.
func (e entry) first(keys []string) string {
	for _, key := range keys {
		switch value := strings.TrimSpace(e[key]); value {
		case "", "NULL", "null", "None", "N/A", `\N`, "-":
		default:
			return value
		}
	}
	return ""
}

// query returns the text under the best key. In some logs, "query" is only an id.
func (e entry) query() string {
	for _, key := range queryKeys {
		if strings.ContainsFunc(strings.TrimSpace(e[key]), func(r rune) bool { return unicode.IsSpace(r) || r == '*' || r == '(' }) {
			return e[key]
		}
	}
	// A table's name alone is a piece of a query whose line breaks were escaped, or not quoted.
	if text := e.first(queryKeys); strings.Contains(text, ".") {
		return text
	}
	return ""
}

// flatten takes an object's values, and then those of the objects in it, as in Trino's metadata.query.
func (e entry) flatten(object map[string]any, depth int) {
	keys := slices.Sorted(maps.Keys(object))
	for _, key := range keys {
		if name := fold(key); e[name] == "" {
			switch v := object[key].(type) {
			case string:
				e[name] = v
			case json.Number:
				e[name] = v.String()
			}
		}
	}
	for _, key := range keys {
		if inner, ok := object[key].(map[string]any); ok && depth > 0 {
			e.flatten(inner, depth-1)
		}
	}
}

// statementWord is how SQL starts, even if it was cut short.
var statementWord = input.Pattern(`(?i)^[\s(]*(?:--|/\*|(?:select|with|insert|merge|update|delete|create|alter|drop|show|describe|explain|use|set|call|execute|from|table)\b)`)

var layouts = []string{time.RFC3339, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 Z07:00",
	"2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05Z07", "2006-01-02 15:04", time.DateOnly, "20060102",
	"2006/01/02 15:04:05", "2006/01/02", "2.1.2006 15:04:05", "2.1.2006 15:04", "2 Jan 2006 15:04:05", "Jan 2, 2006 15:04:05"}

// parseTime takes a time with no zone, or with a zone's name, for UTC: a window is counted in days.
func parseTime(text string) (time.Time, bool) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, true
	}
	if i := strings.LastIndexByte(text, ' '); i > 0 && text[i+1] >= 'A' && text[i+1] <= 'Z' {
		text = text[:i]
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), true
		}
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || !(seconds >= 0 && seconds < 1e20) {
		return time.Time{}, false
	}
	if seconds > 30_000 && seconds < 100_000 { // a spreadsheet's days since 1899-12-30
		seconds = math.Round((seconds - 25_569) * 86_400)
	}
	for seconds > 1e11 { // milliseconds, microseconds or nanoseconds
		seconds /= 1000
	}
	return time.Unix(int64(seconds), 0).UTC(), true
}
