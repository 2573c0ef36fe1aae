// Package record holds what was said and done in a task's conversations, in one
// form for every harness. The record can be searched, and the packet is compiled
// from it, but it is never truth: nothing in it approves a command or seals a step.
package record

import (
	"strings"
	"time"
)

// Kind says what an entry is.
type Kind string

// These kinds are the user's own words and choices.
const (
	// Prompt is something that the user typed to the agent.
	Prompt Kind = "prompt"
	// Refusal is a tool that the user refused. Text is what they typed, and About is the tool.
	Refusal Kind = "refusal"
	// Answer is a reply to the agent's question in a dialog. About is the question.
	Answer Kind = "answer"
	// Plan is a plan that the user approved or refused. Text is the plan, and About
	// is its title. What they typed when refusing it is a [Refusal] of its own.
	Plan Kind = "plan"
	// Message is what the user told the next agent at a switch.
	Message Kind = "message"
)

// These kinds are an agent's or a harness's claims.
const (
	// Reply is something that the agent said to the user.
	Reply Kind = "reply"
	// Todos is the agent's whole to-do list, as it stood after a change.
	Todos Kind = "todos"
	// Summary is what the harness wrote when it compacted the conversation.
	Summary Kind = "summary"
	// Command is a shell command that the agent ran. About is the command, and
	// Text is its output, which may be cut in the middle.
	Command Kind = "command"
	// Edit lists files that the agent wrote.
	Edit Kind = "edit"
	// Notes is what the outgoing agent wrote for the next one, when asked to.
	Notes Kind = "notes"
)

// Injected is text in the user's role that the user did not type, such as a prompt
// that the model scheduled for itself. It is never stored. A transcript gives it so
// that the same text, when a hook reports it as a prompt, is not taken for the user's.
const Injected Kind = "injected"

// StoredKinds lists the kinds that a record can hold.
var StoredKinds = []Kind{Prompt, Refusal, Answer, Plan, Message, Reply, Todos, Summary, Command, Edit, Notes}

// IsUsers reports whether entries of this kind carry the user's authority.
func (k Kind) IsUsers() bool {
	return k == Prompt || k == Refusal || k == Answer || k == Plan || k == Message
}

// Entry is one thing that was said or done.
type Entry struct {
	// ID counts a task's entries from 1. It is zero until the entry is stored.
	ID      ID        `json:"id"`
	Kind    Kind      `json:"kind"`
	Harness string    `json:"harness"`
	At      time.Time `json:"at"`
	Text    string    `json:"text"`
	// About is what Text refers to. Each kind says what it holds.
	About string `json:"about,omitempty"`

	// Conversation is the id of the harness's own session.
	Conversation string `json:"conversation,omitempty"`
	// Key identifies the entry within its harness's transcripts, and is the same each
	// time that they are read. An entry whose key is already stored is not added again.
	Key string `json:"key,omitempty"`

	Approved bool     `json:"approved,omitempty"` // of a plan
	Final    bool     `json:"final,omitempty"`    // a reply that is known to have ended its turn
	Exit     *int     `json:"exit,omitempty"`     // of a command; nil if unknown
	Todos    []Todo   `json:"todos,omitempty"`
	Paths    []string `json:"paths,omitempty"` // of an edit; relative to the worktree once stored

	// Pinned says that the user wants the entry in every packet, and Struck in none.
	Pinned bool `json:"pinned,omitempty"`
	Struck bool `json:"struck,omitempty"`
}

// CarriesPlan reports whether e is the message in which a harness gave an approved plan
// to a cleared context. Hooks report that message as a prompt, and it does speak for the user.
func (e Entry) CarriesPlan(plan Entry) bool {
	return e.Kind == Injected && plan.Approved && plan.Text != "" && strings.Contains(e.Text, plan.Text)
}

// Todo is one item of an agent's to-do list.
type Todo struct {
	Text string `json:"text"`
	Done bool   `json:"done,omitempty"`
}
