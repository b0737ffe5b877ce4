package report

import (
	"io"

	"lakeplan/lakeschema"
)

// RulesText lists rules by group, one line each.
func RulesText(w io.Writer, rules []lakeschema.Rule, style Style) error {
	s := &screen{Style: style}
	for _, group := range byGroup(rules) {
		s.line(s.paint(bold, group[0].Group))
		var rows [][]span
		for _, r := range group {
			rows = append(rows, []span{{plain, r.ID}, {severityInks[r.Severity], string(r.Severity)}, {plain, r.Summary}})
		}
		s.table(2, rows)
		s.line()
	}
	s.line("For a rule's reason and remedy: lakeplan rules ID")
	return s.flush(w)
}

// RuleText explains one rule.
func RuleText(w io.Writer, r lakeschema.Rule, style Style) error {
	s := &screen{Style: style}
	s.line(s.paint(bold, r.ID), "  ", s.paint(severityInks[r.Severity], string(r.Severity)), "  ", s.paint(faint, r.Group+" · "+adjustability(r)))
	s.prose(0, span{}, plain, r.Summary)
	s.heading("Why")
	s.prose(2, span{}, plain, r.Reason)
	s.heading("What to do")
	s.prose(2, span{}, plain, r.Remedy)
	return s.flush(w)
}

// RulesJSON writes rules as JSON.
func RulesJSON(w io.Writer, rules []lakeschema.Rule) error {
	return writeJSON(w, struct {
		FormatVersion int               `json:"format_version"`
		Rules         []lakeschema.Rule `json:"rules"`
	}{formatVersion, list(rules)})
}

// RulesMarkdown writes rules as a page of the manual.
func RulesMarkdown(w io.Writer, rules []lakeschema.Rule) error {
	var p page
	p.add("# Rules")
	p.add("Every finding and every reason for a closed gate has a permanent id. `lakeplan rules ID` prints its entry,\n" +
		"and `lakeplan rules --format markdown` prints this page.")
	for _, group := range byGroup(rules) {
		p.add("## %s", escaped(group[0].Group))
		for _, r := range group {
			p.add("### %s", escaped(r.ID))
			p.paragraph("**"+string(r.Severity)+"** ("+adjustability(r)+").", r.Summary)
			p.paragraph("Why:", r.Reason)
			p.paragraph("What to do:", r.Remedy)
		}
	}
	return p.flush(w)
}

func adjustability(r lakeschema.Rule) string {
	if r.Adjustable {
		return "a policy may change it"
	}
	return "fixed"
}

// byGroup splits rules that are sorted by group.
func byGroup(rules []lakeschema.Rule) [][]lakeschema.Rule {
	var groups [][]lakeschema.Rule
	for i, r := range rules {
		if i == 0 || r.Group != rules[i-1].Group {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}
