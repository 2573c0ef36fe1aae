package cmdline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/argv"
)

// toolScript has an entry in the layout of each of commander, clap and yargs. It hides the command "daemon".
const toolScript = `#!/bin/sh
echo "$@" >>"$HOME/calls"
if [ "$1" = daemon ]; then echo 'Usage: tool daemon'; exit; fi
echo 'Usage: tool [options] [prompt]

Commands:
  stop|kill <id>    Ends a job
  exec              Works alone, without
                    asking [aliases: e]
  tool models       Names the models
  tool [query..]    Talks
  resume            Talks again

Options:
  --deny, --forbid <tools...>
      Tools that it may not use
  -c, --continue          Goes on
  -w, --worktree [name]   Works apart
  -m, --model <MODEL>
          Which model
      --effort            How hard it tries
                                    [string]
  -y, --yolo              Never asks  [boolean]
      --count             Counts and exits.  [boolean]
  --no-tools, -nt         Only talks
  --settings <file>       More settings'
`

func newTool(t *testing.T, configuredArgs ...string) (cli CLI, home string) {
	home = t.TempDir()
	path := filepath.Join(home, "tool")
	if err := os.WriteFile(path, []byte(toolScript), 0o700); err != nil {
		t.Fatal(err)
	}
	info := harness.Info{
		Command:              []string{"tool"},
		IsPassthrough:        func([]string) bool { return false },
		Grammar:              argv.Grammar{Valued: []string{"--model", "--turns"}},
		ConversationCommands: []string{"resume"},
	}
	return CLI{Info: info, Command: append([]string{path}, configuredArgs...), Env: []string{"HOME=" + home}}, home
}

func TestWhatIsNoConversationRunsDirectly(t *testing.T) {
	cli, _ := newTool(t, "--deny", "Web")
	for args, want := range map[string]string{
		"kill 7":         "kill 7",
		"e hello":        "e hello",
		"-y models":      "--deny Web -y models",
		"daemon status":  "daemon status",
		"--count":        "--deny Web --count",
		"--list-things":  "--deny Web --list-things",
		"hello":          "",
		"asking":         "",
		"resume":         "",
		"--effort exec":  "",
		"--turns models": "",
		"-- exec":        "",
	} {
		var got string
		if command := cli.Direct(t.Context(), strings.Fields(args)); command != nil {
			got = strings.Join(command[1:], " ")
		}
		if got != want {
			t.Errorf("%s runs %q, want %q", args, got, want)
		}
	}
}

func TestOptionsLastButThePromptAndTheConversationDoNot(t *testing.T) {
	cli, home := newTool(t)
	for args, want := range map[string]string{
		"hello --deny Web Shell -c": "--deny=Web --deny=Shell",
		"-y hello":                  "--yolo",
		"-cymbig -w feat":           "--yolo --model big",
		"resume 7 --effort high":    "--effort=high",
		"-nt --turns 3 hello":       "--no-tools --turns 3",
		"--hidden 3 -z":             "--hidden=3",
		"--settings ./tool":         "--settings=" + filepath.Join(home, "tool"),
		"--model=big -- --yolo":     "--model big",
	} {
		var words []string
		for _, option := range cli.Lasting(t.Context(), strings.Fields(args), home) {
			words = append(words, option.Words...)
		}
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%s leaves %q, want %q", args, got, want)
		}
	}
}

func TestAHarnessIsAskedOnceForEachVersion(t *testing.T) {
	cli, home := newTool(t)
	wantCalls := func(want int) {
		t.Helper()
		cli.Direct(t.Context(), []string{"--yolo"})
		calls, _ := os.ReadFile(filepath.Join(home, "calls"))
		if got := strings.Count(string(calls), "--help"); got != want {
			t.Errorf("it was asked %d times, want %d", got, want)
		}
	}
	wantCalls(1)
	wantCalls(1)
	if err := os.WriteFile(cli.Command[0], []byte(toolScript+"# upgraded\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	wantCalls(2)
}
