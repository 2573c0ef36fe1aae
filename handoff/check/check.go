// Package check runs the commands whose results become evidence.
//
// It distinguishes a command that failed from a command that could not run. It
// keeps a bounded record of the output, and ends every process that a check starts.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/handoff/testreport"
)

// DefaultTimeout limits a check whose [Spec] sets no limit.
const DefaultTimeout = 10 * time.Minute

// stopGrace is how long a check's processes have to clean up before they are killed.
const stopGrace = 2 * time.Second

// These exit statuses have the same meaning in every POSIX shell.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
	exitSignalBase    = 128 // The number of the fatal signal is added to this.
)

// Spec describes one run of a check.
type Spec struct {
	// Command is a command line for sh.
	Command string
	// Dir is the directory in which the command runs.
	Dir string
	// Env is the complete environment. Nil means this process's environment.
	// Variables that tie git to a repository are removed in both cases.
	Env []string
	// Timeout is [DefaultTimeout] when zero.
	Timeout time.Duration
	// Wrap, if set, turns the shell's command line into the one that is started, such as a sandbox's.
	Wrap func(argv []string) []string
	// Output, if set, receives the output as it arrives, unredacted. Calls never
	// overlap, and no call is made after [Run] returns.
	Output func([]byte)
	// ReadTests asks for [Result.Tests].
	ReadTests bool
	// Report is a glob, relative to Dir, of JUnit files. Only those that the run writes are read.
	Report string
}

// Result is the outcome of a check.
type Result struct {
	// Exit is the shell's exit status. It is 128 plus the signal's number if a
	// signal killed the shell, and -1 if the shell never started or Run stopped it.
	Exit     int
	Duration time.Duration
	// Output interleaves stdout and stderr, unredacted. Output over 4 MiB loses
	// its middle, which is replaced by a line that says how much was cut.
	Output string
	// Problem says why the check could not run. If it is set, the result is
	// neither a pass nor a failure.
	Problem string
	// Tests is what the test runners reported, unredacted.
	Tests testreport.Report
	// ReportProblem says why a JUnit file that the run wrote could not be read.
	ReportProblem string
}

// Run runs a check with no input and no terminal. By the time it returns, the
// processes that the check started have been ended, as by [proc.Stop].
func Run(ctx context.Context, spec Spec) Result {
	// To a shell or to grep the marker is a pattern, so such a check could pass for no reason.
	if strings.Contains(spec.Command, contract.ForgottenMark) {
		return Result{Exit: -1, Problem: "a part of it was forgotten, so it has to be edited"}
	}
	timeout := cmp.Or(spec.Timeout, DefaultTimeout)
	errTimeout := fmt.Errorf("timed out after %s", timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimeout)
	defer cancel()

	var tests *testReader
	if spec.ReadTests {
		tests = newTestReader(spec)
		spec.Env = tests.request.Env
	}

	started := time.Now()
	output := &recorder{onOutput: spec.Output}
	state, err := runShell(ctx, spec, output)

	result := Result{Exit: -1, Duration: time.Since(started), Output: output.String()}
	if tests != nil {
		tests.read(&result)
	}
	switch {
	case err == nil:
		result.Exit = exitStatus(state)
		result.Problem = problemOf(result.Exit)
	case errors.Is(err, errTimeout):
		result.Problem = err.Error()
	case ctx.Err() != nil:
		result.Problem = "cancelled"
	default:
		result.Problem = "could not start: " + err.Error()
	}
	return result
}

// runShell runs the check's shell and returns its final state. It returns an
// error if the shell could not start, or was stopped because ctx ended.
func runShell(ctx context.Context, spec Spec, output io.Writer) (*os.ProcessState, error) {
	// A single pipe for stdout and stderr keeps their order. If package exec made
	// the pipe, Wait would block until every process that inherited it had exited.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close()

	cmd := shellCommand(ctx, spec)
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

	// A check can still run without its lifeline. It would only outlive a killed host.
	if stopLifeline, err := startLifeline(cmd.Process.Pid); err == nil {
		defer stopLifeline()
	}

	finishCopy := copyInBackground(reader, output)
	err = cmd.Wait()
	proc.Stop(cmd.Process.Pid, stopGrace)
	finishCopy()

	switch {
	case stopped:
		// A shell that traps the signal may exit 0, and that must not count as a pass.
		return nil, context.Cause(ctx)
	case cmd.ProcessState == nil:
		return nil, err
	default:
		return cmd.ProcessState, nil
	}
}

func shellCommand(ctx context.Context, spec Spec) *exec.Cmd {
	// The absolute path gives the same shell whatever PATH says. The "--" keeps
	// the shell from reading a command that starts with a dash as an option.
	argv := []string{"/bin/sh", "-c", "--", spec.Command}
	if spec.Wrap != nil {
		argv = spec.Wrap(argv)
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Args[0] = filepath.Base(argv[0])
	cmd.Dir = spec.Dir
	cmd.Env = spec.Env
	cmd.Env = env.Clean(cmd.Environ())
	if cmd.Env == nil {
		cmd.Env = []string{} // With nil, the check would inherit this process's environment.
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitSignalBase + int(status.Signal())
	}
	return state.ExitCode()
}

// problemOf explains an exit status that means the shell could not run the
// command. It returns "" for any other status.
func problemOf(exit int) string {
	switch exit {
	case exitNotExecutable:
		return "command not executable"
	case exitNotFound:
		return "command not found"
	default:
		return ""
	}
}
