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

	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/session/harness"
)

const (
	stopGrace = 2 * time.Second
	// maxLine is far more than any event needs. The rest of a longer line is dropped.
	maxLine = 16 << 20
	// keptOutput is how much of the end of each stream goes in a turn's log.
	keptOutput = 1 << 20
)

// harnessJob is one process of a harness, under its supervisor.
type harnessJob struct {
	*worker
	argv, env   []string
	dir, prompt string
	timeout     time.Duration
	// heard is told after each line, and says whether the job may go on.
	heard func(*harness.Report) bool

	report         harness.Report
	line           []byte
	stdout, stderr tail
	cancel         context.CancelCauseFunc
}

// run returns why the job gave no answer, if it gave none.
func (j *harnessJob) run(ctx context.Context) (problem string) {
	ctx, j.cancel = context.WithCancelCause(ctx)
	defer j.cancel(nil)
	defer time.AfterFunc(j.timeout, func() { j.cancel(fmt.Errorf("it timed out after %s", j.timeout)) }).Stop()

	cmd := exec.CommandContext(ctx, j.argv[0], j.argv[1:]...)
	cmd.Dir = j.dir
	cmd.Env = j.env
	cmd.Stdin = strings.NewReader(j.prompt)
	cmd.Stdout = j
	cmd.Stderr = &j.stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = stopGrace
	cmd.Cancel = func() error {
		proc.Stop(cmd.Process.Pid, stopGrace)
		return nil
	}
	err := cmd.Run()
	stopped := context.Cause(ctx)
	j.hear()

	r := &j.report
	exit, failed := errors.AsType[*exec.ExitError](err)
	if failed && exit.ExitCode() == j.needs.LimitStatus {
		r.Limit = cmp.Or(r.Limit, &harness.Limit{})
	}
	switch {
	case stopped != nil:
		return stopped.Error()
	case r.Failure != "":
		return r.Failure
	case failed:
		r.Fail(withLast(withLast("", r.Answer), j.stderr.String()))
		return withLast(fmt.Sprintf("it exited %d", exit.ExitCode()), cmp.Or(strings.TrimSpace(j.stderr.String()), r.Answer))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return err.Error()
	case !r.Finished && !j.needs.Scripted:
		return withLast("it ended without finishing its turn", j.stderr.String())
	}
	return ""
}

// Write takes the harness's standard output.
func (j *harnessJob) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		j.line = append(j.line, part[:min(len(part), maxLine-len(j.line))]...)
		if part[len(part)-1] == '\n' {
			j.hear()
		}
	}
	return j.stdout.Write(p)
}

func (j *harnessJob) hear() {
	j.ParseLine(j.line, &j.report)
	j.line = j.line[:0]
	switch {
	case !j.heard(&j.report):
		j.cancel(errors.New("the budget ran out"))
	case j.report.Waiting:
		j.cancel(errors.New("it hit a usage limit"))
	}
}

func (j *harnessJob) output() string {
	if len(j.stderr.kept) == 0 {
		return j.stdout.String()
	}
	return j.stdout.String() + "\n[standard error]\n" + j.stderr.String()
}

// tail keeps the end of a stream.
type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*keptOutput {
		// From the start of a line, since half a secret is not recognised.
		end := t.kept[len(t.kept)-keptOutput:]
		t.kept = append([]byte("[…]\n"), end[bytes.IndexByte(end, '\n')+1:]...)
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.kept) }
