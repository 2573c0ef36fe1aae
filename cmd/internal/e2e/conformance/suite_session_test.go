//go:build conformance

package conformance

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/doctor"
	"github.com/stepseal/stepseal/session/watchdog"
)

const smallWindow, overThreshold = 50_000, 30_000

// TestOneSession follows one launch from its first prompt to a usage limit.
// A real harness is slow to start, so each part begins where the last ended.
func TestOneSession(t *testing.T) {
	forAgents(t, allAgents(), func(s *story, a *agent) {
		own := a.personalise()
		// So small a window puts the watchdog's threshold below the harness's own.
		s.Configure(fmt.Sprintf("[harness.%s]\ncontext_window = %d", a.name, smallWindow))
		s.plan("--protect", "english.txt")
		s.open(a)

		first := s.send(a, "Please begin")
		s.wantIn(first.Text(), own...)
		s.wantSection(packet(s.t, first), "Objective", objective)
		s.wantSection(packet(s.t, first), "Next action", "s1")

		s.checkClaimSeals(a)
		s.checkProtectedFile(a)
		s.checkContextGauge(a)
		s.checkDialogDelaysCompaction(a)
		s.checkDraftDelaysCompaction(a)
		s.checkPacketAfterCompaction(a)
		s.checkUsageLimit(a)
		s.Must("session", "stop")
		s.checkDoctor(a)
		s.wantStatus("?? english.txt", "?? french.txt", "?? welsh.txt")
	})
}

func (s *story) checkClaimSeals(a *agent) {
	s.write(a, "english.txt", "Hello\n")
	if a.awaitTools != nil {
		a.awaitTools()
	}
	s.wantIn(s.claim(a, "s1"), "✓")
	s.wantSteps(contract.Verified, contract.Pending, contract.Pending)
}

func (s *story) checkProtectedFile(a *agent) {
	s.wantIn(a.Do(mockmodel.WriteFile(s.Path("english.txt"), "Goodbye\n")), "english.txt is protected")
	s.wantIn(s.Read("english.txt"), "Hello")
}

func (s *story) checkContextGauge(a *agent) {
	a.Do(mockmodel.Shell("sh check.sh").WithContext(11_000))
	s.endTurnUsing(a, "English is sealed.", 12_345)
	s.awaitContextUsed(a, 12_345)
	s.term.WaitFor("24%")
}

// checkDialogDelaysCompaction is the most important check, because an Enter typed into the dialog would
// approve the command.
func (s *story) checkDialogDelaysCompaction(a *agent) {
	s.send(a, "Now take a risk")
	a.Do(mockmodel.Shell("sh check.sh").WithContext(overThreshold))
	s.awaitContextUsed(a, overThreshold)
	s.wantRefusal("working")

	a.Play(a.risky.WithContext(overThreshold))
	s.term.WaitFor(a.question)
	s.awaitState(a, api.Blocked)
	s.wantRefusal("dialog")
	s.wantNothingSent(a, a.question)

	s.Must("session", "accept") // That puts it off until the next seal.
	s.term.Type(rig.Escape)
	if a.asksWhy != "" {
		s.term.WaitFor(a.asksWhy)
		s.term.Type(rig.Enter)
	}
	s.awaitState(a, api.Idle)
	s.term.WaitGone(a.question)
}

const draft = "half typed"

func (s *story) checkDraftDelaysCompaction(a *agent) {
	s.term.Paste(draft)
	s.term.WaitFor(draft)
	s.Write("french.txt", "Bonjour\n")
	s.Must("step", "verify", "s2")
	s.wantRefusal("draft")
	s.wantNothingSent(a, draft)
}

func (s *story) checkPacketAfterCompaction(a *agent) {
	s.term.Type(strings.Repeat(backspace, len(draft)))
	a.AwaitFunc("for a summary", func(r mockmodel.Request) bool { return r.IsCompaction })
	s.await(a, "compacted", func(v api.Session) bool {
		return v.State == api.Idle && (v.Notice == nil || v.Notice.Kind != api.NoticeCompacting)
	})

	next := s.send(a, "What is next?")
	s.wantIn(next.Text(), mockmodel.Summary)
	s.wantNotIn(next.Text(), unwantedPrompt, draft)
	s.wantSection(packet(s.t, next), "Verified", "s1 English", "s2 French")
	s.wantSection(packet(s.t, next), "Next action", "s3")
	s.endTurnUsing(a, "Welsh is next.", 9_000)
	s.awaitContextUsed(a, 9_000)
}

func (s *story) checkUsageLimit(a *agent) {
	reset := time.Now().Add(2 * time.Hour)
	s.send(a, "Do the Welsh")
	s.write(a, "welsh.txt", "Shwmae\n")
	a.Play(mockmodel.Limited(reset))
	v := s.awaitNotice(a, api.NoticeLimit)
	s.wantIn(v.Notice.Offer, "switch to")
	s.term.WaitFor("hit its usage limit")
	if a.knowsReset {
		s.await(a, "limited until "+reset.String(), func(v api.Session) bool { return v.Reset.Sub(reset).Abs() < time.Minute })
	}
	rig.Eventually(s.t, "a checkpoint at the limit", func() bool {
		checkpoints := s.checkpoints()
		return s.Git("ls-tree", "--name-only", checkpoints[len(checkpoints)-1].Ref, "welsh.txt") != ""
	})
	if n := a.compactions(); n > a.summaries {
		s.t.Errorf("%d summaries were asked for, and one compaction takes %d", n, a.summaries)
	}
}

func (s *story) checkDoctor(a *agent) {
	reports := rig.JSON[[]doctor.Report](s.World, "doctor")
	r := reports[slices.IndexFunc(reports, func(r doctor.Report) bool { return r.Harness == a.name })]
	isPinned := os.Getenv("STEPSEAL_TEST_UNPINNED") == ""
	if r.Version == "" || isPinned && r.Version != r.Tested {
		s.t.Errorf("version %q is pinned, and the adapter says that %q is tested", r.Version, r.Tested)
	}
	var proven []doctor.Proof
	for _, f := range r.Findings {
		if f.Status == doctor.Proven {
			proven = append(proven, f.Proof)
		}
	}
	if !slices.Equal(proven, []doctor.Proof{
		doctor.Defined, doctor.Installed, doctor.Launched, doctor.PacketDelivered, doctor.HookReceived, doctor.MCPCalled, doctor.Sealed, doctor.Stopped,
	}) {
		s.t.Errorf("not everything is proven: %+v", r.Findings)
	}
}

// unwantedPrompt is text that stepseal is asked to send at a bad moment.
const unwantedPrompt = "This must never be typed"

func (s *story) wantRefusal(why string) {
	s.t.Helper()
	r := s.Run("session", "send", unwantedPrompt)
	if r.Exit != fault.Conflict.ExitCode() {
		s.t.Fatalf("session send exited %d, want a refusal\n%s", r.Exit, r.Stderr)
	}
	s.wantIn(r.Stderr, why, "nothing was typed")
}

// wantNothingSent waits for longer than the notice of a due compaction lasts, and checks that nothing was
// typed. It has to wait for a fixed time, because no event marks something not happening. A slow machine
// cannot make it fail.
func (s *story) wantNothingSent(a *agent, stillShown string) {
	s.t.Helper()
	s.awaitNotice(a, api.NoticeCompactSoon)
	time.Sleep(watchdog.NoticePeriod + 2*time.Second)
	s.awaitNotice(a, api.NoticeCompactSoon)
	s.term.WaitFor(stillShown)
	s.wantNotIn(s.term.Text(), "/compact", "/compress")
	if a.compactions() > 0 || s.Exists(riskyFile) {
		s.t.Fatalf("%s was sent something while it showed %q", a.name, stillShown)
	}
}
