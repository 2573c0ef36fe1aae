package sessions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/fakeagent"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/session/api"
)

const contextWindow = 200_000

// otherHarness configures a second harness, which saves the packet that it is given and then waits.
const otherHarness = `
[harness.other]
command = ["sh", "-c", "cp $0 $HOME/packet.new && mv $HOME/packet.new $HOME/packet && exec cat", "{packet}"]`

// fixture is a repository, and a fake agent to work in it.
type fixture struct {
	*rig.World
	t      *testing.T
	claude *fakeagent.Program
}

// newFixture creates a repository that has no task yet.
func newFixture(t *testing.T, config string) *fixture {
	t.Helper()
	w := rig.New(t)
	w.Configure(config + otherHarness)
	w.Write("notes.txt", "first line\n")
	w.Commit("Begin")
	return &fixture{World: w, t: t, claude: fakeagent.Install(t, w)}
}

// newPlannedFixture creates a repository with a task of two steps.
func newPlannedFixture(t *testing.T, config string) *fixture {
	t.Helper()
	s := newFixture(t, config)
	s.Must("task", "create", "--title", "Greet", "--objective", "Say hello twice", "--constraint", "Be brief")
	s.Must("step", "add", "English", "--check", "test -f hello.txt")
	s.Must("step", "add", "French", "--check", "test -f bonjour.txt")
	return s
}

// startAgent starts the fake agent and plays one turn, which leaves it at an empty prompt.
func (s *fixture) startAgent() *fakeagent.Agent {
	s.t.Helper()
	s.Must("session", "start", "claude")
	agent := s.claude.Next()
	agent.Boot()
	agent.Turn("Get going", "Under way.")
	s.awaitState(api.Idle)
	return agent
}

func (s *fixture) session() api.Session {
	s.t.Helper()
	list := rig.JSON[[]api.Session](s.World, "session", "list")
	if len(list) != 1 {
		s.t.Fatalf("sessions: %+v, want one", list)
	}
	return list[0]
}

func (s *fixture) await(what string, match func(api.Session) bool) (found api.Session) {
	s.t.Helper()
	rig.Eventually(s.t, what, func() bool {
		found = s.session()
		return match(found)
	})
	return found
}

func (s *fixture) awaitState(state api.State) {
	s.t.Helper()
	s.await("the session to be "+string(state), func(v api.Session) bool { return v.State == state })
}

func (s *fixture) awaitNotice(kind api.NoticeKind) api.Notice {
	s.t.Helper()
	hasNotice := func(v api.Session) bool { return v.Notice != nil && v.Notice.Kind == kind }
	return *s.await("a notice of kind "+string(kind), hasNotice).Notice
}

func (s *fixture) awaitScreen(text string) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("the session to show %q", text), func() bool {
		return strings.Contains(s.Must("session", "screen"), text)
	})
}

// awaitOtherPacket waits until the second harness has its packet, and returns it.
func (s *fixture) awaitOtherPacket() string {
	s.t.Helper()
	rig.Eventually(s.t, "the other harness to start", func() bool { return s.Exists(s.Home + "/packet") })
	return s.Read(s.Home + "/packet")
}

// latestCheckpoint returns the latest checkpoint.
func (s *fixture) latestCheckpoint() contract.Checkpoint {
	list := rig.JSON[[]contract.Checkpoint](s.World, "checkpoint", "list")
	return list[len(list)-1]
}

// wantSaved fails unless the latest checkpoint holds a file.
func (s *fixture) wantSaved(file string) {
	s.t.Helper()
	wantIn(s.t, s.Git("ls-tree", "--name-only", s.latestCheckpoint().Commit), file)
}

func (s *fixture) tickets() []contract.Ticket {
	return rig.JSON[[]contract.Ticket](s.World, "ticket", "list")
}

// wantRefusal fails the test unless a command exits with this code and prints the reason.
func (s *fixture) wantRefusal(exit int, reason string, args ...string) {
	s.t.Helper()
	if r := s.Run(args...); r.Exit != exit || !strings.Contains(r.Stderr, reason) {
		s.t.Fatalf("stepseal %q: exit %d, want %d and %q\n%s%s", args, r.Exit, exit, reason, r.Stdout, r.Stderr)
	}
}

// awaitWatchdogPass starts another session, fills its context and waits until the watchdog compacts it.
// By then the watchdog has had time to act on the test's own session, so the test can check that it did
// not.
func awaitWatchdogPass(t *testing.T) {
	t.Helper()
	agent := newPlannedFixture(t, "").startAgent()
	agent.ReportContext(contextWindow*3/4, contextWindow)
	agent.AwaitTyped("/compact")
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantNothingTyped(t *testing.T, agent *fakeagent.Agent) {
	t.Helper()
	if typed := agent.Typed(); typed != "" {
		t.Fatalf("the agent was sent %q", typed)
	}
}

// isReaped reports whether a process has ended and has been collected.
func isReaped(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// anyFileContains reports whether the crash record of a worktree under dir holds text.
func anyFileContains(t *testing.T, dir, text string) bool {
	t.Helper()
	paths, err := filepath.Glob(dir + "/*/session.json")
	if err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		content, _ := os.ReadFile(path) // The file may have just been removed.
		return strings.Contains(string(content), text)
	})
}
