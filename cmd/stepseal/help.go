package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// helpWidth is the width of the narrowest terminal that help is written for.
const helpWidth = 80

const setUpSection = "Set up (none of this is required)"

// firstCommands are the five commands that a new user needs.
const firstCommands = `  stepseal demo           Take a two-minute tour, with no agent or account
  stepseal claude         Start your agent, and work as usual; Ctrl+\ ? for keys
  stepseal switch codex   Hand the task to another agent, with what you decided
  stepseal adopt          Take over a session that began without stepseal
  stepseal status         Show each task, its agent and what waits for you`

const introduction = `stepseal runs a coding agent, checks its work, and hands it to another agent.

Start here:
` + firstCommands + `

A harness is an agent's CLI: claude, codex, opencode, pi, gemini, kilo, copilot
or qwen. With no arguments, stepseal returns to the one that is running, or else
offers a menu.`

func init() {
	cobra.EnableCommandSorting = false // Commands are added in the order in which a user needs them.
}

// printHelp prints a command's help. Unlike cobra's own, it fits flags to helpWidth, and
// does not list again the commands that the introduction has.
func printHelp(cmd *cobra.Command, _ []string) {
	out := cmd.OutOrStdout()
	fmt.Fprintln(out, strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short+".")))
	if !cmd.HasParent() {
		for _, group := range cmd.Groups() {
			printSection(out, group.Title, listCommands(cmd, group.ID))
		}
	}

	usage := textIf(!onlyHoldsCommands(cmd), "  "+cmd.UseLine()+"\n") + textIf(cmd.HasSubCommands(), "  "+cmd.CommandPath()+" COMMAND")
	printSection(out, "Usage:", usage)
	printSection(out, "Examples:", cmd.Example)
	if cmd.HasParent() {
		printSection(out, "Commands:", listCommands(cmd, ""))
	}
	printSection(out, "Flags:", cmd.LocalFlags().FlagUsagesWrapped(helpWidth))
	printSection(out, "Flags of every command:", cmd.InheritedFlags().FlagUsagesWrapped(helpWidth))
	if cmd.HasSubCommands() {
		fmt.Fprintf(out, "\nRun \"%s COMMAND --help\" for more about a command.\n", cmd.CommandPath())
	}
}

// onlyHoldsCommands is true of `task`, and false of `run`, which also does a job and has flags for it.
func onlyHoldsCommands(cmd *cobra.Command) bool {
	hasOwnFlags := false
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) { hasOwnFlags = hasOwnFlags || flag.Name != "help" })
	return cmd.HasSubCommands() && !hasOwnFlags
}

func printSection(out io.Writer, title, body string) {
	if body != "" {
		fmt.Fprintf(out, "\n%s\n%s\n", title, strings.TrimRight(body, "\n"))
	}
}

// listCommands returns a line for each subcommand in a group.
func listCommands(parent *cobra.Command, group string) string {
	var list strings.Builder
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() && cmd.GroupID == group {
			fmt.Fprintf(&list, "  %-12s %s\n", cmd.Name(), cmd.Short)
		}
	}
	return list.String()
}
