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

// turnsPerTask keeps a contract small, so that the last kill takes no longer than the first.
const turnsPerTask = 20

// gitWrapper is a wrapper around git. Once $HOME/armed names the host, a git subcommand and a count N, it kills
// the host just before or just after its Nth call of that subcommand. A timer would seldom hit those
// moments.
const gitWrapper = `#!/bin/sh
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

// crashTest is a world whose host gets killed. It records what the hosts have acknowledged for the current
// task.
type crashTest struct {
	*rig.World
	*rand.Rand
	t        *testing.T
	turn     int
	duration time.Duration // how long the work takes when it is left alone

	notes       []string
	checkpoints map[contract.CheckpointID]string
	sealed      []contract.StepID
}

func TestNothingAcknowledgedIsLost(t *testing.T) {
	for i, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			c := newCrashTest(t, rand.New(rand.NewPCG(*seed, uint64(i))))
			want := (*kills + len(kinds) - 1) / len(kinds)
			cut := 0
			for ; cut < want && !t.Failed(); c.turn++ {
				if c.turn%turnsPerTask == 0 {
					c.newTask()
				}
				if c.killDuring(kind) {
					cut++
				}
			}
			t.Logf("seed %d: %d kills cut the command short, and %d came just after its answer", *seed, cut, c.turn-cut)
		})
	}
}

func newCrashTest(t *testing.T, random *rand.Rand) *crashTest {
	c := &crashTest{World: rig.New(t), Rand: random, t: t}
	git := filepath.Join(c.Bin, "git")
	c.check(os.Rename(git, filepath.Join(c.Bin, "real-git")))
	syscall.ForkLock.RLock() // Another test's child must not inherit the script while it is open for writing.
	err := os.WriteFile(git, []byte(gitWrapper), 0o755)
	syscall.ForkLock.RUnlock()
	c.check(err)
	c.Configure(harnesses)
	c.writeFiles("first")
	c.Commit("Begin")
	return c
}

func (c *crashTest) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *crashTest) newTask() {
	c.Must("task", "create", "--title", fmt.Sprint("Endure ", c.turn), "--objective", "Lose nothing")
	c.notes = nil
	c.checkpoints = map[contract.CheckpointID]string{}
	c.sealed = nil
}

// killDuring kills the host during one piece of work, while another command writes too. It reports whether the
// kill interrupted the work.
func (c *crashTest) killDuring(k kind) bool {
	if c.duration == 0 {
		c.runWithoutKill(k.prepare(c))
	}
	w := k.prepare(c)
	host := rig.JSON[api.Host](c.World, "host", "status").PID
	if host <= 1 {
		c.t.Fatal("there is no host to kill")
	}
	kill := func() { _ = syscall.Kill(host, syscall.SIGKILL) } // The git wrapper may have killed it already.
	aim := "a timer"
	delay := time.Duration(c.Float64() * float64(c.duration))
	if c.IntN(2) == 0 {
		aim = fmt.Sprint(k.killPoints[c.IntN(len(k.killPoints))], " ", []string{"before", "after"}[c.IntN(2)])
		delay = time.Hour
		c.Write(filepath.Join(c.Home, "armed"), fmt.Sprintln(host, aim))
	}
	note := fmt.Sprint("note ", c.turn)
	timer := time.AfterFunc(delay, kill)
	work := c.Start(w.args...)
	other := c.Start("note", "risk", note)
	result := work()
	noted := other()
	if timer.Stop() && !rig.HasExited(host) {
		kill()
	}
	rig.Eventually(c.t, "the host to die", func() bool { return rig.HasExited(host) })
	c.check(os.RemoveAll(filepath.Join(c.Home, "armed")))

	if noted.Exit == 0 {
		c.notes = append(c.notes, note)
	}
	c.wantNothingLost(w, result)
	if c.t.Failed() {
		c.t.Logf("turn %d of seed %d: %q was killed by %s, and exited %d\n%s%s",
			c.turn, *seed, w.args, aim, result.Exit, result.Stderr, result.Stdout)
	} else if result.Exit != 0 {
		c.runWithoutKill(w)
	}
	return result.Exit != 0
}

// runWithoutKill runs or repeats a piece of work without a kill. The work must succeed.
func (c *crashTest) runWithoutKill(w work) {
	began := time.Now()
	out := c.Must(w.args...)
	c.duration = time.Since(began)
	w.acknowledged(out)
}

// wantNothingLost checks that the next host still has everything that was acknowledged.
func (c *crashTest) wantNothingLost(w work, result rig.Result) {
	r := c.Run("--json", "fsck")
	health := decode[view.Health](c, r.Stdout)
	if r.Exit != 0 || len(health.Findings) > 0 {
		c.t.Fatalf("turn %d: the next command exited %d\n%s%s", c.turn, r.Exit, r.Stdout, r.Stderr)
	}
	// fsck does not rewrite handoff.md, so the file is as the starting host left it.
	onDisk := c.Read("handoff.md")
	want := c.Must("export", "--format", "handoff")
	if onDisk != want {
		c.t.Errorf("handoff.md is\n%s\nand the store says\n%s", onDisk, want)
	}
	if result.Exit == 0 {
		w.acknowledged(result.Stdout)
	}
	task := rig.JSON[view.Task](c.World, "task", "show")
	w.wantAtomic(&task)
	for _, text := range c.notes {
		if !slices.ContainsFunc(task.Notes, func(n contract.Note) bool { return n.Text == text }) {
			c.t.Errorf("%q was acknowledged, and is gone", text)
		}
	}
	for _, id := range c.sealed {
		if status := task.Steps[id-1].Status; status != contract.Verified {
			c.t.Errorf("the seal of %s was acknowledged, and it is %s", id, status)
		}
	}
	kept := map[contract.CheckpointID]string{}
	for _, cp := range rig.JSON[[]contract.Checkpoint](c.World, "checkpoint", "list") {
		kept[cp.ID] = cp.Commit
	}
	for id, commit := range c.checkpoints {
		if kept[id] != commit {
			c.t.Errorf("checkpoint %s was acknowledged as %s, and is %q", id, commit, kept[id])
		}
	}
	if log := c.Read(filepath.Join(rig.JSON[api.Host](c.World, "host", "status").StateDir, "host.log")); log != "" {
		c.t.Errorf("a host logged:\n%s", log)
	}
}
