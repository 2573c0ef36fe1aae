//go:build conformance

package conformance

import (
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/session/api/pane"
)

// Each harness takes its first prompt in a new worktree. The second job breaks the first,
// and its agent is handed the failure and mends it.
func TestTwoHarnessesLandSideBySide(t *testing.T) {
	s := newStory(t)
	s.Write("lib.sh", "greet() { echo hello; }\n")
	s.Commit("Greet")
	s.term = s.OpenSized(pane.Size{Cols: 80, Rows: 24})
	s.term.WaitFor("Choose a harness")
	inWorktree := func(name string) string { return filepath.Join(s.Dir+".worktrees", name) }
	startJob := func(a *agent, harnessKeys, prompt string) {
		s.term.Leader("b" + prompt + rig.Enter + rig.Enter + harnessKeys)
		s.term.WaitFor("● " + a.name)
		s.term.Type(rig.Enter)
		a.Await(prompt)
		if a.awaitTools != nil {
			a.awaitTools()
		}
	}
	seal := func(a *agent, file, content string) {
		s.write(a, file, content)
		s.wantIn(s.claim(a, "s1"), "sealed")
		a.Play(mockmodel.Say("That is done."))
		s.term.WaitFor("That is done.")
		s.term.WaitFor("idle")
	}
	land := func(preview, outcome string) {
		s.term.Leader("L")
		s.term.WaitFor(preview)
		s.term.Type("y")
		s.term.WaitFor(outcome)
	}

	startJob(s.claude, "", "Add a banner")
	s.term.Leader("aPrint the banner\rsh banner.sh\r")
	s.term.WaitFor("Added step")
	seal(s.claude, inWorktree("add-a-banner/banner.sh"), ". ./lib.sh; greet\n")
	s.term.Leader("s")
	s.term.WaitFor("Another job?")
	startJob(s.codex, " ", "Rename greet")
	s.term.Leader("aCall it hail\rgrep -q hail lib.sh\r")
	s.term.WaitFor("Added step")
	seal(s.codex, inWorktree("rename-greet/lib.sh"), "hail() { echo hello; }\n")
	s.Must("task", "land", "--task", "t1")

	land("$ sh banner.sh", "it breaks Add a banner")
	s.term.Type("a")
	s.wantIn(s.codex.Await("The user tried to land").Text(mockmodel.User), "git merge main", "greet: ")
	seal(s.codex, inWorktree("rename-greet/lib.sh"), "hail() { echo hello; }\ngreet() { hail; }\n")
	land("main gets 3 commits", "Landed 3 commits in main.")
	s.wantIn(s.Sh("sh banner.sh"), "hello")
	s.term.Leader("t")
	s.term.WaitFor("in add-a-banner")
	s.term.Type("D")
	s.term.WaitFor("exists elsewhere")
	s.term.Type("y")
	s.term.WaitFor("Removed")
}
