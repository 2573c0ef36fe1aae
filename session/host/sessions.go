package host

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
)

func (h *Host) harnesses(_ context.Context, r *request, _ api.None) ([]api.Harness, error) {
	var menu []api.Harness
	for _, entry := range r.catalog() {
		info := entry.Info()
		_, err := entry.Resolve(r.call.Env, r.dir)
		menu = append(menu, api.Harness{
			Name: info.Name, Title: info.Title, Installed: err == nil, Install: info.Install,
			Resumable: r.resumable(entry).ID != "", Models: entry.Models, Person: info.Person,
		})
	}
	return menu, nil
}

func (h *Host) listSessions(context.Context, *request, api.None) ([]api.Session, error) {
	var list []api.Session
	for _, b := range h.allBenches() {
		if s := b.current(); s != nil {
			list = append(list, b.view(s))
		}
	}
	slices.SortFunc(list, func(a, b api.Session) int { return a.Started.Compare(b.Started) })
	return list, nil
}

// session returns the worktree's session. An action is for a person only.
func (r *request) session(action string) (*session.Session, error) {
	if action != "" {
		if err := r.call.Actor.MustBePerson(action); err != nil {
			return nil, err
		}
	}
	if s := r.bench.current(); s != nil {
		return s, nil
	}
	return nil, fault.New(fault.NotFound, "there is no session in this worktree").Try("start one with `stepseal` or `stepseal session start HARNESS`")
}

func (h *Host) screen(_ context.Context, r *request, _ api.None) (api.Screen, error) {
	s, err := r.session("")
	if err != nil {
		return api.Screen{}, err
	}
	return api.Screen{Session: r.bench.view(s), Text: s.Terminal.Text()}, nil
}

func (h *Host) send(ctx context.Context, r *request, text string) (api.Session, error) {
	s, err := r.session("type into a session")
	if err != nil {
		return api.Session{}, err
	}
	err = s.Send(ctx, text)
	return r.bench.view(s), err
}

func (h *Host) compact(ctx context.Context, r *request, _ api.None) (api.Session, error) {
	s, err := r.session("compact a session")
	if err != nil {
		return api.Session{}, err
	}
	err = s.Compact(ctx)
	return r.bench.view(s), err
}

func (h *Host) stopSession(_ context.Context, r *request, _ api.None) (api.Session, error) {
	r.bench.changing.Lock()
	defer r.bench.changing.Unlock()
	s, err := r.session("stop a session")
	if err != nil {
		return api.Session{}, err
	}
	r.bench.replace(nil)
	s.Forget()
	return s.View(), nil
}

func (h *Host) attach(ctx context.Context, r *request) (json.RawMessage, error) {
	id, err := params[string](r)
	if err != nil {
		return nil, err
	}
	s, err := r.session("attach to a session")
	if err != nil {
		return nil, err
	}
	if s.ID() != id {
		return nil, fault.New(fault.NotFound, "session %s has ended", id).Try("run `stepseal`")
	}
	if err := r.sendResult(api.None{}); err != nil {
		return nil, err
	}
	_ = s.Terminal.Serve(ctx, r.conn) // It has closed the connection, so there is no one to tell.
	return nil, nil
}
