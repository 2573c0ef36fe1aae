package tui

import (
	"context"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"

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

// model is the workbench's state. Only Update touches it.
type model struct {
	ctx    context.Context
	opts   Options
	term   terminal
	leader console.Leader
	send   func(tea.Msg)
	now    func() time.Time

	board   board
	verdict *view.Verdict // the latest that this workbench asked for
	link

	size    pane.Size
	zoomed  bool
	layers  []layer
	flash   *flash
	hidden  hiddenBanner
	targets []target // what a click would hit

	chord     *console.Key  // the leader, while it waits for its key
	hesitated *console.Key  // a leader that was left waiting
	held      []console.Key // typed before it was known whom they are for
	jobs      []*job
	spin      spin

	cmds    []tea.Cmd // for Update to return
	leaving bool      // once the jobs that must finish have
	exit    Exit
	err     error
}

// eventMsg is an event of the console, which waits until handled is closed.
type eventMsg struct {
	event   console.Event
	handled chan<- struct{}
}

// thenMsg is the end of something slow: what it leaves for Update to do.
type thenMsg func()

func newModel(ctx context.Context, opts Options, term terminal, leader console.Leader) *model {
	return &model{ctx: ctx, opts: opts, term: term, leader: leader, now: time.Now, size: term.Size()}
}

// Init implements [tea.Model].
func (m *model) Init() tea.Cmd {
	m.connect()
	if m.opts.Notice != "" {
		m.tell(warning, m.opts.Notice)
	}
	return m.settle()
}

// Update implements [tea.Model].
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case eventMsg:
		defer close(msg.handled)
		m.onEvent(msg.event)
	case thenMsg:
		msg()
	}
	return m, m.settle()
}

// View implements [tea.Model]. It is empty because Update has already shown the
// scene: the console must have it before it routes another key.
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

// settle ends every update.
func (m *model) settle() tea.Cmd {
	m.releaseKeys()
	if m.leaving && m.job(finishing) == nil {
		return tea.Quit
	}
	m.keepSpinning()
	m.term.Show(m.scene())
	cmds := m.cmds
	m.cmds = nil
	return tea.Batch(cmds...)
}

// spawn does work off the UI's goroutine. What it returns runs back on it.
func (m *model) spawn(work func() thenMsg) {
	m.cmds = append(m.cmds, func() tea.Msg {
		defer m.term.RestoreOnPanic()
		return work()
	})
}

func (m *model) after(delay time.Duration, then thenMsg) {
	m.cmds = append(m.cmds, tea.Tick(delay, func(time.Time) tea.Msg { return then }))
}

// onSignal detaches. A terminal that was closed has nowhere to say so.
func (m *model) onSignal(signal syscall.Signal) {
	if signal != syscall.SIGHUP {
		m.exit = m.interrupted()
	}
	m.abort(nil)
}

func (m *model) interrupted() Exit { return Exit{Message: m.farewell(), Code: 1} }

// abort leaves at once, whatever is under way.
func (m *model) abort(err error) {
	if !m.leaving {
		m.err = err
	}
	m.leaving = true
	m.jobs = nil
}
