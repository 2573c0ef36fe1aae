package board

import "time"

// The tree is polled in case there is no file watcher, and for the little that a watcher does not report,
// such as a change in git's global config or a decision that has become overdue.
const (
	minPoll        = time.Second
	maxPoll        = 4 * time.Second
	maxWatchedPoll = 30 * time.Second
	// restFactor limits polling to a tenth of the time, however slow a read is.
	restFactor = 10
	// editRestFactor does the same for the reads that follow edits, of which a build can make any number.
	editRestFactor = 3
)

// pacer decides when to read the tree. It polls less and less often while nothing
// changes. Without a file watcher, it polls often while the session is busy.
type pacer struct {
	lastRead   time.Time     // when the latest read began
	readTime   time.Duration // how long a read takes
	idleWait   time.Duration // the wait between reads while the session is quiet
	hasWatcher bool          // a file watcher reports edits
	isEdited   bool          // it has reported an edit that is not read yet
}

// untilDue returns how long it is until the next read, given when the session was last active.
func (p *pacer) untilDue(now, lastActive time.Time) time.Duration {
	wait := max(p.idleWait, restFactor*p.readTime)
	switch {
	case p.isEdited:
		wait = editRestFactor * p.readTime
	case !p.hasWatcher && lastActive.After(p.lastRead.Add(-minPoll)):
		wait = max(minPoll, restFactor*p.readTime)
	}
	return p.lastRead.Add(wait).Sub(now)
}

// nextLook returns how long to sleep. Without a watcher that is never long, because
// nothing announces that the session has become active.
func (p *pacer) nextLook(now, lastActive time.Time) time.Duration {
	if p.hasWatcher {
		return p.untilDue(now, lastActive)
	}
	return min(p.untilDue(now, lastActive), minPoll/2)
}

// expectChanges makes polls frequent again.
func (p *pacer) expectChanges() { p.idleWait = minPoll }

func (p *pacer) recordRead(began time.Time, driftChanged bool) {
	p.lastRead = began
	switch {
	case driftChanged:
		p.expectChanges()
	case p.hasWatcher:
		p.idleWait = min(2*p.idleWait, maxWatchedPoll)
	default:
		p.idleWait = min(2*p.idleWait, maxPoll)
	}
}
