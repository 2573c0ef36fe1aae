package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/host"
)

func (a *app) hostCommand() *cobra.Command {
	serve := verb("serve", "Be the host; any command starts one on demand", a.serveHost)
	serve.Hidden = true
	return group("host", "Look at or stop the repository's background process", a.hostStatus(), a.hostStop(), serve)
}

func (a *app) serveHost(ctx context.Context, _ []string) error {
	// Its output is a pipe to the client that started it, which will leave.
	// Catching the signal, unlike ignoring it, is not passed on to sessions.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)
	h, err := a.openHost(ctx)
	if errors.Is(err, statedir.ErrLocked) {
		api.Announce(a.stdout, nil)
		return nil
	}
	api.Announce(a.stdout, err)
	if err != nil {
		return err
	}
	return h.Serve()
}

func (a *app) openHost(ctx context.Context) (*host.Host, error) {
	p, err := a.locate(ctx)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return host.Open(ctx, host.Options{Home: p.Home, Self: self, Version: buildVersion(), Idle: host.DefaultIdle})
}

// runningClient reaches the host if there is one, and never starts it.
func (a *app) runningClient(p *place) (api.Client, error) {
	socket, err := statedir.Socket(p.StateDir)
	return api.Client{Dial: api.Dialer(socket), Dir: p.dir, Env: a.env}, err
}

// askRunning describes a host that is not running, instead of failing.
func askRunning[P any](ctx context.Context, a *app, method api.Method[P, api.Host], params P) (api.Host, error) {
	p, err := a.locate(ctx)
	if err != nil {
		return api.Host{}, err
	}
	client, err := a.runningClient(p)
	if err != nil {
		return api.Host{}, err
	}
	status, err := api.Call(ctx, client, method, params)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return api.Host{StateDir: p.StateDir}, nil
	}
	return status, err
}

func (a *app) hostStatus() *cobra.Command {
	return verb("status", "Say whether the host is running, and where its state is", func(ctx context.Context, _ []string) error {
		status, err := askRunning(ctx, a, api.HostStatus, api.None{})
		if err != nil {
			return err
		}
		return a.print(status, func(p *page) {
			if status.Running {
				p.line("The host is running: pid %d, version %s, %d live sessions.", status.PID, status.Version, status.Sessions)
			} else {
				p.line("The host is not running. Any command starts it.")
			}
			p.line("State: %s", status.StateDir)
		})
	})
}

func (a *app) hostStop() *cobra.Command {
	var params api.StopParams
	cmd := verb("stop", "Stop the host, and wait until it has closed the store", func(ctx context.Context, _ []string) error {
		was, err := askRunning(ctx, a, api.HostStop, params)
		if err == nil && was.Running {
			err = statedir.AwaitUnlock(ctx, was.StateDir, was.PID)
		}
		if err != nil {
			return err
		}
		return a.print(api.Host{StateDir: was.StateDir}, func(p *page) {
			p.line("The host %s.", map[bool]string{true: "has stopped", false: "was not running"}[was.Running])
		})
	})
	cmd.Flags().BoolVar(&params.Force, "force", false, "even if that ends running sessions")
	return cmd
}
