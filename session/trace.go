package session

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/terminal"
)

const (
	traceRows  = 2000
	traceEvery = 5 * time.Second
)

// Trace is what is kept on disk of a running session, for the day that its
// host is killed or the machine restarts.
type Trace struct {
	Harness string                `json:"harness"`
	Model   string                `json:"model,omitempty"`
	Native  control.NativeSession `json:"native"`
	Started time.Time             `json:"started"`
	Screen  string                `json:"screen"` // the scrollback, as redacted plain text
}

// keepTrace saves the trace when the state changes, and now and then while
// there is output. It holds the screen's lock, so it keeps clear of typing.
func (w *watch) keepTrace() {
	state := w.View().State
	active := w.Terminal.LastActive().After(w.traced) && time.Since(w.Terminal.LastKey()) > watchEvery
	if w.traced.IsZero() || active && (state != w.tracedState || time.Since(w.traced) > traceEvery) {
		w.traced = time.Now()
		w.tracedState = state
		w.log("save the screen", w.saveTrace())
	}
}

func (s *Session) saveTrace() error {
	call := s.Relay.Call()
	task, _ := s.ctl.ActiveTask(call)
	screen := strings.TrimRight(redact.Plain(strings.Join(s.Terminal.Scrollback(traceRows), "\n")), "\n")
	data, err := json.Marshal(Trace{
		Harness: s.Info().Name, Model: s.spec.Model, Native: s.Relay.Native(), Started: s.started,
		Screen: redact.New(call.Env).With(task.Scope.Secrets).String(screen),
	})
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(s.spec.Trace), 0o700)); err != nil {
		return err
	}
	if err := os.WriteFile(s.spec.Trace+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(s.spec.Trace+".new", s.spec.Trace)
}

// Forget removes the trace of a session that no one will want back.
func (s *Session) Forget() {
	if err := os.Remove(s.spec.Trace); !errors.Is(err, fs.ErrNotExist) {
		s.log("remove the trace", err)
	}
}

// ReadTrace returns the trace that an earlier host left, if it left a whole one.
func ReadTrace(path string) (trace Trace, ok bool) {
	data, err := os.ReadFile(path)
	return trace, err == nil && json.Unmarshal(data, &trace) == nil
}

// Revive returns an ended session that shows a trace. It does the saving that
// the lost one had no time for, and starts no agent.
func Revive(ctx context.Context, ctl *control.Controller, spec Spec, trace Trace) (s *Session, err error) {
	s = newSession(ctl, spec)
	s.lost = true
	s.started = trace.Started
	s.Relay.task = trace.Native.Task
	s.Relay.midTurn = true
	s.Relay.native = harness.Native{ID: trace.Native.ID, Transcript: trace.Native.Transcript}
	s.log("save the work", errors.Join(s.Relay.Recall(ctx), ctl.CheckpointIfChanged(ctx, s.Relay.Call(), s.Info().Title+" was lost")))

	if err := os.MkdirAll(spec.RunDir, 0o700); err != nil {
		return nil, err
	}
	defer os.RemoveAll(spec.RunDir)
	screen := filepath.Join(spec.RunDir, "screen")
	if err := os.WriteFile(screen, []byte(redact.Plain(trace.Screen)+"\n"), 0o600); err != nil {
		return nil, err
	}
	s.Terminal, err = terminal.Start(terminal.Options{Argv: []string{"/bin/sh", "-c", `command -p cat "$0"`, screen}, Dir: "/"})
	if err != nil {
		return nil, err
	}
	<-s.Terminal.Done()
	close(s.settled)
	return s, nil
}
