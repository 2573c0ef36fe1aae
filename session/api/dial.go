package api

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/fault"
)

// startTimeout allows for a host that is recovering, or one that is stopping.
const startTimeout = 30 * time.Second

// Dialer connects to a host that is already listening at a socket.
func Dialer(socket string) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "unix", socket) }
}

// Dial connects to the host, and starts it if it is not running. When several
// clients race, each starts one, and all but one of those find the lock taken.
func (h Home) Dial(ctx context.Context) (net.Conn, error) {
	socket, err := h.Socket()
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
		if err := h.start(ctx); err != nil {
			return nil, err
		}
		conn, err := dial(ctx)
		if err == nil {
			return conn, nil
		}
		if time.Now().After(deadline) {
			return nil, fault.New(fault.Failed, "cannot reach the host: %v", err).Try("see %s", h.logPath())
		}
	}
}

func (h Home) logPath() string { return filepath.Join(h.StateDir, "host.log") }

// start runs a host and waits until it listens, or says why it cannot.
func (h Home) start(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(h.logPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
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
			Try("see %s; if the store is damaged, `stepseal recover FILE` goes back to a backup", h.logPath())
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

// maxSocketPath is under the limit of both Linux and macOS.
const maxSocketPath = 100

// Socket is the path of the host's socket: in the state folder, or, if that
// path is too long for a socket, in a private folder under /tmp.
func (h Home) Socket() (string, error) {
	if path := filepath.Join(h.StateDir, "host.sock"); len(path) <= maxSocketPath {
		return path, nil
	}
	dir := fmt.Sprintf("/tmp/stepseal-%d", os.Getuid())
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() || info.Mode() != fs.ModeDir|0o700 {
		return "", fault.New(fault.Failed, "%s is not a private folder of yours", dir).Try("remove it, or set XDG_STATE_HOME to a shorter path")
	}
	sum := sha256.Sum256([]byte(h.StateDir))
	return filepath.Join(dir, hex.EncodeToString(sum[:12])+".sock"), nil
}
