// Package check runs the commands whose results become evidence.
//
// It tells a command that failed from one that could not run, keeps a bounded
// record of the output, and leaves no process behind.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/proc"
)

// DefaultTimeout limits a check whose [Spec] sets no limit.
const DefaultTimeout = 10 * time.Minute

// stopGrace is how long a check's processes have to clean up when told to end.
const stopGrace = 2 * time.Second

// Spec describes one run of a check.
type Spec struct {
	// Command is a line for sh, which runs in Dir.
	Command, Dir string
	// Env is the whole environment; nil means that of this process. Variables
	// that tie git to a repository are removed.
	Env []string
	// Timeout is [DefaultTimeout] when zero.
	Timeout time.Duration
	// Output, if set, receives the output as it comes, unredacted. Calls never
	// overlap, and none follows the return of [Run].
	Output func([]byte)
}

// Result is the outcome of a check.
type Result struct {
	// Exit is the shell's status: 128 plus the signal's number if one killed
	// it, and -1 if it never started or was stopped.
	Exit     int
	Duration time.Duration
	// Output interleaves stdout and stderr, unredacted. Beyond 4 MiB it is the
	// start and the end, around a line that says how much was cut.
	Output string
	// Problem says why the check could not run. If it is set, the result is
	// neither a pass nor a failure.
	Problem string
}

// Run runs a check with no input and no terminal. By the time it returns, the
// processes that the check started have been ended, as by [proc.Stop].
func Run(ctx context.Context, spec Spec) Result {
	timeout := cmp.Or(spec.Timeout, DefaultTimeout)
	errTimeout := fmt.Errorf("timed out after %s", timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()

	began := time.Now()
	output := &recorder{live: spec.Output}
	state, err := execute(ctx, spec, output)
	result := Result{Exit: -1, Duration: time.Since(began), Output: output.String()}
	switch {
	case err == nil:
		result.Exit = exitStatus(state)
		result.Problem = problem(result.Exit)
	case errors.Is(err, errTimeout):
		result.Problem = err.Error()
	case ctx.Err() != nil:
		result.Problem = "cancelled"
	default:
		result.Problem = "could not start: " + err.Error()
	}
	return result
}

// execute returns how the shell ended by itself, or else why it did not.
func execute(ctx context.Context, spec Spec, output io.Writer) (*os.ProcessState, error) {
	// One pipe for both streams keeps their order. It is ours and not exec's,
	// so that waiting for the shell is not waiting for all who inherited it.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close()

	cmd := command(ctx, spec)
	cmd.Stdout, cmd.Stderr = writer, writer
	stopped := false
	cmd.Cancel = func() error {
		stopped = true
		proc.Stop(cmd.Process.Pid, stopGrace)
		return nil
	}
	err = cmd.Start()
	writer.Close()
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}

	finish := collect(reader, output)
	err = cmd.Wait()
	proc.Stop(cmd.Process.Pid, stopGrace)
	finish()
	switch {
	case stopped:
		// A shell that traps the signal may exit 0, which is still no pass.
		return nil, context.Cause(ctx)
	case cmd.ProcessState == nil:
		return nil, err
	default:
		return cmd.ProcessState, nil
	}
}

func command(ctx context.Context, spec Spec) *exec.Cmd {
	// The absolute path makes the shell the same whatever the PATH, and "--"
	// keeps a command from being read as its options.
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "--", spec.Command)
	cmd.Args[0] = "sh"
	cmd.Dir = spec.Dir
	cmd.Env = spec.Env
	cmd.Env = env.Clean(cmd.Environ())
	if cmd.Env == nil {
		cmd.Env = []string{} // To exec, nil means everything.
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// problem explains the statuses by which a shell says that it ran nothing.
func problem(exit int) string {
	switch exit {
	case 126:
		return "command not executable"
	case 127:
		return "command not found"
	default:
		return ""
	}
}
