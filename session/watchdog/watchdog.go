// Package watchdog decides when an agent's context should be compacted.
//
// It does no I/O and reads no clock: the session reports what it sees and the
// time, and the watchdog returns an action. It never loops. A compaction is tried
// a limited number of times, and a compaction that does not help is not tried again
// until the context has shrunk by other means.
package watchdog

import "time"

// NoticePeriod is how long a user at an idle prompt is warned before a compaction.
const NoticePeriod = 5 * time.Second

const (
	// postponement is how long a compaction waits after the user postpones it.
	postponement = 10 * time.Minute
	// cooldown is the wait after every attempt, whatever its result.
	cooldown = time.Minute
	// compactTimeout is how long a compaction may take.
	compactTimeout = 5 * time.Minute
	// startTimeout is how long a harness may stay idle after it was asked to
	// compact. After that, the request counts as refused.
	startTimeout = 15 * time.Second
	// maxAttempts limits the attempts each time the threshold is crossed.
	maxAttempts = 2
)

// Phase is the watchdog's state.
type Phase int

// These are the phases.
const (
	UnderThreshold     Phase = iota // The context is under the threshold.
	Due                             // It is over the threshold, and the watchdog waits for a safe moment.
	Compacting                      // The harness has been asked to compact.
	Measuring                       // It has compacted. The next reading shows whether that helped.
	Failed                          // The harness would not compact.
	StillOverThreshold              // It compacted, and the context is still over the threshold.
)

// Action is what the session should do now.
type Action int

// These are the actions.
const (
	Nothing    Action = iota
	Checkpoint        // Take a checkpoint and rewrite the handoff.
	Compact           // Ask the harness to compact.
)

// Observation is what the session sees at one moment.
type Observation struct {
	Now          time.Time
	Used, Window int  // in tokens; zero means unknown
	Safe         bool // The harness is idle, with no dialog and no draft.
}

// Watchdog watches one session.
type Watchdog struct {
	// Percent and Tokens are the thresholds: a share of the context window, and a
	// number of tokens. Reaching either one is enough. Zero turns a threshold off.
	Percent, Tokens int

	phase       Phase
	attempts    int
	requestedAt time.Time
	safeSince   time.Time // zero while it is not safe to compact
	notBefore   time.Time // the earliest time at which the notice period may start
	isPostponed bool
}

// Phase returns the watchdog's state.
func (w *Watchdog) Phase() Phase { return w.phase }

// IsImminent reports whether the watchdog will compact at the next safe moment.
func (w *Watchdog) IsImminent(now time.Time) bool { return w.phase == Due && !now.Before(w.notBefore) }

func (w *Watchdog) isOverThreshold(obs Observation) bool {
	if w.Tokens > 0 && obs.Used >= w.Tokens {
		return true
	}
	// A window that is smaller than the tokens in use must be wrong, so no
	// percentage is taken of it.
	isWindowPlausible := obs.Used > 0 && obs.Used <= obs.Window
	return w.Percent > 0 && isWindowPlausible && obs.Used*100 >= obs.Window*w.Percent
}

// Observe updates the watchdog with an observation, and returns what the session should do.
func (w *Watchdog) Observe(obs Observation) Action {
	if !obs.Safe {
		w.safeSince = time.Time{}
	} else if w.safeSince.IsZero() {
		w.safeSince = obs.Now
	}

	if w.phase == Compacting {
		neverStarted := w.safeDuration(obs, w.requestedAt) >= startTimeout
		timedOut := obs.Now.Sub(w.requestedAt) >= compactTimeout
		if neverStarted || timedOut {
			w.MarkRefused(obs.Now)
		}
		return Nothing
	}
	if obs.Used == 0 && w.phase != Due {
		return Nothing // The usage is unknown, so the phase stays as it is.
	}

	switch {
	case !w.isOverThreshold(obs):
		w.phase = UnderThreshold
		w.attempts = 0
	case w.phase == UnderThreshold:
		w.phase = Due
		w.notBefore = later(w.notBefore, obs.Now)
		return Checkpoint
	case w.phase == Measuring:
		w.phase = StillOverThreshold
	case w.phase == Due && w.safeDuration(obs, w.notBefore) >= NoticePeriod:
		w.attempts++
		w.MarkRequested(obs.Now)
		return Compact
	}
	return Nothing
}

// safeDuration returns how long it has been safe without a break. Time before start
// does not count.
func (w *Watchdog) safeDuration(obs Observation, start time.Time) time.Duration {
	if !obs.Safe {
		return 0
	}
	return obs.Now.Sub(later(w.safeSince, start))
}

// MarkRequested records that the harness was asked to compact, by the watchdog or anyone else.
func (w *Watchdog) MarkRequested(now time.Time) {
	w.phase = Compacting
	w.requestedAt = now
	w.isPostponed = false
}

// MarkWithdrawn records that the session did not send the request after all, because it
// was no longer safe to. That does not count as an attempt.
func (w *Watchdog) MarkWithdrawn() {
	if w.phase != Compacting {
		return
	}
	w.phase = Due
	w.attempts = max(w.attempts-1, 0)
	w.safeSince = time.Time{}
}

// MarkRefused records that a requested compaction did not happen.
func (w *Watchdog) MarkRefused(now time.Time) {
	if w.phase != Compacting {
		return
	}
	w.phase = Due
	w.notBefore = now.Add(cooldown)
	if w.attempts >= maxAttempts {
		w.phase = Failed
	}
}

// MarkCompacted records that the context was compacted or cleared, whoever asked for it.
func (w *Watchdog) MarkCompacted(now time.Time) {
	w.phase = Measuring
	w.notBefore = now.Add(cooldown)
	w.isPostponed = false
}

// Postpone delays a compaction that is due.
func (w *Watchdog) Postpone(now time.Time) {
	w.notBefore = now.Add(postponement)
	w.isPostponed = true
}

// MarkSealed records that a step was just sealed, and ends a postponement. A seal is the
// best moment to compact, because the packet then holds everything that matters.
func (w *Watchdog) MarkSealed(now time.Time) {
	if w.isPostponed {
		w.notBefore = now
		w.isPostponed = false
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
