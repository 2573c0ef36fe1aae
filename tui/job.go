package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/spinner"

	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/api"
)

// manner is how a job bears on the user.
type manner int

const (
	// unseen jobs fill in detail.
	unseen manner = iota
	// aside jobs show in the header while the user goes on.
	aside
	// finishing jobs are aside, and a detach waits for them.
	finishing
	// holding jobs decide what the next key means, so keys wait for them.
	holding
)

// job is a request that the host has not yet answered.
type job struct {
	manner   manner
	label    string
	progress string
	ticks    int
	cancel   context.CancelFunc
}

// slow reports whether the job has run long enough to need explaining.
func (j *job) slow() bool {
	const patience = 5
	return j.ticks >= patience
}

func (j *job) status() string { return cmp.Or(j.progress, j.label+"…") }

// request is one or more calls to the host.
type request[R any] func(context.Context, api.Client) (R, error)

func call[P, R any](method api.Method[P, R], params P) request[R] {
	return func(ctx context.Context, c api.Client) (R, error) { return api.Call(ctx, c, method, params) }
}

// attempt runs a request without blocking the UI, and passes on how it ended.
func attempt[R any](m *model, how manner, label string, req request[R], then func(R, error)) {
	ctx, cancel := context.WithCancel(m.ctx)
	j := &job{manner: how, label: label, cancel: cancel}
	m.jobs = append(m.jobs, j)
	client := m.opts.Client
	client.Progress = func(line string) { m.send(thenMsg(func() { j.progress = redact.Line(line) })) }
	m.spawn(func() thenMsg {
		defer cancel()
		result, err := req(ctx, client)
		return func() {
			m.jobs = slices.DeleteFunc(m.jobs, func(other *job) bool { return other == j })
			if err != nil && how == holding {
				m.held = nil // They were typed for what did not happen.
			}
			then(result, err)
		}
	})
}

// ask is attempt for a request whose failure only needs showing.
func ask[R any](m *model, how manner, label string, req request[R], then func(R)) {
	attempt(m, how, label, req, orExplain(m, nil, then))
}

// orExplain passes on a result, or shows why there is none. If something that
// the request needs is missing it says so in keys, where the host names commands.
func orExplain[R any](m *model, needs func(*model) string, then func(R)) func(R, error) {
	return func(result R, err error) {
		switch {
		case err == nil:
			then(result)
		case errors.Is(err, context.Canceled):
			m.tell(warning, "Stopped waiting. What the host had already done stays done.")
		case needs != nil && needs(m) != "":
			m.tell(warning, needs(m))
		default:
			m.fail(err)
		}
	}
}

// job finds the latest job of any of these manners, or nil.
func (m *model) job(manners ...manner) *job {
	for _, j := range slices.Backward(m.jobs) {
		if slices.Contains(manners, j.manner) {
			return j
		}
	}
	return nil
}

// spin is the one clock of the workbench. It runs only while something does.
type spin struct {
	running bool
	frame   int
}

func (s spin) String() string {
	return spinner.MiniDot.Frames[s.frame%len(spinner.MiniDot.Frames)]
}

func (m *model) keepSpinning() {
	const tick = 120 * time.Millisecond
	if m.spin.running || m.job(aside, finishing, holding) == nil && m.board.Run == nil && !roundsLive(m) {
		return
	}
	m.spin.running = true
	m.after(tick, func() {
		m.spin = spin{frame: m.spin.frame + 1}
		for _, j := range m.jobs {
			j.ticks++
		}
	})
}
