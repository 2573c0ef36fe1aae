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
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/terminal"
	"github.com/stepseal/stepseal/session/watchdog"
)

// stopGrace is how long a harness has to save its conversation before it is killed.
const stopGrace = 3 * time.Second

// Session is a harness in a pty. It is safe for concurrent use.
type Session struct {
	Relay    *Relay
	Terminal *terminal.Terminal

	ctl       *control.Controller
	spec      Spec
	started   time.Time
	launched  harness.Spec
	lost      bool          // it only shows what a session of an earlier host left
	watched   chan struct{} // closed once the watch has ended
	settled   chan struct{} // closed once its exit has been recorded
	typing    sync.Mutex    // held from the look at the screen until the text has arrived
	measuring sync.Mutex

	mu sync.Mutex
	vitals
	stopping bool
	stranded string                         // why the session that was to replace it could not be started
	heard    map[harness.Kind]chan struct{} // each is closed by the next event of its kind
}

func newSession(ctl *control.Controller, spec Spec) *Session {
	settings := spec.Config.Watchdog
	relay := NewRelay(ctl, spec.Call, spec.Harness.Adapter, spec.Config)
	relay.ledger = spec.Ledger
	return &Session{
		Relay: relay, ctl: ctl, spec: spec, started: time.Now(),
		watched: make(chan struct{}), settled: make(chan struct{}), heard: map[harness.Kind]chan struct{}{},
		vitals: vitals{state: api.Unknown, dog: watchdog.Watchdog{Percent: settings.CompactAt, Tokens: settings.CompactAtTokens}},
	}
}

// Start launches a harness.
func Start(ctx context.Context, ctl *control.Controller, spec Spec) (*Session, error) {
	s := newSession(ctl, spec)
	opts, err := s.prepare(ctx)
	if err == nil {
		opts.OnStatus = s.reported
		s.Terminal, err = terminal.Start(opts)
	}
	if err != nil {
		s.saw(doctor.Launched, err.Error())
		_ = os.RemoveAll(spec.RunDir)
		return nil, fmt.Errorf("start %s: %w", spec.Harness.Info().Title, err)
	}
	s.saw(doctor.Launched, "")
	s.log("record the launch", task.AdvanceHandoff(ctx, ctl, s.Relay.Call(), contract.Launched, ""))
	ctx = context.WithoutCancel(ctx)
	go fault.Contain("the watch of "+spec.ID, func() { s.watch(ctx) })
	go fault.Contain("the end of "+spec.ID, func() { s.settle(ctx) })
	return s, nil
}

// settle saves what a harness leaves behind, with no help from the harness.
func (s *Session) settle(ctx context.Context) {
	defer s.spec.OnChange()
	defer close(s.settled)
	<-s.Terminal.Done()
	s.Terminal.Stop(stopGrace)
	<-s.watched
	info := s.Info()
	code := s.Terminal.ExitCode()
	call := s.Relay.Call()
	s.mu.Lock()
	asked := s.stopping
	heard := s.heardFrom
	s.mu.Unlock()

	if finisher, ok := s.spec.Harness.Adapter.(harness.Finisher); ok {
		s.log("tidy up", finisher.Finish(s.launched))
	}
	s.log("save the work", cmp.Or(s.Relay.Recall(ctx), s.ctl.CheckpointIfChanged(ctx, call, info.Title+" exited")))
	if !asked && (info.Hooks || code != 0) {
		reason := fmt.Sprintf("%s exited with code %d before its first turn", info.Title, code)
		s.log("fail the handoff", task.AdvanceHandoff(ctx, s.ctl, call, contract.TicketFailed, reason))
	}
	switch killed := code == 128+int(syscall.SIGKILL); {
	case code == 0 || asked && !killed:
		s.saw(doctor.Stopped, "")
	case !asked && !heard && info.Hooks:
		s.saw(doctor.Launched, fmt.Sprintf("it exited with code %d before any hook was heard", code))
	default:
		s.saw(doctor.Stopped, fmt.Sprintf("it ended with code %d", code))
	}
	if !asked {
		s.Forget()
	}
	_ = os.RemoveAll(s.spec.RunDir) // A new host clears what is left.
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

// Strand notes that the session was stopped for a successor that never started.
func (s *Session) Strand(err error) {
	s.mu.Lock()
	s.stranded = err.Error()
	s.mu.Unlock()
	s.spec.OnChange()
}

// WayBack is the harness to return to after a failed launch.
func (s *Session) WayBack() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stranded != "" {
		return s.Info().Name
	}
	return s.spec.Previous
}

// Spec is how the session was started.
func (s *Session) Spec() Spec { return s.spec }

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

// View describes the session. The offer of its notice is the host's to add.
func (s *Session) View() api.Session {
	info := s.Info()
	s.mu.Lock()
	defer s.mu.Unlock()
	v := api.Session{
		ID: s.spec.ID, Harness: info.Name, Title: info.Title, Model: s.spec.Model, State: s.state,
		PID: s.Terminal.PID(), Person: info.Person, Worktree: s.spec.Call.Worktree.Root, Started: s.started,
		Context: s.gauge(),
	}
	switch {
	case s.lost:
		v.State = api.Exited
		v.PID = 0
		v.Lost = true
	case !s.Live():
		v.State = api.Exited
		v.ExitCode = new(s.Terminal.ExitCode())
	case s.limit != nil:
		v.State = api.Limited
		v.Reset = s.limit.Reset
	}
	v.Notice = s.notice(&v)
	return v
}

// Hook handles one payload from the harness, and returns what the hook prints.
func (s *Session) Hook(ctx context.Context, payload []byte) (harness.Kind, []byte, error) {
	ev, reply, err := s.Relay.Handle(ctx, payload)
	if ev.Kind == harness.Ignored {
		return ev.Kind, reply, err
	}
	s.saw(doctor.Heard, "")
	s.update(ctx, func() {
		s.hear(ev)
		if heard := s.heard[ev.Kind]; heard != nil {
			close(heard)
			delete(s.heard, ev.Kind)
		}
	})
	s.measure(ctx)
	return ev.Kind, reply, err
}

// Called notes that the agent has used an MCP tool.
func (s *Session) Called() { s.saw(doctor.Called, "") }

// Sealed notes that a step was sealed while the session was at work.
func (s *Session) Sealed() {
	s.saw(doctor.Sealed, "")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dog.Sealed(time.Now())
}

// saw gives doctor a proof or, with a failure, the lack of it.
func (s *Session) saw(proof doctor.Proof, failure string) {
	s.spec.Ledger.Saw(s.Info().Name, proof, failure)
}

// log is for work that no caller waits on.
func (s *Session) log(doing string, err error) {
	if err != nil {
		log.Printf("session %s: %s: %v", s.spec.ID, doing, err)
	}
}
