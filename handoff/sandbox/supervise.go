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

// A shell uses these exit statuses when it cannot run a command. The supervisor
// uses them too, so that a check that could not be confined is inconclusive
// instead of failed.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// exitSignalBase plus a signal's number is the status of a program that the signal killed.
const exitSignalBase = 128

const (
	// parentPollInterval is how often the supervisor checks that its parent is alive.
	parentPollInterval = 100 * time.Millisecond
	// stopGrace is how long the program has to clean up before it is killed.
	stopGrace = time.Second
)

// errorPrefix starts the line that says why a program could not be started.
const errorPrefix = "stepseal: sandbox:"

// Main runs the supervisor and returns its exit status. args are the arguments
// that [Sandbox.Command] put after [CommandName].
func Main(args []string) int {
	status, err := runSpec(args)
	if err == nil {
		return status
	}
	fmt.Fprintln(os.Stderr, errorPrefix, err)
	if errors.Is(err, fs.ErrNotExist) {
		return exitNotFound
	}
	return exitCannotRun
}

func runSpec(args []string) (int, error) {
	if len(args) < 2 {
		return 0, errors.New("there is no program to run")
	}
	var spec launchSpec
	if err := json.Unmarshal([]byte(args[0]), &spec); err != nil {
		return 0, err
	}
	if spec.IsChild {
		return 0, spec.confineAndExec(args[1:])
	}
	return spec.supervise(args[1:])
}

// supervise runs the program until it exits or the supervisor's parent dies. It
// then ends every process that the program started.
func (spec launchSpec) supervise(argv []string) (int, error) {
	// Whoever signals the supervisor also signals the program. The supervisor must
	// survive the signal so that it can clean up afterwards.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	if err := becomeSubreaper(); err != nil {
		return 0, err
	}

	argv, attr, err := spec.confinedCommand(argv)
	if err != nil {
		return 0, err
	}
	attr.Setpgid = true
	pid, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attr})
	if err != nil {
		return 0, fmt.Errorf("start %s: %w", argv[0], err)
	}
	defer endLeftovers(pid)

	ended := make(chan int, 1)
	go reapChildren(pid, ended)
	poll := time.Tick(parentPollInterval)
	for os.Getppid() == spec.Parent {
		select {
		case status := <-ended:
			return status, nil
		case <-poll:
		}
	}
	return exitSignalBase + int(syscall.SIGHUP), nil
}

// endLeftovers ends the program with the given pid, and whatever it started. Most programs leave nothing,
// and then the process table is not read, which is slow on a busy machine.
func endLeftovers(pid int) {
	if mayHaveDescendants() {
		proc.Stop(pid, stopGrace)
		proc.KillDescendants()
	}
}

// reapChildren waits for all children, including adopted ones. It sends the exit
// status of the child with the given pid to ended.
func reapChildren(pid int, ended chan<- int) {
	for {
		var status syscall.WaitStatus
		reaped, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if err != nil {
			return // No child is left.
		}
		if reaped != pid {
			continue
		}
		if status.Signaled() {
			ended <- exitSignalBase + int(status.Signal())
		} else {
			ended <- status.ExitStatus()
		}
	}
}
