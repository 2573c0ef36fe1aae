package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/stepseal/stepseal/session/harness"
)

// namespace is the prefix that Claude Code, Codex and pi give to the tools of stepseal's MCP server.
const namespace = "mcp__" + harness.MCPServerName

type usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
	Total  int `json:"total_tokens"`
}

// defaultUsage is small, so that no harness compacts by itself.
var defaultUsage = usage{Input: 1000, Output: 10, Total: 1010}

// writeEvent writes one named server-sent event.
func writeEvent(w io.Writer, name string, data any) {
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, encode(data))
}

// writeTooManyRequests answers with status 429 and a JSON body.
func writeTooManyRequests(w http.ResponseWriter, body string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusTooManyRequests)
	fmt.Fprintf(w, body, args...)
}

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only invalid JSON in a test's script can cause this.
	}
	return data
}
