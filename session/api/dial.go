package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
)

// startTimeout allows for a host that is recovering, or one that is stopping.
const startTimeout = 30 * time.Second

// Dialer connects to a host that is already listening at a socket.
func Dialer(socket string) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", socket) }
}

// StartingDialer connects to the host, and starts it if it is not running. When several
// clients race, each starts one, and all but one of those find the lock taken.
func StartingDialer(h statedir.Home) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return dialOrStart(ctx, h) }
}

func dialOrStart(ctx context.Context, h statedir.Home) (net.Conn, error) {
	socket, err := statedir.Socket(h.StateDir)
	if err != nil {
		return nil, err
	}
	dial := Dialer(socket)
	deadline := time.Now().Add(startTimeout)
	for pause := time.Duration(0); ; pause = min(2*pause+10*time.Millisecond, 500*time.Millisecond) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if conn, err := dial(ctx); err == nil {
			return conn, nil
		} else if errors.Is(err, fs.ErrPermission) {
			return nil, fault.New(fault.Failed, "the host's socket is out of reach: %v", err).
				Try("check that %s is yours and writable; inside an agent's sandbox, use the stepseal MCP tools", h.StateDir)
		}
		if err := start(ctx, h); err != nil {
			return nil, err
		}
		conn, err := dial(ctx)
		if err == nil {
			return conn, nil
		}
		if time.Now().After(deadline) {
			return nil, fault.New(fault.Failed, "cannot reach the host: %v", err).Try("see %s", statedir.HostLog(h.StateDir))
		}
	}
}

// start runs a host and waits until it listens, or says why it cannot.
func start(ctx context.Context, h statedir.Home) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(statedir.HostLog(h.StateDir), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return fault.New(fault.Failed, "cannot start the host: %v", err).
			Try("check that %s can be written; inside an agent's sandbox, use the stepseal MCP tools", h.StateDir)
	}
	defer log.Close()
	ready, report, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	cmd := exec.Command(self, "host", "serve", "--workspace", h.Root)
	cmd.Dir = "/"
	cmd.Stdout = report
	cmd.Stderr = log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	_ = report.Close()
	if err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // A long-lived client must not collect zombies.

	defer context.AfterFunc(ctx, func() { _ = ready.Close() })()
	var res Response
	if err := json.NewDecoder(ready).Decode(&res); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fault.New(fault.Failed, "the host died as it started").
			Try("see %s; if the store is damaged, `stepseal recover FILE` goes back to a backup", statedir.HostLog(h.StateDir))
	}
	if res.Error != nil {
		return res.Error
	}
	return nil
}

// Announce is how a starting host tells the client that started it that
// someone is listening or about to, or else why not.
func Announce(w io.Writer, err error) {
	var res Response
	if err != nil {
		res.Error = fault.From(err)
	}
	_ = json.NewEncoder(w).Encode(res) // The client may have left.
}
