package report

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unprintable reports whether r can move a terminal's cursor, reorder what it shows, or make two names
// look alike by taking no room. The joiners that some scripts and emoji need are printable.
func unprintable(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\t' || r == 0x7f
	}
	return r == '\u200b' || r == '\ufeff' || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// Printable returns text as one line that a terminal shows and does not act on.
func Printable(text string) string {
	text = strings.ToValidUTF8(text, "\ufffd")
	if !strings.ContainsFunc(text, unprintable) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unprintable(r) {
			b.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// printableLines is Printable for text that may keep its line breaks.
func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}

// runnerCommand is what GitHub's and Azure's runners obey in a log, also after a colour.
var runnerCommand = regexp.MustCompile(`(?m)^((?:[\s\pZ]|\x1b\[[\d;]*m)*:)(:)|(?i:(##(?:vso)?)(\[))`)

// inert puts a backslash into whatever a CI runner would take for a command, if it found text in a log.
func inert(text string) string {
	if !strings.Contains(text, "::") && !strings.Contains(text, "##") {
		return text
	}
	return runnerCommand.ReplaceAllString(text, `$1$3\$2$4`)
}

// ErrorText is Printable for an error. Its later lines are indented, so that none can pass for other output.
func ErrorText(err error) string {
	return inert(strings.ReplaceAll(printableLines(err.Error()), "\n", "\n  "))
}

// PrintableJSON escapes what JSON allows in a string and a terminal would act on, such as DEL, C1 and
// direction marks. The document's value stays the same.
func PrintableJSON(document string) string {
	var b strings.Builder
	for {
		at := strings.IndexFunc(document, func(r rune) bool { return r > ' ' && unprintable(r) })
		if at < 0 {
			return b.String() + document
		}
		r, size := utf8.DecodeRuneInString(document[at:])
		fmt.Fprintf(&b, `%s\u%04x`, document[:at], r)
		document = document[at+size:]
	}
}
