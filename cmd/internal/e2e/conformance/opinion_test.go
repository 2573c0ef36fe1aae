//go:build conformance

package conformance

import (
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestASecondOpinionReachesTheFirstAgent(t *testing.T) {
	s := newStory(t)
	s.Configure("[run]\nenv = [\"npm_config_offline\"]")
	s.plan()
	s.open(s.claude)
	s.prompt(s.claude, "Begin the work")
	s.write(s.claude, "english.txt", "Helo\n")
	s.endTurn(s.claude, "My own account of it.")

	s.codex.Play(mockmodel.Shell("echo lost >>"+s.Path(".git/intruder")), mockmodel.Say(
		`{"verdict":"fail","reason":"One word is wrong.","findings":[{"path":"english.txt","line":1,"severity":"high","text":"Hello is misspelt."},{"text":"Add a full stop."}]}`))
	s.term.Leader("O")
	s.term.WaitFor("Ask for a second opinion")
	s.term.Type(rig.Enter)
	if r := s.codex.Await("+Helo"); !r.Contains(constraint) || r.Contains("My own account") {
		t.Errorf("the reviewer was told:\n%s", r.Text())
	}
	s.term.WaitFor("codex has 2 findings")
	if s.Exists(".git/intruder") {
		t.Error("the reviewer reached the user's repository")
	}

	s.term.Leader("O")
	s.term.WaitFor("One word is wrong.")
	s.term.Type("xs")
	if r := s.claude.Await("Hello is misspelt."); !r.Contains("My own account") || r.Contains("Add a full stop.") {
		t.Errorf("the first agent was told:\n%s", r.Text())
	}
	s.endTurn(s.claude, "Mended.")
	s.wantNotIn(s.Must("prompt", "list"), "misspelt")
}
