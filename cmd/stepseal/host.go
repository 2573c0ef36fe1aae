package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/host"
)

func hostCommand(a *app) *cobra.Command {
	serve := newCommand("serve", "Be the host; any command starts one on demand")
	serve.RunE = func(cmd *cobra.Command, _ []string) error { return serveHost(cmd.Context(), a) }
	serve.Hidden = true
	cmd := newGroup("host", "Look at or stop stepseal's background process",
		hostStatusCommand(a), hostStopCommand(a), serve)
	cmd.Long = cmd.Short + `.

Each repository has one such process, the host. It runs the agents and keeps the
tasks. Any command starts it, and it exits when it is idle.`
	return cmd
}

func serveHost(ctx context.Context, a *app) error {
	// The host's output is a pipe to the client that started it, and that client will exit.
	// The signals are caught rather than ignored, because sessions would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE, syscall.SIGHUP)
	h, err := openHost(ctx, a)
	if errors.Is(err, statedir.ErrLocked) { // Another host is running, and the client can use that one.
		api.ReportStartup(a.stdout, nil)
		return nil
	}
	api.ReportStartup(a.stdout, err)
	if err != nil {
		return err
	}
	go proc.ReleaseMemoryWhenIdle(ctx)
	return h.Serve()
}

func openHost(ctx context.Context, a *app) (*host.Host, error) {
	repo, err := a.locate(ctx)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return host.Open(ctx, host.Options{Home: repo.Home, Self: self, Version: buildVersion(), Idle: host.DefaultIdle})
}

// describeHost calls a method that returns the host's status. If no host is running, the status says so.
func describeHost[P any](ctx context.Context, a *app, method api.Method[P, api.Host], params P) (api.Host, error) {
	status, err := callRunningHost(ctx, a, method, params)
	if errors.Is(err, errNoHost) {
		return api.Host{StateDir: a.repo.StateDir}, nil
	}
	return status, err
}

func hostStatusCommand(a *app) *cobra.Command {
	cmd := newCommand("status", "Say whether the host is running, and where its state is")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		status, err := describeHost(cmd.Context(), a, api.HostStatus, api.None{})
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
	}
	return cmd
}

func hostStopCommand(a *app) *cobra.Command {
	var params api.StopParams
	cmd := newCommand("stop", "Stop the host, and wait until it has closed the store")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		before, err := describeHost(ctx, a, api.HostStop, params)
		if err != nil {
			return err
		}
		message := "The host was not running."
		if before.Running {
			if err := statedir.AwaitUnlock(ctx, before.StateDir, before.PID); err != nil {
				return err
			}
			message = "The host has stopped."
		}
		return a.print(api.Host{StateDir: before.StateDir}, func(p *page) { p.line("%s", message) })
	}
	cmd.Flags().BoolVar(&params.Force, "force", false, "stop it even if that ends running agents")
	return cmd
}
