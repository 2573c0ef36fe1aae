package main

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// client returns a client that starts the host on demand and shows its progress.
func (a *app) client(ctx context.Context) (api.Client, error) {
	isFirstCall := a.repo == nil
	repo, err := a.locate(ctx)
	if err != nil {
		return api.Client{}, err
	}
	if isFirstCall {
		a.warnAboutConfig(repo)
	}
	return api.Client{Dial: api.StartingDialer(repo.Home), Dir: repo.dir, Env: a.env, Options: a.options, Progress: a.progress}, nil
}

// relayClient returns the client for hooks and MCP tools, whose calls count as an agent's.
// Inside a session it dials that session's host directly, which saves a git process on every tool call.
func (a *app) relayClient(ctx context.Context) (api.Client, error) {
	client := api.Client{Env: a.env, Options: a.options}
	client.Relayed = true
	if socket := a.getenv(api.EnvSocket); socket != "" && a.workspace == "" {
		client.Dial = api.Dialer(socket)
		client.Dir, _ = os.Getwd() // Without a folder, the host uses the session's own worktree.
		return client, nil
	}
	repo, err := a.locate(ctx)
	if err != nil {
		return api.Client{}, err
	}
	client.Dial = api.StartingDialer(repo.Home)
	client.Dir = repo.dir
	return client, nil
}

// call calls a method of the host, and starts the host if it is not running.
func call[P, R any](ctx context.Context, a *app, method api.Method[P, R], params P) (result R, err error) {
	client, err := a.client(ctx)
	if err != nil {
		return result, err
	}
	return api.Call(ctx, client, method, params)
}

// errNoHost is returned by callRunningHost.
var errNoHost = errors.New("the host is not running")

// callRunningHost is like call, but returns errNoHost instead of starting the host.
func callRunningHost[P, R any](ctx context.Context, a *app, method api.Method[P, R], params P) (result R, err error) {
	repo, err := a.locate(ctx)
	if err != nil {
		return result, err
	}
	socket, err := statedir.Socket(repo.StateDir)
	if err != nil {
		return result, err
	}
	result, err = api.Call(ctx, api.Client{Dial: api.Dialer(socket), Dir: repo.dir, Env: a.env}, method, params)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return result, errNoHost
	}
	return result, err
}

// callAndPrint calls the host and prints the result: as JSON with --json, and otherwise through writeText.
func callAndPrint[P, R any](ctx context.Context, a *app, method api.Method[P, R], params P, writeText func(*page, R)) error {
	result, err := call(ctx, a, method, params)
	if err != nil {
		return err
	}
	return a.print(result, func(p *page) { writeText(p, result) })
}

// applyChange asks the host to change the contract. jsonResult picks the part of the answer that --json prints.
func applyChange(ctx context.Context, a *app, op contract.Request, jsonResult func(view.Changed) any) error {
	changed, err := call(ctx, a, api.Change, contract.Change{Op: op})
	if err != nil {
		return err
	}
	for _, warning := range changed.Warnings {
		a.progress("warning: " + warning)
	}
	return a.print(jsonResult(changed), func(p *page) { writeChange(p, changed) })
}
