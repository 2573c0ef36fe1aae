package mockmodel

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"
)

// Step is one answer of the model. Each wire format translates it for its harness.
type Step struct {
	text string
	call call
	gate <-chan struct{}
	// contextTokens is the number of tokens that the answer reports as in use. Zero means a small default.
	contextTokens int
	// quotaPercent is the percentage of the quota that is used up, and limited turns the
	// answer into a usage-limit error. Both last until reset.
	quotaPercent int
	limited      bool
	reset        time.Time
	// status, if set, turns the answer into an HTTP error whose body is text.
	status int
}

type callKind int

const (
	noCall callKind = iota
	shellCall
	writeCall
	serverCall
	nativeCall
)

type call struct {
	kind    callKind
	id      string
	name    string // the command, the path or the tool
	content string
	input   json.RawMessage
}

// Say answers with text, which ends the turn.
func Say(text string) Step { return Step{text: text} }

// Shell runs a command with the harness's shell tool.
func Shell(command string) Step {
	return Step{call: call{kind: shellCall, id: newID(), name: command}}
}

// WriteFile writes a file, named by its absolute path, with the harness's own
// editing tool. The content must end in a newline.
func WriteFile(path, content string) Step {
	return Step{call: call{kind: writeCall, id: newID(), name: path, content: content}}
}

// CallTool calls a tool of the stepseal MCP server with a JSON object.
func CallTool(name, input string) Step {
	return Step{call: call{kind: serverCall, id: newID(), name: name, input: json.RawMessage(input)}}
}

// CallNative calls one of a harness's own tools with a JSON object.
func CallNative(name, input string) Step {
	return Step{call: call{kind: nativeCall, id: newID(), name: name, input: json.RawMessage(input)}}
}

// Wait delays the following step until it can receive from gate.
func Wait(gate <-chan struct{}) Step { return Step{gate: gate} }

// WithText returns the step with text added before its tool call, in the same answer.
func (s Step) WithText(text string) Step {
	s.text = text
	return s
}

// WithContext returns the step with this many tokens of context reported as in use, part of them cached. Each
// format splits the number so that its harness adds the parts up to the same total.
func (s Step) WithContext(tokens int) Step {
	s.contextTokens = tokens
	return s
}

// WithQuota returns the step with this percentage of the quota reported as used up.
func (s Step) WithQuota(percent int, reset time.Time) Step {
	s.quotaPercent = percent
	s.reset = reset
	return s
}

// LimitText is the provider's message in a [Limited] answer.
const LimitText = "The mock allowance is spent"

// Limited refuses the request with status 429, as a provider does when the quota is used up.
func Limited(reset time.Time) Step { return Step{limited: true, quotaPercent: 100, reset: reset} }

// Refuse answers with an HTTP error, whose JSON body has this code and message.
func Refuse(status int, code, message string) Step {
	body := fmt.Sprintf(`{"type": "error", "error": {"type": %q, "code": %[1]q, "message": %[2]q}}`, code, message)
	return Step{status: status, text: body}
}

func newID() string { return rand.Text() }
