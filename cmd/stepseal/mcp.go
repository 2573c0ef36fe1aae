package main

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

// mcpInstructions is all that some harnesses show the model until it asks for the tools.
const mcpInstructions = "stepseal keeps the task's contract. resume gives the brief. " +
	"A step is done only when claim_step says that it is sealed."

func mcpCommand(a *app) *cobra.Command {
	cmd := newCommand("mcp", "Serve stepseal's tools over MCP (agents run this)")
	cmd.Long = cmd.Short + `.

It uses standard input and output.`
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		err := newToolServer(a).Run(cmd.Context(), &mcp.StdioTransport{})
		if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
			return nil // The harness has exited.
		}
		return err
	}
	return withHarnessFlag(a, cmd)
}

// toolServer offers the host's methods to an agent.
type toolServer struct {
	*mcp.Server
	mu  sync.Mutex // guards app, which caches its repository while tools run concurrently
	app *app
}

func newToolServer(a *app) *toolServer {
	identity := &mcp.Implementation{Name: "stepseal", Version: buildVersion()}
	s := &toolServer{Server: mcp.NewServer(identity, &mcp.ServerOptions{Instructions: mcpInstructions}), app: a}
	s.addTools()
	s.AddReceivingMiddleware(listPlainSchemas)
	return s
}

func (s *toolServer) client(ctx context.Context) (api.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.app.relayClient(ctx)
}

// addTool adds an MCP tool that makes one call to the host. toParams converts the tool's
// input to the call's parameters, and writeText converts the result to text.
func addTool[In, P, R any](
	s *toolServer, name, description string,
	method api.Method[P, R], toParams func(In) (P, error), writeText func(*page, R),
) {
	run := func(ctx context.Context, in In, out *page) error {
		params, err := toParams(in)
		if err != nil {
			return err
		}
		client, err := s.client(ctx)
		if err != nil {
			return err
		}
		result, err := api.Call(ctx, client, method, params)
		if err != nil {
			return err
		}
		writeText(out, result)
		return nil
	}
	handler := func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		var out page
		err := run(ctx, in, &out)
		if err != nil {
			failure := fault.From(err)
			out.line("%s", failure.Message+textIf(failure.Hint != "", "; "+failure.Hint))
		}
		return &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: out.String()}}}, nil, nil
	}
	mcp.AddTool(s.Server, &mcp.Tool{Name: name, Description: description}, handler)
}
