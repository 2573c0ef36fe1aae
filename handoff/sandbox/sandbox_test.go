package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The test binary stands in for stepseal, and for the programs that it confines.
func TestMain(m *testing.M) {
	args := slices.Concat(os.Args[1:], []string{""})
	switch args[0] {
	case CommandName:
		os.Exit(Main(os.Args[2:]))
	case "dial":
		os.Exit(exitStatusOf(dial(args[1], args[2])))
	case "serve-self":
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			err = dial("tcp", l.Addr().String())
		}
		os.Exit(exitStatusOf(err))
	case "host":
		argv := Sandbox{Self: os.Args[0]}.Command(Rules{}, "/bin/sh", "-c", args[1])
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Stdout = os.Stdout
		os.Exit(exitStatusOf(cmd.Run()))
	}
	m.Run()
}

func dial(network, address string) error {
	_, err := net.Dial(network, address)
	return err
}

func exitStatusOf(err error) int {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// forEachSandbox runs test with every sandbox that works on this machine, and with
// no sandbox. The tests require each sandbox to enforce exactly what it reports.
func forEachSandbox(t *testing.T, test func(*testing.T, Sandbox)) {
	self := must(os.Executable())
	for _, s := range append(candidates(self, os.Getenv("PATH")), Sandbox{Self: self}) {
		if !s.Confines() || s.works(t.Context()) {
			t.Run(fmt.Sprintf("%s,%s", s.Mechanism, s.Network), func(t *testing.T) { test(t, s) })
		}
	}
}

func runIn(s Sandbox, rules Rules, argv ...string) (string, error) {
	argv = s.Command(rules, argv...)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = "/"
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestWritesGoOnlyWhereTheyAreAllowed(t *testing.T) {
	forEachSandbox(t, func(t *testing.T, s Sandbox) {
		state := t.TempDir()
		project := t.TempDir()
		work := filepath.Join(state, "work")
		kept := []string{filepath.Join(state, "store"), filepath.Join(project, "main.go")}
		if err := os.Mkdir(work, 0o700); err != nil {
			t.Fatal(err)
		}
		for _, file := range kept {
			if err := os.WriteFile(file, []byte("kept"), 0o600); err != nil {
				t.Fatal(err)
			}
		}

		rules := Rules{Writable: []string{work, filepath.Join(work, "missing")}, Hidden: []string{state}}
		const script = `cd "$0" && mkdir a && cat "$1" >a/f && mv a/f f && ln f a/g && echo >/dev/null`
		if out, err := runIn(s, rules, "/bin/sh", "-c", script, work, kept[1]); err != nil {
			t.Fatalf("work in its own folder: %v\n%s", err, out)
		}
		for _, file := range kept {
			_, err := runIn(s, rules, "/bin/sh", "-c", `echo lost >"$0"`, file)
			intact := string(must(os.ReadFile(file))) == "kept"
			if intact != s.Confines() || (err != nil) != s.Confines() {
				t.Errorf("%s: intact is %v, and the write gave %v", file, intact, err)
			}
		}
	})
}

func TestAHiddenSocketIsOutOfReachWhereThatIsReported(t *testing.T) {
	forEachSandbox(t, func(t *testing.T, s Sandbox) {
		dir := must(os.MkdirTemp("", "s")) //nolint:usetesting // A socket's path must be short.
		defer os.RemoveAll(dir)
		l := must(net.Listen("unix", filepath.Join(dir, "sock")))
		defer l.Close()
		if out, err := runIn(s, Rules{Hidden: []string{dir}}, s.Self, "dial", "unix", l.Addr().String()); (err != nil) != s.BlocksSockets {
			t.Errorf("connecting gave %v\n%s", err, out)
		}
	})
}

func TestOnlyAnOfflineProgramLosesTheNetwork(t *testing.T) {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	defer l.Close()
	forEachSandbox(t, func(t *testing.T, s Sandbox) {
		if out, err := runIn(s, Rules{}, s.Self, "dial", "tcp", l.Addr().String()); err != nil {
			t.Errorf("online: %v\n%s", err, out)
		}
		if out, err := runIn(s, Rules{Offline: true}, s.Self, "dial", "tcp", l.Addr().String()); (err == nil) != (s.Network == Open) {
			t.Errorf("offline: %v\n%s", err, out)
		}
		if out, err := runIn(s, Rules{Offline: true}, s.Self, "serve-self"); (err == nil) != (s.Network == Open || s.Network == Private) {
			t.Errorf("a server of its own: %v\n%s", err, out)
		}
	})
}

func TestTheExitStatusIsThePrograms(t *testing.T) {
	forEachSandbox(t, func(t *testing.T, s Sandbox) {
		for script, want := range map[string]int{"exit 3": 3, "kill -KILL $$": 137} {
			_, err := runIn(s, Rules{}, "/bin/sh", "-c", script)
			if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != want {
				t.Errorf("%s: got %v, want status %d", script, err, want)
			}
		}
	})
}

// daemonScript returns a script that leaves a child behind. The child ignores signals
// and holds the output open, so the end of the output shows that the child is gone.
func daemonScript() string {
	setsid := ""
	if path, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
		setsid = path
	}
	return `trap '' TERM HUP; (` + setsid + ` sleep 600 &); echo started`
}

func waitForEOF(t *testing.T, output *os.File) {
	t.Helper()
	_ = output.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadAll(output); err != nil {
		t.Fatalf("a process survived: %v", err)
	}
}

func startAndWaitForOutput(t *testing.T, argv ...string) (*exec.Cmd, *os.File) {
	t.Helper()
	output, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = "/"
	cmd.Stdout = w
	if err := errors.Join(cmd.Start(), w.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		_ = output.Close()
	})
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "started\n" {
		t.Fatalf("it printed %q", line)
	}
	return cmd, output
}

func TestADaemonEndsWithItsProgram(t *testing.T) {
	forEachSandbox(t, func(t *testing.T, s Sandbox) {
		_, output := startAndWaitForOutput(t, s.Command(Rules{}, "/bin/sh", "-c", daemonScript())...)
		waitForEOF(t, output)
	})
}

func TestEverythingEndsWhenTheHostIsKilled(t *testing.T) {
	host, output := startAndWaitForOutput(t, must(os.Executable()), "host", daemonScript()+"; sleep 600")
	if err := host.Process.Signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	waitForEOF(t, output)
}

func TestRequiredRefusesWhereNothingWorks(t *testing.T) {
	broken := filepath.Join(t.TempDir(), "missing")
	if _, err := Choose(t.Context(), Required, broken, ""); err == nil || !strings.Contains(err.Error(), "nothing is confined") {
		t.Errorf("required: %v", err)
	}
	if s, err := Choose(t.Context(), Auto, broken, ""); err != nil || s.Confines() || len(s.Enforced()) > 0 {
		t.Errorf("auto: %+v, %v", s, err)
	}
}

func TestOverlapsFollowsLinks(t *testing.T) {
	dir := t.TempDir()
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	for other, want := range map[string]bool{"/": true, link: true, link + "/new/file": true, dir + "-beside": false} {
		if Overlaps(dir, other) != want {
			t.Errorf("Overlaps(%s, %s) is not %v", dir, other, want)
		}
	}
}
