package ddl

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"lakeplan/lakeschema"
)

// forClient returns statements that the engine's command-line client cuts apart at the right places.
func (e engine) forClient(statements []string, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	if e.Name == "spark" {
		statements = mapped(statements, balanced)
	}
	return statements, nil
}

// balanced makes up for spark-sql, which does not take a backtick for a quote when it looks for the
// end of a statement. After each name that would leave it inside a string or a comment stands a
// comment that brings it out again. Nothing helps a name with a semicolon, of which caveat warns.
func balanced(statement string) string {
	if !strings.Contains(statement, "`") {
		return statement
	}
	var b strings.Builder
	for piece := range sparkPieces(statement) {
		b.WriteString(piece)
		for _, closer := range clientTokens(piece) {
			b.WriteString(closer)
		}
	}
	return b.String()
}

// caveat warns of a name at which spark-sql would cut one of op's statements.
func (s spark) caveat(t *lakeschema.Table, op lakeschema.Op) (fault, remedy string) {
	if complete(t, op) != nil || !mayNameSemicolon(t, op) {
		return "", ""
	}
	for _, statement := range s.sample(t, op) {
		if !hasSemicolon(statement) {
			continue
		}
		for piece := range sparkPieces(statement) {
			for token := range clientTokens(piece) {
				if token == ";" {
					return fmt.Sprintf("spark-sql cuts a file at the semicolon in the name %s, and stops there with a syntax error", piece),
						"Send the statements one at a time through spark.sql(), or use `lakeplan apply`."
				}
			}
		}
	}
	return "", ""
}

// mayNameSemicolon is asked at every step of a plan, so for an operation on one field it looks at no other.
func mayNameSemicolon(t *lakeschema.Table, op lakeschema.Op) bool {
	for _, table := range []*lakeschema.Table{t, op.Table} {
		if table != nil && (hasSemicolon(table.Name) || len(op.Path) == 0 && (semicolonIn(table.Fields) || semicolonInLevels(table.Partition))) {
			return true
		}
	}
	switch {
	case hasSemicolon(op.Name), slices.ContainsFunc(op.Path, hasSemicolon), semicolonInLevels(op.Partition):
		return true
	case op.Place != nil && hasSemicolon(op.Place.After):
		return true
	case op.Field != nil:
		return semicolonIn(op.Field.Type.Fields)
	}
	return op.Kind == lakeschema.OpMove && op.Place == nil // it names the last field
}

func hasSemicolon(name string) bool { return strings.Contains(name, ";") }

func semicolonIn(fields []lakeschema.Field) bool {
	return slices.ContainsFunc(fields, func(f lakeschema.Field) bool { return hasSemicolon(f.Name) || semicolonIn(f.Type.Fields) })
}

func semicolonInLevels(levels []lakeschema.PartitionField) bool {
	return slices.ContainsFunc(levels, func(p lakeschema.PartitionField) bool { return hasSemicolon(p.Name) })
}

// sample returns statements that name all that those of op do, and cost less to spell on a large table.
// An operation that cannot be spelt has none.
func (s spark) sample(t *lakeschema.Table, op lakeschema.Op) []string {
	if t != nil && len(op.Path) > 0 && !isRowOp(op.Kind) {
		statements, _ := s.alter(t, op)
		return statements
	}
	if t != nil && len(t.Data.Partitions) > 1 {
		small := *t
		small.Data.Partitions, t = t.Data.Partitions[:1], &small
	}
	statements, _ := spell(s.engine, t, op)
	return statements
}

// sparkPieces yields a statement as Spark's parser takes it: each quoted name, string and comment
// whole, and all else by the character.
func sparkPieces(statement string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := statement; rest != ""; {
			n, _ := sparkToken(rest)
			if rest[0] == '`' {
				n = quotedNameLength(rest)
			}
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// clientTokens yields what the client takes a quoted name for, as sparkToken gives it. Any other
// piece has none, since the client and the parser agree on it.
func clientTokens(piece string) iter.Seq2[string, string] {
	return func(yield func(token, closer string) bool) {
		for rest, quoted := strings.CutPrefix(piece, "`"); quoted && rest != ""; {
			n, closer := sparkToken(rest)
			if !yield(rest[:n], closer) {
				return
			}
			rest = rest[n:]
		}
	}
}

func quotedNameLength(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == '`' {
			if !strings.HasPrefix(text[i+1:], "`") {
				return i + 1
			}
			i++
		}
	}
	return len(text)
}

// sparkToken measures the string, comment or character that starts text. If text ends first, closer
// is blank to Spark's parser, and ends that string or comment for its client.
func sparkToken(text string) (length int, closer string) {
	switch {
	case text[0] == '\\' && len(text) > 1 && strings.Contains(`\'"`, text[1:2]):
		return 2, ""
	case text[0] == '\'', text[0] == '"':
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case text[0]:
				return i + 1, ""
			}
		}
		return len(text), " /*" + text[:1] + "*/ "
	case strings.HasPrefix(text, "--"):
		if end := strings.IndexByte(text, '\n'); end >= 0 {
			return end + 1, ""
		}
		return len(text), "\n"
	case strings.HasPrefix(text, "/*"):
		depth := 0
		for i := range len(text) {
			switch {
			case text[i] != '/':
			case depth > 0 && text[i-1] == '*':
				if depth--; depth == 0 {
					return i + 1, ""
				}
			case strings.HasPrefix(text[i:], "/*"):
				depth++
			}
		}
		return len(text), " --" + strings.Repeat(" */", depth) + "\n"
	}
	return 1, ""
}
