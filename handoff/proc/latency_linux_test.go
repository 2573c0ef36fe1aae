package proc

import (
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestShortSlicesAreNotInherited(t *testing.T) {
	runtime.LockOSThread() // The test must inspect the same thread that forks.
	defer runtime.UnlockOSThread()
	requestShortSlices()
	child := exec.Command("sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = child.Process.Kill()
		_ = child.Wait()
	}()

	if ours, err := unix.SchedGetAttr(0, 0); err != nil || ours.Flags&unix.SCHED_FLAG_RESET_ON_FORK == 0 {
		t.Errorf("this thread has %+v (%v)", ours, err)
	}
	if theirs, err := unix.SchedGetAttr(child.Process.Pid, 0); err != nil || theirs.Runtime == uint64(shortSlice) {
		t.Errorf("the child has %+v (%v)", theirs, err)
	}
}
