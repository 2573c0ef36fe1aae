package torture

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
)

// kind is a sort of work that a host is killed in.
type kind struct {
	name    string
	moments []string // calls of git that are worth a kill: a verb, and which call of it
	prepare func(*victim) work
}

// work is one command, which is safe to repeat if it is cut short.
type work struct {
	args []string
	// acknowledged takes its answer, and whole fails if it is now half done.
	acknowledged func(output string)
	whole        func(*view.Task)
}

var kinds = []kind{
	{"writes", []string{"commit-tree 1", "update-ref 1", "write-tree 2"}, (*victim).write},
	{"seals", []string{"update-ref 1", "update-ref 2", "commit-tree 2", "diff-tree 3"}, (*victim).seal},
	{"restores", []string{"update-ref 1", "read-tree 1"}, (*victim).restore},
	{"switches", []string{"commit-tree 1", "update-ref 1", "diff-tree 2"}, (*victim).change},
	{"promotions", []string{"update-ref 2", "update-ref 3", "update-ref 4", "--no-recurse-submodules 1", "--no-recurse-submodules 2"}, (*victim).promote},
}

// files is how many change together, so that half a change would show.
const files = 12

var harnesses = fmt.Sprintf(`[harness.a]
command = ["cat"]
[harness.b]
command = ["cat"]
[harness.worker]
headless = ["sh", "-c", 'cat >/dev/null; read -r text <"$HOME/wanted"; i=0; while [ $i -lt %d ]; do echo $text >src/$i; i=$((i + 1)); done']`, files)

func decode[T any](v *victim, output string) (value T) {
	v.t.Helper()
	if err := json.Unmarshal([]byte(output), &value); err != nil {
		v.t.Fatalf("%v in\n%s", err, output)
	}
	return value
}

// fill writes the same text in every file, and returns it.
func (v *victim) fill(word string) string {
	text := fmt.Sprint(word, v.Uint32())
	for i := range files {
		v.Write(fmt.Sprint("src/", i), text+"\n")
	}
	return text
}

// content is the text that every file must share.
func (v *victim) content() string {
	first := v.Read("src/0")
	for i := range files {
		if text := v.Read(fmt.Sprint("src/", i)); text != first {
			v.t.Errorf("the tree is a mixture of %q and %q", first, text)
		}
	}
	return strings.TrimSpace(first)
}

func (v *victim) wantContent(want string) {
	v.t.Helper()
	if got := v.content(); got != want {
		v.t.Errorf("the files hold %q, want %q", got, want)
	}
}

func (v *victim) wantSaved(commit, want string) {
	v.t.Helper()
	if got := v.Git("show", commit+":src/0"); got != want {
		v.t.Errorf("checkpoint %s holds %q, want %q", commit, got, want)
	}
}

func (v *victim) checkpoint(id contract.CheckpointID) contract.Checkpoint {
	all := rig.JSON[[]contract.Checkpoint](v.World, "checkpoint", "list")
	if id == 0 {
		return all[len(all)-1]
	}
	return all[id-1]
}

func (v *victim) write() work {
	text := v.fill("written")
	return work{
		args: []string{"--json", "task", "checkpoint"},
		acknowledged: func(output string) {
			cp := decode[contract.Checkpoint](v, output)
			v.checkpoints[cp.ID] = cp.Commit
			v.wantSaved(cp.Commit, text)
		},
		whole: func(*view.Task) { v.wantContent(text) },
	}
}

// addStep adds one that passes once the files hold text, as do all before it.
func (v *victim) addStep(text string) contract.StepID {
	v.Write(v.Home+"/wanted", text+"\n")
	return rig.JSON[view.Step](v.World, "step", "add", text, "--check", "cmp "+v.Home+"/wanted src/0").ID
}

// sealedWhole reports whether a step is sealed, which only its own work may have done.
func (v *victim) sealedWhole(task *view.Task, id contract.StepID, text string) bool {
	step := task.Steps[id-1]
	if step.Status != contract.Verified {
		return false
	}
	if task.Accepted != step.Seal.Checkpoint {
		v.t.Errorf("%s is sealed at %s, and %s is accepted", id, step.Seal.Checkpoint, task.Accepted)
	}
	v.wantSaved(v.checkpoint(step.Seal.Checkpoint).Commit, text)
	return true
}

func (v *victim) seal() work {
	text := v.fill("sealed")
	id := v.addStep(text)
	return work{
		args:         []string{"step", "verify", id.String()},
		acknowledged: func(string) { v.sealed = append(v.sealed, id) },
		whole:        func(task *view.Task) { v.sealedWhole(task, id, text) },
	}
}

func (v *victim) restore() work {
	then := v.fill("then")
	cp := rig.JSON[contract.Checkpoint](v.World, "task", "checkpoint")
	v.checkpoints[cp.ID] = cp.Commit
	now := v.fill("now")
	return work{
		args:         []string{"checkpoint", "restore", cp.ID.String()},
		acknowledged: func(string) { v.wantContent(then) },
		whole: func(*view.Task) {
			if v.content() != now { // It took place, so it can be undone.
				v.wantContent(then)
				v.wantSaved(v.checkpoint(0).Commit, now)
			}
		},
	}
}

func (v *victim) change() work {
	v.Must("switch", "a")
	text := v.fill("carried")
	return work{
		args: []string{"switch", "b"},
		acknowledged: func(string) {
			tickets := rig.JSON[[]contract.Ticket](v.World, "ticket", "list")
			if last := tickets[len(tickets)-1]; last.Target != "b" {
				v.t.Errorf("the switch was acknowledged, and the last ticket is %+v", last)
			} else {
				v.wantSaved(v.checkpoint(last.Checkpoint).Commit, text)
			}
		},
		whole: func(*view.Task) { v.wantContent(text) },
	}
}

func (v *victim) promote() work {
	before := v.content()
	text := fmt.Sprint("promoted", v.Uint32())
	id := v.addStep(text)
	return work{
		args:         []string{"run", "--executor", "worker", "--sandbox", "off"},
		acknowledged: func(string) { v.sealed = append(v.sealed, id) },
		whole: func(task *view.Task) {
			if v.sealedWhole(task, id, text) {
				v.wantContent(text)
			} else {
				v.wantContent(before)
			}
			tickets := rig.JSON[[]contract.Ticket](v.World, "ticket", "list")
			if slices.ContainsFunc(tickets, func(t contract.Ticket) bool { return t.Open() || t.Round.Promotion != nil }) {
				v.t.Errorf("a round was left unfinished: %+v", tickets)
			}
		},
	}
}
