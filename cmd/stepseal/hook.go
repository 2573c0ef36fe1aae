package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
)

// relayed is the client of hooks and MCP tools. In a session it goes straight
// to that session's host, which saves a git process on every tool call.
func (a *app) relayed(ctx context.Context) (api.Client, error) {
	client := api.Client{Env: a.env, Options: a.options}
	client.Relayed = true
	if socket := a.getenv(api.EnvSocket); socket != "" && a.workspace == "" {
		client.Dial = api.Dialer(socket)
		client.Dir, _ = os.Getwd() // The host knows the session's own worktree.
		return client, nil
	}
	p, err := a.locate(ctx)
	if err != nil {
		return client, err
	}
	client.Dial = api.StartingDialer(p.Home)
	client.Dir = p.dir
	return client, nil
}

func (a *app) hookCommand() *cobra.Command {
	return a.relaying(verb("hook", "Relay a harness's hook from standard input; harnesses run this", func(ctx context.Context, _ []string) error {
		if a.options.Harness != "" && a.getenv(api.EnvSession) != "" {
			return nil // The session's own hook reports this event too.
		}
		payload, err := io.ReadAll(io.LimitReader(a.stdin, api.MaxMessage+1))
		if len(payload) > api.MaxMessage {
			return api.TooLarge()
		}
		if a.options.Harness != "" && !statedir.Exists(ctx, cmp.Or(a.workspace, ".")) {
			return nil // A connected harness runs everywhere, and there is no task here.
		}
		if err == nil {
			err = a.relayHook(ctx, payload)
		}
		if err != nil { // A hook that fails can stop the agent, and our trouble is no reason to.
			a.progress("stepseal: " + err.Error())
		}
		return nil
	}))
}

// relaying gives a command the flag by which a connected harness names itself.
func (a *app) relaying(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.options.Harness, "harness", "", "the `name` of the harness, when stepseal did not start it")
	return cmd
}

func (a *app) relayHook(ctx context.Context, payload []byte) error {
	if !json.Valid(payload) {
		return errors.New("the hook's payload is not JSON")
	}
	client, err := a.relayed(ctx)
	if err != nil {
		return err
	}
	reply, err := api.Call(ctx, client, api.Hook, api.HookParams{Payload: payload})
	if err != nil {
		return err
	}
	_, err = io.WriteString(a.stdout, reply)
	return err
}
