package board

import "time"

// The tree is polled for drift, because watching a large tree is unreliable and costly.
const (
	minPoll = time.Second
	maxPoll = 4 * time.Second
	// restFactor limits polling to a tenth of the time, however slow a read is.
	restFactor = 10
)

// pacer decides when to poll the tree. It polls often while the session is busy,
// and less and less often while nothing changes.
type pacer struct {
	lastRead time.Time     // when the latest read began
	readTime time.Duration // how long a read takes
	idleWait time.Duration // the wait between reads while the session is quiet
}

// isDue reports whether it is time to read again, given when the session was last active.
func (p *pacer) isDue(now, lastActive time.Time) bool {
	wait := p.idleWait
	if lastActive.After(p.lastRead.Add(-minPoll)) {
		wait = minPoll
	}
	return now.Sub(p.lastRead) >= max(wait, restFactor*p.readTime)
}

func (p *pacer) recordRead(began time.Time, driftChanged bool) {
	p.lastRead = began
	if driftChanged {
		p.idleWait = minPoll
	} else {
		p.idleWait = min(2*p.idleWait, maxPoll)
	}
}
