// Package quality fits a contract's quality rules to its schema, and turns each into a query.
package quality

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"lakeplan/internal/fieldpath"
	"lakeplan/internal/input"
	"lakeplan/internal/nesting"
	"lakeplan/internal/sqltext"
	"lakeplan/lakeschema"
)

// Query returns one row with one number, violations, which is 0 when its rule holds.
type Query struct {
	Rule lakeschema.QualityKind `json:"rule"`
	Path lakeschema.Path        `json:"path"`
	SQL  string                 `json:"sql"`
}

// Compile returns the query for a rule on an engine, or why the rule does not fit the table. A rule
// on a nested field is about the values that exist: a NULL parent breaks none.
func Compile(engine string, table *lakeschema.Table, rule lakeschema.QualityRule) (Query, error) {
	path, rest := fieldpath.Resolve(table.Fields, rule.Path)
	if len(rest) > 0 {
		return Query{}, unknownField(table, path, rest)
	}
	w := writer{sql: sqltext.Trino, table: table, path: path}
	if engine == "spark" {
		w.sql = sqltext.Spark
	}
	for _, name := range path {
		if err := w.sql.CheckName(name); err != nil {
			return Query{}, err
		}
	}
	broken, err := w.test(rule, table.Field(path).Type)
	if err != nil {
		return Query{}, err
	}
	start, from := "SELECT "+w.sql.BlockComment(lakeschema.OwnSQL), " AS violations FROM "+w.sql.Table(table.Name)
	if rule.Kind == lakeschema.Unique {
		return Query{rule.Kind, path, fmt.Sprintf("%s count(%s) - count(DISTINCT %[2]s)%s", start, w.sql.Path(path), from)}, nil
	}
	return Query{rule.Kind, path, fmt.Sprintf("%s count(*)%s WHERE %s", start, from, w.anywhere(w.sql.Name(path[0]), 1, broken))}, nil
}

func unknownField(table *lakeschema.Table, found, rest lakeschema.Path) error {
	siblings := table.Fields
	if f := table.Field(found); f != nil {
		siblings = f.Type.Fields
	}
	var names []string
	for _, f := range siblings {
		names = append(names, f.Name)
	}
	if near := input.Suggest(rest[0], names); near != "" {
		return fmt.Errorf("the schema has no such field; did you mean %s?", found.Child(near))
	}
	return fmt.Errorf("the schema has no %s", found.Child(rest[0]))
}

type writer struct {
	sql   sqltext.Dialect
	table *lakeschema.Table
	path  lakeschema.Path
}

// test returns the condition under which one value breaks the rule.
func (w writer) test(rule lakeschema.QualityRule, t lakeschema.Type) (func(value string) string, error) {
	switch rule.Kind {
	case lakeschema.Unique:
		if t.Nested() || nesting.InCollection(w.table.Fields, w.path) {
			return nil, fmt.Errorf("only a primitive outside lists and maps can be unique")
		}
	case lakeschema.Range:
		return w.outside(rule, t)
	case lakeschema.AllowedKeys:
		if t.Kind != lakeschema.Map {
			return nil, fmt.Errorf("it is a %s, and only a map has keys", t.Name())
		}
		keys := make([]string, len(rule.Keys))
		for i, key := range rule.Keys {
			var err error
			if keys[i], err = w.literal(key, t.Fields[0].Type); err != nil {
				return nil, err
			}
		}
		return func(value string) string {
			return w.exists("map_keys("+value+")", "k", "k NOT IN ("+strings.Join(keys, ", ")+")")
		}, nil
	}
	return func(value string) string { return value + " IS NULL" }, nil
}

func (w writer) outside(rule lakeschema.QualityRule, t lakeschema.Type) (func(string) string, error) {
	if !slices.Contains(numbers, t.Kind) && !slices.Contains(times, t.Kind) {
		return nil, fmt.Errorf("it is a %s, and only numbers, dates and timestamps have a range", t.Name())
	}
	var tests []string
	for _, bound := range [][2]string{{" < ", rule.Min}, {" > ", rule.Max}} {
		if bound[1] == "" {
			continue
		}
		literal, err := w.literal(bound[1], t)
		if err != nil {
			return nil, err
		}
		tests = append(tests, bound[0]+literal)
	}
	return func(value string) string { return "(" + value + strings.Join(tests, " OR "+value) + ")" }, nil
}

var (
	numbers = []lakeschema.Kind{lakeschema.Byte, lakeschema.Short, lakeschema.Int, lakeschema.Long, lakeschema.Uint8, lakeschema.Uint16,
		lakeschema.Uint32, lakeschema.Uint64, lakeschema.Float16, lakeschema.Float, lakeschema.Double, lakeschema.Decimal}
	times  = []lakeschema.Kind{lakeschema.Date, lakeschema.Timestamp, lakeschema.TimestampTZ, lakeschema.TimestampNS, lakeschema.TimestampTZNS}
	number = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)
)

// literal spells text as a value to compare with one of type t. A time with no zone is in UTC.
func (w writer) literal(text string, t lakeschema.Type) (string, error) {
	switch {
	case t.Kind == lakeschema.String || t.Kind == lakeschema.Varchar || t.Kind == lakeschema.Char:
		return w.sql.String(text), nil
	case t.Kind == lakeschema.Float && number.MatchString(text):
		// As a double, the float 0.1 is above 0.1.
		return "CAST(" + text + " AS REAL)", nil
	case slices.Contains(numbers, t.Kind) && number.MatchString(text):
		return text, nil
	case slices.Contains(times, t.Kind):
		for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02T15:04:05", time.RFC3339} {
			if at, err := time.Parse(layout, text); err == nil && (t.Kind != lakeschema.Date || layout == time.DateOnly) {
				return w.moment(at.UTC(), t.Kind), nil
			}
		}
	}
	return "", fmt.Errorf("%q cannot be compared with a %s", text, t.Name())
}

func (w writer) moment(at time.Time, kind lakeschema.Kind) string {
	text := at.Format("2006-01-02 15:04:05.999999")
	switch {
	case kind == lakeschema.Date:
		return "DATE '" + at.Format(time.DateOnly) + "'"
	case kind == lakeschema.TimestampTZ || kind == lakeschema.TimestampTZNS:
		return "TIMESTAMP '" + text + " UTC'"
	case w.sql == sqltext.Spark:
		return "TIMESTAMP_NTZ '" + text + "'"
	}
	return "TIMESTAMP '" + text + "'"
}

// anywhere returns the condition that some value at the path is broken, given the SQL for its first
// depth segments.
func (w writer) anywhere(value string, depth int, broken func(string) string) string {
	if depth == len(w.path) {
		return broken(value)
	}
	items, item := value, "x"+strconv.Itoa(depth)
	switch w.table.Field(w.path[:depth]).Type.Kind {
	case lakeschema.Struct:
		return value + " IS NOT NULL AND " + w.anywhere(value+"."+w.sql.Name(w.path[depth]), depth+1, broken)
	case lakeschema.Map:
		items = "map_" + w.path[depth] + "s(" + value + ")"
	}
	return w.exists(items, item, w.anywhere(item, depth+1, broken))
}

func (w writer) exists(items, item, condition string) string {
	function := "any_match"
	if w.sql == sqltext.Spark {
		function = "exists"
	}
	return fmt.Sprintf("%s(%s, %s -> %s)", function, items, item, condition)
}
