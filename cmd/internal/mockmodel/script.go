package mockmodel

import (
	"crypto/rand"
	"encoding/json"
	"time"
)

// Step is one answer of the model, in terms that suit any harness.
type Step struct {
	text string
	call call
	gate <-chan struct{}
	// context is the tokens in use that the answer reports; zero is a small stock figure.
	context int
	// spent is the percentage of an allowance that is gone, and limited makes
	// the answer a usage limit. Either lasts until reset.
	spent   int
	limited bool
	reset   time.Time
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

// Wait holds back the step after it until it can receive from gate.
func Wait(gate <-chan struct{}) Step { return Step{gate: gate} }

// Saying returns a tool call that comes after some text, in the same answer.
func (s Step) Saying(text string) Step {
	s.text = text
	return s
}

// Using returns an answer that reports this much context in use, part of it
// cached. Each format splits it up in the way that its harness adds it up.
func (s Step) Using(tokens int) Step {
	s.context = tokens
	return s
}

// Spending returns an answer that reports this percentage of an allowance gone.
func (s Step) Spending(percent int, reset time.Time) Step {
	s.spent = percent
	s.reset = reset
	return s
}

// LimitText is the provider's message in a [Limited] answer.
const LimitText = "The mock allowance is spent"

// Limited refuses the request with status 429, as a spent allowance does.
func Limited(reset time.Time) Step { return Step{limited: true, spent: 100, reset: reset} }

func newID() string { return rand.Text() }
