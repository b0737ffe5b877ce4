package arrowexpr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/uuid"

	"lakeplan/lakeschema"
)

// write returns v as an array for a field. live has the positions whose parents are not NULL; all others
// become NULL. A value that the field cannot hold is a failure in s.
func write(s *scope, v vector, live bitmap, field arrow.Field) (arrow.ArrayData, error) {
	v = v.only(live)
	if !field.Nullable && v.class != nothing {
		for i := range live.without(v.valid).ones() {
			s.fail(i, func(int) string { return fmt.Sprintf("%s is required, and would be NULL", lakeschema.Path{field.Name}) })
		}
	}
	if !v.typ.Nested() && v.stored != nil && arrow.TypeEqual(v.stored.data.DataType(), field.Type) {
		return withValidity(v.stored.data, v.valid), nil
	}
	return encode(s, v, field.Type)
}

// withValidity returns data with other NULLs, and the same buffers for all else.
func withValidity(data arrow.ArrayData, valid bitmap) arrow.ArrayData {
	buffers := slices.Clone(data.Buffers())
	buffers[0] = valid.buffer(data.Offset(), data.Len())
	return array.NewData(data.DataType(), data.Len(), buffers, data.Children(), data.Len()-valid.count(), data.Offset())
}

func newData(t arrow.DataType, v vector, children []arrow.ArrayData, contents ...[]byte) arrow.ArrayData {
	buffers := append([]*memory.Buffer{v.valid.buffer(0, v.n)}, mapped(contents, memory.NewBufferBytes)...)
	return array.NewData(t, v.n, buffers, children, v.n-v.valid.count(), 0)
}

func encode(s *scope, v vector, t arrow.DataType) (arrow.ArrayData, error) {
	switch id := t.ID(); {
	case v.valid.empty() && id == arrow.NULL:
		return array.NewNull(v.n).Data(), nil
	case id == arrow.STRUCT && v.class == records:
		return encodeRecords(s, v, t.(*arrow.StructType))
	case id == arrow.LIST && v.typ.Kind == lakeschema.List, id == arrow.MAP && v.typ.Kind == lakeschema.Map:
		return encodeSequences(s, v, t)
	case v.valid.empty() && !v.typ.Nested():
		return array.MakeArrayOfNull(memory.DefaultAllocator, t, v.n).Data(), nil
	case id == arrow.BOOL && v.class == truths:
		return newData(t, v, nil, v.load().truths.buffer(0, v.n).Bytes()), nil
	case v.class == integers:
		return encodeIntegers(s, v, t)
	case v.class == floats:
		return encodeFloats(v, t)
	case v.class == decimals:
		return encodeDecimals(s, v, t)
	case v.class == texts:
		return encodeTexts(s, v, t)
	}
	return nil, mismatch(t, v.typ)
}

func encodeRecords(s *scope, v vector, t *arrow.StructType) (arrow.ArrayData, error) {
	fields := t.Fields()
	sources, err := matchFields(v.typ.Fields, fields)
	if err != nil {
		return nil, err
	}
	children := make([]arrow.ArrayData, len(fields))
	for i, f := range fields {
		if children[i], err = write(s, v.child(sources[i]), v.valid, f); err != nil {
			return nil, err
		}
	}
	return newData(t, v, children), nil
}

// matchFields returns for each Arrow field the position of its namesake. No field with values is left out.
func matchFields(own []lakeschema.Field, fields []arrow.Field) ([]int, error) {
	names := namesOf(fields)
	for _, f := range own {
		if f.Type.Kind != lakeschema.Unknown && lakeschema.Index(names, f.Name) < 0 {
			return nil, fmt.Errorf("the Arrow schema has no field for %s", lakeschema.Path{f.Name})
		}
	}
	sources := mapped(fields, func(f arrow.Field) int { return lakeschema.Index(own, f.Name) })
	if i := slices.Index(sources, -1); i >= 0 {
		return nil, fmt.Errorf("there is no value for the Arrow field %s", lakeschema.Path{fields[i].Name})
	}
	return sources, nil
}

// encodeSequences leaves no entries under a NULL, since Arrow's Parquet writer refuses those.
func encodeSequences(s *scope, v vector, t arrow.DataType) (arrow.ArrayData, error) {
	v = v.packed(v.valid)
	fields, live := partFields(t), all(v.childCount())
	inner := s.enter(v)
	defer inner.leave()
	parts := make([]arrow.ArrayData, len(fields))
	for i, f := range fields {
		var err error
		if parts[i], err = write(inner, v.child(i), live, f); err != nil {
			return nil, err
		}
	}
	return container(t, v, parts), nil
}

// container returns a struct, list or map with the NULLs and offsets of v, around other children.
func container(t arrow.DataType, v vector, parts []arrow.ArrayData) arrow.ArrayData {
	switch t := t.(type) {
	case *arrow.MapType:
		entries := array.NewData(t.Elem(), parts[0].Len(), []*memory.Buffer{nil}, parts, 0, 0)
		return newData(t, v, []arrow.ArrayData{entries}, arrow.GetBytes(v.offsets))
	case *arrow.ListType:
		return newData(t, v, parts, arrow.GetBytes(v.offsets))
	}
	return newData(t, v, parts)
}

// unfit fails the values that an Arrow type cannot hold.
func unfit(s *scope, v vector, t arrow.DataType) func(i int) {
	why := func(i int) string { return fmt.Sprintf("%s cannot be stored as %s", brief(v, i), t) }
	return func(i int) { s.fail(i, why) }
}

func narrowed[T int8 | int16 | int32 | uint8 | uint16 | uint32](numbers []int64, valid bitmap, fail func(int)) []byte {
	narrow := make([]T, len(numbers))
	for i, x := range numbers {
		if narrow[i] = T(x); int64(T(x)) != x && valid.has(i) {
			fail(i)
		}
	}
	return arrow.GetBytes(narrow)
}

func encodeIntegers(s *scope, v vector, t arrow.DataType) (arrow.ArrayData, error) {
	stored, own, err := units(t, v.typ)
	if err != nil {
		return nil, err
	}
	numbers, fail := v.load().integers, unfit(s, v, t)
	if stored != own {
		numbers = make([]int64, v.n)
		for i := range v.valid.ones() {
			numbers[i], _ = inUnit(v.integers[i], own, stored)
			if back, ok := inUnit(numbers[i], stored, own); !ok || back != v.integers[i] {
				fail(i)
			}
		}
	}
	bytes := arrow.GetBytes(numbers)
	switch t.ID() {
	case arrow.INT8:
		bytes = narrowed[int8](numbers, v.valid, fail)
	case arrow.INT16:
		bytes = narrowed[int16](numbers, v.valid, fail)
	case arrow.INT32, arrow.DATE32:
		bytes = narrowed[int32](numbers, v.valid, fail)
	case arrow.UINT8:
		bytes = narrowed[uint8](numbers, v.valid, fail)
	case arrow.UINT16:
		bytes = narrowed[uint16](numbers, v.valid, fail)
	case arrow.UINT32:
		bytes = narrowed[uint32](numbers, v.valid, fail)
	}
	return newData(t, v, nil, bytes), nil
}

func encodeFloats(v vector, t arrow.DataType) (arrow.ArrayData, error) {
	switch id, numbers := t.ID(), v.load().floats; {
	case id == arrow.FLOAT64:
		return newData(t, v, nil, arrow.GetBytes(numbers)), nil
	case id == arrow.FLOAT32 && v.typ.Kind != lakeschema.Double:
		return newData(t, v, nil, arrow.GetBytes(converted[float32](numbers))), nil
	case id == arrow.FLOAT16 && v.typ.Kind == lakeschema.Float16:
		return newData(t, v, nil, arrow.GetBytes(mapped(numbers, toHalf))), nil
	}
	return nil, mismatch(t, v.typ)
}

func encodeDecimals(s *scope, v vector, t arrow.DataType) (arrow.ArrayData, error) {
	to, _ := typeOf(t)
	if classOf(to) != decimals || to.Scale != v.typ.Scale {
		return nil, mismatch(t, v.typ)
	}
	numbers, fail, allowed := v.load().decimals, unfit(s, v, t), decimalTypeOf(to)
	for i := range v.valid.ones() {
		if !allowed.has(numbers[i]) {
			fail(i)
		}
	}
	if t.ID() == arrow.DECIMAL128 {
		return newData(t, v, nil, arrow.GetBytes(numbers)), nil
	}
	return newData(t, v, nil, arrow.GetBytes(mapped(numbers, decimal.LowBits))), nil
}

func encodeTexts(s *scope, v vector, t arrow.DataType) (arrow.ArrayData, error) {
	texts := v.load().texts
	if v.typ.Kind == lakeschema.UUID {
		texts = make([]string, v.n)
		for i := range v.valid.ones() {
			id, _ := uuid.Parse(v.texts[i]) // it was checked when it became a UUID
			texts[i] = string(id[:])
		}
	}
	switch t.ID() {
	case arrow.STRING, arrow.BINARY:
		return joined(t, v, texts)
	case arrow.FIXED_SIZE_BINARY:
		width, fail := t.(*arrow.FixedSizeBinaryType).ByteWidth, unfit(s, v, t)
		bytes := make([]byte, v.n*width)
		for i := range v.valid.ones() {
			if copy(bytes[i*width:(i+1)*width], texts[i]); len(texts[i]) != width {
				fail(i)
			}
		}
		return newData(t, v, nil, bytes), nil
	}
	return nil, mismatch(t, v.typ)
}

func joined(t arrow.DataType, v vector, texts []string) (arrow.ArrayData, error) {
	size := 0
	for i := range v.valid.ones() {
		size += len(texts[i])
	}
	if size > math.MaxInt32 {
		return nil, errors.New("one batch has more than 2^31 bytes of it")
	}
	var bytes strings.Builder // unlike make, it does not clear its memory first
	bytes.Grow(size)
	offsets := make([]int32, v.n+1)
	for i, text := range texts {
		if v.valid.has(i) {
			bytes.WriteString(text)
		}
		offsets[i+1] = int32(bytes.Len())
	}
	return newData(t, v, nil, arrow.GetBytes(offsets), asBytes(bytes.String())), nil
}
