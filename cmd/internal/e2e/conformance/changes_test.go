//go:build conformance

package conformance

import (
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
)

func TestATurnIsCommentedOnAndUndoneAndAnAnswerWakesTheAgent(t *testing.T) {
	forEachAgent(t, func(s *story, a *agent) {
		s.plan()
		s.open(a)
		s.send(a, "Write the English greeting")
		s.write(a, "english.txt", "Hi\n")
		s.endTurn(a, "I have written it.")
		s.Must("session", "wait")
		s.wantIn(s.Must("diff", "turn"), "+Hi")

		s.Must("comment", "add", "english.txt:1", "Be more formal")
		s.Must("comment", "add", "check.sh", "Leave this alone")
		s.Must("turn", "undo")
		s.wantStatus()
		s.runWhenReady("comment", "send")
		request := a.Await("Be more formal")
		s.wantIn(request.Latest("Be more formal"), "Leave this alone", "english.txt:1 `Hi`")
		s.wantIn(request.Latest("the user undid"), "english.txt")

		if a == s.claude {
			awaitTools(a, "stepseal")
		}
		a.Do(mockmodel.CallTool("propose_steps", `{"steps": [{"title": "German"}]}`))
		s.endTurn(a, "I have proposed a step.")
		s.Must("session", "wait", "--for", "asks")
		s.Must("reject", "i1", "--why", "Three are enough")
		s.wantIn(a.Await("The user has answered").Latest("The user has answered"), "Three are enough")
	})
}
