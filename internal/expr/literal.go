package expr

import (
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"lakeplan/internal/input"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
)

var (
	numberForm = input.Pattern(`^(-?)(\d*)(?:\.(\d*))?(E[-+]?\d{1,3})?(BD|[LSYDF])?$`)
	plainForm  = input.Pattern(`^-?\d+(\.\d+)?$`)
	suffixes   = map[string]lakeschema.Kind{
		"Y": lakeschema.Byte, "S": lakeschema.Short, "L": lakeschema.Long, "F": lakeschema.Float, "D": lakeschema.Double,
	}
	typedLiterals = map[string]lakeschema.Kind{
		"DATE": lakeschema.Date, "TIMESTAMP": lakeschema.TimestampTZ, "TIMESTAMP_LTZ": lakeschema.TimestampTZ,
		"TIMESTAMP_NTZ": lakeschema.Timestamp, "X": lakeschema.Binary,
	}
)

// Literal returns the constant of type t that value spells exactly, or nil.
func Literal(t lakeschema.Type, value string) *lakeschema.Expr {
	ok := false
	switch {
	case isExact(t):
		value, ok = exactValue(Plain(t), value)
	case IsFloat(t):
		bits := 64
		if is(t, lakeschema.Float) {
			bits = 32
		}
		f, err := strconv.ParseFloat(value, bits)
		value, ok = strconv.FormatFloat(f, 'g', -1, bits), err == nil && !strings.ContainsAny(value, "nN")
	case isText(t):
		ok = utf8.ValidString(value) && (t.Length == 0 || utf8.RuneCountInString(value) <= t.Length)
	case isDated(t):
		value, ok = timeValue(t, value)
	case t.Kind == lakeschema.Boolean:
		ok = value == "true" || value == "false"
	case t.Kind == lakeschema.Binary:
		_, err := hex.DecodeString(value)
		ok = err == nil
	}
	if !ok {
		return nil
	}
	return literal(t, value)
}

func exactValue(t typ, value string) (string, bool) {
	if !plainForm().MatchString(value) {
		return "", false
	}
	number, _ := new(big.Rat).SetString(value)
	spelt := number.FloatString(t.Scale)
	if rounded, _ := new(big.Rat).SetString(spelt); rounded.Cmp(number) != 0 {
		return "", false
	}
	if IsInteger(t) {
		_, err := strconv.ParseInt(spelt, 10, integerBits[t.Kind])
		return spelt, err == nil
	}
	whole, _, _ := strings.Cut(strings.TrimLeft(spelt, "-0"), ".")
	return spelt, len(whole) <= wholeDigits(t)
}

func timeValue(t typ, value string) (string, bool) {
	layouts := []string{time.DateOnly}
	if IsTimestamp(t) {
		layouts = append(layouts, time.DateTime, "2006-01-02 15:04")
	}
	if IsZoned(t) {
		for _, zone := range []string{"Z07:00", " Z07:00", " UTC", " GMT"} {
			layouts = append(layouts, time.DateTime+zone, "2006-01-02 15:04"+zone)
		}
	}
	if day := len(time.DateOnly); len(value) > day && value[day] == 'T' {
		value = value[:day] + " " + value[day+1:]
	}
	for _, layout := range layouts {
		when, err := time.Parse(layout, value)
		switch {
		case err != nil || when.Nanosecond()%1000 != 0:
		case t.Kind == lakeschema.Date:
			return value, true
		default:
			return when.UTC().Format(time.DateTime + ".999999"), true
		}
	}
	return "", false
}

// number reads a literal as Spark does, or returns nil if it is out of range.
func number(written string) *node {
	parts := numberForm().FindStringSubmatch(strings.ToUpper(written))
	if parts == nil {
		return nil
	}
	whole, fraction, exponent, suffix := strings.TrimLeft(parts[2], "0"), parts[3], parts[4], parts[5]
	value := strings.TrimSuffix(parts[1]+"0"+whole+"."+fraction, ".")
	switch {
	case suffixes[suffix] != "":
		return Literal(lakeschema.Primitive(suffixes[suffix]), value+exponent)
	case exponent != "" && suffix == "":
		return Literal(doubleType, value+exponent)
	case suffix == "" && !strings.Contains(written, "."):
		for _, t := range []typ{intType, longType} {
			if e := Literal(t, value); e != nil {
				return e
			}
		}
	}
	if precision := max(len(whole)+len(fraction), 1); precision <= maxPrecision {
		return Literal(lakeschema.DecimalOf(precision, len(fraction)), value+exponent)
	}
	return nil
}

// retyped returns the literal e as a constant of another type, or nil if that would change it.
func retyped(e *node, to typ) *node {
	if e.Kind != lakeschema.ExprLiteral {
		return nil
	}
	if isExact(e.Type) && IsFloat(to) && asDecimal(e.Type).Precision > 15 {
		return nil
	}
	if isExact(e.Type) && IsNumber(to) || isText(e.Type) && (isDated(to) || isText(to) && to.Kind != lakeschema.Char) {
		return Literal(to, e.Value)
	}
	return nil
}

func (c *compiler) literal(l *sqlsyntax.Literal, sign string) *node {
	var e *node
	switch l.Kind {
	case sqlsyntax.NullLiteral:
		return null(nullType)
	case sqlsyntax.BoolLiteral:
		return literal(boolType, strings.ToLower(l.Value))
	case sqlsyntax.StringLiteral:
		e = Literal(stringType, l.Value)
	case sqlsyntax.NumberLiteral:
		e = number(sign + l.Value)
	case sqlsyntax.TypedLiteral:
		if kind := typedLiterals[l.Type]; kind != "" {
			e = Literal(lakeschema.Primitive(kind), l.Value)
		}
	}
	if e == nil {
		return c.fail("write constants like 12, 1.5, 'text', DATE '2024-01-31' or TIMESTAMP '2024-01-31 12:00:00'",
			"%s is not a valid constant", c.source(l))
	}
	return e
}

// wholeValue returns the value of an integer literal.
func wholeValue(e *node) (int, bool) {
	if e.Kind != lakeschema.ExprLiteral || !IsInteger(e.Type) {
		return 0, false
	}
	n, err := strconv.ParseInt(e.Value, 10, 32)
	return int(n), err == nil
}
