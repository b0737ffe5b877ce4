package report

import (
	"fmt"
	"io"
	"strings"

	"lakeplan/internal/sqltext"
	"lakeplan/lakeschema"
)

// ownMark stands at the top of every file that we write. Lineage skips such files, and a later
// plan may replace them.
const ownMark = lakeschema.OwnSQL

// PlanSQL writes the statements of every open phase. A closed phase is only described.
func PlanSQL(w io.Writer, plans []*Plan) error {
	var s script
	for _, p := range plans {
		if p.embedded {
			return fmt.Errorf("%s: a plan for the embedded engine has no SQL; run it with lakeplan apply, or choose another --engine", p.Table)
		}
		s.header(p, p.tally())
		for _, phase := range p.Phases {
			s.gap()
			s.comment(phase.title(p))
			s.phase(phase)
		}
		s.gap()
	}
	_, err := io.WriteString(w, strings.TrimRight(s.text.String(), "\n")+"\n")
	return err
}

func phaseFile(p *Plan, phase Phase) string {
	var s script
	s.header(p, phase.title(p))
	s.phase(phase)
	return s.text.String()
}

func undoFile(p *Plan, phase Phase) string {
	var s script
	s.header(p, fmt.Sprintf("Takes back phase %d: %s", phase.number, phase.Name))
	if phase.Gate.Open {
		s.run(phase.UndoGuard, phase.UndoSteps)
	} else {
		s.gap()
		s.comment("That phase is closed, so there is nothing to take back.")
	}
	return s.text.String()
}

func (p Phase) title(plan *Plan) string {
	return fmt.Sprintf("Phase %d of %d: %s (%s)", p.number, len(plan.Phases), p.Name, gateState(p.Gate.Open).text)
}

func clientAdvice(p *Plan) string {
	return "Use a client that stops at the first error, or the guards protect nothing: " + p.client
}

// script collects SQL.
type script struct {
	text strings.Builder
}

func (s *script) gap() { s.text.WriteByte('\n') }

func (s *script) comment(text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		pieces := []string{Printable(line)}
		if line == text {
			pieces = wrap(pieces[0], lineWidth)
		}
		for _, piece := range pieces {
			s.text.WriteString(strings.TrimRight(sqltext.Spark.Comment(strings.TrimRight(piece, " ")), "\n") + "\n")
		}
	}
}

func (s *script) header(p *Plan, title string) {
	s.comment(ownMark)
	s.comment(fmt.Sprintf("%s (%s), for %s", Printable(p.Table), formatName(p.Format, p.TableVersion), p.Engine))
	s.comment(title)
	for _, note := range p.Notes {
		s.comment("Note: " + note)
	}
	for _, c := range p.refusals() {
		s.comment(fmt.Sprintf("Refused, and no part of this plan: the %s of %s", c.Kind, c.subject()))
	}
	if len(p.Phases) > 0 {
		s.comment(clientAdvice(p))
	}
}

func (s *script) phase(p Phase) {
	if p.Gate.Open {
		for _, note := range p.Notes {
			s.comment("Note: " + note)
		}
		s.run(p.Guard, p.Steps)
		return
	}
	// Not even commented out: a closed phase must not be one keystroke from running.
	s.gap()
	s.comment("This phase has no statements until its gate opens:")
	for _, reason := range p.Gate.Reasons {
		s.comment("- " + reason)
	}
	s.comment("Then it will:")
	for _, step := range p.Steps {
		s.comment("- " + step.Summary)
	}
}

func (s *script) run(guard []string, steps []Step) {
	if len(guard) > 0 {
		s.gap()
		s.comment("Guard: stops unless the table is as this file expects.")
		s.statements(guard)
	}
	for _, step := range steps {
		s.gap()
		s.comment(step.Summary)
		for _, w := range step.Writer {
			s.comment("Every writer sets " + w.Column + " to:\n" + w.SQL)
		}
		if !step.Undoable && step.Undo != "" {
			s.comment("Undo: " + step.Undo)
		}
		s.statements(step.SQL)
	}
}

func (s *script) statements(statements []string) {
	for _, statement := range statements {
		s.text.WriteString(statement + ";\n")
	}
}
