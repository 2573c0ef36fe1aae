package proc

import (
	"os"
	"syscall"
	"time"
)

const (
	// killWait limits the wait for a process that SIGKILL does not end, because it
	// is stuck in the kernel or now belongs to another user.
	killWait = 5 * time.Second
	// maxPause is the longest pause between two scans of the process table.
	maxPause = 50 * time.Millisecond
)

// Stop ends a process tree and returns when the tree is gone. The leader must be a
// child of this process that leads its own session or process group. It may have
// exited already. The caller is responsible for reaping it.
//
// The tree consists of the leader's session, its group and all their descendants.
// Each member gets SIGHUP and SIGTERM, and then SIGKILL after the grace period. A
// daemon survives if it left the session and lost its parent before the call,
// because nothing links it to the leader any more.
//
// Stop returns the members that even SIGKILL did not end.
func Stop(leader int, grace time.Duration) (survivors []int) {
	t := newTree(leader)
	// Most checks leave nothing behind, and reading the process table is slow on a busy machine.
	if t.startTimes[leader] == unknownStartTime && !mayHaveFollowers(leader) {
		return nil
	}
	members := t.scan()
	if len(members) == 0 {
		return nil
	}

	// Only the members found by the first scan are asked to exit, because a process
	// that starts later is probably a signal handler's clean-up. SIGCONT lets a
	// stopped process act on the request.
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGCONT} {
		t.signal(members, sig)
	}
	if t.waitUntilEmpty(grace, func([]process) {}) {
		return nil
	}
	if t.waitUntilEmpty(killWait, func(left []process) { t.signal(left, syscall.SIGKILL) }) {
		return nil
	}
	for _, p := range t.scan() {
		survivors = append(survivors, p.pid)
	}
	return survivors
}

// tree tracks a process tree from one scan to the next. A member stays known even
// after the parent that linked it to the leader has died.
type tree struct {
	leader int
	// startTimes maps the pid of every member seen so far to its start time.
	startTimes map[int]int64
}

// unknownStartTime is recorded for a leader that has already been reaped.
const unknownStartTime = -1

// newTree returns the tree under leader. The tree is empty if signalling it could
// hit a process that we did not start.
func newTree(leader int) *tree {
	t := &tree{leader: leader, startTimes: map[int]int64{}}
	// In kill(2), 0 means our own process group and -1 means every process.
	if leader <= 1 || leader == syscall.Getpgrp() {
		return t
	}

	// If the pid belongs to a process that is not our child, it has been reused. The
	// kernel reuses a pid only when its group and session are empty, so in that case
	// our leader left nothing behind.
	p, err := lookupProcess(leader)
	if err != nil {
		t.startTimes[leader] = unknownStartTime
	} else if p.parent == os.Getpid() {
		t.startTimes[leader] = p.startTime
	}
	return t
}

// scan returns the members that are still running.
func (t *tree) scan() []process {
	if len(t.startTimes) == 0 {
		return nil
	}
	table, err := listProcesses()
	if err != nil {
		// Without the process table, only the leader's group can be reached.
		if syscall.Kill(-t.leader, 0) != nil {
			return nil
		}
		return []process{{pid: t.leader, group: t.leader}}
	}

	t.update(table)
	var members []process
	for _, p := range table {
		if t.has(p.pid) && !p.isZombie {
			members = append(members, p)
		}
	}
	return members
}

// update forgets the pids that have been reused. It then adds every process whose
// parent, group leader or session leader is a member.
func (t *tree) update(table []process) {
	for _, p := range table {
		if startTime, ok := t.startTimes[p.pid]; ok && startTime != p.startTime {
			delete(t.startTimes, p.pid)
		}
	}
	for grew := true; grew; {
		grew = false
		for _, p := range table {
			isRelated := t.has(p.parent) || t.has(p.group) || t.has(p.session)
			if isRelated && !t.has(p.pid) {
				t.startTimes[p.pid] = p.startTime
				grew = true
			}
		}
	}
}

func (t *tree) has(pid int) bool {
	_, ok := t.startTimes[pid]
	return ok
}

// signal sends sig to each member once. It signals the leader's group as a whole,
// which also reaches a child that was forked after the scan. Errors are ignored
// because the next scan shows which members are left.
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

// waitUntilEmpty scans repeatedly, and reports whether the tree became empty within
// limit. It calls onSurvivors after each scan that finds a running member.
func (t *tree) waitUntilEmpty(limit time.Duration, onSurvivors func([]process)) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; ; pause = min(2*pause, maxPause) {
		members := t.scan()
		if len(members) == 0 {
			return true
		}
		onSurvivors(members)

		remaining := time.Until(deadline)
		if remaining <= 0 {
			return false
		}
		time.Sleep(min(pause, remaining))
	}
}
