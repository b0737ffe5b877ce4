package expr

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

var (
	truncUnits = []string{"year", "quarter", "month", "week", "day", "hour", "minute", "second"}
	formatPart = input.Pattern(`yyyy|MM|dd|HH|mm|ss|SSS|'T'|[-/.:, _]`)
	zoneName   = input.Pattern(`^(UTC|[+-]((0\d|1[0-3]):[0-5]\d|14:00)|[A-Z][A-Za-z]+(/[A-Z][A-Za-z0-9_+-]+){1,2})$`)
)

func truncCall(c *compiler, name string, args []*node) *node {
	unit := strings.ToLower(args[0].Value)
	if !slices.Contains(truncUnits, unit) {
		return c.fail(input.Choices(unit, truncUnits), "date_trunc has no unit %q", args[0].Value)
	}
	return call(name, args[1].Type, text(unit), args[1])
}

// FormatPieces cuts a date format into its fields, such as yyyy, and the single characters between them.
func FormatPieces(format string) []string {
	return mapped(formatPart().FindAllString(format, -1), func(part string) string { return strings.Trim(part, "'") })
}

// shape returns a regular expression for the text that a date format describes.
func (c *compiler) shape(format string) string {
	parts := formatPart().FindAllString(format, -1)
	repeated := len(slices.Compact(slices.Clone(parts))) < len(parts) // MMMM is a month's name
	if strings.Join(parts, "") != format || repeated {
		c.fail("build it from yyyy, MM, dd, HH, mm, ss, SSS, 'T' and punctuation, or "+perEngine, "the date format %q is outside the portable subset", format)
	}
	return "^" + strings.Join(mapped(parts, func(part string) string {
		if plain := strings.Trim(part, "'"); len(plain) == 1 {
			return regexp.QuoteMeta(plain)
		}
		return "[0-9]{" + strconv.Itoa(len(part)) + "}"
	}), "") + `\z`
}

func formatCall(c *compiler, name string, args []*node) *node {
	c.shape(args[1].Value)
	return call(name, stringType, args...)
}

// parseCall gives "parse" for text with a format. Its arguments are the text, the format and its shape.
func parseCall(c *compiler, name string, args []*node) *node {
	t := map[string]typ{"to_date": dateType, "to_timestamp": zonedType, "to_timestamp_ntz": localType}[name]
	switch {
	case len(args) == 2:
		format := args[1].Value
		shape := c.shape(format)
		if !strings.Contains(format, "yyyy") {
			return c.fail("add yyyy", "the date format %q has no year", format)
		}
		for _, piece := range FormatPieces(format) {
			if len(piece) > 1 && strings.Count(format, piece) > 1 {
				return c.fail("give each field once", "the date format %q has %s twice", format, piece)
			}
		}
		return call("parse", t, c.coerce(args[0], stringType, "argument 1 of "+name), args[1], text(shape))
	case name == "to_date" && IsTimestamp(args[0].Type): // meant to drop the time, unlike a cast
		return call(name, t, args...)
	}
	return c.cast(args[0], t, false)
}

func zoneCall(c *compiler, name string, args []*node) *node {
	if !zoneName().MatchString(args[1].Value) {
		return c.fail("write it like 'UTC', 'Europe/Berlin' or '+05:30'", "%q is not a time zone that each engine knows", args[1].Value)
	}
	from, to := localType, zonedType
	if name == "from_utc_timestamp" {
		from, to = to, from
	}
	if args[1].Value == "UTC" || args[0].Type.Kind == lakeschema.Unknown {
		return Cast(args[0], to)
	}
	return call(name, to, Cast(args[0], from), args[1])
}
