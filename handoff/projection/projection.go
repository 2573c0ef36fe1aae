// Package projection writes the files that show a task to people and agents:
// handoff.md and the feature list in the worktree, and the packet in the state
// folder. They are rewritten after every change and never read back as truth.
//
// A file that stepseal did not write is never overwritten.
package projection

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/stepseal/stepseal/handoff"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/plan"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/handoff/workspace"
)

// Writer keeps one worktree's projections up to date. It is not safe for
// concurrent use; package tree holds a lock around it.
type Writer struct {
	packetPath string

	// The texts are kept with the state that they were compiled from.
	state                      handoff.State
	packet, document, features string
}

// NewWriter returns the writer for a worktree of the repository whose state is in stateDir.
func NewWriter(stateDir, worktreeID string) *Writer {
	return &Writer{packetPath: statedir.Packet(stateDir, worktreeID)}
}

// PacketPath returns the file that holds the worktree's packet.
func (p *Writer) PacketPath() string { return p.packetPath }

// Write rewrites the files that differ from state. Unless track is set, it
// also hides them from `git status`.
func (p *Writer) Write(w *workspace.Worktree, state handoff.State, track bool) error {
	p.compile(state)
	if err := p.writePacket(p.packet); err != nil {
		return err
	}
	task := &state.Task.Contract
	name, err := chooseHandoffFile(w.Root, task)
	if err != nil {
		return err
	}
	if err := claimHandoffFile(w, name, task, track); err != nil {
		return err
	}

	// The two files are independent, so one is written even if the other fails.
	documentErr := replaceFile(filepath.Join(w.Root, name), w.GitDir, p.document)
	featuresErr := writeFeatures(w, &state.Task, p.features, track)
	return errors.Join(documentErr, featuresErr)
}

// WriteNoTask writes the packet of a worktree that has no current task.
func (p *Writer) WriteNoTask() error { return p.writePacket(handoff.NoTaskPacket) }

func (p *Writer) writePacket(text string) error {
	return replaceFile(p.packetPath, filepath.Dir(p.packetPath), text)
}

// compile rebuilds only the texts that may differ. Most reads find nothing new,
// and the texts of a task with thousands of steps take tens of milliseconds.
func (p *Writer) compile(state handoff.State) {
	if isSameTask(&p.state.Task, &state.Task) {
		// Sharing the slices saves the next comparison from walking every step again.
		p.state.Task = state.Task
		if reflect.DeepEqual(p.state, state) {
			return
		}
	} else {
		p.features = plan.FeatureList(&state.Task)
	}
	p.state = state
	p.packet = packetText(state)
	p.document = handoff.Document(state)
}

// isSameTask compares each step only once. All that a step's view adds to the contract is whether it is fresh.
func isSameTask(a, b *view.Task) bool {
	isEquallyFresh := func(a, b view.Step) bool { return a.Fresh == b.Fresh }
	return a.Next == b.Next && slices.EqualFunc(a.Steps, b.Steps, isEquallyFresh) && reflect.DeepEqual(a.Contract, b.Contract)
}

// packetText returns the packet or, on another branch, the offer of a new task.
func packetText(state handoff.State) string {
	if state.Drift.BranchChanged {
		return handoff.OtherBranchPacket(state)
	}
	return handoff.Packet(state, handoff.DefaultBudget)
}

// claimHandoffFile keeps our file, and only ours, out of `git status`. It also
// removes our copy from the other location, where it would go out of date.
func claimHandoffFile(w *workspace.Worktree, name string, task *contract.Contract, track bool) error {
	other := handoffFallback
	if name == handoffFallback {
		other = handoffFile
	}
	otherPath := filepath.Join(w.Root, other)
	if IsHandoff(otherPath) && !task.HasImported(other) {
		if err := os.Remove(otherPath); err != nil {
			return err
		}
	}
	if track {
		return w.Unexclude([]string{name, other})
	}
	if !isAvailable(w.Root, other) {
		if err := w.Unexclude([]string{other}); err != nil {
			return err
		}
	}
	return w.Exclude([]string{name})
}

// writeFeatures keeps the feature list while the task has steps. It leaves the
// file alone if it is someone else's, or if the task was imported from it.
func writeFeatures(w *workspace.Worktree, task *view.Task, list string, track bool) error {
	path := filepath.Join(w.Root, FeatureFile)
	if task.HasImported(FeatureFile) || !isSafeName(path) {
		return nil
	}
	ours := isFeatureList(path)
	if _, err := os.Lstat(path); err == nil && !ours {
		return w.Unexclude([]string{FeatureFile})
	}
	if _, steps := task.Progress(); steps == 0 {
		if ours {
			return os.Remove(path)
		}
		return nil
	}

	setVisibility := w.Exclude
	if track {
		setVisibility = w.Unexclude
	}
	if err := setVisibility([]string{FeatureFile}); err != nil {
		return err
	}
	return replaceFile(path, w.GitDir, list)
}

// replaceFile writes a file atomically, if its content differs. The temporary
// file goes in tempDir, where no snapshot sees it, unless that is on another
// file system.
//
// This does not use renameio, for two reasons. A projection can be rebuilt, so
// it is not worth a sync on every write. And its temporary file has a fixed
// name, so that one left by a crash is reused, and [Remove] can find it.
func replaceFile(path, tempDir, content string) error {
	if old, err := os.ReadFile(path); err == nil && string(old) == content {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	var err error
	for _, dir := range []string{tempDir, filepath.Dir(path)} {
		temp := filepath.Join(dir, tempFile)
		err = os.WriteFile(temp, []byte(content), 0o644)
		if err == nil {
			err = os.Rename(temp, path)
		}
		if err == nil {
			return nil
		}
		_ = os.Remove(temp)
	}
	return err
}
