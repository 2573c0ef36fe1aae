package proc

import (
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestHurryIsNotInherited(t *testing.T) {
	runtime.LockOSThread() // so that the thread that is asked about is the one that forks
	defer runtime.UnlockOSThread()
	hurryThreads()
	child := exec.Command("sleep", "60")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = child.Process.Kill(), child.Wait() }()

	if ours, err := unix.SchedGetAttr(0, 0); err != nil || ours.Flags&unix.SCHED_FLAG_RESET_ON_FORK == 0 {
		t.Errorf("this thread has %+v (%v)", ours, err)
	}
	if theirs, err := unix.SchedGetAttr(child.Process.Pid, 0); err != nil || theirs.Runtime == uint64(shortSlice) {
		t.Errorf("the child has %+v (%v)", theirs, err)
	}
}
