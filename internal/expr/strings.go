package expr

import (
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

func concatCall(c *compiler, name string, args []*node) *node {
	if args[0].Type.Kind == lakeschema.List {
		args = c.unify(args, name)
	} else {
		args = mapped(args, func(e *node) *node { return c.coerce(e, stringType, "an argument of concat") })
	}
	return call(name, args[0].Type, args...)
}

func padCall(c *compiler, name string, args []*node) *node {
	c.within(args[1], 0, 1<<16, "the length to pad to")
	return call(name, stringType, args...)
}

func splitPartCall(c *compiler, name string, args []*node) *node {
	c.within(args[2], 1, math.MaxInt32, "the part of split_part")
	return call(name, stringType, args...)
}

func sha2Call(c *compiler, name string, args []*node) *node {
	if bits := args[1].Value; bits != "256" && bits != "512" {
		return c.fail("use 256 or 512", "sha2 with %s bits is outside the portable subset", bits)
	}
	return call(name, stringType, args...)
}

var likePattern = input.Pattern(`^(?:[^\\]|\\[%_\\])*$`)

func likeCall(c *compiler, name string, args []*node) *node {
	if !likePattern().MatchString(args[1].Value) {
		return c.fail(`a backslash may stand only before %, _ or another backslash`, "the LIKE pattern %q is not valid", args[1].Value)
	}
	return call(name, boolType, args...)
}

// unportable matches, in a pattern without its escaped punctuation, what Java and Trino read differently
// or not at all: flags, named groups, word boundaries, classes other than \d, \s and \w, and one class in another.
var (
	escapedPunctuation = input.Pattern(`\\[^0-9A-Za-z]`)
	unportable         = input.Pattern(`\(\?[^:]|\\[ABCEPQabpvx0-9]|\[:|&&|\[\^?\]|\{[^0-9]|\[[^\]]*\[`)
	replacementPart    = input.Pattern(`(?s)\\.|\$\d+|[\\$]`)
)

func (c *compiler) pattern(e *node, mayBeEmpty bool) *regexp.Regexp {
	re, err := regexp.Compile(e.Value)
	switch {
	case err != nil || unportable().MatchString(escapedPunctuation().ReplaceAllString(e.Value, "_")):
		c.fail(`keep to literals, classes, \d, \s, \w, groups, repeats, ^ and $, or `+perEngine,
			"the regular expression %q is not valid, or not the same in each engine", e.Value)
		return regexp.MustCompile("")
	case repeatsNothing(e.Value):
		c.fail("make what is repeated match at least one character", "the regular expression %q repeats what may be empty, where engines differ", e.Value)
	case !mayBeEmpty && re.MatchString(""):
		c.fail("make it match at least one character", "the regular expression %q matches the empty string, where engines differ", e.Value)
	}
	return re
}

// repeatsNothing reports whether a valid pattern has a part like (a*)+, whose last turn some engines leave empty.
func repeatsNothing(pattern string) bool {
	var within func(*syntax.Regexp) bool
	within = func(re *syntax.Regexp) bool {
		if re.Op == syntax.OpStar || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat {
			if empty, _ := regexp.MatchString(re.Sub[0].String(), ""); empty {
				return true
			}
		}
		return slices.ContainsFunc(re.Sub, within)
	}
	re, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && within(re)
}

func regexpCall(c *compiler, name string, args []*node) *node {
	re := c.pattern(args[1], name != "regexp_replace")
	switch name {
	case "rlike":
		return call(name, boolType, args...)
	case "regexp_extract":
		if len(args) == 2 {
			args = append(args, integer(1))
		}
		c.within(args[2], 0, re.NumSubexp(), "the group to extract")
	default:
		for _, part := range replacementPart().FindAllString(args[2].Value, -1) {
			group, err := strconv.Atoi(part[1:])
			if len(part) == 1 || part[0] == '$' && (err != nil || group > re.NumSubexp()) {
				return c.fail(`write $1 for a group that exists, and \$ for a dollar sign`, "the replacement %q is not valid", args[2].Value)
			}
		}
	}
	return call(name, stringType, args...)
}

// splitCall gives "split" for a separator that is plain text, and "regexp_split" for any other.
func splitCall(c *compiler, _ string, args []*node) *node {
	separator, plain := c.pattern(args[1], false).LiteralPrefix()
	plain = plain && !strings.ContainsAny(escapedPunctuation().ReplaceAllString(args[1].Value, ""), "^$")
	if len(args) == 3 {
		if limit, _ := wholeValue(args[2]); limit <= 0 {
			args = args[:2]
		}
	}
	switch {
	case plain:
		args[1] = text(separator)
		return call("split", lakeschema.ListOf(stringType), args...)
	case len(args) == 3:
		return c.fail("leave the limit out, or "+perEngine, "split takes a limit only with a separator that is plain text")
	}
	return call("regexp_split", lakeschema.ListOf(stringType), args...)
}
