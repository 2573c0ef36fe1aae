// Package proc answers questions about local processes, and ends the process
// trees that stepseal started.
package proc

import (
	"fmt"
	"net"
)

// process is one row of the system's process table.
type process struct {
	pid, parent, group, session int
	// start tells a process from a later one that was given the same pid.
	start  int64
	zombie bool
}

// Parent returns the id of a process's parent.
func Parent(pid int) (int, error) {
	p, err := lookup(pid)
	if err != nil {
		return 0, fmt.Errorf("look up process %d: %w", pid, err)
	}
	return p.parent, nil
}

// Peer returns the process and user at the other end of conn, as the kernel
// recorded them.
func Peer(conn *net.UnixConn) (pid, uid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, 0, fmt.Errorf("identify peer: %w", err)
	}
	if closed := raw.Control(func(fd uintptr) { pid, uid, err = peer(int(fd)) }); closed != nil {
		err = closed
	}
	if err != nil {
		return 0, 0, fmt.Errorf("identify peer: %w", err)
	}
	return pid, uid, nil
}
