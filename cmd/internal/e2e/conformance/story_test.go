//go:build conformance

package conformance

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

const (
	objective  = "Greet people in three languages"
	constraint = "Keep one greeting a file"
	// takeOver is part of the prompt that stepseal sends to a new agent.
	takeOver = "You are taking over this task"
)

// story is the setting of one test: a small repository, a terminal, and at least Claude Code and Codex.
type story struct {
	*rig.World
	t             *testing.T
	term          *rig.Terminal
	agents        map[string]*agent
	claude, codex *agent
}

// newStory installs Claude Code, Codex and the other named harnesses in a new world. The test runs in
// parallel with the others.
func newStory(t *testing.T, others ...string) *story {
	t.Parallel()
	s := &story{World: rig.New(t), t: t, agents: map[string]*agent{}}
	s.Write("check.sh", "grep -q Hello english.txt\n")
	s.Commit("Begin")
	for _, name := range slices.Concat(hookHarnesses, others) {
		if s.agents[name] == nil {
			s.agents[name] = installers[name](t, s.World)
		}
	}
	s.claude = s.agents["claude-code"]
	s.codex = s.agents["codex"]
	return s
}

// forEachAgent runs a test once with each of the core harnesses.
func forEachAgent(t *testing.T, test func(s *story, a *agent)) { forAgents(t, coreAgents, test) }

func forAgents(t *testing.T, names []string, test func(s *story, a *agent)) {
	t.Parallel()
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, name)
			test(s, s.agents[name])
		})
	}
}

// plan creates a task of three steps, with any further flags.
func (s *story) plan(flags ...string) {
	s.Must(append([]string{"task", "create", "--title", "Greetings", "--objective", objective, "--constraint", constraint}, flags...)...)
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

// endTurn has the agent end its turn with a message.
func (s *story) endTurn(a *agent, words string) {
	s.t.Helper()
	s.endTurnUsing(a, words, 0)
}

func (s *story) endTurnUsing(a *agent, words string, tokens int) {
	s.t.Helper()
	a.Play(mockmodel.Say(words).WithContext(tokens))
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

func (s *story) awaitState(a *agent, state api.State) api.Session {
	s.t.Helper()
	return s.await(a, string(state), func(v api.Session) bool { return v.State == state })
}

func (s *story) awaitNotice(a *agent, kind api.NoticeKind) api.Session {
	s.t.Helper()
	return s.await(a, "showing the notice "+string(kind), func(v api.Session) bool { return v.Notice != nil && v.Notice.Kind == kind })
}

// awaitContextUsed waits until the session reports this many tokens in use. Zero means unknown.
func (s *story) awaitContextUsed(a *agent, used int) api.Context {
	s.t.Helper()
	gauge := func(v api.Session) api.Context { return *cmp.Or(v.Context, &api.Context{}) }
	return gauge(s.await(a, fmt.Sprintf("using %d tokens", used), func(v api.Session) bool { return gauge(v).Used == used }))
}

// await waits until the worktree's session belongs to this agent and matches.
func (s *story) await(a *agent, what string, matches func(api.Session) bool) (session api.Session) {
	s.t.Helper()
	found := false
	defer func() {
		if !found {
			s.t.Logf("the session is %s", s.Run("--json", "session", "list").Stdout)
		}
	}()
	rig.Eventually(s.t, fmt.Sprintf("%s to be %s", a.name, what), func() bool {
		for _, session = range rig.JSON[[]api.Session](s.World, "session", "list") {
			found = session.Harness == a.name && matches(session)
		}
		return found
	})
	return session
}

// send has stepseal submit a prompt, and returns the request that it causes.
func (s *story) send(a *agent, text string) mockmodel.Request {
	s.t.Helper()
	s.runWhenReady("session", "send", text)
	return a.Await(text)
}

// runWhenReady repeats a command for as long as it is refused with a conflict. A harness may report that it is
// idle before it has drawn its prompt.
func (s *story) runWhenReady(args ...string) {
	s.t.Helper()
	var r rig.Result
	rig.Eventually(s.t, "an empty prompt", func() bool {
		r = s.Run(args...)
		return r.Exit != fault.Conflict.ExitCode()
	})
	if r.Exit != 0 {
		s.t.Fatalf("stepseal %q: exit %d\n%s", args, r.Exit, r.Stderr)
	}
}

// awaitFile waits until any file that matches a glob holds text.
func (s *story) awaitFile(glob, text string) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("%s to hold %q", glob, text), func() bool {
		paths, _ := filepath.Glob(glob)
		return slices.ContainsFunc(paths, func(path string) bool { return strings.Contains(s.Read(path), text) })
	})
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

// wantStatus checks that `git status` shows exactly these lines, which are the agents' own work.
func (s *story) wantStatus(lines ...string) {
	s.t.Helper()
	got := s.Git("status", "--porcelain", "--untracked-files=all")
	want := strings.Join(lines, "\n")
	if got != want {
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

// section returns the body of the Markdown section whose heading starts with title.
func section(document, title string) string {
	_, rest, _ := strings.Cut(document, "\n## "+title)
	body, _, _ := strings.Cut(rest, "\n## ")
	return body
}

func (s *story) wantSection(document, title string, texts ...string) {
	s.t.Helper()
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.Contains(section(document, title), text) })
	if len(missing) > 0 {
		s.t.Errorf("no %q under %q in:\n%s", missing, title, document)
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
