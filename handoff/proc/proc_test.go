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

// TestMain also plays a daemon, since macOS has no setsid command.
func TestMain(m *testing.M) {
	if os.Getenv("PLAY_DAEMON") == "" {
		m.Run()
		return
	}
	signal.Ignore(syscall.SIGHUP, syscall.SIGTERM)
	if _, err := syscall.Setsid(); err != nil {
		panic(err)
	}
	fmt.Println(os.Getpid())
	time.Sleep(10 * time.Minute)
}

// start runs a script as a session leader, and returns once it has printed a pid.
func start(t *testing.T, script string) (leader *exec.Cmd, printed int) {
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

func running(pid int) bool {
	p, err := lookup(pid)
	return err == nil && !p.zombie
}

func TestStopEndsTheTreeAndNothingElse(t *testing.T) {
	_, bystander := start(t, "echo $$; exec sleep 600")
	tests := []struct {
		name, script string
		reaped       bool
	}{
		{name: "a grandchild that ignores signals", script: `sh -c 'trap "" HUP TERM; sleep 600 & echo $!; wait' & wait`},
		{name: "a child in a session of its own", script: `PLAY_DAEMON=1 "$0" & wait`},
		{name: "an orphan of a reaped leader", script: `trap "" HUP TERM; sleep 600 & echo $!`, reaped: true},
		{name: "a leader that keeps forking", script: `trap "" HUP TERM; echo $$; while :; do sleep 600 & sleep 0.01; done`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			leader, member := start(t, tt.script)
			if tt.reaped {
				if err := leader.Wait(); err != nil {
					t.Fatal(err)
				}
			}
			Stop(leader.Process.Pid, 20*time.Millisecond)
			if running(member) || running(leader.Process.Pid) {
				t.Error("part of the tree is still running")
			}
			if !running(bystander) {
				t.Error("an unrelated process was ended")
			}
		})
	}
}

// The grace outlasts the test, so Stop must notice that the tree is gone.
func TestStopLetsAProcessCleanUp(t *testing.T) {
	leader, pid := start(t, `trap "" HUP; trap 'touch cleaned; exit' TERM; echo $$; while :; do sleep 1; done`)
	if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	Stop(pid, time.Hour)
	if _, err := os.Stat(filepath.Join(leader.Dir, "cleaned")); err != nil {
		t.Error(err)
	}
}

// A leader that is someone else's child is what a reused pid looks like.
func TestStopSparesAStranger(t *testing.T) {
	_, stranger := start(t, `PLAY_DAEMON=1 "$0" & wait`)
	Stop(stranger, 0)
	if !running(stranger) {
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
	family := &tree{leader: 10, starts: map[int]int64{10: 1, 11: 1}}
	family.update([]process{
		{pid: 11, parent: 1, group: 11, session: 11, start: 2},
		{pid: 12, parent: 11, group: 11, session: 11, start: 2},
		{pid: 13, parent: 14, group: 13, session: 13, start: 2},
		{pid: 14, parent: 1, group: 14, session: 10, start: 2},
	})
	for pid, want := range map[int]bool{11: false, 12: false, 13: true, 14: true} {
		if family.has(pid) != want {
			t.Errorf("has(%d) = %v", pid, !want)
		}
	}
}

func TestParent(t *testing.T) {
	_, pid := start(t, `ln -s /bin/sh 'a) 1 (b'; exec './a) 1 (b' -c 'echo $$; sleep 600; exit'`)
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
