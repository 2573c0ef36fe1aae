//go:build !linux

package watch

import "errors"

// Watcher cannot be started on this system. On macOS, kqueue needs a descriptor for each file,
// and FSEvents needs cgo.
type Watcher struct{}

// Start always fails.
func Start(string, Chooser, func()) (*Watcher, error) {
	return nil, errors.New("files are watched only on Linux")
}

// Listen is never called.
func (*Watcher) Listen(string, ...string) {}

// Take is never called.
func (*Watcher) Take() ([]string, error) { return nil, ErrLost }

// Renew is never called.
func (*Watcher) Renew([]string, Chooser) error { return ErrLost }

// Mute is never called.
func (*Watcher) Mute(string) {}

// IsWatched is never called.
func (*Watcher) IsWatched(string) bool { return false }

// Folders is never called.
func (*Watcher) Folders() int { return 0 }

// Close is never called.
func (*Watcher) Close() {}
