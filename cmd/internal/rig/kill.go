package rig

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// KillHost kills the world's host, which must be running, and waits until it is dead.
func (w *World) KillHost() {
	w.t.Helper()
	host := JSON[struct{ PID int }](w, "host", "status")
	if host.PID <= 1 {
		w.t.Fatal("there is no host to kill")
	}
	check(w.t, syscall.Kill(host.PID, syscall.SIGKILL))
	Eventually(w.t, "the host to die", func() bool { return HasExited(host.PID) })
}

// HasExited reports whether a process has ended, even if its parent has not yet collected it.
func HasExited(pid int) bool {
	if syscall.Kill(pid, 0) != nil {
		return true
	}
	// Where there is no /proc, both reads fail and a zombie counts as running.
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	isZombie := strings.Contains(string(stat), ") Z ")
	return isZombie && len(threads) <= 1
}
