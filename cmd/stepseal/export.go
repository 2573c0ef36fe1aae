package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/session/api"
)

func exportCommand(a *app) *cobra.Command {
	var format string
	cmd := newCommand("export", "Print the handoff, a feature_list.json or the whole contract")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		switch format {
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
		return fault.New(fault.Usage, "%q is not a format", format).Try("give --format handoff, feature-list or json")
	}
	cmd.Example = "  stepseal export --format feature-list > feature_list.json"
	cmd.Flags().StringVar(&format, "format", "handoff", "handoff, feature-list or json")
	return cmd
}
