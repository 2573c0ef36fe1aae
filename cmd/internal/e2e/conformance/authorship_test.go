//go:build conformance

package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
)

const (
	template  = "Polish until it shines"
	takenBack = "Drop the greeting"
)

// editing describes a harness that saves a command's template as a prompt, and lets the user take a turn back.
type editing struct {
	defineCommand func(s *story) // defines /tidy
	takeBack      func(s *story)
	compacted     string // what it shows after a compaction
}

var editingHarnesses = map[string]editing{
	"gemini": {
		compacted: "Chat history compressed",
		defineCommand: func(s *story) {
			s.Write(geminiFile(s.World, "commands/tidy.toml"), fmt.Sprintf("prompt = %q\n", template+": {{args}}"))
		},
		takeBack: func(s *story) {
			s.runWhenReady("session", "send", "/rewind")
			s.term.WaitFor("Stay at current position")
			s.term.Type(rig.Up)
			s.term.WaitFor("● " + takenBack)
			s.pressUntil(rig.Enter, "Rewind conversation")
			s.term.Type(rig.Enter)
		},
	},
	"opencode": {
		compacted: mockmodel.Summary,
		defineCommand: func(s *story) {
			s.Write(configFile(s.World, "opencode", "commands/tidy.md"), template+": $ARGUMENTS\n")
		},
		takeBack: func(s *story) { s.pressUntil("\x18u", "1 message reverted") },
	},
	"pi": {
		compacted:     "Compacted from",
		defineCommand: func(s *story) { s.Write(piFile(s.World, "prompts/tidy.md"), template+": $@\n") },
		takeBack: func(s *story) {
			s.submit("/tree")
			s.term.WaitFor("Session Tree")
			s.pressUntil(rig.Up+rig.Enter, "No summary")
			s.term.Type(rig.Enter)
		},
	},
}

func TestTemplatesAndUndoneTurnsAreNotTheUsersWords(t *testing.T) {
	forAgents(t, slices.Sorted(maps.Keys(editingHarnesses)), func(s *story, a *agent) {
		editingHarnesses[a.name].defineCommand(s)
		s.open(a)
		s.send(a, request)
		s.endTurn(a, "It is added.")
		s.submitUntilRequested(a, "/tidy english.txt", template)
		s.endTurn(a, "It is tidy.")
		s.send(a, takenBack)
		s.endTurn(a, "It is dropped.")

		editingHarnesses[a.name].takeBack(s)
		s.term.WaitGone("It is dropped.")
		s.term.WaitFor(takenBack) // It is back in the editor.
		s.term.Type(strings.Repeat(backspace, len(takenBack)))
		s.term.WaitGone(takenBack)
		s.send(a, "Keep it short")
		s.endTurn(a, "It is short.")
		s.runWhenReady("session", "compact")
		a.AwaitFunc("for a summary", func(r mockmodel.Request) bool { return r.IsCompaction })
		s.term.WaitFor(editingHarnesses[a.name].compacted)
		s.awaitState(a, api.Idle)

		s.Must("switch", "shell")
		brief := s.Must("task", "resume")
		s.wantSection(brief, usersHalf, "/tidy english.txt", "Keep it short")
		s.wantSection(brief, agentsHalf, mockmodel.Summary)
		s.wantNotIn(brief, template, takenBack, "It is dropped.")
	})
}

func TestGeminisPlanReachesTheNextModel(t *testing.T) {
	const objection = "Too heavy, stream it"
	s := newStory(t, "gemini")
	a := s.agents["gemini"]
	s.open(a, "--approval-mode", "plan")
	s.send(a, request)
	propose := func(title string) {
		a.Do(mockmodel.WriteFile("greeting.md", "# "+title+"\nWrite english.txt.\n"))
		a.Play(mockmodel.CallNative("exit_plan_mode", `{"plan_filename": "greeting.md"}`))
		s.term.WaitFor("Ready to start implementation?")
		s.term.WaitFor(title)
	}
	propose("Buffer every greeting")
	s.pressUntil(rig.Up, "● 3.")
	s.submitUntilRequested(a, objection, "Plan rejected")
	s.term.WaitGone("Ready to start implementation?")
	propose("Stream each greeting")
	s.term.Type("2")
	a.Await("Plan approved")
	s.endTurn(a, "I shall begin.")

	brief := s.switchTo(s.codex)
	s.wantIn(brief, objection, "Stream each greeting", "Write english.txt.")
}
