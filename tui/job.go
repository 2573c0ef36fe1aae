package tui

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/spinner"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/api"
)

// jobMode says how a running job affects the user.
type jobMode int

const (
	// jobSilent loads optional details, and shows nothing while it runs.
	jobSilent jobMode = iota
	// jobBackground is shown in the header while the user carries on.
	jobBackground
	// jobMustFinish is like jobBackground, but the workbench waits for it before it exits.
	jobMustFinish
	// jobBlocking makes keys wait, because its result decides what the next key means.
	jobBlocking
)

// job is a request that the host has not yet answered.
type job struct {
	mode     jobMode
	label    string
	root     string // the worktree that was shown when it began; empty while connecting
	progress string
	ticks    int
	cancel   context.CancelFunc
}

// isSlow reports whether the job has run long enough that the user should be told about it.
func (j *job) isSlow() bool {
	const slowTicks = 5
	return j.ticks >= slowTicks
}

func (j *job) status() string { return cmp.Or(j.progress, j.label+"…") }

// request is one or more calls to the host.
type request[R any] func(context.Context, api.Client) (R, error)

// call makes a request that calls one method of the host.
func call[P, R any](method api.Method[P, R], params P) request[R] {
	return func(ctx context.Context, c api.Client) (R, error) { return api.Call(ctx, c, method, params) }
}

// tryRequest runs a request as a job, without blocking the UI. It passes the result and the error
// to onDone, on the UI's goroutine.
func tryRequest[R any](m *model, mode jobMode, label string, req request[R], onDone func(R, error)) {
	ctx, cancel := context.WithCancel(m.ctx)
	j := &job{mode: mode, label: label, root: m.board.Root, cancel: cancel}
	m.jobs = append(m.jobs, j)

	client := m.opts.Client
	client.Progress = func(line string) { m.send(callbackMsg(func() { j.progress = redact.Line(line) })) }
	m.runAsync(func() callbackMsg {
		defer cancel()
		result, err := req(ctx, client)
		return func() {
			m.jobs = slices.DeleteFunc(m.jobs, func(other *job) bool { return other == j })
			if err != nil && mode == jobBlocking {
				m.queuedKeys = nil // The user typed these keys expecting the request to succeed.
			}
			m.deliver(j, func() { onDone(result, err) })
		}
	})
}

// isHere reports whether a job belongs to the worktree that is shown.
func (m *model) isHere(j *job) bool { return j.root == "" || j.root == m.board.Root }

// deliver runs a job's callback. If the user has gone to another worktree meanwhile, its
// toast names the one that it is about, and its verdict is not taken for this one's.
func (m *model) deliver(j *job, callback func()) {
	if m.isHere(j) {
		callback()
		return
	}
	earlierToast := m.toast
	verdict := m.verdict
	callback()
	m.verdict = verdict
	if m.toast != nil && m.toast != earlierToast {
		m.toast.text = "In " + redact.Line(filepath.Base(j.root)) + ": " + m.toast.text
	}
}

// sendRequest is like [tryRequest], but shows any error as a toast, and calls onSuccess only if
// there is none.
func sendRequest[R any](m *model, mode jobMode, label string, req request[R], onSuccess func(R)) {
	tryRequest(m, mode, label, req, showErrorOr(m, nil, onSuccess))
}

// showErrorOr returns a callback that passes a result to onSuccess, or shows the error. If the
// optional condition fails too, its message is shown instead, because it names workbench keys where
// the host's error names commands.
func showErrorOr[R any](m *model, condition precondition, onSuccess func(R)) func(R, error) {
	return func(result R, err error) {
		switch {
		case err == nil:
			onSuccess(result)
		case errors.Is(err, context.Canceled):
			m.showToast(warning, "Stopped waiting. What the host had already done stays done.")
		case condition != nil && condition(m) != "":
			m.showToast(warning, condition(m))
		default:
			m.showError(err)
		}
	}
}

// latestJob returns the newest running job that has one of the modes, or nil.
func (m *model) latestJob(modes ...jobMode) *job {
	for _, j := range slices.Backward(m.jobs) {
		if slices.Contains(modes, j.mode) {
			return j
		}
	}
	return nil
}

// latestJobHere is [model.latestJob] among the jobs of the worktree that is shown.
func (m *model) latestJobHere(modes ...jobMode) *job {
	for _, j := range slices.Backward(m.jobs) {
		if slices.Contains(modes, j.mode) && m.isHere(j) {
			return j
		}
	}
	return nil
}

// spinnerState is the spinner's animation. Its tick is the workbench's only regular timer, and runs
// only while there is work to show.
type spinnerState struct {
	running bool
	frame   int
}

func (s spinnerState) String() string {
	return spinner.MiniDot.Frames[s.frame%len(spinner.MiniDot.Frames)]
}

// scheduleTick schedules the spinner's next frame, unless one is scheduled or nothing is running.
func (m *model) scheduleTick() {
	const tick = 120 * time.Millisecond
	hasVisibleJob := m.latestJob(jobBackground, jobMustFinish, jobBlocking) != nil
	isBusy := hasVisibleJob || m.board.Run != nil || isRunLive(m)
	if m.spinner.running || !isBusy {
		return
	}
	m.spinner.running = true
	m.after(tick, func() {
		m.spinner = spinnerState{frame: m.spinner.frame + 1}
		for _, j := range m.jobs {
			j.ticks++
		}
	})
}
