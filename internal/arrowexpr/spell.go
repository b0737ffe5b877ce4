package arrowexpr

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"

	"lakeplan/lakeschema"
)

// speller returns the cast to text of loaded primitives.
func speller(v *values) func(b []byte, i int) []byte {
	switch family(v.typ) {
	case lakeschema.Boolean:
		return func(b []byte, i int) []byte { return strconv.AppendBool(b, v.truths.has(i)) }
	case lakeschema.Long:
		return func(b []byte, i int) []byte { return strconv.AppendInt(b, v.integers[i], 10) }
	case lakeschema.Double:
		bits := 32 + 32*int(digit(v.typ.Kind == lakeschema.Double))
		return func(b []byte, i int) []byte { return appendFloat(b, v.floats[i], bits) }
	case lakeschema.Decimal:
		return func(b []byte, i int) []byte { return appendDecimal(b, v.decimals[i], v.typ.Scale) }
	case lakeschema.Date:
		return func(b []byte, i int) []byte { return appendDate(b, instant(v.integers[i], day)) }
	case lakeschema.Time:
		return func(b []byte, i int) []byte { return instant(v.integers[i], micro).AppendFormat(b, "15:04:05.000000") }
	case lakeschema.Timestamp:
		unit := tick(v.typ)
		return func(b []byte, i int) []byte {
			t := instant(v.integers[i], unit)
			return t.AppendFormat(appendDate(b, t), " 15:04:05.999999999")
		}
	}
	return func(b []byte, i int) []byte { return append(b, v.texts[i]...) }
}

func appendYear(b []byte, year int) []byte {
	if year > 9999 {
		b = append(b, '+')
	} else if year < 0 {
		b, year = append(b, '-'), -year
	}
	return appendPadded(b, uint64(year), 4)
}

func appendDate(b []byte, t time.Time) []byte {
	year, month, day := t.Date()
	b = appendPadded(append(appendYear(b, year), '-'), uint64(month), 2)
	return appendPadded(append(b, '-'), uint64(day), 2)
}

// appendFloat spells x as Double.toString does since Java 19.
func appendFloat(b []byte, x float64, bits int) []byte {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return append(b, "NaN"...)
	case x > math.MaxFloat64:
		return append(b, "Infinity"...)
	case x < -math.MaxFloat64:
		return append(b, "-Infinity"...)
	case x == 0 || 1e-3 <= size && size < 1e7:
		if b = strconv.AppendFloat(b, x, 'f', -1, bits); x == math.Trunc(x) {
			b = append(b, ".0"...)
		}
		return b
	}
	text := strconv.AppendFloat(make([]byte, 0, 32), x, 'e', -1, bits)
	if !bytes.Contains(text, []byte(".")) { // the second digit is the nearest, which need not be 0
		text = strconv.AppendFloat(text[:0], x, 'e', 1, bits)
	}
	digits, exponent, _ := bytes.Cut(text, []byte("e"))
	if b = append(append(b, digits...), 'E'); exponent[0] == '-' {
		b = append(b, '-')
	}
	return append(b, bytes.TrimLeft(exponent[1:], "0")...)
}

// brief spells a value for a message.
func brief(v vector, i int) string { return spell(v, i, 80) }

// spell writes a value on one line: NULL, 12.50, 'text', X'00ff', [1, 2], {'key': 1}, (name: 'x', n: 2). Timestamps
// with a zone are in UTC. After limit characters come dots.
func spell(v vector, i, limit int) string {
	text := string(appendValue(nil, v, i))
	if end := skip(text, int64(limit)); end < len(text) {
		return text[:end] + "..."
	}
	return text
}

func appendValue(b []byte, v vector, i int) []byte {
	if !v.valid.has(i) {
		return append(b, "NULL"...)
	}
	switch v.load(); {
	case v.class == records:
		b = append(b, '(')
		for at, f := range v.typ.Fields {
			if at > 0 {
				b = append(b, ", "...)
			}
			b = appendValue(append(appendEscaped(b, lakeschema.Path{f.Name}.String()), ": "...), v.child(at), i)
		}
		return append(b, ')')
	case v.class == sequences:
		return appendEntries(b, v, i)
	case family(v.typ) == lakeschema.String:
		return append(appendEscaped(append(b, '\''), v.texts[i]), '\'')
	case v.class == texts && v.typ.Kind != lakeschema.UUID:
		return append(hex.AppendEncode(append(b, "X'"...), asBytes(v.texts[i])), '\'')
	}
	return speller(v.values)(b, i)
}

var requoted = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`)

// appendEscaped leaves no control character in users' text, which a terminal might obey.
func appendEscaped(b []byte, text string) []byte {
	quoted := strconv.QuoteToGraphic(text)
	return append(b, requoted.Replace(quoted[1:len(quoted)-1])...)
}

func appendEntries(b []byte, v vector, i int) []byte {
	brackets := "[]"
	if v.typ.Kind == lakeschema.Map {
		brackets = "{}"
	}
	b = append(b, brackets[0])
	for entry := int(v.starts[i]); entry < int(v.ends[i]); entry++ {
		if entry > int(v.starts[i]) {
			b = append(b, ", "...)
		}
		if b = appendValue(b, v.child(0), entry); v.typ.Kind == lakeschema.Map {
			b = appendValue(append(b, ": "...), v.child(1), entry)
		}
	}
	return append(b, brackets[1])
}
