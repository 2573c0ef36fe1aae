package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/stepseal/stepseal/session/harness"
)

// namespace is how Claude Code, Codex and pi name the tools of our MCP server.
const namespace = "mcp__" + harness.Server

type usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
	Total  int `json:"total_tokens"`
}

// stockUsage is small, so that no harness compacts by itself.
var stockUsage = usage{Input: 1000, Output: 10, Total: 1010}

// send writes one server-sent event that has a name, which its data repeats.
func send(w io.Writer, name string, data any) {
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, encode(data))
}

// tooMany answers with status 429 and a JSON body.
func tooMany(w http.ResponseWriter, body string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusTooManyRequests)
	fmt.Fprintf(w, body, args...)
}

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only a mistake in a script gets here.
	}
	return data
}
