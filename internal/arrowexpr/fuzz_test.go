package arrowexpr

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
)

// FuzzCast reads a text as each type. The preflight must foresee exactly the casts that fail.
func FuzzCast(f *testing.F) {
	for _, seed := range []string{"", " 007 ", "-1.25e2", "0x1p3f", "٣", "yes", "2024-02-29", "2024-02-29T23:59:59.1234567891+05:30", "9223372036854775808"} {
		f.Add(seed)
	}
	fields := columns(f, "s: string")
	var casts []func(*testing.T, arrow.RecordBatch)
	for _, to := range []string{"boolean", "int", "long", "float", "double", "decimal(9,2)", "decimal(38,10)", "date", "timestamp", "timestamptz"} {
		cast := expr.Cast(&node{Kind: lakeschema.ExprRef, Path: path("s"), Type: fields[0].Type}, parseType(f, to))
		copier, schema := copyOf(f, fields, cast)
		check := preflight(f, fields, cast)
		casts = append(casts, func(t *testing.T, batch arrow.RecordBatch) {
			built, failure := copier.Build(batch, schema)
			if failure == nil {
				require.NoError(t, array.ValidateFull(built.Column(0)))
			} else {
				require.IsType(t, &RowError{}, failure)
			}
			faults, err := check.Faults(batch)
			require.NoError(t, err)
			foreseen := slices.ContainsFunc(faults, func(f Fault) bool { return f.Kind == Fails && len(f.Rows) > 0 })
			require.Equal(t, failure != nil, foreseen, "as %s", to)
		})
	}
	f.Fuzz(func(t *testing.T, text string) {
		row, err := json.Marshal([]any{map[string]string{"s": text}})
		require.NoError(t, err)
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schemaOf(fields), strings.NewReader(string(row)))
		require.NoError(t, err)
		for _, cast := range casts {
			cast(t, batch)
		}
	})
}

// FuzzUsing compiles an expression, with the patterns and formats in it. Whatever is accepted must be ready to run.
func FuzzUsing(f *testing.F) {
	for _, seed := range []string{
		"CASE WHEN i > 1 THEN CAST(s AS decimal(9,2)) * 1.5 END", "transform(xs, x -> named_struct('k', x, 'v', st.a))", "m['k'] LIKE 'a\\\\_%'",
		"regexp_replace(s, '([a-c]+)\\\\s', '$1')", "to_date(s, 'dd.MM.yyyy')", "date_format(ts, 'yyyy-MM-dd HH:mm:ss.SSS')", "DATE '2024-02-30'", "(",
	} {
		f.Add(seed)
	}
	fields := columns(f, "i: int, s: string, ts: timestamp, xs: list<string>, m: map<string, string>, st: struct<a: int>")
	f.Fuzz(func(t *testing.T, using string) {
		value, err := expr.Compile(lakeschema.Using{Text: using}, fields, path("target"), lakeschema.Primitive(lakeschema.String))
		if err != nil {
			if value, err = expr.Compile(lakeschema.Using{Text: "(" + using + ") IS NULL"}, fields, path("target"), lakeschema.Primitive(lakeschema.Boolean)); err != nil {
				return
			}
		}
		require.NoError(t, Runnable([]lakeschema.Conversion{{To: path("target"), Value: value}}))
	})
}

func FuzzAutomaton(f *testing.F) {
	f.Add(`^[+-]?\d{1,9}$`, "-12")
	f.Add(`(?s)^a.*é|b$`, "a\né")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if re, err := regexp.Compile(pattern); err == nil && utf8.ValidString(text) {
			require.Equal(t, re.MatchString(text), matcher(re)(text))
		}
	})
}
