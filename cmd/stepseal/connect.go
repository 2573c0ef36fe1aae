package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/connect"
)

func connectCommand(a *app) *cobra.Command {
	cmd := connectActionCommand(a, connectAction{verb: "connect", sign: "+", plan: connect.Setup.Connect},
		"Set up an agent that you start without stepseal")
	cmd.Long = cmd.Short + `.

It adds stepseal's MCP server, and hooks where there are any, to the harness's
settings for your user, and first shows what it will write. A harness that runs
in the workbench does not need it.

HARNESS is one of ` + strings.Join(connect.Harnesses, ", ") + "."
	cmd.Example = "  stepseal connect zed\n  stepseal connect claude --dry-run"
	return cmd
}

func disconnectCommand(a *app) *cobra.Command {
	return connectActionCommand(a, connectAction{verb: "disconnect", sign: "-", plan: connect.Setup.Disconnect},
		"Remove what `stepseal connect` wrote, and nothing else")
}

// connectAction is one run of connect or disconnect.
type connectAction struct {
	verb string // "connect" or "disconnect"
	sign string // printed before each line that is added or removed
	plan func(connect.Setup) (connect.Plan, error)

	yes    bool
	dryRun bool
}

func connectActionCommand(a *app, action connectAction, short string) *cobra.Command {
	cmd := newCommand(action.verb+" HARNESS", short)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return action.run(cmd.Context(), a, args[0]) }
	cmd.ValidArgs = connect.Harnesses
	cmd.Flags().BoolVarP(&action.yes, "yes", "y", false, "make the changes without asking")
	cmd.Flags().BoolVar(&action.dryRun, "dry-run", false, "show the changes, and make none")
	return cmd
}

func (c connectAction) run(ctx context.Context, a *app, harness string) error {
	if err := refuseAgent(ctx, a, c.verb+" a harness"); err != nil {
		return err
	}
	if name, err := catalog.New(a.env, config.Config{}).Target(harness); err == nil {
		harness = name
	}
	self, err := stableExecutablePath(a)
	if err != nil {
		return err
	}
	setup := connect.Setup{Harness: harness, Env: a.env, Self: self}
	plan, err := c.plan(setup)
	if err != nil {
		return err
	}

	result := connectResult{Harness: harness, Changes: plan.Changes}
	if len(plan.Changes) == 0 {
		return a.print(result, func(p *page) { p.line("%s is already %sed; nothing was changed.", harness, c.verb) })
	}
	if c.dryRun {
		return a.print(result, func(p *page) {
			c.writePlan(p, plan)
			p.line("Nothing was changed.")
		})
	}
	if err := a.printText(func(p *page) { c.writePlan(p, plan) }); err != nil {
		return err
	}

	if !c.yes {
		if err := c.confirm(ctx, a, harness); err != nil {
			return err
		}
		// A running harness may have rewritten its settings while the user was answering.
		plan, err = c.plan(setup)
		if err != nil {
			return err
		}
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	result.Applied = true
	return a.print(result, func(p *page) { p.line("%s is %sed from its next start.", harness, c.verb) })
}

func (c connectAction) writePlan(p *page, plan connect.Plan) {
	for _, change := range plan.Changes {
		p.line("%s %s", change.Action, change.Path)
		p.block("  "+c.sign+" ", change.Text)
	}
}

func (c connectAction) confirm(ctx context.Context, a *app, harness string) error {
	if !a.canAsk() {
		return fault.New(fault.Waiting, "nothing was changed, since there is no one to ask").
			Try("run `stepseal %s %s --yes`, or look first with --dry-run", c.verb, harness)
	}
	if !a.confirm(ctx, "Make these changes?") {
		return fault.New(fault.Failed, "cancelled; nothing was changed")
	}
	return nil
}

// refuseAgent refuses an action unless a person asks for it. It needs no repository and no
// host. If a host is running it asks that too, since the host recognises an agent by its
// parent processes.
func refuseAgent(ctx context.Context, a *app, action string) error {
	if err := a.refuseMarkedAgent(action); err != nil {
		return err
	}
	if !statedir.Exists(ctx, cmp.Or(a.workspace, ".")) { // Looking for a host would create the state folder.
		return nil
	}
	caller, err := callRunningHost(ctx, a, api.Caller, api.None{})
	if errors.Is(err, errNoHost) {
		return nil
	}
	if err != nil {
		return err
	}
	return caller.MustBePerson(action)
}

// stableExecutablePath returns a path to this program that should survive an upgrade. It prefers
// the one on the PATH, because a package manager keeps that link and replaces the file behind it.
func stableExecutablePath(a *app) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if a.getenv(api.EnvSession) != "" { // A session's PATH has a link that is removed when the session ends.
		return self, nil
	}
	onPath, err := catalog.Custom([]string{"stepseal"}).Resolve(a.env, "")
	if err == nil && isSameFile(onPath[0], self) {
		return onPath[0], nil
	}
	return self, nil
}

func isSameFile(pathA, pathB string) bool {
	infoA, errA := os.Stat(pathA)
	infoB, errB := os.Stat(pathB)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
