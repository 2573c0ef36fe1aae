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

const (
	// startTimeout is long enough for a host that is recovering from a crash, or for an old one to stop.
	startTimeout = 30 * time.Second
	// The pause between attempts to reach the host grows from minRetryPause to maxRetryPause.
	minRetryPause = 10 * time.Millisecond
	maxRetryPause = 500 * time.Millisecond
)

// Dialer returns a dial function for a host that is already listening at a socket.
func Dialer(socket string) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", socket) }
}

// StartingDialer returns a dial function that starts the host if it is not
// running. If several clients race, each starts a host, and all but one of those
// hosts find the state locked and exit.
func StartingDialer(home statedir.Home) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return dialOrStart(ctx, home) }
}

func dialOrStart(ctx context.Context, home statedir.Home) (net.Conn, error) {
	socket, err := statedir.Socket(home.StateDir)
	if err != nil {
		return nil, err
	}
	dial := Dialer(socket)
	deadline := time.Now().Add(startTimeout)

	var pause time.Duration
	for {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		pause = min(2*pause+minRetryPause, maxRetryPause)

		conn, err := dial(ctx)
		if err == nil {
			return conn, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			return nil, fault.New(fault.Failed, "the host's socket is out of reach: %v", err).
				Try("check that %s is yours and writable; inside an agent's sandbox, use the stepseal MCP tools", home.StateDir)
		}

		if err := startHost(ctx, home); err != nil {
			return nil, err
		}
		conn, err = dial(ctx)
		if err == nil {
			return conn, nil
		}
		if time.Now().After(deadline) {
			return nil, fault.New(fault.Failed, "cannot reach the host: %v", err).Try("see %s", statedir.HostLog(home.StateDir))
		}
	}
}

// startHost runs a host in the background, and waits for its start-up report.
func startHost(ctx context.Context, home statedir.Home) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	logPath := statedir.HostLog(home.StateDir)
	logFile, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return fault.New(fault.Failed, "cannot start the host: %v", err).
			Try("check that %s can be written; inside an agent's sandbox, use the stepseal MCP tools", home.StateDir)
	}
	defer logFile.Close()
	reportReader, reportWriter, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reportReader.Close()

	cmd := exec.Command(self, "host", "serve", "--workspace", home.Root)
	cmd.Dir = "/"
	cmd.Stdout = reportWriter
	cmd.Stderr = logFile
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = cmd.Start()
	_ = reportWriter.Close()
	if err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // Without this, a long-lived client would accumulate zombie processes.

	stopInterrupt := context.AfterFunc(ctx, func() { _ = reportReader.Close() })
	defer stopInterrupt()
	var report Response
	if err := json.NewDecoder(reportReader).Decode(&report); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fault.New(fault.Failed, "the host died as it started").
			Try("see %s; if the store is damaged, `stepseal recover FILE` goes back to a backup", logPath)
	}
	if report.Error != nil {
		return report.Error
	}
	return nil
}

// ReportStartup writes a starting host's report to the client that started it. A nil
// err means that this host or another one is listening, or is about to.
func ReportStartup(w io.Writer, err error) {
	var report Response
	if err != nil {
		report.Error = fault.From(err)
	}
	_ = json.NewEncoder(w).Encode(report) // The client may have exited.
}
