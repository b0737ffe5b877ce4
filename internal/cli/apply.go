package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"lakeplan/internal/execute/drive"
	"lakeplan/internal/report"
	"lakeplan/lakeschema"
)

func applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply [plan.json | TABLE...]",
		Short: "Carry the plan out, up to the agreed stage",
		Long: `Show what will be done to each table, ask, and run every open phase up to the stage that its intents
agree to. Before each phase the table, the intents and the lineage are read again, and the phase's
guard is checked on the rows. A swap and the drop after it never share a run.

With a saved plan, nothing is done that the plan lacks, and a table that has changed in any other way
is refused. Ctrl-C stops cleanly; the same command resumes.

Exit codes: 0 at the agreed stage, 1 an error or an interruption, 3 refused, or stopped short by a gate
or by the rows.`,
		Example: `  lakeplan apply
  lakeplan apply plans/plan.json --yes
  lakeplan apply shop.orders --phase backfill --executor trino
  lakeplan apply --from warehouse/shop/orders --to schemas/orders.sql --intents intents.yaml --dry-run`,
	}
	w, run := workspaceFlags(cmd), runFlags(cmd)
	only := phaseFlag(cmd, "run only this phase", lakeschema.Phases()...)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer w.close()
		tables, saved, err := tablesToApply(cmd.Context(), w, args)
		if err != nil {
			return err
		}
		for i, t := range tables {
			a, err := drive.NewApply(cmd.Context(), t.Table, lakeschema.Phase(only.chosen), saved[i])
			if err != nil {
				return err
			}
			if day := w.opts.Now; day.After(today()) && len(a.Phases) > 0 {
				a.Phases[0].Notes = append(a.Phases[0].Notes,
					fmt.Sprintf("Gates are judged on %s, which is after today: a cooldown that has not ended may count as over.", day.Format(time.DateOnly)))
			}
			if a.Outcome != drive.Planned { // an agenda has the findings
				a.Notes = append(a.Notes, t.idleIntents()...)
			}
			run.add(&a.Result, a.Run)
		}
		return run.carryOut(cmd)
	}
	return cmd
}

// tablesToApply returns the tables, and for each its saved plan or nil.
func tablesToApply(ctx context.Context, w *workspace, args []string) (tables []worked, saved []*drive.Saved, err error) {
	if !slices.ContainsFunc(args, func(arg string) bool { return savedPlanAt(arg) != "" }) {
		w.opts.Names = args
		tables, err = w.tables(ctx, *w.opts)
		return tables, make([]*drive.Saved, len(tables)), err
	}
	if len(args) > 1 {
		return nil, nil, errors.New("a saved plan names its own tables; give one plan, or only tables")
	}
	plans, err := report.ReadPlans(savedPlanAt(args[0]))
	if err != nil {
		return nil, nil, err
	}
	if o := w.opts; len(plans) > 1 && o.Table+o.From+o.To != "" {
		return nil, nil, fmt.Errorf("%s has %d tables; for one of them, give the plan.json in its own folder", args[0], len(plans))
	}
	for _, plan := range plans {
		found, err := w.tables(ctx, withSaved(*w.opts, plan))
		if err != nil {
			return nil, nil, err
		}
		if name := found[0].Plan.Table().Name; len(found) > 1 || name != plan.Table {
			return nil, nil, fmt.Errorf("%s is a plan for %s, and its inputs now mean %s; plan again", plan.File, plan.Table, name)
		}
		tables, saved = append(tables, found[0]), append(saved, &plan.Saved)
	}
	return tables, saved, nil
}

func phaseFlag(cmd *cobra.Command, usage string, phases ...lakeschema.Phase) *choice {
	names := make([]string, len(phases))
	for i, phase := range phases {
		names[i] = string(phase)
	}
	return choiceFlag(cmd, "phase", "PHASE", usage, names...)
}

// runs is what apply and rollback share: show, ask, run, report.
type runs struct {
	format      *choice
	yes, dryRun *bool
	undo        bool
	results     []*drive.Result
	starts      []func(context.Context, drive.Observer) error
}

func runFlags(cmd *cobra.Command) *runs {
	return &runs{
		format: formatFlag(cmd, "text", "json"),
		yes:    cmd.Flags().BoolP("yes", "y", false, "do not ask; needed where there is no terminal"),
		dryRun: cmd.Flags().Bool("dry-run", false, "show what would be done, and do nothing"),
	}
}

func (r *runs) add(result *drive.Result, start func(context.Context, drive.Observer) error) {
	r.results, r.starts = append(r.results, result), append(r.starts, start)
}

func (r *runs) carryOut(cmd *cobra.Command) error {
	// JSON has standard output to itself.
	talk := cmd.OutOrStdout()
	if r.format.chosen == "json" {
		talk = cmd.ErrOrStderr()
	}
	watch := newWatcher(cmd, talk)
	if err := report.AgendaText(talk, r.results, r.undo, watch.style); err != nil {
		return err
	}
	var failure error
	if !*r.dryRun {
		if !*r.yes && slices.ContainsFunc(r.results, (*drive.Result).Writes) {
			if err := confirm(cmd); err != nil {
				return err
			}
		}
		for i := 0; i < len(r.starts) && failure == nil; i++ {
			if r.results[i].Outcome == drive.Planned && len(r.starts) > 1 {
				fmt.Fprintln(talk, report.Printable(r.results[i].Table))
			}
			failure = r.starts[i](cmd.Context(), watch)
		}
	}
	var err error
	if r.format.chosen == "json" {
		err = report.RunJSON(cmd.OutOrStdout(), r.results)
	} else {
		err = report.OutcomeText(talk, r.results, r.undo, watch.style)
	}
	switch {
	case failure != nil:
		return failure
	case err == nil && slices.ContainsFunc(r.results, func(r *drive.Result) bool { return r.Outcome == drive.Stopped || r.Outcome == drive.Refused }):
		return exitRefused
	}
	return err
}

func confirm(cmd *cobra.Command) error {
	if !isTerminal(cmd.InOrStdin()) || !isTerminal(cmd.ErrOrStderr()) {
		return errors.New("there is no terminal to ask on, and nothing was written; add --yes to go ahead")
	}
	return ask(cmd.Context(), cmd.InOrStdin(), cmd.ErrOrStderr())
}

func ask(ctx context.Context, in io.Reader, out io.Writer) error {
	fmt.Fprint(out, "Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // the end of the input is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(out)
		return ctx.Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("cancelled; nothing was written")
		}
		return nil
	}
}
