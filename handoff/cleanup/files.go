package cleanup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

const (
	// maxOldLogBytes and maxHostLogBytes are how much of a log's end is kept.
	maxOldLogBytes  = 4 << 10
	maxHostLogBytes = 1 << 20
	cutNotice       = "[stepseal gc removed the start of this log]\n"

	// abandonedAfter is how long a temporary folder must have gone unchanged. A newer one
	// may belong to work that is just starting, or to another repository's host.
	abandonedAfter = day
)

// tempPrefixes begin the names of the folders that stepseal makes for the length of one command.
var tempPrefixes = []string{"stepseal-git-", "stepseal-sqlite-"}

// endOf returns the notice and the last lines of a log that is over limit bytes.
func endOf(log []byte, limit int) []byte {
	end := log[max(0, len(log)-limit+len(cutNotice)):]
	if _, wholeLines, _ := bytes.Cut(end, []byte("\n")); len(wholeLines) > 0 {
		end = wholeLines
	}
	return append([]byte(cutNotice), bytes.ToValidUTF8(end, nil)...)
}

// countLog reports whether a log is to be shortened now, and counts it if it is too long.
func (gc *collector) countLog(path string, limit int64) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() <= limit {
		return false
	}
	gc.result.Logs++
	gc.result.Bytes += info.Size() - limit
	return !gc.DryRun
}

// shortenLog takes the name of a log in the state folder. The name is empty if there is no log.
func (gc *collector) shortenLog(name string) error {
	path := gc.ctl.Path(name)
	if name == "" || !gc.countLog(path, maxOldLogBytes) {
		return nil
	}
	log, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, endOf(log, maxOldLogBytes), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func (gc *collector) shortenHostLog() error {
	if !gc.countLog(statedir.HostLog(gc.ctl.StateDir()), maxHostLogBytes) {
		return nil
	}
	return statedir.EditHostLog(gc.ctl.StateDir(), func(log []byte) []byte { return endOf(log, maxHostLogBytes) })
}

// removeLeftovers removes the folders of commands, checks and rounds that were killed, and
// those of worktrees that are gone.
func (gc *collector) removeLeftovers(ctx context.Context) error {
	worktrees, err := gc.call.Worktree.AllWorktrees(ctx)
	if err != nil {
		return err
	}
	isTemporary := func(name string) bool {
		return slices.ContainsFunc(tempPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	isOfNoWorktree := func(name string) bool {
		return !slices.ContainsFunc(worktrees, func(w *workspace.Worktree) bool { return w.ID == name })
	}
	isUnused := func(string) bool { return !gc.IsBusy() }

	stateDir := gc.ctl.StateDir()
	errs := []error{
		gc.removeAbandoned(gc.TempDir, isTemporary),
		gc.removeAbandoned(statedir.Worktrees(stateDir), isOfNoWorktree),
		gc.removeAbandoned(statedir.CheckCopies(stateDir), isUnused),
		gc.removeAbandoned(statedir.RoundCopies(stateDir), isUnused),
	}
	for _, w := range worktrees {
		errs = append(errs, gc.removeAbandoned(w.GitDir, isTemporary))
	}
	return errors.Join(errs...)
}

// removeAbandoned removes the user's own folders in parent that mayGo accepts and that have long gone unchanged.
func (gc *collector) removeAbandoned(parent string, mayGo func(name string) bool) error {
	entries, _ := os.ReadDir(parent) // A folder that cannot be read has nothing that could be removed.
	var errs []error
	for _, entry := range entries {
		if !entry.IsDir() || !mayGo(entry.Name()) {
			continue
		}
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < abandonedAfter {
			continue
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) == os.Getuid() {
			gc.result.Folders++
			errs = append(errs, gc.remove(filepath.Join(parent, entry.Name())))
		}
	}
	return errors.Join(errs...)
}

func (gc *collector) remove(dir string) error {
	gc.result.Bytes += sizeOnDisk(dir)
	if gc.DryRun {
		return nil
	}
	return workspace.RemoveAll(dir)
}

// sizeOnDisk adds up the blocks of the files under a path, because Badger's files are
// far longer than what they hold. It leaves out what it cannot read.
func sizeOnDisk(path string) (size int64) {
	const blockSize = 512
	_ = filepath.WalkDir(path, func(file string, _ fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if syscall.Lstat(file, &stat) == nil {
			size += stat.Blocks * blockSize
		}
		return nil
	})
	return size
}

// MeasureDisk returns how much of the disk stepseal uses for a repository. It needs no host.
func MeasureDisk(ctx context.Context, w *workspace.Worktree, stateDir string) (view.DiskUse, error) {
	refs, gitBytes, err := workspace.DiskUsage(ctx, w)
	if err != nil {
		return view.DiskUse{}, err
	}
	entries, err := os.ReadDir(stateDir)
	if err != nil {
		return view.DiskUse{}, err
	}

	use := view.DiskUse{Total: gitBytes, Refs: refs, Parts: []view.DiskPart{{Name: "git", Bytes: gitBytes}}}
	for _, entry := range entries {
		size := sizeOnDisk(filepath.Join(stateDir, entry.Name()))
		use.Total += size
		if entry.IsDir() {
			use.Parts = append(use.Parts, view.DiskPart{Name: entry.Name(), Bytes: size})
		}
	}
	slices.SortStableFunc(use.Parts, func(a, b view.DiskPart) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return use, nil
}
