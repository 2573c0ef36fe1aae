// Package hooks implements the hook format that Claude Code and Codex share: one
// JSON payload on the hook's standard input, and at most one JSON reply on its
// standard output. Any other program may also send this format to `stepseal hook`.
package hooks

import (
	"time"

	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/session/harness"
)

// The harnesses' names for the events that stepseal listens to.
const (
	SessionStart       = "SessionStart"
	UserPromptSubmit   = "UserPromptSubmit"
	PreToolUse         = "PreToolUse"
	PostToolUse        = "PostToolUse"
	PostToolUseFailure = "PostToolUseFailure" // Claude Code only
	PermissionRequest  = "PermissionRequest"
	Stop               = "Stop"
	StopFailure        = "StopFailure" // Claude Code only
	Interrupt          = "Interrupt"   // Codex only
	PreCompact         = "PreCompact"
	PostCompact        = "PostCompact"
)

// Timeout is how long a harness waits for a hook. It is long enough for a snapshot of
// a large repository.
const Timeout = time.Minute

// Command returns the shell command that relays a hook to the stepseal binary at self.
func Command(self string) string {
	return shell.Quote(self) + " hook"
}

// OutermostCommand is like [Command], for a harness whose hooks are inherited by another that its agent starts. That
// one has a conversation of its own, so the command does nothing there. The harness sets the variable for its agent's
// commands, but not for its hooks.
func OutermostCommand(self, variable string) string {
	return `[ -n "$` + variable + `" ] || ` + Command(self)
}

// ConnectedCommand is like [Command], but for a harness that stepseal did not start.
// No session identifies such a harness, so the command names it.
func ConnectedCommand(self, name string) string { return Command(self) + " --harness " + name }

// Format gives an adapter that embeds it the Parse and Reply methods of
// [harness.Adapter].
type Format struct{}

// Parse calls [Parse].
func (Format) Parse(payload []byte) (harness.Event, error) { return Parse(payload) }

// Reply calls [Reply].
func (Format) Reply(ev harness.Event, answer harness.Answer) []byte { return Reply(ev, answer) }
