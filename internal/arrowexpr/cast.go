package arrowexpr

import (
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/google/uuid"

	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
)

// family returns one kind for all the types among which casts do the same.
func family(t typ) lakeschema.Kind {
	switch {
	case classOf(t) == decimals:
		return lakeschema.Decimal
	case expr.IsInteger(t):
		return lakeschema.Long
	case expr.IsFloat(t):
		return lakeschema.Double
	case expr.IsTimestamp(t):
		return lakeschema.Timestamp
	}
	return expr.Plain(t).Kind
}

// casts has a kernel for each pair of families.
var casts = map[[2]lakeschema.Kind]kernel{
	{lakeschema.Boolean, lakeschema.Long}: truthToInteger, {lakeschema.Long, lakeschema.Boolean}: integerToTruth,

	{lakeschema.Long, lakeschema.Long}: integerToInteger, {lakeschema.Long, lakeschema.Double}: integerToFloat,
	{lakeschema.Double, lakeschema.Long}: floatToInteger, {lakeschema.Double, lakeschema.Double}: floatToFloat,
	{lakeschema.Decimal, lakeschema.Long}: decimalToInteger, {lakeschema.Decimal, lakeschema.Double}: decimalsToFloats,
	{lakeschema.Long, lakeschema.Decimal}: toDecimal, {lakeschema.Double, lakeschema.Decimal}: toDecimal,
	{lakeschema.Decimal, lakeschema.Decimal}: toDecimal,

	{lakeschema.Date, lakeschema.Timestamp}: changeUnit, {lakeschema.Timestamp, lakeschema.Date}: changeUnit,
	{lakeschema.Timestamp, lakeschema.Timestamp}: changeUnit,

	{lakeschema.String, lakeschema.Boolean}: textToTruth, {lakeschema.String, lakeschema.Long}: textToInteger,
	{lakeschema.String, lakeschema.Double}: textToFloat, {lakeschema.String, lakeschema.Decimal}: toDecimal,
	{lakeschema.String, lakeschema.Date}: textToTime, {lakeschema.String, lakeschema.Time}: textToTime,
	{lakeschema.String, lakeschema.Timestamp}: textToTime, {lakeschema.String, lakeschema.UUID}: textToUUID,
	{lakeschema.String, lakeschema.String}: textToText, {lakeschema.String, lakeschema.Binary}: toBytes,
	{lakeschema.Binary, lakeschema.Binary}: toBytes, {lakeschema.Binary, lakeschema.String}: bytesToText,

	{lakeschema.Boolean, lakeschema.String}: toText, {lakeschema.Long, lakeschema.String}: toText,
	{lakeschema.Double, lakeschema.String}: toText, {lakeschema.Decimal, lakeschema.String}: toText,
	{lakeschema.Date, lakeschema.String}: toText, {lakeschema.Time, lakeschema.String}: toText,
	{lakeschema.Timestamp, lakeschema.String}: toText, {lakeschema.UUID, lakeschema.String}: (*call).same,
}

// castKernel returns nil if there is no such cast.
func castKernel(from, to typ) kernel {
	cast := casts[[2]lakeschema.Kind{family(from), family(to)}]
	if cast == nil || !expr.GainsNanos(from, to) {
		return cast
	}
	return func(c *call) vector {
		v := cast(c)
		for i := range v.valid.ones() {
			if year := instant(v.load().integers[i], 1).Year(); year < expr.FirstNanoYear || year > expr.LastNanoYear {
				c.reject(i, c.notOfType())
			}
		}
		return v.only(c.rows)
	}
}

func (c *call) notOfType() string { return "is no " + c.e.Type.Name() }

func truthToInteger(c *call) vector {
	holds := c.args[0].holds()
	return total(c, func(i int) int64 { return digit(holds.has(i)) })
}

func integerToTruth(c *call) vector {
	x := c.integers(0)
	return c.test(func(i int) bool { return x[i] != 0 })
}

func integerToInteger(c *call) vector {
	from, to := spans[c.args[0].typ.Kind], spans[c.e.Type.Kind]
	if !to.has(from.low) || !to.has(from.high) {
		x, problem := c.integers(0), c.notOfType()
		for i := range c.rows.ones() {
			if !to.has(x[i]) {
				c.reject(i, problem)
			}
		}
	}
	return c.same()
}

func integerToFloat(c *call) vector {
	x, kind := c.integers(0), c.e.Type.Kind
	if kind == lakeschema.Float { // by way of a double it would round twice
		return total(c, func(i int) float64 { return float64(float32(x[i])) })
	}
	return total(c, func(i int) float64 { return roundedTo(kind, float64(x[i])) })
}

func floatToInteger(c *call) vector {
	x, span := c.floats(0), spans[c.e.Type.Kind]
	return partial(c, c.notOfType(), func(i int) (int64, bool) {
		if x[i] == 1<<63 { // what the highest long becomes as a float
			return math.MaxInt64, span.has(math.MaxInt64)
		}
		return int64(x[i]), -1<<63 <= x[i] && x[i] < 1<<63 && span.has(int64(x[i]))
	})
}

func floatToFloat(c *call) vector {
	x, kind := c.floats(0), c.e.Type.Kind
	if kind == lakeschema.Double {
		return c.same()
	}
	return total(c, func(i int) float64 { return roundedTo(kind, x[i]) })
}

func decimalToInteger(c *call) vector {
	x, scale, span := c.decimals(0), c.args[0].typ.Scale, spans[c.e.Type.Kind]
	return partial(c, c.notOfType(), func(i int) (int64, bool) {
		whole, ok := small(truncate(x[i], scale))
		return whole, ok && span.has(whole)
	})
}

func floatBits(t typ) int {
	if t.Kind == lakeschema.Float {
		return 32
	}
	return 64
}

func decimalsToFloats(c *call) vector {
	x, scale, kind, bits := c.decimals(0), c.args[0].typ.Scale, c.e.Type.Kind, floatBits(c.e.Type)
	return total(c, func(i int) float64 { return roundedTo(kind, decimalToFloat(x[i], scale, bits)) })
}

func toDecimal(c *call) vector {
	from, t := c.args[0].load(), decimalTypeOf(c.e.Type)
	return partial(c, c.notOfType(), func(i int) (decimal, bool) {
		switch from.class {
		case integers:
			return rescale(decimal128.FromI64(from.integers[i]), 0, t)
		case floats:
			return floatToDecimal(from.floats[i], t)
		case decimals:
			return rescale(from.decimals[i], from.typ.Scale, t)
		}
		return parseDecimal(from.texts[i], t)
	})
}

// changeUnit casts among dates and timestamps.
func changeUnit(c *call) vector {
	x, to := c.args[0], c.e.Type
	from, unit := tick(x.typ), tick(to)
	if from == unit {
		return c.same()
	}
	ticks, rounds := c.integers(0), unit > from && to.Kind != lakeschema.Date
	return partial(c, c.notOfType(), func(i int) (int64, bool) {
		changed, ok := inUnit(ticks[i], from, unit)
		if rounds { // as Trino does; Spark has no nanoseconds
			changed += digit(ticks[i]-changed*(unit/from) >= unit/from/2)
		}
		return changed, ok
	})
}

func textToTruth(c *call) vector {
	x, problem := c.texts(0), c.notOfType()
	return c.test(func(i int) bool {
		holds, ok := parseTruth(x[i])
		if !ok {
			c.reject(i, problem)
		}
		return holds
	})
}

func textToInteger(c *call) vector {
	x, span := c.texts(0), spans[c.e.Type.Kind]
	return partial(c, c.notOfType(), func(i int) (int64, bool) {
		n, ok := parseInteger(x[i])
		return n, ok && span.has(n)
	})
}

func textToFloat(c *call) vector {
	x, kind, bits := c.texts(0), c.e.Type.Kind, floatBits(c.e.Type)
	return partial(c, c.notOfType(), func(i int) (float64, bool) {
		f, ok := parseFloat(x[i], bits)
		return roundedTo(kind, f), ok
	})
}

func textToTime(c *call) vector {
	x, parse := c.texts(0), timeParser(c.e.Type)
	return partial(c, c.notOfType(), func(i int) (int64, bool) { return parse(x[i]) })
}

func textToUUID(c *call) vector {
	x := c.texts(0)
	return partial(c, c.notOfType(), func(i int) (string, bool) {
		return strings.ToLower(x[i]), len(x[i]) == 36 && uuid.Validate(x[i]) == nil
	})
}

func textToText(c *call) vector {
	x, t := c.texts(0), c.e.Type
	switch t.Kind {
	case lakeschema.Char:
		return c.written(func(b []byte, i int) []byte { return appendPad(b, x[i], t.Length, " ", false) })
	case lakeschema.Varchar:
		return total(c, func(i int) string { return x[i][:skip(x[i], int64(t.Length))] })
	}
	return c.same()
}

func toBytes(c *call) vector {
	x, t := c.texts(0), c.e.Type
	if t.Kind != lakeschema.Fixed {
		return c.same()
	}
	return partial(c, c.notOfType(), func(i int) (string, bool) { return x[i], len(x[i]) == t.Length })
}

var replacements = regexp.MustCompile("\uFFFD+")

// bytesToText puts one U+FFFD for each run of bytes that are not UTF-8.
func bytesToText(c *call) vector {
	x := c.texts(0)
	return total(c, func(i int) string {
		if utf8.ValidString(x[i]) {
			return x[i]
		}
		return replacements.ReplaceAllString(strings.ToValidUTF8(x[i], "\uFFFD"), "\uFFFD")
	})
}

func toText(c *call) vector { return c.written(speller(c.args[0].load())) }
