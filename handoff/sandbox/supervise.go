package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/proc"
)

// By these statuses a shell says that it ran nothing, so a check that could not
// be confined is inconclusive, and not red.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

const (
	parentPoll = 100 * time.Millisecond
	grace      = time.Second
)

// Main carries out the arguments that [Sandbox.Command] put after [Verb], and
// returns the exit status.
func Main(args []string) int {
	status, err := carryOut(args)
	if err == nil {
		return status
	}
	fmt.Fprintln(os.Stderr, "stepseal: sandbox:", err)
	if errors.Is(err, fs.ErrNotExist) {
		return exitNotFound
	}
	return exitCannotRun
}

func carryOut(args []string) (int, error) {
	if len(args) < 2 {
		return 0, errors.New("there is no program to run")
	}
	var o order
	if err := json.Unmarshal([]byte(args[0]), &o); err != nil {
		return 0, err
	}
	if o.Inside {
		return 0, o.become(args[1:])
	}
	return o.supervise(args[1:])
}

// supervise runs the program, and leaves nothing of it behind.
func (o order) supervise(argv []string) (int, error) {
	// Whoever ends the supervisor signals the program too, and it must outlast that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	if err := adoptOrphans(); err != nil {
		return 0, err
	}
	argv, attr := o.confined(argv)
	attr.Setpgid = true
	pid, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attr})
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", argv[0], err)
	}
	defer proc.KillDescendants()
	defer proc.Stop(pid, grace)

	ended := make(chan int, 1)
	go reap(pid, ended)
	for poll := time.Tick(parentPoll); os.Getppid() == o.Parent; {
		select {
		case status := <-ended:
			return status, nil
		case <-poll:
		}
	}
	return 128 + int(syscall.SIGHUP), nil
}

// reap waits for every child, adopted ones included, and reports how one ended.
func reap(pid int, ended chan<- int) {
	for {
		var status syscall.WaitStatus
		switch got, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case got == pid && status.Signaled():
			ended <- 128 + int(status.Signal())
		case got == pid:
			ended <- status.ExitStatus()
		}
	}
}
