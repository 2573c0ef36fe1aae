package host

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/workspace"
)

func TestAnIdleHostCleansUpBeforeItExits(t *testing.T) {
	home := statedir.Home{Root: t.TempDir(), StateDir: t.TempDir()}
	t.Setenv("TMPDIR", t.TempDir())
	controltest.Must(t, workspace.Init(t.Context(), home.Root, "Begin"))
	leftover := filepath.Join(statedir.RoundCopies(home.StateDir), "main")
	longAgo := time.Now().AddDate(0, 0, -2)
	controltest.Must(t, os.MkdirAll(leftover, 0o700))
	controltest.Must(t, os.Chtimes(leftover, longAgo, longAgo))

	h, err := Open(t.Context(), Options{Home: home, Idle: time.Millisecond})
	controltest.Must(t, err)
	controltest.Must(t, h.Serve())
	if _, err := os.Stat(leftover); err == nil {
		t.Error("the copy of a killed round is still there")
	}
}
