package watch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func chooseAll(found []string) ([]string, error) { return found, nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start watches a new folder that holds some files. The channel is ready after a change.
func start(t *testing.T, files ...string) (*Watcher, <-chan struct{}) {
	t.Helper()
	root := t.TempDir()
	if err := checkFileSystem(root); err != nil {
		t.Skip(err)
	}
	for _, name := range files {
		must(t, os.MkdirAll(filepath.Join(root, Parent(name)), 0o777))
		must(t, os.WriteFile(filepath.Join(root, name), []byte("old"), 0o666))
	}
	changed := make(chan struct{}, 1)
	w, err := Start(root, chooseAll, func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	must(t, err)
	t.Cleanup(w.Close)
	return w, changed
}

func wantChanges(t *testing.T, w *Watcher, want ...string) {
	t.Helper()
	got, err := w.Take()
	must(t, err)
	must(t, w.Renew(got, chooseAll))
	all := map[string]bool{}
	for _, path := range got {
		all[path] = true
	}
	got = slices.DeleteFunc(got, func(path string) bool { return IsCovered(Parent(path), all) })
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Fatalf("the changes are %q, want %q", got, want)
	}
}

func TestAnEditIsAnnouncedAndTakenOnce(t *testing.T) {
	w, changed := start(t, "a/b/x")
	must(t, os.WriteFile(w.abs("a/b/x"), nil, 0o666))
	<-changed
	wantChanges(t, w, "a/b/x")
	wantChanges(t, w)
}

func TestAFolderThatLeavesGivesBackItsWatches(t *testing.T) {
	before := watches.used.Load()
	w, _ := start(t, "a/b/x", "c/x")
	away := filepath.Join(t.TempDir(), "a")
	must(t, os.Rename(w.abs("a"), away))
	wantChanges(t, w, "a")
	must(t, os.WriteFile(filepath.Join(away, "b", "x"), nil, 0o666))
	wantChanges(t, w)
	if used := watches.used.Load() - before; used != 2 {
		t.Errorf("%d watches are in use, want those of the root and c", used)
	}
}

func TestAMutedFileIsReportedOnlyWhenReplaced(t *testing.T) {
	w, _ := start(t, "log")
	w.Mute("log")
	must(t, os.WriteFile(w.abs("log"), nil, 0o666))
	wantChanges(t, w)
	must(t, os.Remove(w.abs("log")))
	wantChanges(t, w, "log")
}

// awaitLaterTime returns once a change to the file would give it a later time than it has.
func awaitLaterTime(t *testing.T, file string) {
	t.Helper()
	var old, now unix.Stat_t
	must(t, unix.Stat(file, &old))
	probe := filepath.Join(t.TempDir(), "probe")
	for now.Ctim.Nano() <= old.Ctim.Nano() {
		must(t, os.WriteFile(probe, []byte("x"), 0o666))
		must(t, unix.Stat(probe, &now))
	}
}

func TestWritesThatRaiseNoEventAreFound(t *testing.T) {
	w, _ := start(t, "linked", "mapped")
	awaitLaterTime(t, w.abs("mapped"))

	outside := filepath.Join(t.TempDir(), "outside")
	must(t, os.Link(w.abs("linked"), outside))
	must(t, os.WriteFile(outside, []byte("new"), 0o666))
	must(t, os.Remove(outside))
	wantChanges(t, w, "linked")

	file, err := os.OpenFile(w.abs("mapped"), os.O_RDWR, 0)
	must(t, err)
	defer file.Close()
	memory, err := unix.Mmap(int(file.Fd()), 0, len("old"), unix.PROT_WRITE, unix.MAP_SHARED)
	must(t, err)
	defer func() { must(t, unix.Munmap(memory)) }()
	copy(memory, "new")
	var system unix.Statfs_t
	must(t, unix.Statfs(w.root, &system))
	if system.Type != unix.TMPFS_MAGIC { // There such a write changes no time, so git misses it too.
		wantChanges(t, w, "mapped")
	}
}

func TestAnOverflowLosesTheWatcher(t *testing.T) {
	text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	must(t, err)
	var limit int
	_, err = fmt.Sscan(string(text), &limit)
	must(t, err)
	if limit > 1<<20 {
		t.Skip("the queue is too long to fill")
	}

	w, _ := start(t, "a", "b")
	files := []string{w.abs("a"), w.abs("b")} // The kernel merges an event with the one before if they are the same.
	func() {
		w.mu.Lock() // This keeps the queue from being emptied.
		defer w.mu.Unlock()
		for i := range limit + 1 {
			must(t, os.Chmod(files[i%2], 0o600))
		}
	}()
	if _, err := w.Take(); !errors.Is(err, ErrLost) {
		t.Errorf("got %v, want ErrLost", err)
	}
}

func TestOnlyAShareOfTheWatchesIsTaken(t *testing.T) {
	w, _ := start(t, "a/x", "b/x")
	w.Close()
	taken := watches.limit() - 2
	watches.used.Add(taken)
	defer watches.used.Add(-taken)

	_, err := Start(w.root, chooseAll, func() {})
	if err == nil || !strings.Contains(err.Error(), "max_user_watches") {
		t.Errorf("got %v, want an error that names the limit", err)
	}
	if watches.used.Load() != taken || instances.used.Load() != 0 {
		t.Error("a watcher that could not start kept part of its share")
	}
}

func TestAnUnknownFileSystemIsRefused(t *testing.T) {
	_, err := Start("/proc/sys/fs/inotify", chooseAll, func() {})
	if err == nil || !strings.Contains(err.Error(), "may not report every change") {
		t.Errorf("got %v, want an error about the file system", err)
	}
}
