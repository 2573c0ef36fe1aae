package torture

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// kind is a type of work during which the host is killed.
type kind struct {
	name       string
	killPoints []string // the git calls to kill at, each as a subcommand and the number of its call
	prepare    func(*crashTest) work
}

// work is one command, which is safe to repeat if it is cut short.
type work struct {
	args  []string
	input string
	// stages are the states on disk that exist only while the work is half done. If there are any, a
	// kill counts only when it leaves one of them behind.
	stages []stage
	// hasTranscript says that the next host may have more to read than the killed one had stored.
	hasTranscript bool
	// acknowledged records the command's output. wantAtomic fails the test if the work is half done.
	acknowledged func(output string)
	wantAtomic   func(*view.Task)
}

// stage is a part of a piece of work. isUnderWay only reads files, and is quick, since a kill waits on it.
type stage struct {
	name       string
	isUnderWay func() bool
}

var kinds = []kind{
	{"writes", []string{"commit-tree 1", "update-ref 1", "write-tree 2"}, (*crashTest).prepareCheckpoint},
	{"seals", []string{"update-ref 1", "update-ref 2", "commit-tree 2", "diff-tree 3"}, (*crashTest).prepareSeal},
	{"restores", []string{"update-ref 1", "read-tree 1"}, (*crashTest).prepareRestore},
	{"switches", []string{"commit-tree 1", "update-ref 1", "diff-tree 2"}, (*crashTest).prepareSwitch},
	{"promotions", []string{"update-ref 2", "update-ref 3", "update-ref 4", "--no-recurse-submodules 1", "--no-recurse-submodules 2"}, (*crashTest).preparePromotion},
	{"landings", []string{"commit 1", "--index-info 1", "--index-info 2", "merge-tree 3", "Fast-forward 1"}, (*crashTest).prepareLanding},
	{"forgetting", []string{"update-ref 1", "update-ref 2", "update-ref 3", "prune 1"}, (*crashTest).prepareForget},
	{"records", nil, (*crashTest).prepareRecord},
}

// fileCount is the number of files that change together, so that a partial change would show.
const fileCount = 12

// restoredFileCount is larger, because twelve files are swapped before a kill can arrive.
const restoredFileCount = 200

var harnesses = fmt.Sprintf(`[harness.a]
command = ["cat"]
[harness.b]
command = ["cat"]
[harness.worker]
headless = ["sh", "-c", 'cat >/dev/null; read -r text <"$HOME/wanted"; i=0; while [ $i -lt %d ]; do echo $text >src/$i; i=$((i + 1)); done']`, fileCount)

func decode[T any](c *crashTest, output string) (value T) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(output), &value); err != nil {
		c.t.Fatalf("%v in\n%s", err, output)
	}
	return value
}

// writeFiles writes the same text in every file, and returns it.
func (c *crashTest) writeFiles(word string) string {
	text := fmt.Sprint(word, c.Uint32())
	for i := range c.fileCount {
		c.Write(fmt.Sprint("src/", i), text+"\n")
	}
	return text
}

// content returns the files' text, and fails the test if the files differ.
func (c *crashTest) content() string { return c.contentIn(c.Dir) }

func (c *crashTest) contentIn(dir string) string {
	first := c.Read(dir + "/src/0")
	for i := range c.fileCount {
		if text := c.Read(fmt.Sprint(dir, "/src/", i)); text != first {
			c.t.Errorf("%s has a mixture of %q and %q", dir, first, text)
			break
		}
	}
	return strings.TrimSpace(first)
}

// peek returns what a file holds at this moment, or "" if it cannot be read.
func peek(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

// whileExists returns the stage during which a file exists.
func (c *crashTest) whileExists(name, path string) stage {
	return stage{name, func() bool { return c.Exists(path) }}
}

// swapStages are the stages in which the files of the main worktree are replaced.
func (c *crashTest) swapStages() []stage {
	swap := c.mainDir + "/.git/stepseal-restore"
	return []stage{
		{"staging the new files", func() bool { return c.Exists(swap+"/new") && !c.Exists(swap+"/journal") }},
		c.whileExists("swapping the files", swap+"/journal"),
	}
}

// holdUsersEdits gives the main worktree a file with a staged edit and a further edit that is not staged.
// It returns a function that fails the test if either has changed.
func (c *crashTest) holdUsersEdits() (wantKept func()) {
	path := c.mainDir + "/mine.txt"
	staged := fmt.Sprint("staged", c.turn)
	c.Write(path, staged)
	c.Git("-C", c.mainDir, "add", "mine.txt")
	c.Write(path, "unstaged")
	return func() {
		if got := c.Read(path); got != "unstaged" {
			c.t.Errorf("the user's edit has become %q", got)
		}
		if got := c.Git("-C", c.mainDir, "show", ":mine.txt"); got != staged {
			c.t.Errorf("the user's staged edit has become %q", got)
		}
		if got := c.Git("-C", c.mainDir, "diff", "--cached", "--name-only"); got != "mine.txt" {
			c.t.Errorf("the index differs from HEAD in %q, and the user staged only mine.txt", got)
		}
	}
}

func (c *crashTest) wantContent(want string) {
	c.t.Helper()
	if got := c.content(); got != want {
		c.t.Errorf("the files hold %q, want %q", got, want)
	}
}

func (c *crashTest) wantSaved(commit, want string) {
	c.t.Helper()
	if got := c.Git("show", commit+":src/0"); got != want {
		c.t.Errorf("checkpoint %s holds %q, want %q", commit, got, want)
	}
}

func (c *crashTest) checkpoint(id contract.CheckpointID) contract.Checkpoint {
	all := rig.JSON[[]contract.Checkpoint](c.World, "checkpoint", "list")
	if id == 0 {
		return all[len(all)-1]
	}
	return all[id-1]
}

func (c *crashTest) prepareCheckpoint() work {
	text := c.writeFiles("written")
	return work{
		args: []string{"--json", "task", "checkpoint"},
		acknowledged: func(output string) {
			cp := decode[contract.Checkpoint](c, output)
			c.checkpoints[cp.ID] = cp.Commit
			c.wantSaved(cp.Commit, text)
		},
		wantAtomic: func(*view.Task) { c.wantContent(text) },
	}
}

// addStep adds a step whose check passes once the files hold text. The checks of all earlier steps then
// pass too.
func (c *crashTest) addStep(text string) contract.StepID {
	c.Write(c.Home+"/wanted", text+"\n")
	return rig.JSON[view.Step](c.World, "step", "add", text, "--check", "cmp "+c.Home+"/wanted src/0").ID
}

// isSealed reports whether a step is sealed. If so, it checks that the accepted checkpoint holds the
// step's own work.
func (c *crashTest) isSealed(task *view.Task, id contract.StepID, text string) bool {
	step := task.Steps[id-1]
	if step.Status != contract.Verified {
		return false
	}
	if task.Accepted != step.Seal.Checkpoint {
		c.t.Errorf("%s is sealed at %s, and %s is accepted", id, step.Seal.Checkpoint, task.Accepted)
	}
	c.wantSaved(c.checkpoint(step.Seal.Checkpoint).Commit, text)
	return true
}

func (c *crashTest) prepareSeal() work {
	text := c.writeFiles("sealed")
	id := c.addStep(text)
	return work{
		args:         []string{"step", "verify", id.String()},
		acknowledged: func(string) { c.sealed = append(c.sealed, id) },
		wantAtomic:   func(task *view.Task) { c.isSealed(task, id, text) },
	}
}

func (c *crashTest) prepareRestore() work {
	c.fileCount = restoredFileCount
	wantEditsKept := c.holdUsersEdits()
	head := c.Git("rev-parse", "HEAD")
	then := c.writeFiles("then")
	cp := rig.JSON[contract.Checkpoint](c.World, "task", "checkpoint")
	c.checkpoints[cp.ID] = cp.Commit
	now := c.writeFiles("now")
	return work{
		args:         []string{"checkpoint", "restore", cp.ID.String()},
		stages:       c.swapStages(),
		acknowledged: func(string) { c.wantContent(then) },
		wantAtomic: func(*view.Task) {
			wantEditsKept()
			if got := c.Git("rev-parse", "HEAD"); got != head {
				c.t.Errorf("a restore moved HEAD from %s to %s", head, got)
			}
			if c.content() != now { // The restore happened, so it must be possible to undo it.
				c.wantContent(then)
				c.wantSaved(c.checkpoint(0).Commit, now)
			}
		},
	}
}

func (c *crashTest) prepareSwitch() work {
	c.Must("switch", "a")
	text := c.writeFiles("carried")
	return work{
		args: []string{"switch", "b"},
		acknowledged: func(string) {
			tickets := rig.JSON[[]contract.Ticket](c.World, "ticket", "list")
			if last := tickets[len(tickets)-1]; last.Target != "b" {
				c.t.Errorf("the switch was acknowledged, and the last ticket is %+v", last)
			} else {
				c.wantSaved(c.checkpoint(last.Checkpoint).Commit, text)
			}
		},
		wantAtomic: func(*view.Task) { c.wantContent(text) },
	}
}

func (c *crashTest) preparePromotion() work {
	before := c.content()
	text := fmt.Sprint("promoted", c.Uint32())
	id := c.addStep(text)
	return work{
		args:         []string{"run", "--executor", "worker", "--sandbox", "off"},
		acknowledged: func(string) { c.sealed = append(c.sealed, id) },
		wantAtomic: func(task *view.Task) {
			if c.isSealed(task, id, text) {
				c.wantContent(text)
			} else {
				c.wantContent(before)
			}
			tickets := rig.JSON[[]contract.Ticket](c.World, "ticket", "list")
			if slices.ContainsFunc(tickets, func(t contract.Ticket) bool { return t.IsOpen() || t.Round.Promotion != nil }) {
				c.t.Errorf("a round was left unfinished: %+v", tickets)
			}
		},
	}
}
