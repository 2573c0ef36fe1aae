package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
)

func (a *app) root() *cobra.Command {
	var showVersion bool
	root := &cobra.Command{
		Use:   "stepseal [HARNESS [ARGS...]]",
		Short: "Run a coding agent beside a task contract that only evidence can change",
		Long: `Run a coding agent beside a task contract that only evidence can change.

With no arguments, stepseal opens the workbench: it returns to the running
agent, or offers the harness menu. With a harness's name it starts that one.`,
		Example: `  stepseal demo           try it on a sample project
  stepseal claude         work as usual; Ctrl+\ s hands over to another agent
  stepseal task resume    print what the next agent will be told`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if showVersion {
				return a.printVersion()
			}
			return a.openHarness(cmd, args)
		},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.Flags().SetInterspersed(false) // What follows a harness's name is its own.
	root.Flags().BoolVarP(&showVersion, "version", "v", false, "print stepseal's version")
	root.SuggestionsMinimumDistance = 2
	root.SetFlagErrorFunc(usageError)

	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print one JSON value")
	flags.StringVar(&a.workspace, "workspace", "", "a `folder` in the repository (default: the working directory)")
	flags.Var(&a.options.Task, "task", "the task (default: the worktree's current one)")

	add := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	add("Work with an agent", a.openCommand(), a.demoCommand(), a.switchCommand(), a.adoptCommand(), a.sessionCommand(), a.statusCommand())
	add("Plan and verify", a.taskCommand(), a.stepCommand(), a.requirementCommand(), a.noteCommand(),
		a.inboxCommand(), a.approveCommand(), a.rejectCommand())
	add("Work unattended", a.runCommand(), a.routeCommand(), a.trialCommand())
	root.AddCommand(confineCommand())
	add("Bring and carry", a.importCommand(), a.exportCommand(), a.lessonCommand(), a.pushCommand(), a.pullCommand())
	add("Look back", a.driftCommand(), a.logCommand(), a.evidenceCommand(), a.checkpointCommand(), a.ticketCommand())
	add("Set up", a.doctorCommand(), a.connectCommand(), a.disconnectCommand(), a.initCommand(), a.trustCommand(), a.hostCommand(), a.relaying(a.mcpCommand()), a.hookCommand())
	add("Look after the state", a.fsckCommand(), a.backupCommand(), a.recoverCommand(), a.purgeCommand())
	return root
}

func (a *app) printVersion() error {
	return a.print(versionResult{buildVersion()}, func(p *page) { p.line("stepseal version %s", buildVersion()) })
}

// addBuiltins adds cobra's own commands. By themselves they answer an unknown
// shell or topic with help and exit 0: text that would be saved as the completions.
func addBuiltins(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.Args = cobra.ArbitraryArgs
			cmd.RunE = withoutVerb
		case "help":
			cmd.Args = knownTopic
		}
	}
}

func knownTopic(help *cobra.Command, args []string) error {
	if topic, rest, _ := help.Root().Find(args); len(rest) > 0 && topic.HasSubCommands() {
		return unknownCommand(topic, rest[0])
	}
	return nil
}

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// execute runs a command line. It is the one place where errors become exit codes.
func (a *app) execute(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	addBuiltins(root)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	e := fault.From(err)
	if errors.Is(err, context.Canceled) {
		e = fault.New(fault.Failed, "interrupted").Try("`stepseal log` shows whether anything was changed")
	}
	if a.json || slices.Contains(args, "--json") { // A bad flag stops the parser before it reaches --json.
		_ = a.printJSON(errorResult{e})
		return e.Code.Exit()
	}
	fmt.Fprintln(a.stderr, "stepseal:", redact.Plain(e.Message))
	if e.Hint != "" {
		fmt.Fprintln(a.stderr, "hint:", redact.Plain(e.Hint))
	}
	return e.Code.Exit()
}

func usageError(cmd *cobra.Command, err error) error {
	return fault.New(fault.Usage, "%v", err).Try("run `%s --help`", cmd.CommandPath())
}

// unknownCommand suggests what may have been meant.
func unknownCommand(cmd *cobra.Command, name string) error {
	err := fault.New(fault.Usage, "%q is not a command of `%s`", name, cmd.CommandPath())
	if near := cmd.SuggestionsFor(name); len(near) > 0 {
		return err.Try("did you mean `%s %s`?", cmd.CommandPath(), near[0])
	}
	return err.Try("run `%s --help`", cmd.CommandPath())
}

// group is a noun whose verbs are its subcommands.
func group(name, short string, verbs ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2, RunE: withoutVerb}
	cmd.AddCommand(verbs...)
	return cmd
}

// withoutVerb answers a group that was given none of its verbs.
func withoutVerb(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) > 0:
		return unknownCommand(cmd, args[0])
	case cmd.Flags().Changed("json"):
		return usageError(cmd, fmt.Errorf("`%s` needs a command", cmd.CommandPath()))
	}
	return cmd.Help()
}

// verb is a command whose usage line says how many arguments it takes: one for
// each word, optional in brackets, and any number more after "...".
func verb(use, short string, run func(ctx context.Context, args []string) error) *cobra.Command {
	words := strings.Fields(use)[1:]
	required, _, _ := strings.Cut(use, "[")
	least := len(strings.Fields(required)) - 1
	open := strings.Contains(use, "...")
	return &cobra.Command{
		Use: use, Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) < least:
				return usageError(cmd, fmt.Errorf("%s is missing", words[len(args)]))
			case len(args) > len(words) && !open:
				return usageError(cmd, fmt.Errorf("unexpected argument %q; text with spaces needs quotes", args[len(words)]))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args) },
	}
}
