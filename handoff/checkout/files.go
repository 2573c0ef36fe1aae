package checkout

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/copies"
	"github.com/stepseal/stepseal/handoff/projection"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// localFiles are the files of a worktree that no commit has. Installed packages that git
// ignores are left out, and so are the files that stepseal writes.
type localFiles struct {
	// own are likely to be someone's work: uncommitted changes, and local settings such as .env.
	own []string
	// ignored are the other files and folders that git ignores.
	ignored []string
}

// listLocalFiles sorts a worktree's files. copyGlobs is the setting `copy` under [worktree].
func listLocalFiles(ctx context.Context, w *workspace.Worktree, snap workspace.Snapshot, copyGlobs []string) (localFiles, error) {
	headTree, err := w.TreeOf(ctx, snap.Head)
	if err != nil {
		return localFiles{}, err
	}
	changed, changedErr := workspace.ChangedPaths(ctx, w, headTree, snap.Tree)
	ignored, ignoredErr := workspace.IgnoredPaths(ctx, w)
	named, namedErr := namedFiles(ctx, w, copyGlobs)
	if err := errors.Join(changedErr, ignoredErr, namedErr); err != nil {
		return localFiles{}, err
	}

	files := localFiles{own: slices.Concat(changed, named)}
	for _, file := range snap.Skipped {
		files.own = append(files.own, file.Path)
	}
	slices.Sort(ignored)
	for i, name := range ignored {
		isFolder := strings.HasSuffix(name, "/")
		// Git lists a folder whose files are all ignored, and then those files too.
		isListedInParts := isFolder && i+1 < len(ignored) && strings.HasPrefix(ignored[i+1], name)
		switch {
		case isListedInParts || copies.HasDependencyName(name) || projection.IsGenerated(w.Root, name):
		case !isFolder && workspace.IsEnvFile(name):
			files.own = append(files.own, name)
		default:
			files.ignored = append(files.ignored, name)
		}
	}
	slices.Sort(files.own)
	files.own = slices.DeleteFunc(slices.Compact(files.own), func(name string) bool { return projection.IsGenerated(w.Root, name) })
	return files, nil
}

// namedFiles lists the untracked files that a new worktree would be given, except for
// installed packages and the files in a folder that a glob names whole.
func namedFiles(ctx context.Context, w *workspace.Worktree, copyGlobs []string) ([]string, error) {
	names, err := workspace.UntrackedMatching(ctx, w, includeFile)
	for _, glob := range copyGlobs {
		// A bad glob names nothing.
		matches, _ := doublestar.Glob(os.DirFS(w.Root), path.Clean(glob), doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		for _, name := range slices.DeleteFunc(matches, copies.HasDependencyName) {
			isTracked, trackedErr := w.IsTracked(ctx, name)
			err = errors.Join(err, trackedErr)
			if !isTracked {
				names = append(names, name)
			}
		}
	}
	return slices.DeleteFunc(names, copies.HasDependencyName), err
}

// fingerprint identifies the content of a regular file. It is empty for anything else, and for a file that cannot be read.
func fingerprint(name string) string {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func setUpFilesPath(ctl *control.Controller, w *workspace.Worktree) string {
	return filepath.Join(statedir.Worktree(ctl.StateDir(), w.ID), "setup.json")
}

// saveSetUpFiles notes the local files of a new worktree. A set-up may write PORT into
// .env or change a lock file, and that alone must not stand in the way of a removal.
func saveSetUpFiles(ctx context.Context, ctl *control.Controller, w *workspace.Worktree, copyGlobs []string) error {
	snap, err := w.Snapshot(ctx, nil)
	if err != nil {
		return err
	}
	local, err := listLocalFiles(ctx, w, snap, copyGlobs)
	if err != nil {
		return err
	}
	fingerprints := map[string]string{}
	for _, name := range local.own {
		fingerprints[name] = fingerprint(filepath.Join(w.Root, name))
	}
	content, err := json.Marshal(fingerprints)
	if err != nil {
		return err
	}
	file := setUpFilesPath(ctl, w)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
}

// readSetUpFiles maps each file that [saveSetUpFiles] noted to its fingerprint. If the note
// is missing or damaged it has none, and every local file then counts as work.
func readSetUpFiles(ctl *control.Controller, w *workspace.Worktree) map[string]string {
	var fingerprints map[string]string
	content, _ := os.ReadFile(setUpFilesPath(ctl, w))
	_ = json.Unmarshal(content, &fingerprints)
	return fingerprints
}
