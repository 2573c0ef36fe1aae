package host

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/task"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/supervisor"
)

func addSessionMethods(m methodTable) {
	m[string(api.Watch)] = watchBoard
	m[string(api.Attach)] = attach

	handle(m, api.Harnesses, func(_ context.Context, r *request, _ api.None) ([]api.Harness, error) {
		return r.worktree.supervisor.Menu(&r.Caller), nil
	})
	handle(m, api.Conversations, func(ctx context.Context, r *request, _ api.None) ([]api.Conversation, error) {
		return supervisor.Adoptable(ctx, &r.Caller)
	})
	handle(m, api.SessionList, listSessions)
	handle(m, api.SessionScreen, readScreen)
	handle(m, api.SessionPreview, previewPacket)
	handle(m, api.SessionWait, waitForSession)

	handleOnce(m, api.SessionStart, func(ctx context.Context, r *request, p api.StartParams) (api.Session, error) {
		return r.worktree.supervisor.Start(ctx, &r.Caller, p)
	})
	handleOnce(m, api.SessionSwitch, func(ctx context.Context, r *request, p api.SwitchParams) (api.Switched, error) {
		r.readTranscripts(ctx)
		return r.worktree.supervisor.Switch(ctx, &r.Caller, p)
	})
	handleOnce(m, api.Adopt, adopt)
	handleOnce(m, api.SessionStop, checkVersion(func(_ context.Context, r *request, _ api.None) (api.Session, error) {
		return r.worktree.supervisor.Stop(&r.Caller)
	}))
	handleOnce(m, api.SessionAccept, checkVersion(func(ctx context.Context, r *request, kind api.NoticeKind) (api.Session, error) {
		return r.worktree.supervisor.Accept(ctx, &r.Caller, kind)
	}))
	handleOnce(m, api.SessionSend, checkVersion(sendText))
	handleOnce(m, api.SessionCompact, checkVersion(compact))
}

// sessionForPerson returns the worktree's session for an action that only a person may take.
func (r *request) sessionForPerson(action string) (*session.Session, error) {
	if err := r.Call.Actor.MustBePerson(action); err != nil {
		return nil, err
	}
	s := r.worktree.supervisor.Session()
	if s == nil {
		return nil, supervisor.ErrNoSession
	}
	return s, nil
}

func listSessions(_ context.Context, r *request, _ api.None) ([]api.Session, error) {
	var list []api.Session
	for _, w := range r.host.worktrees.all() {
		if v := w.supervisor.SessionView(); v != nil {
			list = append(list, *v)
		}
	}
	slices.SortFunc(list, func(a, b api.Session) int { return a.Started.Compare(b.Started) })
	return list, nil
}

func readScreen(_ context.Context, r *request, _ api.None) (api.Screen, error) {
	s := r.worktree.supervisor.Session()
	if s == nil {
		return api.Screen{}, supervisor.ErrNoSession
	}
	return api.Screen{Session: r.worktree.supervisor.View(s), Text: r.ctl.Forgotten.Matcher().MaskText(s.Terminal.Text())}, nil
}

// adopt takes over a native session in the worktree where it ran, which may not be the caller's.
func adopt(ctx context.Context, r *request, p api.AdoptParams) (api.Adopted, error) {
	past, err := supervisor.FindConversation(ctx, &r.Caller, p.ID)
	if err != nil {
		return api.Adopted{}, err
	}
	if past.Worktree.ID != r.Call.Worktree.ID {
		r.Call.Worktree = past.Worktree
		r.enterWorktree(ctx)
	}
	return r.worktree.supervisor.Adopt(ctx, &r.Caller, past, p.StartParams)
}

// previewPacket compiles the packet that a switch to target would deliver if it carried the work.
func previewPacket(ctx context.Context, r *request, target string) (view.Packet, error) {
	entry, err := r.Catalog().Find(target)
	if err != nil {
		return view.Packet{}, err
	}
	r.readTranscripts(ctx)
	r.Call.UnreadInstructions = catalog.UnreadInstructions(r.Call.Worktree.Root, entry.Info())
	return task.Resume(ctx, r.ctl, r.Call, 0)
}

func sendText(ctx context.Context, r *request, text string) (api.Session, error) {
	s, err := r.sessionForPerson("type into a session")
	if err != nil {
		return api.Session{}, err
	}
	if err := s.Send(ctx, text); err != nil {
		return api.Session{}, err
	}
	return r.worktree.supervisor.View(s), nil
}

func compact(ctx context.Context, r *request, _ api.None) (api.Session, error) {
	s, err := r.sessionForPerson("compact a session")
	if err != nil {
		return api.Session{}, err
	}
	if err := s.Compact(ctx); err != nil {
		return api.Session{}, err
	}
	return r.worktree.supervisor.View(s), nil
}

// errBoardMoved ends the watch of one worktree's board, so that another's can be watched.
var errBoardMoved = errors.New("the agent has moved")

// watchBoard sends the worktree's board after every change, until the client leaves.
// If the client follows its agent, it gets the board of whichever worktree that is in.
func watchBoard(ctx context.Context, r *request) (json.RawMessage, error) {
	for {
		err := r.worktree.board.Watch(ctx, func(board api.Board) error {
			if r.followedWorktree().ID != r.Call.Worktree.ID {
				return errBoardMoved
			}
			return r.sendResult(board)
		})
		if !errors.Is(err, errBoardMoved) {
			return nil, err
		}
		r.Call = r.Call.In(r.followedWorktree())
		r.enterWorktree(ctx)
	}
}

// attach turns the connection into the pane stream of a session.
func attach(ctx context.Context, r *request) (json.RawMessage, error) {
	id, err := decodeParams[string](r)
	if err != nil {
		return nil, err
	}
	s, err := r.sessionForPerson("attach to a session")
	if err != nil {
		return nil, err
	}
	if s.ID() != id {
		return nil, fault.New(fault.NotFound, "session %s has ended", id).Try("run `stepseal`")
	}
	if err := r.sendResult(api.None{}); err != nil {
		return nil, err
	}
	_ = s.Terminal.Serve(ctx, r.conn) // Serve closes the connection, so an error could not be sent.
	return nil, nil
}
