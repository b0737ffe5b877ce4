// Package cli is the lakeplan command line: flags, help, exit codes and the choice of report. Each
// command has one file, and one line in commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"lakeplan/internal/report"
)

// commands are in the order in which the help lists them.
func commands() []*cobra.Command {
	return []*cobra.Command{
		demoCommand(),
		initCommand(),
		inspectCommand(),
		diffCommand(),
		planCommand(),
		impactCommand(),
		checkCommand(),
		driftCommand(),
		historyCommand(),
		statusCommand(),
		rehearseCommand(),
		applyCommand(),
		rollbackCommand(),
		rulesCommand(),
		completionCommand(),
		versionCommand(),
	}
}

// An exitCode ends a command that has printed its result, with no further message.
type exitCode int

const (
	exitError   exitCode = 1
	exitDiffers exitCode = 2
	exitRefused exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Main runs the process's command line and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(append([]string{}, args...)) // nil would mean the process's own
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	fmt.Fprintln(stderr, "lakeplan:", report.ErrorText(withNearPath(ctx, err, args)))
	return int(exitError)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "lakeplan COMMAND",
		Short: "Plan schema migrations for lakehouse tables",
		Long: `lakeplan compares a table with its desired schema, says which changes are safe and which are
dangerous at any depth, and writes a phased plan. Lineage decides when a dangerous phase may run.

Exit codes: 0 done, 1 error, 2 differences (drift, or --detailed-exitcode), 3 a refusal, a failed
check, or a run that a gate has stopped.`,
		Example: `  lakeplan demo tryout
  lakeplan init warehouse
  lakeplan plan --out plans
  lakeplan plan --from warehouse/shop/orders --to schemas/orders.sql`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          unknownCommand,
		RunE:          func(root *cobra.Command, _ []string) error { return root.Help() },
	}
	root.SetVersionTemplate("lakeplan {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)
	root.PersistentFlags().Var(newChoice("auto", "always", "never"), colorFlag, "colour the output; auto does on a terminal, unless NO_COLOR is set")
	all := commands()
	root.AddCommand(all...)
	root.SetHelpCommand(helpCommand())
	root.SetUsageFunc(func(cmd *cobra.Command) error { return writeUsage(cmd, all) })
	completeFlags(root)
	for _, cmd := range all {
		completeFlags(cmd)
	}
	return root
}
