package watch

import (
	"maps"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// The kernel raises no event for a write through a memory mapping that is still open, for a write
// through a hard link that was made elsewhere after the watch began, or for a mount. An audit finds
// these by reading every file's time of change.
const (
	// maxSmallTree is the number of entries up to which an audit takes only a few milliseconds.
	// Such a tree is audited before every answer, and a larger one in the background.
	maxSmallTree = 2000
	// auditRest is how many times as long as an audit took the next one waits.
	auditRest     = 300
	minAuditPause = 5 * time.Second
	// clockSlack allows for file systems that keep coarse times.
	clockSlack = 2 * time.Second
)

// auditState tells the changes that are known from those that are not. Times are in Unix nanoseconds.
type auditState struct {
	since int64            // every change before this is known
	seen  map[string]int64 // the later times of change that are known
}

func newAuditState() auditState {
	return auditState{since: time.Now().Add(-clockSlack).UnixNano(), seen: map[string]int64{}}
}

// noteSeen records the version of a file that the caller is about to read.
func (w *Watcher) noteSeen(path string, status *unix.Stat_t) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if changedAt := status.Ctim.Nano(); changedAt >= w.audit.since {
		w.audit.seen[path] = changedAt
	}
}

func (w *Watcher) isSmall() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	entries := 0
	for _, record := range w.folders {
		entries += 1 + record.files
		if entries > maxSmallTree {
			return false
		}
	}
	return true
}

func (w *Watcher) keepAuditing() {
	pause := minAuditPause
	for {
		select {
		case <-w.done:
			return
		case <-time.After(pause):
		}
		if w.isSmall() {
			continue
		}
		began := time.Now()
		if w.findSilentChanges() {
			w.onChange()
		}
		pause = max(minAuditPause, auditRest*time.Since(began))
	}
}

// findSilentChanges audits the watched folders, and reports whether there is anything to take.
func (w *Watcher) findSilentChanges() bool {
	nextSince := time.Now().Add(-clockSlack).UnixNano()
	w.mu.Lock()
	folders := maps.Clone(w.folders)
	w.mu.Unlock()

	for path, record := range folders {
		files := 0
		id, err := w.list(path, func(entry string, status *unix.Stat_t) error {
			files++
			return w.auditEntry(entry, status)
		})
		w.mu.Lock()
		if w.folders[path] == record { // Otherwise the folder has been renewed meanwhile.
			if err != nil || id != record.id {
				w.note(path)
			}
			record.files = files
			w.folders[path] = record
		}
		isLost := w.isLost
		w.mu.Unlock()
		if isLost {
			return true
		}
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	w.audit.since = nextSince
	maps.DeleteFunc(w.audit.seen, func(_ string, changedAt int64) bool { return changedAt < nextSince })
	return len(w.changed) > 0
}

func (w *Watcher) auditEntry(path string, status *unix.Stat_t) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	changedAt := status.Ctim.Nano()
	isFile := status.Mode&unix.S_IFMT != unix.S_IFDIR && filepath.Base(path) != ".git"
	if isFile && changedAt >= w.audit.since && changedAt != w.audit.seen[path] {
		w.note(path)
	}
	if w.isLost {
		return ErrLost
	}
	return nil
}
