package sessions

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
)

// The critic finds something only if it was given the contract and the diff, and its copy has the work.
const reviewers = `
[harness.critic]
headless = ["sh", "-c", '''
prompt=$(cat)
case $prompt in *"Be brief"*"+Helo"*) grep -q Helo hello.txt || exit 1 ;; *) exit 1 ;; esac
echo '{"verdict":"fail","cost_usd":0.5,"findings":[{"path":"hello.txt","line":1,"text":"Misspelt"},{"text":"Too short"}]}' ''']
[harness.meddler]
headless = ["sh", "-c", '''echo Hello >hello.txt; echo '{"verdict":"pass"}' ''']
`

func TestASecondOpinionChangesNothingUntilItIsSent(t *testing.T) {
	t.Parallel()
	s := newPlannedFixture(t, reviewers)
	agent := s.startAgent()
	s.wantRefusal(1, "nothing to review", "review")
	s.Write("hello.txt", "Helo\n")
	before := rig.JSON[view.Task](s.World, "task", "show").Version

	s.wantRefusal(1, "changed the files", "review", "--harness", "meddler")
	wantIn(t, s.Must("review"), "critic has 2 findings ($0.50)", "hello.txt:1: Misspelt")
	after := rig.JSON[view.Task](s.World, "task", "show").Version
	if s.Read("hello.txt") != "Helo\n" || after != before || strings.Contains(s.Must("task", "resume"), "Misspelt") {
		t.Errorf("the review changed the files, the packet, or the version from %d to %d", before, after)
	}
	wantIn(t, s.Must("usage"), "critic, unattended", "$0.50")

	s.wantRefusal(2, "no finding 3", "review", "send", "1,3")
	agent.DrawPrompt("half a sent")
	s.awaitScreen("half a sent")
	s.wantRefusal(3, "draft", "review", "send", "2")
	wantNothingTyped(t, agent)

	agent.DrawPrompt("\x1b[2mready\x1b[m")
	s.awaitScreen("ready")
	sent := s.Start("review", "send", "2")
	agent.AwaitTyped("say why it does not.")
	typed := agent.Typed()
	agent.Prompt("[stepseal] The user passes on these findings")
	if r := sent(); r.Exit != 0 || !strings.Contains(typed, "Too short") || strings.Contains(typed, "Misspelt") {
		t.Errorf("exit %d: %s\nThe agent was sent %q", r.Exit, r.Stderr, typed)
	}
	s.Write("hello.txt", "Hello there\n")
	wantIn(t, s.Must("review", "show"), "have changed since", "[sent] Too short", " 1  hello.txt")
}
