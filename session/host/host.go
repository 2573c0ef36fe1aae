// Package host is a repository's background process. It owns the store, since
// Badger admits one process, and the ptys, since agents must outlive the
// terminal. Clients reach it through session/api on a socket that only its
// user can open.
package host

import (
	"context"
	"errors"
	"log"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/cleanup"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/verify"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/store"
)

// DefaultIdle is how long a host stays with no session, run, client or check.
const DefaultIdle = 10 * time.Minute

// Options describe a host.
type Options struct {
	Home    statedir.Home
	Self    string // the stepseal binary, for sessions to call
	Version string
	Idle    time.Duration
}

// Host serves one repository.
type Host struct {
	Options
	user     int // the only one who is served
	socket   string
	lock     *statedir.Lock
	store    *store.Store
	ctl      *control.Controller
	verifier *verify.Verifier
	ledger   *doctor.History
	listener *net.UnixListener
	bound    os.FileInfo // the socket that it listens on
	methods  map[string]handler
	told     sync.Map // the inbox items that the user has been notified of

	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	// launching is held from a harness's start until its session can be found.
	launching sync.RWMutex

	mu       sync.Mutex
	benches  map[string]*bench // by worktree id
	sessions int               // how many have been started
	clients  int
	lastUse  time.Time
}

// Open takes the repository's lock, opens its store, finishes what a crash
// left, and listens. The host runs until ctx ends; see [Host.Serve].
func Open(ctx context.Context, opts Options) (_ *Host, err error) {
	h := &Host{Options: opts, user: os.Getuid(), benches: map[string]*bench{}, lastUse: time.Now()}
	h.life, h.stop = context.WithCancel(ctx)
	defer func() {
		if err != nil {
			h.stop()
			h.release()
		}
	}()
	h.socket, err = statedir.Socket(opts.Home.StateDir)
	if err != nil {
		return nil, err
	}
	if err := store.CheckFormat(opts.Home.StateDir); err != nil {
		return nil, err
	}
	h.lock, err = statedir.TryLock(opts.Home.StateDir)
	if err != nil {
		return nil, err
	}
	crashed, err := h.lock.MarkInUse()
	if err != nil {
		return nil, err
	}
	h.store, err = store.Open(opts.Home.StateDir)
	if err != nil {
		return nil, err
	}
	h.ctl = control.New(h.store, opts.Home.StateDir)
	h.verifier = verify.New(h.ctl)
	h.ctl.Events.Subscribe(h.dispatch)
	h.ledger, h.methods = doctor.Open(opts.Home.StateDir), h.handlers()
	if crashed {
		if err := h.recoverFromCrash(ctx); err != nil {
			log.Printf("recover: %v", err) // What is whole is still worth serving.
		}
	}
	_ = os.Remove(h.socket) // With the lock held, any socket is a dead host's.
	h.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: h.socket, Net: "unix"})
	if err != nil {
		return nil, err
	}
	h.listener.SetUnlinkOnClose(false) // By then the name may be another host's.
	h.bound, err = os.Stat(h.socket)
	if err != nil {
		return nil, err
	}
	return h, os.Chmod(h.socket, 0o600)
}

func (h *Host) recoverFromCrash(ctx context.Context) error {
	w, err := workspace.Find(ctx, h.Home.Root)
	if err != nil {
		return err
	}
	env := os.Environ()
	cfg, _ := config.Load(env, config.Repository(h.Home)) // Clients report a bad file.
	call := &control.Call{Worktree: w, Env: env, TrackHandoff: cfg.TrackHandoff}
	return errors.Join(catalog.CleanRunDirs(statedir.RunDirs(h.Home.StateDir)), workspace.RemoveAll(statedir.RoundCopies(h.Home.StateDir)), cleanup.AfterCrash(ctx, h.ctl, call))
}

func (h *Host) runDir(session string) string {
	return filepath.Join(statedir.RunDirs(h.Home.StateDir), session)
}

// Serve answers clients until the host is stopped, its context ends or it has
// been idle. It then ends the sessions and checks, and closes the store.
func (h *Host) Serve() error {
	context.AfterFunc(h.life, func() {
		if h.reachable() {
			_ = os.Remove(h.socket)
		}
		_ = h.listener.Close()
	})
	h.workers.Go(h.stopWhenIdle)
	for h.life.Err() == nil {
		conn, err := h.listener.AcceptUnix()
		if err == nil {
			h.workers.Go(func() { h.serve(conn) })
		} else if h.life.Err() == nil {
			log.Printf("accept: %v", err)
			time.Sleep(100 * time.Millisecond) // Out of descriptors, most likely; the agents must live.
		}
	}
	h.verifier.Close()
	h.workers.Wait()
	for _, b := range h.allBenches() {
		b.replace(nil)
	}
	if err := h.store.Close(); err != nil {
		return err // Badger may still have its own lock, so ours goes with the process too.
	}
	return errors.Join(h.lock.MarkClean(), h.lock.Close())
}

// reachable reports whether the socket's name still leads to this host.
func (h *Host) reachable() bool {
	now, err := os.Stat(h.socket)
	return err == nil && os.SameFile(now, h.bound)
}

func (h *Host) release() {
	if h.store != nil {
		_ = h.store.Close()
	}
	if h.lock != nil {
		_ = h.lock.Close()
	}
}

// dispatch passes an event to the benches that it concerns. It never blocks.
func (h *Host) dispatch(event control.Event) {
	for _, b := range h.allBenches() {
		isHere := b.callFor().Worktree.ID == event.Where().Worktree
		switch event := event.(type) {
		case control.InboxChanged:
			if isHere {
				b.pokeSince(0)
			}
			b.redraw()
		case control.TaskChanged, control.TreeChanged:
			if isHere {
				b.pokeSince(0)
			}
		case control.CheckProgress:
			if isHere {
				b.redraw()
			}
		case control.StepSealed:
			if s := b.current(); isHere && s != nil && s.Live() && event.By.Role != contract.Controller {
				s.Sealed()
			}
		}
	}
}
