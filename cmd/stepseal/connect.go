package main

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/connect"
)

func (a *app) connectCommand() *cobra.Command {
	cmd := connection{app: a, verb: "connect", sign: "+", plan: connect.Setup.Connect}.
		command("Set up a harness that you start on your own")
	cmd.Long = `Set up a harness that you start on your own.

It adds stepseal's MCP server, and hooks where there are any, to the harness's
settings for your user, and first shows what it will write. A harness that runs
in the workbench does not need it.

HARNESS is one of ` + strings.Join(connect.Harnesses, ", ") + "."
	cmd.Example = "  stepseal connect zed\n  stepseal connect claude --dry-run"
	return cmd
}

func (a *app) disconnectCommand() *cobra.Command {
	return connection{app: a, verb: "disconnect", sign: "-", plan: connect.Setup.Disconnect}.
		command("Remove what `stepseal connect` wrote, and nothing else")
}

// connection is connect or disconnect.
type connection struct {
	*app
	verb, sign  string
	plan        func(connect.Setup) (connect.Plan, error)
	yes, dryRun bool
}

func (c connection) command(short string) *cobra.Command {
	cmd := verb(c.verb+" HARNESS", short, func(ctx context.Context, args []string) error { return c.run(ctx, args[0]) })
	cmd.ValidArgs = connect.Harnesses
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "make the changes without asking")
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the changes, and make none")
	return cmd
}

func (c connection) run(ctx context.Context, name string) error {
	setup, err := c.setup(ctx, name)
	if err != nil {
		return err
	}
	plan, err := c.plan(setup)
	if err != nil {
		return err
	}
	result := connectResult{Harness: setup.Harness, Changes: plan.Changes}
	switch {
	case len(plan.Changes) == 0:
		return c.print(result, func(p *page) { p.line("%s is already %sed; nothing was changed.", setup.Harness, c.verb) })
	case c.dryRun:
		return c.print(result, func(p *page) {
			c.list(p, plan)
			p.line("Nothing was changed.")
		})
	case !c.json:
		if err := c.print(nil, func(p *page) { c.list(p, plan) }); err != nil {
			return err
		}
	}
	if !c.yes {
		if err := c.confirm(ctx, setup.Harness); err != nil {
			return err
		}
		// A harness that is running may have rewritten its files in the meantime.
		plan, err = c.plan(setup)
		if err != nil {
			return err
		}
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	result.Applied = true
	return c.print(result, func(p *page) { p.line("%s is %sed from its next start.", setup.Harness, c.verb) })
}

// caller asks a running host too, which knows an agent by its ancestors.
// Connecting needs no host, and no repository.
func (c connection) caller(ctx context.Context) contract.Actor {
	if agent := cmp.Or(c.getenv(api.EnvAgent), catalog.DetectAgent(c.env)); agent != "" {
		return contract.Actor{Role: contract.Agent, Name: agent}
	}
	if actor, err := c.askWhoCalls(ctx); err == nil {
		return actor
	}
	return contract.Actor{Role: contract.Person}
}

func (c connection) askWhoCalls(ctx context.Context) (actor contract.Actor, err error) {
	if !statedir.Exists(ctx, cmp.Or(c.workspace, ".")) { // Locating it would give it state.
		return actor, os.ErrNotExist
	}
	p, err := c.locate(ctx)
	if err != nil {
		return actor, err
	}
	client, err := c.runningClient(p)
	if err != nil {
		return actor, err
	}
	return api.Call(ctx, client, api.Caller, api.None{})
}

func (c connection) setup(ctx context.Context, name string) (connect.Setup, error) {
	if err := c.caller(ctx).MustBePerson(c.verb + " a harness"); err != nil {
		return connect.Setup{}, err
	}
	if known, err := catalog.New(c.env, config.Config{}).Target(name); err == nil {
		name = known
	}
	self, err := c.lastingPath()
	return connect.Setup{Harness: name, Env: c.env, Self: self}, err
}

// lastingPath names this program as the PATH does, if it can. A package
// manager keeps that link, and replaces the file behind it at an upgrade.
func (c connection) lastingPath() (string, error) {
	self, err := os.Executable()
	if err != nil || c.getenv(api.EnvSession) != "" { // A session's own link ends with it.
		return self, err
	}
	if found, err := catalog.Custom([]string{"stepseal"}).Resolve(c.env, ""); err == nil {
		a, errA := os.Stat(found[0])
		b, errB := os.Stat(self)
		if errA == nil && errB == nil && os.SameFile(a, b) {
			self = found[0]
		}
	}
	return self, nil
}

func (c connection) list(p *page, plan connect.Plan) {
	for _, change := range plan.Changes {
		p.line("%s %s", change.Action, change.Path)
		p.block("  "+c.sign+" ", change.Text)
	}
}

func (c connection) confirm(ctx context.Context, name string) error {
	if !c.canAsk() {
		return fault.New(fault.Waiting, "nothing was changed, since there is no one to ask").
			Try("run `stepseal %s %s --yes`, or look first with --dry-run", c.verb, name)
	}
	if !c.agrees(ctx, "Make these changes?") {
		return fault.New(fault.Failed, "cancelled; nothing was changed")
	}
	return nil
}
