package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"lakeplan/lakeschema"
)

// page collects Markdown, one block at a time.
type page struct {
	text strings.Builder
}

// add appends a block. Its arguments must be escaped already.
func (p *page) add(format string, args ...any) {
	if p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
	fmt.Fprintf(&p.text, format+"\n", args...)
}

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}

// post is flush for a page that ends up on a forge, where a name must not mention or link anything.
func (p *page) post(w io.Writer) error {
	_, err := io.WriteString(w, unlinked(p.text.String()))
	return err
}

// fenced appends code, behind a fence that nothing in it can close.
func (p *page) fenced(language, text string) {
	fence := strings.Repeat("`", max(3, longestBackticks(text)+1))
	p.add("%s%s\n%s\n%s", fence, language, printableLines(strings.TrimRight(text, "\n")), fence)
}

// paragraph appends text after a label. Text of several lines is something to paste.
func (p *page) paragraph(label, text string) {
	switch {
	case text == "":
	case strings.Contains(strings.TrimRight(text, "\n"), "\n"):
		if label != "" {
			p.add("%s", label)
		}
		p.fenced("text", text)
	default:
		p.add("%s", joined(" ", label, escaped(strings.TrimSpace(text))))
	}
}

// bullets appends a list, and breaks out of it for an item that has lines of its own.
func (p *page) bullets(items []string) {
	inList := false
	for _, item := range items {
		first, rest, _ := strings.Cut(strings.TrimRight(item, "\n"), "\n")
		if inList {
			p.text.WriteString("- " + escaped(first) + "\n")
		} else {
			p.add("- %s", escaped(first))
		}
		if inList = rest == ""; !inList {
			p.fenced("text", rest)
		}
	}
}

// table appends rows of escaped cells.
func (p *page) table(header []string, rows [][]string) {
	lines := []string{"| " + strings.Join(header, " | ") + " |", strings.Repeat("|---", len(header)) + "|"}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.ReplaceAll(cell, "|", `\|`)
		}
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	p.add("%s", strings.Join(lines, "\n"))
}

// escaped returns one line of text in which Markdown and HTML see no markup.
func escaped(text string) string {
	runes := []rune(Printable(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		if strings.ContainsRune("\\`*[]<>&~$", r) || r == '_' && (!inWord(i-1) || !inWord(i+1)) ||
			i == 0 && strings.ContainsRune("#+-=", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// code returns one line of text as a code span.
func code(text string) string {
	if text == "" {
		return ""
	}
	quote, pad := strings.Repeat("`", longestBackticks(text)+1), ""
	if len(quote) > 1 {
		pad = " "
	}
	return quote + pad + Printable(text) + pad + quote
}

func longestBackticks(text string) int {
	longest := 0
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return longest
}

func (p *page) findings(findings []lakeschema.Finding) {
	if len(findings) == 0 {
		return
	}
	p.add("## Findings")
	for _, f := range findings {
		p.paragraph(joined(" ", "**"+string(f.Severity)+"**", code(f.Path.String()), "("+joined(", ", code(f.Rule), escaped(place(f.Pos)))+"):"), Printable(f.Message))
		p.paragraph("Fix:", f.Fix)
	}
}
