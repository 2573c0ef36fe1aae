//go:build conformance

package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/cmd/internal/mockmodel"
	"github.com/stepseal/stepseal/session/api"
	"github.com/stepseal/stepseal/session/catalog"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness/cmdline"
)

func TestATypedRestrictionLastsThroughASwitch(t *testing.T) {
	s := newStory(t)
	s.plan()
	s.term = s.Open("claude", "my own prompt", "--disallowedTools", "Write")
	s.claude.Await("my own prompt")
	s.endTurn(s.claude, "Noted.")
	s.switchTo(s.codex)
	s.endTurn(s.codex, "My turn.")

	s.switchTo(s.claude)
	result := s.claude.Do(mockmodel.WriteFile(s.Path("english.txt"), "Hello\n"))
	if s.Exists(s.Path("english.txt")) {
		t.Errorf("the tool that the user disallowed ran: %s", result)
	}
}

// installedCLI returns a harness as its own help describes it, without the commands that its adapter knows.
func (s *story) installedCLI(a *agent) cmdline.CLI {
	entry, err := catalog.New(s.Env, config.Config{}).Find(a.name)
	if err == nil {
		entry.Command, err = entry.Resolve(s.Env, s.Dir)
	}
	if err != nil {
		s.t.Fatal(err)
	}
	cli := entry.CLI(s.Env)
	cli.Info.IsPassthrough = func([]string) bool { return false }
	return cli
}

func TestEachHarnessSaysWhatItOffers(t *testing.T) {
	cases := map[string]struct {
		direct, conversations []string
		typed, lasting        string
	}{
		"claude-code": {
			[]string{"daemon status", "remote-control", "rc", "plugins"}, []string{"hello"},
			"hello -c --tools Read -w feat", "--tools Read",
		},
		"codex":    {[]string{"e hello", "login"}, []string{"hello", "resume"}, "resume --last -s read-only --search", "--sandbox read-only --search"},
		"gemini":   {[]string{"skill list", "-l"}, []string{"-y"}, "-y hello -r latest -e one", "--yolo --extensions one"},
		"opencode": {[]string{"auth list"}, []string{"--auto"}, "-c --agent plan --prompt hello", "--agent plan"},
		"kilo":     {[]string{"roll-call m", "providers"}, []string{"--worktree debug"}, "-s 7 --cloud-fork --agent plan", "--agent plan"},
		"copilot":  {[]string{"--banner mcp list"}, []string{"--agent login"}, "-i hello -C sub --deny-tool a b", "--deny-tool=a --deny-tool=b"},
		"qwen":     {[]string{"--screen-reader mcp list", "-l"}, []string{"-m review"}, "-i hello -c -y -e one", "--yolo --extensions=one"},
		"pi":       {[]string{"list"}, []string{"-nt"}, "-nt hello -c -xt bash", "--no-tools --exclude-tools bash"},
	}
	forAgents(t, allAgents(), func(s *story, a *agent) {
		want := cases[a.name]
		cli := s.installedCLI(a)
		for _, args := range slices.Concat(want.direct, want.conversations) {
			if isDirect := cli.Direct(s.t.Context(), strings.Fields(args)) != nil; isDirect != slices.Contains(want.direct, args) {
				s.t.Errorf("%q runs directly: %v", args, isDirect)
			}
		}
		var lasting []string
		for _, option := range cli.Lasting(s.t.Context(), strings.Fields(want.typed), s.Dir) {
			lasting = append(lasting, option.Words...)
		}
		if got := strings.Join(lasting, " "); got != want.lasting {
			s.t.Errorf("%q leaves %q, want %q", want.typed, got, want.lasting)
		}
	})
}

func TestAHiddenCommandIsNotSentToTheModel(t *testing.T) {
	s := newStory(t)
	s.term = s.Open("claude", "daemon", "status")
	s.term.Wait()
	s.wantIn(s.term.Text(), "not running")
	if requests := s.claude.Requests(); len(requests) > 0 {
		t.Errorf("the model was sent %s", requests[0].Text(mockmodel.User))
	}
}

func TestClaudeWithoutHooksGetsThePacketAndTheUserIsTold(t *testing.T) {
	s := newStory(t)
	s.plan()
	s.term = s.Open("claude", "--bare", "my own prompt")
	s.wantIn(s.claude.Await("my own prompt").Text(), objective)
	s.wantIn(s.awaitNotice(s.claude, api.NoticeUnwatched).Notice.Text, "--bare")
}

// Left alone, OpenCode would wait for the reset and then go on.
func TestOpenCodeStopsAtALimit(t *testing.T) {
	s := newStory(t, "opencode")
	a := s.agents["opencode"]
	s.open(a)
	s.send(a, "Please begin")
	a.Play(mockmodel.Limited(time.Now().Add(2 * time.Hour)))
	s.awaitState(a, api.Limited)
	s.send(a, "Try again now") // stepseal sends nothing while a turn goes on.
	s.endTurn(a, "That worked.")
}

// These harnesses refuse --yolo beside the --approval-mode that a round gives them.
func TestARoundRunsWithYoloInItsCommand(t *testing.T) {
	for _, name := range []string{"gemini", "qwen"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, agents := newUnattendedWorld(t, false, name)
			w.Configure(fmt.Sprintf("[harness.%s]\ncommand = [%[1]q, '--yolo']", name))
			writePartInARound(t, w, agents[0], name)
		})
	}
}
