package scripts

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// Git runs the reference-transaction hook just before a branch moves, and just after. By
// then a landing has swapped the files, and has not yet changed the index.
func TestAKilledLandingLosesNothing(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	w.Write("a.txt", "old\n")
	w.Write("mine.txt", "old\n")
	w.Commit("Begin")
	job := rig.JSON[api.AddedWorktree](w, "worktree", "add", "job").Path
	w.Sh("cd " + job + `; stepseal task create --title Job --objective Job; stepseal step add New --check 'test -f b.txt'
		echo new >a.txt; echo new >b.txt; stepseal step verify s1`)
	w.Sh("echo staged >mine.txt; git add mine.txt; echo unstaged >mine.txt")

	for _, kill := range []struct{ branch, state, want string }{
		{"job", "committed", "Begin old staged unstaged MM mine.txt"},
		{"main", "prepared", "Begin old staged unstaged MM mine.txt"},
		{"main", "committed", "New new staged unstaged MM mine.txt"},
	} {
		w.Write(".git/hooks/reference-transaction", fmt.Sprintf("#!/bin/sh\nif test $1 = %s && grep -q refs/heads/%s; then kill -9 %d; exit 1; fi\n",
			kill.state, kill.branch, rig.JSON[api.Host](w, "host", "status").PID))
		w.Sh("chmod +x .git/hooks/reference-transaction")
		if r := w.Run("task", "land", "--task", "t1"); !strings.Contains(r.Stderr, "the host stopped") {
			t.Fatalf("%v: the landing was not killed: %+v", kill, r)
		}
		w.Sh("rm .git/hooks/reference-transaction; stepseal fsck")
		state := w.Sh("git log -1 --format=%s; cat a.txt; git show :mine.txt; cat mine.txt; git status --porcelain; git -C " + job + " status --porcelain")
		if got := strings.Join(strings.Fields(state), " "); got != kill.want {
			t.Errorf("%v: afterwards there is %q", kill, got)
		}
	}
	if again := rig.JSON[view.Landed](w, "task", "land", "--task", "t1"); len(again.Commits) > 0 {
		t.Errorf("landing again gave %v", again.Commits)
	}
}
