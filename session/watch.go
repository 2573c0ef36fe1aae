package session

import (
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/watchdog"
)

const (
	watchEvery = 500 * time.Millisecond
	// lull is how long after its last output a harness may still write its transcript.
	lull = 3 * time.Second
	// resetSlack allows for a provider's clock being behind ours.
	resetSlack = 5 * time.Second
	// deafAfter is how long a harness may work with no hook before that is a fault.
	deafAfter = 30 * time.Second
)

// watch attends to a session for as long as its harness runs.
func (s *Session) watch(ctx context.Context) {
	defer close(s.watched)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		<-s.Terminal.Done()
		cancel()
	}()
	w := watch{Session: s}
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	for {
		w.keepTrace()
		select {
		case <-ctx.Done():
			s.log("save the screen", s.saveTrace())
			return
		case <-tick.C:
		}
		if time.Since(s.Terminal.LastActive()) < lull {
			s.observe(ctx)
			s.measure(ctx)
		}
		s.guardContext(ctx)
		w.awaitReset(ctx)
		w.checkUp(ctx)
		if noticed := s.View().Notice != nil; noticed != w.noticed { // Time alone can bring or end one.
			w.noticed = noticed
			s.spec.OnChange()
		}
	}
}

// watch is what only the watching goroutine needs to know.
type watch struct {
	*Session
	traced       time.Time
	tracedState  api.State
	workingSince time.Time
	askedVersion bool
	noticed      bool
	resumedAt    time.Time // the reset that the agent was last set going after
}

// observe reads the state of a harness that shows it only in its title.
func (s *Session) observe(ctx context.Context) {
	if watcher, ok := s.spec.Harness.Adapter.(harness.Watcher); ok {
		state, limit := watcher.Watch(s.Terminal.Title(), s.lines())
		s.update(ctx, func() {
			s.report(string(state))
			s.take(harness.Reading{Limit: limit})
		})
	}
}

// guardContext shows the watchdog the session, and does what it says.
func (s *Session) guardContext(ctx context.Context) {
	if s.Info().Compact == "" {
		return
	}
	v := s.View()
	sight := watchdog.Observation{Now: time.Now()}
	if v.Context != nil {
		sight.Used = v.Context.Used
		sight.Window = v.Context.Window
	}
	s.mu.Lock()
	calm := s.dog.Phase() == watchdog.Calm
	s.mu.Unlock()
	sight.Safe = !calm && v.State == api.Idle && s.receptive() == nil

	var action watchdog.Action
	s.update(ctx, func() { action = s.dog.See(sight) })
	switch action {
	case watchdog.Checkpoint:
		s.log("checkpoint at the threshold", s.checkpoint(ctx, "the context reached its threshold"))
	case watchdog.Compact:
		err := s.Compact(ctx)
		s.log("compact", err)
		s.update(ctx, func() {
			if fault.Is(err, fault.Conflict) { // The user began to type; nothing was sent.
				s.dog.Withdrawn()
			} else if err != nil {
				s.dog.Refused(time.Now())
			}
		})
	case watchdog.Nothing:
	}
}

// PutOff delays the compaction that is due.
func (s *Session) PutOff() { s.update(context.Background(), func() { s.dog.PutOff(time.Now()) }) }

// awaitReset sets the agent going again after its limit, if the user opted in.
// It does so once for each reset time.
func (w *watch) awaitReset(ctx context.Context) {
	v := w.View()
	due := v.State == api.Limited && !v.Reset.IsZero() && time.Since(v.Reset) > resetSlack && v.Reset.After(w.resumedAt)
	if w.spec.Config.Watchdog.OnLimit != config.WaitOnLimit || !due || w.receptive() != nil {
		return
	}
	w.resumedAt = time.Now()
	w.log("carry on after the limit", w.submit(ctx, api.OwnPrompt+" The usage limit has reset. Continue where you stopped.", harness.Prompted))
}

// checkUp learns the harness's version, and notices if its hooks are silent.
func (w *watch) checkUp(ctx context.Context) {
	info := w.Info()
	w.mu.Lock()
	heard := w.heardFrom
	working := w.state == api.Working
	w.mu.Unlock()
	if !working {
		w.workingSince = time.Now()
	} else if info.Hooks && !heard && time.Since(w.workingSince) > deafAfter && !w.workingSince.IsZero() {
		w.saw(doctor.Heard, "it worked, but no hook was heard")
	}
	if !heard || w.askedVersion || info.Tested == "" {
		return
	}
	w.askedVersion = true
	go func() {
		version, _ := doctor.Version(ctx, w.spec.Harness.Command, w.spec.Call.Env) // doctor says why not.
		w.update(ctx, func() { w.version = version })
	}()
}
