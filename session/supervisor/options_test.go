package supervisor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/control/controltest"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/config"
)

// installWaiting configures a built-in harness as a program that has no help, and only waits.
func (f *fixture) installWaiting(name, program string) {
	path := filepath.Join(f.t.TempDir(), program)
	controltest.Must(f.t, os.WriteFile(path, []byte("#!/bin/sh\nread line\n"), 0o700))
	f.config.Harness[name] = config.Harness{Command: []string{path}}
}

func (f *fixture) wantArgs(want string) {
	f.t.Helper()
	if got := f.Session().Spec().Args; !slices.Equal(got, strings.Fields(want)) {
		f.t.Errorf("the arguments are %q, want %q", got, want)
	}
}

func TestTypedOptionsLastThroughSwitchesAndACrashWithNoSecretStored(t *testing.T) {
	const secret = "hunter2"
	f := newFixture(t)
	f.installWaiting("pi", "pi")
	typed := strings.Fields("hello --tools read --session old --api-key " + secret)
	_, err := f.Start(t.Context(), f.person(), api.StartParams{Harness: "pi", Args: typed})
	controltest.Must(t, err)
	for _, name := range []string{"first", "pi"} {
		_, err = f.switchTo(name, "")
		controltest.Must(t, err)
	}
	f.wantArgs("--tools read --api-key " + secret)

	recordPath := f.Session().Spec().CrashRecordPath
	f.Close()
	stored, err := os.ReadFile(recordPath)
	controltest.Must(t, err)
	if strings.Contains(string(stored), secret) {
		t.Errorf("the secret is stored in %s", stored)
	}
	f.startSupervisor()
	f.LoadCrashed(t.Context(), f.person())
	if notice := f.SessionView().Notice; !strings.Contains(notice.Text, "--api-key") {
		t.Errorf("the notice is %q", notice.Text)
	}
	_, err = f.Accept(t.Context(), f.person(), api.NoticeLost)
	controltest.Must(t, err)
	f.wantArgs("--tools read")

	// A session that the user starts anew has none of them.
	_, err = f.Stop(f.person())
	controltest.Must(t, err)
	f.startFirst()
	_, err = f.switchTo("pi", "")
	controltest.Must(t, err)
	f.wantArgs("")
}
