package record

import "time"

// BreakReason says why the user may have turned to another job.
type BreakReason string

const (
	// Cleared says that the user cleared the conversation.
	Cleared BreakReason = "cleared"
	// Idle says that nothing was said or done for [IdleAfter].
	Idle BreakReason = "idle"
)

const (
	// IdleAfter is how long a record lies unchanged before that counts as a break.
	IdleAfter = 8 * time.Hour
	// maxPromptsAfterBreak is how many prompts show that the user has carried on with the task.
	maxPromptsAfterBreak = 3
)

// Break is a point in a record at which the user may have turned to another job.
type Break struct {
	Reason BreakReason
	At     time.Time
	// First is the first prompt after the break, or zero if none has come yet.
	First ID
	// FirstAt is when that prompt came.
	FirstAt time.Time
}

// breakMark is a break in a log's file. With no reason, it ends the latest break.
type breakMark struct {
	Reason BreakReason `json:"reason,omitempty"`
	At     time.Time   `json:"at"`
}

// breaks is the part of the index that knows the latest break.
type breaks struct {
	latest     breakMark
	after      ID        // the last entry before it
	firstAt    time.Time // of the first prompt since
	lastActive time.Time
}

func (b *breaks) mark(mark breakMark, last ID) {
	*b = breaks{latest: mark, after: last, lastActive: mark.At}
}

// note takes in a new entry, which follows last.
func (b *breaks) note(e *Entry, last ID) {
	if e.Kind == Prompt && b.isIdleAt(e.At) {
		b.mark(breakMark{Reason: Idle, At: b.lastActive}, last)
	}
	if b.firstAt.IsZero() && (e.Kind == Prompt || e.Kind == Plan) {
		b.firstAt = e.At
	}
	if e.At.After(b.lastActive) {
		b.lastActive = e.At
	}
}

func (b *breaks) isIdleAt(now time.Time) bool {
	return !b.lastActive.IsZero() && now.Sub(b.lastActive) >= IdleAfter
}

// Break returns the latest break, unless the user has dismissed it or carried on.
func (l *Log) Break(now time.Time) (Break, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	x := &l.index
	if len(x.slots) == 0 {
		return Break{}, false
	}
	if x.breaks.isIdleAt(now) {
		return Break{Reason: Idle, At: x.breaks.lastActive}, true
	}

	found := Break{Reason: x.breaks.latest.Reason, At: x.breaks.latest.At}
	first, _ := x.find(x.breaks.after + 1)
	if found.Reason == "" || first == 0 {
		return Break{}, false
	}
	prompts := 0
	for _, s := range x.slots[first:] {
		if s.kind != Prompt && s.kind != Plan {
			continue
		}
		prompts++
		if prompts > maxPromptsAfterBreak {
			return Break{}, false
		}
		if found.First == 0 {
			found.First = s.id
			found.FirstAt = x.breaks.firstAt
		}
	}
	return found, true
}

// MarkBreak notes a break after the last entry.
func (l *Log) MarkBreak(reason BreakReason, at time.Time) error {
	return l.write(func(w *writer) error { return w.add(change{Break: &breakMark{Reason: reason, At: at}}) })
}

// DismissBreak notes that the user carries on with the task.
func (l *Log) DismissBreak(at time.Time) error { return l.MarkBreak("", at) }
