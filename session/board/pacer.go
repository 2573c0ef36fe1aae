package board

import "time"

// The tree is polled for what no file watcher reports, such as a commit, and in case there is no watcher.
const (
	minPoll = time.Second
	maxPoll = 4 * time.Second
	// restFactor limits polling to a tenth of the time, however slow a read is.
	restFactor = 10
	// editRestFactor does the same for the reads that follow edits, of which a build can make any number.
	editRestFactor = 3
)

// pacer decides when to poll the tree. It polls often while the session is busy,
// and less and less often while nothing changes.
type pacer struct {
	lastRead time.Time     // when the latest read began
	readTime time.Duration // how long a read takes
	idleWait time.Duration // the wait between reads while the session is quiet
	isEdited bool          // the file watcher has reported an edit that is not read yet
}

// nextLook returns how long to wait before asking [pacer.isDue].
func (p *pacer) nextLook(now time.Time) time.Duration {
	if !p.isEdited {
		return minPoll / 2
	}
	return min(minPoll/2, p.lastRead.Add(editRestFactor*p.readTime).Sub(now))
}

// isDue reports whether it is time to read again, given when the session was last active.
func (p *pacer) isDue(now, lastActive time.Time) bool {
	if p.isEdited {
		return now.Sub(p.lastRead) >= editRestFactor*p.readTime
	}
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
