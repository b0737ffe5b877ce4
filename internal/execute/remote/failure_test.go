package remote

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/execute"
	"lakeplan/internal/expr"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
)

var textOrSign = regexp.MustCompile(`'(?:[^']|'')*'|[(),]`)

// raise fails as Trino would at a statement's first check, in the words that the statement has. Each part of
// the message that is worked out from the rows is 2.
func raise(t *testing.T, statement string) error {
	_, arguments, found := strings.Cut(statement, "fail(concat(")
	require.True(t, found, statement)
	var message string
	var texts []string
	depth := 0
	for _, token := range textOrSign.FindAllString(arguments, -1) {
		switch {
		case token == "(":
			depth++
		case token == ")" && depth > 0:
			depth--
		case token[0] == '\'':
			texts = append(texts, strings.ReplaceAll(token[1:len(token)-1], "''", "'"))
		case depth == 0: // an argument ends
			switch {
			case len(texts) == 1:
				message += texts[0]
			case len(texts) == 3 && texts[2] == "": // an example between two texts, or else nothing
				message += texts[0] + "2" + texts[1]
			default:
				message += "2"
			}
			if texts = nil; token == ")" {
				return &StatementError{Code: "GENERIC_USER_ERROR", Message: message}
			}
		}
	}
	require.Fail(t, "the message does not end", statement)
	return nil
}

func TestWhatAConditionRaisesIsReadBack(t *testing.T) {
	e, _, table := connected(t, func(_ context.Context, statement string) error {
		if strings.Contains(statement, "fail(") && !strings.Contains(statement, "information_schema") {
			return raise(t, statement)
		}
		return nil
	})
	check := func(c lakeschema.Condition) execute.Breach {
		breaches, err := e.Check(t.Context(), table, c)
		require.NoError(t, err, c.Kind)
		require.Len(t, breaches, 1, c.Kind)
		require.NotEmpty(t, breaches[0].Remedy, c.Kind)
		breaches[0].Remedy = ""
		return breaches[0]
	}
	from, example := lakeschema.Path{"p"}, []string{"2"}
	conversions := []lakeschema.Conversion{{From: from, To: lakeschema.Path{"b"}, Value: expr.Cast(expr.Ref(table.Fields, from), lakeschema.Primitive(lakeschema.Int))}}
	for kind, want := range map[lakeschema.ConditionKind]execute.Breach{
		lakeschema.Lossless:      {Rows: 2, What: "p cannot be converted to int", Examples: example},
		lakeschema.Converted:     {Rows: 2, What: "b is not the conversion of p", Examples: example},
		lakeschema.AgreeWhereOld: {Rows: 2, What: "b is not the conversion of p", Examples: example},
		lakeschema.NoneOnlyOld:   {Rows: 2, What: "p is set and b is not", Examples: example},
		lakeschema.NoneOnlyNew:   {Rows: 2, What: "b is set and p is not"},
		lakeschema.NoValues:      {Rows: 2, What: "b has a value"},
	} {
		require.Equal(t, want, check(lakeschema.Condition{Kind: kind, Conversions: conversions}), kind)
	}

	copied := &lakeschema.Table{Name: "lake.db.copy", Fields: laketest.Fields(t, "b: int")}
	require.Equal(t, execute.Breach{Rows: 4, What: "the copy differs: lake.db.copy lacks 2 row(s) of lake.db.t, and has 2 other(s)"},
		check(lakeschema.Condition{Kind: lakeschema.Converted, Conversions: conversions, Table: copied}))
}

func TestWhatTheGuardOfColumnsRaisesIsReadBack(t *testing.T) {
	e, _, table := connected(t, func(_ context.Context, statement string) error {
		if strings.Contains(statement, "information_schema") {
			return raise(t, statement)
		}
		return nil
	})
	require.EqualError(t, e.expect(t.Context(), table), execute.ErrChanged.Error()+": on trino@476, 2")
}
