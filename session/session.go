// Package session runs one harness in a pty.
//
// A session launches the harness, follows what the harness reports about itself,
// types into it when that is safe, and saves its work when it exits. The
// session's relay answers the harness's hooks.
package session

import (
	"context"
	"fmt"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/relay"
	"github.com/stepseal/stepseal/session/terminal"
	"github.com/stepseal/stepseal/session/watchdog"
)

// stopGrace returns how long a harness has to save its conversation before it is killed.
func stopGrace(info harness.Info) time.Duration {
	if info.SlowExit {
		return 20 * time.Second
	}
	return 3 * time.Second
}

// Session is one harness in a pty. It is safe for concurrent use.
type Session struct {
	Relay    *relay.Relay
	Terminal *terminal.Terminal
	Claims   *Claims

	ctl          *control.Controller
	spec         Spec // as it was at the start; [Session.Spec] has the fields of a [Place] as they are now
	movedTo      atomic.Pointer[Place]
	started      time.Time
	harnessSpec  harness.Spec     // what the adapter was asked to launch
	terminalOpts terminal.Options // the command that the adapter planned
	defersPrompt bool             // the command leaves out the first prompt, which is typed instead
	loadsLate    bool             // see [harness.Launch.LoadsLate]
	isCrashed    bool             // the session runs no harness, and shows what an earlier host left

	seals       chan struct{} // holds a value while a seal waits to be recorded
	monitorDone chan struct{} // closed when the monitor has stopped
	exitSaved   chan struct{} // closed when the harness has exited and its work is saved

	// typing is held from the check that it is safe to type until the text has arrived.
	// Lock order: after the supervisor's changing lock, and before measuring.
	typing sync.Mutex
	// measuring is held from reading the transcript until the reading is applied,
	// so that an old reading cannot overwrite a newer one.
	// Lock order: after typing, and before Relay.mu.
	measuring sync.Mutex
	// savingRecord is held while the crash record is written, or is given another path.
	// No lock is taken while it is held.
	savingRecord sync.Mutex

	// mu guards the fields below. No lock is taken while it is held.
	mu            sync.Mutex
	status        status
	stopRequested bool
	answers       []answer                       // oldest first; only the monitor removes any
	switchFailure string                         // why the session that was to replace this one did not start
	eventWaiters  map[harness.Kind]chan struct{} // each is closed by the next event of its kind
}

func newSession(ctl *control.Controller, spec Spec) *Session {
	s := &Session{
		ctl:          ctl,
		spec:         spec,
		started:      time.Now(),
		seals:        make(chan struct{}, 1),
		monitorDone:  make(chan struct{}),
		exitSaved:    make(chan struct{}),
		eventWaiters: map[harness.Kind]chan struct{}{},
		status: status{
			state:    api.Unknown,
			watchdog: watchdog.Watchdog{Percent: spec.Config.Watchdog.CompactAt, Tokens: spec.Config.Watchdog.CompactAtTokens},
		},
	}
	if spec.firstPrompt() != "" {
		s.status.turnDueAt = s.started
	}
	s.Relay = relay.New(relay.Options{
		Controller: ctl,
		Person:     spec.Call,
		Adapter:    spec.Harness.Adapter,
		Name:       spec.Harness.Info().Name,
		OwnEnv:     spec.Harness.SetEnv,
		Guard:      spec.Config.Guard,
		OnBriefed:  func() { s.recordProof(doctor.PacketDelivered, "") },
	})
	s.Claims = newClaims(s)
	return s
}

// ID returns the session's id.
func (s *Session) ID() string { return s.spec.ID }

// Info describes the harness.
func (s *Session) Info() harness.Info { return s.spec.Harness.Info() }

// IsRunning reports whether the harness is running, or has exited and its work is still being saved.
func (s *Session) IsRunning() bool {
	select {
	case <-s.exitSaved:
		return false
	default:
		return true
	}
}

// View describes the session. The supervisor adds the offer to its notice.
func (s *Session) View() api.Session {
	info := s.Info()
	s.mu.Lock()
	current := s.status
	facts := noticeFacts{
		status:        current,
		stopRequested: s.stopRequested,
		switchFailure: s.switchFailure,
		isSwitch:      s.spec.Previous != "",
		unstored:      s.spec.Options.unstored(),
		testedVersion: info.TestedVersion,
		onLimit:       s.spec.Config.Watchdog.OnLimit,
	}
	s.mu.Unlock()

	v := api.Session{
		ID:       s.spec.ID,
		Harness:  info.Name,
		Title:    info.Title,
		Model:    s.spec.Model,
		State:    current.state,
		PID:      s.Terminal.PID(),
		Person:   info.IsPerson,
		Worktree: s.Spec().Call.Worktree.Root,
		Started:  s.started,
		Context:  current.contextUsage(s.spec.Harness.Window),
	}
	switch {
	case s.isCrashed:
		v.State = api.Exited
		v.PID = 0
		v.Lost = true
	case !s.IsRunning():
		v.State = api.Exited
		v.ExitCode = new(s.Terminal.ExitCode())
	case current.limit != nil:
		v.State = api.Limited
		v.Reset = current.limit.Reset
	}
	v.Notice = facts.notice(&v, time.Now())
	return v
}

// HandleHook handles one hook payload. It returns the kind of the event and the
// reply that the hook prints.
func (s *Session) HandleHook(ctx context.Context, payload []byte) (harness.Kind, []byte, error) {
	ev, reply, err := s.Relay.Handle(ctx, payload)
	if ev.Kind == harness.Ignored {
		return ev.Kind, reply, err
	}

	// The event happened even if the relay failed to record it.
	s.recordProof(doctor.HookReceived, "")
	s.updateStatus(ctx, func(st *status) {
		st.applyEvent(ev, s.Info().PacketOnPrompt)
		if waiter := s.eventWaiters[ev.Kind]; waiter != nil {
			close(waiter)
			delete(s.eventWaiters, ev.Kind)
		}
	})
	s.measure(ctx)
	s.Claims.onHook(ctx, ev)
	if ev.Kind == harness.TurnFailed {
		s.checkBorrowed()
	}
	return ev.Kind, reply, err
}

// updateStatus changes the status under the lock. It then acts on any compaction
// or usage limit that the change revealed.
func (s *Session) updateStatus(ctx context.Context, change func(*status)) {
	s.mu.Lock()
	before := s.status
	change(&s.status)
	pending := s.status.pending
	s.status.pending = pendingActions{}
	changed := s.status != before
	s.mu.Unlock()

	if pending.compacted {
		s.logError("checkpoint after compacting", s.Relay.RecordCompaction(ctx))
	}
	if pending.limitHit {
		s.logError("checkpoint at the limit", s.Relay.Checkpoint(ctx, s.Info().Title+" hit its usage limit"))
		s.Spec().OnLimit(s)
	}
	if changed {
		s.Spec().OnChange()
	}
}

// currentStatus returns a copy of the status.
func (s *Session) currentStatus() status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// measure reads the context usage and the quota from the transcript, for a
// harness that does not send them with its events.
func (s *Session) measure(ctx context.Context) {
	meter, ok := s.spec.Harness.Adapter.(harness.Meter)
	if !ok {
		return
	}
	native := s.Relay.Conversation()
	if native.ID == "" {
		return
	}

	s.measuring.Lock()
	defer s.measuring.Unlock()
	reading := meter.Measure(harness.NativeSession{ID: native.ID, Transcript: native.Transcript})
	s.updateStatus(ctx, func(st *status) {
		if reading.Limit != nil && st.mayBeEarlier(reading.Limit) {
			reading.Limit = nil // The transcript may still end with the previous turn's limit.
		}
		st.applyReading(reading)
	})
}

// DelayCompaction puts off the compaction that is due.
func (s *Session) DelayCompaction() {
	s.updateStatus(context.Background(), func(st *status) { st.watchdog.Postpone(time.Now()) })
}

// RecordToolCall notes that the agent has used an MCP tool.
func (s *Session) RecordToolCall() { s.recordProof(doctor.MCPCalled, "") }

// OnEvent queues a seal in the session's worktree for recording. It never blocks.
func (s *Session) OnEvent(event control.Event) {
	seal, isSeal := event.(control.StepSealed)
	if !isSeal || seal.Worktree != s.Spec().Call.Worktree.ID {
		return
	}
	if seal.By.Role == contract.Controller {
		return // An unattended round sealed the step, which says nothing about this session.
	}
	select {
	case s.seals <- struct{}{}:
	default: // An earlier seal is still queued, and recording it has the same effect.
	}
}

func (s *Session) recordSeal(ctx context.Context) {
	s.updateStatus(ctx, func(st *status) {
		st.sealedAt = time.Now()
		st.watchdog.MarkSealed(st.sealedAt)
	})
	s.recordProof(doctor.Sealed, "")
}

// Stop ends the harness and every process that it started, and returns once its
// work is saved. The last screen stays readable until the terminal is closed.
func (s *Session) Stop() {
	s.mu.Lock()
	s.stopRequested = true
	s.mu.Unlock()
	s.Terminal.Stop(stopGrace(s.Info()))
	<-s.exitSaved
}

// awaitExit records seals until the harness exits, and then saves its work.
func (s *Session) awaitExit(ctx context.Context) {
	defer func() { s.Spec().OnChange() }()
	defer close(s.exitSaved)
	for running := true; running; {
		select {
		case <-s.seals:
			s.recordSeal(ctx)
		case <-s.Terminal.Done():
			running = false
		}
	}
	if len(s.seals) > 0 {
		s.recordSeal(ctx)
	}

	s.Terminal.Stop(stopGrace(s.Info())) // This ends any process that the harness left behind.
	<-s.monitorDone
	s.Claims.stop()
	s.saveExit(ctx)
}

// saveExit saves what the harness left behind, and records how it ended.
func (s *Session) saveExit(ctx context.Context) {
	info := s.Info()
	code := s.Terminal.ExitCode()
	s.mu.Lock()
	requested := s.stopRequested
	sawHook := s.status.sawHook
	s.status.stateSince = time.Now()
	s.mu.Unlock()

	if finisher, ok := s.spec.Harness.Adapter.(harness.Finisher); ok {
		s.logError("clean up", finisher.Finish(s.harnessSpec))
	}
	s.logError("save the work", s.Relay.SaveWork(ctx, info.Title+" exited"))

	// A harness without hooks cannot acknowledge its ticket, so only a bad exit
	// code fails it. A ticket that was acknowledged ignores the failure.
	if !requested && (info.HasHooks || code != 0) {
		reason := fmt.Sprintf("%s exited with code %d before its first turn", info.Title, code)
		s.logError("fail the handoff", task.AdvanceHandoff(ctx, s.ctl, s.Relay.Call(), contract.TicketFailed, reason))
	}

	const killedCode = 128 + int(syscall.SIGKILL)
	stoppedInTime := requested && code != killedCode
	switch {
	case code == 0 || stoppedInTime:
		s.recordProof(doctor.Stopped, "")
	case !requested && info.HasHooks && !sawHook:
		s.recordProof(doctor.Launched, fmt.Sprintf("it exited with code %d before any hook was heard", code))
	default:
		s.recordProof(doctor.Stopped, fmt.Sprintf("it ended with code %d", code))
	}

	if !requested && code != 0 {
		s.checkBorrowed()
	}
	// Whoever asked for the stop decides whether the session should be offered again.
	if !requested {
		s.RemoveCrashRecord()
	}
	_ = os.RemoveAll(s.spec.RunDir) // After a crash, the next host removes whatever is left.
}

// MarkSwitchFailed notes that the session was stopped for a successor that did not start.
func (s *Session) MarkSwitchFailed(err error) {
	s.mu.Lock()
	s.switchFailure = err.Error()
	s.mu.Unlock()
	s.Spec().OnChange()
}

// Fallback returns the name of the harness to go back to after a failed launch.
func (s *Session) Fallback() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.switchFailure != "" {
		return s.Info().Name
	}
	return s.spec.Previous
}

// recordProof records for `stepseal doctor` that the harness did something. If
// failure is not empty, it records why the harness did not.
func (s *Session) recordProof(proof doctor.Proof, failure string) {
	s.spec.History.Record(s.Info().Name, proof, failure)
}

// logError logs the error, if any, of background work that has no caller to return it to.
func (s *Session) logError(action string, err error) {
	if err != nil {
		log.Printf("session %s: %s: %v", s.spec.ID, action, err)
	}
}
