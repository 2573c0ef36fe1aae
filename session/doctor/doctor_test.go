package doctor

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/session/harness"
)

func TestProofsAreReportedAfterTheHistoryIsReopened(t *testing.T) {
	dir := t.TempDir()
	history := OpenHistory(dir)
	history.Record("mine", Launched, "")
	history.Record("mine", HookReceived, "")
	history.Record("mine", Stopped, "")
	history.Record("mine", Stopped, "it crashed")
	history.Record("other", Sealed, "")

	got := map[Proof]Status{}
	for _, f := range Diagnose(t.Context(), OpenHistory(dir), harness.Info{Name: "mine"}, []string{"mine"}, nil, nil).Findings {
		got[f.Proof] = f.Status
	}
	want := map[Proof]Status{Defined: Proven, Installed: Proven, Launched: Proven, HookReceived: Proven, Sealed: Unproven, Stopped: Failed}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestADamagedHistoryIsReplacedByAPrivateFile(t *testing.T) {
	for _, damaged := range []string{"", "null", `{"mine": 7}`} {
		dir := t.TempDir()
		path := filepath.Join(dir, "proofs.json")
		if err := os.WriteFile(path, []byte(damaged), 0o644); err != nil {
			t.Fatal(err)
		}
		OpenHistory(dir).Record("mine", Launched, "")
		if OpenHistory(dir).lastSeen("mine", Launched).At.IsZero() {
			t.Errorf("%q: the proof was not saved", damaged)
		}
		if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
			t.Errorf("%q: the file is %v, %v", damaged, info, err)
		}
	}
}
