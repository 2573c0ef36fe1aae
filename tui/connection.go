package tui

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/api/pane"
)

// switchGrace is how long the workbench waits before it reports that the agent is gone. A switch
// made from another terminal leaves a shorter gap than this between the two sessions.
const switchGrace = 400 * time.Millisecond

// connection is the workbench's state for one worktree and its session. It is reset when the user
// switches worktrees.
type connection struct {
	session         *api.Session // the session in the pane
	aheadOfBoard    bool         // this workbench started the session, and no board has shown it yet
	attachedID      string       // the session whose stream is open or opening
	isConnected     bool         // the first board has arrived and been handled
	stopWatching    context.CancelFunc
	planFiles       []view.PlanFile // the worktree's plan files that no task has imported
	firstReport     *view.RunReport // the report that was unread when the workbench opened with no agent
	changedWorktree bool            // this is not the worktree that stepseal was started in
}

func isLive(s *api.Session) bool { return s != nil && s.State != api.Exited }

func sessionName(s *api.Session) string { return redact.Line(cmp.Or(s.Title, s.Harness)) }

// connect starts watching the board. Keys wait for the first board, because it decides whether they
// go to an agent or to a menu.
func (m *model) connect() {
	firstBoard := m.watchBoard()
	waitForBoard := func(ctx context.Context, _ api.Client) (api.None, error) {
		select {
		case <-firstBoard:
		case <-ctx.Done():
		}
		return api.None{}, ctx.Err()
	}
	tryRequest(m, jobBlocking, "Connecting", waitForBoard, func(_ api.None, err error) {
		if err != nil { // The user stopped waiting.
			m.abort(nil)
			return
		}
		m.onConnected()
	})
}

// watchBoard passes each board that the host sends to [model.onBoard], and exits the workbench if
// the host goes away. The returned channel is closed after the first board.
func (m *model) watchBoard() <-chan struct{} {
	firstBoard := make(chan struct{})
	client := m.opts.Client
	isReattaching := m.opts.Start == nil
	ctx, cancel := context.WithCancel(m.ctx)
	m.stopWatching = cancel
	// whileWatching drops a callback that arrives after the user has switched to another worktree.
	whileWatching := func(then func()) callbackMsg {
		return func() {
			if ctx.Err() == nil {
				then()
			}
		}
	}

	m.runAsync(func() callbackMsg {
		// The first board has to wait for a scan of the worktree. The agent's screen can be shown sooner.
		screen, err := api.Call(ctx, client, api.SessionScreen, api.None{})
		if err == nil && isReattaching {
			m.send(whileWatching(func() { m.showSession(&screen.Session) }))
		}

		hasBoard := false
		err = client.Watch(ctx, func(b api.Board) {
			m.send(whileWatching(func() { m.onBoard(b) }))
			if !hasBoard {
				hasBoard = true
				close(firstBoard)
			}
		})
		if hasBoard {
			err = fault.New(fault.Failed, "the host stopped, and its sessions with it").
				Try("run `stepseal` to go on; the task and its checkpoints are kept")
		}
		return whileWatching(func() { m.abort(err) })
	})
	return firstBoard
}

// switchWorktree shows another worktree of the repository. The current worktree's agent keeps
// running.
func (m *model) switchWorktree(root string) {
	m.closeLayers()
	m.stopWatching()
	m.showSession(nil)
	m.opts.Client.Dir = root
	m.opts.Start = nil
	m.board = board{}
	m.verdict = nil
	m.connection = connection{changedWorktree: true}
	m.connect()
}

// onConnected does what the command line asked for: it shows the existing session, starts one, or
// opens the harness menu.
func (m *model) onConnected() {
	m.isConnected = true
	m.loadPlanFiles()
	m.showAwaySummary()

	var requested api.StartParams
	if m.opts.Start != nil {
		requested = *m.opts.Start
	}
	existing := m.board.Session
	wantsCommand := len(requested.Command) > 0
	wantsHarness := requested.Harness != ""
	isRequestedSession := existing != nil && matchesRequest(existing, requested)

	switch {
	case isRequestedSession && existing.Lost && !wantsCommand:
		m.showSession(existing) // Starting a new session would discard the offer to resume this one.
	case wantsCommand, wantsHarness && !isLive(existing):
		tryRequest(m, jobBlocking, "Starting", m.startRequest(requested), func(s api.Session, err error) {
			if err != nil {
				m.abort(err)
				return
			}
			m.showStarted(s)
		})
	case existing == nil && m.board.unreadRun() != nil:
		m.showReportInPane()
	case existing == nil, wantsHarness && !isRequestedSession:
		m.showSession(existing)
		m.openMenuFor(requested)
	default:
		m.showSession(existing)
	}
}

// matchesRequest reports whether an existing session is what the command line asked for.
func matchesRequest(s *api.Session, requested api.StartParams) bool {
	modelMatches := requested.Model == "" || requested.Model == s.Model
	return s.Harness == requested.Harness && len(requested.Args) == 0 && modelMatches
}

// startRequest returns the request that starts a session at the pane's size.
func (m *model) startRequest(params api.StartParams) request[api.Session] {
	params.Size = m.layout().pane.Size()
	return func(ctx context.Context, c api.Client) (api.Session, error) {
		params.Outer = m.terminal.Outer()
		return api.Call(ctx, c, api.SessionStart, params)
	}
}

func (m *model) onBoard(b api.Board) {
	previousTask := m.board.Task
	m.board.set(b)
	m.refreshReportInPane(previousTask)
	m.refreshInbox()
	if m.aheadOfBoard && b.Session != nil && !b.Session.Started.Before(m.session.Started) {
		m.aheadOfBoard = false
	}
	if !m.isConnected || m.aheadOfBoard {
		return
	}

	if isLive(m.session) && !isLive(b.Session) {
		m.after(switchGrace, m.showBoardSession) // Another session may be about to take over.
	} else {
		m.showSession(b.Session)
	}
}

func (m *model) showBoardSession() {
	if !m.aheadOfBoard {
		m.showSession(m.board.Session)
	}
}

// showStarted shows a session that this workbench started, without waiting for the board.
func (m *model) showStarted(s api.Session) {
	if known := m.board.Session; known != nil && known.ID == s.ID {
		m.showSession(known)
		return
	}
	m.showSession(&s)
	m.aheadOfBoard = true
}

// showSession puts a session in the pane. Nil empties the pane.
func (m *model) showSession(s *api.Session) {
	m.session = s
	if s == nil || s.Notice == nil {
		m.hiddenBanner = bannerID{}
	}
	switch {
	case s == nil && m.attachedID != "":
		m.attachedID = ""
		m.terminal.Attach(nil)
	case s != nil && s.ID != m.attachedID:
		m.attach(s.ID)
	}
}

// attach opens a session's screen stream, and plays it in the pane.
func (m *model) attach(id string) {
	m.attachedID = id
	size := m.layout().pane.Size()
	openStream := func(ctx context.Context, c api.Client) (*pane.Viewer, error) {
		viewer, err := c.Attach(ctx, id)
		if err != nil {
			return nil, err
		}
		_ = viewer.Hello(size, m.terminal.Outer()) // Play reports a broken stream.
		return viewer, nil
	}

	tryRequest(m, jobBlocking, "Attaching", openStream, func(viewer *pane.Viewer, err error) {
		if m.attachedID != id { // Another session replaced this one while the stream was opening.
			if err == nil {
				_ = viewer.Close()
			}
			return
		}
		if err != nil {
			// With these reset, the next board tries again.
			m.attachedID = ""
			m.aheadOfBoard = false
			if !fault.Is(err, fault.NotFound) {
				m.showError(err)
			}
			return
		}
		if current := m.layout().pane.Size(); current != size {
			_ = viewer.Resize(current) // Play reports a broken stream.
		}
		m.playStream(id, viewer)
	})
}

func (m *model) playStream(id string, viewer *pane.Viewer) {
	m.terminal.Attach(viewer)
	m.runAsync(func() callbackMsg {
		_ = m.terminal.Play(viewer) // The board will say why the stream ended.
		return func() {
			if m.attachedID == id {
				m.aheadOfBoard = false
				m.after(switchGrace, func() { m.reattach(id) })
			}
		}
	})
}

// reattach opens the stream again if it broke while its session is still running.
func (m *model) reattach(id string) {
	s := m.board.Session
	if m.attachedID == id && isLive(s) && s.ID == id {
		m.attach(id)
		return
	}
	m.showBoardSession()
}

func (m *model) detach() {
	m.exit = Exit{Message: m.exitMessage()}
	m.isExiting = true
}

// exitMessage tells a user who detaches what keeps running. It returns "" if nothing does.
func (m *model) exitMessage() string {
	if !isLive(m.session) && isRunLive(m) {
		return "Detached. The run goes on; `stepseal run watch` follows it."
	}
	if !isLive(m.session) {
		return ""
	}
	command := "`stepseal`"
	if m.changedWorktree {
		command += " in " + redact.Line(m.board.Root)
	}
	return fmt.Sprintf("Detached. %s keeps running; %s returns to it.", sessionName(m.session), command)
}

func (m *model) quit() {
	if !isLive(m.session) {
		m.stopAndExit()
		return
	}
	m.openLayer(&confirmation{
		title: "Quit",
		text: fmt.Sprintf("Stop %s and quit? Your files and the task stay as they are.\n\n"+
			"To leave it running, detach instead: %s d.", sessionName(m.session), m.leader),
		yesLabel: "stop and quit",
		onYes:    m.stopAndExit,
	})
}

func (m *model) stopAndExit() {
	if m.session == nil {
		m.isExiting = true
		return
	}
	var message string
	if isLive(m.session) {
		message = "Stopped " + sessionName(m.session) + "."
	}
	tryRequest(m, jobBlocking, "Stopping", call(api.SessionStop, api.None{}), func(_ api.Session, err error) {
		if err != nil && !fault.Is(err, fault.NotFound) {
			m.showError(err)
			return
		}
		m.exit = Exit{Message: message}
		m.isExiting = true
	})
}
