package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// A folder is huge if it has more untracked files than these limits allow. A snapshot
// leaves those files out, because storing them would take minutes and fill the repository.
const (
	maxUntrackedFiles = 10_000
	maxInstalledFiles = 1_000 // in a folder for which [IsInstalled] is true

	// maxTrackedInHugeFolder allows for a placeholder or a README. A folder with more
	// tracked files is where the project's work is done, so its new files are always kept.
	maxTrackedInHugeFolder = 10
)

// These are the reasons why a folder is skipped.
const (
	reasonManyFiles     = "over 10,000 untracked files"
	reasonManyInstalled = "over 1,000 installed files"
)

// IsInstalled reports whether a folder has the name of one that a package manager fills.
func IsInstalled(folder string) bool {
	switch path.Base(folder) {
	case "node_modules", "bower_components", ".venv", "venv", "__pypackages__":
		return true
	}
	return false
}

// IsHugeFolder reports whether the path is a folder that was skipped for its number of files.
func (f SkippedFile) IsHugeFolder() bool {
	return f.Reason == reasonManyFiles || f.Reason == reasonManyInstalled
}

// HugeFolders lists the folders whose untracked files the snapshot leaves out.
func (s *Snapshot) HugeFolders() []string {
	var folders []string
	for _, file := range s.Skipped {
		if file.IsHugeFolder() {
			folders = append(folders, file.Path)
		}
	}
	return folders
}

// hugeFolder is a folder whose untracked files are left out.
type hugeFolder struct {
	path string
	// samples are a few of its files, evenly spaced. While git reports them all as
	// untracked, the folder has not been emptied, ignored or added, and need not be counted again.
	samples []string
}

const samplesPerFolder = 16

func newHugeFolder(folder string, files []string) hugeFolder {
	huge := hugeFolder{path: strings.Clone(folder)}
	for i := range samplesPerFolder {
		// Without the clone, all of git's output would stay in memory.
		huge.samples = append(huge.samples, strings.Clone(files[i*(len(files)-1)/(samplesPerFolder-1)]))
	}
	return huge
}

func (f hugeFolder) skipped() SkippedFile {
	if IsInstalled(f.path) {
		return SkippedFile{f.path, reasonManyInstalled}
	}
	return SkippedFile{f.path, reasonManyFiles}
}

// knownHugeFolders holds the huge folders that the latest listing found, by the root of the working tree.
var knownHugeFolders memo[[]hugeFolder]

// listing is what git's index and the disk hold, apart from ignored files.
type listing struct {
	tracked   []string // entries in the form that [trackedFiles.add] reads
	untracked []string // sorted paths, without those in huge folders
	huge      []hugeFolder
	warnings  string
}

// readListing lists the files under root. Git does not enter the folders that were
// huge last time, so their size costs nothing after the first listing.
func readListing(ctx context.Context, g git, root string) (listing, error) {
	known, _ := knownHugeFolders.get(root)
	var list listing
	var areSamplesThere bool
	err := runConcurrently(
		func() error { return list.read(ctx, g, known) },
		func() (err error) {
			areSamplesThere, err = hasAllSamples(ctx, g, known)
			return err
		},
	)
	isWorkedIn := func(folder hugeFolder) bool { return !list.mayLeaveOut(folder.path) }
	if err == nil && (!areSamplesThere || slices.ContainsFunc(known, isWorkedIn)) {
		err = list.read(ctx, g, nil)
	}
	if err != nil {
		return listing{}, err
	}

	list.untracked = list.dropHugeFolders("", list.untracked)
	slices.SortFunc(list.huge, func(a, b hugeFolder) int { return strings.Compare(a.path, b.path) })
	// No pattern matches a line break exactly, so such a folder has to be counted each time.
	knownHugeFolders.put(root, slices.DeleteFunc(slices.Clone(list.huge), func(folder hugeFolder) bool {
		return strings.ContainsAny(folder.path, "\r\n")
	}))
	return list, nil
}

// read replaces the listing with git's, which passes over some folders that are known to be huge.
func (l *listing) read(ctx context.Context, g git, known []hugeFolder) error {
	args := []string{"ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard"}
	for _, folder := range known {
		args = append(args, "--exclude="+excludePattern(folder.path)+"/")
	}
	out, warnings, err := g.call(ctx, args...)
	if err != nil {
		return err
	}

	*l = listing{huge: slices.Clone(known), warnings: warnings}
	for _, entry := range split(out, "\x00") {
		if name, ok := strings.CutPrefix(entry, "? "); ok {
			l.untracked = append(l.untracked, name)
		} else {
			l.tracked = append(l.tracked, entry)
		}
	}
	return nil
}

// hasAllSamples reports whether each sample of the folders is still an untracked file.
func hasAllSamples(ctx context.Context, g git, folders []hugeFolder) (bool, error) {
	var samples []string
	for _, folder := range folders {
		samples = append(samples, folder.samples...)
	}
	if len(samples) == 0 {
		return true, nil
	}
	found, err := g.records(ctx, append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, samples...)...)
	slices.Sort(samples)
	return slices.Equal(found, samples), err
}

// dropHugeFolders takes the sorted untracked files under a folder, and returns those that are in
// no huge folder. The root is "". Inner folders are judged first, so that one huge
// folder does not take the source files beside it along.
func (l *listing) dropHugeFolders(folder string, files []string) []string {
	if len(files) <= maxInstalledFiles {
		return files
	}
	if IsInstalled(folder) {
		l.addHugeFolder(folder, files)
		return nil
	}

	prefix := strings.TrimPrefix(folder+"/", "/")
	var kept []string
	for len(files) > 0 {
		name, rest, _ := strings.Cut(files[0][len(prefix):], "/")
		count := 1
		if rest != "" {
			inner := prefix + name
			// The paths under a folder end where "0", the character after "/", would follow its name.
			count, _ = slices.BinarySearch(files, inner+"0")
			kept = append(kept, l.dropHugeFolders(inner, files[:count])...)
		} else {
			kept = append(kept, files[0])
		}
		files = files[count:]
	}
	if len(kept) > maxUntrackedFiles && l.mayLeaveOut(folder) {
		l.addHugeFolder(folder, kept)
		return nil
	}
	return kept
}

// addHugeFolder records a folder in place of any huge folders inside it.
func (l *listing) addHugeFolder(folder string, files []string) {
	l.huge = slices.DeleteFunc(l.huge, func(inner hugeFolder) bool { return isInside(inner.path, folder) })
	l.huge = append(l.huge, newHugeFolder(folder, files))
}

// mayLeaveOut returns false for the root, and for a folder that holds the project's own work.
func (l *listing) mayLeaveOut(folder string) bool {
	if IsInstalled(folder) {
		return true
	}
	tracked := 0
	for _, entry := range l.tracked {
		if _, name, _ := strings.Cut(entry, "\t"); isInside(name, folder) {
			tracked++
		}
	}
	return folder != "" && tracked <= maxTrackedInHugeFolder
}

func isInside(name, folder string) bool {
	rest, ok := strings.CutPrefix(name, folder)
	return ok && strings.HasPrefix(rest, "/")
}

func isInsideAny(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return isInside(name, folder) })
}

// IsLeftOut reports whether a path is in one of the huge folders, and on disk. A tree's lack
// of such a file does not mean that it was deleted.
func IsLeftOut(w *Worktree, hugeFolders []string, name string) bool {
	return isInsideAny(name, hugeFolders) && exists(w.abs(name))
}

// ReadLeftOut is like [Worktree.ReadFile] for a path that only the disk has. A file that no
// snapshot would hold for its size is found, but has no content.
func ReadLeftOut(w *Worktree, name string) (content []byte, found bool, err error) {
	info, err := os.Stat(w.abs(name))
	if isAbsent(err) {
		return nil, false, nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return nil, false, err
	}
	if info.Size() <= maxUntrackedSize {
		content, err = os.ReadFile(w.abs(name))
	}
	return content, true, err
}

// WithoutLeftOut corrects the changes that lead to a snapshot, in place. A folder that has
// grown huge seems to have lost the files that the earlier tree has in it.
func WithoutLeftOut(w *Worktree, hugeFolders []string, changes []Change) []Change {
	for i, change := range changes {
		if change.From != "" && IsLeftOut(w, hugeFolders, change.From) {
			changes[i].From = ""
			changes[i].Kind = "added"
		}
	}
	return slices.DeleteFunc(changes, func(change Change) bool {
		return change.Kind == "deleted" && IsLeftOut(w, hugeFolders, change.Path)
	})
}

// LeftOutSince lists the files of an earlier tree that a snapshot lacks only because their folder is huge.
func LeftOutSince(ctx context.Context, w *Worktree, earlier string, snap Snapshot) ([]string, error) {
	folders := snap.HugeFolders()
	if len(folders) == 0 {
		return nil, nil
	}
	isLeftOut := func(name string) bool { return IsLeftOut(w, folders, name) }
	if snap.IsPast {
		// Only a committed file is known to have been deleted, because a snapshot would have held it.
		headTree, err := w.TreeOf(ctx, snap.Head)
		if err != nil {
			return nil, err
		}
		uncommitted, err := ChangedPaths(ctx, w, headTree, snap.Tree)
		if err != nil {
			return nil, err
		}
		isLeftOut = func(name string) bool { return isInsideAny(name, folders) && !uncommitted.Has(name) }
	}

	changes, err := rawDiff(ctx, w.git(), earlier, snap.Tree)
	var leftOut []string
	for _, change := range changes {
		if change.status == 'D' && isLeftOut(change.path) {
			leftOut = append(leftOut, change.path)
		}
	}
	return leftOut, err
}

// TreeWithLeftOut returns a snapshot's tree with the left-out files as an earlier tree has
// them, so that no diff or merge between the two takes them for deleted.
func TreeWithLeftOut(ctx context.Context, w *Worktree, earlier string, snap Snapshot) (string, error) {
	leftOut, err := LeftOutSince(ctx, w, earlier, snap)
	if err != nil {
		return "", err
	}
	return replacePaths(ctx, w, snap.Tree, earlier, leftOut)
}

// ChangeTimes returns when a folder, and each file and folder in it, last changed. It uses the
// time of the last change of status, which a program cannot set back. What cannot be read is left out.
func ChangeTimes(ctx context.Context, w *Worktree, folder string) (map[string]time.Time, error) {
	times := map[string]time.Time{}
	top := w.abs(folder)
	err := filepath.WalkDir(top, func(file string, _ fs.DirEntry, _ error) error {
		var status unix.Stat_t
		if unix.Lstat(file, &status) == nil {
			times[folder+file[len(top):]] = time.Unix(status.Ctim.Unix())
		}
		return ctx.Err()
	})
	return times, err
}
