package tui

import (
	"context"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api/pane"
	"github.com/stepseal/stepseal/tui/console"
)

// terminal is what the model needs of a [console.Console].
type terminal interface {
	Size() pane.Size
	Outer() pane.Outer
	Show(console.Scene)
	Attach(*pane.Viewer)
	Play(*pane.Viewer) error
	Type([]byte)
	Browse(pane.Browse)
	Copy(text string)
	RestoreOnPanic()
}

// model is the workbench's state. Only the goroutine that runs Update may change it.
type model struct {
	ctx      context.Context
	opts     Options
	terminal terminal
	leader   console.Leader
	send     func(tea.Msg) // delivers a message to Update from any goroutine
	now      func() time.Time

	board   board
	verdict *view.Verdict // the result of the latest verification that this workbench asked for
	// landings holds each landing that is running, or that stopped after its dialog was closed, by its worktree's root.
	landings map[string]*landingView
	connection

	size           pane.Size
	zoomed         bool
	layers         []layer
	toast          *toast
	hiddenItem     contract.ItemID // the agent's blocker whose banner the user hid
	hiddenBanner   bannerID        // the banner that the user hid; it is reset when the notice ends
	hiddenOverlaps []taskPair      // the overlaps whose banner the user hid
	clickTargets   []clickTarget   // from the latest scene
	shownOffer     offerID         // the latest offer that the host was told a banner has shown

	pendingLeader *console.Key  // the leader press that is waiting for its second key
	keyHelpFor    *console.Key  // the latest leader press whose key help delay has passed
	queuedKeys    []console.Key // keys that wait for a blocking job
	jobs          []*job
	spinner       spinnerState

	cmds      []tea.Cmd // the commands that the current Update will return
	isExiting bool      // the program quits as soon as no jobMustFinish is left
	exit      Exit
	err       error
}

// eventMsg carries an event from the console. The console waits until handled is closed.
type eventMsg struct {
	event   console.Event
	handled chan<- struct{}
}

// callbackMsg is a function for Update to run. Slow work returns one to apply its result to the
// model.
type callbackMsg func()

func newModel(ctx context.Context, opts Options, term terminal, leader console.Leader) *model {
	return &model{ctx: ctx, opts: opts, terminal: term, leader: leader, now: time.Now, landings: map[string]*landingView{}, size: term.Size()}
}

// Init implements [tea.Model].
func (m *model) Init() tea.Cmd {
	m.connect()
	if m.opts.Notice != "" {
		m.showToast(warning, m.opts.Notice)
	}
	return m.finishUpdate()
}

// Update implements [tea.Model].
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case eventMsg:
		defer close(msg.handled)
		m.onEvent(msg.event)
	case callbackMsg:
		msg()
	}
	return m, m.finishUpdate()
}

// View implements [tea.Model]. It returns nothing, because Update has already given the scene to
// the console, which needs it before it routes the next key.
func (m *model) View() string { return "" }

func (m *model) onEvent(event console.Event) {
	switch event := event.(type) {
	case console.Key:
		m.onKey(event)
	case console.Click:
		m.onClick(event.Point)
	case console.Wheel:
		m.move(event.Rows)
	case console.Resized:
		m.size = pane.Size(event)
	case console.Scrolled:
		m.onScrolled(event)
	case console.Copied:
		m.onCopied(event)
	case console.Ended:
		m.onSignal(event.Signal)
	}
}

// finishUpdate ends every update. It handles the queued keys, shows the new scene, and returns the
// commands that the update collected.
func (m *model) finishUpdate() tea.Cmd {
	m.dispatchQueuedKeys()
	if m.isExiting && m.latestJob(jobMustFinish) == nil {
		return tea.Quit
	}
	m.reportShownOffer()
	m.scheduleTick()
	m.terminal.Show(m.scene())
	cmds := m.cmds
	m.cmds = nil
	return tea.Batch(cmds...)
}

// runAsync runs work on another goroutine. The callback that work returns then runs in Update.
func (m *model) runAsync(work func() callbackMsg) {
	m.cmds = append(m.cmds, func() tea.Msg {
		defer m.terminal.RestoreOnPanic()
		return work()
	})
}

// after runs a callback in Update once the delay has passed.
func (m *model) after(delay time.Duration, callback callbackMsg) {
	m.cmds = append(m.cmds, tea.Tick(delay, func(time.Time) tea.Msg { return callback }))
}

// onSignal detaches. SIGHUP gets no exit message, because the terminal is closed.
func (m *model) onSignal(signal syscall.Signal) {
	if signal != syscall.SIGHUP {
		m.exit = m.interruptedExit()
	}
	m.abort(nil)
}

func (m *model) interruptedExit() Exit { return Exit{Message: m.exitMessage(), Code: 1} }

// abort exits at once, without waiting for any job.
func (m *model) abort(err error) {
	if !m.isExiting {
		m.err = err
	}
	m.isExiting = true
	m.jobs = nil
}
