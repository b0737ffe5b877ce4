package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"lakeplan/internal/amount"
	"lakeplan/internal/drift/rules"
	"lakeplan/internal/drift/survey"
	"lakeplan/internal/history"
	"lakeplan/lakeschema"
)

// DriftJSON writes the report that a later run can be compared with.
func DriftJSON(w io.Writer, r *survey.Report) error { return writeJSON(w, r) }

// fact is one line about a table, which the terminal, Markdown and JUnit all show.
type fact struct {
	label span
	text  string
	// code is something to run.
	code string
}

// quiet reports whether a table's status says all that there is to say.
func quiet(t *survey.Table) bool {
	return (len(t.Alerts) == 0 || t.Status == survey.Unmanaged) && len(t.FileSchemas) < 2 &&
		len(t.Changes)+len(t.Findings)+len(t.Deadlines)+len(t.Reminders) == 0 &&
		!slices.ContainsFunc(t.SLA, func(c survey.Check) bool { return c.Result != survey.Met })
}

// stateOf says how long an alert has been known, if the report was compared with another.
func stateOf(r *survey.Report, a survey.Alert) string {
	switch {
	case r.Since.IsZero():
		return ""
	case a.State == survey.New:
		return " [new]"
	}
	return " [since " + day(a.FirstSeen) + "]"
}

func driftFacts(r *survey.Report, t *survey.Table) (facts []fact) {
	add := func(in ink, label, text string) {
		facts = append(facts, fact{label: span{in, label}, text: Printable(text)})
	}
	said := map[string]bool{}
	for _, a := range t.Alerts {
		said[a.Message] = true
		add(severityInks[a.Severity], alertLabel(a), a.Message+stateOf(r, a))
	}
	for _, c := range t.Changes {
		if c.Fingerprint == "" && !c.Intended {
			add(faint, "differs", joined(" ", c.Path.String(), c.Says))
		}
	}
	for _, m := range t.Migrations {
		age := " for " + amount.Count(m.DaysAtStage, "day")
		if m.Undated {
			age = ", with no trace in the table yet"
		} else if m.Days != m.DaysAtStage {
			age += " (" + amount.Count(m.Days, "day") + " in all)"
		}
		add(cyan, "migration", fmt.Sprintf("%s %s: at stage %s%s; %s", m.Verb, cmp.Or(m.Path.String(), "the table"), m.Stage, age, m.Waits))
	}
	for _, d := range t.Deadlines {
		if !said[d.Message] {
			add(faint, d.State, d.Message)
		}
	}
	for _, f := range t.Findings {
		// Only a fix has lines of its own.
		if said[f.Message] {
			facts = append(facts, fact{label: span{green, "fix"}, text: f.Fix})
		} else {
			facts = append(facts, fact{label: span{severityInks[f.Severity], "finding"}, text: Printable(f.Message) + labelled(". ", f.Fix)})
		}
	}
	for _, c := range t.SLA {
		if c.Result != survey.Met && !said[c.Message] {
			facts = append(facts, fact{span{yellow, "sla"}, Printable(c.Message), c.SQL})
		}
	}
	for _, c := range t.Consumers {
		use := joined(" ", strings.Replace(string(c.Use), "possible", "may use", 1), cmp.Or(strings.Join(spelled(c.Paths), ", "), "the table"))
		add(plain, "affects", owned(c.Name, c.Owner)+" "+use+labelled(", at ", place(lakeschema.Position{File: c.File, Line: c.Line})))
	}
	if t.LineageUnknown {
		add(faint, "affects", "others may be affected: no lineage covers the table")
	}
	for _, s := range t.FileSchemas {
		add(faint, "files", fileSchemaText(s, len(t.FileSchemas)))
	}
	for _, note := range t.Notes {
		add(faint, "note", note)
	}
	for _, a := range t.Next {
		facts = append(facts, fact{span{green, "run"}, a.For + ":", a.Text})
	}
	return facts
}

func alertLabel(a survey.Alert) string {
	switch kind, _, _ := strings.Cut(a.Rule, "-"); {
	case a.Rule == rules.Stalled:
		return "stalled"
	case a.Rule == rules.Unreadable:
		return "error"
	case kind == "sla":
		return kind
	case kind == "waiver" || kind == "deprecation" || kind == "table" || a.Rule == rules.Outdated || a.Rule == rules.Replaced:
		return a.Rule[len(kind)+1:]
	}
	return "drift"
}

func fileSchemaText(s survey.FileSchema, schemas int) string {
	partitions := strings.Join(s.Partitions, ", ")
	if n := len(s.Partitions); n > 2 {
		partitions = fmt.Sprintf("%s (%s to %s)", amount.Count(n, "partition"), s.Partitions[0], s.Partitions[n-1])
	}
	text := fmt.Sprintf("%s%s, written %s to %s, such as %s", amount.Count(s.Files, "file"), labelled(" in ", partitions),
		history.When(s.First, true), history.When(s.Last, true), s.Example)
	if schemas > 1 {
		text += ": " + shortened(cmp.Or(strings.Join(s.Differs, ", "), "the fields of the newest files"), 300)
	}
	return text
}

func driftTally(r *survey.Report) string {
	var parts []string
	for _, status := range survey.Statuses {
		if n := r.Summary.Statuses[status]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, status))
		}
	}
	text := amount.Count(r.Summary.Tables, "table") + labelled(": ", strings.Join(parts, ", ")) + "."
	if n := r.Summary.Unsearched; n > 0 {
		text += " " + amount.Count(n, "location") + " could not be searched."
	}
	if n := r.Summary.Unproven; n > 0 {
		text += " The SLA of " + amount.Count(n, "table") + " is not proven."
	}
	return text
}

func alertTally(r *survey.Report) string {
	s := r.Summary
	if r.Since.IsZero() {
		return amount.Count(s.New, "alert") + "."
	}
	text := fmt.Sprintf("Alerts since %s UTC: %d new, %d continuing, %d resolved", history.When(r.Since, true), s.New, s.Continuing, s.Resolved)
	if s.Unconfirmed > 0 {
		text += fmt.Sprintf(", %d that could not be checked", s.Unconfirmed)
	}
	return text + "."
}

// recordLines spells the alerts of earlier reports, each after its table.
func recordLines(records []*survey.Record) (lines []string) {
	for _, record := range records {
		for _, a := range record.Alerts {
			lines = append(lines, record.Name+": "+a.Message)
		}
	}
	return lines
}

type section struct {
	title string
	lines []string
}

// driftLists returns what follows the tables that need a block of their own.
func driftLists(r *survey.Report) []section {
	var unmanaged, reminders []string
	for _, t := range r.Tables {
		if t.Status == survey.Unmanaged && quiet(t) {
			line := fmt.Sprintf("%s (%s, at %s)", t.Name, t.Format, t.Location)
			if len(t.Alerts) > 0 {
				line += stateOf(r, t.Alerts[0])
			}
			unmanaged = append(unmanaged, line)
		}
	}
	for _, n := range r.Notices {
		for _, line := range n.Reminders {
			reminders = append(reminders, joined(", on ", labelled("to ", n.Owner), line))
		}
	}
	return slices.DeleteFunc([]section{
		{"Unmanaged", unmanaged}, {"Reminders", reminders}, {"Resolved", recordLines(r.Resolved)},
		{"Not checked today, and not resolved", recordLines(r.Unconfirmed)}, {"Errors", r.Errors},
	}, func(s section) bool { return len(s.lines) == 0 })
}

// driftChanges returns the changes that are drift or under way, as a diff shows them.
func driftChanges(t *survey.Table) (changes []Change) {
	for _, c := range t.Changes {
		if c.Fingerprint != "" || c.Intended {
			changes = append(changes, Change{Change: c.Change})
		}
	}
	return changes
}

var statusInks = map[survey.Status]ink{survey.Error: red, survey.Drifted: red, survey.Missing: red, survey.Migrating: cyan, survey.Unmanaged: yellow, survey.InSync: green}

// DriftText writes a report for a terminal. A table with nothing to say is only counted.
func DriftText(w io.Writer, r *survey.Report, style Style) error {
	const labelWidth = 11
	s := &screen{Style: style}
	for _, t := range r.Tables {
		if quiet(t) {
			continue
		}
		s.line(s.paint(bold, t.Name), "  ", s.paint(statusInks[t.Status], string(t.Status)), "  ", s.paint(faint, joined(" · ", t.Format, t.Owner)))
		s.changes(driftChanges(t))
		for _, f := range driftFacts(r, t) {
			s.prose(2, span{f.label.in, fmt.Sprintf("%-*s ", labelWidth-1, f.label.text)}, plain, f.text)
			if f.code != "" {
				s.line(spaces(2+labelWidth), s.paint(cyan, f.code))
			}
		}
		s.line()
	}
	for _, list := range driftLists(r) {
		s.line(s.paint(bold, list.title))
		for _, line := range list.lines {
			s.prose(2, span{faint, "- "}, plain, Printable(line))
		}
		s.line()
	}
	s.line(s.paint(bold, driftTally(r)), " ", alertTally(r))
	return s.flush(w)
}

// DriftMarkdown writes a report for an issue or a job's summary.
func DriftMarkdown(w io.Writer, r *survey.Report) error {
	p := &page{}
	p.add("# Drift on %s", escaped(joined(", ", history.When(r.Now, true)+" UTC", r.Env)))
	p.add("**%s** %s", driftTally(r), alertTally(r))
	for _, t := range r.Tables {
		if quiet(t) {
			continue
		}
		p.add("## %s: %s", code(t.Name), joined(" · ", string(t.Status), escaped(t.Owner)))
		var rows [][]string
		for _, c := range driftChanges(t) {
			rows = append(rows, []string{cmp.Or(code(c.Path.String()), "the table"), string(c.Kind), string(c.Class), string(c.Strategy), code(shortened(c.detail(), 200))})
		}
		if len(rows) > 0 {
			p.table([]string{"Field", "To reach git", "Class", "Strategy", "Detail"}, rows)
		}
		var items []string
		for _, f := range driftFacts(r, t) {
			items = append(items, f.label.text+": "+f.text+labelled("\n", Printable(f.code)))
		}
		p.bullets(items)
	}
	for _, list := range driftLists(r) {
		p.add("## %s", list.title)
		p.bullets(list.lines)
	}
	return p.post(w)
}

// DriftJUnit writes a test case for each table. One that was not read is an error, one with an alert
// of severity error fails, and one that is unmanaged or whose SLA is not proven is skipped.
func DriftJUnit(w io.Writer, r *survey.Report) error {
	var cases []junitCase
	for _, message := range r.Errors {
		cases = append(cases, junitCase{Name: "the project", Class: "lakeplan", Error: &junitFailure{Message: Printable(message), Type: "error"}})
	}
	for _, t := range r.Tables {
		c := junitCase{Name: Printable(t.Name), Class: Printable(joined(".", "lakeplan", t.Owner))}
		var text strings.Builder
		for _, f := range driftFacts(r, t) {
			text.WriteString(printableLines(f.label.text+": "+joined(" ", f.text, f.code)) + "\n")
		}
		grave := slices.IndexFunc(t.Alerts, func(a survey.Alert) bool { return a.Severity == lakeschema.Error })
		switch {
		case t.Status == survey.Error:
			c.Error = &junitFailure{Message: Printable(t.Error), Type: rules.Unreadable, Text: text.String()}
		case grave >= 0:
			c.Failure = &junitFailure{Message: Printable(t.Alerts[grave].Message), Type: t.Alerts[grave].Rule, Text: text.String()}
		case t.Status == survey.Unmanaged:
			c.Skipped = &struct{}{}
		case t.Unproven():
			c.Skipped, c.Output = &struct{}{}, text.String()
		default:
			c.Output = text.String()
		}
		cases = append(cases, c)
	}
	return writeJUnit(w, "lakeplan drift", cases)
}

// DriftNotice words a notice as one chat message, cut to a length that chat servers take.
func DriftNotice(r *survey.Report, n survey.Notice) string {
	const mostLines = 20
	text := Printable(fmt.Sprintf("lakeplan drift for %s, %s", cmp.Or(n.Owner, "tables with no owner"), joined(", ", day(r.Now), r.Env)))
	for _, s := range []section{{"New", n.New}, {"New, and affects your consumers", n.Affected}, {"Resolved", n.Resolved}, {"Reminders", n.Reminders}} {
		if len(s.lines) > 0 {
			text += "\n" + s.title + ":"
		}
		for _, line := range s.lines[:min(len(s.lines), mostLines)] {
			text += "\n• " + shortened(Printable(line), 300)
		}
		if more := len(s.lines) - mostLines; more > 0 {
			text += fmt.Sprintf("\n• and %d more, in the report", more)
		}
	}
	if n.Continuing > 0 {
		text += "\nStill open: " + amount.Count(n.Continuing, "earlier alert") + "."
	}
	return text
}
