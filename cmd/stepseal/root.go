package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
)

func rootCommand(a *app) *cobra.Command {
	var showVersion bool
	root := &cobra.Command{
		Use:   "stepseal [HARNESS [ARGS...]]",
		Short: "Run a coding agent, check its work, and hand that work to another agent",
		Long:  introduction,
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if showVersion {
				return printVersion(a)
			}
			return openHarness(a, cmd, args)
		},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.Flags().SetInterspersed(false) // Flags after a harness's name belong to the harness.
	root.Flags().BoolVarP(&showVersion, "version", "v", false, "print stepseal's version")
	root.SuggestionsMinimumDistance = 2
	root.SetFlagErrorFunc(usageError)
	root.SetHelpFunc(printHelp)

	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.StringVar(&a.workspace, "workspace", "", "act as if run in this `folder`")
	flags.Var(&a.options.Task, "task", "the task to act on (default: the worktree's current one)")

	// The introduction describes these, so they are in no section.
	root.AddCommand(demoCommand(a), switchCommand(a), adoptCommand(a), statusCommand(a))
	addSection := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	addSection("Plan the work, and get it verified",
		taskCommand(a), stepCommand(a), importCommand(a), offerCommand(a), requirementCommand(a), evidenceCommand(a))
	addSection("Answer the agent",
		inboxCommand(a), approveCommand(a), rejectCommand(a))
	addSection("Review and undo changes",
		diffCommand(a), driftCommand(a), commentCommand(a), opinionCommand(a), turnCommand(a), checkpointCommand(a))
	addSection("Choose what the next agent knows",
		recallCommand(a), promptCommand(a), noteCommand(a), lessonCommand(a), exportCommand(a))
	addSection("Run several agents, or other programs",
		worktreeCommand(a), sessionCommand(a), openCommand(a))
	addSection("Leave the work running",
		runCommand(a), routeCommand(a), trialCommand(a))
	addSection("See what happened",
		logCommand(a), usageCommand(a), ticketCommand(a))
	addSection("Move a task to another machine",
		pushCommand(a), pullCommand(a))
	addSection(setUpSection,
		doctorCommand(a), initCommand(a), trustCommand(a), connectCommand(a), disconnectCommand(a), mcpCommand(a), hookCommand(a))
	addSection("Look after stepseal's data",
		forgetCommand(a), backupCommand(a), recoverCommand(a), fsckCommand(a), gcCommand(a), hostCommand(a), purgeCommand(a))
	root.AddCommand(confineCommand(), demoAgentCommand(a))
	return root
}

func printVersion(a *app) error {
	return a.print(versionResult{buildVersion()}, func(p *page) { p.line("stepseal version %s", buildVersion()) })
}

// addBuiltins adds cobra's completion and help commands, and makes them refuse an unknown shell or topic.
// By default they print help and exit 0, and the user would save that help as the completion script.
func addBuiltins(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.Args = cobra.ArbitraryArgs
			cmd.RunE = runGroup
			cmd.Short = "Print a script that completes these commands in your shell"
			cmd.GroupID = setUpSection
		case "help":
			cmd.Args = checkHelpTopic
		}
	}
}

func checkHelpTopic(help *cobra.Command, args []string) error {
	topic, rest, _ := help.Root().Find(args)
	if len(rest) > 0 && topic.HasSubCommands() {
		return unknownCommand(topic, rest[0])
	}
	return nil
}

// exitStatus is the error of a command that has already printed its result, and only needs to exit with
// this code.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// execute runs a command line and returns the exit code.
func execute(ctx context.Context, a *app, args []string) int {
	root := rootCommand(a)
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	addBuiltins(root)
	return reportError(a, args, root.ExecuteContext(ctx))
}

// reportError prints a command's error, if there is one. It is the only place that turns errors into exit codes.
func reportError(a *app, args []string, err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}

	failure := fault.From(err)
	if errors.Is(err, context.Canceled) {
		failure = fault.New(fault.Failed, "interrupted").Try("`stepseal log` shows whether anything was changed")
	}
	if a.json || slices.Contains(args, "--json") { // A bad flag can stop the parser before it reaches --json.
		_ = a.printJSON(errorResult{failure}) // There is nowhere left to report a failed write.
		return failure.Code.ExitCode()
	}
	fmt.Fprintln(a.stderr, "stepseal:", redact.Plain(failure.Message))
	if failure.Hint != "" {
		fmt.Fprintln(a.stderr, "hint:", redact.Plain(failure.Hint))
	}
	return failure.Code.ExitCode()
}

// exitStatusOf returns the exit status that matches the kind of an error, or nil if err is nil.
func exitStatusOf(err error) error {
	if err == nil {
		return nil
	}
	return exitStatus(fault.From(err).Code.ExitCode())
}
