package report

import (
	"fmt"
	"io"
	"strings"

	"lakeplan/internal/amount"
	"lakeplan/lakeschema"
	"lakeplan/planner"
)

// DiffText writes a diff for a terminal.
func DiffText(w io.Writer, d *Diff, style Style) error {
	s := &screen{Style: style}
	s.diff(d)
	s.line()
	s.line(s.paint(bold, d.tally()+"."))
	return s.flush(w)
}

func (s *screen) diff(d *Diff) {
	s.line(s.paint(bold, d.Table), "  ", s.paint(faint, d.about(" · ")))
	s.notesAndChanges(d)
	s.findings(d.Findings)
}

func (s *screen) notesAndChanges(d *Diff) {
	for _, note := range d.Notes {
		s.prose(2, span{faint, "note: "}, plain, Printable(note))
	}
	if len(d.Changes) > 0 {
		s.heading("Changes")
		s.changes(d.Changes)
	}
}

func (d *Diff) about(separator string) string {
	engine := d.Engine
	if !d.EngineTested {
		engine += " (not tested)"
	}
	return joined(separator, formatName(d.Format, d.TableVersion), engine, d.volume)
}

func (d *Diff) tally() string {
	if len(d.Changes) == 0 {
		return "No changes"
	}
	return amount.Count(len(d.Changes), "change") + ": " + d.classes()
}

// classes counts the changes by class.
func (d *Diff) classes() string {
	counts := map[string]int{}
	for _, c := range d.Changes {
		if c.Strategy == planner.Refused || c.Strategy == planner.Skipped {
			counts[string(c.Strategy)]++
		} else {
			counts[string(c.Class)]++
		}
	}
	var parts []string
	for _, word := range []string{string(planner.Safe), string(planner.Caution), string(planner.Dangerous), string(planner.Refused), string(planner.Skipped)} {
		if counts[word] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[word], word))
		}
	}
	return strings.Join(parts, ", ")
}

// changeNode is a field that changes, or that holds one that does.
type changeNode struct {
	name     string
	changes  []Change
	children []*changeNode
	byName   map[string]*changeNode
}

func (n *changeNode) child(name string) *changeNode {
	if n.byName[name] == nil {
		if n.byName == nil {
			n.byName = map[string]*changeNode{}
		}
		n.byName[name] = &changeNode{name: lakeschema.Path{name}.String()}
		n.children = append(n.children, n.byName[name])
	}
	return n.byName[name]
}

func (s *screen) changes(changes []Change) {
	root := &changeNode{}
	for _, c := range changes {
		node := root
		for _, name := range c.Path {
			node = node.child(name)
		}
		node.changes = append(node.changes, c)
	}
	var rows [][]span
	for _, c := range root.changes {
		rows = append(rows, changeRow("(table)", c))
	}
	for _, node := range root.children {
		rows = node.rows(rows, "", "")
	}
	s.table(2, rows)
}

// rows draws a node and what is beneath it. A run of parents with one child each shares a line.
func (n *changeNode) rows(rows [][]span, lead, stem string) [][]span {
	name := n.name
	for len(n.changes) == 0 && len(n.children) == 1 {
		n = n.children[0]
		name += "." + n.name
	}
	if len(n.changes) == 0 {
		rows = append(rows, []span{{plain, "  " + lead + name}})
	}
	for _, c := range n.changes {
		rows = append(rows, changeRow(lead+name, c))
	}
	for i, child := range n.children {
		node, beneath := branch(stem, i+1 == len(n.children))
		rows = child.rows(rows, node, beneath)
	}
	return rows
}

func changeRow(name string, c Change) []span {
	sign := c.sign()
	strategy := span{plain, string(c.Strategy)}
	if c.Strategy == planner.Refused {
		strategy.in = red
	}
	classes := map[planner.Class]ink{planner.Safe: green, planner.Caution: yellow, planner.Dangerous: red}
	return []span{
		{sign.in, sign.text + " " + name}, {plain, string(c.Kind)}, {classes[c.Class], string(c.Class)}, strategy,
		{faint, shortened(c.detail(), 120)},
	}
}

func (c Change) sign() span {
	switch c.Kind {
	case planner.Add, planner.Create:
		return span{green, "+"}
	case planner.Drop:
		return span{red, "-"}
	}
	return span{yellow, "~"}
}

func (c Change) detail() string {
	if c.Kind == planner.Doc {
		return fmt.Sprintf("%q → %q", c.From, c.To)
	}
	return joined(" → ", c.From, c.To)
}

func (c Change) subject() string {
	if len(c.Path) == 0 {
		return "the table"
	}
	return Printable(c.Path.String())
}

// shortened cuts text that would fill the screen, such as the type of a wide struct.
func shortened(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}

var severityInks = map[lakeschema.Severity]ink{lakeschema.Error: red, lakeschema.Warning: yellow, lakeschema.Info: cyan}

func (s *screen) findings(findings []lakeschema.Finding) {
	if len(findings) == 0 {
		return
	}
	s.heading("Findings")
	for _, f := range findings {
		s.line("  ", s.paint(severityInks[f.Severity], string(f.Severity)), "  ",
			joined("  ", s.paint(plain, f.Path.String()), s.paint(faint, joined("  ", "["+f.Rule+"]", place(f.Pos)))))
		s.prose(4, span{}, plain, Printable(f.Message))
		if f.Fix != "" {
			s.prose(4, span{green, "fix: "}, plain, f.Fix)
		}
	}
}
