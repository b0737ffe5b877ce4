package report

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"

	"lakeplan/internal/amount"
	"lakeplan/internal/check/verdict"
	"lakeplan/lakeschema"
)

const (
	// commentRoom leaves 1,536 of GitHub's 65,536 characters for a closing note and a poster's marker.
	// It counts bytes, of which there are never fewer.
	commentRoom = 64000
	mostRows    = 50
	mostText    = 1500
)

// comment collects whole blocks of Markdown while they fit.
type comment struct {
	page
	leftOut int
}

func (c *comment) block(write func(*page)) {
	var p page
	write(&p)
	switch text := unlinked(p.text.String()); {
	case text == "":
	case c.text.Len()+len(text)+1 > commentRoom:
		c.leftOut++
	default:
		c.add("%s", strings.TrimSuffix(text, "\n"))
	}
}

func (c *comment) rows(title string, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	c.block(func(p *page) {
		p.add("%s", title)
		if p.table(header, rows[:min(len(rows), mostRows)]); len(rows) > mostRows {
			p.add("And %d more.", len(rows)-mostRows)
		}
	})
}

func cell(text string) string { return escaped(shortened(text, 200)) }

func codeCell(text string) string { return code(shortened(text, 120)) }

// CheckMarkdown writes a verdict as a pull request's comment. What does not fit is left out, plans first.
func CheckMarkdown(w io.Writer, r *verdict.Result) error {
	var c comment
	c.block(func(p *page) {
		p.add("## lakeplan: %s", escaped(checkSummary(r)))
		p.add("%s", escaped(shortened(checkScope(r), mostText)))
	})
	var overrides, approvals [][]string
	for _, o := range r.Overrides {
		overrides = append(overrides, []string{codeCell(o.Table), escaped(shortened(o.Message, 400)), code(o.Rule)})
	}
	for _, a := range r.Approvals {
		approvals = append(approvals, []string{a.Role, cell(cmp.Or(a.Team, "no owner")), cell(strings.Join(a.For, ", ")), cell(approvalState(a).text)})
	}
	c.rows("### Look at these first", []string{"Table", "What this pull request does", "Rule"}, overrides)
	c.rows("### Approvals", []string{"Role", "Team", "For", "State"}, approvals)
	c.checkFindings(r.Findings)
	tables := noteworthy(r)
	for _, t := range tables {
		c.checkTable(t)
	}
	for _, t := range tables {
		if c.leftOut > 0 && c.text.Len() > commentRoom-mostText {
			c.leftOut++
		} else if err := c.foldedPlan(t); err != nil {
			return err
		}
	}
	if c.leftOut > 0 {
		c.add("_%s did not fit in a comment. Run `lakeplan check` and `lakeplan plan` to see everything._", amount.Count(c.leftOut, "part"))
	}
	return c.flush(w)
}

func (c *comment) checkFindings(findings []lakeschema.Finding) {
	for _, f := range findings {
		c.block(func(p *page) {
			about := joined(", ", code(f.Rule), cell(place(f.Pos)))
			p.paragraph(joined(" ", "**"+string(f.Severity)+"**", codeCell(f.Path.String()), "("+about+"):"), shortened(f.Message, mostText))
			p.paragraph("Fix:", shortened(f.Fix, mostText))
		})
	}
}

func (c *comment) checkTable(t *verdict.Table) {
	d, before := checkDiff(t), c.leftOut
	if c.block(func(p *page) { p.add("### %s (%s)", cell(t.Name), t.Status) }); c.leftOut > before {
		return
	}
	var changes, gates, consumers [][]string
	for _, change := range d.Changes {
		changes = append(changes, []string{codeCell(change.sign().text + " " + change.subject()), string(change.Kind), string(change.Class), string(change.Strategy), codeCell(change.detail())})
	}
	for _, g := range t.Gates {
		gates = append(gates, []string{codeCell(cmp.Or(g.Path.String(), "the table")), string(g.Phase), gateState(g.Open).text})
	}
	for _, consumer := range t.Consumers {
		consumers = append(consumers, []string{cell(owned(consumer.Name, consumer.Owner)), cell(consumerUse(consumer)), cell(consumerPlace(consumer))})
	}
	c.rows("**Changes**", []string{"Field", "Kind", "Class", "Strategy", "Detail"}, changes)
	c.rows("**Gates newly crossed**", []string{"Field", "Phase", "Gate"}, gates)
	c.rows("**Who is affected**", []string{"Consumer", "Use", "Where"}, consumers)
	c.checkFindings(d.Findings)
	c.block(func(p *page) { p.bullets(d.Notes) })
}

func (c *comment) foldedPlan(t *verdict.Table) error {
	if t.Plan == nil {
		return nil
	}
	plan, err := Render(t.Plan, nil)
	if err != nil {
		return err
	}
	fold := func(summary string, write func(*page)) {
		c.block(func(p *page) {
			p.add("<details><summary>%s%s</summary>", summary, htmlText(shortened(t.Name, 120)))
			write(p)
			p.add("</details>")
		})
	}
	if len(plan.Phases) > 0 {
		fold("The plan for ", func(p *page) {
			for _, phase := range plan.Phases {
				p.phase(phase)
			}
		})
	}
	if len(t.Verification) > 0 {
		fold("Queries for the quality rules of ", func(p *page) {
			var statements []string
			for _, q := range t.Verification {
				statements = append(statements, q.SQL)
			}
			p.statements(statements)
		})
	}
	return nil
}

// htmlText spells text inside an HTML element, with a code element around it in which nothing is linked.
func htmlText(text string) string {
	var b strings.Builder
	for _, r := range Printable(text) {
		if strings.ContainsRune("<>&\"'`\\@#:", r) {
			fmt.Fprintf(&b, "&#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return "<code>" + b.String() + "</code>"
}

// linked matches what a forge would make a mention, a reference or a link of, whatever is escaped.
var linked = regexp.MustCompile(`(?i)^(@[\pL\pN]|[#!]\d|://|www\.)`)

// engineVersion is the end of a name such as spark@4.1, which people copy and which mentions nobody.
var engineVersion = regexp.MustCompile(`^[a-z]@\d+(?:\.\d+)*\.?(?:[^\pL\pN_.-]|$)`)

// unlinked puts a word joiner into each of those, outside code.
func unlinked(markdown string) string {
	var b strings.Builder
	fence := ""
	for line := range strings.Lines(markdown) {
		ticks := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		switch {
		case fence != "":
			if strings.TrimSpace(line) == fence {
				fence = ""
			}
			b.WriteString(line)
		case len(ticks) >= 3 && !strings.Contains(line[len(ticks):], "`"):
			fence = ticks
			b.WriteString(line)
		case strings.HasPrefix(line, "<details>"):
			b.WriteString(line)
		default:
			unlinkLine(&b, line)
		}
	}
	return b.String()
}

func unlinkLine(b *strings.Builder, line string) {
	for at := 0; at < len(line); {
		rest, n := line[at:], 1
		switch {
		case rest[0] == '\\' && len(rest) > 1 && rest[1] != '#':
			n = 2
		case rest[0] == '`':
			ticks := rest[:len(rest)-len(strings.TrimLeft(rest, "`"))]
			if n = len(ticks); strings.Contains(rest[n:], ticks) {
				n += strings.Index(rest[n:], ticks) + len(ticks)
			}
		case rest[0] == '@' && at > 0 && engineVersion.MatchString(line[at-1:]):
		case strings.Contains("@#!:wW", rest[:1]) && linked.MatchString(rest):
			b.WriteString(rest[:1] + "\u2060")
			at++
			continue
		}
		b.WriteString(rest[:n])
		at += n
	}
}
