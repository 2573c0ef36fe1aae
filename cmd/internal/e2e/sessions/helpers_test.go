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

const window = 200_000

// other configures a second harness, which saves the packet that it is given and then waits.
const other = `
[harness.other]
command = ["sh", "-c", "cp $0 $HOME/packet.new && mv $HOME/packet.new $HOME/packet && exec cat", "{packet}"]`

// scene is a repository, and a fake agent to work in it.
type scene struct {
	*rig.World
	t      *testing.T
	claude *fakeagent.Program
}

// bare creates a repository that has no task yet.
func bare(t *testing.T, config string) *scene {
	t.Helper()
	w := rig.New(t)
	w.Configure(config + other)
	w.Write("notes.txt", "first line\n")
	w.Commit("Begin")
	return &scene{World: w, t: t, claude: fakeagent.Install(t, w)}
}

// planned creates a repository with a task of two steps.
func planned(t *testing.T, config string) *scene {
	t.Helper()
	s := bare(t, config)
	s.Must("task", "create", "--title", "Greet", "--objective", "Say hello twice", "--constraint", "Be brief")
	s.Must("step", "add", "English", "--check", "test -f hello.txt")
	s.Must("step", "add", "French", "--check", "test -f bonjour.txt")
	return s
}

// start starts the fake agent and plays one turn, which leaves it at an empty prompt.
func (s *scene) start() *fakeagent.Agent {
	s.t.Helper()
	s.Must("session", "start", "claude")
	agent := s.claude.Next()
	agent.Boot()
	agent.Turn("Get going", "Under way.")
	s.awaitState(api.Idle)
	return agent
}

func (s *scene) session() api.Session {
	s.t.Helper()
	list := rig.JSON[[]api.Session](s.World, "session", "list")
	if len(list) != 1 {
		s.t.Fatalf("sessions: %+v, want one", list)
	}
	return list[0]
}

func (s *scene) await(what string, match func(api.Session) bool) (found api.Session) {
	s.t.Helper()
	rig.Eventually(s.t, what, func() bool {
		found = s.session()
		return match(found)
	})
	return found
}

func (s *scene) awaitState(state api.State) {
	s.t.Helper()
	s.await("the session to be "+string(state), func(v api.Session) bool { return v.State == state })
}

func (s *scene) awaitNotice(kind api.NoticeKind) api.Notice {
	s.t.Helper()
	hasNotice := func(v api.Session) bool { return v.Notice != nil && v.Notice.Kind == kind }
	return *s.await("a notice of kind "+string(kind), hasNotice).Notice
}

func (s *scene) awaitScreen(text string) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("the session to show %q", text), func() bool {
		return strings.Contains(s.Must("session", "screen"), text)
	})
}

// packetOfOther waits until the second harness has its packet, and returns it.
func (s *scene) packetOfOther() string {
	s.t.Helper()
	rig.Eventually(s.t, "the other harness to start", func() bool { return s.Exists(s.Home + "/packet") })
	return s.Read(s.Home + "/packet")
}

// latest returns the latest checkpoint.
func (s *scene) latest() contract.Checkpoint {
	list := rig.JSON[[]contract.Checkpoint](s.World, "checkpoint", "list")
	return list[len(list)-1]
}

// saved fails unless the latest checkpoint holds a file.
func (s *scene) saved(file string) {
	s.t.Helper()
	holds(s.t, s.Git("ls-tree", "--name-only", s.latest().Commit), file)
}

func (s *scene) tickets() []contract.Ticket {
	return rig.JSON[[]contract.Ticket](s.World, "ticket", "list")
}

// refused fails the test unless a command exits with this code and prints the reason.
func (s *scene) refused(exit int, reason string, args ...string) {
	s.t.Helper()
	if r := s.Run(args...); r.Exit != exit || !strings.Contains(r.Stderr, reason) {
		s.t.Fatalf("stepseal %q: exit %d, want %d and %q\n%s%s", args, r.Exit, exit, reason, r.Stdout, r.Stderr)
	}
}

// watchdogActsElsewhere starts another session, fills its context and waits until the watchdog compacts it.
// By then the watchdog has had time to act on the test's own session, so the test can check that it did
// not.
func watchdogActsElsewhere(t *testing.T) {
	t.Helper()
	agent := planned(t, "").start()
	agent.Using(window*3/4, window)
	agent.AwaitTyped("/compact")
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func untouched(t *testing.T, agent *fakeagent.Agent) {
	t.Helper()
	if typed := agent.Typed(); typed != "" {
		t.Fatalf("the agent was sent %q", typed)
	}
}

// gone reports whether a process has ended and has been collected.
func gone(pid int) bool { return errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// stateHolds reports whether the crash record of a worktree under dir holds text.
func stateHolds(t *testing.T, dir, text string) bool {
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
