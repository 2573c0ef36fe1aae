package host

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

// The mode of the socket does not keep everyone out, since root ignores it.
func TestOnlyTheHostsOwnUserIsServed(t *testing.T) {
	dir, err := os.MkdirTemp("", "host") //nolint:usetesting // t.TempDir leaves no room for a socket's name.
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	socket := filepath.Join(dir, "socket")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()

	// This host has no methods, so its own user gets past the check and is told that the host is too old.
	for user, want := range map[int]fault.Code{os.Getuid(): fault.Conflict, os.Getuid() + 1: fault.Forbidden} {
		go func() {
			if conn, err := listener.AcceptUnix(); err == nil {
				(&Host{uid: user, lifetime: t.Context()}).serveConn(conn)
			}
		}()
		if _, err := api.Call(t.Context(), api.Client{Dial: api.Dialer(socket)}, api.TaskList, api.None{}); !fault.Is(err, want) {
			t.Errorf("the host of user %d answered user %d with %v, want %s", user, os.Getuid(), err, want)
		}
	}
}
