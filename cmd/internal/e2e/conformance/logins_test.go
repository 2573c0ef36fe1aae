//go:build conformance

package conformance

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

// addLogin gives a harness a second login, called "work", with a folder of its own. It has the same model.
func addLogin(w *rig.World, a *agent) *agent {
	variable, settings := "CLAUDE_CONFIG_DIR", filepath.Join(w.Home, ".claude.json")
	if a.name == "codex" {
		variable, settings = "CODEX_HOME", codexConfig(w)
	}
	w.Write(filepath.Join(w.Home, "work", filepath.Base(settings)), w.Read(settings))
	w.Configure(fmt.Sprintf("[harness.work]\nextends = %q\nset_env = { %s = \"~/work\" }", a.name, variable))
	work := *a
	work.name = "work"
	return &work
}

// workTranscripts says where in the home folder each harness keeps the conversations of that login.
var workTranscripts = map[string]string{"claude-code": "work/projects/*/*.jsonl", "codex": "work/sessions/*/*/*/*.jsonl"}

func TestASecondLoginWorksInARound(t *testing.T) {
	for _, name := range hookHarnesses {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, agents := newUnattendedWorld(t, false, name)
			writePartInARound(t, w, addLogin(w, agents[0]), "work")
			if found, _ := filepath.Glob(filepath.Join(w.Home, workTranscripts[name])); len(found) == 0 {
				t.Error("the login's folder has no conversation")
			}
		})
	}
}

func TestASecondLoginContinuesTheConversation(t *testing.T) {
	forAgents(t, hookHarnesses, func(s *story, a *agent) {
		work := addLogin(s.World, a)
		s.Configure("[watchdog]\non_limit = \"switch\"\nfailover = [\"work\"]")
		s.plan()
		s.open(a)
		s.send(a, "Please begin")
		s.endTurn(a, "Said under the first login.")
		s.send(a, "Please go on")
		a.Play(mockmodel.Limited(time.Now().Add(time.Hour)))

		s.wantIn(work.Await(takeOver).Text(mockmodel.Assistant), "Said under the first login.")
		s.endTurn(work, "Said under the second.")
		s.awaitFile(filepath.Join(s.Home, workTranscripts[a.name]), "Said under the second.")

		s.Must("switch", a.name)
		s.wantIn(a.Await(takeOver+" from "+map[*agent]string{s.claude: "Claude Code", s.codex: "Codex"}[a]+" (work)").Text(mockmodel.Assistant),
			"Said under the second.")
	})
}

func TestALoginThatCannotResumeStartsFromThePacket(t *testing.T) {
	s := newStory(t)
	work := addLogin(s.World, s.claude)
	refuser := filepath.Join(s.Home, "refuser")
	s.Write(refuser, `case "$*" in *--resume*) exit 1;; esac; exec claude "$@"`)
	s.Configure(fmt.Sprintf("command = [\"/bin/sh\", %q]", refuser))
	s.plan()
	s.open(s.claude)
	s.send(s.claude, "Please begin")
	s.endTurn(s.claude, "Said under the first login.")

	s.Must("switch", "work")
	request := work.Await(takeOver)
	s.wantNotIn(request.Text(mockmodel.Assistant), "Said under the first login.")
	s.wantSection(packet(t, request), "Objective", objective)
}
