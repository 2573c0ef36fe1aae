package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/session/api"
)

func exportCommand(a *app) *cobra.Command {
	var (
		format      string
		withPrompts bool
	)
	cmd := newCommand("export", "Print the task as a handoff note, or in another format")
	cmd.Long = cmd.Short + `.

The other formats are a feature_list.json, the description of a pull request,
and the whole contract as JSON.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		if withPrompts && format != "pr" {
			return fault.New(fault.Usage, "--prompts goes only with --format pr").Try("`stepseal prompt list` prints them")
		}
		switch format {
		case "pr":
			return exportPullRequest(ctx, a, withPrompts)
		case "handoff":
			text, err := call(ctx, a, api.TaskDocument, api.None{})
			if err != nil {
				return err
			}
			return a.print(exportResult{text}, func(p *page) { p.block("", text) })
		case "feature-list", "json":
			task, err := call(ctx, a, api.TaskShow, api.None{})
			if err != nil {
				return err
			}
			if format == "json" {
				return a.printJSON(task)
			}
			_, err = io.WriteString(a.stdout, plan.FeatureList(&task))
			return err
		}
		return fault.New(fault.Usage, "%q is not a format", format).Try("give --format handoff, feature-list, pr or json")
	}
	cmd.Example = "  stepseal export --format feature-list > feature_list.json"
	cmd.Flags().StringVar(&format, "format", "handoff", "handoff, feature-list, pr or json")
	cmd.Flags().BoolVar(&withPrompts, "prompts", false, "add your prompts to the description of a pull request")
	return cmd
}
