package board

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/stepseal/stepseal/session/api"
)

// Watch calls send with the board, at once and after every change. It returns
// when ctx ends or send fails. A slow watcher misses boards and delays no one.
func (b *Board) Watch(ctx context.Context, send func(api.Board) error) error {
	boards := make(chan api.Board, 1)
	lastViewed := b.watchers.add(boards)
	defer b.watchers.remove(boards)
	b.Refresh()

	var sent api.Board
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case board := <-boards:
			board.LastViewed = lastViewed
			if reflect.DeepEqual(board, sent) {
				continue
			}
			if err := send(board); err != nil {
				return err
			}
			sent = board
		}
	}
}

// IsWatched reports whether any workbench is watching the board.
func (b *Board) IsWatched() bool { return b.watchers.count() > 0 }

// watchers is the set of workbenches that watch one board.
type watchers struct {
	// lastViewedPath is a file that says when the last workbench was closed. The
	// time is kept on disk because the host exits when it is idle.
	lastViewedPath string

	// mu guards the channels and the file. No lock is taken while it is held.
	mu       sync.Mutex
	channels map[chan api.Board]bool
}

// add adds a watcher. If it is the only one, add returns when the previous one left.
func (w *watchers) add(boards chan api.Board) (lastViewed time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.channels == nil {
		w.channels = map[chan api.Board]bool{}
	}
	w.channels[boards] = true

	// A missing or damaged file gives the zero time. If the file cannot be
	// removed, the next workbench merely repeats what happened meanwhile.
	text, _ := os.ReadFile(w.lastViewedPath)
	lastViewed, _ = time.Parse(time.RFC3339Nano, string(text))
	_ = os.Remove(w.lastViewedPath)
	return lastViewed
}

func (w *watchers) remove(boards chan api.Board) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.channels, boards)
	if len(w.channels) > 0 {
		return
	}
	if err := writeTime(w.lastViewedPath, time.Now()); err != nil {
		log.Printf("note when the workbench left: %v", err)
	}
}

func writeTime(path string, at time.Time) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(at.Format(time.RFC3339Nano)), 0o600)
}

func (w *watchers) count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.channels)
}

// send gives every watcher the board, in place of any board that it has not taken yet.
func (w *watchers) send(board api.Board) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for boards := range w.channels {
		select {
		case <-boards:
		default:
		}
		boards <- board
	}
}
