package scripts

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stepseal/stepseal/cmd/internal/rig"
)

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", Setup: setUp, RequireUniqueNames: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"stepseal": notNegatable(func(ts *testscript.TestScript, args []string) { exits(ts, append([]string{"0"}, args...)) }),
			"exits":    notNegatable(exits),
			"git":      git,
			"as":       notNegatable(as),
			"write":    notNegatable(write),
			"json":     notNegatable(wantJSON),
			"keep":     notNegatable(keepVariable),
			"hook":     notNegatable(hook),
			"await":    notNegatable(awaitText),
		},
	})
}

func setUp(env *testscript.Env) error {
	t, ok := env.T().(testing.TB)
	if !ok {
		return errors.New("the script has no test to clean up after it")
	}
	env.Values[testKey{}] = t
	w := rig.New(t)
	if err := os.CopyFS(w.Dir, os.DirFS(env.WorkDir)); err != nil {
		return err
	}
	if w.Git("status", "--porcelain") != "" {
		w.Commit("Begin")
	}
	outside := filepath.Join(w.Home, "work")
	env.Cd = w.Dir
	env.Vars = append([]string{"WORK=" + outside, "REPO=" + w.Dir, "USER=pat"}, w.Env...)
	return os.Mkdir(outside, 0o700)
}

// awaitText waits until a file holds a text, for what the host finishes in the background: await TEXT FILE.
func awaitText(ts *testscript.TestScript, args []string) {
	t, ok := ts.Value(testKey{}).(testing.TB)
	if !ok || len(args) != 2 {
		ts.Fatalf("usage: await TEXT FILE")
	}
	rig.Eventually(t, args[1]+" to hold "+args[0], func() bool {
		return strings.Contains(ts.ReadFile(args[1]), args[0])
	})
}

// testKey finds a script's test among its values.
type testKey struct{}

// notNegatable wraps a script command that needs arguments and cannot be negated with !.
func notNegatable(command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) == 0 {
			ts.Fatalf("this command takes arguments, and no !")
		}
		command(ts, args)
	}
}

func exits(ts *testscript.TestScript, args []string) {
	got := 0
	err := ts.Exec("stepseal", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}

func git(ts *testscript.TestScript, negated bool, args []string) {
	if err := ts.Exec("git", args...); (err != nil) != negated {
		ts.Fatalf("git ended with %v", err)
	}
}

func as(ts *testscript.TestScript, args []string) {
	marker, ok := map[string]string{"agent": "bot", "person": ""}[args[0]]
	if !ok {
		ts.Fatalf("usage: as agent|person")
	}
	ts.Setenv("STEPSEAL_AGENT", marker)
}

func write(ts *testscript.TestScript, args []string) {
	path := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	ts.Check(os.WriteFile(path, []byte(strings.Join(args[1:], "\n")+"\n"), 0o644))
}

// hook runs `stepseal hook` with an event. The fields command and file_path become a tool's input.
func hook(ts *testscript.TestScript, args []string) {
	payload := map[string]any{"hook_event_name": args[0], "session_id": "one", "cwd": ts.MkAbs(".")}
	for _, arg := range args[1:] {
		field, text, _ := strings.Cut(arg, "=")
		if tool, ok := map[string]string{"command": "Bash", "file_path": "Write"}[field]; ok {
			payload["tool_name"] = tool
			payload["tool_input"] = map[string]string{field: text}
		} else {
			payload[field] = text
		}
	}
	data, err := json.Marshal(payload)
	ts.Check(err)
	file := filepath.Join(ts.Getenv("TMPDIR"), "payload.json")
	ts.Check(os.WriteFile(file, data, 0o600))
	ts.Check(ts.Exec("sh", "-c", `CLAUDECODE=1 stepseal hook <"$0"`, file))
	if complaint := ts.ReadFile("stderr"); complaint != "" {
		ts.Fatalf("the hook failed: %s", complaint)
	}
}
