package rig

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stepseal/stepseal/handoff/copies"
)

// World is the isolated machine of one test: a repository, a home folder and an environment.
type World struct {
	Dir  string // a git repository with no commits, where commands run
	Home string
	Bin  string // the whole PATH: stepseal, sh, git and a few basic programs
	// Env is the whole environment. A test may add to it; later entries win.
	Env []string

	t testing.TB
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Exit           int
}

// gitConfig is the user's. It also keeps git from starting a process for housekeeping after each commit.
const gitConfig = `[user]
	name = Pat
	email = pat@example.com
[maintenance]
	auto = false
[receive]
	autoGC = false
`

// New creates a world. When the test ends, its host is stopped and its files are removed.
func New(t testing.TB) *World {
	t.Helper()
	return NewIn(t, os.TempDir())
}

// NewIn is like New, with the world's files in a new folder under parent.
func NewIn(t testing.TB, parent string) *World {
	t.Helper()
	root := shortTempDir(t, parent)
	mkdir := func(name string) string {
		path := filepath.Join(root, name)
		check(t, os.MkdirAll(path, 0o700))
		return path
	}
	w := &World{Dir: mkdir("repo"), Home: mkdir("home"), Bin: mkdir("bin"), t: t}
	w.Env = []string{
		"PATH=" + w.Bin, "SHELL=" + filepath.Join(w.Bin, "sh"), "HOME=" + w.Home, "TMPDIR=" + mkdir("tmp"),
		"XDG_CONFIG_HOME=" + mkdir("home/.config"), "XDG_STATE_HOME=" + mkdir("home/.local/state"),
		"XDG_CACHE_HOME=" + mkdir("home/.cache"), "XDG_RUNTIME_DIR=" + mkdir("run"),
		"TERM=xterm-256color", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
	}
	w.Env = append(w.Env, MountsSetting())
	w.detectRaces(root)

	binary, err := Binary()
	check(t, err)
	check(t, LinkTools(w.Bin))
	w.Link("stepseal", binary)
	w.Write(filepath.Join(w.Home, ".gitconfig"), gitConfig)
	w.Git("init", "--quiet", "--template=", "--initial-branch=main")
	mkdir("repo/.git/hooks")
	w.Write(".git/info/exclude", "# Patterns that only this clone ignores.\n")
	t.Cleanup(func() {
		if r := w.Run("host", "stop", "--force"); r.Exit != 0 {
			t.Errorf("stop the host: exit %d\n%s", r.Exit, r.Stderr)
		}
	})
	return w
}

// shortTempDir returns a temporary folder whose path is short enough for a socket, which allows about 100
// bytes. The path has no symbolic links, so git and the harnesses print it as the test does.
func shortTempDir(t testing.TB, parent string) string {
	t.Helper()
	dir, err := os.MkdirTemp(parent, "rig") //nolint:usetesting // t.TempDir puts the test's long name in the path.
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	resolved, err := filepath.EvalSymlinks(dir)
	check(t, err)
	return resolved
}

// Link puts a program on the world's PATH.
func (w *World) Link(name, program string) {
	w.t.Helper()
	check(w.t, os.Symlink(program, filepath.Join(w.Bin, name)))
}

// Run runs stepseal, with no terminal and no input.
func (w *World) Run(args ...string) Result {
	w.t.Helper()
	return w.start("stepseal", args)()
}

// Start runs stepseal in the background, and returns a function that waits for it to end.
func (w *World) Start(args ...string) func() Result {
	w.t.Helper()
	return w.start("stepseal", args)
}

// StartWithInput is like Start, with a text on standard input.
func (w *World) StartWithInput(input string, args ...string) func() Result {
	w.t.Helper()
	cmd := w.command("stepseal", args)
	cmd.Stdin = strings.NewReader(input)
	return w.startCommand(cmd)
}

// Configure adds to the user's configuration of stepseal.
func (w *World) Configure(toml string) {
	w.t.Helper()
	path := filepath.Join(w.Home, ".config/stepseal/config.toml")
	w.Write(path, w.Read(path)+toml+"\n")
}

// Must runs stepseal, which must succeed, and returns its output.
func (w *World) Must(args ...string) string {
	w.t.Helper()
	return w.must("stepseal", args)
}

// JSON runs stepseal with --json, which must succeed, and decodes its output.
func JSON[T any](w *World, args ...string) (value T) {
	w.t.Helper()
	out := w.Must(append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &value); err != nil {
		w.t.Fatalf("stepseal %q: %v\n%s", args, err, out)
	}
	return value
}

// HasTask reports whether the repository has a task yet. Until it has, `task show` fails.
func (w *World) HasTask() bool {
	w.t.Helper()
	return len(JSON[[]json.RawMessage](w, "task", "list")) > 0
}

// Git runs git, which must succeed, and returns its output without the last newline.
func (w *World) Git(args ...string) string {
	w.t.Helper()
	return strings.TrimSuffix(w.must("git", args), "\n")
}

// Sh runs a shell script in the repository. The script must succeed.
func (w *World) Sh(script string) string {
	w.t.Helper()
	return w.must("sh", []string{"-ec", script})
}

// Commit commits everything in the working tree.
func (w *World) Commit(message string) {
	w.t.Helper()
	w.Git("add", "--all")
	w.Git("commit", "--quiet", "--message", message)
}

// Path resolves a name against the repository, unless it is absolute.
func (w *World) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.Dir, name)
}

// Write writes a file, and the directories above it.
func (w *World) Write(name, content string) {
	w.t.Helper()
	check(w.t, os.MkdirAll(filepath.Dir(w.Path(name)), 0o755))
	check(w.t, os.WriteFile(w.Path(name), []byte(content), 0o644))
}

// Read returns a file's content, or "" if there is no such file.
func (w *World) Read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(w.Path(name))
	if !errors.Is(err, fs.ErrNotExist) {
		check(w.t, err)
	}
	return string(data)
}

// Exists reports whether there is such a file.
func (w *World) Exists(name string) bool {
	_, err := os.Lstat(w.Path(name))
	return err == nil
}

func (w *World) command(program string, args []string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(w.Bin, program), args...)
	cmd.Dir = w.Dir
	cmd.Env = w.Env
	cmd.WaitDelay = maxWait
	return cmd
}

func (w *World) start(program string, args []string) func() Result {
	w.t.Helper()
	return w.startCommand(w.command(program, args))
}

func (w *World) startCommand(cmd *exec.Cmd) func() Result {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	check(w.t, cmd.Start())
	killer := time.AfterFunc(maxWait, func() { _ = cmd.Process.Kill() })
	return func() Result {
		w.t.Helper()
		defer killer.Stop()
		// A positive exit code is a result. Anything else that Wait reports, such as a signal, fails the test.
		if err := cmd.Wait(); err != nil && cmd.ProcessState.ExitCode() <= 0 {
			w.t.Fatalf("%q: %v\n%s", cmd.Args, err, &stderr)
		}
		return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	}
}

func (w *World) must(program string, args []string) string {
	w.t.Helper()
	r := w.start(program, args)()
	if r.Exit != 0 {
		w.t.Fatalf("%s %q: exit %d\n%s%s", program, args, r.Exit, r.Stdout, r.Stderr)
	}
	return r.Stdout
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// MountsSetting passes on the variable with which the tests can be run as on a system without mounts.
func MountsSetting() string { return copies.EnvMounts + "=" + os.Getenv(copies.EnvMounts) }
