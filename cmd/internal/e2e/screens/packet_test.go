package screens

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestThePreviewIsWhatTheNextAgentIsTold(t *testing.T) {
	w := newPlannedWorld(t)
	w.Write("GEMINI.md", "Never touch the lock file.\n")
	claude := fakeagent.Install(t, w)
	term := openShell(w)
	term.Leader("sp")
	term.WaitFor("What Claude Code will be told")
	term.Type("yq" + rig.Enter)
	told := claude.Next().Boot()
	if !strings.Contains(told, "read `GEMINI.md` first") {
		t.Errorf("the agent was told:\n%s", told)
	}
	(&passiveSession{World: w, t: t}).awaitSignals(term, clipboard(told))
}
