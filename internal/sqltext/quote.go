// Package sqltext spells names, strings, comments and types in each engine's SQL, so that text
// from users stays text.
package sqltext

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
)

// Dialect is one way of spelling SQL.
type Dialect uint8

// The dialects. Athena has two: Hive's for definitions, and Trino's for queries and writes.
const (
	Spark Dialect = iota
	Trino
	AthenaDDL
	AthenaDML
)

// hiveLike reports whether names stand in backticks and strings have backslash escapes.
func (d Dialect) hiveLike() bool { return d == Spark || d == AthenaDDL }

// Name spells one name, in quotes unless it is plain and no keyword. Trino's capitals are quoted
// too, since it folds a bare field name in a row type to lower case.
func (d Dialect) Name(name string) string {
	plain := name != "" && !keywords[strings.ToLower(name)]
	for i, r := range name {
		lower, upper, later := r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z', r == '_' || r >= '0' && r <= '9'
		plain = plain && (lower || upper && d.hiveLike() || later && i > 0)
	}
	switch {
	case plain:
		return name
	case d.hiveLike():
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// CheckName says why a name cannot be written safely. Quoted names have no escapes, so Spark would
// substitute a ${variable} in one, and a line break would leave a commented-out statement.
func (d Dialect) CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("a field with an empty name cannot be named in SQL")
	case strings.ContainsFunc(name, invisible):
		return fmt.Errorf("the name %q holds a control character, which SQL files cannot carry safely", name)
	case d.hiveLike() && strings.Contains(name, "${"):
		return fmt.Errorf("the name %q holds ${, which the engine replaces as a variable even in quotes", name)
	}
	return nil
}

// Path spells a dotted path.
func (d Dialect) Path(path lakeschema.Path) string {
	names := make([]string, len(path))
	for i, name := range path {
		names[i] = d.Name(name)
	}
	return strings.Join(names, ".")
}

// Table spells a dotted table name.
func (d Dialect) Table(name string) string { return d.Path(tablename.Parts(name)) }

// String spells a string literal, on one line.
func (d Dialect) String(text string) string {
	if d.hiveLike() {
		return backslashed(text)
	}
	text = strings.ReplaceAll(text, "'", "''")
	if !strings.ContainsFunc(text, invisible) {
		return "'" + text + "'"
	}
	var b strings.Builder
	for _, r := range text {
		if r == '\\' || invisible(r) {
			fmt.Fprintf(&b, `\%04X`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return "U&'" + b.String() + "'"
}

func backslashed(text string) string {
	var b strings.Builder
	var previous rune
	for _, r := range text {
		switch {
		case r == '\\', r == '\'', r == '{' && previous == '$': // ${x} is substituted before parsing
			b.WriteByte('\\')
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteString(`\t`)
		case invisible(r):
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
		previous = r
	}
	return "'" + b.String() + "'"
}

// Comment turns text into "--" comments, one for each of its lines, with no final line break.
func (d Dialect) Comment(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	for i, line := range lines {
		line = strings.TrimRight(d.inert(line), " ")
		if strings.HasSuffix(line, `\`) { // Spark would carry the comment on to the next line
			line += "."
		}
		lines[i] = strings.TrimRight("-- "+line, " ")
	}
	return strings.Join(lines, "\n")
}

// BlockComment turns text into one /* comment */ on one line.
func (d Dialect) BlockComment(text string) string {
	// Spark nests block comments, so an opener is as harmful as a closer.
	text = strings.ReplaceAll(strings.ReplaceAll(d.inert(text), "*/", "* /"), "/*", "/ *")
	return "/* " + text + " */"
}

func (d Dialect) inert(text string) string {
	if d.hiveLike() {
		text = strings.ReplaceAll(text, "${", "$ {")
	}
	return strings.Map(func(r rune) rune {
		if invisible(r) {
			return ' '
		}
		return r
	}, text)
}

// invisible reports whether r breaks a line, drives a terminal or reorders the text around it.
func invisible(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r)
}

// keywords are the words that Spark (with ANSI keywords enforced), Trino or Athena's DDL reserve,
// and those that change the meaning of a clause where a name may stand.
var keywords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`
		add after all alter and anti any array as at authorization between bigint binary boolean both by
		call case cashe cast char check collate collation column columns comment commit conf constraint create cross
		cube current current_catalog current_date current_path current_role current_schema current_time
		current_timestamp current_user cursor database date dayofweek deallocate decimal default delete
		describe distinct div double drop else end escape except exchange execute exists extended external
		extract false fetch filter first float floor following for foreign from full function grant group
		grouping having if import in inner insert int integer intersect interval into is join json_array
		json_exists json_object json_query json_table json_value lateral leading left less like limit listagg local
		localtime localtimestamp macro map minus more natural none normalize not null numeric of offset on
		only or order out outer over overlaps partialscan partition percent preceding precision prepare
		preserve primary procedure range reads recursive reduce references regexp revoke right rlike rollback
		rollup row rows select semi session_user set skip smallint some sql start table tablesample then time
		timestamp to trailing transform trigger trim true truncate uescape unbounded union unique
		uniquejoin unknown unnest update user using utc_timestamp values varchar views when where window with within`) {
		set[word] = true
	}
	return set
}()
