package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"lakeplan/internal/input"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

func commandNames(root *cobra.Command) (names []string) {
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			names = append(names, cmd.Name())
		}
	}
	return names
}

// unknownCommand is the error for arguments that no command has taken.
func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return fmt.Errorf("unknown command %q; %s", args[0], input.Choices(args[0], commandNames(root)))
}

// withNearPath adds the near miss to an error about a path that is not there. It does so only for one
// that was typed: a file must not get to learn the names in folders of its choice.
func withNearPath(ctx context.Context, err error, args []string) error {
	bad, isInput := errors.AsType[*lakeschema.InputError](err)
	if !isInput || bad.Remedy == "" {
		return err
	}
	path := filepath.Clean(bad.Pos.File)
	problem, endsWithRemedy := strings.CutSuffix(err.Error(), bad.Remedy)
	typed := slices.ContainsFunc(args, func(arg string) bool {
		_, value, _ := strings.Cut(arg, "=")
		return filepath.Clean(arg) == path || filepath.Clean(value) == path
	})
	if !typed || !endsWithRemedy {
		return err
	}
	if near := project.NearPath(ctx, store.Local{}, path); near != "" && near != path {
		return fmt.Errorf("%sdid you mean %q?", problem, filepath.ToSlash(near))
	}
	return err
}

// flagError adds the near miss to an unknown flag. A mistyped command is reported first, since its
// flags are unknown only for that reason.
func flagError(cmd *cobra.Command, err error) error {
	if !cmd.HasParent() {
		if err := cmd.ValidateArgs(cmd.Flags().Args()); err != nil {
			return err
		}
	}
	var invalid *pflag.InvalidValueError
	if errors.As(err, &invalid) {
		return fmt.Errorf("--%s: %w", invalid.GetFlag().Name, invalid.Unwrap())
	}
	var unknown *pflag.NotExistError
	if errors.As(err, &unknown) {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		typed := unknown.GetSpecifiedName()
		if letters := unknown.GetSpecifiedShortnames(); letters != "" {
			typed = letters
		}
		if near := input.Suggest(typed, names); near != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, near)
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// arguments demands exactly the arguments named. Those in brackets may be left out.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q; usage: %s", args[len(names)], cmd.UseLine())
		case len(args) < len(names) && !strings.HasPrefix(names[len(args)], "["):
			return fmt.Errorf("%s is missing; usage: %s", names[len(args)], cmd.UseLine())
		}
		for i, arg := range args {
			if arg == "" {
				return fmt.Errorf("%s is empty; usage: %s", strings.Trim(names[i], "[]"), cmd.UseLine())
			}
		}
		return nil
	}
}
