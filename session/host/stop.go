package host

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

func (h *Host) stopHost(_ context.Context, r *request, p api.StopParams) (api.Host, error) {
	v := h.view()
	if h.atWork() { // An idle host starts again on demand, so anyone may stop it.
		if err := r.call.Actor.MustBePerson("stop a host that is at work"); err != nil {
			return v, err
		}
	}
	if v.Sessions > 0 && !p.Force {
		return v, fault.New(fault.Conflict, "stopping the host would end %s", contract.Count(v.Sessions, "running session")).
			Try("run `stepseal session stop` first, or `stepseal host stop --force`")
	}
	if h.liveRuns() > 0 && !p.Force {
		return v, fault.New(fault.Conflict, "stopping the host would end a run").Try("run `stepseal run stop` first, or `stepseal host stop --force`")
	}
	h.stop()
	return v, nil
}

func (h *Host) yield(_ context.Context, r *request, _ api.None) (api.Host, error) {
	if err := r.call.Actor.MustBePerson("replace or remove the state"); err != nil {
		return api.Host{}, err
	}
	if h.atWork() {
		return api.Host{}, fault.New(fault.Conflict, "a session, a run or a check is at work; nothing was changed").
			Try("let it finish, or end it with `stepseal host stop --force`")
	}
	if slices.ContainsFunc(h.allBenches(), (*bench).watched) {
		return api.Host{}, fault.New(fault.Conflict, "a workbench is open; nothing was changed").Try("quit it first")
	}
	h.stop()
	return h.view(), nil
}

// atWork reports whether stopping would end anything.
func (h *Host) atWork() bool { return h.verifier.Busy() || h.liveSessions() > 0 || h.liveRuns() > 0 }

func (h *Host) stopWhenIdle() {
	tick := time.NewTicker(min(h.Idle/4, 10*time.Second))
	defer tick.Stop()
	for {
		select {
		case <-h.life.Done():
			return
		case <-tick.C:
		}
		busy := h.atWork()
		h.mu.Lock()
		busy = busy || h.clients > 0
		if busy {
			h.lastUse = time.Now()
		}
		idle := time.Since(h.lastUse)
		h.mu.Unlock()
		// With its socket or its repository deleted, no one will call this host again.
		if !busy && (idle >= h.Idle || !h.reachable() || !exists(h.Home.Root) || h.store.Present() != nil) {
			h.stop()
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// using counts a client in, until the function is called.
func (h *Host) using() func() {
	count := func(n int) {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.clients = h.clients + n
		h.lastUse = time.Now()
	}
	count(1)
	return func() { count(-1) }
}
