package arrowexpr

import (
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"lakeplan/lakeschema"
)

// Copy makes the rows of a rewrite's copy.
type Copy struct {
	table
	copied []lakeschema.Field
	// values has a program for each of copied.
	values []program
}

// NewCopy prepares an OpRewrite from a table with these fields to one with the fields copied.
func NewCopy(fields, copied []lakeschema.Field, conversions []lakeschema.Conversion) (c *Copy, err error) {
	defer catchMalformed(&err)
	if len(conversions) != len(copied) {
		return nil, errors.New("cannot fill a copy without one value for each of its columns")
	}
	c = &Copy{table: newTable(fields), copied: copied, values: make([]program, len(copied))}
	for _, conversion := range conversions {
		i := lakeschema.Index(copied, conversion.To.Last())
		switch {
		case len(conversion.To) != 1 || i < 0 || c.values[i] != nil:
			return nil, cannotFill(conversion, errors.New("the copy has no such column, or it is filled twice"))
		case conversion.Value == nil:
			return nil, noValue(conversion)
		case !conversion.Value.Type.Equal(copied[i].Type):
			return nil, cannotFill(conversion, fmt.Errorf("it is %s, and its value is %s; plan again", copied[i].Type, conversion.Value.Type))
		}
		p, err := c.place(lakeschema.Conversion{To: conversion.To}, true)
		if err != nil {
			return nil, err
		}
		if c.values[i] = p.compile(conversion.Value); p.err() != nil {
			return nil, p.err()
		}
	}
	return c, nil
}

// Build returns the copy's rows for a batch, with the types and metadata of schema. A value that fails, or
// that schema cannot hold exactly, is a *RowError.
func (c *Copy) Build(batch arrow.RecordBatch, schema *arrow.Schema) (arrow.RecordBatch, error) {
	sources, err := matchFields(c.copied, schema.Fields())
	if err != nil {
		return nil, err
	}
	columns := make([]arrow.Array, len(sources))
	err = c.run(batch, func(rows *scope) error {
		for i, source := range sources {
			live, target := all(rows.n), lakeschema.Path{c.copied[source].Name}
			data, err := write(rows, c.values[source](rows, live), live, schema.Field(i))
			if err != nil {
				return cannotFill(lakeschema.Conversion{To: target}, err)
			}
			if err := firstFailure(rows, target); err != nil {
				return err
			}
			columns[i] = array.MakeFromData(data)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return array.NewRecordBatch(schema, columns, batch.NumRows()), nil
}

// Digest stands for a bag of rows, whatever their order and Arrow types, and the order of their maps'
// entries. Digests of one process can be compared with ==.
type Digest struct {
	Rows int64
	sum  [2]uint64
}

var digestSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// DigestOf returns the digest of the columns of a batch that fields name.
func DigestOf(fields []lakeschema.Field, batch arrow.RecordBatch) (Digest, error) {
	d := Digest{Rows: batch.NumRows()}
	err := newTable(fields).run(batch, func(rows *scope) error {
		var row []byte
		for i := range rows.n {
			row = appendIdentity(row[:0], rows.of, i)
			for half, seed := range digestSeeds {
				d.sum[half] += maphash.Bytes(seed, row)
			}
		}
		return nil
	})
	return d, err
}

// Plus returns the digest of both bags together.
func (d Digest) Plus(other Digest) Digest {
	return Digest{d.Rows + other.Rows, [2]uint64{d.sum[0] + other.sum[0], d.sum[1] + other.sum[1]}}
}
