package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"lakeplan/internal/amount"
	"lakeplan/internal/check/verdict"
	"lakeplan/internal/quality"
	"lakeplan/lakeschema"
)

// checkSummary is the verdict in one sentence.
func checkSummary(r *verdict.Result) string {
	counts := map[lakeschema.Severity]int{}
	for _, e := range r.Entries() {
		counts[e.Severity]++
	}
	word := "Failed"
	if r.Passed {
		word = "Passed"
	}
	var found []string
	for _, severity := range []lakeschema.Severity{lakeschema.Error, lakeschema.Warning} {
		if counts[severity] > 0 {
			found = append(found, amount.Count(counts[severity], string(severity)))
		}
	}
	if r.Passed && counts[lakeschema.Error] > 0 {
		word = "Passed only by --fail-on never"
	}
	return word + labelled(" with ", strings.Join(found, " and ")) + "."
}

// checkScope says what was compared.
func checkScope(r *verdict.Result) string {
	changed, unjudged := 0, 0
	for _, t := range r.Tables {
		if t.Status == verdict.Unjudged {
			unjudged++
		} else if t.Status != verdict.Unchanged && t.Status != verdict.Archived {
			changed++
		}
	}
	var with []string
	if r.Base != "" {
		with = append(with, fmt.Sprintf("%s (merge base %.8s)", r.Against, r.Base))
	}
	if r.Live {
		with = append(with, "the tables")
	}
	scope := fmt.Sprintf("%d of %s to judge, against %s.", changed, amount.Count(len(r.Tables), "table"), strings.Join(with, " and "))
	if unjudged > 0 {
		scope += fmt.Sprintf(" %s in a registry could not be judged.", amount.Count(unjudged, "schema"))
	}
	return scope
}

// noteworthy returns the tables of which there is something to say, those that fail first.
func noteworthy(r *verdict.Result) []*verdict.Table {
	var failing, others []*verdict.Table
	for _, t := range r.Tables {
		switch {
		case slices.ContainsFunc(t.Findings, r.Fails):
			failing = append(failing, t)
		case len(t.Findings) > 0 || t.Status != verdict.Unchanged && t.Status != verdict.Archived:
			others = append(others, t)
		}
	}
	return append(failing, others...)
}

// checkDiff is a table's changes, with the check's findings in place of the plan's.
func checkDiff(t *verdict.Table) *Diff {
	d := &Diff{Table: t.Name, Notes: list(t.Notes), Changes: []Change{}}
	if t.Plan != nil {
		d = NewDiff(t.Plan, t.Notes)
	}
	d.Findings = listFindings(t.Findings)
	return d
}

func approvalState(a verdict.Approval) span {
	switch {
	case a.By != "":
		return span{green, "approved by " + a.By}
	case len(a.Logins) == 0:
		return span{red, "missing: nobody is listed"}
	}
	return span{red, "missing: " + strings.Join(a.Logins, " or ")}
}

func consumerUse(c verdict.Consumer) string {
	text := string(c.Use) + " " + cmp.Or(c.Path.String(), "any field")
	if c.Fixed {
		return text + " at the base, and no longer"
	}
	return text
}

func consumerPlace(c verdict.Consumer) string {
	return place(lakeschema.Position{File: c.File, Line: c.Line})
}

// CheckText writes a verdict for a terminal.
func CheckText(w io.Writer, r *verdict.Result, style Style) error {
	s := &screen{Style: style}
	s.prose(0, span{}, faint, checkScope(r))
	if len(r.Overrides) > 0 {
		s.heading("Look at these first")
	}
	for _, o := range r.Overrides {
		s.line("  ", s.paint(severityInks[o.Severity], string(o.Severity)), "  ", s.paint(plain, joined("  ", o.Table, "["+o.Rule+"]", place(o.Pos))))
		s.prose(4, span{}, plain, o.Message)
	}
	for _, t := range noteworthy(r) {
		s.line()
		s.checkTable(t)
	}
	if len(r.Approvals) > 0 {
		var rows [][]span
		for _, a := range r.Approvals {
			rows = append(rows, []span{{plain, a.Role}, {plain, cmp.Or(a.Team, "(no owner)")}, approvalState(a), {faint, "for " + strings.Join(a.For, ", ")}})
		}
		s.heading("Approvals")
		s.table(2, rows)
	}
	s.findings(r.Findings)
	s.line()
	s.line(s.paint(map[bool]ink{true: green, false: red}[r.Passed], checkSummary(r)))
	return s.flush(w)
}

func (s *screen) checkTable(t *verdict.Table) {
	d, about := checkDiff(t), string(t.Status)
	if t.Plan != nil {
		about += " · " + d.about(" · ")
	}
	s.line(s.paint(bold, t.Name), "  ", s.paint(faint, about))
	s.notesAndChanges(d)
	var gates, consumers [][]span
	for _, g := range t.Gates {
		gates = append(gates, []span{{plain, cmp.Or(g.Path.String(), "(table)")}, {plain, string(g.Phase)}, gateState(g.Open)})
	}
	for _, c := range t.Consumers {
		consumers = append(consumers, []span{{plain, owned(c.Name, c.Owner)}, {plain, consumerUse(c)}, {faint, consumerPlace(c)}})
	}
	if len(gates) > 0 {
		s.heading("Gates newly crossed")
		s.table(2, gates)
	}
	if len(consumers) > 0 {
		s.heading("Who is affected")
		s.table(2, consumers)
	}
	s.findings(d.Findings)
}

// CheckJSON writes a verdict as one JSON document, with an entry for every table.
func CheckJSON(w io.Writer, r *verdict.Result) error {
	type table struct {
		*Diff
		Status       verdict.Status     `json:"status"`
		Gates        []verdict.Gate     `json:"gates"`
		Consumers    []verdict.Consumer `json:"consumers"`
		Verification []quality.Query    `json:"verification"`
	}
	tables := []table{}
	for _, t := range r.Tables {
		tables = append(tables, table{checkDiff(t), t.Status, list(t.Gates), list(t.Consumers), list(t.Verification)})
	}
	return writeJSON(w, struct {
		FormatVersion int                  `json:"format_version"`
		Passed        bool                 `json:"passed"`
		Against       string               `json:"against,omitempty"`
		Base          string               `json:"base,omitempty"`
		Live          bool                 `json:"live"`
		Overrides     []verdict.Override   `json:"overrides"`
		Approvals     []verdict.Approval   `json:"approvals"`
		Findings      []lakeschema.Finding `json:"findings"`
		Tables        []table              `json:"tables"`
	}{formatVersion, r.Passed, r.Against, r.Base, r.Live, list(r.Overrides), list(r.Approvals), listFindings(r.Findings), tables})
}

// CheckSQL writes the queries that verify the quality rules of the contracts that were judged.
func CheckSQL(w io.Writer, r *verdict.Result) error {
	var b strings.Builder
	for _, t := range r.Tables {
		for _, q := range t.Verification {
			b.WriteString(q.SQL + ";\n")
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
