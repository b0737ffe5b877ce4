package sqluse

import (
	"fmt"
	"slices"
	"strings"

	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
)

// The families of dialect.
const (
	spark = "spark"
	trino = "trino"
	mysql = "mysql"
)

// Family returns "spark", "trino" or "mysql" for an engine's name, or "" if it is not known.
func Family(engine string) string {
	name, _, _ := strings.Cut(strings.ToLower(engine), "@")
	switch name {
	case "spark", "spark-sql", "sparksql", "databricks", "hive", "glue", "bigquery", "flink":
		return spark
	case "trino", "presto", "athena", "starburst", "postgres", "redshift", "snowflake", "duckdb", "dremio":
		return trino
	case "mysql", "mariadb", "doris", "starrocks":
		return mysql
	}
	return ""
}

func (s *session) runText(text Text) {
	family := Family(s.script.Dialect)
	if family != mysql {
		s.runDialect(text, family == trino, !s.script.Stated)
		return
	}
	for _, statement := range s.mysql.Split(text) {
		if strings.Contains(statement.SQL, lakeschema.OwnSQL) && isOwn(sqlsyntax.Tokenize(statement.SQL, sqlsyntax.Spark)) {
			continue
		}
		if len(statement.SQL) > sqlsyntax.MaxTokens {
			s.giveUp(statement, "the statement is too long for the MySQL parser", inSQL)
		} else if translated, err := s.mysql.Translate(statement); err != nil {
			s.giveUp(statement, "the MySQL parser cannot read the statement: "+err.Error(), inSQL)
		} else {
			s.runDialect(translated, false, false)
		}
	}
}

func isOwn(tokens []sqlsyntax.Token) bool {
	return slices.ContainsFunc(tokens, func(t sqlsyntax.Token) bool {
		return t.Kind == sqlsyntax.Comment && IsOwnMark(t.Text)
	})
}

func countErrors(sql string, d sqlsyntax.Dialect) (n int) {
	for s := range sqlsyntax.Statements(sql, d) {
		if s.Err != nil {
			n++
		}
	}
	return n
}

// runDialect resolves each statement of a text. Where the dialect is a guess, a statement that fails
// is tried in the others, and "x" counts as a name wherever it can be one.
func (s *session) runDialect(text Text, isTrino, guess bool) {
	first, second := sqlsyntax.Spark, sqlsyntax.Trino
	if isTrino {
		first, second = second, first
	}
	// The dialects end strings differently, and so may disagree on where statements end.
	if guess && strings.Contains(text.SQL, `\`) {
		if errors := countErrors(text.SQL, first); errors > 0 && countErrors(text.SQL, second) < errors {
			first, second = second, first
		}
	}
	for parsed := range sqlsyntax.Statements(text.SQL, first) {
		if isOwn(parsed.Comments) {
			continue
		}
		sql := text.SQL[parsed.Pos:parsed.End]
		r := s.resolve(&text, parsed, first)
		if r == nil && len(sql) > sqlsyntax.MaxTokens { // too long to be tried again and again
			s.giveUpOn(text, parsed)
			continue
		}
		var also *resolver
		ambiguous := first == sqlsyntax.Spark && strings.Contains(sql, `"`) || strings.Contains(sql, `\'`)
		if failed := r == nil || r.problem != ""; guess && (failed || ambiguous) && s.steps <= maxSteps {
			also = s.resolveAlone(text.Slice(parsed.Pos, parsed.End), second)
		}
		if guess && r == nil && also == nil {
			if translated, err := s.mysql.Translate(text.Slice(parsed.Pos, parsed.End)); err == nil {
				r = s.resolveAlone(translated, sqlsyntax.Spark)
			}
		}
		if r == nil && also == nil {
			if filled, ok := withHoles(text.Slice(parsed.Pos, parsed.End)); ok {
				r = s.resolveAlone(filled, first)
			}
		}
		switch {
		case also != nil && also.problem == "":
			if r != nil && r.problem == "" {
				s.keep(r)
			} else if r != nil {
				also.doubtQuoted(r)
			}
			s.keep(also)
		case r != nil:
			if also != nil && r.problem == "" {
				r.doubtQuoted(also)
			}
			s.keep(r)
		case also != nil:
			s.keep(also)
		default:
			s.giveUpOn(text, parsed)
			if word := strings.ToUpper(firstWord().FindString(sql)); word == "USE" {
				s.defaults = defaults{}
			}
		}
	}
}

// giveUpOn doubts the tables that a statement names, which did not parse.
func (s *session) giveUpOn(text Text, parsed sqlsyntax.Statement) {
	reason := "the SQL cannot be parsed"
	if line := s.script.Locate(text.Origin(parsed.Err.Offset)).Line; line > 0 {
		reason += fmt.Sprintf(" at line %d", line)
	}
	s.giveUp(text.Slice(parsed.Pos, parsed.End), reason+": "+holeSpelling.Replace(parsed.Err.Message), inSQL)
}

func (s *session) resolveAlone(text Text, d sqlsyntax.Dialect) *resolver {
	if statements := sqlsyntax.ParseScript(text.SQL, d); len(statements) == 1 {
		return s.resolve(&text, statements[0], d)
	}
	return nil
}
