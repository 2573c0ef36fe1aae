package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api/pane"
)

// Client calls a host. It holds no connection, so it is safe to copy and to
// use from several goroutines.
type Client struct {
	Dial func(context.Context) (net.Conn, error)
	Dir  string   // the caller's working directory
	Env  []string // the caller's environment, which sessions and checks get
	Options
	Progress func(line string) // if set, receives the lines that the host sends before its result
}

// Call makes one request and waits for its result.
func Call[P, R any](ctx context.Context, c Client, method Method[P, R], params P) (result R, err error) {
	conn, err := c.send(ctx, string(method), params)
	if err != nil {
		return result, err
	}
	defer conn.Close()
	err = c.Receive(ctx, conn, &result)
	return result, err
}

// Watch calls onBoard with the worktree's board, at once and after every change.
// It returns when ctx ends or the host goes away.
func (c Client) Watch(ctx context.Context, onBoard func(Board)) error {
	conn, err := c.send(ctx, string(Watch), None{})
	if err != nil {
		return err
	}
	defer conn.Close()
	for {
		var board Board
		if err := c.Receive(ctx, conn, &board); err != nil {
			return err
		}
		onBoard(board)
	}
}

// Attach opens the pane stream of a session. The caller closes it.
func (c Client) Attach(ctx context.Context, sessionID string) (*pane.Viewer, error) {
	conn, err := c.send(ctx, string(Attach), sessionID)
	if err != nil {
		return nil, err
	}
	if err := c.Receive(ctx, conn, new(None)); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return pane.NewViewer(conn), nil
}

// send connects to the host and writes a request. The caller closes the connection.
func (c Client) send(ctx context.Context, method string, params any) (net.Conn, error) {
	body, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	req := Request{Protocol: Protocol, Method: method, Options: c.Options, Dir: []byte(c.Dir), Params: body}
	for _, variable := range c.Env {
		req.Env = append(req.Env, []byte(variable))
	}

	conn, err := c.Dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := writeMessage(conn, req, MaxMessage); err != nil {
		defer conn.Close()
		return nil, explainWriteError(conn, err)
	}
	return conn, nil
}

// explainWriteError returns the reason that a request could not be written.
func explainWriteError(conn net.Conn, err error) error {
	if fault.Is(err, fault.Usage) {
		return err // The request is too large, and nothing was sent.
	}
	// The host may have refused the client without reading its request.
	if res, readErr := readMessage[Response](conn, maxResult); readErr == nil && res.Error != nil {
		return res.Error
	}
	return connectionError(err)
}

// Receive passes on progress lines until the host sends an error, or a result that it decodes into result.
func (c Client) Receive(ctx context.Context, conn io.ReadCloser, result any) error {
	stopInterrupt := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stopInterrupt()
	for {
		res, err := readMessage[Response](conn, maxResult)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return connectionError(err)
		case res.Error != nil:
			return res.Error
		case res.Result != nil:
			return json.Unmarshal(res.Result, result)
		case c.Progress != nil:
			c.Progress(res.Progress)
		}
	}
}

// ErrConnectionLost is wrapped by the error of a call whose connection broke.
var ErrConnectionLost = fault.New(fault.Failed, "the host stopped before it answered").
	Try("run the command again; `stepseal log` shows whether a write took effect")

// connectionError wraps ErrConnectionLost around an error, unless the error is about a bad message.
func connectionError(err error) error {
	if fault.Is(err, fault.Usage) {
		return err
	}
	return fmt.Errorf("%w (%s)", ErrConnectionLost, err.Error())
}
