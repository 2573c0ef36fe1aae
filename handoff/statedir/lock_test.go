package statedir

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyOneHolderHasTheLock(t *testing.T) {
	dir := t.TempDir()
	lock, err := TryLock(dir)
	must(t, err)
	_, err = lock.MarkInUse()
	must(t, err)
	if _, err := TryLock(dir); !errors.Is(err, ErrLocked) {
		t.Errorf("a second lock gave %v", err)
	}

	// With a cancelled context, AwaitUnlock succeeds only if it does not have to wait.
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := AwaitUnlock(cancelled, dir, os.Getpid()); err == nil {
		t.Error("AwaitUnlock did not wait for the holder")
	}
	must(t, AwaitUnlock(cancelled, dir, os.Getpid()+1))
	must(t, lock.Close())
	must(t, AwaitUnlock(cancelled, dir, os.Getpid()))
}

func TestAHolderThatDidNotStopCleanlyCountsAsCrashed(t *testing.T) {
	dir := t.TempDir()
	for i, holder := range []struct{ seesCrash, stopsCleanly bool }{{false, false}, {true, true}, {false, true}} {
		lock, err := TryLock(dir)
		must(t, err)
		crashed, err := lock.MarkInUse()
		must(t, err)
		if crashed != holder.seesCrash {
			t.Errorf("holder %d saw a crash: %t, want %t", i, crashed, holder.seesCrash)
		}
		if holder.stopsCleanly {
			must(t, lock.MarkClean())
		}
		must(t, lock.Close())
	}
}

func TestOnlyWhatDescribesThisMachineIsLocal(t *testing.T) {
	const dir = "/state"
	for path, want := range map[string]bool{
		RunDirs(dir): true, CheckCopies(dir): true, RoundCopies(dir): true, Replaced(dir): true,
		HostLog(dir): true, lockPath(dir): true, filepath.Dir(Worktree(dir, "id")): true,
		TrustedConfigs(dir): false, TrustedLessons(dir): false, Proofs(dir): false,
	} {
		if got := IsLocal(filepath.Base(path)); got != want {
			t.Errorf("%s is local: %t, want %t", path, got, want)
		}
	}
}
