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

	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print one JSON value")
	flags.StringVar(&a.workspace, "workspace", "", "a `folder` in the repository (default: the working directory)")
	flags.Var(&a.options.Task, "task", "the task (default: the worktree's current one)")

	addSection := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	addSection("Work with an agent",
		openCommand(a), demoCommand(a), switchCommand(a), adoptCommand(a), sessionCommand(a), worktreeCommand(a), statusCommand(a))
	addSection("Plan and verify",
		taskCommand(a), stepCommand(a), offerCommand(a), requirementCommand(a), noteCommand(a), opinionCommand(a),
		inboxCommand(a), approveCommand(a), rejectCommand(a))
	addSection("Look over the changes",
		diffCommand(a), turnCommand(a), commentCommand(a))
	addSection("Work unattended",
		runCommand(a), routeCommand(a), trialCommand(a))
	addSection("Bring and carry",
		importCommand(a), exportCommand(a), lessonCommand(a), pushCommand(a), pullCommand(a))
	addSection("Look back",
		recallCommand(a), promptCommand(a), usageCommand(a), driftCommand(a), logCommand(a), evidenceCommand(a), checkpointCommand(a), ticketCommand(a))
	addSection("Set up",
		doctorCommand(a), connectCommand(a), disconnectCommand(a), initCommand(a), trustCommand(a),
		hostCommand(a), mcpCommand(a), hookCommand(a))
	addSection("Look after the state",
		fsckCommand(a), backupCommand(a), recoverCommand(a), gcCommand(a), forgetCommand(a), purgeCommand(a))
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
