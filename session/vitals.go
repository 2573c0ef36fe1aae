package session

import (
	"cmp"
	"context"
	"time"

	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/terminal"
	"github.com/stepseal/stepseal/session/watchdog"
)

// vitals is what a harness has said of itself. It comes from structured signals
// only, so nothing that an agent prints can change it.
type vitals struct {
	state     api.State
	reports   bool // the harness reports its own state, which beats what hooks imply
	heardFrom bool // a hook has come
	answered  bool // the model has called a tool or finished a turn
	begun     bool // a conversation has begun, so another start is a renewal
	version   string

	usage harness.Usage
	// outdated is the figure from before a compaction, which a transcript goes
	// on showing until the next response.
	outdated int
	dog      watchdog.Watchdog

	quota *harness.Quota
	limit *harness.Limit
	// asked says that a turn has begun since the last limit. A resumed
	// transcript may end in an old one.
	asked bool

	// What update has yet to act on.
	justCompacted, justLimited bool
}

// update changes the vitals under the lock, and then acts on what that showed.
func (s *Session) update(ctx context.Context, change func()) {
	s.mu.Lock()
	was := s.vitals
	change()
	compacted := s.justCompacted
	limited := s.justLimited
	s.justCompacted = false
	s.justLimited = false
	changed := s.vitals != was
	s.mu.Unlock()
	if compacted {
		s.log("checkpoint after compacting", s.Relay.Compacted(ctx))
	}
	if limited {
		s.log("checkpoint at the limit", s.checkpoint(ctx, s.Info().Title+" hit its usage limit"))
		s.spec.OnLimit(s)
	}
	if changed {
		s.spec.OnChange()
	}
}

func (s *Session) checkpoint(ctx context.Context, message string) error {
	if _, live := s.ctl.ActiveTask(s.Relay.Call()); !live {
		return nil
	}
	recallErr := s.Relay.Recall(ctx)
	_, err := s.ctl.Checkpoint(ctx, s.Relay.Call(), message)
	return cmp.Or(err, recallErr)
}

// reportedStates maps the states of OSC 7501. Any other is unknown.
var reportedStates = map[string]api.State{
	"idle": api.Idle, "done": api.Idle, "working": api.Working, "blocked": api.Blocked, "error": api.Errored,
}

func (s *Session) reported(status terminal.Status) {
	s.update(context.Background(), func() { s.report(status.State) })
}

func (v *vitals) report(state string) {
	v.state = cmp.Or(reportedStates[state], api.Unknown)
	v.reports = true
}

var impliedStates = map[harness.Kind]api.State{
	harness.Prompted: api.Working, harness.BeforeTool: api.Working, harness.AfterTool: api.Working,
	harness.Asking: api.Blocked, harness.TurnEnded: api.Idle, harness.TurnFailed: api.Errored,
}

// hear takes in one event.
func (s *Session) hear(ev harness.Event) {
	s.heardFrom = true
	if state, implied := impliedStates[ev.Kind]; ev.State != "" {
		s.report(string(ev.State))
	} else if implied && !s.reports {
		s.state = state
	}
	switch now := time.Now(); {
	case ev.Kind == harness.Prompted:
		s.asked = true
		s.limit = nil
	case ev.Kind == harness.BeforeTool, ev.Kind == harness.TurnEnded && ev.Text != "":
		s.asked = true
		s.limit = nil
		s.answered = true
		s.outdated = 0
	case ev.Kind == harness.Compacting && !s.Info().BriefOnPrompt:
		s.dog.Ordered(now)
	case ev.Kind == harness.Compacting, ev.Kind == harness.Compacted, ev.Kind == harness.Started && s.begun && s.usage.Used > 0:
		// A harness that never says how a compaction ended is judged by its next figure.
		s.outdated = cmp.Or(s.usage.Used, s.outdated)
		s.usage.Used = 0
		s.compacted(now)
	}
	s.begun = s.begun || ev.Kind == harness.Started || ev.Kind == harness.Prompted
	s.take(ev.Reading)
}

func (v *vitals) compacted(now time.Time) {
	v.dog.Compacted(now)
	v.justCompacted = true
}

// take takes in a reading.
func (v *vitals) take(r harness.Reading) {
	if u := r.Usage; u != nil {
		v.usage.Window = cmp.Or(u.Window, v.usage.Window)
		if u.Used != v.outdated || u.Used == 0 {
			if u.Used < v.usage.Used*2/3 { // A context only shrinks this much by being compacted.
				v.compacted(time.Now())
			}
			v.usage.Used = u.Used
		}
	}
	if r.Quota != nil && (v.quota == nil || *v.quota != *r.Quota) {
		v.quota = r.Quota
	}
	switch {
	case r.Limit == nil:
	case v.asked:
		v.limit = r.Limit
		v.asked = false
		v.justLimited = true
		if q := v.quota; r.Limit.Reset.IsZero() && q != nil && q.Percent >= 100 && q.Reset.After(time.Now()) {
			v.limit = &harness.Limit{Reset: q.Reset}
		}
	case v.limit != nil && v.limit.Reset.IsZero() && !r.Limit.Reset.IsZero():
		v.limit = r.Limit
	}
}

// measure reads the transcript of a harness that does not push its figures.
func (s *Session) measure(ctx context.Context) {
	meter, ok := s.spec.Harness.Adapter.(harness.Meter)
	native := s.Relay.Native()
	if !ok || native.ID == "" {
		return
	}
	s.measuring.Lock() // An old reading must not land after a newer one.
	defer s.measuring.Unlock()
	reading := meter.Measure(harness.Native{ID: native.ID, Transcript: native.Transcript})
	s.update(ctx, func() {
		if s.state == api.Working { // The transcript may still end in the turn before.
			reading.Limit = nil
		}
		s.take(reading)
	})
}

// gauge is how full the context is, or nil while that is unknown. It needs the lock held.
func (s *Session) gauge() *api.Context {
	if s.usage.Used == 0 {
		return nil
	}
	window := cmp.Or(s.spec.Harness.Window, s.usage.Window)
	return &api.Context{Used: s.usage.Used, Window: window, Uncertain: window > 0 && s.usage.Used > window}
}
