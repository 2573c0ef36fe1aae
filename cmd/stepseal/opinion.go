package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func opinionCommand(a *app) *cobra.Command {
	var reviewer string
	cmd := newGroup("review", "Have another agent review the task's work",
		opinionShowCommand(a), opinionSendCommand(a))
	cmd.Long = cmd.Short + `.

The reviewer can read your files, but cannot change them.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return unknownCommand(cmd, args[0])
		}
		return callAndPrint(cmd.Context(), a, api.OpinionAsk, contract.Route(reviewer), writeOpinion)
	}
	cmd.Example = `  stepseal review --harness codex
  stepseal review send 1 3    pass two of its findings to the running agent`
	cmd.Flags().StringVar(&reviewer, "harness", "", "the reviewer, as `HARNESS[:MODEL]` (default: the policy's auditor, or one that did not do the work)")
	return withWriteFlags(a, cmd)
}

func opinionShowCommand(a *app) *cobra.Command {
	cmd := newCommand("show", "Show the latest second opinion again")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return callAndPrint(cmd.Context(), a, api.OpinionShow, api.None{}, writeOpinion)
	}
	return cmd
}

func opinionSendCommand(a *app) *cobra.Command {
	var params api.SendFindingsParams
	cmd := newCommand("send [FINDING...]", "Send the reviewer's findings to the running agent")
	cmd.Long = cmd.Short + `.

The agent must be waiting at an empty prompt.`
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(args, " "), ",", " ")) {
			number, err := strconv.Atoi(word)
			if err != nil {
				return usageError(cmd, fmt.Errorf("%q is not the number of a finding", word))
			}
			params.Numbers = append(params.Numbers, number)
		}
		if len(params.Numbers) == 0 && !params.All {
			return fault.New(fault.Usage, "no finding was chosen").Try("give their numbers, or --all")
		}
		return callAndPrint(cmd.Context(), a, api.OpinionSend, params, func(p *page, _ view.Opinion) { p.line("Sent.") })
	}
	cmd.Flags().BoolVar(&params.All, "all", false, "send every finding that has not been sent")
	return withWriteFlags(a, cmd)
}

func writeOpinion(p *page, opinion view.Opinion) {
	const textWidth = 74
	p.line("%s.%s", opinion.Headline(), textIf(opinion.Stale, " The files have changed since."))
	p.block("", ansi.Wordwrap(opinion.Summary, textWidth, ""))
	hasUnsent := false
	for _, finding := range opinion.Findings {
		labels := strings.Join(withoutEmpty([]string{finding.Severity, textIf(finding.Sent, "sent")}), ", ")
		text := ansi.Wordwrap(textIf(labels != "", "["+labels+"] ")+view.FindingText(finding), textWidth, "")
		first, rest, _ := strings.Cut(text, "\n")
		p.line("")
		p.line("%2d  %s", finding.Number, first)
		p.block("    ", rest)
		hasUnsent = hasUnsent || !finding.Sent
	}
	if hasUnsent {
		p.line("")
		p.line("These are claims. `stepseal review send N...` passes on those that you choose.")
	}
}
