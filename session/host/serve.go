package host

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/proc"
	"github.com/stepseal/stepseal/handoff/workspace"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/supervisor"
)

// clientTimeout is how long a client has to send its request, or to take a message.
const clientTimeout = 30 * time.Second

// request is one call from a client.
type request struct {
	host    *Host
	ctl     *control.Controller
	conn    *net.UnixConn
	pid     int // the client's process
	message api.Request

	// resolveCaller fills in these fields.
	supervisor.Caller
	callersWorktree *workspace.Worktree // where the caller is; the call may apply to another
	worktree        *worktree
	origin          *session.Session // the session that the request came from, if any

	// sending keeps concurrent messages apart. No lock is taken while it is held.
	sending sync.Mutex
}

// serveConn answers the one request that a connection carries.
func (h *Host) serveConn(conn *net.UnixConn) {
	defer conn.Close()
	h.clients.add(1)
	defer h.clients.add(-1)

	pid, uid, err := proc.Peer(conn)
	if err != nil {
		return
	}
	r := &request{host: h, ctl: h.ctl, conn: conn, pid: pid}
	if uid != h.uid {
		r.sendError(fault.New(fault.Forbidden, "the host belongs to another user").Try("run stepseal as that user, without sudo"))
		return
	}

	// A panic in one request must not end the host, since that would kill the agents.
	defer func() {
		if reason := recover(); reason != nil {
			log.Printf("panic in %s: %v\n%s", r.message.Method, reason, debug.Stack())
			r.sendError(fault.New(fault.Failed, "the host failed: %v", reason).
				Try("report it, with host.log from %s", h.Home.StateDir))
		}
	}()

	result, err := h.dispatch(r)
	switch {
	case errors.Is(err, context.Canceled) && h.lifetime.Err() != nil:
		r.sendError(fault.New(fault.Failed, "the host was stopped").Try("run the command again"))
	case err != nil:
		r.sendError(fault.From(err))
	case result != nil:
		_ = r.send(api.Response{Result: result}) // This fails only if the client has gone.
	}
}

// dispatch reads the request, identifies its caller and runs its handler.
func (h *Host) dispatch(r *request) (json.RawMessage, error) {
	if err := r.read(h.lifetime); err != nil {
		return nil, err
	}
	serve, err := h.findHandler(r.message)
	if err != nil {
		return nil, err
	}

	// A client cancels its request by closing the connection. After an attach,
	// the connection carries the user's keys, so it must not be read here.
	ctx, cancel := context.WithCancel(h.lifetime)
	defer cancel()
	if r.message.Method != string(api.Attach) {
		go func() {
			_, _ = io.Copy(io.Discard, r.conn)
			cancel()
		}()
	}

	if err := h.resolveCaller(ctx, r); err != nil {
		return nil, err
	}
	return serve(ctx, r)
}

// findHandler returns a request's handler, or an error that says which side is
// out of date. An upgrade never ends an agent, so an old host keeps running until
// its user stops it.
func (h *Host) findHandler(message api.Request) (handler, error) {
	serve, known := h.methods[message.Method]
	worksInEveryVersion := message.Method == string(api.HostStatus) || message.Method == string(api.HostStop)
	switch {
	case worksInEveryVersion, known && message.Protocol == api.Protocol:
		return serve, nil
	case message.Protocol < api.Protocol:
		return nil, fault.New(fault.Conflict, "this stepseal is older than the running host (%s)", h.Version).
			Try("run %s instead", h.Self)
	}
	return nil, fault.New(fault.Conflict, "the running host (%s) is older than this stepseal", h.Version).
		Try("run `stepseal host stop`, which refuses while an agent is running; the next command starts a new host")
}

// read reads the client's message. It gives up after clientTimeout or when ctx ends.
func (r *request) read(ctx context.Context) (err error) {
	_ = r.conn.SetReadDeadline(time.Now().Add(clientTimeout))
	stopInterrupt := context.AfterFunc(ctx, func() { _ = r.conn.SetReadDeadline(time.Now()) })
	r.message, err = api.ReadRequest(r.conn)
	stopInterrupt()
	_ = r.conn.SetReadDeadline(time.Time{})
	return err
}

func (r *request) send(res api.Response) error {
	r.sending.Lock()
	defer r.sending.Unlock()
	_ = r.conn.SetWriteDeadline(time.Now().Add(clientTimeout))
	defer r.conn.SetWriteDeadline(time.Time{}) //nolint:errcheck // This fails only on a closed connection.
	return api.WriteResponse(r.conn, res)
}

func (r *request) sendResult(result any) error {
	body, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return r.send(api.Response{Result: body})
}

// sendError ignores a failure to send, which means that the client has gone.
func (r *request) sendError(failure *fault.Error) { _ = r.send(api.Response{Error: failure}) }
