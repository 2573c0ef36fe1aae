package host

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

// maxIdleCheckInterval is the longest time between two checks of whether the host is idle.
const maxIdleCheckInterval = 10 * time.Second

func stopHost(_ context.Context, r *request, p api.StopParams) (api.Host, error) {
	h := r.host
	// An idle host starts again on demand, so anyone may stop it.
	if h.isBusy() {
		if err := r.Call.Actor.MustBePerson("stop a host that is at work"); err != nil {
			return api.Host{}, err
		}
	}

	v := h.view()
	if v.Sessions > 0 && !p.Force {
		return v, fault.New(fault.Conflict, "stopping the host would end %s", contract.Count(v.Sessions, "running session")).
			Try("run `stepseal session stop` first, or `stepseal host stop --force`")
	}
	if h.worktrees.count((*worktree).hasRunningRounds) > 0 && !p.Force {
		return v, fault.New(fault.Conflict, "stopping the host would end a run").
			Try("run `stepseal run stop` first, or `stepseal host stop --force`")
	}
	h.stop()
	return v, nil
}

// yieldState stops a host that nothing is using, so that the caller can replace or remove its state.
func yieldState(_ context.Context, r *request, _ api.None) (api.Host, error) {
	h := r.host
	if err := r.Call.Actor.MustBePerson("replace or remove the state"); err != nil {
		return api.Host{}, err
	}
	if h.isBusy() {
		return api.Host{}, fault.New(fault.Conflict, "a session, a run or a check is at work; nothing was changed").
			Try("let it finish, or end it with `stepseal host stop --force`")
	}
	if h.worktrees.count((*worktree).isWatched) > 0 {
		return api.Host{}, fault.New(fault.Conflict, "a workbench is open; nothing was changed").Try("quit it first")
	}
	h.stop()
	return h.view(), nil
}

// isBusy reports whether stopping the host would end a check, a session or a run.
func (h *Host) isBusy() bool {
	return h.verifier.Busy() ||
		h.worktrees.count((*worktree).hasRunningSession) > 0 ||
		h.worktrees.count((*worktree).hasRunningRounds) > 0
}

// stopWhenIdle cleans up and stops the host once it has had nothing to do for h.Idle.
func (h *Host) stopWhenIdle() {
	ticker := time.NewTicker(min(h.Idle/4, maxIdleCheckInterval))
	defer ticker.Stop()
	for {
		select {
		case <-h.lifetime.Done():
			return
		case <-ticker.C:
		}

		if h.isBusy() || (h.verifier.Proving() && !h.isAbandoned()) {
			h.clients.markUsed()
			continue
		}
		if !h.mayStop() {
			continue
		}
		if !h.isAbandoned() {
			h.collectWhileIdle()
		}
		// A client may have come during the clean-up.
		if h.mayStop() {
			h.stop()
		}
	}
}

// mayStop reports whether no client is connected, and none is expected.
func (h *Host) mayStop() bool {
	idleFor, isIdle := h.clients.idleTime()
	return isIdle && (idleFor >= h.Idle || h.isAbandoned())
}

// isAbandoned reports whether the host's socket, worktree or store has been
// deleted. No client will call such a host again.
func (h *Host) isAbandoned() bool {
	_, rootErr := os.Lstat(h.Home.Root)
	return rootErr != nil || !h.ownsSocket() || h.store.CheckPresent() != nil
}

// clientCounter tracks how many clients are connected, and when the host was last used.
type clientCounter struct {
	// mu guards the fields below. No lock is taken while it is held.
	mu        sync.Mutex
	connected int
	lastUse   time.Time
}

func (c *clientCounter) add(delta int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.connected += delta
	c.lastUse = time.Now()
}

func (c *clientCounter) markUsed() { c.add(0) }

// idleTime returns how long ago the host was last used. isIdle is false while a client is connected.
func (c *clientCounter) idleTime() (idleFor time.Duration, isIdle bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.lastUse), c.connected == 0
}
