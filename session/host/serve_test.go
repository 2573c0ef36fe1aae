package host

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
)

// A socket's mode is not all that keeps others out: root, for one, ignores it.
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

	// The host has no methods, so its own user gets as far as being told so.
	for user, want := range map[int]fault.Code{os.Getuid(): fault.Conflict, os.Getuid() + 1: fault.Forbidden} {
		go func() {
			if conn, err := listener.AcceptUnix(); err == nil {
				(&Host{user: user, life: t.Context()}).serve(conn)
			}
		}()
		if _, err := api.Call(t.Context(), api.Client{Dial: api.Dialer(socket)}, api.TaskList, api.None{}); !fault.Is(err, want) {
			t.Errorf("the host of user %d answered user %d with %v, want %s", user, os.Getuid(), err, want)
		}
	}
}
