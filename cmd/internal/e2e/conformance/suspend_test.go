//go:build conformance

package conformance

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// A harness suspends itself on Ctrl+Z, and in the pane no shell is there to type fg in.
func TestCtrlZDoesNotStrandTheAgent(t *testing.T) {
	// OpenCode can ignore SIGCONT for good if keys arrive as it suspends, even without stepseal.
	forAgents(t, []string{"claude-code", "codex", "gemini", "pi"}, func(s *story, a *agent) {
		s.open(a)
		// A terminal in line mode echoes too, but it does not move the cursor back.
		awaitEditing := func(mark string) {
			rig.Eventually(s.t, "the agent to edit its prompt", func() bool {
				s.term.Type("<>\x1b[D" + mark + "\x1b[C")
				return strings.Contains(s.term.Text(), "<"+mark+">")
			})
		}
		awaitEditing("1")
		s.term.Type("\x1a")
		awaitEditing("2")
	})
}
