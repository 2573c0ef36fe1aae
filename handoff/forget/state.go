package forget

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/projection"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// scrubState removes the text from the store, the records, the other files of the state folder and the projections.
func (r *removal) scrubState(ctx context.Context) error {
	if err := r.ctl.RewriteStore(counting(r.maskJSON, &r.result.Records)); err != nil {
		return err
	}
	for _, c := range r.ctl.Records.Contracts() {
		lines := 0
		if err := r.ctl.RewriteRecord(c.ID, counting(r.maskJSON, &lines)); err != nil {
			return err
		}
		r.result.Files += min(lines, 1)
	}

	if err := errors.Join(r.renewProjections(ctx), r.scrubFolder()); err != nil {
		return err
	}
	for _, c := range r.ctl.Records.Contracts() {
		if err := r.ctl.ReportRecordChanged(c.ID); err != nil {
			return err
		}
	}
	return r.ctl.Forgotten.Finish()
}

// counting returns a mask that adds one to count each time that it changes something.
func counting(mask func([]byte) []byte, count *int) func([]byte) []byte {
	return func(content []byte) []byte {
		masked := mask(content)
		if !bytes.Equal(masked, content) {
			*count++
		}
		return masked
	}
}

func (r *removal) maskJSON(content []byte) []byte {
	if !r.inRecords.Holds(content) {
		return content
	}
	masked := r.inRecords.MaskJSON(content)
	if r.whole.Holds(masked) {
		r.noteRemaining("an id or a name that stepseal needs, such as that of a branch, a folder or a commit")
	}
	return masked
}

// scrubFolder goes through every file of the state folder, so that it misses no kind of file.
func (r *removal) scrubFolder() error {
	dir := r.ctl.StateDir()
	// A copy is as large as the project, and is deleted when its work ends or after a crash.
	isHandledApart := map[string]bool{statedir.Store(dir): true, statedir.Replaced(dir): true, statedir.Forgotten(dir): true}
	r.ctl.Trackers.Reset()
	isHandledApart[statedir.Views(dir)] = true
	for _, copies := range []string{statedir.CheckCopies(dir), statedir.RoundCopies(dir)} {
		isHandledApart[copies] = true
		entries, _ := os.ReadDir(copies) // The folder exists only once a copy has been made.
		if len(entries) > 0 {
			r.noteRemaining("perhaps the copies of your files in " + copies + ", until the work in them ends")
		}
	}
	for _, c := range r.ctl.Records.Contracts() {
		isHandledApart[statedir.Record(dir, c.ID.String())] = true
	}

	// With the slash, the walk also enters a state folder that is a symbolic link.
	return filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && isHandledApart[path] && entry.IsDir() {
			return fs.SkipDir
		}
		if err == nil && !isHandledApart[path] && entry.Type().IsRegular() {
			err = r.scrubStateFile(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // A running session writes and removes files of its own.
		}
		return err
	})
}

func (r *removal) scrubStateFile(path string) error {
	dir := r.ctl.StateDir()
	isUnder := func(folder string) bool { return strings.HasPrefix(path, folder+"/") }
	switch {
	case isUnder(statedir.RunDirs(dir)):
		// A harness reads its settings from here, and some of them are copied back to the user's own.
		return r.noteIfHeld(path, "the temporary files of a running session, until it ends")
	case path == statedir.Owner(dir), isUnder(statedir.AllOriginals(dir)) && workspace.IsOriginalsIndex(path):
		return r.noteIfHeld(path, "the name of a file or a folder, in "+path)
	case isUnder(statedir.AllOriginals(dir)):
		return r.scrubFile(path, r.inOriginals.Mask)
	case path == statedir.HostLog(dir):
		return statedir.EditHostLog(dir, counting(r.inRecords.Mask, &r.result.Files))
	case filepath.Ext(path) == ".json":
		return r.scrubFile(path, r.maskJSON)
	default:
		return r.scrubFile(path, r.inRecords.Mask)
	}
}

// renewProjections deletes the projections that hold the text, and has them written again.
// That also replaces each worktree's cached state, which could otherwise be written out later.
func (r *removal) renewProjections(ctx context.Context) error {
	paths, err := projection.List(ctx, r.call.Worktree)
	if err != nil {
		return err
	}
	for _, path := range paths {
		content, err := os.ReadFile(string(path))
		if err == nil && r.inRecords.Holds(content) {
			r.result.Files++
			err = os.Remove(string(path))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, w := range r.worktrees {
		r.ctl.ReportTreeChanged(r.call.In(w))
		_, _ = r.ctl.ReadState(ctx, r.call.In(w)) // If this fails, the worktree catches up at its next read.
	}
	for _, path := range paths {
		// A file that is missing now holds nothing.
		_ = r.noteIfHeld(string(path), string(path)+", as part of a name or of stepseal's own wording")
	}
	return nil
}

// scrubFile replaces a file atomically if mask changes it.
func (r *removal) scrubFile(path string, mask func([]byte) []byte) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	masked := mask(content)
	if bytes.Equal(masked, content) {
		return nil
	}
	r.result.Files++
	return renameio.WriteFile(path, masked, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func (r *removal) noteIfHeld(path, place string) error {
	isHeld, err := r.fileHolds(path)
	if isHeld {
		r.noteRemaining(place)
	}
	return err
}

// fileHolds reports whether a path is a regular file that holds the whole text.
func (r *removal) fileHolds(path string) (bool, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	return r.whole.StreamHolds(file)
}

// searchReplacedStates looks in the states that `recover` kept. Like a backup, such
// a state is never edited, and its store may not even open. It can only be dropped.
func (r *removal) searchReplacedStates(ctx context.Context, drop bool) error {
	parent := statedir.Replaced(r.ctl.StateDir())
	entries, _ := os.ReadDir(parent) // The folder exists only after a `recover`.
	for _, entry := range entries {
		dir := filepath.Join(parent, entry.Name())
		isHeld, err := r.folderHolds(ctx, dir)
		if err != nil {
			return fmt.Errorf("search %s: %w", dir, err)
		}
		if !isHeld {
			continue
		}
		r.result.OtherCopies = append(r.result.OtherCopies, "the state that `stepseal recover` replaced, in "+dir)
		if drop {
			if err := workspace.RemoveAll(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *removal) folderHolds(ctx context.Context, dir string) (isHeld bool, err error) {
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if filepath.Dir(path) == dir && filepath.Ext(path) == ".pack" {
			isHeld, err = workspace.PackHolds(ctx, r.call.Worktree, path, r.whole.StreamHolds)
		} else {
			isHeld, err = r.fileHolds(path)
		}
		if isHeld {
			return fs.SkipAll
		}
		return err
	})
	return isHeld, err
}
