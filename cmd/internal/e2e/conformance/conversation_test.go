//go:build conformance

package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api"
)

const (
	request      = "Add an English greeting to the project"
	refusalWords = "No marker files, use the log"
	toneQuestion = "Which tone should the greeting have?"
	// toneAnswer is the second of the options. The first would also be chosen by a stray Enter.
	toneAnswer  = "Formal"
	toneOptions = `[{"label": "Casual", "description": "As to a friend"}, {"label": "Formal", "description": "As to a judge"}]`
	finding     = "The check fails because check.sh greps english.txt, which does not exist yet. " +
		"I tried a symlink first, but that did not work, because the folder is copied."

	usersHalf  = "What the user"
	agentsHalf = "Claims"

	backspace = "\x7f"
)

// TestWhatWasSaidReachesTheNextModel uses each harness's own dialogs, and then switches.
func TestWhatWasSaidReachesTheNextModel(t *testing.T) {
	forAgents(t, allAgents(), func(s *story, a *agent) {
		next := s.codex
		if a == next {
			next = s.claude
		}
		s.open(a)
		s.send(a, request)
		a.Do(mockmodel.Shell("sh check.sh"))
		a.answerQuestion(s)
		a.refuse(s)
		a.AwaitFunc("with the refusal", func(r mockmodel.Request) bool { return r.Contains(refusalWords) })
		s.endLongTurn(a, finding, "copied.")
		s.send(a, "thanks")
		s.endTurn(a, "You are welcome.")

		brief := s.switchTo(next)
		s.wantSection(brief, "Objective", request)
		s.wantSection(brief, usersHalf, toneQuestion, toneAnswer, refusalWords, "touch "+riskyFile)
		s.wantNotIn(section(brief, usersHalf), "Casual", "symlink", "sub-agent", "stepseal packet")
		s.wantSection(brief, agentsHalf, "greps english.txt", "tried a symlink", "sh check.sh")
		s.wantStatus()
	})
}

// TestTheRealRequestOutlivesManyShortTurns is a new user's first afternoon.
func TestTheRealRequestOutlivesManyShortTurns(t *testing.T) {
	const (
		realRequest = "Add a CSV export to the orders page"
		rule        = "Never edit the migrations"
		cause       = "The test fails because exportRows reads the total in cents, and the header says dollars."
		shortTurns  = 34
	)
	s := newStory(t)
	s.Write("check.sh", `printf '%s\n' '--- FAIL: TestExportTotals (0.00s)' '    export_test.go:9: got 1250, want 12.50' FAIL
		printf 'FAIL\tshop/orders\t0.004s\n'
		exit 1`)
	s.Commit("Add a test")
	a := s.claude
	s.open(a)
	s.send(a, "hello")
	s.endTurn(a, "Hello! What shall we do?")
	s.send(a, realRequest)
	s.write(a, "export.txt", "id,total\n")
	s.endTurn(a, "I have begun the export.")
	s.send(a, rule)
	a.Do(mockmodel.Shell("sh check.sh"))
	s.endLongTurn(a, cause, "dollars.")
	for i := range shortTurns {
		s.send(a, fmt.Sprintf("ok, next (%d)", i))
		s.endTurn(a, fmt.Sprintf("Done (%d).", i))
	}

	brief := s.switchTo(s.codex)
	s.wantSection(brief, "Objective", realRequest)
	s.wantNotIn(section(brief, "Objective"), "hello")
	s.wantSection(brief, usersHalf, rule)
	s.wantSection(brief, agentsHalf, "TestExportTotals", "reads the total in cents")
	s.wantIn(brief, "export.txt")
}

// endLongTurn is like endTurn, for a message that takes several rows of the screen.
func (s *story) endLongTurn(a *agent, words, lastWord string) {
	s.t.Helper()
	a.Play(mockmodel.Say(words))
	s.term.WaitFor(lastWord)
	s.awaitState(a, api.Idle)
}

// pressUntil sends keys, and waits for the screen to show their effect.
func (s *story) pressUntil(keys, text string) {
	s.t.Helper()
	s.term.Type(keys)
	s.term.WaitFor(text)
}

// submit types words into a field, and presses Enter once they are drawn.
func (s *story) submit(words string) {
	s.t.Helper()
	s.term.Paste(words)
	s.term.WaitFor(words)
	s.term.Type(rig.Enter)
}

// submitUntilRequested is submit for Gemini, which takes an Enter that comes soon after a paste for a new line.
// It returns once the model has received the expected text.
func (s *story) submitUntilRequested(a *agent, words, expected string) {
	s.t.Helper()
	s.term.Paste(words)
	s.term.WaitFor(words)
	s.pressUntilRequested(a, rig.Enter, func(r mockmodel.Request) bool { return !r.IsSide && r.Contains(expected) })
}

// pressUntilRequested repeats a key now and then until the model receives a matching request, and returns the number
// of presses. It is for a harness that shows no sign of being ready for the key.
func (s *story) pressUntilRequested(a *agent, key string, match func(mockmodel.Request) bool) int {
	s.t.Helper()
	const pollsPerPress = 40
	polls := 0
	presses := 0
	rig.Eventually(s.t, fmt.Sprintf("the key %q to have its effect on the model", key), func() bool {
		if slices.ContainsFunc(a.Requests(), match) {
			return true
		}
		if polls%pollsPerPress == 0 {
			s.term.Type(key)
			presses++
		}
		polls++
		return false
	})
	return presses
}

// refuseAndExplain is for a dialog that takes no words. Escape ends the turn, and the words are the next prompt.
func (s *story) refuseAndExplain(a *agent) {
	s.t.Helper()
	a.Play(a.risky)
	s.term.WaitFor(a.question)
	s.term.Type(rig.Escape)
	s.term.WaitGone(a.question)
	s.send(a, refusalWords)
}

// answerWithKey has the agent ask its question with a tool, and presses the number of the answer.
// The question also has the given JSON members, which the tool requires.
func (s *story) answerWithKey(a *agent, tool, members string) {
	s.t.Helper()
	a.Play(mockmodel.CallNative(tool, fmt.Sprintf(`{"questions": [{"question": %q, "header": "Tone", "options": %s, %s}]}`,
		toneQuestion, toneOptions, members)))
	s.term.WaitFor("As to a judge")

	// Codex may drop a key that comes just as its dialog opens. Any that reach the prompt instead are deleted.
	presses := s.pressUntilRequested(a, "2", hasAnswer)
	s.term.Type(strings.Repeat(backspace, presses-1))
}

func hasAnswer(r mockmodel.Request) bool { return strings.Contains(r.Text(mockmodel.Tool), toneAnswer) }
