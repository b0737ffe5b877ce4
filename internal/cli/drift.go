package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lakeplan/internal/amount"
	"lakeplan/internal/drift"
	"lakeplan/internal/drift/page"
	"lakeplan/internal/drift/survey"
	"lakeplan/internal/input"
	"lakeplan/internal/known"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/report"
)

func driftCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "drift [TABLE... | PATTERN...]",
		Short: "Report which tables are not what git says",
		Long: `Compare every table of the config, and of its warehouses, with its desired schema and its contract's
SLA. Each is in-sync, drifted, migrating, missing, unmanaged or error. No table is written to.

Exit codes: 0 nothing is wrong, or a migration is on schedule; 1 something could not be read, written
or posted; 2 drift, a missing table, a broken SLA or a migration that is behind.`,
		Example: `  lakeplan drift
  lakeplan drift --since drift.json --out drift.json --out drift.html --webhook env:SLACK_WEBHOOK
  lakeplan drift 'catalog:prod/shop.*'
  lakeplan drift -c none --warehouse 'lake/*.db' --format json`,
	}
	opts := projectFlags(cmd)
	opts.Now = time.Now().UTC().Truncate(time.Second)
	now := cmd.Flag("now")
	now.Usage, now.Value = "the time of the report, as a day or as 2027-03-01T07:00:00Z (default: now)", text{"TIME", func(value string) (err error) {
		opts.Now, err = parseMoment(value)
		return err
	}}
	format := formatFlag(cmd, "text", "json", "markdown", "junit", "html")
	outs := outFlag(cmd, format.words...)
	var since string
	var warehouses, webhooks []string
	flags := cmd.Flags()
	flags.Var(single("SOURCE", &opts.From), "from", "one table, which need not be in the config")
	flags.Var(single("SOURCE", &opts.To), "to", "that table's desired schema")
	flags.Var(repeated("PATTERN", &warehouses), "warehouse", "also cover the tables in these folders or namespaces; may be repeated")
	flags.Var(single("FILE", &since), "since", "an earlier JSON report, to tell new from continuing and resolved")
	flags.Var(repeated("URL", &webhooks), "webhook", "post each owner's notice to this Slack-compatible URL, or to the one in env:NAME")
	onlyNew := flags.Bool("only-new", false, "exit with 2 only for what the report of --since does not have")

	// A mistyped --webhook=URL is repeated in the error.
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return errors.New(webAddress.ReplaceAllString(flagError(cmd, err).Error(), "URL"))
	})
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if opts.Names = names; slices.ContainsFunc(names, webAddress.MatchString) {
			return errors.New("a URL is not the name of a table; give a webhook after --webhook")
		}
		if *onlyNew && since == "" {
			return errors.New("--only-new needs the earlier report; name it with --since")
		}
		hook, err := webhook(webhooks)
		if err != nil {
			return fmt.Errorf("--webhook: %w", err)
		}
		previous, err := readPrevious(since, opts.Env, opts.Now, *outs)
		if err != nil {
			return fmt.Errorf("--since: %w", err)
		}
		progress := newProgress(cmd.ErrOrStderr())
		r, err := drift.Run(cmd.Context(), drift.Options{Options: *opts, Warehouses: warehouses, Previous: previous, Progress: progress.step})
		if progress.clear(); err != nil {
			return err
		}
		if err := outsideTables(*outs, r); err != nil {
			return err
		}
		// Posts come first, so that the saved report knows what was not delivered. Neither fault stops the rest.
		err = errors.Join(postNotices(cmd.Context(), cmd.ErrOrStderr(), hook, r),
			outs.save(func(w io.Writer, format string) error { return writeDrift(w, r, format, report.Style{}) }),
			writeDrift(cmd.OutOrStdout(), r, format.chosen, style(cmd)))
		switch {
		case err != nil:
			return err
		case r.Unread():
			return unreadError(r)
		case r.Fails(*onlyNew):
			return exitDiffers
		}
		return nil
	}
	return cmd
}

// parseMoment reads a time, which is in UTC unless it says otherwise, or a day as its start.
func parseMoment(value string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.Parse(layout, strings.Replace(strings.TrimSpace(value), " ", "T", 1)); err == nil && t.Year() > 1 {
			return t.UTC(), nil
		}
	}
	return input.ParseDate(value)
}

// readPrevious allows for the first day, on which the file that this run writes is not there yet.
func readPrevious(since, env string, now time.Time, outs outputs) (*survey.Previous, error) {
	if since == "" {
		return nil, nil
	}
	rewritten := false
	for _, out := range outs {
		a, _ := filepath.Abs(out.file)
		b, _ := filepath.Abs(since)
		if rewritten = rewritten || a == b; a == b && out.format != "json" {
			return nil, fmt.Errorf("--out would write %s as %s, which the next run cannot read; end the name with .json", since, out.format)
		}
	}
	previous, err := survey.ReadPrevious(since, env, now)
	if errors.Is(err, fs.ErrNotExist) && rewritten {
		return nil, nil
	}
	if _, notDay := input.ParseDate(since); errors.Is(err, fs.ErrNotExist) && notDay == nil {
		return nil, fmt.Errorf("%s is a day, and a report is needed; name the file that --out drift.json wrote on that day", since)
	}
	return previous, err
}

// outsideTables refuses a file among plain data files, where engines would take it for data.
func outsideTables(outs outputs, r *survey.Report) error {
	for _, out := range outs {
		dir, _ := filepath.Abs(filepath.Dir(out.file))
		var above []fs.FileInfo
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if info, err := os.Stat(dir); err == nil {
				above = append(above, info)
			}
		}
		for _, t := range r.Tables {
			if !known.FormatNamed(t.Format).Plain {
				continue
			}
			if folder, err := os.Stat(lakepath.AsPath(t.Location)); err == nil && slices.ContainsFunc(above, func(info fs.FileInfo) bool { return os.SameFile(info, folder) }) {
				return fmt.Errorf("--out: %s is inside the table %s, where engines would take the file for data; choose another folder", out.file, t.Name)
			}
		}
	}
	return nil
}

func writeDrift(w io.Writer, r *survey.Report, format string, style report.Style) error {
	switch format {
	case "json":
		return report.DriftJSON(w, r)
	case "markdown":
		return report.DriftMarkdown(w, r)
	case "junit":
		return report.DriftJUnit(w, r)
	case "html":
		return page.Write(w, r)
	}
	return report.DriftText(w, r, style)
}

// unreadError puts the first fault on stderr, where cron and CI look.
func unreadError(r *survey.Report) error {
	s := r.Summary
	if s.Statuses[survey.Error]+s.Unsearched == 0 {
		return errors.New(r.Errors[0])
	}
	return someUnread(s.Statuses[survey.Error], s.Tables, s.Unsearched, r.Tables[0].Name, r.Tables[0].Error)
}

// someUnread words the fault of a command that has gone on past tables which it could not read, and
// past locations in which it could not look for any.
func someUnread(unread, tables, unsearched int, first, why string) error {
	var faults []string
	if unread > 0 {
		faults = append(faults, fmt.Sprintf("%d of %d tables could not be read", unread, tables))
	}
	if unsearched > 0 {
		faults = append(faults, amount.Count(unsearched, "location")+" could not be searched")
	}
	return fmt.Errorf("%s; the first is %s: %s", strings.Join(faults, ", and "), first, strings.TrimPrefix(why, first+": "))
}
