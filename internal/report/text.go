package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"lakeplan/internal/amount"
	"lakeplan/lakeschema"
)

// PlanText writes plans for a terminal, and ends with the one thing to do next. If the plans were
// written as files, dir is their folder.
func PlanText(w io.Writer, plans []*Plan, dir string, style Style) error {
	s := &screen{Style: style}
	several := len(plans) > 1
	for _, p := range plans {
		if several && len(p.Changes)+len(p.Findings)+len(p.Phases) == 0 {
			continue // the summary has its line
		}
		s.plan(p)
		s.line()
		if several {
			s.line(s.paint(faint, strings.Repeat("─", lineWidth)))
		}
	}
	s.summary(plans)
	s.line()
	s.prose(0, span{bold, "Next: "}, plain, next(plans, dir))
	if p := runnable(plans); p != nil && p.apply != "" && !p.embedded {
		s.line(s.paint(bold, "Or let lakeplan run it: "), s.paint(plain, p.apply))
	}
	return s.flush(w)
}

func (s *screen) plan(p *Plan) {
	s.diff(&p.Diff)
	s.duties(p.Consumers)
	for _, phase := range p.Phases {
		s.phase(phase, len(p.Phases))
	}
	if left := p.leftOver(); len(left) > 0 {
		s.heading("Still different after the last phase")
		s.changes(left)
	}
}

func (s *screen) duties(duties []Duty) {
	if len(duties) == 0 {
		return
	}
	s.heading("Consumers")
	for _, group := range byConsumer(duties) {
		s.line("  ", s.paint(plain, owned(group[0].Name, group[0].Owner)))
		for _, d := range group {
			label := span{yellow, "before " + string(d.Before) + ": "}
			if d.Settled {
				label = span{green, "ready: "}
			}
			s.prose(4, label, plain, Printable(d.task()))
		}
	}
}

// byConsumer groups duties in the order in which their consumers first appear.
func byConsumer(duties []Duty) [][]Duty {
	var groups [][]Duty
	index := map[string]int{}
	for _, d := range duties {
		i, seen := index[d.Name]
		if !seen {
			i, index[d.Name], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], d)
	}
	return groups
}

func (d Duty) task() string {
	if d.position == "" {
		return d.Action
	}
	return d.Action + " (" + d.position + ")"
}

func gateState(open bool) span {
	if open {
		return span{green, "open"}
	}
	return span{red, "closed"}
}

func (s *screen) phase(p Phase, phases int) {
	state := gateState(p.Gate.Open)
	s.line()
	s.line(s.paint(bold, fmt.Sprintf("Phase %d of %d: %s", p.number, phases, p.Name)), "  ", s.paint(state.in, "["+state.text+"]"))
	for _, reason := range p.Gate.Reasons {
		s.prose(2, span{red, "✗ "}, plain, Printable(reason))
	}
	for _, note := range p.Notes {
		s.prose(2, span{yellow, "! "}, plain, Printable(note))
	}
	if s.Detail != Brief {
		if p.guarded != "" {
			s.prose(2, span{faint, "guard: "}, faint, Printable(p.guarded))
		}
		s.statements(faint, p.Guard, 0)
	}
	for i, step := range p.Steps {
		s.prose(2, span{bold, fmt.Sprintf("%d.%d ", p.number, i+1)}, plain, Printable(step.Summary))
		if s.Detail != Brief {
			s.step(step)
		}
	}
}

func (s *screen) step(step Step) {
	for _, w := range step.Writer {
		s.block(6, cyan, w.Column+" = "+w.SQL)
	}
	for _, line := range step.Detail {
		s.block(6, cyan, line)
	}
	switch step.Op {
	case lakeschema.OpDualWrite, lakeschema.OpPreflight, lakeschema.OpTrial, lakeschema.OpVerify, lakeschema.OpProbe:
		s.statements(cyan, step.SQL, 0)
	case lakeschema.OpBackfill, lakeschema.OpRewrite:
		if more := s.statements(cyan, step.SQL, 1); more > 0 {
			s.line(spaces(6), s.paint(faint, "… and "+amount.Count(more, "more statement")))
		}
	default:
		s.definition(step.SQL)
	}
	cost, undo := labelled("cost: ", step.Cost), labelled("undo: ", step.undoText())
	if both := joined(" · ", cost, undo); step.Undoable && both != "" && 6+columns(both) <= lineWidth {
		s.prose(6, span{}, faint, both)
		return
	}
	if step.Cost != "" {
		s.prose(6, span{faint, "cost: "}, faint, step.Cost)
	}
	if in := map[bool]ink{true: faint, false: red}[step.Undoable]; undo != "" {
		s.prose(6, span{in, "undo: "}, in, step.undoText())
	}
}

func (step Step) undoText() string {
	if step.Undo == "" && !step.Undoable {
		return "not possible"
	}
	return step.Undo
}

// statements prints the first few, or all in Full detail, and returns how many it left out.
func (s *screen) statements(in ink, statements []string, few int) (folded int) {
	if s.Detail != Full {
		folded = max(len(statements)-few, 0)
	}
	for _, statement := range statements[:len(statements)-folded] {
		s.block(6, in, statement+";")
	}
	s.folded += folded
	return folded
}

// definition prints DDL, and folds each run of checks among it into one line.
func (s *screen) definition(statements []string) {
	isChange := func(statement string) bool {
		return s.Detail == Full || !strings.HasPrefix(statement, "SELECT ") && !strings.HasPrefix(statement, "REFRESH ")
	}
	for i, statement := range statements {
		if isChange(statement) {
			s.block(6, cyan, statement+";")
			continue
		}
		if s.folded++; i == 0 || isChange(statements[i-1]) {
			s.line(spaces(6), s.paint(faint, "… checks"))
		}
	}
}

func (s *screen) summary(plans []*Plan) {
	var rows [][]span
	for _, p := range plans {
		open, closed := p.phaseNames()
		row := []span{{bold, p.Table}, {plain, cmp.Or(p.classes(), "no changes")}}
		if p.Refused() {
			row[1].in = red
		}
		rows = append(rows, append(row, span{green, labelled("open: ", open)}, span{red, labelled("closed: ", closed)}))
	}
	s.table(0, rows)
	if s.folded > 0 {
		s.line()
		s.line(s.paint(faint, "Guards, checks and batches are folded. --full shows every statement."))
	}
}

func (p *Plan) phaseNames() (open, closed string) {
	for _, phase := range p.Phases {
		if phase.Gate.Open {
			open = joined(", ", open, string(phase.Name))
		} else {
			closed = joined(", ", closed, string(phase.Name))
		}
	}
	return open, closed
}
