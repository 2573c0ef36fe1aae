package session

import (
	"cmp"
	"time"

	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/watchdog"
)

// status is what a harness has reported about itself. It is built only from
// structured signals, so nothing that an agent prints can change it.
type status struct {
	state        api.State
	reportsState bool // the harness reports its own state, which overrides the state that hooks imply
	sawHook      bool
	hasResponded bool // the model has called a tool or finished a turn
	hasStarted   bool // a conversation has begun, so a further start means a cleared or compacted context
	version      string
	versionSeen  time.Time
	hooksOff     string // the user's option or setting that turns the hooks off, if there is one
	whereabouts  whereabouts

	stateSince     time.Time // when the state last changed, or the harness exited
	promptedAt     time.Time // when the latest prompt arrived
	sealedAt       time.Time // when a step was last sealed in the worktree
	turnDueAt      time.Time // when a prompt became due whose turn the state does not show yet
	looksIdleSince time.Time // when the screen began to look idle, if it does

	hasTurnEnded bool   // the latest prompt's turn is over
	closingWords string // the last message of that turn
	newTask      newTaskOffer

	usage harness.Usage
	// staleUsed is the token count from before a compaction. A transcript keeps
	// showing that count until the next response.
	staleUsed int
	watchdog  watchdog.Watchdog

	quota *harness.Quota
	limit *harness.Limit
	// hasNewTurn is set when a turn has begun since the last limit. Without a new
	// turn a limit is ignored, because a resumed transcript may end with an old one.
	hasNewTurn bool

	pending pendingActions
}

// pendingActions lists what a change of status has revealed. The session acts on
// it after releasing its lock.
type pendingActions struct {
	compacted bool
	limitHit  bool
}

// reportedStates maps the states that a program reports with OSC 7501. Any other state is unknown.
var reportedStates = map[string]api.State{
	"idle":    api.Idle,
	"done":    api.Idle,
	"working": api.Working,
	"blocked": api.Blocked,
	"error":   api.Errored,
}

// impliedStates maps each event to the state that it implies.
var impliedStates = map[harness.Kind]api.State{
	harness.Prompted:        api.Working,
	harness.BeforeTool:      api.Working,
	harness.AfterTool:       api.Working,
	harness.PermissionAsked: api.Blocked,
	harness.TurnEnded:       api.Idle,
	harness.TurnFailed:      api.Errored,
}

func (st *status) setReportedState(state string) {
	st.setState(cmp.Or(reportedStates[state], api.Unknown))
	st.reportsState = true
}

// applyScreenState takes the state that the screen shows. A harness may look idle for a moment between a
// tool and its next request. Until a hook says that the turn is over, that is believed only if it lasts.
func (st *status) applyScreenState(state harness.State, now time.Time) {
	const longestFlicker = time.Second
	if state != harness.Idle {
		st.looksIdleSince = time.Time{}
	} else if st.looksIdleSince.IsZero() {
		st.looksIdleSince = now
	}
	isMidTurn := st.state == api.Working && !st.promptedAt.IsZero() && !st.hasTurnEnded
	if state == harness.Idle && isMidTurn && now.Sub(st.looksIdleSince) < longestFlicker {
		return
	}
	st.setReportedState(string(state))
}

func (st *status) setState(state api.State) {
	if state != st.state {
		st.stateSince = time.Now()
	}
	if state == api.Working {
		st.turnDueAt = time.Time{}
	}
	st.state = state
}

// applyEvent updates the status from a hook. compactsSilently is true for a
// harness that announces the start of a compaction but never its end.
func (st *status) applyEvent(ev harness.Event, compactsSilently bool) {
	st.sawHook = true
	if ev.State != "" {
		st.setReportedState(string(ev.State))
	}
	if state, ok := impliedStates[ev.Kind]; ok && !st.reportsState {
		st.setState(state)
	}

	switch ev.Kind {
	case harness.Started:
		if st.hasStarted && st.usage.Used > 0 {
			st.resetUsage()
		}
		st.hasStarted = true
	case harness.Prompted:
		st.beginTurn()
		st.hasStarted = true
		st.hasTurnEnded = false
		st.promptedAt = time.Now()
		if st.state != api.Working {
			st.turnDueAt = st.promptedAt
		}
	case harness.BeforeTool:
		st.markResponded()
	case harness.TurnEnded:
		st.hasTurnEnded = true
		st.turnDueAt = time.Time{}
		st.closingWords = ev.Text
		if ev.Text != "" {
			st.markResponded()
		}
	case harness.Compacting:
		if compactsSilently {
			st.resetUsage() // The next token count shows whether the compaction worked.
		} else {
			st.watchdog.MarkRequested(time.Now())
		}
	case harness.Compacted:
		st.resetUsage()
	}
	st.applyReading(ev.Reading)
}

func (st *status) beginTurn() {
	st.hasNewTurn = true
	st.limit = nil
}

func (st *status) markResponded() {
	st.beginTurn()
	st.hasResponded = true
	st.staleUsed = 0
}

// resetUsage makes the token count unknown after a compaction.
func (st *status) resetUsage() {
	st.staleUsed = cmp.Or(st.usage.Used, st.staleUsed)
	st.usage.Used = 0
	st.markCompacted()
}

func (st *status) markCompacted() {
	st.watchdog.MarkCompacted(time.Now())
	st.pending.compacted = true
}

func (st *status) applyReading(reading harness.Reading) {
	if reading.Usage != nil {
		st.applyUsage(*reading.Usage)
	}
	// An equal quota keeps its pointer, so that the status compares as unchanged.
	if reading.Quota != nil && (st.quota == nil || *st.quota != *reading.Quota) {
		st.quota = reading.Quota
	}
	if reading.Limit != nil {
		st.applyLimit(reading.Limit)
	}
}

func (st *status) applyUsage(usage harness.Usage) {
	st.usage.Window = cmp.Or(usage.Window, st.usage.Window)
	if usage.Used != 0 && usage.Used == st.staleUsed {
		return
	}
	// Only a compaction shrinks a context by more than a third.
	if usage.Used < st.usage.Used*2/3 {
		st.markCompacted()
	}
	st.usage.Used = usage.Used
}

// mayBeEarlier reports whether a limit in the transcript may belong to an earlier turn than the latest.
func (st *status) mayBeEarlier(limit *harness.Limit) bool {
	if limit.At.IsZero() {
		return st.state == api.Working
	}
	return limit.At.Before(st.promptedAt)
}

func (st *status) applyLimit(limit *harness.Limit) {
	if !st.hasNewTurn {
		// This is a limit that is already known, but it may add the reset time.
		if st.limit != nil && st.limit.Reset.IsZero() && !limit.Reset.IsZero() {
			st.limit = limit
		}
		return
	}

	st.limit = limit
	st.hasNewTurn = false
	st.pending.limitHit = true
	quotaIsUsedUp := st.quota != nil && st.quota.Percent >= 100 && st.quota.Reset.After(time.Now())
	if limit.Reset.IsZero() && quotaIsUsedUp {
		st.limit = &harness.Limit{Reset: st.quota.Reset}
	}
}

// contextUsage returns how full the context is, or nil while that is unknown. A
// window size that the user has configured overrides the reported size.
func (st *status) contextUsage(configuredWindow int) *api.Context {
	used := st.usage.Used
	if used == 0 {
		return nil
	}
	window := cmp.Or(configuredWindow, st.usage.Window)
	return &api.Context{Used: used, Window: window, Uncertain: window > 0 && used > window}
}
