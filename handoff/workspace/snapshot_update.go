package workspace

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/stepseal/stepseal/handoff/watch"
)

// maxUpdatedPaths is the size of change above which a scan is about as quick as an update.
const maxUpdatedPaths = 2000

// errNeedsScan says that a change is not one that an update can follow exactly.
var errNeedsScan = errors.New("the change needs a scan")

// snapshotUpdate makes a snapshot from an earlier one and the paths that have changed since. It runs
// the same git commands as a scan does, but on an index that holds only those paths.
type snapshotUpdate struct {
	w       *Worktree
	earlier Snapshot
	index   indexEntries    // the user's
	changed map[string]bool // a folder stands for everything in it

	paths     []string     // changed, without those that are under another
	tracked   indexEntries // the entries of index that have changed
	unknown   []string     // the changed paths on disk that are, or may hold, untracked files
	untracked untrackedFiles
	ignored   []string // the files in unknown that git does not list
	bytes     int64    // about how much has been stored
}

// run returns the new snapshot, with the earlier one's Head, Branch and Operation.
func (u *snapshotUpdate) run(ctx context.Context) (Snapshot, error) {
	if len(u.changed) == 0 {
		return u.earlier, nil
	}
	if err := u.sortOutPaths(); err != nil {
		return Snapshot{}, err
	}
	snap := u.earlier
	isChanged := func(name string) bool { return watch.IsCovered(name, u.changed) }
	snap.Untracked = slices.DeleteFunc(slices.Clone(snap.Untracked), isChanged)
	snap.Skipped = nil
	for _, file := range u.earlier.Skipped {
		if !isChanged(file.Path) {
			snap.Skipped = append(snap.Skipped, file)
		} else if file.Reason != reasonSecret && file.Reason != reasonLarge {
			return Snapshot{}, errNeedsScan
		}
	}

	dir, remove, err := u.w.tempDir()
	if err != nil {
		return Snapshot{}, err
	}
	defer remove()
	g := u.w.git().index(filepath.Join(dir, "index"))
	if err := u.readUntracked(ctx, g); err != nil {
		return Snapshot{}, err
	}
	snap.Untracked = append(snap.Untracked, u.untracked.kept...)
	slices.Sort(snap.Untracked)
	snap.Skipped = append(snap.Skipped, u.untracked.skipped...)
	slices.SortFunc(snap.Skipped, func(a, b SkippedFile) int { return cmp.Compare(a.listingKey(), b.listingKey()) })
	if mayHaveGrownHuge(snap) {
		return Snapshot{}, errNeedsScan
	}
	snap.Tree, err = u.writeTree(ctx, g)
	return snap, err
}

// sortOutPaths fills in paths, tracked and unknown.
func (u *snapshotUpdate) sortOutPaths() error {
	for name := range u.changed {
		if watch.IsCovered(watch.Parent(name), u.changed) {
			continue
		}
		if u.hasRulesOnlyInIndex(name) {
			return errNeedsScan
		}
		u.paths = append(u.paths, name)
		own := u.index.at(name)
		u.tracked = append(append(u.tracked, own...), u.index.under(name)...)
		if info, err := os.Lstat(u.w.abs(name)); err == nil && (len(own) == 0 || info.IsDir()) {
			u.unknown = append(u.unknown, name)
		}
	}
	isSpecial := func(entry indexEntry) bool { return !entry.isOrdinary() }
	if len(u.paths) > maxUpdatedPaths || len(u.tracked) > maxUpdatedPaths || slices.ContainsFunc(u.tracked, isSpecial) {
		return errNeedsScan
	}
	return nil
}

// hasRulesOnlyInIndex reports whether a path is subject to rules that are tracked but not on
// disk, as in some sparse checkouts. Git reads those from the whole index.
func (u *snapshotUpdate) hasRulesOnlyInIndex(name string) bool {
	for name != "" {
		name = watch.Parent(name)
		for _, rules := range ruleNames {
			file := watch.Join(name, rules)
			if len(u.index.at(file)) > 0 && !exists(u.w.abs(file)) {
				return true
			}
		}
	}
	return false
}

// readUntracked gives g's index the tracked entries, and then fills in untracked and ignored.
func (u *snapshotUpdate) readUntracked(ctx context.Context, g git) error {
	// The user's entries tell git a file's mode and line endings where the disk does not.
	var records []string
	for _, entry := range u.tracked {
		records = append(records, string(entry[len("H "):]))
	}
	if err := g.updateIndex(ctx, records, "--index-info"); err != nil || len(u.unknown) == 0 {
		return err
	}

	out, warnings, err := g.call(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, u.unknown...)...)
	if err != nil {
		return err
	}
	listed := split(out, "\x00")
	if len(listed) > maxUpdatedPaths || len(describeUnreadableDirs(warnings)) > 0 {
		return errNeedsScan
	}
	for _, name := range listed {
		u.untracked.add(u.w.Root, name, u.earlier.Omit)
	}
	isNested := func(file SkippedFile) bool { return file.Reason == reasonNested }
	if len(u.untracked.unreadable) > 0 || slices.ContainsFunc(u.untracked.skipped, isNested) {
		return errNeedsScan
	}
	for _, name := range u.unknown {
		if info, err := os.Lstat(u.w.abs(name)); err == nil && info.Mode().IsRegular() && !slices.Contains(listed, name) {
			u.ignored = append(u.ignored, name)
		}
	}
	return nil
}

// mayHaveGrownHuge reports whether a scan might find a huge folder that the snapshot does not list.
func mayHaveGrownHuge(snap Snapshot) bool {
	files := slices.Concat(snap.Untracked, snap.Omit)
	for _, file := range snap.Skipped {
		if !file.IsHugeFolder() {
			files = append(files, file.Path)
		}
	}
	slices.Sort(files)
	var list listing // With no tracked files, any folder but the root may be left out.
	list.dropHugeFolders("", files)
	return len(list.huge) > 0
}

// writeTree stores the changed files, and puts them in the earlier tree.
func (u *snapshotUpdate) writeTree(ctx context.Context, g git) (string, error) {
	var patch *treePatch
	var staged indexEntries
	err := runConcurrently(
		func() (err error) {
			patch, err = readTreePatch(ctx, u.w.git(), u.earlier.Tree, u.paths)
			return err
		},
		func() (err error) {
			staged, err = u.stage(ctx, g)
			return err
		},
	)
	if err != nil {
		return "", err
	}
	for _, entry := range staged {
		if !entry.isOrdinary() {
			return "", errNeedsScan
		}
		if slices.Contains(u.earlier.Omit, entry.path()) {
			continue
		}
		if u.isChangedOnlyByConversion(entry) {
			return "", errNeedsScan
		}
		patch.add(entry)
		if info, err := os.Lstat(u.w.abs(entry.path())); err == nil {
			u.bytes += info.Size()
		}
	}
	return patch.write(ctx, u.w.git())
}

// isChangedOnlyByConversion reports whether a staged file differs from the user's entry although the
// disk has that entry's very bytes. That happens to a file that was committed before a rule for its line
// endings or a filter was added. Git then goes by the times in the user's index, which an update lacks.
func (u *snapshotUpdate) isChangedOnlyByConversion(staged indexEntry) bool {
	own := u.index.at(staged.path())
	if len(own) == 0 || own[0].item().id == staged.item().id {
		return false
	}
	return hasBytesOfBlob(u.w.abs(staged.path()), own[0].item().id)
}

// hasBytesOfBlob reports whether a path is a regular file that holds exactly what a blob does.
func hasBytesOfBlob(path, blob string) bool {
	// The file may have been replaced by a pipe since git read it, and opening that must not wait.
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	digest := newObjectDigest(len(blob))
	fmt.Fprintf(digest, "blob %d\x00", info.Size())
	_, err = io.CopyN(digest, file, info.Size())
	return err == nil && hex.EncodeToString(digest.Sum(nil)) == blob
}

// stage brings g's index up to date with the disk, and returns its entries.
func (u *snapshotUpdate) stage(ctx context.Context, g git) (indexEntries, error) {
	if len(u.tracked)+len(u.untracked.kept) == 0 {
		return nil, nil
	}
	index := privateIndex{staged: g}
	if len(u.tracked) > 0 {
		if err := index.addTracked(ctx); err != nil {
			return nil, err
		}
	}
	if err := index.addUntracked(ctx, u.untracked.kept); err != nil {
		return nil, err
	}
	return readIndexEntries(ctx, g)
}

// listingKey sorts skipped files as a scan lists them: huge folders first, and then in git's order.
func (f SkippedFile) listingKey() string {
	switch {
	case f.IsHugeFolder():
		return "\x00" + f.Path
	case f.Reason == reasonNested:
		return f.Path + "/"
	}
	return f.Path
}
