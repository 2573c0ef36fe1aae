package proc

import (
	"os"
	"syscall"
	"time"
)

// KillDescendants ends every process below this one. In a subreaper that
// includes daemons, which [Stop] cannot trace.
func KillDescendants() {
	self := os.Getpid()
	for deadline := time.Now().Add(killWait); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		table, _ := list() // With no table there is no one to find.
		left := false
		for _, p := range table {
			// Their own children come to us next.
			if p.parent == self && !p.zombie {
				_ = syscall.Kill(p.pid, syscall.SIGKILL)
				left = true
			}
		}
		if !left {
			return
		}
	}
}
