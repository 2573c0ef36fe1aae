package proc

import (
	"os"
	"syscall"
	"time"
)

const (
	// killWait bounds the wait for a process that SIGKILL does not end: one
	// stuck in the kernel, or one that now belongs to another user.
	killWait = 5 * time.Second
	maxPause = 50 * time.Millisecond
)

// Stop ends a process tree and returns once it is gone. leader is a child of
// this process that leads its own session or group; it may have exited, and
// reaping it is left to the caller.
//
// The tree is the leader's session and group and all their descendants. Each
// gets SIGHUP and SIGTERM, and SIGKILL after grace. A daemon that had left the
// session and lost its parent before the call cannot be traced, and survives.
func Stop(leader int, grace time.Duration) {
	t := newTree(leader)
	members := t.scan()
	if len(members) == 0 {
		return
	}
	// Only this first sweep is asked to leave: what starts later is likely a
	// handler cleaning up. SIGCONT lets a stopped process act on the request.
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGCONT} {
		t.signal(members, sig)
	}
	if !t.await(grace, func([]process) {}) {
		t.await(killWait, func(members []process) { t.signal(members, syscall.SIGKILL) })
	}
}

// tree follows a family of processes from scan to scan, so that a member stays
// known after the parent that linked it to the leader has died.
type tree struct {
	leader int
	// starts holds the start time of every member seen so far, by pid.
	starts map[int]int64
}

// reaped stands for the start time of a leader that is no longer in the table.
const reaped = -1

func newTree(leader int) *tree {
	t := &tree{leader: leader, starts: map[int]int64{}}
	// To kill(2), 0 and -1 mean our own group and everything.
	if leader <= 1 || leader == syscall.Getpgrp() {
		return t
	}
	// The kernel reuses a pid only once its group and session are empty. So a
	// leader that is not our child is a stranger, and ours left nothing behind.
	if p, err := lookup(leader); err != nil {
		t.starts[leader] = reaped
	} else if p.parent == os.Getpid() {
		t.starts[leader] = p.start
	}
	return t
}

// scan returns the members that are still running.
func (t *tree) scan() []process {
	if len(t.starts) == 0 {
		return nil
	}
	table, err := list()
	if err != nil {
		// With no process table, the group is all that can be reached.
		if syscall.Kill(-t.leader, 0) != nil {
			return nil
		}
		return []process{{pid: t.leader, group: t.leader}}
	}
	t.update(table)
	var members []process
	for _, p := range table {
		if t.has(p.pid) && !p.zombie {
			members = append(members, p)
		}
	}
	return members
}

// update forgets the pids that have been reused, then adopts every process
// whose parent, group leader or session leader is a member.
func (t *tree) update(table []process) {
	for _, p := range table {
		if start, ok := t.starts[p.pid]; ok && start != p.start {
			delete(t.starts, p.pid)
		}
	}
	for grew := true; grew; {
		grew = false
		for _, p := range table {
			if !t.has(p.pid) && (t.has(p.parent) || t.has(p.group) || t.has(p.session)) {
				t.starts[p.pid], grew = p.start, true
			}
		}
	}
}

func (t *tree) has(pid int) bool {
	_, ok := t.starts[pid]
	return ok
}

// signal sends sig to each member once. The leader's group is signalled as a
// whole, which also reaches a child forked since the scan. Errors are dropped
// because the next scan shows who is left.
func (t *tree) signal(members []process, sig syscall.Signal) {
	targets := map[int]bool{}
	for _, p := range members {
		if p.group == t.leader {
			targets[-t.leader] = true
		} else {
			targets[p.pid] = true
		}
	}
	for target := range targets {
		_ = syscall.Kill(target, sig)
	}
}

// await calls act on the survivors of each scan, and reports whether the tree
// emptied within limit.
func (t *tree) await(limit time.Duration, act func([]process)) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; ; pause = min(2*pause, maxPause) {
		members := t.scan()
		if len(members) == 0 {
			return true
		}
		act(members)
		left := time.Until(deadline)
		if left <= 0 {
			return false
		}
		time.Sleep(min(pause, left))
	}
}
