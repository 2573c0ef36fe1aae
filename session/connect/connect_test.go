package connect

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepseal/stepseal/handoff/fault"
)

const (
	claudeSettings = ".claude/settings.json"
	codexConfig    = ".codex/config.toml"
	geminiSettings = ".gemini/settings.json"
	zedSettings    = ".config/zed/settings.json"
	piExtension    = ".pi/agent/extensions/stepseal.js"
)

// user is a temporary home folder, with the setup for one harness in it.
type user struct {
	Setup
	t           *testing.T
	home, state string
}

func newUser(t *testing.T, harness string) *user {
	u := &user{t: t, home: t.TempDir(), state: t.TempDir()}
	u.Setup = Setup{Harness: harness, Self: "/Pat's tools/stepseal", Env: []string{"HOME=" + u.home, "XDG_STATE_HOME=" + u.state}}
	return u
}

func (u *user) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

func (u *user) write(name, text string) {
	u.must(os.MkdirAll(filepath.Dir(u.path(name)), 0o755))
	u.must(os.WriteFile(u.path(name), []byte(text), 0o644))
}

// files returns the text of every file in the home, by name. A folder's text is empty.
func (u *user) files() map[string]string {
	files := map[string]string{}
	u.must(fs.WalkDir(os.DirFS(u.home), ".", func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(u.path(name))
		files[name] = string(data)
		return err
	}))
	return files
}

func (u *user) edit(name, old, replacement string) {
	u.t.Helper()
	text := u.files()[name]
	if !strings.Contains(text, old) {
		u.t.Fatalf("no %q in:\n%s", old, text)
	}
	u.write(name, strings.Replace(text, old, replacement, 1))
}

// apply applies a plan, and returns how many files it changed.
func (u *user) apply(plan Plan, err error) int {
	u.t.Helper()
	u.must(err)
	u.must(plan.Apply())
	return len(plan.Changes)
}

func (u *user) expectFile(name, text string) {
	u.t.Helper()
	if diff := cmp.Diff(text, u.files()[name]); diff != "" {
		u.t.Errorf("%s:\n%s", name, diff)
	}
}

// roundTrip connects, connects again, moves the binary and disconnects twice.
func (u *user) roundTrip() {
	u.t.Helper()
	before := u.files()
	if u.apply(u.Connect()) == 0 || u.apply(u.Connect()) != 0 {
		u.t.Error("want changes the first time, and none the second")
	}
	u.Self = "/moved/stepseal"
	if u.apply(u.Connect()) == 0 {
		u.t.Error("the new path was not written")
	}
	for name, text := range u.files() {
		if strings.Contains(text, "s tools") {
			u.t.Errorf("%s still has the old path:\n%s", name, text)
		}
	}
	if u.apply(u.Disconnect()) == 0 || u.apply(u.Disconnect()) != 0 {
		u.t.Error("want changes the first time, and none the second")
	}
	if diff := cmp.Diff(before, u.files()); diff != "" {
		u.t.Error(diff)
	}
}

func TestAnEmptyHomeIsEmptyAgain(t *testing.T) {
	for _, harness := range Harnesses {
		t.Run(harness, func(t *testing.T) { newUser(t, harness).roundTrip() })
	}
}

func TestAnUntouchedFileComesBackByteForByte(t *testing.T) {
	jsons := []string{
		"", "{}", "{\n}\n", "// Only a comment", "{ /* Empty. */ }", `{"a":1,"hooks":{ }}`, "\uFEFF{\r\n\t\"a\": 1, // Why.\r\n}\r\n",
		`{"permissions": {"allow": ["mcp__stepseal"]}, "hooks": {"SessionStart": [ ]}}`,
		"{\n    \"hooks\": {\n        \"SessionStart\": [\n            {\"hooks\": [{\"command\": \"stepseal hook\"}]} // Mine.\n        ]\n    }\n}",
	}
	tomls := []string{
		"", "\n", "model = 'm'", "# Mine.\n\n\n", "\uFEFFmodel = 'm'\r\n[tui]\r\na = 1 # Why.\r\n# End.",
		"text = '''\n[mcp_servers.stepseal] # stepseal connect\n'''\n[[hooks.Stop]]\nhooks = []\n[mcp_servers.mine]\ncommand = 'x'\n",
	}
	for _, c := range []struct {
		harness, name string
		texts         []string
	}{
		{"claude-code", claudeSettings, jsons},
		{"gemini", geminiSettings, jsons},
		{"zed", zedSettings, jsons},
		{"codex", codexConfig, tomls},
	} {
		for _, text := range c.texts {
			t.Run(c.harness, func(t *testing.T) {
				u := newUser(t, c.harness)
				u.write(c.name, text)
				u.roundTrip()
			})
		}
	}
}

func TestLinksAndModesStay(t *testing.T) {
	u := newUser(t, "zed")
	u.write("dotfiles/zed.json", "{}")
	u.must(os.Chmod(u.path("dotfiles/zed.json"), 0o640))
	u.must(os.MkdirAll(u.path(".config/zed"), 0o755))
	u.must(os.Symlink("../../dotfiles/zed.json", u.path(zedSettings)))
	u.apply(u.Connect())
	info, err := os.Stat(u.path("dotfiles/zed.json"))
	u.must(err)
	if _, err := os.Readlink(u.path(zedSettings)); err != nil || info.Mode() != 0o640 || info.Size() == 2 {
		t.Errorf("link: %v; its target has mode %v and %d bytes", err, info.Mode(), info.Size())
	}
}

func TestLaterEditsToJSONStay(t *testing.T) {
	u := newUser(t, "gemini")
	u.apply(u.Connect())
	u.edit(geminiSettings, `"mcpServers": {`, `"theme": "dark", "mcpServers": { // Servers.`)
	u.edit(geminiSettings, `"hooks": [`, `"hooks": [{"command": "mine"},`)
	u.edit(geminiSettings, `"timeout": 60000`, `"timeout": 5`)
	u.apply(u.Disconnect())
	want := `{"theme":"dark","mcpServers":{//Servers.},"hooks":{"SessionStart":[{"hooks":[{"command":"mine"}]}]}}`
	if text := u.files()[geminiSettings]; strings.Join(strings.Fields(text), "") != want {
		t.Errorf("the settings are:\n%s", text)
	}
}

func TestLaterEditsToTOMLStay(t *testing.T) {
	u := newUser(t, "codex")
	u.write(codexConfig, "model = 'm'\n")
	u.apply(u.Connect())
	theirs := func(group string) string {
		return "# Mine.\n[[hooks.Stop]]\nhooks = []\n[hooks.state.'" + u.path(codexConfig) + ":stop:" + group + ":0']\ntrusted_hash = 'x'\n"
	}
	u.edit(codexConfig, "\n[mcp_servers.stepseal]"+headerTag, theirs("1")+"\n[mcp_servers.stepseal]")
	if u.apply(u.Connect()) != 0 {
		t.Error("a complete connection was written again")
	}
	u.apply(u.Disconnect())
	u.expectFile(codexConfig, "model = 'm'\n"+theirs("0"))
}

func TestOurPartIsFoundWithoutItsReceipt(t *testing.T) {
	for _, harness := range Harnesses {
		u := newUser(t, harness)
		u.apply(u.Connect())
		u.must(os.RemoveAll(u.state))
		u.apply(u.Disconnect())
		for name, text := range u.files() {
			if strings.Contains(text, "--harness") {
				t.Errorf("%s is left with:\n%s", name, text)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		harness, name, text string
		code                fault.Code
		want                string
	}{
		{"claude-code", ".claude.json", "{\n\n\"a\" 1}", fault.Usage, ".claude.json: line 3"},
		{"gemini", geminiSettings, "{\n\"hooks\": []}", fault.Usage, "line 2: hooks is not an object"},
		{"codex", codexConfig, "a = 1\nb = ", fault.Usage, "config.toml: line 2"},
		{"codex", codexConfig, "a = 1\na = 2", fault.Usage, "config.toml: line 2"},
		{"codex", codexConfig, "hooks.Stop = []", fault.Conflict, "[[hooks.Stop]] cannot be added"},
		{"codex", codexConfig, "[mcp_servers.stepseal]\ncommand = 'mine'", fault.Conflict, "mcp_servers.stepseal is there already"},
		{"zed", zedSettings, `{"context_servers": {"stepseal": {}}}`, fault.Conflict, "context_servers.stepseal is there already"},
		{"pi", piExtension, "// Mine.", fault.Conflict, "left alone"},
		{"shell", "x", "", fault.NotFound, "not a harness"},
	} {
		u := newUser(t, c.harness)
		u.write(c.name, c.text)
		if _, err := u.Connect(); !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: %v, want %s", c.text, err, c.want)
		}
	}
}

func TestAReadOnlyFileIsRefused(t *testing.T) {
	u := newUser(t, "zed")
	u.write(zedSettings, "{}")
	u.must(os.Chmod(u.path(zedSettings), 0o444))
	if _, err := u.Connect(); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("got %v", err)
	}
}

func TestAnEditedPluginIsNotDeleted(t *testing.T) {
	u := newUser(t, "pi")
	u.apply(u.Connect())
	u.edit(piExtension, "\n", " // Mine.\n")
	if _, err := u.Disconnect(); !fault.Is(err, fault.Conflict) {
		t.Errorf("got %v", err)
	}
}
