package catalog

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/config"
	"github.com/stepseal/stepseal/session/harness"
)

func writeFile(t *testing.T, path, content string, mode os.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
}

func TestTheConfigurationAdjustsAndAddsHarnesses(t *testing.T) {
	c := New(nil, config.Config{Harness: map[string]config.Harness{
		"claude": {Models: []string{"mine"}, ContextWindow: 5},
		"extra":  {Command: []string{"extra", "--fast"}},
	}})
	var names []string
	for _, h := range c {
		names = append(names, h.Info().Name)
	}
	if got := names[len(names)-2:]; len(c) != len(builtInAgents(nil))+2 || !slices.Equal(got, []string{"extra", "shell"}) {
		t.Errorf("the catalog is %q", names)
	}

	claude, err := c.Find("Claude")
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(claude.Models, []string{"mine"}) || claude.Window != 5 || !slices.Equal(claude.Command, claude.Info().Command) {
		t.Errorf("the adjusted harness is %+v", claude)
	}
}

func TestATargetIsAHarnessOrAnEditorThatCannotBeHosted(t *testing.T) {
	c := New(nil, config.Config{})
	for name, want := range map[string]string{"claude": "claude-code", "Zed": "zed"} {
		if got, err := c.Target(name); got != want {
			t.Errorf("%s is %q (%v), want %q", name, got, err, want)
		}
	}
	if _, err := c.Target("nothing"); !fault.Is(err, fault.NotFound) {
		t.Errorf("an unknown target gave %v", err)
	}
}

func TestResolveSkipsRelativeFoldersAndFilesThatCannotRun(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir+"/agent", "", 0o700)
	writeFile(t, dir+"/data/agent", "", 0o600)
	writeFile(t, dir+"/bin/agent", "", 0o700)
	environ := []string{"PATH=.:" + dir + "/data:" + dir + "/bin"}
	t.Chdir(dir)

	for program, want := range map[string]string{
		"agent":        dir + "/bin/agent",
		"./agent":      dir + "/agent",
		dir + "/agent": dir + "/agent",
	} {
		got, err := Custom([]string{program, "--flag"}).Resolve(environ, dir)
		if !slices.Equal(got, []string{want, "--flag"}) {
			t.Errorf("%s resolved to %q (%v), want %s", program, got, err, want)
		}
	}
	if got, err := Custom([]string{"agent"}).Resolve([]string{"PATH=."}, dir); !fault.Is(err, fault.Failed) {
		t.Errorf("the current folder supplied %q (%v)", got, err)
	}
}

func TestDetectAgentReadsMarkerVariables(t *testing.T) {
	for entry, want := range map[string]string{"CLAUDECODE=1": "claude-code", "CLAUDECODE=": "", "EDITOR=vi": ""} {
		if got := DetectAgent([]string{entry}); got != want {
			t.Errorf("%s gave %q, want %q", entry, got, want)
		}
	}
}

func TestUnreadInstructionsLeaveOutCopiesAndImports(t *testing.T) {
	info := harness.Info{Instructions: []string{"CLAUDE.md", "AGENTS.md"}}
	for loaded, want := range map[string][]string{
		"":                {"GEMINI.md"}, // The harness falls back to AGENTS.md.
		"Other rules.":    {"AGENTS.md", "GEMINI.md"},
		"Be brief.\n":     {"GEMINI.md"},
		"See @GEMINI.md.": {"AGENTS.md"},
	} {
		root := t.TempDir()
		writeFile(t, root+"/CLAUDE.md", loaded, 0o600)
		writeFile(t, root+"/AGENTS.md", "Be brief.", 0o600)
		writeFile(t, root+"/GEMINI.md", "Be kind.", 0o600)
		if got := UnreadInstructions(root, info); !slices.Equal(got, want) {
			t.Errorf("with %q loaded: got %q, want %q", loaded, got, want)
		}
	}
}

func TestCleanRunDirsRemovesWhatSessionsLeft(t *testing.T) {
	runDirs := filepath.Join(t.TempDir(), "run")
	writeFile(t, runDirs+"/p1/settings.json", "{}", 0o600)
	for range 2 { // The second time, there is nothing to remove.
		if err := CleanRunDirs(runDirs); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(runDirs); err == nil {
		t.Error("the folder is still there")
	}
}
