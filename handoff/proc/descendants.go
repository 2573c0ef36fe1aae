package proc

import (
	"os"
	"syscall"
	"time"
)

// KillDescendants kills every descendant of this process. If this process is a
// subreaper, that includes daemons, which [Stop] cannot trace.
func KillDescendants() {
	// The children of a killed child are reparented to a subreaper, so the next pass finds them.
	deadline := time.Now().Add(killWait)
	for killChildren() > 0 && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
}

// killChildren sends SIGKILL to each running child of this process, and returns their number.
func killChildren() int {
	table, _ := listProcesses() // Without the process table, no child can be found.
	self := os.Getpid()
	count := 0
	for _, p := range table {
		if p.parent == self && !p.isZombie {
			_ = syscall.Kill(p.pid, syscall.SIGKILL)
			count++
		}
	}
	return count
}
