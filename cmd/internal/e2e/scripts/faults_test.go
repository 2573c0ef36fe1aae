package scripts

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

func hostOf(w *rig.World) api.Host { return rig.JSON[api.Host](w, "host", "status") }

func notesOf(w *rig.World) (texts []string) {
	for _, n := range rig.JSON[view.Task](w, "task", "show").Notes {
		texts = append(texts, n.Text)
	}
	return texts
}

func wantNotes(t *testing.T, w *rig.World, want ...string) {
	t.Helper()
	if got := notesOf(w); !slices.Equal(got, want) {
		t.Errorf("the notes are %q, want %q", got, want)
	}
	w.Must("fsck")
}

func TestThirtyTwoWritersAllGetTheirTurn(t *testing.T) {
	w := withTask(t)
	var waits []func() rig.Result
	for i := range 32 {
		waits = append(waits, w.Start([][]string{{"note", "risk", fmt.Sprint(i)}, {"task", "checkpoint"}}[i%2]...))
	}
	for _, wait := range waits {
		if r := wait(); r.Exit != 0 || r.Stderr != "" {
			t.Errorf("exit %d\n%s", r.Exit, r.Stderr)
		}
	}
	if health := rig.JSON[view.Health](w, "fsck"); health.Events != 1+16 || health.Checkpoints != 1+16 || len(health.Findings) > 0 {
		t.Errorf("fsck says %+v", health)
	}
}

func TestTwentyFirstCommandsStartOneHost(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	var waits []func() rig.Result
	for i := range 20 {
		waits = append(waits, w.Start("task", "create", "--title", fmt.Sprint(i), "--objective", "Be first"))
	}
	for _, wait := range waits {
		if r := wait(); r.Exit != 0 {
			t.Errorf("exit %d\n%s", r.Exit, r.Stderr)
		}
	}
	states, _ := filepath.Glob(filepath.Join(w.Home, ".local/state/stepseal/*"))
	if health := rig.JSON[view.Health](w, "fsck"); health.Tasks != 20 || len(states) != 1 {
		t.Errorf("%d tasks are in %q", health.Tasks, states)
	}
}

func TestLongPathsWithSpacesAndAccents(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	deep := filepath.Join(w.Home, strings.Repeat("un dossier très éloigné, n° 1/", 12))
	w.Env = append(w.Env, "XDG_STATE_HOME="+filepath.Join(deep, "l'état"))
	must(t, os.MkdirAll(deep, 0o700))
	must(t, os.Rename(w.Dir, filepath.Join(deep, "mon dépôt")))
	w.Dir = filepath.Join(deep, "mon dépôt")

	w.Must("task", "create", "--title", "Saluer", "--objective", "Dire bonjour")
	w.Must("step", "add", "Écrire", "--check", "test -f 'déjà vu.txt'", "--isolate")
	w.Write("déjà vu.txt", "bonjour\n")
	w.Must("step", "verify", "s1")
	w.Must("session", "start", "--", "sh", "-c", `stepseal note risk "$(head -c 4 "$STEPSEAL_PACKET" | wc -c | tr -d ' ')"; exec cat`)
	rig.Eventually(t, "the session to call", func() bool { return len(notesOf(w)) > 0 })
	w.Must("session", "stop")
	w.Must("backup", "../la copie de sûreté")
	w.Must("purge", "--yes")
	must(t, os.Remove(w.Path("déjà vu.txt")))
	w.Must("recover", "../la copie de sûreté")
	w.Must("checkpoint", "restore", "c2")
	wantNotes(t, w, "4")
	if w.Read("déjà vu.txt") != "bonjour\n" {
		t.Error("the file did not come back")
	}
}

func TestARepositoryIsMovedCopiedAndDeletedUnderItsHost(t *testing.T) {
	w := withTask(t)
	w.Must("note", "risk", "before")
	moved := filepath.Join(w.Home, "moved")
	copied := *w
	must(t, os.Rename(w.Dir, moved))
	home := w.Dir
	w.Dir = moved
	w.Must("note", "risk", "after")
	wantNotes(t, w, "before", "after")

	copied.Dir = filepath.Join(w.Home, "copy")
	must(t, os.CopyFS(copied.Dir, os.DirFS(moved)))
	copied.Must("task", "create", "--title", "Other", "--objective", "Go another way")
	wantNotes(t, &copied)
	wantNotes(t, w, "before", "after")

	orphan := hostOf(&copied)
	must(t, os.RemoveAll(copied.Dir))
	rig.Eventually(t, "the deleted repository's host to leave", func() bool { return rig.HasExited(orphan.PID) })
	w.Must("host", "stop")
	w.Dir = home
	must(t, os.Mkdir(home, 0o700))
	w.Git("init", "--quiet")
	wantRefusal(t, w, 2, "no task", "task", "show")
}

// The old host's Badger knows its files by name, and those now belong to the new one.
func TestAHostWhoseStateWasDeletedSparesTheNextOne(t *testing.T) {
	w := withTask(t)
	w.Must("note", "risk", "saved")
	w.Must("backup", "../saved")
	w.Must("note", "risk", "deleted")
	old := hostOf(w)
	must(t, os.RemoveAll(old.StateDir))

	w.Must("task", "create", "--title", "Again", "--objective", "Start afresh")
	w.Must("note", "risk", "new")
	must(t, syscall.Kill(old.PID, syscall.SIGTERM))
	rig.Eventually(t, "the old host to leave", func() bool { return rig.HasExited(old.PID) })
	w.KillHost()
	wantNotes(t, w, "new")

	w.Must("recover", "../saved")
	wantNotes(t, w, "saved")
}

// dropPrivileges gives the world to an unprivileged user if the test runs as root, so that file permissions apply.
// It returns a function that runs stepseal as the world's owner.
func dropPrivileges(t *testing.T, w *rig.World) func(args ...string) (output string, exit int) {
	program := filepath.Join(w.Bin, "stepseal")
	attributes := &syscall.SysProcAttr{}
	if os.Getuid() == 0 {
		const nobody = 65534
		binary := w.Read(program) // The link leads into a private folder.
		must(t, os.Remove(program))
		syscall.ForkLock.RLock() // Another test's child must not inherit the file while it is open for writing.
		err := os.WriteFile(program, []byte(binary), 0o755)
		syscall.ForkLock.RUnlock()
		must(t, err)
		give := func(id int) {
			must(t, filepath.WalkDir(filepath.Dir(w.Dir), func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, id, id) }))
		}
		give(nobody)
		t.Cleanup(func() { give(0) })
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	run := func(args ...string) (string, int) {
		cmd := exec.Command(program, args...)
		cmd.Dir = w.Dir
		cmd.Env = w.Env
		cmd.SysProcAttr = attributes
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState == nil {
			t.Fatal(err)
		}
		return string(out), cmd.ProcessState.ExitCode()
	}
	t.Cleanup(func() { run("host", "stop") })
	return run
}

func TestAReadOnlyStateFolderIsRefusedAndLosesNothing(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	run := dropPrivileges(t, w)
	want := func(exit int, text string, args ...string) {
		t.Helper()
		if out, got := run(args...); got != exit || !strings.Contains(out, text) {
			t.Fatalf("%q: want exit %d and %q, got exit %d\n%s", args, exit, text, got, out)
		}
	}
	chmod := func(mode string) { must(t, exec.Command("chmod", "-R", mode, filepath.Join(w.Home, ".local")).Run()) }
	want(0, "Greet", "task", "create", "--title", "Greet", "--objective", "Say hello")
	sockets, _ := filepath.Glob(filepath.Join(w.Home, ".local/state/stepseal/*/host.sock"))
	chmod("a-w")
	t.Cleanup(func() { chmod("u+w") })
	want(1, "writ", "note", "risk", "refused")
	must(t, os.Chmod(sockets[0], 0o600))
	want(1, "nothing was changed", "note", "risk", "refused")
	want(0, "Greet", "task", "list")
	want(0, "has stopped", "host", "stop")
	want(1, "can be written", "task", "list")
	chmod("u+w")
	want(0, "1 task, 1 event", "fsck")
}

func TestEveryLimitIsRefusedByName(t *testing.T) {
	w := withTask(t)
	text := strings.Repeat("x ", 32<<10)
	for _, args := range [][]string{
		{"task", "create", "--title", "Long", "--objective"}, {"task", "checkpoint", "-m"}, {"task", "edit", "--constraint"}, {"step", "add"},
		{"step", "add", "Long", "--check"}, {"note", "risk"}, {"note", "risk", "Long", "--key"}, {"requirement", "add"}, {"lesson", "add"},
	} {
		wantRefusal(t, w, 2, "64 KiB", append(args, text+"x")...)
	}

	plan := func(steps int, title string) string {
		var lines strings.Builder
		for i := range steps {
			lines.WriteString("- [ ] " + strconv.Itoa(i) + title + "\n")
		}
		path := filepath.Join(w.Home, "plan.md")
		w.Write(path, lines.String())
		return path
	}
	wantRefusal(t, w, 2, "32 MiB", "import", plan(513, text))
	wantRefusal(t, w, 2, "8 MiB", "import", plan(140, text[:60<<10]))
	wantRefusal(t, w, 2, "5,000", "import", plan(5001, ""))
	if health := rig.JSON[view.Health](w, "fsck"); health.Events != 1 || len(health.Findings) > 0 {
		t.Errorf("the refusals left %+v", health)
	}
	w.Must("import", plan(5000, ""))
	wantRefusal(t, w, 2, "5,000", "step", "add", "One more")
}

func TestACheckThatPrintsTooMuchKeepsItsHeadAndTail(t *testing.T) {
	w := withTask(t)
	w.Must("step", "add", "Shout", "--check", `awk 'BEGIN { print "first"; for (i = 0; i < 90000; i++) printf "%70d\n", i; print "last" }'`)
	w.Must("step", "verify", "s1")
	log := w.Read(filepath.Join(hostOf(w).StateDir, "evidence/t1/e1.log"))
	if len(log) > 4<<20+1024 || !strings.HasPrefix(log, "first\n") || !strings.HasSuffix(log, "last\n") {
		t.Errorf("the log has %d bytes, from %.20q to %q", len(log), log, log[len(log)-20:])
	}
}
