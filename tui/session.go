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

// switchGrace is how long an agent may be gone before the workbench says so.
// A switch made from another terminal leaves a gap shorter than this.
const switchGrace = 400 * time.Millisecond

// link is the workbench's hold on a session.
type link struct {
	session *api.Session // the one in the pane
	// ahead says that we started it, and the board has not caught up.
	ahead    bool
	attached string // the id of the session whose stream is open or opening
	greeted  bool   // the first board has come and been acted on
	unwatch  context.CancelFunc
	plans    []view.PlanFile // that are in the worktree, and in no task
	moved    bool            // to another worktree than the command was run in
}

func live(s *api.Session) bool { return s != nil && s.State != api.Exited }

func sessionName(s *api.Session) string { return redact.Line(cmp.Or(s.Title, s.Harness)) }

// connect follows the board. Keys wait until the first one says whom they are for.
func (m *model) connect() {
	first := make(chan struct{}, 1)
	client := m.opts.Client
	reattaching := m.opts.Start == nil
	ctx, cancel := context.WithCancel(m.ctx)
	m.unwatch = cancel
	whileWatching := func(then func()) thenMsg {
		return func() {
			if ctx.Err() == nil {
				then()
			}
		}
	}
	m.spawn(func() thenMsg {
		// The first board waits for a look at the tree, and the agent's screen need not.
		if shown, err := api.Call(ctx, client, api.SessionScreen, api.None{}); err == nil && reattaching {
			m.send(whileWatching(func() { m.follow(&shown.Session) }))
		}
		seen := false
		err := client.Watch(ctx, func(b api.Board) {
			m.send(whileWatching(func() { m.onBoard(b) }))
			if !seen {
				seen = true
				close(first)
			}
		})
		if seen {
			err = fault.New(fault.Failed, "the host stopped, and its sessions with it").
				Try("run `stepseal` to go on; the task and its checkpoints are kept")
		}
		return whileWatching(func() { m.abort(err) })
	})
	arrival := func(ctx context.Context, _ api.Client) (api.None, error) {
		select {
		case <-first:
		case <-ctx.Done():
		}
		return api.None{}, ctx.Err()
	}
	attempt(m, holding, "Connecting", arrival, func(_ api.None, err error) {
		if err != nil {
			m.abort(nil)
			return
		}
		m.greet()
	})
}

// moveTo shows another worktree of the repository. The agent of this one keeps running.
func (m *model) moveTo(root string) {
	m.closeAll()
	m.unwatch()
	m.follow(nil)
	m.opts.Client.Dir = root
	m.opts.Start = nil
	m.board = board{}
	m.verdict = nil
	m.link = link{moved: true}
	m.connect()
}

// greet does what the command line asked for.
func (m *model) greet() {
	m.greeted = true
	m.findPlans()
	var asked api.StartParams
	if m.opts.Start != nil {
		asked = *m.opts.Start
	}
	running := m.board.Session
	m.tellWhatWasMissed()
	switch {
	case running != nil && running.Lost && len(asked.Command) == 0 && satisfies(running, asked):
		m.follow(running) // Starting afresh would throw away the offer to resume it.
	case len(asked.Command) > 0, asked.Harness != "" && !live(running):
		attempt(m, holding, "Starting", m.starting(asked), func(s api.Session, err error) {
			if err != nil {
				m.abort(err)
				return
			}
			m.showStarted(s)
		})
		return
	case running == nil, asked.Harness != "" && !satisfies(running, asked):
		m.follow(running)
		m.openMenuOn(asked)
	default:
		m.follow(running)
	}
}

func satisfies(s *api.Session, asked api.StartParams) bool {
	return s.Harness == asked.Harness && len(asked.Args) == 0 && (asked.Model == "" || asked.Model == s.Model)
}

func (m *model) starting(params api.StartParams) request[api.Session] {
	params.Size = m.layout().pane.Size()
	return func(ctx context.Context, c api.Client) (api.Session, error) {
		params.Outer = m.term.Outer()
		return api.Call(ctx, c, api.SessionStart, params)
	}
}

func (m *model) onBoard(b api.Board) {
	m.board.show(b)
	m.refreshInbox()
	if m.ahead && b.Session != nil && !b.Session.Started.Before(m.session.Started) {
		m.ahead = false
	}
	switch {
	case !m.greeted, m.ahead:
	case live(m.session) && !live(b.Session):
		m.after(switchGrace, m.catchUp)
	default:
		m.follow(b.Session)
	}
}

func (m *model) catchUp() {
	if !m.ahead {
		m.follow(m.board.Session)
	}
}

// showStarted shows a session that we started, without waiting for the board.
func (m *model) showStarted(s api.Session) {
	if known := m.board.Session; known != nil && known.ID == s.ID {
		m.follow(known)
		return
	}
	m.follow(&s)
	m.ahead = true
}

// follow puts a session in the pane.
func (m *model) follow(s *api.Session) {
	m.session = s
	if s == nil || s.Notice == nil {
		m.hidden = hiddenBanner{}
	}
	switch {
	case s == nil && m.attached != "":
		m.attached = ""
		m.term.Attach(nil)
	case s != nil && s.ID != m.attached:
		m.attach(s.ID)
	}
}

func (m *model) attach(id string) {
	m.attached = id
	size := m.layout().pane.Size()
	open := func(ctx context.Context, c api.Client) (*pane.Viewer, error) {
		viewer, err := c.Attach(ctx, id)
		if err == nil {
			_ = viewer.Hello(size, m.term.Outer()) // Play reports a broken stream.
		}
		return viewer, err
	}
	attempt(m, holding, "Attaching", open, func(viewer *pane.Viewer, err error) {
		switch {
		case err != nil && m.attached == id:
			m.attached = ""
			m.ahead = false // The next board tries again.
			if !fault.Is(err, fault.NotFound) {
				m.fail(err)
			}
		case err != nil:
		case m.attached != id:
			_ = viewer.Close() // It was replaced while it opened.
		default:
			if now := m.layout().pane.Size(); now != size {
				_ = viewer.Resize(now) // Play reports a broken stream.
			}
			m.play(id, viewer)
		}
	})
}

func (m *model) play(id string, viewer *pane.Viewer) {
	m.term.Attach(viewer)
	m.spawn(func() thenMsg {
		_ = m.term.Play(viewer) // Why it ended is for the board to say.
		return func() {
			if m.attached == id {
				m.ahead = false
				m.after(switchGrace, func() { m.reattach(id) })
			}
		}
	})
}

// reattach opens the stream again if it broke while its session lives on.
func (m *model) reattach(id string) {
	if s := m.board.Session; m.attached == id && live(s) && s.ID == id {
		m.attach(id)
		return
	}
	m.catchUp()
}

func (m *model) detach() {
	m.exit = Exit{Message: m.farewell()}
	m.leaving = true
}

func (m *model) farewell() string {
	if !live(m.session) && roundsLive(m) {
		return "Detached. The run goes on; `stepseal run watch` follows it."
	}
	if !live(m.session) {
		return ""
	}
	command := "`stepseal`"
	if m.moved {
		command += " in " + redact.Line(m.board.Root)
	}
	return fmt.Sprintf("Detached. %s keeps running; %s returns to it.", sessionName(m.session), command)
}

func (m *model) quit() {
	if !live(m.session) {
		m.stop()
		return
	}
	m.open(&confirmation{
		title: "Quit",
		text: fmt.Sprintf("Stop %s and quit? Your files and the task stay as they are.\n\n"+
			"To leave it running, detach instead: %s d.", sessionName(m.session), m.leader),
		verb: "stop and quit",
		then: m.stop,
	})
}

func (m *model) stop() {
	if m.session == nil {
		m.leaving = true
		return
	}
	var message string
	if live(m.session) {
		message = "Stopped " + sessionName(m.session) + "."
	}
	attempt(m, holding, "Stopping", call(api.SessionStop, api.None{}), func(_ api.Session, err error) {
		if err != nil && !fault.Is(err, fault.NotFound) {
			m.fail(err)
			return
		}
		m.exit = Exit{Message: message}
		m.leaving = true
	})
}
