package session

import (
	"context"
	"time"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/api"
)

const (
	// newTaskOfferTime is how long a new task stays on offer while the user ignores it.
	newTaskOfferTime = time.Minute
	// presenceTime is how long after starting a session or pressing a key the user counts as present.
	presenceTime = 30 * time.Second
)

// newTaskOffer is the offer to begin a new task, which is made once for each break in the record.
type newTaskOffer struct {
	at    record.Break // the break that it was last made for
	until time.Time
}

// offerFacts is what decides whether a new task is on offer.
type offerFacts struct {
	now     time.Time
	latest  record.Break // the zero value if the task has no break
	started time.Time    // when the session began
	lastKey time.Time
}

// observe makes the offer at a new break, and keeps it open while the user types
// and sends the first prompt after that break.
func (o *newTaskOffer) observe(f offerFacts) {
	isKnown := f.latest.Reason == o.at.Reason && f.latest.At.Equal(o.at.At)
	switch {
	case f.latest.Reason == "":
		o.until = time.Time{}
	case !isKnown:
		if f.isWorthOffering() {
			*o = newTaskOffer{at: f.latest, until: f.now.Add(newTaskOfferTime)}
		}
	case !o.isOpen(f.now):
		// The user ignored it, so it does not come back.
	case f.latest.First != o.at.First:
		*o = newTaskOffer{at: f.latest, until: f.now.Add(newTaskOfferTime)}
	case f.latest.First == 0 && f.lastKey.Add(newTaskOfferTime).After(o.until):
		o.until = f.lastKey.Add(newTaskOfferTime)
	}
}

// isWorthOffering reports whether a break belongs to this session, and the user is there to see the offer.
func (f *offerFacts) isWorthOffering() bool {
	if f.latest.Reason == record.Cleared {
		return f.latest.At.After(f.started)
	}
	if f.latest.First != 0 {
		// A pause that ended before the session began was offered in the one before it.
		return f.latest.FirstAt.After(f.started)
	}
	return f.now.Sub(f.started) < presenceTime || f.now.Sub(f.lastKey) < presenceTime
}

func (o *newTaskOffer) isOpen(now time.Time) bool { return now.Before(o.until) }

func (o *newTaskOffer) notice() *api.Notice {
	if o.at.Reason == record.Cleared {
		return newNotice(api.NoticeNewTask, "Cleared, but the task and its orders carry on. Another job?")
	}
	return newNotice(api.NoticeNewTask, "This task was last worked on at %s. Another job?", o.at.At.Local().Format("15:04 on Mon 2 Jan"))
}

// UpdateNewTaskOffer makes or withdraws the offer of a new task, from the current task's record.
func (s *Session) UpdateNewTaskOffer(ctx context.Context) {
	facts := offerFacts{now: time.Now(), started: s.started, lastKey: s.Terminal.LastKey()}
	if current, isActive := s.ctl.ActiveTask(s.Relay.Call()); isActive && !s.Info().IsPerson {
		// A record that cannot be read offers nothing. Whatever needs it reports the error.
		if log, err := s.ctl.Record(current.ID); err == nil {
			facts.latest, _ = log.Break(facts.now)
		}
	}
	wasPausedBeforeHandoff := s.spec.TakeOverFrom != "" && facts.latest.At.Before(s.started) && facts.now.Sub(s.started) < record.IdleAfter
	if wasPausedBeforeHandoff {
		return // By handing the task over, the user has just said that it goes on.
	}
	s.updateStatus(ctx, func(st *status) { st.newTask.observe(facts) })
}
