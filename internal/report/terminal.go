package report

import (
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fatih/color"
	"golang.org/x/text/width"
)

// lineWidth is where prose wraps. It does not follow the window, so that the same inputs give the
// same bytes. SQL is never wrapped.
const lineWidth = 100

// Style says how to print for a terminal.
type Style struct {
	Color  bool
	Detail Detail
}

// Detail says how much of a plan's SQL the text shows.
type Detail int

const (
	// Usual shows what changes the table, and folds guards, checks and repeats for each partition.
	Usual Detail = iota
	// Brief shows no statement, cost or undo.
	Brief
	// Full shows every statement.
	Full
)

// An ink is a way to highlight text.
type ink = color.Attribute

const (
	plain  ink = color.Reset
	bold   ink = color.Bold
	faint  ink = color.Faint
	red    ink = color.FgRed
	green  ink = color.FgGreen
	yellow ink = color.FgYellow
	cyan   ink = color.FgCyan
)

// screen collects terminal text. Whatever goes through paint, prose, block or table is escaped.
type screen struct {
	Style
	text strings.Builder
	// folded counts the statements that were left out.
	folded int
}

func (s *screen) flush(w io.Writer) error {
	_, err := io.WriteString(w, inert(s.text.String()))
	return err
}

// paint escapes one line of text and highlights it.
func (s *screen) paint(in ink, text string) string {
	text = Printable(text)
	if !s.Color || in == plain || text == "" {
		return text
	}
	c := color.New(in)
	c.EnableColor()
	return c.Sprint(text)
}

// line prints parts that are already painted.
func (s *screen) line(parts ...string) {
	s.text.WriteString(strings.TrimRight(strings.Join(parts, ""), " "))
	s.text.WriteByte('\n')
}

func (s *screen) heading(title string) {
	s.line()
	s.line(s.paint(bold, title))
}

// A span is unescaped text and its ink.
type span struct {
	in   ink
	text string
}

// prose wraps text after a label, with later lines hanging under the first. A line that is
// something to paste, such as an intent, is never wrapped.
func (s *screen) prose(indent int, label span, in ink, text string) {
	lead, hang := spaces(indent)+s.paint(label.in, label.text), indent+columns(Printable(label.text))
	for i, line := range strings.Split(strings.TrimRight(text, "\n"), "\n") {
		pieces := []string{line}
		if i == 0 || !strings.HasPrefix(line, " ") && !strings.HasPrefix(line, "- ") {
			pieces = wrap(Printable(line), max(lineWidth-hang, 40))
		}
		for _, piece := range pieces {
			s.line(lead, s.paint(in, strings.TrimRight(piece, " ")))
			lead = spaces(hang)
		}
	}
}

// block prints code with its own lines.
func (s *screen) block(indent int, in ink, text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		s.line(spaces(indent), s.paint(in, line))
	}
}

// table aligns rows. A row's last cell and very long cells do not widen their column, and a column
// that is empty throughout takes no room.
func (s *screen) table(indent int, rows [][]span) {
	const widest = 56
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if i+1 < len(row) {
				widths[i] = max(widths[i], min(columns(Printable(cell.text)), widest))
			}
		}
	}
	for _, row := range rows {
		parts := []string{spaces(indent)}
		for i, cell := range row {
			parts = append(parts, s.paint(cell.in, cell.text))
			if widths[i] > 0 {
				parts = append(parts, spaces(max(widths[i]-columns(Printable(cell.text)), 0)+2))
			}
		}
		s.line(parts...)
	}
}

// branch returns what stands before a node of a tree, and before the lines beneath it.
func branch(stem string, last bool) (node, beneath string) {
	if last {
		return stem + "└─ ", stem + "   "
	}
	return stem + "├─ ", stem + "│  "
}

// word matches up to the next space, but keeps a short `code span` whole.
var word = regexp.MustCompile("(?:`[^`]{1,40}`|[^ ])* ?")

func wrap(text string, room int) []string {
	var lines []string
	start, at, used := 0, 0, 0
	for _, word := range word.FindAllString(text, -1) {
		if used > 0 && used+columns(strings.TrimSuffix(word, " ")) > room {
			lines = append(lines, text[start:at])
			start, used = at, 0
		}
		at, used = at+len(word), used+columns(word)
	}
	return append(lines, text[start:])
}

func spaces(n int) string { return strings.Repeat(" ", n) }

// columns returns how many cells of a terminal the text takes.
func columns(text string) int {
	n := 0
	for _, r := range text {
		n++
		if r < utf8.RuneSelf {
			continue
		}
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		} else if unicode.Is(unicode.Mn, r) {
			n--
		}
	}
	return n
}
