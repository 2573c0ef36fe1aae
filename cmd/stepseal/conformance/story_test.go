//go:build conformance

package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

const (
	objective  = "Greet people in three languages"
	constraint = "Keep one greeting a file"
	// takeOver is in the prompt that sets a new agent to work.
	takeOver = "You are taking over this task"
)

// story is a person with a small repository and both harnesses installed.
type story struct {
	*rig.World
	t             *testing.T
	term          *rig.Terminal
	claude, codex *agent
}

func newStory(t *testing.T) *story {
	w := rig.New(t)
	w.Write("check.sh", "grep -q Hello english.txt\n")
	w.Commit("Begin")
	return &story{World: w, t: t, claude: installClaude(t, w), codex: installCodex(t, w)}
}

// forEachAgent runs a test once with each harness.
func forEachAgent(t *testing.T, test func(s *story, a *agent)) {
	t.Run("claude-code", func(t *testing.T) { s := newStory(t); test(s, s.claude) })
	t.Run("codex", func(t *testing.T) { s := newStory(t); test(s, s.codex) })
}

// plan creates a task of three steps.
func (s *story) plan() {
	s.Must("task", "create", "--title", "Greetings", "--objective", objective, "--constraint", constraint)
	s.Must("step", "add", "English", "--check", "sh check.sh")
	s.Must("step", "add", "French", "--check", "grep -q Bonjour french.txt || { echo Not French: $(cat french.txt); exit 1; }")
	s.Must("step", "add", "Welsh", "--check", "grep -q Helo welsh.txt")
}

// open runs `stepseal HARNESS ARGS...` and waits for its prompt.
func (s *story) open(a *agent, args ...string) {
	s.t.Helper()
	s.term = s.Open(append([]string{a.name}, args...)...)
	s.awaitState(a, api.Idle)
}

// pick chooses a harness in the menu, once its heading is on the screen.
func (s *story) pick(heading string, a *agent) {
	s.t.Helper()
	s.term.WaitFor(heading)
	s.term.Type(a.menuKey + rig.Enter)
	s.term.WaitGone(heading)
}

// switchTo hands over by keys, and returns the packet that the new agent starts with.
func (s *story) switchTo(a *agent) string {
	s.t.Helper()
	s.term.Leader("s")
	s.pick("Switch from", a)
	return packet(s.t, a.Await(takeOver))
}

// prompt types a prompt of one short line, and returns the request that it causes.
func (s *story) prompt(a *agent, text string) mockmodel.Request {
	s.t.Helper()
	s.term.Paste(text)
	s.term.WaitFor(text)
	s.term.Type(rig.Enter)
	return a.Await(text)
}

// endTurn has the agent say its closing words.
func (s *story) endTurn(a *agent, words string) {
	s.t.Helper()
	a.Play(mockmodel.Say(words))
	s.term.WaitFor(words)
	s.awaitState(a, api.Idle)
}

func (s *story) write(a *agent, name, content string) {
	s.t.Helper()
	if result := a.Do(mockmodel.WriteFile(s.Path(name), content)); s.Read(name) != content {
		s.t.Fatalf("%s did not write %s: %s", a.name, name, result)
	}
}

// claim has the agent claim a step, and returns the verdict that it is shown.
func (s *story) claim(a *agent, step string) string {
	s.t.Helper()
	return a.Do(mockmodel.CallTool("claim_step", fmt.Sprintf(`{"step": %q}`, step)))
}

func (s *story) awaitState(a *agent, state api.State) (session api.Session) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("%s to be %s", a.name, state), func() bool {
		for _, session = range rig.JSON[[]api.Session](s.World, "session", "list") {
			if session.Harness == a.name && session.State == state {
				return true
			}
		}
		return false
	})
	return session
}

func (s *story) task() view.Task { return rig.JSON[view.Task](s.World, "task", "show") }

func (s *story) checkpoints() []contract.Checkpoint {
	return rig.JSON[[]contract.Checkpoint](s.World, "checkpoint", "list")
}

func (s *story) wantSteps(want ...contract.StepStatus) {
	s.t.Helper()
	var got []contract.StepStatus
	for _, step := range s.task().Steps {
		got = append(got, step.Status)
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("the steps are %v, want %v", got, want)
	}
}

// wantStatus compares `git status` with the agents' own work.
func (s *story) wantStatus(lines ...string) {
	s.t.Helper()
	if got, want := s.Git("status", "--porcelain", "--untracked-files=all"), strings.Join(lines, "\n"); got != want {
		s.t.Errorf("git status shows:\n%s\nwant:\n%s", got, want)
	}
}

// wantCheckpoint checks that a checkpoint's ref holds a file of the working tree.
func (s *story) wantCheckpoint(cp contract.Checkpoint, name string) {
	s.t.Helper()
	if !strings.HasPrefix(cp.Ref, "refs/stepseal/") || s.Git("rev-parse", cp.Ref) != cp.Commit {
		s.t.Errorf("checkpoint %s is not at its ref, %s", cp.ID, cp.Ref)
	}
	if got := s.Git("show", cp.Ref+":"+name) + "\n"; got != s.Read(name) {
		s.t.Errorf("%s is %q in checkpoint %s, and %q in the tree", name, got, cp.ID, s.Read(name))
	}
}

// section is the body of a Markdown section whose title begins as given.
func section(document, title string) string {
	_, rest, _ := strings.Cut(document, "\n## "+title)
	body, _, _ := strings.Cut(rest, "\n## ")
	return body
}

func (s *story) wantSection(document, title string, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if !strings.Contains(section(document, title), text) {
			s.t.Errorf("no %q under %q in:\n%s", text, title, document)
		}
	}
}

func (s *story) wantIn(document string, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if !strings.Contains(document, text) {
			s.t.Errorf("no %q in:\n%s", text, document)
		}
	}
}

func (s *story) wantNotIn(document string, texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if strings.Contains(document, text) {
			s.t.Errorf("unwanted %q in:\n%s", text, document)
		}
	}
}
