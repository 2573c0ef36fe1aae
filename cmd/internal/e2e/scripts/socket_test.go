package scripts

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/session/api"
)

func framed(body string) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

// rawClient sends raw bytes to a world's own host.
type rawClient struct {
	t      *testing.T
	w      *rig.World
	socket string
}

func newRawClient(t *testing.T, w *rig.World) rawClient {
	socket, err := statedir.Socket(hostOf(w).StateDir)
	must(t, err)
	return rawClient{t, w, socket}
}

func (c rawClient) request(protocol int, method, params string) []byte {
	body, err := json.Marshal(api.Request{Protocol: protocol, Method: method, Dir: []byte(c.w.Dir), Params: []byte(params)})
	must(c.t, err)
	return framed(string(body))
}

// send sends a message, and returns the host's error, or nil if it succeeds. With hangUp, it closes its
// side of the connection after sending.
func (c rawClient) send(message []byte, hangUp bool) *fault.Error {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: c.socket})
	must(c.t, err)
	defer conn.Close()
	_, _ = conn.Write(message) // It may refuse before it has read it all.
	if hangUp {
		_ = conn.CloseWrite()
	}
	_, err = io.CopyN(io.Discard, conn, 4)
	var res api.Response
	must(c.t, errors.Join(err, json.NewDecoder(conn).Decode(&res)))
	return res.Error
}

func (c rawClient) wantRefusal(message []byte, code fault.Code, text string) {
	c.t.Helper()
	if got := c.send(message, false); got == nil || got.Code != code || !strings.Contains(got.Message+got.Hint, text) {
		c.t.Errorf("%.80q was answered with %+v, want %s and %q", message, got, code, text)
	}
}

// withAgent returns a world with a running session, and a function that fails the test unless the session
// and its host are still running.
func withAgent(t *testing.T) (*rig.World, func()) {
	w := withTask(t)
	w.Must("session", "start", "--", "cat")
	host := hostOf(w)
	agent := rig.JSON[[]api.Session](w, "session", "list")[0]
	return w, func() {
		t.Helper()
		if now := hostOf(w); now.PID != host.PID || now.Sessions != 1 || rig.HasExited(agent.PID) {
			t.Errorf("the host was %+v, and is %+v", host, now)
		}
		if log := w.Read(filepath.Join(host.StateDir, "host.log")); log != "" {
			t.Errorf("the host logged:\n%s", log)
		}
		wantNotes(t, w)
	}
}

func TestGarbageOnTheSocketIsRefusedAndHarmsNoOne(t *testing.T) {
	w, unharmed := withAgent(t)
	c := newRawClient(t, w)
	silent, err := net.Dial("unix", c.socket)
	must(t, err)
	defer silent.Close()

	c.wantRefusal([]byte("GET / HTTP/1.1\r\n\r\n"), fault.Usage, "16 MiB")
	c.wantRefusal(binary.BigEndian.AppendUint32(nil, api.MaxMessage+1), fault.Usage, "16 MiB")
	for _, body := range []string{"", "{", "[]", "\xff\x00", `{"protocol":"one"}`, strings.Repeat("[", 1<<20)} {
		c.wantRefusal(framed(body), fault.Usage, "unreadable")
	}
	for _, params := range []string{"7", `{"kind":"no.such"}`, `{"kind":"note.add","op":[]}`, `{"kind":"step.start","op":{"step":"s-1"}}`} {
		c.wantRefusal(c.request(api.Protocol, string(api.Change), params), fault.Usage, "unreadable")
	}
	c.wantRefusal(c.request(api.Protocol, string(api.Change), `{"kind":"step.sealed","op":{}}`), fault.Forbidden, "only the controller")
	random := rand.NewChaCha8([32]byte{})
	for size := range 50 {
		noise := make([]byte, size)
		_, _ = random.Read(noise) // It never fails.
		if c.send(noise, true) == nil || c.send(framed(string(noise))[:size], true) == nil {
			t.Errorf("%q was not refused", noise)
		}
	}
	unharmed()
}

func TestAClientOfAnotherVersionIsToldWhichSideIsOldAndEndsNoAgent(t *testing.T) {
	w, unharmed := withAgent(t)
	c := newRawClient(t, w)
	c.wantRefusal(c.request(api.Protocol-1, string(api.TaskList), "{}"), fault.Conflict, "this stepseal is older")
	c.wantRefusal(c.request(api.Protocol+1, string(api.TaskList), "{}"), fault.Conflict, "is older than this stepseal")
	c.wantRefusal(c.request(api.Protocol, "a.later.method", "{}"), fault.Conflict, "stepseal host stop")
	// Following that advice is safe.
	c.wantRefusal(c.request(api.Protocol+1, string(api.HostStop), "{}"), fault.Conflict, "1 running session")
	if err := c.send(c.request(api.Protocol+1, string(api.HostStatus), "{}"), false); err != nil {
		t.Error(err)
	}
	unharmed()
}

func TestADeadSocketIsReplaced(t *testing.T) {
	w := withTask(t)
	socket := newRawClient(t, w).socket
	w.KillHost()
	if !w.Exists(socket) || hostOf(w).Running {
		t.Fatal("want a socket that no one listens on")
	}
	w.Must("task", "show")
	for path, want := range map[string]os.FileMode{socket: 0o600, hostOf(w).StateDir: 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s is open to others: %v, %v", path, info, err)
		}
	}
}
