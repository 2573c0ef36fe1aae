package torture

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

var (
	kills = flag.Int("kills", len(kinds), "how many kills must fall inside the work, shared evenly among its kinds")
	seed  = flag.Uint64("seed", 1, "the seed of every choice")
)

// turnsPerTask keeps a contract small, so that the last kill takes no longer than the first.
const turnsPerTask = 20

// maxMisses is how many kills may miss the work for each one that falls inside it.
const maxMisses = 50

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
	t         *testing.T
	mainDir   string // the main worktree; landings run in another
	stateDir  string
	fileCount int
	turn      int
	duration  time.Duration // how long the work takes when it is left alone

	notes       []string
	checkpoints map[contract.CheckpointID]string
	sealed      []contract.StepID
	said        []string // the prompts and replies of its conversation
}

func TestNothingAcknowledgedIsLost(t *testing.T) {
	for i, kind := range kinds {
		t.Run(kind.name, func(t *testing.T) {
			t.Parallel()
			c := newCrashTest(t, rand.New(rand.NewPCG(*seed, uint64(i))))
			want := (*kills + len(kinds) - 1) / len(kinds)
			inside := 0
			byStage := map[string]int{}
			for ; inside < want && !t.Failed(); c.turn++ {
				if c.turn > maxMisses*(inside+1) {
					t.Fatalf("only %d of %d kills fell inside the work, so its stages or kill points are out of date", inside, c.turn)
				}
				if c.turn%turnsPerTask == 0 {
					c.newTask()
				}
				stages := c.killDuring(kind)
				inside += min(len(stages), 1)
				for _, name := range stages {
					byStage[name]++
				}
			}
			t.Logf("seed %d: %d of %d kills fell inside the work: %v", *seed, inside, c.turn, byStage)
		})
	}
}

func newCrashTest(t *testing.T, random *rand.Rand) *crashTest {
	c := &crashTest{World: rig.New(t), Rand: random, t: t, fileCount: fileCount}
	git := filepath.Join(c.Bin, "git")
	c.check(os.Rename(git, filepath.Join(c.Bin, "real-git")))
	syscall.ForkLock.RLock() // Another test's child must not inherit the script while it is open for writing.
	err := os.WriteFile(git, []byte(gitWrapper), 0o755)
	syscall.ForkLock.RUnlock()
	c.check(err)
	c.Configure(harnesses)
	c.writeFiles("first")
	c.Commit("Begin")
	c.mainDir = c.Dir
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
	c.stateDir = rig.JSON[api.Host](c.World, "host", "status").StateDir
	c.notes = nil
	c.checkpoints = map[contract.CheckpointID]string{}
	c.sealed = nil
	c.said = nil
}

// killDuring kills the host during one piece of work, while another command writes too. It returns the
// stages that the kill interrupted, which are none if it came before the first change or after the last.
func (c *crashTest) killDuring(k kind) (interrupted []string) {
	w := k.prepare(c)
	host := rig.JSON[api.Host](c.World, "host", "status").PID
	if host <= 1 {
		c.t.Fatal("there is no host to kill")
	}
	aim, isDue := c.takeAim(k, w, host)
	note := fmt.Sprint("note ", c.turn)
	killNow := killWhen(host, isDue)
	defer killNow()
	work := c.startWork(w)
	other := c.Start("note", "risk", note)
	result := work()
	noted := other()
	killNow()
	rig.Eventually(c.t, "the host to die", func() bool { return rig.HasExited(host) })
	c.check(os.RemoveAll(filepath.Join(c.Home, "armed")))

	if result.Exit != 0 {
		interrupted = w.stagesUnderWay()
	}
	if noted.Exit == 0 {
		c.notes = append(c.notes, note)
	}
	c.wantNothingLost(w, result)
	if !c.t.Failed() && result.Exit != 0 {
		c.repeat(w)
	}
	if c.t.Failed() {
		c.t.Logf("turn %d of seed %d: %q was killed %s, while %q, and exited %d\n%s%s",
			c.turn, *seed, w.args, aim, interrupted, result.Exit, result.Stderr, result.Stdout)
	}
	return interrupted
}

func (w work) stagesUnderWay() (names []string) {
	if len(w.stages) == 0 {
		return []string{"running the command"}
	}
	for _, stage := range w.stages {
		if stage.isUnderWay() {
			names = append(names, stage.name)
		}
	}
	return names
}

// takeAim chooses the moment of a kill: in a stage of the work, beside a call of git, or at a random time.
// It returns a description, and a function that reports whether the moment has come.
func (c *crashTest) takeAim(k kind, w work, host int) (aim string, isDue func() bool) {
	choice := c.IntN(3)
	isTimed := c.duration > 0 && choice == 0 // The duration is unknown until the work has run to its end.
	switch {
	case isTimed:
		due := time.Now().Add(time.Duration(c.Float64() * float64(c.duration)))
		return "at a random time", func() bool { return time.Now().After(due) }
	case len(w.stages) > 0 && (choice == 1 || len(k.killPoints) == 0):
		stage := w.stages[c.IntN(len(w.stages))]
		return "once it was " + stage.name, stage.isUnderWay
	}
	point := fmt.Sprint(k.killPoints[c.IntN(len(k.killPoints))], " ", []string{"before", "after"}[c.IntN(2)])
	c.Write(filepath.Join(c.Home, "armed"), fmt.Sprintln(host, point))
	return "at git " + point, func() bool { return false }
}

// killWhen kills a process as soon as isDue is true. The function that it returns kills it now, if that
// moment has not come.
func killWhen(pid int, isDue func() bool) (killNow func()) {
	var stopWaiting atomic.Bool
	killed := make(chan struct{})
	go func() {
		defer close(killed)
		for !stopWaiting.Load() && !isDue() {
			time.Sleep(50 * time.Microsecond) // Some stages last only a millisecond.
		}
		if !rig.HasExited(pid) { // The git wrapper may have killed it.
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}()
	return func() {
		stopWaiting.Store(true)
		<-killed
	}
}

// startWork starts a piece of work, and returns a function that waits for its result.
func (c *crashTest) startWork(w work) func() rig.Result {
	wait := c.StartWithInput(w.input, w.args...)
	return func() rig.Result {
		result := wait()
		if w.args[0] == "hook" && result.Stderr != "" {
			result.Exit = 1 // A hook only prints its error, because a failure could stop the agent.
		}
		return result
	}
}

// repeat runs a piece of work without a kill. The work must succeed.
func (c *crashTest) repeat(w work) {
	began := time.Now()
	result := c.startWork(w)()
	c.duration = time.Since(began)
	if result.Exit != 0 {
		c.t.Errorf("the repeat exited %d\n%s%s", result.Exit, result.Stdout, result.Stderr)
		return
	}
	w.acknowledged(result.Stdout)
}

// wantNothingLost checks that the next host still has everything that was acknowledged.
func (c *crashTest) wantNothingLost(w work, result rig.Result) {
	r := c.Run("--json", "fsck")
	health := decode[view.Health](c, r.Stdout)
	if r.Exit != 0 || len(health.Findings) > 0 {
		c.t.Errorf("fsck exited %d\n%s%s", r.Exit, r.Stdout, r.Stderr)
		return
	}
	// fsck does not rewrite handoff.md, so the file is as the starting host left it.
	onDisk := c.Read("handoff.md")
	want := c.Must("export", "--format", "handoff")
	if w.hasTranscript { // The export has read the rest of it, and handoff.md follows in the background.
		rig.Eventually(c.t, "handoff.md to catch up with the transcript", func() bool { return c.Read("handoff.md") == want })
	} else if onDisk != want {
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
	if log := c.Read(filepath.Join(c.stateDir, "host.log")); log != "" {
		c.t.Errorf("a host logged:\n%s", log)
	}
}
