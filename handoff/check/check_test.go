package check

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain lets the test binary act as a launcher, which exits and leaves behind
// a daemon that holds its output open.
func TestMain(m *testing.M) {
	if os.Getenv("ACT_AS_LAUNCHER") == "" {
		m.Run()
		return
	}
	daemon := exec.Command("sleep", "600")
	daemon.Stdout = os.Stdout
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := daemon.Start(); err != nil {
		panic(err)
	}
	fmt.Println(daemon.Process.Pid)
}

func TestRun(t *testing.T) {
	tests := []struct {
		name, command, output, problem string
		exit                           int
	}{
		{name: "pass", command: "echo a; echo b >&2; echo c", output: "a\nb\nc\n"},
		{name: "failure that prints success", command: "echo all passed; exit 1", output: "all passed\n", exit: 1},
		{name: "crash", command: "kill -9 $$", exit: 137},
		{name: "no input", command: "cat; read line", exit: 1},
		{name: "missing", command: "no-such-command 2>/dev/null", exit: 127, problem: "command not found"},
		{name: "not executable", command: "touch x; ./x 2>/dev/null", exit: 126, problem: "command not executable"},
		{name: "leading dash", command: "-n 2>/dev/null", exit: 127, problem: "command not found"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var live strings.Builder
			got := Run(t.Context(), Spec{Command: tt.command, Dir: t.TempDir(), Output: func(p []byte) { live.Write(p) }})
			want := Result{Exit: tt.exit, Duration: got.Duration, Output: tt.output, Problem: tt.problem}
			if !reflect.DeepEqual(got, want) || live.String() != tt.output {
				t.Errorf("got %+v and live output %q, want %+v", got, &live, want)
			}
		})
	}
}

func TestEnvironment(t *testing.T) {
	t.Setenv("INHERITED", "host")
	t.Setenv("GIT_INDEX_FILE", "index")
	for want, env := range map[string][]string{
		"host":   nil,
		"":       {"GIT_DIR=x"},
		"client": {"GIVEN=client", "GIT_INDEX_FILE=x", "GIT_AUTHOR_NAME=x"},
	} {
		got := Run(t.Context(), Spec{Command: `printf %s "$INHERITED$GIVEN$GIT_DIR$GIT_INDEX_FILE$GIT_AUTHOR_NAME"`, Env: env})
		if got.Output != want {
			t.Errorf("with %q the check saw %q, want %q", env, got.Output, want)
		}
	}
}

func TestInconclusive(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, got := range map[string]Result{
		"timed out after 50ms": Run(t.Context(), Spec{Command: "sleep 600", Timeout: 50 * time.Millisecond}),
		"cancelled":            Run(cancelled, Spec{Command: "true"}),
		"could not start":      Run(t.Context(), Spec{Command: "true", Dir: filepath.Join(t.TempDir(), "missing")}),
	} {
		if got.Exit != -1 || !strings.HasPrefix(got.Problem, want) {
			t.Errorf("got %+v, want the problem %q", got, want)
		}
	}
}

func TestCancelledCheckCannotPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got := Run(ctx, Spec{Command: "trap 'exit 0' HUP TERM; echo ready; while :; do sleep 1; done", Output: func([]byte) { cancel() }})
	if got.Exit != -1 || got.Problem != "cancelled" {
		t.Errorf("got %+v", got)
	}
}

func TestBackgroundProcessesAreEnded(t *testing.T) {
	// Every process of the check holds the FIFO open, so a read reaches the end of
	// the file only when all of them have exited.
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o600); err != nil {
		t.Fatal(err)
	}
	fifo, err := syscall.Open(filepath.Join(dir, "fifo"), syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(fifo)

	got := Run(t.Context(), Spec{Command: `exec 3>fifo; trap "" HUP TERM; (sleep 600 &); echo done`, Dir: dir})
	if got.Exit != 0 || got.Output != "done\n" {
		t.Errorf("got %+v", got)
	}
	if n, err := syscall.Read(fifo, make([]byte, 1)); n != 0 {
		t.Errorf("a process of the check survives: %v", err)
	}
}

func TestDaemonHoldingTheOutputDoesNotHangTheCheck(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	got := Run(t.Context(), Spec{Command: `ACT_AS_LAUNCHER=1 "$SELF" 2>/dev/null`, Env: append(os.Environ(), "SELF="+self)})
	daemon, err := strconv.Atoi(strings.TrimSpace(got.Output))
	if err != nil || got.Exit != 0 {
		t.Fatalf("got %+v", got)
	}
	if err := syscall.Kill(daemon, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon was not there to hold the output: %v", err)
	}
}

func TestLongOutputKeepsWholeLinesFromBothEnds(t *testing.T) {
	const line, count = "a line of output\n", 600_000
	got := Run(t.Context(), Spec{Command: fmt.Sprintf("echo first; yes '%s' | head -n %d; echo last", strings.TrimSpace(line), count)})
	kept := strings.Count(got.Output, line)
	want := fmt.Sprintf("first\n[%d bytes cut]\nlast\n", (count-kept)*len(line))
	rest := strings.ReplaceAll(got.Output, line, "")
	if rest != want || len(got.Output) > headSize+tailSize+len(want) {
		t.Errorf("kept %d bytes with the other lines %.200q, want %q", len(got.Output), rest, want)
	}
}

func TestOutputAtTheLimitIsNotCut(t *testing.T) {
	var r recorder
	text := strings.Repeat("x", headSize+tailSize-1) + "y"
	fmt.Fprint(&r, text)
	if r.String() != text {
		t.Error("output that fits was changed")
	}
	fmt.Fprint(&r, "z")
	if !strings.Contains(r.String(), "\n[1 bytes cut]\n") || !strings.HasSuffix(r.String(), "xyz") {
		t.Error("one byte over the limit was not cut from the middle")
	}
}

func TestSuggest(t *testing.T) {
	type files = map[string]string
	const tested = `{"scripts": {"test": "vitest"}}`
	for _, tt := range []struct {
		files files
		want  string
	}{
		{files{}, ""},
		{files{"go.mod": "", "package.json": tested}, "go test ./..."},
		{files{"package.json": tested}, "npm test"},
		{files{"package.json": tested, "pnpm-lock.yaml": ""}, "pnpm test"},
		{files{"package.json": tested, "yarn.lock": ""}, "yarn test"},
		{files{"package.json": tested, "bun.lock": ""}, "bun run test"},
		{files{"package.json": `{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}`}, "yarn test"},
		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, ""},
		{files{"package.json": "{", "Cargo.toml": ""}, "cargo test"},
		{files{"pyproject.toml": ""}, "pytest"},
		{files{"pyproject.toml": "", "uv.lock": ""}, "uv run pytest"},
		{files{"pyproject.toml": "", "poetry.lock": ""}, "poetry run pytest"},
		{files{"pyproject.toml": "", ".venv/bin/pytest": ""}, ".venv/bin/pytest"},
		{files{"requirements.txt": "", "tests/test_cart.py": ""}, "pytest"},
		{files{"tests/test_cart.py": "", "Makefile": "test:\n"}, "make test"},
		{files{"manage.py": "", "venv/bin/python3": ""}, "venv/bin/python3 manage.py test"},
		{files{"Cargo.toml": "[package]\n[workspace]\n"}, "cargo test --workspace"},
		{files{"package.json": `{"scripts": {"test": "jest --watchAll"}}`}, ""},
		{files{"package.json": `{"scripts": {"test": "jest --watchAll=false"}}`}, "npm test"},
		{files{"package.json": `{"scripts": {"test": "react-scripts test"}}`}, "CI=true npm test"},
		{files{"Makefile": "check: all\n"}, "make check"},
		{files{"Makefile": "all:\ncheck test: all\n\t./t\n"}, "make test"},
		{files{"Makefile": ".PHONY: test\ntest := 1\nunit-test:\n\techo test:\n"}, ""},
	} {
		root := t.TempDir()
		for name, content := range tt.files {
			if err := os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o777); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if got := Suggest(root); got != tt.want {
			t.Errorf("Suggest(%q) = %q, want %q", tt.files, got, tt.want)
		}
	}
}

func TestACheckWithAForgottenPartIsNotRun(t *testing.T) {
	t.Parallel()
	result := Run(t.Context(), Spec{Command: "echo go | grep [forgotten]", Dir: t.TempDir()})
	if result.Problem == "" || result.Output != "" {
		t.Errorf("got %+v", result)
	}
}
