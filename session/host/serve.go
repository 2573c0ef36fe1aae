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
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

// patience is how long a client has to send its request, or to take a message.
const patience = 30 * time.Second

// request is one call, with who made it and where.
type request struct {
	api.Request
	conn *net.UnixConn
	pid  int
	dir  string

	call   *control.Call
	bench  *bench
	origin *session.Session // the session that it came from, if any
	// replacing, if set, is the only session that the request may end.
	replacing *session.Session
	config    config.Config
	// configErr stops only a method that starts a harness.
	configErr error

	writing sync.Mutex
}

// handler serves a method. It returns nil if it has sent its own answers.
type handler func(context.Context, *request) (json.RawMessage, error)

func (h *Host) serve(conn *net.UnixConn) {
	defer conn.Close()
	defer h.using()()
	pid, uid, err := proc.Peer(conn)
	if err != nil {
		return
	}
	r := &request{conn: conn, pid: pid}
	if uid != h.user {
		_ = r.send(api.Response{Error: fault.New(fault.Forbidden, "the host belongs to another user").Try("run stepseal as that user, without sudo")})
		return
	}
	defer func() {
		if p := recover(); p != nil { // One bad request must not take the agents down.
			log.Printf("panic in %s: %v\n%s", r.Method, p, debug.Stack())
			_ = r.send(api.Response{Error: fault.New(fault.Failed, "the host failed: %v", p).Try("report it, with host.log from %s", h.Home.StateDir)})
		}
	}()
	result, err := h.answer(r)
	if err != nil {
		_ = r.send(api.Response{Error: h.explain(err)})
	} else if result != nil {
		_ = r.send(api.Response{Result: result}) // If the client has gone, no one is left to tell.
	}
}

func (h *Host) explain(err error) *fault.Error {
	if errors.Is(err, context.Canceled) && h.life.Err() != nil {
		return fault.New(fault.Failed, "the host was stopped").Try("run the command again")
	}
	return fault.From(err)
}

func (h *Host) answer(r *request) (result json.RawMessage, err error) {
	_ = r.conn.SetReadDeadline(time.Now().Add(patience))
	interrupt := context.AfterFunc(h.life, func() { _ = r.conn.SetReadDeadline(time.Now()) })
	r.Request, err = api.ReadRequest(r.conn)
	interrupt()
	if err != nil {
		return nil, err
	}
	_ = r.conn.SetReadDeadline(time.Time{})

	serve, err := h.method(r)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(h.life)
	defer cancel()
	if r.Method != string(api.Attach) { // Otherwise the client's next bytes are its keys.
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

// method finds the handler, or says which side is out of date. An upgrade
// never ends an agent: the old host carries on until its user stops it.
func (h *Host) method(r *request) (handler, error) {
	serve, known := h.methods[r.Method]
	timeless := r.Method == string(api.HostStatus) || r.Method == string(api.HostStop)
	switch {
	case timeless || known && r.Protocol == api.Protocol:
		return serve, nil
	case r.Protocol < api.Protocol:
		return nil, fault.New(fault.Conflict, "this stepseal is older than the running host (%s)", h.Version).Try("run %s instead", h.Self)
	}
	return nil, fault.New(fault.Conflict, "the running host (%s) is older than this stepseal", h.Version).
		Try("run `stepseal host stop`, which refuses while an agent is running; the next command starts a new host")
}

func (r *request) send(res api.Response) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	_ = r.conn.SetWriteDeadline(time.Now().Add(patience))
	defer r.conn.SetWriteDeadline(time.Time{}) //nolint:errcheck // It fails only on a closed connection.
	return api.WriteResponse(r.conn, res)
}

func (r *request) sendResult(result any) error {
	body, err := json.Marshal(result)
	if err != nil {
		return err
	}
	return r.send(api.Response{Result: body})
}
