package scripts

import (
	"net"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/statedir"
)

func TestConnectRefusesIfARunningHostCannotIdentifyTheCaller(t *testing.T) {
	w := rig.New(t)
	home, err := statedir.Locate(t.Context(), w.Dir, w.Env)
	must(t, err)
	socket, err := statedir.Socket(home.StateDir)
	must(t, err)
	brokenHost, err := net.Listen("unix", socket)
	must(t, err)
	defer brokenHost.Close()
	go func() {
		if conn, err := brokenHost.Accept(); err == nil {
			_ = conn.Close()
		}
	}()

	result := w.Run("connect", "zed", "--yes")
	if result.Exit != 1 || !strings.Contains(result.Stderr, "the host stopped before it answered") {
		t.Errorf("connect ended with %+v, want the host's failure", result)
	}
	if w.Exists(filepath.Join(w.Home, ".config/zed/settings.json")) {
		t.Error("connect wrote the settings")
	}
}
