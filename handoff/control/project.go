package control

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lesson"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// handoff.md goes in the first of these places that no one else has taken.
const (
	handoffFile     = "handoff.md"
	handoffFallback = ".stepseal/handoff.md"
)

// stagingFile is a projection that is being written.
const stagingFile = ".stepseal-handoff.tmp"

// snapshot reads the working tree without stepseal's own files.
func snapshot(ctx context.Context, w *workspace.Worktree) (workspace.Snapshot, error) {
	omit := lesson.Paths(w.Root)
	if path := filepath.Join(w.Root, featureFile); ownFeatures(path) || missing(path) {
		omit = append(omit, featureFile)
	}
	for _, name := range []string{handoffFile, handoffFallback} {
		if vacant(w.Root, name) {
			omit = append(omit, name)
		}
	}
	return w.Snapshot(ctx, omit)
}

// vacant reports whether a name holds nothing, or a file that stepseal wrote.
func vacant(root, name string) bool {
	path := filepath.Join(root, name)
	return missing(path) || marked(path)
}

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func marked(path string) bool { return opensWith(path, handoff.Marker) }

func opensWith(path, marker string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false // Opening a named pipe would wait for its writer.
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head := make([]byte, len(marker))
	_, err = io.ReadFull(file, head)
	return err == nil && string(head) == marker
}

// handoffPath chooses where handoff.md goes. A file that the task was imported
// from is taken, whoever wrote it.
// Once in the second place it stays there, so that it never takes the name of
// a user's file that is only missing for now.
func handoffPath(root string, task *contract.Contract) (string, error) {
	if marked(filepath.Join(root, handoffFallback)) && !marked(filepath.Join(root, handoffFile)) && !task.Imported(handoffFallback) {
		return handoffFallback, nil
	}
	for _, name := range []string{handoffFile, handoffFallback} {
		if unrivalled(filepath.Join(root, name)) && vacant(root, name) && !task.Imported(name) {
			return name, nil
		}
	}
	return "", fmt.Errorf("%s and %s are both someone else's", handoffFile, handoffFallback)
}

// unrivalled reports whether a path's folder is no link, which could lead out of
// the repository, and has no name that differs from the file's only in letter
// case, which some file systems make the same file.
func unrivalled(path string) bool {
	dir, base := filepath.Split(path)
	if info, err := os.Lstat(filepath.Clean(dir)); err == nil && !info.IsDir() {
		return false
	}
	entries, _ := os.ReadDir(dir) // A missing folder holds no rival.
	return !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() != base && strings.EqualFold(e.Name(), base) })
}

// projection is a state, and the texts that are compiled from it.
type projection struct {
	state                      handoff.State
	packet, document, features string
}

// update compiles only what may differ. Most looks find nothing new, and the
// texts of a task with thousands of steps take tens of milliseconds.
func (p *projection) update(state handoff.State) {
	if !reflect.DeepEqual(p.state.Task, state.Task) {
		p.features = plan.FeatureList(&state.Task)
	} else if p.state.Task = state.Task; reflect.DeepEqual(p.state, state) { // The steps are not compared twice.
		return
	}
	p.state = state
	p.packet = brief(state)
	p.document = handoff.Document(state)
}

// project rewrites handoff.md and the packet file, unless a later look has
// already done so.
func (ctl *Controller) project(call *Call, state handoff.State, began Moment) error {
	w := call.Worktree
	d := ctl.desk(call.Worktree)
	d.mu.Lock()
	defer d.mu.Unlock()
	place, err := ctl.store.Place(w.ID)
	if err != nil || place.Task != state.Task.ID || began < d.projected {
		return err
	}
	d.shown.update(state)
	d.projected = began
	if err := ctl.writePacket(w, d.shown.packet); err != nil {
		return err
	}
	name, err := handoffPath(w.Root, &state.Task.Contract)
	if err != nil {
		return err
	}
	if err := hide(w, name, call.TrackHandoff, &state.Task.Contract); err != nil {
		return err
	}
	return errors.Join(replaceFile(filepath.Join(w.Root, name), w.GitDir, []byte(d.shown.document)), projectFeatures(call, &state.Task, d.shown.features))
}

// hide keeps our file, and only ours, out of `git status`, and removes a copy
// of ours from the other place, where it would go out of date.
func hide(w *workspace.Worktree, name string, track bool, task *contract.Contract) error {
	other := handoffFallback
	if name == other {
		other = handoffFile
	}
	if path := filepath.Join(w.Root, other); marked(path) && !task.Imported(other) {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	if track {
		return w.Unexclude([]string{name, other})
	}
	if !vacant(w.Root, other) {
		if err := w.Unexclude([]string{other}); err != nil {
			return err
		}
	}
	return w.Exclude([]string{name})
}

// replaceFile writes a file atomically, if it differs. The temporary file goes
// in staging, where no snapshot sees it, unless that is another file system.
func replaceFile(path, staging string, content []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	var err error
	for _, dir := range []string{staging, filepath.Dir(path)} {
		temp := filepath.Join(dir, stagingFile)
		if err = os.WriteFile(temp, content, 0o644); err == nil {
			if err = os.Rename(temp, path); err == nil {
				return nil
			}
		}
		_ = os.Remove(temp)
	}
	return err
}

// PacketFile returns the path of a worktree's packet, which every look keeps current.
// Any look since a moment will do, unless that is zero.
func (ctl *Controller) PacketFile(ctx context.Context, call *Call, since Moment) (string, error) {
	if _, seen := ctl.Seen(call, since); seen && since != 0 {
		return ctl.packetPath(call.Worktree), nil
	}
	_, err := ctl.Look(ctx, call)
	if errors.Is(err, ErrNoTask) {
		err = ctl.writePacket(call.Worktree, handoff.NoTask)
	}
	return ctl.packetPath(call.Worktree), err
}

func (ctl *Controller) packetPath(w *workspace.Worktree) string {
	return filepath.Join(ctl.dir, "worktrees", w.ID, "packet.md")
}

func (ctl *Controller) writePacket(w *workspace.Worktree, text string) error {
	path := ctl.packetPath(w)
	return replaceFile(path, filepath.Dir(path), []byte(text))
}

// brief is the packet, or on another branch the offer of a new task.
func brief(state handoff.State) string {
	if state.Drift.BranchChanged {
		return handoff.OtherBranch(state)
	}
	return handoff.Packet(state, handoff.DefaultBudget)
}

// projectElsewhere rewrites handoff.md in the other worktrees that work on a task.
func (ctl *Controller) projectElsewhere(ctx context.Context, call *Call, task contract.TaskID) {
	places, _ := ctl.store.Places() // Each catches up at its own next look.
	for _, place := range places {
		if place.Task != task || place.Worktree == call.Worktree.ID {
			continue
		}
		if w, ok := place.Find(ctx, call.Worktree); ok {
			there := call.following(task)
			there.Worktree = w
			_, _ = ctl.Look(ctx, there)
		}
	}
}

// Find opens a place's worktree, if it is still where it was and still part of
// the same repository as sibling.
func (p Place) Find(ctx context.Context, sibling *workspace.Worktree) (*workspace.Worktree, bool) {
	if p.Worktree == sibling.ID {
		return sibling, true
	}
	w, err := workspace.Find(ctx, p.Root)
	return w, err == nil && w.ID == p.Worktree && w.CommonDir == sibling.CommonDir
}
