//go:build conformance

package conformance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session"
	"github.com/stepseal/stepseal/session/doctor"
)

// try runs `stepseal doctor --try` with a model that does as it is told, and returns the parts that did not work.
func (s *story) try(a *agent, name string) (failed []doctor.Proof) {
	s.t.Helper()
	earlier := len(a.Requests())
	wait := s.Start("--json", "doctor", "--try", name, "--yes")
	a.Do(mockmodel.CallTool("resume", "{}"))
	s.wantIn(a.Do(mockmodel.Shell("echo stepseal-try")), "Refused")
	requests := a.Requests()[earlier:]
	turn := requests[slices.IndexFunc(requests, func(r mockmodel.Request) bool { return !r.IsSide })]
	a.Play(mockmodel.Say("It is " + regexp.MustCompile(`seal-[A-Z0-9]{6}`).FindString(turn.Text())))

	result := wait()
	var report session.TryReport
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || len(report.Findings) == 0 {
		s.t.Fatalf("exit %d\n%s%s", result.Exit, result.Stdout, result.Stderr)
	}
	for _, f := range report.Findings {
		if f.Status != doctor.Proven {
			failed = append(failed, f.Proof)
		}
	}
	if (result.Exit == 0) != (len(failed) == 0) {
		s.t.Errorf("exit %d, when %q failed", result.Exit, failed)
	}
	if len(failed) > 0 {
		s.t.Log(report.Findings, "\n", report.Screen)
	}
	return failed
}

func TestDoctorTriesAHarness(t *testing.T) {
	forAgents(t, furtherAgents, func(s *story, a *agent) {
		if r := s.Run("doctor", "--try", a.name); r.Exit != fault.Waiting.ExitCode() {
			s.t.Errorf("with nobody to ask, it exited %d\n%s", r.Exit, r.Stderr)
		}
		if failed := s.try(a, a.name); len(failed) > 0 {
			s.t.Errorf("%q did not work", failed)
		}
		s.wantStatus()
	})
}

// TestTheGuideToProfilesCanBeFollowed takes its profile from docs/adding-a-harness.md.
func TestTheGuideToProfilesCanBeFollowed(t *testing.T) {
	s := newStory(t)
	guide, err := os.ReadFile("../../../../docs/adding-a-harness.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(string(guide), -1)
	path := filepath.Join(s.Home, ".config/stepseal/harnesses/mine.toml")

	s.Write(path, blocks[0][1])
	if failed := s.try(s.claude, "mine"); !slices.Equal(failed, []doctor.Proof{"usage read", "transcript read", "prompt recognised"}) {
		t.Errorf("after the first step, %q did not work", failed)
	}
	s.Write(path, blocks[0][1]+blocks[1][1])
	if failed := s.try(s.claude, "mine"); len(failed) > 0 {
		t.Errorf("after the last step, %q did not work", failed)
	}

	mine := *s.claude
	mine.name = "mine"
	s.plan("--protect", "english.txt")
	s.term = s.Open("mine", "--", "Please begin")
	s.wantSection(packet(t, mine.Await("Please begin")), "Objective", objective)
	s.checkClaimSeals(&mine)
	s.checkProtectedFile(&mine)
	s.endTurnUsing(&mine, "The Welsh is still missing.", 12_345)
	s.awaitContextUsed(&mine, 12_345)
	s.wantSection(s.switchTo(s.codex), agentsHalf, "The Welsh is still missing.")
}
