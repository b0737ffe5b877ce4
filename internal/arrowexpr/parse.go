package arrowexpr

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

// unpadded drops the spaces and control characters around s. Spark counts DEL among those, but not where it
// leaves the parsing to Java, which is for floats and decimals.
func unpadded(s string, del bool) string {
	for s != "" && (s[0] <= ' ' || del && s[0] == 0x7f) {
		s = s[1:]
	}
	for s != "" && (s[len(s)-1] <= ' ' || del && s[len(s)-1] == 0x7f) {
		s = s[:len(s)-1]
	}
	return s
}

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	return s[:i], s[i:]
}

func parseTruth(s string) (holds, ok bool) {
	switch strings.ToLower(unpadded(s, true)) {
	case "true", "t", "yes", "y", "1":
		return true, true
	case "false", "f", "no", "n", "0":
		return false, true
	}
	return false, false
}

func parseInteger(s string) (int64, bool) {
	s = unpadded(s, true)
	digits, negative := cutSign(s)
	if digits == "" || len(digits) > 18 {
		n, err := strconv.ParseInt(s, 10, 64)
		return n, err == nil
	}
	var n int64
	for i := range len(digits) {
		d := digits[i] - '0'
		if d > 9 {
			return 0, false
		}
		n = n*10 + int64(d)
	}
	if negative {
		n = -n
	}
	return n, true
}

// javaFloat is what Java's Double.valueOf reads beyond plain numbers: a suffix, and hexadecimal.
var javaFloat = input.Pattern(`^([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|0[xX](?:[[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+))[dDfF]?$`)

func parseFloat(s string, bits int) (float64, bool) {
	s = unpadded(s, false)
	for i := range len(s) {
		if c := s[i]; c-'0' <= 9 || c == '.' || c == '-' || c == '+' || c|0x20 == 'e' {
			continue
		}
		word, negative := cutSign(s)
		switch {
		case word == "NaN" || strings.EqualFold(s, "nan"):
			return math.NaN(), true
		case strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity"):
			return math.Inf(-int(digit(negative))), true
		}
		match := javaFloat().FindStringSubmatch(s)
		if match == nil {
			return 0, false
		}
		s = match[1]
		break
	}
	f, err := strconv.ParseFloat(s, bits)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// asciiDigit maps the digits of other scripts as Java's BigDecimal does, which knows only the basic plane.
func asciiDigit(r rune) rune {
	if r > 0xffff || !unicode.IsDigit(r) {
		return r
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

// parsePlainDecimal is the short way for the usual text: no exponent, no rounding, and at most 18 digits.
func parsePlainDecimal(s string, scale int) (int64, bool) {
	s, negative := cutSign(s)
	var n int64
	whole, missing := len(s), scale
	for i := range len(s) {
		switch d := s[i] - '0'; {
		case d <= 9:
			n = n*10 + int64(d)
		case s[i] == '.' && whole == len(s):
			whole, missing = i, scale-(len(s)-1-i)
		default:
			return 0, false
		}
	}
	if whole == 0 || whole+scale > 18 || missing < 0 {
		return 0, false
	}
	if n *= int64(tenTo(missing).LowBits()); negative {
		n = -n
	}
	return n, true
}

// parseDecimal reads a value of t, and rounds a half away from zero.
func parseDecimal(s string, t decimalType) (decimal, bool) {
	if n, ok := parsePlainDecimal(s, t.scale); ok {
		return decimal128.FromI64(n), t.has(decimal128.FromI64(n))
	}
	rest, negative := cutSign(unpadded(s, false))
	whole, rest := cutDigits(rest)
	fraction, exponent := "", int64(0)
	if rest != "" && rest[0] == '.' {
		fraction, rest = cutDigits(rest[1:])
	}
	if rest != "" && rest[0]|0x20 == 'e' {
		if n, err := strconv.ParseInt(rest[1:], 10, 32); err == nil {
			exponent, rest = n, ""
		}
	}
	if rest != "" {
		if plain := strings.Map(asciiDigit, s); plain != s {
			return parseDecimal(plain, t)
		}
	}
	if rest != "" || whole == "" && fraction == "" {
		return decimal{}, false
	}

	var x decimal
	keep := int64(len(whole)+t.scale) + exponent // the digits before the point, once it is scaled
	limit, ten := tenTo(maxDigits-1), decimal128.FromI64(10)
	for i := range max(keep+1, 0) {
		var d byte
		if at := int(i) - len(whole); at < 0 {
			d = whole[i] - '0'
		} else if at < len(fraction) {
			d = fraction[at] - '0'
		} else if x.Sign() == 0 {
			break
		}
		switch {
		case i == keep:
			x = x.Add(decimal128.FromI64(digit(d >= 5)))
		case x.Less(limit):
			x = x.Mul(ten).Add(decimal128.FromI64(int64(d)))
		default:
			return x, false
		}
	}
	x = withSign(x, negative)
	return x, t.has(x)
}

// reader reads the parts of a date or a time. After a mistake bad stays set.
type reader struct {
	rest string
	bad  bool
}

func (r *reader) accept(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *reader) expect(prefix string) { r.bad = !r.accept(prefix) || r.bad }

// number reads from least to most digits.
func (r *reader) number(least, most int) int {
	n, i := 0, 0
	for ; i < most && i < len(r.rest) && r.rest[i]-'0' <= 9; i++ {
		n = n*10 + int(r.rest[i]-'0')
	}
	r.rest, r.bad = r.rest[i:], r.bad || i < least
	return n
}

// civil is a date and a time of day.
type civil struct{ year, month, day, hour, minute, second, nano int }

// seconds counts from 1970, if there is such a date and time.
func (c civil) seconds() (int64, bool) {
	t := time.Date(c.year, time.Month(c.month), c.day, c.hour, c.minute, c.second, 0, time.UTC)
	return t.Unix(), c.month >= 1 && c.month <= 12 && c.hour < 24 && c.minute < 60 && c.second < 60 &&
		c.day >= 1 && (c.day <= 28 || t.Day() == c.day)
}

// ticks returns c, at an offset from UTC, in units of so many nanoseconds. Finer digits are cut off.
func (c civil) ticks(offset int, unit int64) (int64, bool) {
	seconds, exists := c.seconds()
	whole, ok := inUnit(seconds-int64(offset), second, unit)
	sum := whole + int64(c.nano)/unit
	return sum, exists && ok && sum >= whole
}

func (r *reader) date(c *civil) {
	c.year = r.number(4, 4)
	r.expect("-")
	c.month = r.number(1, 2)
	r.expect("-")
	c.day = r.number(1, 2)
}

// clock reads a time of day, and reports whether it has seconds.
func (r *reader) clock(c *civil) bool {
	c.hour = r.number(1, 2)
	r.expect(":")
	if c.minute = r.number(1, 2); !r.accept(":") {
		return false
	}
	if c.second = r.number(1, 2); r.accept(".") {
		before := len(r.rest)
		c.nano = r.number(1, 9)
		c.nano *= int(tenTo(9 - before + len(r.rest)).LowBits())
		_, r.rest = cutDigits(r.rest)
	}
	return true
}

// offset reads Z, UTC, +05, +0530 or +05:30, and returns its seconds.
func (r *reader) offset() int {
	if r.accept("Z") || r.accept("UTC") {
		return 0
	}
	sign := 1
	if r.accept("-") {
		sign = -1
	} else {
		r.expect("+")
	}
	hours, minutes := r.number(2, 2), 0
	if r.accept(":") || r.rest != "" {
		minutes = r.number(2, 2)
	}
	r.bad = r.bad || minutes > 59 || hours*60+minutes > 14*60
	return sign * (hours*60 + minutes) * 60
}

// timeParser returns the cast from text to a date, a time or a timestamp.
func timeParser(t typ) func(string) (int64, bool) {
	unit, zoned := tick(t), t.Kind == lakeschema.TimestampTZ || t.Kind == lakeschema.TimestampTZNS || t.Int96
	return func(s string) (int64, bool) {
		r, c, offset := reader{rest: unpadded(s, true)}, civil{year: 1970, month: 1, day: 1}, 0
		if t.Kind == lakeschema.Time {
			r.clock(&c)
		} else if r.date(&c); r.accept(" ") || r.accept("T") {
			if t.Kind == lakeschema.Date {
				r.rest = ""
			} else if r.clock(&c) && r.rest != "" {
				r.accept(" ")
				offset = r.offset() * int(digit(zoned))
			}
		}
		ticks, ok := c.ticks(offset, unit)
		return ticks, ok && !r.bad && r.rest == ""
	}
}
