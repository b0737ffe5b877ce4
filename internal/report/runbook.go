package report

import (
	"io"
	"net/url"
	"strings"
)

// PlanMarkdown writes plans as Markdown, for a review.
func PlanMarkdown(w io.Writer, plans []*Plan) error {
	var p page
	for _, plan := range plans {
		p.plan(plan)
	}
	p.paragraph("**Next:**", next(plans, ""))
	return p.post(w)
}

// DiffMarkdown writes a diff as Markdown.
func DiffMarkdown(w io.Writer, d *Diff) error {
	var p page
	p.diff(d)
	return p.post(w)
}

func (p *page) diff(d *Diff) {
	p.add("# %s", escaped(d.Table))
	p.add("%s. %s.", escaped(d.about(", ")), d.tally())
	p.bullets(d.Notes)
	p.changes("Changes", d.Changes)
	p.findings(d.Findings)
}

func (p *page) changes(title string, changes []Change) {
	if len(changes) == 0 {
		return
	}
	var rows [][]string
	for _, c := range changes {
		rows = append(rows, []string{code(c.sign().text + " " + c.subject()), string(c.Kind), string(c.Class), string(c.Strategy), code(c.detail())})
	}
	p.add("## %s", title)
	p.table([]string{"Field", "Kind", "Class", "Strategy", "Detail"}, rows)
}

func (p *page) plan(plan *Plan) {
	p.diff(&plan.Diff)
	if len(plan.Consumers) > 0 {
		var rows [][]string
		for _, d := range plan.Consumers {
			ready := "no"
			if d.Settled {
				ready = "yes"
			}
			rows = append(rows, []string{escaped(owned(d.Name, d.Owner)), escaped(d.task()), string(d.Before), ready})
		}
		p.add("## Consumers")
		p.table([]string{"Consumer", "Must", "Before", "Ready"}, rows)
	}
	for _, phase := range plan.Phases {
		p.phase(phase)
	}
	p.changes("Still different after the last phase", plan.leftOver())
}

func (p *page) phase(phase Phase) {
	p.add("## Phase %d: %s (%s)", phase.number, phase.Name, gateState(phase.Gate.Open).text)
	if !phase.Gate.Open {
		p.add("**Do not run this phase yet.**")
		p.bullets(phase.Gate.Reasons)
	} else if phase.File != "" {
		p.add("%s", joined(" ", "Run "+link(phase.File)+labelled(", or submit the job ", link(phase.Job))+".",
			labelled("To take it back: ", link(phase.UndoFile))))
	}
	for _, note := range phase.Notes {
		p.paragraph("**Note:**", note)
	}
	p.paragraph("Guard:", phase.guarded)
	if len(phase.Guard) > 0 {
		p.add("<details><summary>The guard's statements</summary>")
		p.statements(phase.Guard)
		p.add("</details>")
	}
	for i, step := range phase.Steps {
		p.add("### %d.%d %s", phase.number, i+1, escaped(step.Summary))
		for _, w := range step.Writer {
			p.add("Every writer sets %s to:", code(w.Column))
			p.fenced("sql", w.SQL)
		}
		if len(step.Detail) > 0 {
			p.fenced("text", strings.Join(step.Detail, "\n"))
		}
		p.statements(step.SQL)
		var facts []string
		for _, fact := range []string{labelled("Cost: ", step.Cost), labelled("Undo: ", step.undoText())} {
			if fact != "" {
				facts = append(facts, fact)
			}
		}
		p.bullets(facts)
	}
}

func (p *page) statements(statements []string) {
	if len(statements) > 0 {
		p.fenced("sql", strings.Join(statements, ";\n")+";")
	}
}

func link(file string) string {
	if file == "" {
		return ""
	}
	return "[" + escaped(file) + "](" + (&url.URL{Path: file}).EscapedPath() + ")"
}

// runbook is the Markdown that stands beside one table's files.
func runbook(plan *Plan) string {
	var p page
	p.add("<!-- %s -->", ownMark)
	p.plan(plan)
	if len(plan.Phases) > 0 && !plan.embedded {
		p.add("## How to run it")
		p.bullets([]string{
			"Run the files of open phases in the order of their numbers, and read each phase's notes first.",
			clientAdvice(plan),
			"The file of a closed phase holds no statement. Settle its reasons, then plan again.",
			"Planning again into this folder replaces these files. Keep a copy of an undo file that you may still need.",
		})
	}
	p.paragraph("**Next:**", next([]*Plan{plan}, "."))
	return p.text.String()
}

// runbookIndex is the Markdown that leads to the runbooks of several tables.
func runbookIndex(plans []*Plan) string {
	var p page
	var rows [][]string
	for _, plan := range plans {
		open, closed := plan.phaseNames()
		rows = append(rows, []string{escaped(plan.Table), plan.tally(), open, closed, link(plan.Folder + "/" + runbookFile)})
	}
	p.add("<!-- %s -->", ownMark)
	p.add("# Plans")
	p.table([]string{"Table", "Changes", "Open phases", "Closed phases", "Runbook"}, rows)
	p.paragraph("**Next:**", next(plans, "."))
	return p.text.String()
}
