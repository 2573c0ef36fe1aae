package torture

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/view"
)

// prepareLanding seals a step in a second worktree, to be landed in main, where the user has edits of their own.
func (c *crashTest) prepareLanding() work {
	if c.Dir == c.mainDir {
		c.Must("worktree", "add", "job")
		c.Dir = c.mainDir + ".worktrees/job"
		c.newTask()
	}
	if c.IntN(2) == 0 { // The landing then needs a merge commit.
		c.Write(c.mainDir+"/other.txt", fmt.Sprint(c.turn))
		c.Git("-C", c.mainDir, "add", "other.txt")
		c.Git("-C", c.mainDir, "commit", "--quiet", "--message", "Work on main", "other.txt")
	}
	wantEditsKept := c.holdUsersEdits()
	before := c.contentIn(c.mainDir)
	text := c.writeFiles("landed")
	id := c.addStep(text)
	c.Must("step", "verify", id.String())
	c.sealed = append(c.sealed, id)

	gitDir := c.mainDir + "/.git"
	oldTarget := peek(gitDir + "/refs/heads/main")
	oldBranch := peek(gitDir + "/refs/heads/job")
	isCommitting := func() bool { return c.Exists(gitDir + "/worktrees/job/stepseal-move") }
	hasCommitted := func() bool { return peek(gitDir+"/refs/heads/job") != oldBranch && !isCommitting() }
	hasTargetMoved := func() bool { return peek(gitDir+"/refs/heads/main") != oldTarget }
	isMoving := func() bool { return c.Exists(gitDir + "/stepseal-move") }

	wantMainToHold := func(want string) {
		wantEditsKept()
		c.wantSaved("main", want)
		if got := c.contentIn(c.mainDir); got != want {
			c.t.Errorf("the files of main hold %q, and its commit holds %q", got, want)
		}
		c.wantContent(text)
		if staged := c.Git("diff", "--cached", "--name-only"); staged != "" {
			c.t.Errorf("the task's index was left behind its branch in %q", staged)
		}
	}
	wantLanded := func() {
		wantMainToHold(text)
		c.Git("merge-base", "--is-ancestor", strings.TrimSpace(oldTarget), "main")
		subjects := strings.Split(c.Git("log", "--format=%s", "main", "job"), "\n")
		commits := slices.DeleteFunc(subjects, func(subject string) bool { return subject != text })
		if len(commits) != 1 {
			c.t.Errorf("the seal has %d commits", len(commits))
		}
	}
	return work{
		args: []string{"task", "land"},
		stages: append(c.swapStages(),
			stage{"committing", isCommitting},
			stage{"merging and checking", func() bool { return hasCommitted() && !hasTargetMoved() && !isMoving() }},
			stage{"moving the target", func() bool { return isMoving() && !hasTargetMoved() }},
			stage{"updating the target's index", func() bool { return isMoving() && hasTargetMoved() }}),
		acknowledged: func(string) { wantLanded() },
		wantAtomic: func(*view.Task) {
			if hasTargetMoved() {
				wantLanded()
			} else {
				wantMainToHold(before)
			}
		},
	}
}
