package torture

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

var (
	kills = flag.Int("kills", 10, "how many commands to cut short, over all kinds of work")
	seed  = flag.Uint64("seed", 1, "the seed of every choice")
)

// turnsPerTask keeps a contract small, so that the last kill costs what the first did.
const turnsPerTask = 20

// trap stands in for git. Once armed, it kills the host at its Nth call of a verb,
// just before git runs or just after: moments that a timer would seldom hit.
const trap = `#!/bin/sh
if { read -r host verb n when <"$HOME/armed"; } 2>/dev/null && [ "$host" = "$PPID" ]; then
	case " $* " in *" $verb "*)
		echo "$host $verb $((n - 1)) $when" >"$HOME/armed"
		if [ "$n" = 1 ]; then
			[ "$when" = before ] || { real-git "$@"; exec kill -9 "$host"; }
			kill -9 "$host"
		fi
	esac
fi
exec real-git "$@"
`

// victim is a world, and all that its hosts have acknowledged of the current task.
type victim struct {
	*rig.World
	*rand.Rand
	t    *testing.T
	turn int
	pace time.Duration // how long the work takes when it is left alone

	notes       []string
	checkpoints map[contract.CheckpointID]string
	sealed      []contract.StepID
}

func TestNothingAcknowledgedIsLost(t *testing.T) {
	for i, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			v := newVictim(t, rand.New(rand.NewPCG(*seed, uint64(i))))
			want := (*kills + len(kinds) - 1) / len(kinds)
			cut := 0
			for ; cut < want && !t.Failed(); v.turn++ {
				if v.turn%turnsPerTask == 0 {
					v.newTask()
				}
				if v.suffer(kind) {
					cut++
				}
			}
			t.Logf("seed %d: %d kills cut the command short, and %d came just after its answer", *seed, cut, v.turn-cut)
		})
	}
}

func newVictim(t *testing.T, random *rand.Rand) *victim {
	v := &victim{World: rig.New(t), Rand: random, t: t}
	git := filepath.Join(v.Bin, "git")
	v.check(os.Rename(git, filepath.Join(v.Bin, "real-git")))
	syscall.ForkLock.RLock() // Another test's child must not inherit the script while it is open for writing.
	err := os.WriteFile(git, []byte(trap), 0o755)
	syscall.ForkLock.RUnlock()
	v.check(err)
	v.Configure(harnesses)
	v.fill("first")
	v.Commit("Begin")
	return v
}

func (v *victim) check(err error) {
	v.t.Helper()
	if err != nil {
		v.t.Fatal(err)
	}
}

func (v *victim) newTask() {
	v.Must("task", "create", "--title", fmt.Sprint("Endure ", v.turn), "--objective", "Lose nothing")
	v.notes = nil
	v.checkpoints = map[contract.CheckpointID]string{}
	v.sealed = nil
}

// suffer kills the host during one piece of work, with another writer beside it.
// It reports whether that cut the work short.
func (v *victim) suffer(k kind) bool {
	if v.pace == 0 {
		v.undisturbed(k.prepare(v))
	}
	w := k.prepare(v)
	host := rig.JSON[api.Host](v.World, "host", "status").PID
	if host <= 1 {
		v.t.Fatal("there is no host to kill")
	}
	kill := func() { _ = syscall.Kill(host, syscall.SIGKILL) } // The trap may have been first.
	aim := "a timer"
	delay := time.Duration(v.Float64() * float64(v.pace))
	if v.IntN(2) == 0 {
		aim = fmt.Sprint(k.moments[v.IntN(len(k.moments))], " ", []string{"before", "after"}[v.IntN(2)])
		delay = time.Hour
		v.Write(filepath.Join(v.Home, "armed"), fmt.Sprintln(host, aim))
	}
	note := fmt.Sprint("note ", v.turn)
	timer := time.AfterFunc(delay, kill)
	work := v.Start(w.args...)
	other := v.Start("note", "risk", note)
	result := work()
	noted := other()
	if timer.Stop() && !rig.Gone(host) {
		kill()
	}
	rig.Eventually(v.t, "the host to die", func() bool { return rig.Gone(host) })
	v.check(os.RemoveAll(filepath.Join(v.Home, "armed")))

	if noted.Exit == 0 {
		v.notes = append(v.notes, note)
	}
	v.inspect(w, result)
	if v.t.Failed() {
		v.t.Logf("turn %d of seed %d: %q was killed by %s, and exited %d\n%s%s", v.turn, *seed, w.args, aim, result.Exit, result.Stderr, result.Stdout)
	} else if result.Exit != 0 {
		v.undisturbed(w)
	}
	return result.Exit != 0
}

// undisturbed does a piece of work, or does it again, which must succeed.
func (v *victim) undisturbed(w work) {
	began := time.Now()
	out := v.Must(w.args...)
	v.pace = time.Since(began)
	w.acknowledged(out)
}

// inspect holds the next host to all that was promised.
func (v *victim) inspect(w work, result rig.Result) {
	r := v.Run("--json", "fsck")
	if health := decode[view.Health](v, r.Stdout); r.Exit != 0 || len(health.Findings) > 0 {
		v.t.Fatalf("turn %d: the next command exited %d\n%s%s", v.turn, r.Exit, r.Stdout, r.Stderr)
	}
	// Fsck does not rewrite it, so this is what the starting host left.
	if left, want := v.Read("handoff.md"), v.Must("export", "--format", "handoff"); left != want {
		v.t.Errorf("handoff.md is\n%s\nand the store says\n%s", left, want)
	}
	if result.Exit == 0 {
		w.acknowledged(result.Stdout)
	}
	task := rig.JSON[view.Task](v.World, "task", "show")
	w.whole(&task)
	for _, text := range v.notes {
		if !slices.ContainsFunc(task.Notes, func(n contract.Note) bool { return n.Text == text }) {
			v.t.Errorf("%q was acknowledged, and is gone", text)
		}
	}
	for _, id := range v.sealed {
		if status := task.Steps[id-1].Status; status != contract.Verified {
			v.t.Errorf("the seal of %s was acknowledged, and it is %s", id, status)
		}
	}
	kept := map[contract.CheckpointID]string{}
	for _, cp := range rig.JSON[[]contract.Checkpoint](v.World, "checkpoint", "list") {
		kept[cp.ID] = cp.Commit
	}
	for id, commit := range v.checkpoints {
		if kept[id] != commit {
			v.t.Errorf("checkpoint %s was acknowledged as %s, and is %q", id, commit, kept[id])
		}
	}
	if log := v.Read(filepath.Join(rig.JSON[api.Host](v.World, "host", "status").StateDir, "host.log")); log != "" {
		v.t.Errorf("a host logged:\n%s", log)
	}
}
