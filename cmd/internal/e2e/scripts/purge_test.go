package scripts

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stepseal/stepseal/cmd/internal/rig"
	"github.com/stepseal/stepseal/handoff/view"
)

// readTrees maps every name under some folders to its mode and bytes.
func readTrees(t *testing.T, dirs ...string) map[string]string {
	all := map[string]string{}
	for _, dir := range dirs {
		must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			info, err := os.Lstat(path)
			if err == nil {
				data, _ := os.ReadFile(path) // A folder has none.
				all[path] = info.Mode().String() + string(data)
			}
			return err
		}))
	}
	return all
}

func wantSame(t *testing.T, before, after map[string]string) {
	t.Helper()
	both := maps.Clone(before)
	maps.Copy(both, after)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if before[path] != after[path] {
			t.Errorf("%s was %.60q, and is %.60q", path, before[path], after[path])
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, w *rig.World, exit int, text string, args ...string) {
	t.Helper()
	if r := w.Run(args...); r.Exit != exit || !strings.Contains(r.Stderr, text) {
		t.Fatalf("%.200q: want exit %d and %q, got exit %d\n%s%s", args, exit, text, r.Exit, r.Stderr, r.Stdout)
	}
}

func TestPurgeLeavesEveryByteAsItWas(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	must(t, os.RemoveAll(w.Path(".git/info")))
	w.Git("config", "core.logAllRefUpdates", "always")
	w.Write("words.txt", "none\n")
	w.Commit("Begin")
	linked := filepath.Join(w.Home, "linked")
	w.Git("worktree", "add", "--quiet", linked)
	// A stash that was dropped by mistake shares its objects with a checkpoint.
	w.Write("words.txt", "hello\n")
	w.Git("stash", "--quiet")
	w.Git("stash", "drop", "--quiet")
	before := readTrees(t, w.Dir, w.Home)

	w.Must("task", "create", "--title", "Greet", "--objective", "Say hello")
	w.Must("step", "add", "English", "--check", "grep -q hello words.txt", "--isolate")
	w.Write("words.txt", "hello\n")
	w.Write("draft.txt", "only a checkpoint has this\n")
	w.Must("step", "verify", "s1")
	w.Must("task", "handoff", "--target", "codex")
	w.Must("--workspace", linked, "task", "use", "t1")
	w.Must("checkpoint", "restore", "c1")

	wantRefusal(t, w, 4, "--yes", "purge")
	if traces := rig.JSON[view.Footprint](w, "purge", "--dry-run"); len(traces.Files) != 4 || traces.Refs == 0 || traces.Removed {
		t.Errorf("it would remove %+v", traces)
	}
	w.Must("task", "show")
	w.Must("purge", "--yes")
	wantSame(t, before, readTrees(t, w.Dir, w.Home))
	w.Must("purge")
	wantSame(t, before, readTrees(t, w.Dir, w.Home))
}

func TestPurgeKeepsWhatTheUserWroteOrCommitted(t *testing.T) {
	w := withTask(t)
	w.Must("init")
	w.Must("step", "add", "English")
	w.Must("lesson", "add", "Greet once")
	w.Must("host", "stop")
	w.Write(".stepseal/policy.toml", "version = 1\n")
	w.Write(".git/info/exclude", w.Read(".git/info/exclude")+"*.mine\n")
	w.Git("add", "--force", "handoff.md")
	w.Git("commit", "--quiet", "--message", "Keep the handoff")
	w.Git("gc", "--quiet")
	want := readTrees(t, w.Path(".stepseal"), w.Path("handoff.md"))
	delete(want, w.Path(".stepseal/feature_list.json"))

	w.Must("purge", "--yes")
	wantSame(t, want, readTrees(t, w.Path(".stepseal"), w.Path("handoff.md")))
	rest := w.Read(".git/info/exclude") + w.Read(".git/info/refs") + w.Read(".git/packed-refs")
	if strings.Contains(rest, "stepseal") || !strings.Contains(rest, "*.mine") {
		t.Errorf("git is left with:\n%s", rest)
	}
	w.Git("fsck", "--strict")
}

func TestPurgeAsksAPersonAndEndsNoAgent(t *testing.T) {
	w := withTask(t)
	w.Must("session", "start", "--", "cat")
	wantRefusal(t, w, 3, "at work", "purge", "--yes")
	w.Must("session", "stop")
	agent := *w
	agent.Env = append(slices.Clone(w.Env), "CLAUDECODE=1")
	wantRefusal(t, &agent, 5, "an agent may not", "purge", "--yes")

	for _, answer := range [][2]string{{"n", "nothing was removed"}, {"y", "Removed"}} {
		term := w.Open("purge")
		term.WaitFor("Purge? [y/N]")
		term.Type(answer[0] + "\r")
		term.WaitFor(answer[1])
		if gone := !w.Exists("handoff.md"); gone != (answer[0] == "y") {
			t.Errorf("after %q, handoff.md is gone: %v", answer[0], gone)
		}
	}
}
