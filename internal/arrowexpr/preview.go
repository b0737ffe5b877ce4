package arrowexpr

import (
	"cmp"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
)

// Preview shows what one conversion makes of rows.
type Preview struct {
	table
	before, after program
}

// Sample is one row before and after a conversion, as text to show. Inside lists and maps, each has
// all the row's entries.
type Sample struct {
	// Before is the old field, or for a fill the target as it is. After is empty if the value fails.
	Before, After string
}

// NewPreview prepares a conversion on a table with these fields. Its target need not exist yet.
func NewPreview(fields []lakeschema.Field, conversion lakeschema.Conversion) (p *Preview, err error) {
	defer catchMalformed(&err)
	p = &Preview{table: newTable(fields)}
	at, err := p.place(conversion, true)
	if err != nil {
		return nil, err
	}
	value := conversion.Value
	if value == nil {
		return nil, noValue(conversion)
	}
	if conversion.OnlyNulls && at.to != nil && at.to.Type.Equal(value.Type) {
		value = expr.Coalesce(at.to, value)
	}
	at.compiler.frames = at.compiler.frames[:1]
	p.before = at.compile(expr.Everywhere(fields, conversion.To, cmp.Or(at.from, at.to, &node{Kind: lakeschema.ExprNull, Type: value.Type})))
	p.after = at.compile(expr.Everywhere(fields, conversion.To, value))
	if err := at.err(); err != nil {
		return nil, err
	}
	return p, nil
}

// Samples returns a Sample for each of the given rows of a batch.
func (p *Preview) Samples(batch arrow.RecordBatch, rows []int) ([]Sample, error) {
	samples := make([]Sample, len(rows))
	err := p.run(batch, func(s *scope) error {
		live := none(s.n)
		for _, row := range rows {
			if row < 0 || row >= s.n {
				return fmt.Errorf("a batch of %d rows has no row %d", s.n, row)
			}
			live.set(row)
		}
		before, after := p.before(s, live), p.after(s, live)
		for i, row := range rows {
			samples[i].Before = spell(before, row, math.MaxInt)
			if _, failed := s.failures[row]; !failed {
				samples[i].After = spell(after, row, math.MaxInt)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return samples, nil
}
