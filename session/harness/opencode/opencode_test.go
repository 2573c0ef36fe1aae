package opencode

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/harness"
)

func TestLaunchAddsToTheUsersArguments(t *testing.T) {
	for _, c := range []struct{ args, resume, want, order string }{
		{"", "", "--model=a/b --prompt=Go.", ""},
		{"-m c/d --prompt mine", "", "-m c/d --prompt mine", ""},
		{"", "ses_1", "--model=a/b --session=ses_1", `{"prompt":"Go.","session":"ses_1","model":"a/b"}`},
		{"-m c/d", "ses_1", "-m c/d --session=ses_1", `{"prompt":"Go.","session":"ses_1","model":"c/d"}`},
		{"-c", "ses_1", "-c --model=a/b --prompt=Go.", ""},
	} {
		dir := t.TempDir()
		launch, err := New().Launch(harness.Spec{
			Command: []string{program}, Args: strings.Fields(c.args), RunDir: dir,
			Model: "a/b", Prompt: "Go.", Resume: harness.NativeSession{ID: c.resume},
		})
		order, _ := os.ReadFile(filepath.Join(dir, "order.json"))
		if got := strings.Join(launch.Argv, " "); err != nil || got != "opencode "+c.want || string(order) != c.order {
			t.Errorf("%q: got %q with the order %s, %v", c.args, got, order, err)
		}
	}
}

func TestLaunchKeepsTheUsersInlineConfiguration(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a #b")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	ours := `"file://` + filepath.Dir(dir) + `/a%20%23b/stepseal.js"`
	launch := func(environ ...string) ([]string, error) {
		l, err := New().Launch(harness.Spec{Command: []string{program}, RunDir: dir, Env: environ})
		return l.Env, err
	}
	for theirs, want := range map[string]string{
		"":     `{"plugin":[` + ours + `]}`,
		"null": `{"plugin":[` + ours + `]}`,
		`{"permission": {"z": "deny", "*": "ask"}, "plugin": ["a", ["b", {"c": 1}]]}`: `{"permission":{"z":"deny","*":"ask"},"plugin":["a",["b",{"c":1}],` + ours + `]}`,
	} {
		if environ, err := launch("OPENCODE_CONFIG_CONTENT=" + theirs); err != nil || env.Get(environ, "OPENCODE_CONFIG_CONTENT") != want {
			t.Errorf("%s: got %q, %v", theirs, environ, err)
		}
	}

	const commented = "OPENCODE_CONFIG_CONTENT={/* mine */}"
	environ, err := launch(commented)
	file, _ := os.ReadFile(env.Get(environ, "OPENCODE_CONFIG"))
	if err != nil || env.Get(environ, "OPENCODE_CONFIG_CONTENT") != "" || !strings.Contains(string(file), ours) {
		t.Errorf("got %q and a file of %s, %v", environ, file, err)
	}
	if _, err := launch(commented, "OPENCODE_CONFIG=mine.json"); !fault.Is(err, fault.Usage) {
		t.Errorf("with both variables taken: %v", err)
	}
}

func TestDirect(t *testing.T) {
	for args, want := range map[string]bool{
		"": false, "src": false, "--prompt run": false, "-c": false,
		"run hello": true, "--pure models": true, "-v": true,
	} {
		if got := New().Info().IsPassthrough(strings.Fields(args)); got != want {
			t.Errorf("%q: got %t", args, got)
		}
	}
}

func TestReadyOnlyAtAnEmptyPrompt(t *testing.T) {
	box := func(rows ...string) string {
		text := "  ┃\n"
		for _, row := range rows {
			text += "  ┃  " + row + "\n"
		}
		return text + "  ┃\n  ┃  Build · m1\n  ╹" + strings.Repeat("▀", 30) + "\n   ctrl+p commands"
	}
	for screen, want := range map[string]bool{
		box(""):                                            true,
		box(`Ask anything… "Fix tests"`):                   true,
		"  ┃  My prompt\n\n" + box(""):                     true,
		box(strings.Repeat(" ", 32) + "$0"):                true, // a sidebar
		box("half typed"):                                  false,
		box("", "half typed"):                              false,
		box("half typed", ""):                              false,
		box("") + "\n" + box("half typed"):                 false,
		"   Commands        esc\n" + box(""):               false,
		"  ┃\n  ┃  △ Permission required\n  ┃  Allow once": false,
		"": false,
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
