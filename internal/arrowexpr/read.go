package arrowexpr

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/google/uuid"

	"lakeplan/lakeschema"
)

// stored is an Arrow array of a batch.
type stored struct {
	data arrow.ArrayData
	path lakeschema.Path
	// parts are the children of a loaded container, in Arrow's order, cut to what data uses. A map has two.
	parts []arrow.ArrayData
	names []lakeschema.Field
	// err is the batch's first error. Arrays are decoded on demand, and one that cannot be reads as zeros.
	err *error
}

func (s *stored) fail(err error) {
	if *s.err == nil {
		*s.err = fmt.Errorf("cannot read %s: %w", s.path, err)
	}
}

// readBatch returns a batch as a struct with these fields.
func readBatch(fields []lakeschema.Field, batch arrow.RecordBatch, err *error) vector {
	v := newValues(lakeschema.StructOf(fields...), int(batch.NumRows()))
	v.stored = &stored{parts: mapped(batch.Columns(), arrow.Array.Data), names: namesOf(batch.Schema().Fields()), err: err}
	v.children = make([]vector, len(fields))
	return vector{all(v.n), v}
}

func namesOf(fields []arrow.Field) []lakeschema.Field {
	return mapped(fields, func(f arrow.Field) lakeschema.Field { return lakeschema.Field{Name: f.Name} })
}

// position returns the part that holds child i of the type t, or -1.
func (s *stored) position(t typ, i int) int {
	if classOf(t) == records {
		return lakeschema.Index(s.names, t.Fields[i].Name)
	}
	return i
}

func (s *stored) child(t typ, i, n int) vector {
	f := t.Fields[i]
	child := &stored{path: s.path.Child(f.Name), err: s.err}
	at := s.position(t, i)
	if at < 0 {
		if f.Type.Kind != lakeschema.Unknown {
			child.fail(errors.New("the rows have no such field"))
		}
		return nulls(f.Type, n)
	}
	child.data = s.parts[at]
	return child.open(f.Type)
}

func (s *stored) open(t typ) vector {
	data := s.data
	n := data.Len()
	if data.DataType().ID() == arrow.NULL || t.Kind == lakeschema.Unknown {
		return nulls(t, n)
	}
	v := vector{all(n), newValues(t, n)}
	if buffers := data.Buffers(); len(buffers) > 0 && buffers[0] != nil && buffers[0].Len() > 0 && data.NullN() != 0 {
		v.valid = readBitmap(buffers[0], data.Offset(), n)
	}
	v.fill = func(values *values) {
		if err := s.decode(vector{v.valid, values}, data); err != nil {
			s.fail(err)
			blank(values)
		}
	}
	v.stored = s
	return v
}

func mismatch(have arrow.DataType, want typ) error {
	return fmt.Errorf("Arrow's %s does not hold %s", have, want) //nolint:staticcheck // a name
}

func (s *stored) decode(v vector, data arrow.ArrayData) error {
	if v.n == 0 && !v.typ.Nested() { // it may have no buffers
		blank(v.values)
		return nil
	}
	switch id := data.DataType().ID(); {
	case v.class == truths && id == arrow.BOOL:
		v.truths = readBitmap(data.Buffers()[1], data.Offset(), v.n)
		return nil
	case v.class == integers:
		return decodeIntegers(v, data)
	case v.class == floats:
		return decodeFloats(v, data)
	case v.class == decimals:
		return decodeDecimals(v, data)
	case v.class == texts:
		return decodeTexts(v, data)
	case v.class == records && id == arrow.STRUCT:
		s.names, s.parts = namesOf(data.DataType().(*arrow.StructType).Fields()), fieldsOf(data)
		v.children = make([]vector, len(v.typ.Fields))
		return nil
	case id == arrow.LIST && v.typ.Kind == lakeschema.List, id == arrow.MAP && v.typ.Kind == lakeschema.Map:
		s.decodeSequences(v, data)
		return nil
	}
	return mismatch(data.DataType(), v.typ)
}

func cut(data arrow.ArrayData, start, end int) arrow.ArrayData {
	if start == 0 && end == data.Len() {
		return data
	}
	return array.NewSliceData(data, int64(start), int64(end))
}

// fieldsOf returns the children of a struct, which do not share its offset.
func fieldsOf(data arrow.ArrayData) []arrow.ArrayData {
	return mapped(data.Children(), func(child arrow.ArrayData) arrow.ArrayData {
		return cut(child, data.Offset(), data.Offset()+data.Len())
	})
}

// decodeSequences gives v offsets that begin at 0, and cuts its entries to those that they cover.
func (s *stored) decodeSequences(v vector, data arrow.ArrayData) {
	offsets := []int32{0}
	if v.n > 0 {
		offsets = arrow.GetOffsets[int32](data, 1)
	}
	start, end := offsets[0], offsets[len(offsets)-1]
	if start != 0 {
		offsets = mapped(offsets, func(offset int32) int32 { return offset - start })
	}
	s.parts = []arrow.ArrayData{cut(data.Children()[0], int(start), int(end))}
	if v.typ.Kind == lakeschema.Map {
		s.parts = fieldsOf(s.parts[0])
	}
	v.setOffsets(offsets)
	v.children = make([]vector, len(s.parts))
}

type number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

func converted[To, From number](from []From) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = To(x)
	}
	return to
}

// integersOf returns the numbers in an array of any type that is stored as integers, but for uint64.
func integersOf(data arrow.ArrayData) []int64 {
	switch data.DataType().ID() {
	case arrow.INT8:
		return converted[int64](arrow.GetValues[int8](data, 1))
	case arrow.INT16:
		return converted[int64](arrow.GetValues[int16](data, 1))
	case arrow.INT32, arrow.DATE32:
		return converted[int64](arrow.GetValues[int32](data, 1))
	case arrow.UINT8:
		return converted[int64](arrow.GetValues[uint8](data, 1))
	case arrow.UINT16:
		return converted[int64](arrow.GetValues[uint16](data, 1))
	case arrow.UINT32:
		return converted[int64](arrow.GetValues[uint32](data, 1))
	}
	return arrow.GetValues[int64](data, 1)
}

// units returns the nanoseconds in a unit of an Arrow type and in one of t, or 1 and 1 for plain integers.
func units(physical arrow.DataType, t typ) (stored, own int64, err error) {
	have, ok := typeOf(physical)
	if !ok || classOf(have) != integers || family(have) != family(t) {
		return 0, 0, mismatch(physical, t)
	}
	if times, ok := physical.(arrow.TemporalWithUnit); ok {
		return int64(times.TimeUnit().Multiplier()), tick(t), nil
	}
	return tick(t), tick(t), nil
}

func decodeIntegers(v vector, data arrow.ArrayData) error {
	stored, own, err := units(data.DataType(), v.typ)
	if err != nil {
		return err
	}
	if v.integers = integersOf(data); stored == own {
		return nil
	}
	raw := v.integers
	v.integers = make([]int64, v.n)
	for i := range v.valid.ones() {
		var ok bool
		if v.integers[i], ok = inUnit(raw[i], stored, own); !ok {
			return fmt.Errorf("%d as %s is out of range", raw[i], data.DataType())
		}
	}
	return nil
}

func decodeFloats(v vector, data arrow.ArrayData) error {
	switch id := data.DataType().ID(); {
	case id == arrow.FLOAT16:
		v.floats = mapped(arrow.GetValues[uint16](data, 1), fromHalf)
	case id == arrow.FLOAT32:
		v.floats = converted[float64](arrow.GetValues[float32](data, 1))
	case id == arrow.FLOAT64 && v.typ.Kind == lakeschema.Double:
		v.floats = arrow.GetValues[float64](data, 1)
	default:
		return mismatch(data.DataType(), v.typ)
	}
	return nil
}

func decodeDecimals(v vector, data arrow.ArrayData) error {
	have, _ := typeOf(data.DataType())
	switch id := data.DataType().ID(); {
	case have.Scale < 0 || have.Scale > v.typ.Scale:
		return mismatch(data.DataType(), v.typ)
	case id == arrow.DECIMAL128:
		v.decimals = arrow.GetValues[decimal](data, 1)
	case id == arrow.UINT64:
		v.decimals = mapped(arrow.GetValues[uint64](data, 1), decimal128.FromU64)
	case arrow.IsInteger(id):
		v.decimals = mapped(integersOf(data), decimal128.FromI64)
	default:
		return mismatch(data.DataType(), v.typ)
	}
	if have.Scale == v.typ.Scale {
		return nil
	}
	raw, to := v.decimals, decimalTypeOf(v.typ)
	v.decimals = make([]decimal, v.n)
	for i := range v.valid.ones() {
		var ok bool
		if v.decimals[i], ok = rescale(raw[i], have.Scale, to); !ok {
			return fmt.Errorf("%s does not fit %s", appendDecimal(nil, raw[i], have.Scale), v.typ)
		}
	}
	return nil
}

// asText returns bytes that nobody will change as a string, without a copy.
func asText(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// asBytes returns a string as bytes that nobody will change, without a copy.
func asBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func decodeTexts(v vector, data arrow.ArrayData) error {
	v.texts = make([]string, v.n)
	switch data.DataType().ID() {
	case arrow.STRING, arrow.BINARY:
		offsets, bytes := arrow.GetOffsets[int32](data, 1), ""
		if buffer := data.Buffers()[2]; buffer != nil {
			bytes = asText(buffer.Bytes())
		}
		for i := range v.texts {
			v.texts[i] = bytes[offsets[i]:offsets[i+1]]
		}
	case arrow.FIXED_SIZE_BINARY:
		fixed := array.NewFixedSizeBinaryData(data)
		for i := range v.valid.ones() {
			v.texts[i] = asText(fixed.Value(i))
		}
	default:
		return mismatch(data.DataType(), v.typ)
	}
	switch v.typ.Kind {
	case lakeschema.Char: // Hive stores it without its padding
		for i := range v.valid.ones() {
			v.texts[i] += strings.Repeat(" ", max(v.typ.Length-utf8.RuneCountInString(v.texts[i]), 0))
		}
	case lakeschema.UUID:
		for i := range v.valid.ones() {
			id, err := uuid.FromBytes([]byte(v.texts[i]))
			if err != nil {
				return mismatch(data.DataType(), v.typ)
			}
			v.texts[i] = id.String()
		}
	}
	return nil
}

var exactKinds = map[arrow.Type]lakeschema.Kind{
	arrow.INT8: lakeschema.Byte, arrow.INT16: lakeschema.Short, arrow.INT32: lakeschema.Int, arrow.INT64: lakeschema.Long,
	arrow.UINT8: lakeschema.Uint8, arrow.UINT16: lakeschema.Uint16, arrow.UINT32: lakeschema.Uint32, arrow.UINT64: lakeschema.Uint64,
	arrow.DATE32: lakeschema.Date, arrow.TIME64: lakeschema.Time, arrow.TIMESTAMP: lakeschema.Timestamp,
}

// typeOf returns a type of the family of an Arrow type that holds integers, decimals, dates or times.
func typeOf(physical arrow.DataType) (t typ, ok bool) {
	if d, ok := physical.(*arrow.Decimal128Type); ok {
		return lakeschema.DecimalOf(int(d.Precision), int(d.Scale)), true
	}
	t.Kind, ok = exactKinds[physical.ID()]
	return t, ok
}
