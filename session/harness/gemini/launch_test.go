package gemini

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/proc/proctest"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/internal/jsonc"
)

// newSpec returns a spec whose working directory is also the user's home.
func newSpec(t *testing.T) harness.Spec {
	home := t.TempDir()
	return harness.Spec{
		Command: []string{"/bin/gemini"}, Env: []string{"HOME=" + home},
		Dir: home, RunDir: t.TempDir(), Self: "/my tools/stepseal",
	}
}

// launch plans a launch, and returns the path of its overlay.
func launch(t *testing.T, spec harness.Spec) string {
	t.Helper()
	l, err := New().Launch(spec)
	must(t, err)
	return env.Get(l.Env, homeVariable)
}

func finish(t *testing.T, spec harness.Spec) {
	t.Helper()
	must(t, adapter{}.Finish(harness.Spec{RunDir: spec.RunDir}))
	must(t, os.RemoveAll(spec.RunDir))
}

func TestTheUsersArgumentsWin(t *testing.T) {
	for args, want := range map[string]string{
		"":                              "--model=pro --resume=one",
		"-r 2":                          "-r 2 --model=pro --prompt-interactive=Go",
		"-m flash -r -i Hi":             "-m flash -r -i Hi",
		"Hi --session-id two":           "Hi --session-id two --model=pro",
		serversOption + " mine -r 2 Hi": serversOption + " mine -r 2 Hi " + serversOption + "=stepseal --model=pro",
	} {
		spec := newSpec(t)
		spec.Args = strings.Fields(args)
		spec.Model = "pro"
		spec.Prompt = "Go"
		spec.Resume = harness.NativeSession{ID: "one", Transcript: writeTranscript(t, spec.Dir, "Carry on").Transcript}
		l, err := New().Launch(spec)
		must(t, err)
		if got := strings.Join(l.Argv[1:], " "); got != want {
			t.Errorf("%q became %q, want %q", args, got, want)
		}
		if l.DefersPrompt != (args == "") {
			t.Errorf("%q defers the prompt: %v", args, l.DefersPrompt)
		}
	}
}

func TestAnotherDirectorysConversationIsNotResumed(t *testing.T) {
	spec := newSpec(t)
	spec.Resume = writeTranscript(t, t.TempDir(), "Carry on")
	if l, err := New().Launch(spec); err != nil || len(l.Argv) != 1 {
		t.Errorf("%q, %v", l.Argv, err)
	}
}

func TestDirect(t *testing.T) {
	for args, want := range map[string]bool{
		"": false, "-y Hello": false, "-i mcp": false, "-p Hello": true, "mcp list": true, "--acp": true,
	} {
		if isPassthrough(strings.Fields(args)) != want {
			t.Errorf("%q: want %t", args, want)
		}
	}
}

func TestThresholdUnlessTheUserHasOne(t *testing.T) {
	for _, c := range []struct {
		at             harness.Threshold
		settings, want string
	}{
		{harness.Threshold{Percent: 70}, "{}", "0.7"},
		{harness.Threshold{Percent: 70, Tokens: 262_144}, "{}", "0.25"},
		{harness.Threshold{Tokens: 100}, "{}", "0.05"},
		{harness.Threshold{}, "{}", ""},
		{harness.Threshold{Percent: 70}, `{"model": {"compressionThreshold": 0.9}}`, "0.9"},
	} {
		text, err := extendSettings(c.settings, harness.Spec{CompactAt: c.at})
		must(t, err)
		doc, err := jsonc.Parse(text)
		must(t, err)
		if got := doc.Raw(thresholdPath...); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestBrokenSettingsAreRefusedWithTheirLine(t *testing.T) {
	spec := newSpec(t)
	write(t, settingsFile(spec.Dir), "{\n\"ui\": }")
	if _, err := New().Launch(spec); !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), "settings.json: line 2") {
		t.Errorf("got %v", err)
	}
}

func TestASessionThatSavesNothingLeavesNoSettings(t *testing.T) {
	spec := newSpec(t)
	launch(t, spec)
	finish(t, spec)
	if !isMissing(settingsFile(spec.Dir)) {
		t.Errorf("it left:\n%s", read(t, settingsFile(spec.Dir)))
	}
}

func TestSettingsSavedInASessionJoinTheUsersOwn(t *testing.T) {
	spec := newSpec(t)
	spec.CompactAt.Percent = 50
	write(t, settingsFile(spec.Dir), `{/* Mine. */ "ui": {"theme": "old", "gone": 1}, "hooks": {"AfterTool": [1]}}`)
	copied := settingsFile(launch(t, spec))

	doc, err := jsonc.Parse(read(t, copied))
	must(t, err)
	must(t, doc.Set("new", "ui", "theme"))
	must(t, doc.Delete("ui", "gone"))
	must(t, doc.Set("pro", "model", "name"))
	must(t, doc.Put(jsonc.Entry{Path: []string{"hooks", "AfterTool"}, Value: 2, IsElement: true}))
	write(t, copied, doc.String())
	write(t, settingsFile(spec.Dir), strings.Replace(read(t, settingsFile(spec.Dir)), `"ui"`, `"meanwhile": true, "ui"`, 1))
	finish(t, spec)

	text := read(t, settingsFile(spec.Dir))
	want := `{/*Mine.*/"meanwhile":true,"ui":{"theme":"new"},"hooks":{"AfterTool":[1,2]},"model":{"name":"pro"}}`
	if strings.Join(strings.Fields(text), "") != want {
		t.Errorf("the settings are:\n%s", text)
	}
}

func TestSettingsThatCannotBeMergedAreSetAside(t *testing.T) {
	spec := newSpec(t)
	write(t, settingsFile(launch(t, spec)), `{"saved": true}`)
	write(t, settingsFile(spec.Dir), "{half")
	if err := (adapter{}).Finish(spec); err == nil || read(t, settingsFile(spec.Dir)) != "{half" {
		t.Errorf("got %v", err)
	}
	if got := read(t, settingsFile(spec.Dir)+".stepseal"); got != `{"saved": true}` {
		t.Errorf("set aside: %s", got)
	}
}

func TestFilesSavedInASessionReachTheUser(t *testing.T) {
	spec := newSpec(t)
	theirs := func(name string) string { return filepath.Join(spec.Dir, configFolder, name) }
	write(t, filepath.Join(spec.Dir, ".env"), "mine")
	for _, name := range []string{"oauth_creds.json", "mcp-oauth-tokens.json", "projects.json"} {
		write(t, theirs(name), "old")
	}
	home := launch(t, spec)
	ours := func(name string) string { return filepath.Join(home, configFolder, name) }
	if read(t, filepath.Join(home, ".env")) != "mine" {
		t.Error("the user's home is not in the overlay")
	}

	must(t, os.Remove(ours("oauth_creds.json"))) // a sign-out
	must(t, os.Remove(ours("projects.json")))    // a rename over the link
	for _, name := range []string{"projects.json", "gemini-credentials.json", "policies/auto-saved.toml", "projects.json.lock/x"} {
		write(t, ours(name), "new")
	}
	finish(t, spec)

	for name, want := range map[string]string{
		"projects.json": "new", "gemini-credentials.json": "new", "policies/auto-saved.toml": "new", "mcp-oauth-tokens.json": "old",
	} {
		if got := read(t, theirs(name)); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if !isMissing(theirs("oauth_creds.json")) || !isMissing(theirs("projects.json.lock")) {
		t.Error("the user is still signed in, or was left a lock")
	}
}

func TestADamagedCopyDoesNotEraseTheUsersSettings(t *testing.T) {
	for name, damage := range map[string]func(t *testing.T, path string){
		"emptied":    func(t *testing.T, path string) { must(t, os.Truncate(path, 0)) },
		"unreadable": func(t *testing.T, path string) { must(t, os.Chmod(path, 0)) },
	} {
		t.Run(name, func(t *testing.T) {
			proctest.Unprivileged(t, func() {
				const settings = `{"ui": {"theme": "mine"}}`
				spec := newSpec(t)
				write(t, settingsFile(spec.Dir), settings)
				damage(t, settingsFile(launch(t, spec)))
				err := adapter{}.Finish(spec)
				if got := read(t, settingsFile(spec.Dir)); got != settings {
					t.Errorf("the settings became %s (%v)", got, err)
				}
			})
		})
	}
}

func TestAFailedLaunchLeavesNoRecordToFinish(t *testing.T) {
	spec := newSpec(t)
	must(t, os.MkdirAll(settingsFile(overlayHome(spec.RunDir)), 0o700)) // The copy of the settings cannot be written.
	if _, err := New().Launch(spec); err == nil || !isMissing(overlayRecordFile(spec.RunDir)) {
		t.Errorf("the overlay was recorded without its settings (%v)", err)
	}
}

func TestAFailedMoveDoesNotChangeTheUsersMode(t *testing.T) {
	spec := newSpec(t)
	home := launch(t, spec)
	inTheWay := filepath.Join(spec.Dir, configFolder, "notes")
	must(t, os.Mkdir(inTheWay, 0o700))
	write(t, filepath.Join(home, configFolder, "notes"), "new")
	if (adapter{}).Finish(spec) == nil {
		t.Error("a file replaced a folder")
	}
	info, err := os.Stat(inTheWay)
	must(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the user's folder has mode %v", info.Mode())
	}
}
