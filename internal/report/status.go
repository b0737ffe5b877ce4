package report

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"lakeplan/internal/amount"
	"lakeplan/internal/execute"
	"lakeplan/internal/execute/drive"
)

// StatusJSON writes where tables stand.
func StatusJSON(w io.Writer, statuses []*drive.Status) error {
	listed := make([]drive.Status, len(statuses))
	for i, s := range statuses {
		listed[i] = *s
		listed[i].Migrations, listed[i].Waits, listed[i].Notes = list(s.Migrations), list(s.Waits), list(s.Notes)
	}
	return tablesJSON(w, listed)
}

// StatusText writes where tables stand, for a terminal.
func StatusText(w io.Writer, statuses []*drive.Status, style Style) error {
	s, widest := &screen{Style: style}, 0
	for _, status := range statuses {
		widest = max(widest, columns(Printable(status.Table)))
	}
	for i, status := range statuses {
		state := map[drive.State]span{
			drive.InSync:  {green, "nothing to do"},
			drive.Ready:   {green, fmt.Sprintf("%s is open", status.Phase)},
			drive.Waiting: {yellow, fmt.Sprintf("%s is closed", status.Phase)},
			drive.Blocked: {red, "a change is refused"},
		}[status.State]
		if i > 0 && (status.State != drive.InSync || statuses[i-1].State != drive.InSync) {
			s.line()
		}
		s.line(s.paint(bold, status.Table), spaces(widest-columns(Printable(status.Table))+2), s.paint(state.in, state.text))
		var rows [][]span
		for _, m := range status.Migrations {
			subject := cmp.Or(m.Path.String(), "the table")
			if !m.New.Equal(m.Path) { // as it is after a swap
				subject = joined(" → ", subject, m.New.String())
			}
			rows = append(rows, []span{
				{plain, string(m.Verb) + " " + subject}, {plain, "stage: " + string(m.Stage)},
				{plain, "done: " + cmp.Or(string(m.Done), "nothing")}, {cyan, filled(m.Backfill)},
			})
		}
		s.table(2, rows)
		s.waits(status.Waits, status.State == drive.Blocked)
		s.intents(status.Intents)
		for _, note := range status.Notes {
			s.prose(2, span{yellow, "! "}, plain, note)
		}
		if label := "Next: "; status.Next != "" {
			if status.State == drive.Waiting {
				label = "Next, once that is settled: "
			}
			s.line("  ", s.paint(bold, label), s.paint(plain, status.Next))
		}
	}
	return s.flush(w)
}

// filled rounds down, so that 100% means all.
func filled(t *execute.Tally) string {
	if t == nil {
		return ""
	}
	percent := int64(100)
	if t.Pending > 0 {
		percent = (t.Rows - t.Pending) * 100 / t.Rows
	}
	return fmt.Sprintf("%s of %s filled (%d%%)", number(t.Rows-t.Pending), amount.Count(t.Rows, "row"), percent)
}

// RehearsalJSON writes what conversions would do.
func RehearsalJSON(w io.Writer, rehearsals []*drive.Rehearsal) error {
	type judged struct {
		drive.Rehearsal
		Passes bool `json:"passes"`
	}
	listed := make([]judged, len(rehearsals))
	for i, r := range rehearsals {
		listed[i] = judged{*r, r.Passes()}
		listed[i].Conversions, listed[i].Refusals = list(r.Conversions), list(r.Refusals)
	}
	return tablesJSON(w, listed)
}

// RehearsalText writes what conversions would do, for a terminal.
func RehearsalText(w io.Writer, rehearsals []*drive.Rehearsal, style Style) error {
	s := &screen{Style: style}
	var idle [][]span
	for _, r := range rehearsals {
		if len(r.Conversions)+len(r.Refusals) == 0 {
			idle = append(idle, []span{{bold, r.Table}, {plain, "no value is converted"}})
			continue
		}
		s.about(r.About)
		for _, c := range r.Conversions {
			s.rehearsed(c)
		}
		s.line()
		for _, refusal := range r.Refusals {
			s.prose(2, span{red, "✗ "}, plain, refusal)
		}
		if len(r.Conversions) > 0 {
			s.extent(r)
		}
		s.line()
	}
	s.table(0, idle)
	s.line("Nothing was written.")
	return s.flush(w)
}

func (s *screen) rehearsed(c drive.Conversion) {
	s.line()
	s.line("  ", s.paint(bold, joined(" → ", c.From.String(), c.To.String())), "  ", s.paint(faint, c.Type))
	s.examples(c.Converted)
	if c.Fails > 0 {
		s.line("    ", s.paint(red, "✗ cannot be converted: "+amount.Count(c.Fails, "row")))
		s.examples(c.Failing)
	}
	if verdict := (span{red, "✗ information is lost: "}); c.Loses > 0 {
		if c.AcceptLoss {
			verdict = span{yellow, "! information is lost, as accepted: "}
		}
		s.line("    ", s.paint(verdict.in, verdict.text+amount.Count(c.Loses, "row")))
		s.examples(c.Losing)
	}
}

func (s *screen) examples(examples []execute.Example) {
	const longest = 200
	var rows [][]span
	for _, e := range examples {
		rows = append(rows, []span{{plain, shortened(e.Before, longest)}, {cyan, labelled("→ ", shortened(e.After, longest))}})
	}
	s.table(6, rows)
}

func (s *screen) extent(r *drive.Rehearsal) {
	read := "Read all " + amount.Count(r.Rows, "row") + "."
	if !r.Whole {
		read = "Read a sample of " + amount.Count(r.Rows, "row") + "; --all reads every row."
	}
	s.line("  ", read)
	var parts []string
	if r.TotalRows > 0 {
		parts = append(parts, amount.Count(r.TotalRows, "row"))
	}
	if r.TotalFiles > 0 && r.TotalBytes > 0 {
		parts = append(parts, amount.Count(r.TotalFiles, "file"), amount.Bytes(r.TotalBytes))
	}
	if estimate := time.Duration(r.Seconds * float64(time.Second)); estimate >= time.Second {
		parts = append(parts, "about "+estimate.Round(time.Second).String()+" on this machine")
	} else if estimate > 0 {
		parts = append(parts, "under a second on this machine")
	}
	if len(parts) > 0 {
		s.line("  The whole backfill: ", joined(", ", parts...), ".")
	}
	if !(&drive.Rehearsal{Conversions: r.Conversions}).Passes() { // a refusal has its own remedy
		s.prose(2, span{}, red, "The backfill would stop. Correct those rows, say in `using` what they become, or give the intent an accept_loss for what is only lost.")
	}
}
