// Package digest chooses what matters in a task's record, for the packet and handoff.md.
//
// It divides what was said into sentences and weighs each, by its form and by cue
// phrases in the major languages. It follows the agents' work, so that what was resolved
// drops out. It calls no model and does no I/O, and the same entries give the same digest.
package digest

import (
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/record"
)

// Digest is what a record holds for the next agent. It is never modified, so two equal
// pointers mean that nothing has changed. Each list is oldest first.
type Digest struct {
	// Said lists everything that the user said, except what they struck.
	Said []Saying
	// Struck lists the prompts that the user struck, as [RequestOf] gives their text.
	Struck []string
	// Prompts counts the user's prompts.
	Prompts int

	// Pinned lists the agents' entries that the user pinned.
	Pinned []Claim
	// Accounts lists the last real account of each harness.
	Accounts []Claim
	// Since lists the last few things that an agent said after the latest account.
	Since []Claim
	// Findings lists sentences from other replies: causes, failed approaches and results.
	Findings []Claim
	// Notes and Summaries list the latest of each harness.
	Notes, Summaries []Claim
	Todos            []Todo
	Failures         []Failure
	// Files lists the files that agents edited, and Commands the last commands that they ran.
	Files, Commands []string
	// TestRuns lists the last few ways in which agents ran tests.
	TestRuns []TestRun
	// Commits lists the commits that the agents' commands reported.
	Commits []Commit
}

// Saying is one of the user's entries.
type Saying struct {
	ID   record.ID
	Kind record.Kind
	At   time.Time
	// About is what was refused, or a plan's title.
	About    string
	Question Question
	// Words is what the user typed or chose. A plan has none.
	Words Pieces
	// Plan is the text of a plan that was approved.
	Plan   Pieces
	Pinned bool
	// Text is the entry as an objective would have it.
	Text string
}

// IsShort reports whether a saying's words are one short piece.
func (s *Saying) IsShort() bool { return len(s.Words) == 1 && len(s.Words[0].Text) <= maxWholeBytes }

// Claim is something that an agent or its harness wrote.
type Claim struct {
	ID      record.ID
	Harness string
	// Prompt is how many prompts came before it.
	Prompt int
	Words  Pieces
}

// Todo is an item of an agent's to-do list.
type Todo struct {
	record.Todo
	ID      record.ID // of the list
	Harness string
}

// Failure is a command that failed, and that no later run has cleared.
type Failure struct {
	ID      record.ID
	At      time.Time
	Command string
	Exit    int // zero if a pipe hid it, or it is unknown
	// Tests names the tests that still fail. It is empty if the output named none.
	Tests []string
	// IsEditedSince says that files were edited after the run.
	IsEditedSince bool

	check check
}

// Commit is a commit, by its short id.
type Commit struct{ ID, Subject string }

// LastPrompt returns the latest prompt, or "" if there is none. d may be nil.
func (d *Digest) LastPrompt() string {
	if d == nil {
		return ""
	}
	for _, s := range slices.Backward(d.Said) {
		if s.Kind == record.Prompt {
			return s.Text
		}
	}
	return ""
}

// LatestTodos returns the newest list, without what other harnesses left open.
func (d *Digest) LatestTodos() []Todo {
	if len(d.Todos) == 0 {
		return nil
	}
	latest := d.Todos[len(d.Todos)-1].ID
	return d.Todos[slices.IndexFunc(d.Todos, func(todo Todo) bool { return todo.ID == latest }):]
}

// Builder makes the digest of a record that grows. Each entry is read once. The zero value
// is ready for use. After a change to an earlier entry, start again with a new Builder.
type Builder struct {
	user     userHalf
	agent    agentHalf
	activity activity
	latest   *Digest // nil if an entry has been added since it was made
}

// Of returns the digest of a whole record.
func Of(entries []record.Entry) *Digest {
	var b Builder
	for _, e := range entries {
		b.Add(e)
	}
	return b.Digest()
}

// Add takes in the record's next entry.
func (b *Builder) Add(e record.Entry) {
	b.latest = nil
	if e.Kind.IsUsers() {
		b.user.add(e, b.agent.lastReply())
	}
	if e.Kind == record.Edit || e.Kind == record.Command {
		b.user.hasLedToWork = true
	}
	b.agent.add(e)
	b.activity.add(e)
}

// Digest returns the digest of the entries so far. It is the same pointer until the next Add.
func (b *Builder) Digest() *Digest {
	if b.latest == nil {
		b.latest = &Digest{Said: slices.Clip(b.user.said), Struck: slices.Clip(b.user.struck)}
		b.activity.fill(b.latest)
		b.agent.fill(b.latest, b.activity.fixed)
	}
	return b.latest
}
