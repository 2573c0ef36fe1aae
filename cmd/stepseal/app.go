package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	env            []string

	json      bool
	workspace string
	options   api.Options

	found *place
}

// place is the repository that the command is about.
type place struct {
	statedir.Home
	dir       string
	config    config.Config
	configErr error
}

// locate finds the repository, once.
func (a *app) locate(ctx context.Context) (*place, error) {
	if a.found != nil {
		return a.found, nil
	}
	if err := api.OutsideRound(a.env); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(a.workspace)
	if err != nil {
		return nil, err
	}
	home, err := statedir.Locate(ctx, dir, a.env)
	if err != nil {
		return nil, err
	}
	a.found = &place{Home: home, dir: dir}
	a.found.config, a.found.configErr = config.Load(a.env, config.Repository(home))
	return a.found, nil
}

// locateOrNot is for commands that also work outside a repository, where only
// the user's own configuration applies.
func (a *app) locateOrNot(ctx context.Context) (p *place, inside bool) {
	if p, err := a.locate(ctx); err == nil {
		return p, true
	}
	p = &place{}
	p.dir, _ = filepath.Abs(a.workspace) // Without it, only a relative command is not found.
	p.config, p.configErr = config.Load(a.env, config.Repository{})
	return p, false
}

// client returns a client that starts the host on demand and shows its progress.
func (a *app) client(ctx context.Context) (api.Client, error) {
	first := a.found == nil
	p, err := a.locate(ctx)
	if err != nil {
		return api.Client{}, err
	}
	if first {
		for _, warning := range p.warnings() {
			a.progress("warning: " + warning)
		}
	}
	return api.Client{Dial: api.StartingDialer(p.Home), Dir: p.dir, Env: a.env, Options: a.options, Progress: a.progress}, nil
}

func (p *place) warnings() []string {
	if p.configErr != nil {
		return []string{p.configErr.Error()}
	}
	return p.config.Unknown
}

func (a *app) progress(line string) { fmt.Fprintln(a.stderr, redact.Plain(line)) }

// call asks the host.
func call[P, R any](ctx context.Context, a *app, method api.Method[P, R], params P) (result R, err error) {
	client, err := a.client(ctx)
	if err != nil {
		return result, err
	}
	return api.Call(ctx, client, method, params)
}

// show asks the host and prints the answer: as JSON, or else with text.
func show[P, R any](ctx context.Context, a *app, method api.Method[P, R], params P, text func(*page, R)) error {
	result, err := call(ctx, a, method, params)
	if err != nil {
		return err
	}
	return a.print(result, func(p *page) { text(p, result) })
}

// change applies a request, and prints the part of the result that it is about.
func (a *app) change(ctx context.Context, op contract.Request, subject func(view.Changed) any) error {
	changed, err := call(ctx, a, api.Change, contract.Change{Op: op})
	if err != nil {
		return err
	}
	return a.print(subject(changed), func(p *page) { p.changed(changed) })
}

// writing gives a command the flags that every write takes.
func (a *app) writing(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Func("expect-version", "refuse unless the task is at `version` N", func(text string) error {
		n, err := strconv.ParseUint(text, 10, 63)
		if err != nil {
			return fmt.Errorf("%q is not a version", text)
		}
		a.options.ExpectVersion = new(int64(n))
		return nil
	})
	cmd.Flags().StringVar(&a.options.Key, "key", "", "a repeat with this `key` returns the first result and changes nothing")
	return cmd
}

func (a *app) getenv(name string) string { return env.Get(a.env, name) }
