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

// Some harnesses show the model only this until it asks for the tools.
const mcpInstructions = "stepseal keeps the task's contract. resume gives the brief. " +
	"A step is done only when claim_step says that it is sealed."

func (a *app) mcpCommand() *cobra.Command {
	return verb("mcp", "Serve the agent's tools over MCP on standard input and output", func(ctx context.Context, _ []string) error {
		err := newToolServer(a).Run(ctx, &mcp.StdioTransport{})
		if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
			return nil // The harness has left.
		}
		return err
	})
}

// toolServer offers the host's methods to an agent.
type toolServer struct {
	*mcp.Server
	mu  sync.Mutex // tools run concurrently, and app finds its repository once
	app *app
}

func newToolServer(a *app) *toolServer {
	identity := &mcp.Implementation{Name: "stepseal", Version: buildVersion()}
	s := &toolServer{Server: mcp.NewServer(identity, &mcp.ServerOptions{Instructions: mcpInstructions}), app: a}
	s.addTools()
	return s
}

func (s *toolServer) client(ctx context.Context) (api.Client, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.app.relayed(ctx)
}

// tool adds a tool that turns its input into one call, and the result into text.
func tool[In, P, R any](s *toolServer, name, description string, method api.Method[P, R], params func(In) (P, error), text func(*page, R)) {
	run := func(ctx context.Context, in In, out *page) error {
		p, err := params(in)
		if err != nil {
			return err
		}
		client, err := s.client(ctx)
		if err != nil {
			return err
		}
		result, err := api.Call(ctx, client, method, p)
		if err == nil {
			text(out, result)
		}
		return err
	}
	mcp.AddTool(s.Server, &mcp.Tool{Name: name, Description: description},
		func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
			var out page
			err := run(ctx, in, &out)
			if err != nil {
				e := fault.From(err)
				out.line("%s", e.Message+when(e.Hint != "", "; "+e.Hint))
			}
			return &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: out.String()}}}, nil, nil
		})
}
