package scripts

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

const writers = 20

// writeConcurrently has all writers add a note concurrently with these flags, and returns their exit codes. It
// calls meanwhile as soon as the first writer has its answer.
func writeConcurrently(w *rig.World, meanwhile func(), flags func(writer int) []string) []int {
	exits := make([]int, writers)
	var all sync.WaitGroup
	var first sync.Once
	for i := range exits {
		all.Go(func() {
			cmd := exec.Command(filepath.Join(w.Bin, "stepseal"), append([]string{"note", "risk", fmt.Sprint(i)}, flags(i)...)...)
			cmd.Dir = w.Dir
			cmd.Env = w.Env
			_ = cmd.Run() // The exit code reports any failure.
			exits[i] = cmd.ProcessState.ExitCode()
			first.Do(meanwhile)
		})
	}
	all.Wait()
	return exits
}

func withTask(t *testing.T) *rig.World {
	t.Parallel()
	w := rig.New(t)
	w.Must("task", "create", "--title", "Greet", "--objective", "Say hello")
	return w
}

func TestOneWriterWinsAVersionAndTheRestAreRefused(t *testing.T) {
	w := withTask(t)
	exits := writeConcurrently(w, func() {}, func(int) []string { return []string{"--expect-version", "1"} })
	slices.Sort(exits)
	if want := append([]int{0}, slices.Repeat([]int{3}, writers-1)...); !slices.Equal(exits, want) {
		t.Errorf("the exit codes are %v, want %v", exits, want)
	}
}

func TestNoAcknowledgedWriteIsLostWhenTheHostIsKilled(t *testing.T) {
	w := withTask(t)
	host := rig.JSON[api.Host](w, "host", "status").PID
	keyed := func(writer int) []string { return []string{"--key", fmt.Sprint(writer)} }
	exits := writeConcurrently(w, func() {
		if err := syscall.Kill(host, syscall.SIGKILL); err != nil {
			t.Error(err)
		}
	}, keyed)

	notes := func() []contract.Note { return rig.JSON[view.Task](w, "task", "show").Notes }
	kept := notes()
	for writer, exit := range exits {
		if exit == 0 && !slices.ContainsFunc(kept, func(n contract.Note) bool { return n.Text == fmt.Sprint(writer) }) {
			t.Errorf("note %d was acknowledged, and is gone", writer)
		}
	}
	// No lock is left, and the keys make it safe for all to try again.
	writeConcurrently(w, func() {}, keyed)
	if got := len(notes()); got != writers {
		t.Errorf("%d writers left %d notes", writers, got)
	}
}
