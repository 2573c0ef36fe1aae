//go:build conformance

package conformance

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// A harness suspends itself on Ctrl+Z, and in the pane no shell is there to type fg in.
func TestCtrlZDoesNotStrandTheAgent(t *testing.T) {
	forEachAgent(t, func(s *story, a *agent) {
		s.open(a)
		s.prompt(a, "Say hello")
		s.endTurn(a, "Hello there.")
		s.term.Type("\x1a")
		// A terminal that has only been left echoes too, but it does not move the cursor back.
		rig.Eventually(s.t, "the agent to edit its prompt again", func() bool {
			s.term.Type("<>\x1b[D=\x1b[C")
			return strings.Contains(s.term.Text(), "<=>")
		})
	})
}
