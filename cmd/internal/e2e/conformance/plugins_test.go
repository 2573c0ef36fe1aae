//go:build conformance

package conformance

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/harness/opencode"
	"github.com/stepseal/stepseal/session/harness/pi"
)

// pluginHarnesses are the harnesses that report through a plugin.
var pluginHarnesses = []string{"opencode", "pi"}

func TestAPluginCompactsALongTurn(t *testing.T) {
	forAgents(t, pluginHarnesses, func(s *story, a *agent) {
		const over = 120_000
		s.plan()
		s.open(a, "--model", "mock/m2")
		first := s.send(a, "Please begin")
		s.wantIn(first.Model, "m2")
		s.wantOnePacket(first)
		s.checkClaimSeals(a)

		a.Play(mockmodel.Shell("sh check.sh").WithContext(over))
		next := a.Await(mockmodel.Summary)
		s.wantOnePacket(next)
		s.wantSection(packet(s.t, next), "Verified", "s1 English")
		for _, r := range a.Requests() {
			if r.IsCompaction {
				s.wantNotIn(r.Text(), "# stepseal packet")
			}
		}

		// It did not help, so it is not tried again.
		summaries := a.compactions()
		a.Do(mockmodel.Shell("sh check.sh").WithContext(over + 1))
		a.Do(mockmodel.Shell("sh check.sh").WithContext(over + 2))
		s.endTurnUsing(a, "Still large.", over+3)
		if gauge := s.awaitContextUsed(a, over+3); gauge.Window != 200_000 || a.compactions() != summaries {
			s.t.Errorf("the window is %d, and %d summaries have become %d", gauge.Window, summaries, a.compactions())
		}
	})
}

func (s *story) wantOnePacket(r mockmodel.Request) {
	s.t.Helper()
	if n := strings.Count(r.Text(), "# stepseal packet"); n != 1 {
		s.t.Errorf("%d packets in:\n%s", n, r.Text(mockmodel.User))
	}
}

func TestAPluginCarriesNewsAndClaims(t *testing.T) {
	forAgents(t, pluginHarnesses, func(s *story, a *agent) {
		s.plan()
		s.open(a)
		first := s.send(a, "Please begin\nwith two lines and a mention of @check.sh")

		s.Must("note", "decision", "Decided during a command")
		s.wantIn(a.Do(mockmodel.Shell("sh check.sh")), "Decided during a command")
		s.Must("note", "decision", "Decided during a call")
		s.wantIn(a.Do(mockmodel.CallTool("checkpoint", "{}")), "Decided during a call")
		s.endTurn(a, "The check fails.")

		s.Must("note", "decision", "Decided between turns")
		second := s.send(a, "Please go on")
		s.wantIn(second.Text(), "Decided between turns")
		if len(second.Messages) < len(first.Messages) || !slices.Equal(first.Messages, second.Messages[:len(first.Messages)]) {
			s.t.Error("the start of the conversation changed, which spoils a prompt cache")
		}
		s.endTurn(a, "It still fails.")

		s.Must("session", "stop")
		brief := s.Must("task", "resume")
		s.wantSection(brief, "Claims", "It still fails.", "sh check.sh")
		s.wantSection(brief, "What the user said", "with two lines", "Please go on")
	})
}

func TestAPluginWithoutStepsealDoesNoHarm(t *testing.T) {
	forAgents(t, pluginHarnesses, func(s *story, a *agent) {
		self := filepath.Join(s.Home, "stepseal")
		if err := os.Symlink(filepath.Join(s.Bin, "stepseal"), self); err != nil {
			s.t.Fatal(err)
		}
		s.Write(configFile(s.World, "opencode", "plugins/stepseal.js"), opencode.Plugin(self))
		s.Write(piFile(s.World, "extensions/stepseal.js"), pi.Extension(self))
		s.plan()
		s.term = s.openStandalone(a, "Please begin")
		s.wantSection(packet(s.t, a.Await("Please begin")), "Objective", objective)
		s.checkClaimSeals(a)

		if err := os.Remove(self); err != nil {
			s.t.Fatal(err)
		}
		s.write(a, "french.txt", "Bonjour\n")
		a.Play(mockmodel.Say("Done all the same."))
		s.term.WaitFor("Done all the same.")
		s.wantNotIn(s.term.Text(), "ENOENT")
	})
}

func TestAPluginSendsNothingUnderAMenu(t *testing.T) {
	menus := map[string]struct{ key, shown string }{"opencode": {"\x10", "Commands"}, "pi": {"\x0c", "Model Name"}}
	forAgents(t, pluginHarnesses, func(s *story, a *agent) {
		s.open(a)
		s.send(a, "Please begin")
		s.endTurn(a, "Begun.")
		s.term.Type(menus[a.name].key)
		s.term.WaitFor(menus[a.name].shown)
		rig.Eventually(s.t, "a refusal for the dialog", func() bool { // The first may be for the key just pressed.
			r := s.Run("session", "send", unwantedPrompt)
			return r.Exit == 0 || strings.Contains(r.Stderr, "dialog")
		})
		s.term.Type(rig.Escape)
		s.wantNotIn(s.send(a, "Please go on").Text(), unwantedPrompt)
	})
}
