package board

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"maps"
	"os"
	"reflect"
	"slices"
	"sync"

	"github.com/stepseal/stepseal/handoff/changes"
	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
	"github.com/stepseal/stepseal/session/api"
)

// Roster is how the boards of a host know of each other. Each posts its agent and
// the files that its task has changed, and reads the others'. The zero value is empty.
type Roster struct {
	// mu guards entries. No lock is taken while it is held.
	mu      sync.Mutex
	entries map[*Board]rosterEntry
}

// rosterEntry is what one board tells the others.
type rosterEntry struct {
	agent api.Peer // its Activity is empty if the worktree has no agent to show
	work  taskWork
}

// taskWork is the files that a worktree's active task has changed. It is zero if there is no such task.
type taskWork struct {
	task  contract.TaskID
	title string
	paths []contract.Path // in order
}

func (r *Roster) add(b *Board) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[*Board]rosterEntry{}
	}
	for other := range r.entries {
		other.inboxStale.raise() // A board that was alone has not listed its sealed files.
	}
	r.entries[b] = rosterEntry{}
}

func (r *Roster) remove(b *Board) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, b)
	for other := range r.entries {
		other.Redraw()
	}
}

func (r *Roster) hasSeveral() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.entries) > 1
}

// post replaces a board's entry, and has the others redrawn if it differs.
func (r *Roster) post(b *Board, entry rosterEntry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	previous := r.entries[b]
	isSameWait := previous.agent.Attention == entry.agent.Attention
	entry.agent.Seen = entry.agent.Seen || (isSameWait && previous.agent.Seen)
	if reflect.DeepEqual(previous, entry) {
		return
	}
	r.entries[b] = entry
	for other := range r.entries {
		if other != b {
			other.Redraw()
		}
	}
}

// read returns a board's own entry, and the others in the order of their folders.
func (r *Roster) read(b *Board) (own rosterEntry, others []rosterEntry) {
	r.mu.Lock()
	entries := maps.Clone(r.entries)
	r.mu.Unlock()
	own = entries[b]
	delete(entries, b)
	others = slices.SortedFunc(maps.Values(entries), func(a, b rosterEntry) int { return cmp.Compare(a.agent.Root, b.agent.Root) })
	return own, others
}

// peers lists the agents of the other worktrees.
func (b *Board) peers() []api.Peer {
	_, others := b.Roster.read(b)
	var peers []api.Peer
	for _, other := range others {
		if other.agent.Activity != "" {
			peers = append(peers, other.agent)
		}
	}
	return peers
}

// Overlaps lists the active tasks of other worktrees that have changed some of the same files as this one's.
func (b *Board) Overlaps() []view.Overlap {
	own, others := b.Roster.read(b)
	var overlaps []view.Overlap
	for _, other := range others {
		if other.work.task == own.work.task {
			continue
		}
		shared := slices.DeleteFunc(slices.Clone(own.work.paths), func(path contract.Path) bool {
			_, isShared := slices.BinarySearch(other.work.paths, path)
			return !isShared
		})
		if len(shared) == 0 {
			continue
		}
		// Nothing tells a board that its worktree was deleted.
		if _, err := os.Stat(other.agent.Root); err == nil {
			overlaps = append(overlaps, view.Overlap{Task: other.work.task, Title: other.work.title, Root: other.agent.Root, Paths: shared})
		}
	}
	return overlaps
}

// tellAgentsOfOverlaps posts a bulletin for each overlap, and withdraws those of the overlaps that have ended.
func (b *Board) tellAgentsOfOverlaps(previous, current []view.Overlap) {
	const maxNamedPaths = 10
	bulletins := map[contract.TaskID]string{}
	for _, overlap := range previous {
		bulletins[overlap.Task] = ""
	}
	for _, overlap := range current {
		bulletins[overlap.Task] = fmt.Sprintf("stepseal: another task, %q, is being worked on in another worktree, and has also changed %s. "+
			"The two will be merged, so keep your edits there small, and do not reformat or move that code.",
			redact.Line(overlap.Title), overlap.PathsText(maxNamedPaths))
	}
	for task, text := range bulletins {
		b.ctl.Bulletins.Post(b.worktreeID, "overlap with "+task.String(), text)
	}
}

// sealedFiles remembers the files that a task had changed by its accepted checkpoint. Only the reader uses it.
type sealedFiles struct {
	task     contract.TaskID
	accepted contract.CheckpointID
	paths    []contract.Path
}

// readWork lists the files that the board's task has changed, sealed or not. It lists
// none while the board has no others to compare them with.
func (b *Board) readWork(ctx context.Context, board *api.Board, sealed *sealedFiles) taskWork {
	if board.Task == nil || board.Drift == nil || !control.IsActive(&board.Task.Contract) || !b.Roster.hasSeveral() {
		return taskWork{}
	}
	c := &board.Task.Contract
	if sealed.task != c.ID || sealed.accepted != c.Accepted {
		paths, err := changes.SealedPaths(ctx, b.ctl, b.Call().Worktree, c)
		if err != nil {
			log.Printf("list the sealed files of task %s: %v", c.ID, err)
		}
		*sealed = sealedFiles{task: c.ID, accepted: c.Accepted, paths: paths}
	}

	paths := slices.Clone(sealed.paths)
	for _, file := range board.Drift.Unverified {
		paths = append(paths, file.Path)
		if file.From != "" {
			paths = append(paths, file.From)
		}
	}
	slices.Sort(paths)
	return taskWork{task: c.ID, title: c.Title, paths: slices.Compact(paths)}
}
