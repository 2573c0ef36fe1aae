// Package host is a repository's background process.
//
// The host owns the store, because Badger allows only one process, and the ptys,
// because agents must outlive the user's terminal. Clients reach it through
// package api, on a socket that only its user can open. This package accepts
// their requests, works out who is calling, and passes each request to the
// service that handles it.
package host

import (
	"context"
	"errors"
	"log"
	"net"
	"os"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/cleanup"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/land"
	"github.com/stepseal/stepseal/handoff/recall"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/supervisor"
	"github.com/stepseal/stepseal/store"
)

// DefaultIdle is how long a host keeps running with no session, run, client or check.
const DefaultIdle = 10 * time.Minute

// acceptRetryDelay is the pause after a failure to accept a connection.
const acceptRetryDelay = 100 * time.Millisecond

// Options describes a host.
type Options struct {
	Home    statedir.Home
	Self    string // the path of the stepseal binary, which sessions call
	Version string
	Idle    time.Duration // the host exits after being idle for this long
}

// Host serves one repository.
type Host struct {
	Options
	uid        int // the only user who is served
	socket     string
	socketInfo os.FileInfo // identifies the socket file that this host created
	listener   *net.UnixListener
	methods    methodTable

	lock      *statedir.Lock
	store     *store.Store
	ctl       *control.Controller
	verifier  *verify.Verifier
	lander    *land.Lander
	finder    recall.Finder
	worktrees *worktrees
	clients   clientCounter

	lifetime context.Context // ends when the host stops
	stop     context.CancelFunc
	workers  sync.WaitGroup
}

// Open locks the repository's state, opens its store, finishes any work that a
// crash interrupted, and listens. The host runs until ctx ends; see [Host.Serve].
func Open(ctx context.Context, opts Options) (*Host, error) {
	h := &Host{Options: opts, uid: os.Getuid(), methods: newMethodTable()}
	h.clients.lastUse = time.Now()
	h.lifetime, h.stop = context.WithCancel(ctx)
	if err := h.open(ctx); err != nil {
		h.stop()
		if h.store != nil {
			_ = h.store.Close()
		}
		if h.lock != nil {
			_ = h.lock.Close()
		}
		return nil, err
	}
	return h, nil
}

func (h *Host) open(ctx context.Context) (err error) {
	stateDir := h.Home.StateDir
	h.socket, err = statedir.Socket(stateDir)
	if err != nil {
		return err
	}
	if err := store.CheckFormat(stateDir); err != nil {
		return err
	}
	h.lock, err = statedir.TryLock(stateDir)
	if err != nil {
		return err
	}
	crashed, err := h.lock.MarkInUse()
	if err != nil {
		return err
	}
	h.store, err = store.Open(stateDir)
	if err != nil {
		return err
	}

	_ = os.RemoveAll(statedir.Views(stateDir)) // A killed host leaves these behind. They only take room.
	h.ctl = control.New(h.store, stateDir)
	h.verifier = verify.New(h.ctl)
	h.lander = land.New(h.ctl)
	h.worktrees = newWorktrees(&supervisor.Shared{
		Controller: h.ctl,
		Verifier:   h.verifier,
		History:    doctor.OpenHistory(stateDir),
		StateDir:   stateDir,
		Self:       h.Self,
		Socket:     h.socket,
		Lifetime:   h.lifetime,
		Workers:    &h.workers,
	})
	h.ctl.Events.Subscribe(h.worktrees.onEvent)

	if crashed {
		if err := h.recoverFromCrash(ctx); err != nil {
			log.Printf("recover: %v", err) // The undamaged state is still worth serving.
		}
	}
	if err := h.finishForgetting(ctx); err != nil {
		log.Printf("forget: %v", err)
	}
	return h.listen()
}

// ownCall returns a call for the work that the host does with no client.
func (h *Host) ownCall(ctx context.Context) (*control.Call, error) {
	w, err := workspace.Find(ctx, h.Home.Root)
	if err != nil {
		return nil, err
	}
	environ := os.Environ()
	cfg, _ := config.Load(environ, config.Repository(h.Home)) // Clients report a bad configuration.
	settings := control.Settings{TrackHandoff: cfg.TrackHandoff, Forgotten: h.ctl.Forgotten}
	return &control.Call{Settings: settings, Worktree: w, Env: environ}, nil
}

func (h *Host) recoverFromCrash(ctx context.Context) error {
	call, err := h.ownCall(ctx)
	if err != nil {
		return err
	}

	// These jobs are independent, so each runs even if another fails.
	sessionsErr := catalog.CleanRunDirs(statedir.RunDirs(h.Home.StateDir))
	copiesErr := workspace.RemoveAll(statedir.RoundCopies(h.Home.StateDir))
	tasksErr := cleanup.AfterCrash(ctx, h.ctl, call)
	return errors.Join(sessionsErr, copiesErr, tasksErr)
}

func (h *Host) listen() (err error) {
	_ = os.Remove(h.socket) // This host holds the lock, so any existing socket is a dead host's.
	h.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: h.socket, Net: "unix"})
	if err != nil {
		return err
	}
	h.listener.SetUnlinkOnClose(false) // By the time it is closed, the path may belong to another host.
	h.socketInfo, err = os.Stat(h.socket)
	if err != nil {
		return err
	}
	return os.Chmod(h.socket, 0o600)
}

// Serve answers clients until the host is stopped, its context ends or it has
// been idle for too long. It then ends the sessions and checks, and closes the store.
func (h *Host) Serve() error {
	context.AfterFunc(h.lifetime, func() {
		if h.ownsSocket() {
			_ = os.Remove(h.socket)
		}
		_ = h.listener.Close()
	})
	h.workers.Go(h.stopWhenIdle)

	for h.lifetime.Err() == nil {
		conn, err := h.listener.AcceptUnix()
		if err == nil {
			h.workers.Go(func() { h.serveConn(conn) })
		} else if h.lifetime.Err() == nil {
			// The host is probably out of file descriptors. It carries on, since exiting would kill the agents.
			log.Printf("accept: %v", err)
			time.Sleep(acceptRetryDelay)
		}
	}
	return h.shutDown()
}

func (h *Host) shutDown() error {
	h.verifier.Close()
	h.workers.Wait()
	for _, w := range h.worktrees.all() {
		w.supervisor.Close()
	}
	h.ctl.Trackers.Reset()
	_ = os.Remove(statedir.Views(h.Home.StateDir)) // It is there only if files were watched.
	if err := h.store.Close(); err != nil {
		// Badger may still hold its own lock, so ours is also kept until the process exits.
		return err
	}
	markErr := h.lock.MarkClean()
	return errors.Join(markErr, h.lock.Close())
}

// ownsSocket reports whether the socket's path still leads to this host.
func (h *Host) ownsSocket() bool {
	info, err := os.Stat(h.socket)
	return err == nil && os.SameFile(info, h.socketInfo)
}
