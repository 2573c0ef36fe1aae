// Package watchdog decides when an agent's context is to be compacted.
//
// It is pure: signals and the time go in, and actions come out. It never loops.
// A compaction is tried a bounded number of times, and one that does not help
// is not tried again until the context has shrunk by other means.
package watchdog

import "time"

// The watchdog's waits and bounds.
const (
	// Notice is how long a user who is at an idle prompt is warned first.
	Notice = 5 * time.Second
	// Delay is how long one key puts a compaction off.
	Delay = 10 * time.Minute
	// Cooldown follows every attempt, whatever came of it.
	Cooldown = time.Minute
	// Patience is how long a compaction may take.
	Patience = 5 * time.Minute
	// Grace is how long a harness may sit idle after the order before it
	// counts as refused.
	Grace = 15 * time.Second
	// MaxTries bounds the attempts at one crossing of the threshold.
	MaxTries = 2
)

// Phase is where the watchdog stands.
type Phase int

// The phases.
const (
	Calm       Phase = iota
	Due              // over the threshold, and waiting for a safe moment
	Compacting       // the order has been given
	Judging          // compacted; the next reading shows whether it helped
	Failed           // the harness would not compact
	Useless          // it did, and is still over the threshold
)

// Action is what the session is to do now.
type Action int

// The actions.
const (
	Nothing    Action = iota
	Checkpoint        // take one, and rewrite the handoff
	Compact
)

// Observation is what the session sees at one moment.
type Observation struct {
	Now          time.Time
	Used, Window int  // in tokens; zero is unknown
	Safe         bool // the harness is idle, with no dialog and no draft
}

// Watchdog watches one session. With a zero threshold it never acts.
type Watchdog struct {
	Percent, Tokens int

	phase     Phase
	tries     int
	ordered   time.Time
	safeSince time.Time // zero while it is not safe
	notBefore time.Time
	putOff    bool
}

// Phase is where the watchdog stands.
func (d *Watchdog) Phase() Phase { return d.phase }

// Imminent reports whether it will compact at the next safe moment.
func (d *Watchdog) Imminent(now time.Time) bool { return d.phase == Due && !now.Before(d.notBefore) }

// over trusts no percentage of a window that is smaller than what is in use.
func (d *Watchdog) over(s Observation) bool {
	return d.Tokens > 0 && s.Used >= d.Tokens ||
		d.Percent > 0 && s.Used > 0 && s.Used <= s.Window && s.Used*100 >= s.Window*d.Percent
}

// See moves the watchdog on.
func (d *Watchdog) See(s Observation) Action {
	if !s.Safe {
		d.safeSince = time.Time{}
	} else if d.safeSince.IsZero() {
		d.safeSince = s.Now
	}
	switch {
	case d.phase == Compacting:
		idle := s.Safe && s.Now.Sub(later(d.safeSince, d.ordered)) >= Grace
		if idle || s.Now.Sub(d.ordered) >= Patience {
			d.Refused(s.Now)
		}
	case s.Used == 0 && d.phase != Due:
	case !d.over(s):
		d.phase = Calm
		d.tries = 0
	case d.phase == Calm:
		d.phase, d.notBefore = Due, later(d.notBefore, s.Now)
		return Checkpoint
	case d.phase == Judging:
		d.phase = Useless
	case d.phase == Due && s.Safe && s.Now.Sub(later(d.safeSince, d.notBefore)) >= Notice:
		d.tries++
		d.Ordered(s.Now)
		return Compact
	}
	return Nothing
}

// Ordered says that the harness has been asked to compact, by anyone.
func (d *Watchdog) Ordered(now time.Time) {
	d.phase = Compacting
	d.ordered = now
	d.putOff = false
}

// Withdrawn says that the order was never given, since the moment had passed.
func (d *Watchdog) Withdrawn() {
	if d.phase == Compacting {
		d.phase, d.tries, d.safeSince = Due, max(d.tries-1, 0), time.Time{}
	}
}

// Refused says that an ordered compaction did not happen.
func (d *Watchdog) Refused(now time.Time) {
	if d.phase != Compacting {
		return
	}
	d.phase, d.notBefore = Due, now.Add(Cooldown)
	if d.tries >= MaxTries {
		d.phase = Failed
	}
}

// Compacted says that the context was compacted or cleared, at anyone's wish.
func (d *Watchdog) Compacted(now time.Time) {
	d.phase, d.notBefore, d.putOff = Judging, now.Add(Cooldown), false
}

// PutOff delays a compaction that is due.
func (d *Watchdog) PutOff(now time.Time) {
	d.notBefore = now.Add(Delay)
	d.putOff = true
}

// Sealed says that a step was just sealed. That is the best moment to compact,
// since the packet then holds all that matters, so it ends a delay.
func (d *Watchdog) Sealed(now time.Time) {
	if d.putOff {
		d.notBefore = now
		d.putOff = false
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
