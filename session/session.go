// Package session is one running harness: its pty and screen, its adapter, and
// the relay that turns its hooks into calls on the controller.
package session

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/terminal"
)

// stopGrace is how long a harness has to save its conversation before it is killed.
const stopGrace = 3 * time.Second

// Session is a harness in a pty. It is safe for concurrent use.
type Session struct {
	Relay    *Relay
	Terminal *terminal.Terminal

	spec    Spec
	started time.Time
	settled chan struct{} // closed once its exit has been recorded
	typing  sync.Mutex    // held from the look at the screen until the text has arrived

	mu       sync.Mutex
	state    api.State
	reports  bool // the harness reports its own state, which beats what hooks imply
	stopping bool
	heard    map[harness.Kind]chan struct{} // each is closed by the next event of its kind
}

// Start launches a harness.
func Start(ctx context.Context, ctl *control.Controller, spec Spec) (*Session, error) {
	s := &Session{
		Relay: NewRelay(ctl, spec.Call, spec.Harness, spec.Config), spec: spec, started: time.Now(),
		state: api.Unknown, settled: make(chan struct{}), heard: map[harness.Kind]chan struct{}{},
	}
	opts, err := s.prepare(ctx, ctl)
	if err == nil {
		opts.OnStatus = s.reported
		s.Terminal, err = terminal.Start(opts)
	}
	if err != nil {
		_ = os.RemoveAll(spec.RunDir)
		return nil, fmt.Errorf("start %s: %w", spec.Harness.Info().Title, err)
	}
	if err := ctl.Climb(ctx, s.Relay.Call(), contract.Launched, ""); err != nil {
		log.Printf("record the launch of %s: %v", spec.ID, err)
	}
	go s.settle(context.WithoutCancel(ctx), ctl)
	return s, nil
}

// settle saves what a harness leaves behind, with no help from the harness.
func (s *Session) settle(ctx context.Context, ctl *control.Controller) {
	<-s.Terminal.Done()
	s.Terminal.Stop(stopGrace)
	info, code, call := s.spec.Harness.Info(), s.Terminal.ExitCode(), s.Relay.Call()
	s.mu.Lock()
	asked := s.stopping
	s.mu.Unlock()

	err := cmp.Or(s.Relay.Recall(ctx), ctl.Preserve(ctx, call, info.Title+" exited"))
	if !asked && (info.Hooks || code != 0) {
		reason := fmt.Sprintf("%s exited with code %d before its first turn", info.Title, code)
		err = cmp.Or(err, ctl.Climb(ctx, call, contract.TicketFailed, reason))
	}
	if err != nil {
		log.Printf("record the exit of %s: %v", s.spec.ID, err)
	}
	_ = os.RemoveAll(s.spec.RunDir) // A new host clears what is left.
	close(s.settled)
	s.spec.OnChange()
}

// Stop ends the harness and everything it started, and returns once its work
// is saved. Its last screen stays readable until Terminal.Close.
func (s *Session) Stop() {
	s.mu.Lock()
	s.stopping = true
	s.mu.Unlock()
	s.Terminal.Stop(stopGrace)
	<-s.settled
}

// ID is the session's id.
func (s *Session) ID() string { return s.spec.ID }

// Info describes the harness.
func (s *Session) Info() harness.Info { return s.spec.Harness.Info() }

// Live reports whether the harness is running, or its exit is still being saved.
func (s *Session) Live() bool {
	select {
	case <-s.settled:
		return false
	default:
		return true
	}
}

// View describes the session.
func (s *Session) View() api.Session {
	info := s.Info()
	s.mu.Lock()
	defer s.mu.Unlock()
	v := api.Session{
		ID: s.spec.ID, Harness: info.Name, Title: info.Title, Model: s.spec.Model, State: s.state,
		PID: s.Terminal.PID(), Person: info.Person, Worktree: s.spec.Call.Worktree.Root, Started: s.started,
	}
	if !s.Live() {
		v.State, v.ExitCode = api.Exited, new(s.Terminal.ExitCode())
	}
	return v
}

// reportedStates maps the states of OSC 7501. Any other is unknown.
var reportedStates = map[string]api.State{
	"idle": api.Idle, "done": api.Idle, "working": api.Working, "blocked": api.Blocked, "error": api.Errored,
}

func (s *Session) reported(status terminal.Status) {
	s.mu.Lock()
	s.state, s.reports = cmp.Or(reportedStates[status.State], api.Unknown), true
	s.mu.Unlock()
	s.spec.OnChange()
}

var impliedStates = map[harness.Kind]api.State{
	harness.Prompted: api.Working, harness.BeforeTool: api.Working, harness.AfterTool: api.Working,
	harness.Asking: api.Blocked, harness.TurnEnded: api.Idle, harness.TurnFailed: api.Errored,
}

// Hook handles one payload from the harness, and returns what the hook prints.
func (s *Session) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	kind, reply, err := s.Relay.Handle(ctx, payload)
	s.mu.Lock()
	if state, ok := impliedStates[kind]; ok && !s.reports {
		s.state = state
	}
	if heard := s.heard[kind]; heard != nil {
		close(heard)
		delete(s.heard, kind)
	}
	s.mu.Unlock()
	s.spec.OnChange()
	return reply, err
}
