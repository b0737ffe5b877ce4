package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lakeplan/internal/input"
	"lakeplan/internal/known"
	"lakeplan/internal/project"
	"lakeplan/internal/report"
	"lakeplan/lakeschema/connect"
)

const colorFlag = "color"

var engineUsage = either(known.EngineNames()) + " (default: spark, newest tested)"

func today() time.Time { return time.Now().UTC().Truncate(24 * time.Hour) }

// text is a flag that may not be empty, as it would be from a shell variable that is not set.
type text struct {
	placeholder string
	set         func(string) error
}

func (t text) String() string { return "" }
func (t text) Type() string   { return t.placeholder }

func (t text) Set(value string) error {
	if strings.TrimSpace(value) == "" {
		return errors.New("the value is empty; give one, or leave the flag out")
	}
	return t.set(value)
}

// givenTwice refuses a second value, since the loser of the two would be dropped in silence.
func givenTwice(first, second string) error {
	return fmt.Errorf("given twice, as %q and %q; give one", first, second)
}

func single(placeholder string, to *string) text {
	return text{placeholder, func(value string) error {
		if *to != "" && *to != value {
			return givenTwice(*to, value)
		}
		*to = value
		return nil
	}}
}

func repeated(placeholder string, to *[]string) text {
	return text{placeholder, func(value string) error {
		*to = append(*to, value)
		return nil
	}}
}

// projectFlags adds the flags that every command on tables shares.
func projectFlags(cmd *cobra.Command) *project.Options {
	opts := &project.Options{Now: today(), Connect: connect.All}
	flags := cmd.Flags()
	flags.VarP(single("FILE", &opts.Config), "config", "c", "the project's config, or none (default: the nearest lakeplan.yaml)")
	flags.Var(single("NAME", &opts.Env), "env", "one of the config's environments")
	flags.Var(single("NAME", &opts.Table), "table", "the table's name in SQL")
	choiceFlag(cmd, "table-format", "FORMAT", "for a schema file that does not say", known.FormatNames()...).to = &opts.TableFormat
	flags.Var(single("FILE", &opts.Declared), "declared", "the CREATE TABLE that a metastore holds for plain files")
	flags.Var(single("NAME[@VERSION]", &opts.Engine), "engine", engineUsage)
	flags.Var(repeated("FILE", &opts.Intents), "intents", "a file of intents; may be repeated")
	flags.Var(repeated("PATH", &opts.Lineage), "lineage", "a file or folder that shows who uses the table; may be repeated")
	flags.Var(text{"YYYY-MM-DD", func(value string) (err error) {
		opts.Now, err = input.ParseDate(value)
		return err
	}}, "now", "the day on which gates are judged (default: today, in UTC)")
	for _, name := range []string{"config", "env", "table", "table-format", "declared", "engine", "intents", "lineage", "now"} {
		flags.Lookup(name).Annotations = map[string][]string{sharedFlag: {}}
	}
	completeProject(cmd, opts)
	return opts
}

// hideFlags keeps shared flags that mean nothing to a command out of its help. It still takes them, so
// that a script can give all commands the same.
func hideFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flag(name).Hidden = true
	}
}

func detailedFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("detailed-exitcode", false, "exit with 2 if there is anything to do")
}

// outcome returns the exit code of a diff or a plan.
func outcome[T interface {
	Refused() bool
	Differs() bool
}](results []T, detailed bool) error {
	switch {
	case slices.ContainsFunc(results, T.Refused):
		return exitRefused
	case detailed && slices.ContainsFunc(results, T.Differs):
		return exitDiffers
	}
	return nil
}

// style decides on colour, as no-color.org has it: a flag wins over the environment.
func style(cmd *cobra.Command) report.Style {
	terminal := redraws(cmd.OutOrStdout())
	if when := cmd.Flag(colorFlag).Value.String(); when != "auto" {
		return report.Style{Color: when == "always"}
	}
	return report.Style{Color: terminal && os.Getenv("NO_COLOR") == ""}
}
