//go:build conformance

package conformance

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
)

// addLogin gives a harness a second login, called "work", with a folder of its own. It has the same model.
func (s *story) addLogin(a *agent) *agent {
	variable, settings := "CLAUDE_CONFIG_DIR", filepath.Join(s.Home, ".claude.json")
	if a == s.codex {
		variable, settings = "CODEX_HOME", codexConfig(s.World)
	}
	s.Write(filepath.Join(s.Home, "work", filepath.Base(settings)), s.Read(settings))
	s.Configure(fmt.Sprintf("[harness.work]\nextends = %q\nset_env = { %s = \"~/work\" }", a.name, variable))
	work := *a
	work.name = "work"
	return &work
}

func TestASecondLoginContinuesTheConversation(t *testing.T) {
	forAgents(t, hookHarnesses, func(s *story, a *agent) {
		work := s.addLogin(a)
		s.Configure("[watchdog]\non_limit = \"switch\"\nfailover = [\"work\"]")
		s.plan()
		s.open(a)
		s.send(a, "Please begin")
		s.endTurn(a, "Said under the first login.")
		s.send(a, "Please go on")
		a.Play(mockmodel.Limited(time.Now().Add(time.Hour)))

		s.wantIn(work.Await(takeOver).Text(mockmodel.Assistant), "Said under the first login.")
		s.endTurn(work, "Said under the second.")
		transcripts := map[*agent]string{s.claude: "work/projects/*/*.jsonl", s.codex: "work/sessions/*/*/*/*.jsonl"}
		s.awaitFile(filepath.Join(s.Home, transcripts[a]), "Said under the second.")

		s.Must("switch", a.name)
		s.wantIn(a.Await(takeOver+" from "+map[*agent]string{s.claude: "Claude Code", s.codex: "Codex"}[a]+" (work)").Text(mockmodel.Assistant),
			"Said under the second.")
	})
}

func TestALoginThatCannotResumeStartsFromThePacket(t *testing.T) {
	s := newStory(t)
	work := s.addLogin(s.claude)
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
