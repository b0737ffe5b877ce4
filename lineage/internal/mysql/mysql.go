// Package mysql reads the MySQL dialect of Doris, StarRocks and BI tools, with
// github.com/xwb1989/sqlparser. It respells each statement as Spark SQL, so that one resolver
// serves all dialects.
package mysql

import (
	"errors"
	"fmt"
	"strings"

	"github.com/xwb1989/sqlparser"

	"lakeplan/internal/input"
	"lakeplan/lineage/internal/sqluse"
)

// Translator implements sqluse.Translator.
type Translator struct{}

// Split cuts a script at the semicolons outside quotes and comments, and leaves out empty statements.
func (Translator) Split(script sqluse.Text) []sqluse.Text {
	var statements []sqluse.Text
	sql, start, empty := script.SQL, 0, true
	for i := 0; i <= len(sql); {
		if i == len(sql) || sql[i] == ';' {
			if !empty {
				statements = append(statements, script.Slice(start, i))
			}
			i++
			start, empty = i, true
			continue
		}
		end, blank := skip(sql, i)
		i, empty = end, empty && blank
	}
	return statements
}

// skip returns the end of the quote, comment or single byte at i, and whether it is blank or a comment.
func skip(sql string, i int) (end int, blank bool) {
	until := func(from int, closer string) int {
		if n := strings.Index(sql[from:], closer); n >= 0 {
			return from + n + len(closer)
		}
		return len(sql)
	}
	switch c := sql[i]; {
	case c == '#', strings.HasPrefix(sql[i:], "--"):
		return until(i, "\n"), true
	case strings.HasPrefix(sql[i:], "/*"):
		return until(i+2, "*/"), !strings.HasPrefix(sql[i:], "/*!")
	case c == '\'', c == '"', c == '`':
		for i++; i < len(sql) && sql[i] != c; i++ {
			if sql[i] == '\\' && c != '`' {
				i++
			}
		}
		return min(i+1, len(sql)), false
	default:
		return i + 1, c <= ' '
	}
}

var (
	// The library reads only the start of these, and passes over any query inside.
	unread = input.Pattern(`(?i)^(?:create|alter|drop|truncate|analyze|explain|describe|desc|show|set|use|grant|revoke|commit|rollback|start|refresh)\b`)
	// The library takes "--x" and "//" for comments, where MySQL reads on.
	falseComment = input.Pattern(`^(?:--[^\s-]|//|/\*!)`)
)

// Translate returns the statement in Spark's spelling, with each name at its first place.
func (Translator) Translate(statement sqluse.Text) (text sqluse.Text, err error) {
	sql, first := statement.SQL, -1
	for i := 0; i < len(sql); {
		end, blank := skip(sql, i)
		if first < 0 && !blank {
			first = i
		}
		if first >= 0 && strings.IndexByte("-/", sql[i]) >= 0 && falseComment().MatchString(sql[i:]) {
			return text, fmt.Errorf("%q may hide SQL", sql[i:min(i+3, len(sql))])
		}
		i = end
	}
	if first >= 0 && unread().MatchString(sql[first:]) {
		return statement.Slice(first, len(sql)), nil
	}
	defer func() { // the library panics on some malformed input
		if recover() != nil {
			err = errors.New("syntax error")
		}
	}()
	parsed, err := sqlparser.ParseStrictDDL(sql)
	if err != nil {
		return text, err
	}
	buf := sqlparser.NewTrackedBuffer(respell)
	buf.Myprintf("%v", parsed)
	return align(buf.String(), statement), nil
}

// respell prints the nodes that Spark spells differently. It keeps every name, but not the meaning.
func respell(buf *sqlparser.TrackedBuffer, node sqlparser.SQLNode) {
	switch n := node.(type) {
	case sqlparser.Comments, *sqlparser.Limit, *sqlparser.IndexHints, sqlparser.Partitions:
	case sqlparser.ColIdent:
		buf.WriteString(quote(n.String()))
	case sqlparser.TableIdent:
		if strings.HasPrefix(n.String(), "@") { // a variable
			buf.WriteString(sqluse.Hole)
		} else {
			buf.WriteString(quote(n.String()))
		}
	case *sqlparser.ColName:
		if strings.HasPrefix(n.Name.String(), "@") {
			buf.WriteString("0")
		} else {
			n.Format(buf)
		}
	case *sqlparser.SQLVal:
		if n.Type == sqlparser.IntVal {
			n.Format(buf)
		} else {
			buf.WriteString("''")
		}
	case *sqlparser.Select:
		plain := *n
		plain.Cache, plain.Hints, plain.Lock = "", "", ""
		plain.Format(buf)
	case *sqlparser.Union:
		plain := *n
		plain.Lock = ""
		plain.Format(buf)
	case *sqlparser.JoinTableExpr:
		plain := *n
		if n.Join == sqlparser.StraightJoinStr {
			plain.Join = sqlparser.JoinStr
		}
		plain.Format(buf)
	case *sqlparser.Insert:
		plain := *n
		plain.Action, plain.Ignore, plain.OnDup = sqlparser.InsertStr, "", nil
		if plain.Format(buf); n.OnDup != nil {
			buf.Myprintf("; update %v set %v", n.Table, sqlparser.UpdateExprs(n.OnDup))
		}
	case *sqlparser.GroupConcatExpr:
		buf.Myprintf("group_concat(%s%v%v)", n.Distinct, n.Exprs, n.OrderBy)
	case *sqlparser.MatchExpr:
		buf.Myprintf("f(%v, %v)", n.Columns, n.Expr)
	case *sqlparser.ConvertExpr:
		buf.Myprintf("f(%v)", n.Expr)
	case *sqlparser.ConvertUsingExpr:
		buf.Myprintf("f(%v)", n.Expr)
	case *sqlparser.IntervalExpr:
		buf.Myprintf("f(%v)", n.Expr)
	case *sqlparser.CollateExpr:
		buf.Myprintf("f(%v)", n.Expr)
	case *sqlparser.UnaryExpr:
		buf.Myprintf("f(%v)", n.Expr)
	case *sqlparser.ValuesFuncExpr:
		buf.Myprintf("f(%v)", n.Name)
	case *sqlparser.BinaryExpr:
		buf.Myprintf("%v + %v", n.Left, n.Right) // also for -> and ->>
	default:
		node.Format(buf)
	}
}

func quote(name string) string {
	if name == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// align gives each quoted name in the respelled SQL its place in the original. The library's tree has
// no positions, but printing keeps the order of names.
func align(respelled string, original sqluse.Text) sqluse.Text {
	var b sqluse.Builder
	sql, at := original.SQL, 0
	for i, piece := range strings.Split(respelled, "`") {
		if i%2 == 0 {
			b.Add(piece, at)
			continue
		}
		start := find(sql, at, piece)
		if start < 0 {
			b.Add("`"+piece+"`", at)
			continue
		}
		b.Add("`"+piece+"`", start)
		at = start + len(piece)
	}
	return b.Text(original)
}

// lookAhead bounds the search for a name, so that one which the library made up costs little.
const lookAhead = 4096

func find(sql string, from int, name string) int {
	isWord := func(i int) bool {
		return i >= 0 && i < len(sql) && (sql[i] == '_' || sql[i] >= '0' && sql[i] <= '9' || sql[i]|0x20 >= 'a' && sql[i]|0x20 <= 'z')
	}
	for i := from; i+len(name) <= len(sql) && i < from+lookAhead; {
		if strings.EqualFold(sql[i:i+len(name)], name) && !isWord(i-1) && !isWord(i+len(name)) {
			return i
		}
		if sql[i] == '`' {
			i++
		} else {
			i, _ = skip(sql, i)
		}
	}
	return -1
}
