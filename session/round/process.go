package round

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/check"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/session/harness"
)

const (
	// stopGrace is how long a process has to exit before it is killed.
	stopGrace = 2 * time.Second
	// maxLineBytes is far more than any event needs. The rest of a longer line is dropped.
	maxLineBytes = 16 << 20
	// tailBytes is how much of the end of each output stream is kept for a turn's log.
	tailBytes = 1 << 20
)

// harnessProcess is the process of one turn. It parses the harness's output while the harness runs.
type harnessProcess struct {
	worker  *worker
	argv    []string // includes the sandbox's own command
	env     []string
	dir     string
	prompt  string
	timeout time.Duration
	// onReport is called after each line of output. It returns false to stop the
	// process because the budget has run out.
	onReport func(*harness.Report) bool

	report         harness.Report // what the output has said so far
	partialLine    []byte
	stdout, stderr tailBuffer
	cancel         context.CancelCauseFunc
}

// run runs the process to its end. It returns why the turn failed, or "" if the harness answered.
func (p *harnessProcess) run(ctx context.Context) (problem string) {
	ctx, p.cancel = context.WithCancelCause(ctx)
	defer p.cancel(nil)
	timer := time.AfterFunc(p.timeout, func() { p.cancel(fmt.Errorf("it timed out after %s", p.timeout)) })
	defer timer.Stop()

	cmd := exec.CommandContext(ctx, p.argv[0], p.argv[1:]...)
	cmd.Dir = p.dir
	cmd.Env = p.env
	cmd.Stdin = strings.NewReader(p.prompt)
	cmd.Stdout = p
	cmd.Stderr = &p.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = stopGrace
	cmd.Cancel = func() error {
		proc.Stop(cmd.Process.Pid, stopGrace)
		return nil
	}
	err := cmd.Run()
	// Read the cause first: parsing the last line may cancel ctx, but the process has already ended by itself.
	stopCause := context.Cause(ctx)
	p.parseLine()

	report := &p.report
	exitErr, exitedNonZero := errors.AsType[*exec.ExitError](err)
	status := 0
	if exitedNonZero && p.worker.needs.ExitsWithStatus {
		status = harness.StatusOfExit(exitErr.ExitCode())
	}
	if status != 0 {
		report.FailWithStatus(status, cmp.Or(report.Failure, fmt.Sprintf("its request failed with status %d", status)))
	}
	stderr := withoutHelp(p.stderr.String())
	switch {
	case stopCause != nil:
		return stopCause.Error()
	case report.Failure != "":
		return report.Failure
	case exitedNonZero:
		// Fail recognises a usage limit or an outage in the last line of either stream.
		lastLines := check.WithLastLine(check.WithLastLine("", report.Answer), stderr)
		report.Fail(strings.TrimPrefix(lastLines, ": "))
		return check.WithLastLine(fmt.Sprintf("it exited %d", exitErr.ExitCode()), cmp.Or(strings.TrimSpace(stderr), report.Answer))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return err.Error()
	case !report.Finished && !p.worker.needs.Scripted:
		return check.WithLastLine("it ended without finishing its turn", stderr)
	}
	return ""
}

// helpStart matches the first line of the help that a program prints after it has refused its arguments.
var helpStart = lazy.Regexp(`(?im)^usage:`)

// withoutHelp cuts such help from an error, so that the last line is the reason.
func withoutHelp(stderr string) string {
	if at := helpStart().FindStringIndex(stderr); at != nil && strings.TrimSpace(stderr[:at[0]]) != "" {
		return stderr[:at[0]]
	}
	return stderr
}

// Write receives the harness's standard output, and parses each complete line.
func (p *harnessProcess) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		room := maxLineBytes - len(p.partialLine)
		p.partialLine = append(p.partialLine, part[:min(len(part), room)]...)
		if part[len(part)-1] == '\n' {
			p.parseLine()
		}
	}
	return p.stdout.Write(data)
}

// parseLine adds the buffered line to the report, and stops the process if it must not continue.
func (p *harnessProcess) parseLine() {
	p.worker.ParseLine(p.partialLine, &p.report)
	p.partialLine = p.partialLine[:0]
	mayContinue := p.onReport(&p.report)
	switch {
	case !mayContinue:
		p.cancel(errors.New("the budget ran out"))
	case p.report.WaitsForReset:
		p.cancel(errors.New(cmp.Or(p.report.Failure, "it hit a usage limit")))
	}
}

// output returns the text of the turn's log.
func (p *harnessProcess) output() string {
	if len(p.stderr.kept) == 0 {
		return p.stdout.String()
	}
	return p.stdout.String() + "\n[standard error]\n" + p.stderr.String()
}

// tailBuffer is a writer that keeps only the end of what is written to it.
type tailBuffer struct{ kept []byte }

func (t *tailBuffer) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	if len(t.kept) > 2*tailBytes { // Trimming only at twice the size keeps the copying cheap.
		// Cut at the start of a line, because the redactor would not recognise half of a secret.
		tail := t.kept[len(t.kept)-tailBytes:]
		t.kept = append([]byte("[…]\n"), tail[bytes.IndexByte(tail, '\n')+1:]...)
	}
	return len(data), nil
}

func (t *tailBuffer) String() string { return string(t.kept) }
