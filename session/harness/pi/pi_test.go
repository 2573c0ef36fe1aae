package pi

import (
	"strings"
	"testing"

	"github.com/stepseal/stepseal/session/harness"
)

func TestLaunchAddsToTheUsersArguments(t *testing.T) {
	for _, c := range []struct{ args, resume, want string }{
		{"", "", "OURS --model a/b -- Go."},
		{"-nt -xt bash -e mine.js", "/s.jsonl", "-nt -xt bash -e mine.js OURS --model a/b --session /s.jsonl -- Go."},
		{"--model c/d fix", "", "--model c/d fix OURS"},
		{"-c -- -fix", "/s.jsonl", "-c OURS --model a/b -- -fix"},
	} {
		dir := t.TempDir()
		launch, err := New().Launch(harness.Spec{
			Command: []string{program}, Args: strings.Fields(c.args), RunDir: dir,
			Model: "a/b", Prompt: "Go.", Resume: harness.NativeSession{Transcript: c.resume},
		})
		want := "pi " + strings.Replace(c.want, "OURS", "--extension "+dir+"/stepseal.js", 1)
		if got := strings.Join(launch.Argv, " "); err != nil || got != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}

func TestDirect(t *testing.T) {
	for args, want := range map[string]bool{
		"": false, "-np": false, "-c update": false, "--name -p": false, "--mode text": false,
		"-p hello": true, "--mode json": true, "install x": true, "--list-models": true,
	} {
		if got := isPassthrough(strings.Fields(args)); got != want {
			t.Errorf("%q: got %t", args, got)
		}
	}
}

func TestReadyOnlyAtAnEmptyEditor(t *testing.T) {
	for screen, want := range map[string]bool{
		"words\n────\n\n────\n~/repo (main)": true,
		"────\nhalf typed\n────":             false,
		"────\nhalf typed\n\n────":           false,
		"────\n\n────\n May it run?\n\n────": false,
		"────": false,
		"":     false,
	} {
		var lines []harness.Line
		for text := range strings.SplitSeq(screen, "\n") {
			lines = append(lines, harness.Line{Text: text, Typed: text})
		}
		if got := New().Ready(lines); got != want {
			t.Errorf("got %t for:\n%s", got, screen)
		}
	}
}
