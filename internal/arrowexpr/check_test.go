package arrowexpr

import (
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/lakeschema"
)

// faults gives the check only the columns that it asks for.
func faults(t *testing.T, fields []lakeschema.Field, batch arrow.RecordBatch, kind lakeschema.ConditionKind, conversions ...lakeschema.Conversion) []string {
	t.Helper()
	c, err := NewCheck(fields, lakeschema.Condition{Kind: kind, Conversions: conversions})
	require.NoError(t, err)
	found, err := c.Faults(project(batch, c.Columns()))
	require.NoError(t, err)
	return mapped(found, func(f Fault) string {
		text := fmt.Sprint(f.Conversion, " ", f.Kind, " ", f.Rows, " ", f.Example)
		if f.Accepted {
			text += ", accepted"
		}
		return text
	})
}

func TestConditions(t *testing.T) {
	m := newMigration(t)
	check := func(kind lakeschema.ConditionKind, conversions ...lakeschema.Conversion) []string {
		return faults(t, m.fields, m.batch, kind, conversions...)
	}
	accepted, keys := m.qty, derived(t, m.fields, "props", "props_v2")
	accepted.AcceptLoss, accepted.To = true, path("not_yet")
	assert.Equal(t, []string{"1 loses [0] '007'", "2 loses [0] '007', accepted"}, check(lakeschema.Lossless, m.n, m.qty, accepted, m.country))
	collision := "0 fails [0] {'7': (w: NaN, m: {'x': 1, 'y': NULL}), '007': NULL}"
	assert.Equal(t, []string{collision}, check(lakeschema.Lossless, keys))
	assert.Equal(t, []string{collision, "0 differs [1 3] {'1': (w: NULL, m: NULL)}"}, check(lakeschema.Converted, keys))
	assert.Equal(t, []string{"0 only-new [3] 5"}, check(lakeschema.NoneOnlyNew, m.n, m.country))
	assert.Equal(t, []string{"0 only-old [0 2] '007'"}, check(lakeschema.NoneOnlyOld, m.qty))
	assert.Equal(t, []string{"0 filled [1 3] 9"}, check(lakeschema.NoValues, m.qty))
	assert.Equal(t, []string{"0 differs [0 1 2] '007'"}, check(lakeschema.AgreeWhereOld, m.qty))
	assert.Equal(t, []string{"0 differs [0] "}, check(lakeschema.Converted, m.country))

	m.batch, _ = apply(t, m.fields, m.batch, m.qty, m.n, m.props, m.country)
	assert.Empty(t, check(lakeschema.Converted, m.props, m.country))
	assert.Empty(t, check(lakeschema.AgreeWhereOld, m.qty, m.n))
	assert.Equal(t, []string{"0 differs [3] NULL"}, check(lakeschema.Converted, m.qty))
}

func TestFillIsCheckedOnlyWhereItFills(t *testing.T) {
	fields := columns(t, "a: string, b: int")
	batch := batchOf(t, schemaOf(fields), `{'a': 'x', 'b': 1}`, `{'a': '2'}`)
	fill := written(t, fields, "", "b", "CAST(a AS int)")
	assert.Empty(t, faults(t, fields, batch, lakeschema.Lossless, fill))
	filled, _ := apply(t, fields, batch, fill)
	assert.Equal(t, []string{"1", "2"}, shown(filled.Column(1)))
}

func TestVerifyComparesAsTheEnginesDo(t *testing.T) {
	fields := columns(t, "a: list<map<string, double>>, b: list<map<string, double>>")
	x, y := `{'key': 'x', 'value': 'NaN'}`, `{'key': 'y', 'value': 0}`
	batch := batchOf(t, schemaOf(fields),
		`{'a': [[`+x+`,`+y+`], null], 'b': [[{'key': 'y', 'value': '-0.0'}, `+x+`], null]}`, `{}`,
		`{'a': [], 'b': null}`, `{'a': [[]], 'b': [null]}`, `{'a': [[`+x+`]], 'b': [[{'key': 'x'}]]}`,
		`{'a': [[`+x+`], [`+y+`]], 'b': [[`+y+`], [`+x+`]]}`, `{'a': [[`+x+`]], 'b': [[`+x+`,`+y+`]]}`)
	assert.Equal(t, []string{"0 differs [2 3 4 5 6] []"}, faults(t, fields, batch, lakeschema.Converted, derived(t, fields, "a", "b")))
}

func TestPreview(t *testing.T) {
	m := newMigration(t)
	samples := func(c lakeschema.Conversion, rows ...int) []Sample {
		p, err := NewPreview(m.fields, c)
		require.NoError(t, err)
		found, err := p.Samples(project(m.batch, p.Columns()), rows)
		require.NoError(t, err)
		return found
	}
	m.qty.To = path("not_yet")
	assert.Equal(t, []Sample{{Before: "NULL", After: "NULL"}, {Before: "'007'", After: "7"}}, samples(m.qty, 3, 0))
	assert.Equal(t, []Sample{{Before: "[NULL, NULL, 'FR']", After: "['A007', NULL, 'FR']"}}, samples(m.country, 0))
	assert.Equal(t, []Sample{{Before: "['1', NULL, NULL]"}, {Before: "[]", After: "[]"}},
		samples(written(t, m.fields, "items.element.n", "items.element.n_v2", "CAST(sku AS int)"), 0, 1))
}
