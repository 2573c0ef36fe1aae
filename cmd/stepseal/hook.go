package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/cmd/internal/earlyhook"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
)

func hookCommand(a *app) *cobra.Command {
	cmd := newCommand("hook", "Receive an agent's hook on standard input (agents run this)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return runHook(cmd.Context(), a) }
	return withHarnessFlag(a, cmd)
}

// runHook relays a hook. Most hooks never get here, because package earlyhook has answered them.
func runHook(ctx context.Context, a *app) error {
	isConnected := a.options.Harness != "" // Only the hooks that `stepseal connect` installs pass --harness.
	if isConnected && a.getenv(api.EnvSession) != "" {
		return nil // The session's own hook reports this event too.
	}
	stdin := io.MultiReader(bytes.NewReader(earlyhook.Tried.Input), a.stdin)
	payload, err := io.ReadAll(io.LimitReader(stdin, api.MaxMessage+1))
	if len(payload) > api.MaxMessage {
		return api.TooLarge()
	}
	if isConnected && !statedir.Exists(ctx, cmp.Or(a.workspace, ".")) {
		return nil // A connected harness runs its hooks in every folder, and this one has no task.
	}
	if err == nil {
		err = relayHook(ctx, a, payload)
	}
	// A hook that fails can stop the agent, so an error in stepseal is only reported.
	if err != nil {
		a.progress("stepseal: " + err.Error())
	}
	return nil
}

// withHarnessFlag adds --harness, which a connected harness passes to identify itself.
func withHarnessFlag(a *app, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&a.options.Harness, "harness", "", "the `name` of the harness, when stepseal did not start it")
	return cmd
}

// relayHook sends a hook's payload to the host, and prints the reply for the harness.
func relayHook(ctx context.Context, a *app, payload []byte) error {
	if !json.Valid(payload) {
		return errors.New("the hook's payload is not JSON")
	}
	client, err := a.relayClient(ctx)
	if err != nil {
		return err
	}
	var reply string
	if earlyhook.Tried.WasSent {
		err = client.Receive(ctx, io.NopCloser(bytes.NewReader(earlyhook.Tried.Answer)), &reply)
	} else {
		reply, err = api.Call(ctx, client, api.Hook, api.HookParams{Payload: payload})
	}
	if err != nil {
		return err
	}
	_, err = io.WriteString(a.stdout, reply)
	return err
}
