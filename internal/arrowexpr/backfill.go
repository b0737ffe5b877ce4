package arrowexpr

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"lakeplan/internal/expr"
	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// Backfill fills the targets of conversions within a table's own rows. It changes only values that differ,
// and leaves alone a new value whose old field is NULL, and under OnlyNulls any value.
type Backfill struct {
	table
	fills []fill
}

type fill struct {
	*place
	// open, if set, says where the target may be written.
	open, present, value program
}

// NewBackfill prepares an OpTrial or OpBackfill on a table with these fields. Columns includes the targets.
func NewBackfill(fields []lakeschema.Field, conversions []lakeschema.Conversion) (b *Backfill, err error) {
	defer catchMalformed(&err)
	b = &Backfill{table: newTable(fields)}
	for i, c := range conversions {
		p, err := b.place(c, false)
		switch {
		case err != nil:
			return nil, err
		case c.Value == nil:
			return nil, noValue(c)
		case nesting.InKey(fields, c.To):
			return nil, cannotFill(c, errors.New("it is part of a map's key"))
		case slices.ContainsFunc(conversions[:i], func(other lakeschema.Conversion) bool { return other.To.Overlaps(c.To) }):
			return nil, cannotFill(c, errors.New("another conversion fills it too, or a field around or inside it"))
		}
		f := fill{place: p, present: p.compile(p.to), value: p.compile(c.Value)}
		if c.OnlyNulls {
			f.open = p.compile(expr.IsNull(p.to))
		} else if p.from != nil {
			f.open = p.compile(expr.Or(expr.IsNull(p.to), expr.NotNull(p.from)))
		}
		if err := p.err(); err != nil {
			return nil, err
		}
		b.fills = append(b.fills, f)
	}
	return b, nil
}

// change is what one conversion does to a batch.
type change struct {
	*scope
	live, differs  bitmap
	present, value vector
}

func (f fill) change(rows *scope) (change, error) {
	var c change
	c.scope, c.live = f.enter(rows)
	open := c.live
	if f.open != nil {
		open = open.and(f.open(c.scope, open).holds())
	}
	c.present, c.value = f.present(c.scope, open), f.value(c.scope, open)
	c.differs = differing(c.present, c.value, open)
	return c, firstFailure(c.scope, f.To)
}

// Pending returns the number of rows that Apply would change. A value that fails is a *RowError.
func (b *Backfill) Pending(batch arrow.RecordBatch) (n int, err error) {
	err = b.run(batch, func(rows *scope) error {
		changed := none(rows.n)
		for _, f := range b.fills {
			c, err := f.change(rows)
			if err != nil {
				return err
			}
			changed = changed.or(c.rows(c.differs))
		}
		n = changed.count()
		return nil
	})
	return n, err
}

// Apply returns the batch with its targets filled, under the same schema, and the rows that changed. Every
// value is computed from the batch as it was. One that fails is a *RowError.
func (b *Backfill) Apply(batch arrow.RecordBatch) (filled arrow.RecordBatch, changed []int, err error) {
	err = b.run(batch, func(rows *scope) error {
		touched := none(rows.n)
		filled = array.NewRecordBatch(batch.Schema(), batch.Columns(), batch.NumRows())
		for _, f := range b.fills {
			c, err := f.change(rows)
			if err != nil {
				return err
			}
			if c.differs.empty() {
				continue
			}
			touched = touched.or(c.rows(c.differs))
			if filled, err = f.put(filled, c, rows.of.stored.err); err != nil {
				return err
			}
		}
		changed = positions(touched)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return filled, changed, nil
}

// put returns the batch with a change made. Only the containers around the target are made anew.
func (f fill) put(batch arrow.RecordBatch, c change, unreadable *error) (arrow.RecordBatch, error) {
	parents := []vector{readBatch(f.table.fields, batch, unreadable)}
	for i, step := range f.steps {
		parents = append(parents, parents[i].child(step))
	}
	parent := parents[len(f.steps)]
	if parent.load(); *unreadable != nil {
		return nil, *unreadable
	}
	steps := append(slices.Clone(f.steps), lakeschema.Index(parent.typ.Fields, f.To.Last()))
	fields := batch.Schema().Fields()
	if len(f.steps) > 0 {
		fields = partFields(parent.stored.data.DataType())
	}
	target := merge(c.present.typ, c.n, c.value.only(c.differs), c.present.only(c.live.without(c.differs)))
	data, err := write(c.scope, target, c.live, fields[parent.stored.position(parent.typ, steps[len(f.steps)])])
	if err != nil {
		return nil, cannotFill(f.Conversion, err)
	}
	if err := firstFailure(c.scope, f.To); err != nil {
		return nil, err
	}
	for depth := len(f.steps); depth > 0; depth-- {
		parent := parents[depth]
		parts := slices.Clone(parent.stored.parts)
		parts[parent.stored.position(parent.typ, steps[depth])] = data
		data = container(parent.stored.data.DataType(), parent, parts)
	}
	columns := slices.Clone(batch.Columns())
	columns[parents[0].stored.position(parents[0].typ, steps[0])] = array.MakeFromData(data)
	return array.NewRecordBatch(batch.Schema(), columns, batch.NumRows()), nil
}

// partFields returns the fields of a struct, the element of a list, or the key and the value of a map.
func partFields(t arrow.DataType) []arrow.Field {
	if m, ok := t.(*arrow.MapType); ok {
		return []arrow.Field{m.KeyField(), m.ItemField()}
	}
	return t.(arrow.NestedType).Fields()
}
