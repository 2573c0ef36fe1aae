package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
)

// Start starts a session. It refuses while another is running.
func (sup *Supervisor) Start(ctx context.Context, caller *Caller, p api.StartParams) (api.Session, error) {
	spec, err := sup.planLaunch(ctx, caller, p)
	if err != nil {
		return api.Session{}, err
	}
	sup.changing.Lock()
	defer sup.changing.Unlock()
	if err := sup.checkNoneRunning(); err != nil {
		return api.Session{}, err
	}
	if old := sup.Session(); old != nil && old.View().Lost {
		// The user has passed over the offer to resume, so only the other harnesses keep their options.
		name := spec.Harness.Info().Name
		spec.Options = old.Spec().Options.With(name, spec.Options[name])
	}
	return sup.launch(context.WithoutCancel(ctx), spec)
}

// planLaunch returns the spec of the session that a request asks for. It makes
// every check that is possible before the current session is touched.
func (sup *Supervisor) planLaunch(ctx context.Context, caller *Caller, p api.StartParams) (session.Spec, error) {
	if err := caller.Call.Actor.MustBePerson("start or switch a session"); err != nil {
		return session.Spec{}, err
	}
	if caller.ConfigErr != nil {
		return session.Spec{}, caller.ConfigErr
	}
	if err := sup.ctl.CheckCurrent(caller.Call); err != nil {
		return session.Spec{}, err
	}
	entry, err := caller.chooseHarness(p)
	if err != nil {
		return session.Spec{}, err
	}

	spec := sup.newSpec(caller, entry)
	spec.Args = p.Args
	spec.Model = p.Model
	spec.Size = p.Size
	spec.Outer = p.Outer
	readOptions(ctx, &spec)
	return spec, nil
}

// newSpec returns a spec, with a new id, for a session of this harness.
func (sup *Supervisor) newSpec(caller *Caller, entry catalog.Harness) session.Spec {
	shared := sup.shared
	call := caller.Call
	owner := control.Call{Settings: call.Settings, Actor: call.Actor, Worktree: call.Worktree, Env: call.Env}
	id := fmt.Sprintf("p%d", shared.sessionCount.Add(1))
	return session.Spec{
		ID:              id,
		Harness:         entry,
		Call:            owner,
		Config:          caller.Config,
		Dir:             caller.Dir,
		RunDir:          filepath.Join(statedir.RunDirs(shared.StateDir), id),
		Self:            shared.Self,
		Socket:          shared.Socket,
		CrashRecordPath: statedir.CrashRecord(shared.StateDir, call.Worktree.ID),
		History:         shared.History,
		Verifier:        shared.Verifier,
		OnChange:        sup.board.Redraw,
		OnLimit:         sup.onLimit,
	}
}

// launch stops the worktree's session and starts another. The old session has
// fully ended before the new one starts, so that two never write to the tree at
// once. The caller holds sup.changing.
func (sup *Supervisor) launch(ctx context.Context, spec session.Spec) (api.Session, error) {
	spec.Generation = sup.ctl.NextGeneration(spec.Call.Worktree)
	old := sup.Session()
	if old != nil {
		old.Stop()
		old.RemoveCrashRecord()
		if pids := old.Terminal.Survivors(); len(pids) > 0 {
			return api.Session{}, fault.New(fault.Conflict, "%s left processes that could not be ended: %v", old.Info().Title, pids).
				Try("end them and try again, or run `stepseal session stop` first to go on beside them")
		}
		spec.Size = cmp.Or(spec.Size, old.Terminal.Size())
		spec.Outer = cmp.Or(spec.Outer, old.Terminal.Outer())
	}

	s, err := sup.startSession(ctx, spec)
	if err != nil {
		if old != nil {
			old.MarkSwitchFailed(err)
		}
		return api.Session{}, err
	}
	return sup.View(s), nil
}

// startingSession stands for a session from just before its process is spawned
// until it is the worktree's session. The harness can make its first request in
// that time, and the request must wait for the session instead of missing it.
type startingSession struct {
	id      string
	pid     int           // valid once spawned is closed; 0 if the spawn failed
	spawned chan struct{} // closed when the attempt to spawn the process has ended
	done    chan struct{} // closed when the launch has ended
}

// startSession starts a session and makes it the worktree's session.
func (sup *Supervisor) startSession(ctx context.Context, spec session.Spec) (*session.Session, error) {
	s, err := session.Prepare(ctx, sup.ctl, spec)
	if err != nil {
		return nil, err
	}

	starting := &startingSession{id: spec.ID, spawned: make(chan struct{}), done: make(chan struct{})}
	sup.setStarting(starting)
	defer close(starting.done)
	defer sup.setStarting(nil)
	if err := starting.spawn(s); err != nil {
		return nil, err
	}
	s.Run(ctx)
	sup.replaceSession(s)
	return s, nil
}

func (starting *startingSession) spawn(s *session.Session) error {
	defer close(starting.spawned)
	if err := s.Spawn(); err != nil {
		return err
	}
	starting.pid = s.Terminal.PID()
	return nil
}

func (sup *Supervisor) setStarting(starting *startingSession) {
	sup.mu.Lock()
	defer sup.mu.Unlock()
	sup.starting = starting
}

func (sup *Supervisor) currentlyStarting() *startingSession {
	sup.mu.Lock()
	defer sup.mu.Unlock()
	return sup.starting
}

// SessionByPID returns the running session whose harness has this pid, or nil.
// If that session is still starting, it waits for it. For any other pid it waits
// no longer than a spawn takes.
func (sup *Supervisor) SessionByPID(pid int) *session.Session {
	if starting := sup.currentlyStarting(); starting != nil {
		<-starting.spawned
		if starting.pid == pid {
			<-starting.done
		}
	}
	if s := sup.RunningSession(); s != nil && s.Terminal.PID() == pid {
		return s
	}
	return nil
}

// SessionByID returns the session with this id, or nil. If that session is still
// starting, it waits for it.
func (sup *Supervisor) SessionByID(id string) *session.Session {
	if starting := sup.currentlyStarting(); starting != nil && starting.id == id {
		<-starting.done
	}
	if s := sup.Session(); s != nil && s.ID() == id {
		return s
	}
	return nil
}

// LoadCrashed shows the session that an earlier host had in the worktree, if
// there was one. Only the first call does anything. The caller must be a person,
// because resuming the session uses the caller's environment.
func (sup *Supervisor) LoadCrashed(ctx context.Context, caller *Caller) {
	sup.loadCrashed.Do(func() {
		record, ok := session.ReadCrashRecord(statedir.CrashRecord(sup.shared.StateDir, caller.Call.Worktree.ID))
		if !ok {
			return
		}
		entry, err := caller.Catalog().Find(record.Harness)
		if err != nil {
			entry = catalog.Custom([]string{record.Harness})
		}
		spec := sup.newSpec(caller, entry)
		spec.Model = record.Model
		spec.Options = record.Options

		sup.changing.Lock()
		defer sup.changing.Unlock()
		s, err := session.LoadCrashed(context.WithoutCancel(ctx), sup.ctl, spec, record)
		if err != nil {
			log.Printf("show the lost session: %v", err)
			return
		}
		sup.replaceSession(s)
	})
}

// Menu lists the harnesses that a caller can start or switch to.
func (sup *Supervisor) Menu(caller *Caller) []api.Harness {
	var menu []api.Harness
	for _, entry := range caller.Catalog() {
		info := entry.Info()
		menu = append(menu, api.Harness{
			Name:      info.Name,
			Title:     info.Title,
			Installed: caller.isInstalled(entry),
			Install:   info.Install,
			Resumable: sup.resumableConversation(caller, entry).ID != "",
			Models:    entry.Models,
			Person:    info.IsPerson,
		})
	}
	return menu
}
