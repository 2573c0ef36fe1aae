package session

import (
	"context"
	"reflect"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/watchdog"
)

const (
	monitorInterval = 500 * time.Millisecond
	// transcriptDelay is how long after its last output a harness may still write its transcript.
	transcriptDelay = 3 * time.Second
	// resetSlack allows for a provider's clock being behind ours.
	resetSlack = 5 * time.Second
	// hookTimeout is how long a harness may work without any hook before that counts as a fault.
	hookTimeout = 30 * time.Second
	// crashRecordInterval is how often the crash record is saved while there is output.
	crashRecordInterval = 5 * time.Second
)

// monitor does a session's periodic work. Only its own goroutine uses its fields.
type monitor struct {
	session *Session

	recordSavedAt    time.Time // when the crash record was last saved
	recordSavedState api.State
	lastNotWorking   time.Time // when the harness was last seen not working
	resumedAt        time.Time // when the agent was last told to continue after a limit
	askedVersion     bool
	typedFirstPrompt bool
	lastNotice       *api.Notice
	lastActivity     api.Activity
}

// run monitors the session until its harness exits.
func (m *monitor) run(ctx context.Context) {
	s := m.session
	defer close(s.monitorDone)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		<-s.Terminal.Done()
		cancel()
	}()

	ticker := time.NewTicker(monitorInterval)
	defer ticker.Stop()
	for {
		m.saveCrashRecordIfDue()
		select {
		case <-ctx.Done():
			s.logError("save the screen", saveCrashRecord(s))
			return
		case <-ticker.C:
		}

		if time.Since(s.Terminal.LastActive()) < transcriptDelay {
			m.followScreen(ctx)
			s.measure(ctx)
		}
		s.Claims.poll(ctx)
		s.SettleTurn(ctx)
		m.typeFirstPrompt(ctx)
		m.wakeForAnswers(ctx)
		m.offerNewTask(ctx)
		m.runWatchdog(ctx)
		m.resumeAfterLimit(ctx)
		m.checkHooks()
		m.fetchVersion(ctx)
		m.reportTimedChanges()
	}
}

// saveCrashRecordIfDue saves the crash record at the start, when the state
// changes, and at intervals while there is output. Saving holds the screen's
// lock, so it is skipped while the user is typing.
func (m *monitor) saveCrashRecordIfDue() {
	s := m.session
	state := s.View().State
	if !m.recordSavedAt.IsZero() {
		hasNewOutput := s.Terminal.LastActive().After(m.recordSavedAt)
		userIsTyping := time.Since(s.Terminal.LastKey()) <= monitorInterval
		isDue := state != m.recordSavedState || time.Since(m.recordSavedAt) > crashRecordInterval
		if !hasNewOutput || userIsTyping || !isDue {
			return
		}
	}
	m.recordSavedAt = time.Now()
	m.recordSavedState = state
	s.logError("save the screen", saveCrashRecord(s))
}

// offerNewTask keeps the offer of a new task up to date, while there is activity or the offer is open.
func (m *monitor) offerNewTask(ctx context.Context) {
	s := m.session
	current := s.currentStatus()
	if time.Since(s.Terminal.LastActive()) < transcriptDelay || current.newTask.isOpen(time.Now()) {
		s.UpdateNewTaskOffer(ctx)
	}
}

// followScreen updates the state of a harness that shows it only on its screen or in its window's title.
func (m *monitor) followScreen(ctx context.Context) {
	s := m.session
	if _, ok := s.spec.Harness.Adapter.(harness.Watcher); !ok {
		return
	}
	shown := readScreen(s.spec.Harness.Adapter, s.Terminal)
	s.updateStatus(ctx, func(st *status) {
		st.applyScreenState(shown.state, time.Now())
		st.applyReading(harness.Reading{Limit: shown.limit})
	})
}

// runWatchdog gives the watchdog the session's context usage, and carries out its decision.
func (m *monitor) runWatchdog(ctx context.Context) {
	s := m.session
	if s.Info().CompactCommand == "" {
		return
	}

	v := s.View()
	observation := watchdog.Observation{Now: time.Now()}
	if v.Context != nil {
		observation.Used = v.Context.Used
		observation.Window = v.Context.Window
	}
	// canType reads the whole screen, so it is called only when a compaction may be near.
	if current := s.currentStatus(); current.watchdog.Phase() != watchdog.UnderThreshold {
		observation.Safe = v.State == api.Idle && s.canType() == nil
	}

	var action watchdog.Action
	s.updateStatus(ctx, func(st *status) { action = st.watchdog.Observe(observation) })
	switch action {
	case watchdog.Checkpoint:
		s.logError("checkpoint at the threshold", s.Relay.Checkpoint(ctx, "the context reached its threshold"))
	case watchdog.Compact:
		m.compact(ctx)
	}
}

// compact asks the harness to compact, and tells the watchdog if that failed.
func (m *monitor) compact(ctx context.Context) {
	s := m.session
	err := s.Compact(ctx)
	if err == nil {
		return
	}
	s.logError("compact", err)
	s.updateStatus(ctx, func(st *status) {
		if fault.Is(err, fault.Conflict) {
			st.watchdog.MarkWithdrawn() // The user began to type, so nothing was sent.
		} else {
			st.watchdog.MarkRefused(time.Now())
		}
	})
}

// typeFirstPrompt submits the prompt that the launch left out, unless the user has sent one of their own by then.
func (m *monitor) typeFirstPrompt(ctx context.Context) {
	s := m.session
	if !s.defersPrompt || m.typedFirstPrompt || !s.currentStatus().promptedAt.IsZero() || s.canType() != nil {
		return
	}
	err := s.submit(ctx, s.spec.firstPrompt(), harness.Prompted)
	if fault.Is(err, fault.Conflict) {
		return // The user began to type, so nothing was sent.
	}
	m.typedFirstPrompt = true
	s.logError("send the first prompt", err)
}

// resumeAfterLimit tells the agent to continue once its usage limit has reset,
// if the user has configured that. It does so once for each reset time.
func (m *monitor) resumeAfterLimit(ctx context.Context) {
	s := m.session
	if s.spec.Config.Watchdog.OnLimit != config.WaitOnLimit {
		return
	}
	v := s.View()
	hasReset := v.State == api.Limited && !v.Reset.IsZero() && time.Since(v.Reset) > resetSlack
	if !hasReset || !v.Reset.After(m.resumedAt) || s.canType() != nil {
		return
	}
	m.resumedAt = time.Now()
	const prompt = api.PromptPrefix + " The usage limit has reset. Continue where you stopped."
	s.logError("carry on after the limit", s.submit(ctx, prompt, harness.Prompted))
}

// checkHooks records a fault if the harness has worked for a while without running any hook.
func (m *monitor) checkHooks() {
	s := m.session
	current := s.currentStatus()
	if current.state != api.Working {
		m.lastNotWorking = time.Now()
		return
	}
	hasWorkedLong := !m.lastNotWorking.IsZero() && time.Since(m.lastNotWorking) > hookTimeout
	if hasWorkedLong && s.Info().HasHooks && !current.sawHook {
		s.recordProof(doctor.HookReceived, "it worked, but no hook was heard")
	}
}

// fetchVersion asks the harness for its version once, in the background. It waits
// for the first hook, which shows that the harness has finished starting.
func (m *monitor) fetchVersion(ctx context.Context) {
	s := m.session
	if m.askedVersion || s.Info().TestedVersion == "" || !s.currentStatus().sawHook {
		return
	}
	m.askedVersion = true
	go func() {
		// On failure the version stays unknown, and `stepseal doctor` explains why.
		version, _ := doctor.Version(ctx, s.spec.Harness.Command, s.spec.Call.Env)
		s.updateStatus(ctx, func(st *status) {
			st.version = version
			st.versionSeen = time.Now()
		})
	}()
}

// reportTimedChanges reports a change in the notice or the activity that came just because time has passed.
func (m *monitor) reportTimedChanges() {
	notice := m.session.View().Notice
	activity := m.session.Attention().Activity
	if !reflect.DeepEqual(notice, m.lastNotice) || activity != m.lastActivity {
		m.lastNotice = notice
		m.lastActivity = activity
		m.session.Spec().OnChange()
	}
}
