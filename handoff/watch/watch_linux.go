package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// contentEvents are about what a name holds. A write through a memory mapping raises
	// only IN_CLOSE_WRITE, when the mapping ends.
	contentEvents = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE
	// nameEvents say that a name now means something else, or nothing.
	nameEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF

	// maxChanged bounds the paths that wait to be taken.
	maxChanged = 20_000
	// batchPause lets a burst of events gather, so that each does not wake the process.
	batchPause = 5 * time.Millisecond
)

// Watcher collects the paths that change under one folder. Only one goroutine may use it at a time.
type Watcher struct {
	root     string
	onChange func()
	queue    *os.File
	fd       int           // of queue; it may be used only under mu, while isLost is false
	done     chan struct{} // closed when the watcher is lost

	mu      sync.Mutex // no other lock is taken while it is held
	isLost  bool
	paths   map[int][]string // by watch; a file with hard links may have several
	folders map[string]folder
	changed map[string]bool
	muted   map[string]bool
	bell    bell
	audit   auditState
	buffer  [4096]byte
}

// folder is a folder that is watched.
type folder struct {
	watch int
	id    fileID
	files int // how many it held when they were last counted
}

// bell is what [Watcher.Listen] waits for.
type bell struct {
	watch  int
	names  []string
	isRung bool
}

type fileID struct{ device, inode uint64 }

// Start watches root, and the folders under it that choose picks. onChange is called when there
// is something to take, and must neither block nor lock. An error says in plain words why root cannot be watched.
func Start(root string, choose Chooser, onChange func()) (*Watcher, error) {
	if !instances.take() {
		return nil, instances.exhausted()
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		instances.release(1)
		if errors.Is(err, unix.EMFILE) {
			return nil, instances.exhausted()
		}
		return nil, fmt.Errorf("inotify cannot be used: %w", err)
	}

	w := &Watcher{
		root:     root,
		onChange: onChange,
		queue:    os.NewFile(uintptr(fd), "inotify"),
		fd:       fd,
		done:     make(chan struct{}),
		paths:    map[int][]string{},
		folders:  map[string]folder{},
		changed:  map[string]bool{},
		muted:    map[string]bool{},
		audit:    newAuditState(),
	}
	go w.keepDraining()
	walk := walk{Watcher: w, choose: choose, isFirst: true}
	err = walk.enter([]string{""})
	if err == nil && !w.IsWatched("") {
		err = fmt.Errorf("%s is gone", root)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	go w.keepAuditing()
	return w, nil
}

// Listen also has onChange called when a file with one of these names leaves a folder, which may be
// anywhere. That gives nothing to take. It is only a hint, so it does nothing if the folder cannot be watched.
func (w *Watcher) Listen(folder string, names ...string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isLost {
		return
	}
	if watch, err := unix.InotifyAddWatch(w.fd, folder, unix.IN_DELETE|unix.IN_MOVED_FROM|unix.IN_MASK_ADD); err == nil {
		w.bell = bell{watch: watch, names: names}
	}
}

// Take returns the paths that may have changed since the last call. A folder stands for everything
// in it. The caller must pass the paths to [Watcher.Renew] before it reads them.
func (w *Watcher) Take() ([]string, error) {
	if w.isSmall() {
		w.findSilentChanges()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.drain()
	if w.isLost {
		return nil, ErrLost
	}
	changed := slices.Collect(maps.Keys(w.changed))
	w.changed = map[string]bool{}
	return changed, nil
}

// Mute stops reports of writes to a file, until it is replaced or renewed.
func (w *Watcher) Mute(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.isLost && !w.changed[path] {
		w.muted[path] = true
	}
}

// IsWatched reports whether a path is a folder that is watched.
func (w *Watcher) IsWatched(path string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, isWatched := w.folders[path]
	return isWatched
}

// Folders returns how many folders are watched.
func (w *Watcher) Folders() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.folders)
}

// Close gives the watches back to the system.
func (w *Watcher) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lose()
}

// lose ends the watcher. The caller holds mu.
func (w *Watcher) lose() {
	if w.isLost {
		return
	}
	w.isLost = true
	watches.release(len(w.paths))
	instances.release(1)
	close(w.done)
	go w.queue.Close() // This waits for keepDraining, which may be waiting for mu.
}

// keepDraining empties the kernel's queue as it fills, so that it does not overflow.
func (w *Watcher) keepDraining() {
	conn, err := w.queue.SyscallConn()
	for err == nil {
		err = conn.Read(func(uintptr) (hadEvents bool) {
			w.mu.Lock()
			defer w.mu.Unlock()
			return w.drain()
		})
		time.Sleep(batchPause)
	}
}

// drain handles every event that is queued, and reports whether there were any. The caller holds mu.
func (w *Watcher) drain() (hadEvents bool) {
	for !w.isLost {
		length, err := unix.Read(w.fd, w.buffer[:])
		switch {
		case errors.Is(err, unix.EAGAIN):
			return hadEvents
		case errors.Is(err, unix.EINTR):
		case err != nil:
			w.lose()
		default:
			w.handleAll(w.buffer[:length])
		}
		hadEvents = true
		if w.isLost || len(w.changed) > 0 || w.bell.isRung {
			w.bell.isRung = false
			w.onChange()
		}
	}
	return hadEvents
}

// handleAll decodes events. Each is a watch, a mask, a cookie and a length, and then a padded name of that length.
func (w *Watcher) handleAll(events []byte) {
	for len(events) > 0 && !w.isLost {
		watch := int(int32(binary.NativeEndian.Uint32(events)))
		mask := binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
		name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")
		w.handle(watch, mask, string(name))
		events = events[end:]
	}
}

func (w *Watcher) handle(watch int, mask uint32, name string) {
	if mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 {
		w.lose()
		return
	}
	if watch == w.bell.watch && slices.Contains(w.bell.names, name) {
		w.bell.isRung = true
	}
	paths, isKnown := w.paths[watch]
	if isKnown && mask&unix.IN_IGNORED != 0 { // The kernel has removed the watch.
		delete(w.paths, watch)
		watches.release(1)
	}
	for _, path := range paths {
		path = Join(path, name)
		if mask&contentEvents == 0 || mask&unix.IN_ISDIR != 0 {
			delete(w.muted, path)
		}
		w.note(path)
	}
}

// note records that a path has changed. The caller holds mu.
func (w *Watcher) note(path string) {
	switch {
	case path == "" || len(w.changed) >= maxChanged:
		w.lose()
	case !w.muted[path]:
		w.changed[path] = true
	}
}
