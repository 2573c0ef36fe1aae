package proc

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// TestMain lets the test binary act as a daemon, because macOS has no setsid command.
func TestMain(m *testing.M) {
	if os.Getenv("ACT_AS_DAEMON") == "" {
		m.Run()
		return
	}
	signal.Ignore(syscall.SIGHUP, syscall.SIGTERM)
	var err error
	if os.Getenv("ACT_AS_DAEMON") == "group" {
		err = syscall.Setpgid(0, 0)
	} else {
		_, err = syscall.Setsid()
	}
	if err != nil {
		panic(err)
	}
	fmt.Println(os.Getpid())
	time.Sleep(10 * time.Minute)
}

// startLeader runs a script as a session leader, and returns once it has printed a pid.
func startLeader(t *testing.T, script string) (leader *exec.Cmd, printed int) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	leader = exec.Command("sh", "-c", script, self)
	leader.Dir = t.TempDir()
	leader.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	out, err := leader.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := leader.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		Stop(leader.Process.Pid, 0)
		_ = leader.Wait()
	})
	if _, err := fmt.Fscan(bufio.NewReader(out), &printed); err != nil {
		t.Fatal(err)
	}
	return leader, printed
}

func isRunning(pid int) bool {
	p, err := lookupProcess(pid)
	return err == nil && !p.isZombie
}

func TestStopEndsTheTreeAndNothingElse(t *testing.T) {
	_, unrelated := startLeader(t, "echo $$; exec sleep 600")
	tests := []struct {
		name, script string
		reaped       bool
	}{
		{name: "a grandchild that ignores signals", script: `sh -c 'trap "" HUP TERM; sleep 600 & echo $!; wait' & wait`},
		{name: "a child in a session of its own", script: `ACT_AS_DAEMON=1 "$0" & wait`},
		{name: "an orphan of a reaped leader", script: `trap "" HUP TERM; sleep 600 & echo $!`, reaped: true},
		{name: "an orphan that is in the session but not in the group", script: `ACT_AS_DAEMON=group "$0" &`, reaped: true},
		{name: "a leader that keeps forking", script: `trap "" HUP TERM; echo $$; while :; do sleep 600 & sleep 0.01; done`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			leader, member := startLeader(t, tt.script)
			if tt.reaped {
				if err := leader.Wait(); err != nil {
					t.Fatal(err)
				}
			}
			Stop(leader.Process.Pid, 20*time.Millisecond)
			if isRunning(member) || isRunning(leader.Process.Pid) {
				t.Error("part of the tree is still running")
			}
			if !isRunning(unrelated) {
				t.Error("an unrelated process was ended")
			}
		})
	}
}

// The grace period is longer than the test may run, so Stop must notice that the tree is gone.
func TestStopLetsAProcessCleanUp(t *testing.T) {
	leader, pid := startLeader(t, `trap "" HUP; trap 'touch cleaned; exit' TERM; echo $$; while :; do sleep 1; done`)
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	Stop(pid, time.Hour)
	if _, err := os.Stat(filepath.Join(leader.Dir, "cleaned")); err != nil {
		t.Error(err)
	}
}

// A reused pid looks like a leader that is the child of some other process.
func TestStopSparesAProcessThatIsNotOurChild(t *testing.T) {
	_, grandchild := startLeader(t, `ACT_AS_DAEMON=1 "$0" & wait`)
	Stop(grandchild, 0)
	if !isRunning(grandchild) {
		t.Error("a process that we did not start was ended")
	}
}

func TestSpecialPidsLeadNoTree(t *testing.T) {
	for _, pid := range []int{-1, 0, 1, syscall.Getpgrp(), os.Getpid()} {
		if members := newTree(pid).scan(); len(members) > 0 {
			t.Errorf("pid %d leads %v", pid, members)
		}
	}
}

func TestTreeForgetsAReusedPid(t *testing.T) {
	tracked := &tree{leader: 10, startTimes: map[int]int64{10: 1, 11: 1}}
	tracked.update([]process{
		{pid: 11, parent: 1, group: 11, session: 11, startTime: 2},
		{pid: 12, parent: 11, group: 11, session: 11, startTime: 2},
		{pid: 13, parent: 14, group: 13, session: 13, startTime: 2},
		{pid: 14, parent: 1, group: 14, session: 10, startTime: 2},
	})
	for pid, want := range map[int]bool{11: false, 12: false, 13: true, 14: true} {
		if tracked.has(pid) != want {
			t.Errorf("has(%d) = %v", pid, !want)
		}
	}
}

func TestParent(t *testing.T) {
	_, pid := startLeader(t, `ln -s /bin/sh 'a) 1 (b'; exec './a) 1 (b' -c 'echo $$; sleep 600; exit'`)
	if got, err := Parent(pid); err != nil || got != os.Getpid() {
		t.Errorf("Parent = %d, %v; want %d", got, err, os.Getpid())
	}
	if got, err := Parent(1 << 30); err == nil {
		t.Errorf("a process that cannot exist has parent %d", got)
	}
}

func TestPeer(t *testing.T) {
	t.Chdir(t.TempDir()) // A relative path fits the limit on socket names.
	address := &net.UnixAddr{Name: "socket", Net: "unix"}
	listener, err := net.ListenUnix("unix", address)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	client, err := net.DialUnix("unix", nil, address)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	conn, err := listener.AcceptUnix()
	if err != nil {
		t.Fatal(err)
	}
	if pid, uid, err := Peer(conn); err != nil || pid != os.Getpid() || uid != os.Geteuid() {
		t.Errorf("Peer = %d, %d, %v; want %d, %d", pid, uid, err, os.Getpid(), os.Geteuid())
	}
	conn.Close()
	if _, _, err := Peer(conn); err == nil {
		t.Error("a closed connection has a peer")
	}
}
