package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stepseal/stepseal/handoff/fault"
)

// newCommand returns a command that checks its number of arguments against its usage line.
// Each word after the name is one argument. Words from the first "[" on are optional, and
// "..." allows any number more. The caller sets RunE.
func newCommand(use, short string) *cobra.Command {
	argNames := strings.Fields(use)[1:]
	required, _, _ := strings.Cut(use, "[")
	minArgs := len(strings.Fields(required)) - 1
	isVariadic := strings.Contains(use, "...")
	checkArgs := func(cmd *cobra.Command, args []string) error {
		if len(args) < minArgs {
			return usageError(cmd, fmt.Errorf("%s is missing", argNames[len(args)]))
		}
		if len(args) > len(argNames) && !isVariadic {
			return usageError(cmd, fmt.Errorf("unexpected argument %q; text with spaces needs quotes", args[len(argNames)]))
		}
		return nil
	}
	return &cobra.Command{Use: use, Short: short, Args: checkArgs}
}

// newGroup returns a command, such as `task`, that only holds subcommands.
func newGroup(name, short string, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2, RunE: runGroup}
	cmd.AddCommand(subcommands...)
	return cmd
}

// runGroup runs when a group is given none of its subcommands.
func runGroup(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return unknownCommand(cmd, args[0])
	case cmd.Flags().Changed("json"):
		return usageError(cmd, fmt.Errorf("`%s` needs a command", cmd.CommandPath()))
	}
	return cmd.Help()
}

// withWriteFlags adds --expect-version and --key, which every command that writes accepts.
func withWriteFlags(a *app, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Func("expect-version", "refuse unless the task is at this `version`", func(text string) error {
		version, err := strconv.ParseUint(text, 10, 63) // 63 bits always fit in an int64.
		if err != nil {
			return fmt.Errorf("%q is not a version", text)
		}
		a.options.ExpectVersion = new(int64(version))
		return nil
	})
	cmd.Flags().StringVar(&a.options.Key, "key", "", "a repeat with this `key` returns the first result and changes nothing")
	return cmd
}

// requireEditFlag refuses an edit command that has no flag saying what to change.
func requireEditFlag(cmd *cobra.Command) error {
	generalFlags := []string{"json", "workspace", "task", "key", "expect-version"}
	hasEdit := false
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(generalFlags, f.Name) {
			hasEdit = true
		}
	})
	if !hasEdit {
		return fault.New(fault.Usage, "there is nothing to change").Try("`%s --help` lists what can be", cmd.CommandPath())
	}
	return nil
}

// ifChanged returns a pointer to value if the flag was on the command line, and nil if it was not.
func ifChanged[T any](flags *pflag.FlagSet, name string, value T) *T {
	if flags.Changed(name) {
		return &value
	}
	return nil
}

// addPositiveFlag adds a flag for a limit. It refuses zero, which the host would take to mean that no limit was given.
func addPositiveFlag[T ~int | ~int64 | ~float64](flags *pflag.FlagSet, into *T, parse func(string) (T, error), name, usage string) {
	flags.Func(name, usage, func(text string) error {
		value, err := parse(text)
		isFinite := !math.IsNaN(float64(value)) && !math.IsInf(float64(value), 0)
		if err != nil || value <= 0 || !isFinite {
			return fmt.Errorf("%q is not an amount above zero", text)
		}
		*into = value
		return nil
	})
}

func usageError(cmd *cobra.Command, err error) error {
	return fault.New(fault.Usage, "%v", err).Try("run `%s --help`", cmd.CommandPath())
}

// unknownCommand returns an error that suggests the closest subcommand, if there is one.
func unknownCommand(cmd *cobra.Command, name string) error {
	err := fault.New(fault.Usage, "%q is not a command of `%s`", name, cmd.CommandPath())
	if near := cmd.SuggestionsFor(name); len(near) > 0 {
		return err.Try("did you mean `%s %s`?", cmd.CommandPath(), near[0])
	}
	return err.Try("run `%s --help`", cmd.CommandPath())
}
