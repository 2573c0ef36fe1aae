// Package proc answers questions about local processes, ends the process trees that
// stepseal started, and tunes how this process uses the scheduler and memory.
package proc

import (
	"cmp"
	"fmt"
	"net"
)

// process is one row of the system's process table.
type process struct {
	pid, parent, group, session int
	// startTime distinguishes a process from a later process with the same pid.
	startTime int64
	isZombie  bool
}

// Parent returns the id of a process's parent.
func Parent(pid int) (int, error) {
	p, err := lookupProcess(pid)
	if err != nil {
		return 0, fmt.Errorf("look up process %d: %w", pid, err)
	}
	return p.parent, nil
}

// Peer returns the ids of the process and user at the other end of conn, as the
// kernel recorded them.
func Peer(conn *net.UnixConn) (pid, uid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, 0, fmt.Errorf("identify peer: %w", err)
	}
	var peerErr error
	controlErr := raw.Control(func(fd uintptr) { pid, uid, peerErr = peerCredentials(int(fd)) })
	if err := cmp.Or(controlErr, peerErr); err != nil {
		return 0, 0, fmt.Errorf("identify peer: %w", err)
	}
	return pid, uid, nil
}
