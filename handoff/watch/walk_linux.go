package watch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// Renew brings the watches at and under some paths up to date with the disk. Every change after
// it returns is reported, so whoever reads the paths next misses nothing. After an error, close the watcher.
func (w *Watcher) Renew(paths []string, choose Chooser) error {
	w.forget(paths)
	walk := walk{Watcher: w, choose: choose}
	for _, path := range paths {
		if !w.IsWatched(Parent(path)) {
			continue // It is under another of the paths.
		}
		var status unix.Stat_t
		if unix.Lstat(w.abs(path), &status) != nil {
			continue
		}
		if err := walk.visit(path, &status); err != nil {
			return err
		}
	}
	return walk.enter(nil)
}

// forget drops the folders' watches and the mutes that are at or under some paths.
func (w *Watcher) forget(paths []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	folders := map[string]bool{}
	for _, path := range paths {
		delete(w.muted, path)
		if _, isWatched := w.folders[path]; isWatched {
			folders[path] = true
		}
	}
	if len(folders) == 0 || w.isLost {
		return
	}

	maps.DeleteFunc(w.muted, func(path string, _ bool) bool { return IsCovered(path, folders) })
	for path, old := range w.folders {
		if !IsCovered(path, folders) {
			continue
		}
		delete(w.folders, path)
		names, isLive := w.paths[old.watch]
		names = slices.DeleteFunc(names, func(name string) bool { return name == path })
		if len(names) > 0 {
			w.paths[old.watch] = names
		} else if isLive {
			_, _ = unix.InotifyRmWatch(w.fd, uint32(old.watch)) // It fails only if the folder is already gone.
			delete(w.paths, old.watch)
			watches.release(1)
		}
	}
}

func (w *Watcher) abs(path string) string { return filepath.Join(w.root, path) }

// walk adds watches, one level of folders at a time, because a [Chooser] may start a process.
type walk struct {
	*Watcher
	choose  Chooser
	isFirst bool     // it covers the whole tree
	found   []string // the next level
	// device is the latest whose file system was found to be reliable.
	device uint64
}

// enter watches some folders, and then those that are chosen from what has been found.
func (w *walk) enter(folders []string) error {
	for {
		for _, path := range folders {
			// The folder's parent reports a folder that has gone meanwhile.
			if err := w.watchFolder(path); err != nil && !isGone(err) {
				return err
			}
		}
		if len(w.found) == 0 {
			return nil
		}
		var err error
		folders, err = w.choose(w.found)
		if err != nil {
			return err
		}
		w.found = nil
	}
}

// watchFolder watches a folder before it lists it, so that each entry is either listed or reported.
func (w *walk) watchFolder(path string) error {
	watch, _, err := w.addWatch(path, nameEvents|contentEvents|unix.IN_ONLYDIR)
	if err != nil {
		return err
	}
	record := folder{watch: watch}
	defer func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.folders[path] = record
	}()

	record.id, err = w.list(path, func(entry string, status *unix.Stat_t) error {
		record.files++
		return w.visit(entry, status)
	})
	if err != nil || record.id.device == w.device {
		return err
	}
	w.device = record.id.device
	return checkFileSystem(w.abs(path))
}

// visit handles one entry of a watched folder.
func (w *walk) visit(path string, status *unix.Stat_t) error {
	kind := status.Mode & unix.S_IFMT
	if kind == unix.S_IFDIR || filepath.Base(path) == ".git" {
		w.found = append(w.found, path)
		return nil
	}
	w.noteSeen(path, status)
	if kind != unix.S_IFREG || status.Nlink <= 1 {
		return nil
	}

	// A folder hears only of writes through its own names, so a file with several gets a watch of its own.
	_, isNew, err := w.addWatch(path, contentEvents)
	if isGone(err) || errors.Is(err, unix.EACCES) {
		return nil // A file that cannot be read has no content to follow, and the audit sees that change.
	}
	if isNew && !w.isFirst {
		return ErrLost // Its other names may be anywhere in the tree.
	}
	return err
}

// addWatch watches a path. isNew is false if the same file or folder was already watched.
func (w *Watcher) addWatch(path string, events uint32) (watch int, isNew bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isLost {
		return 0, false, ErrLost
	}
	watch, err = unix.InotifyAddWatch(w.fd, w.abs(path), events|unix.IN_DONT_FOLLOW|unix.IN_MASK_ADD)
	if errors.Is(err, unix.ENOSPC) {
		return 0, false, watches.exhausted()
	}
	if err != nil {
		return 0, false, fmt.Errorf("%s cannot be watched: %w", cmp.Or(path, w.root), err)
	}

	names, isKnown := w.paths[watch]
	if !isKnown && !watches.take() {
		return 0, false, watches.exhausted()
	}
	if !slices.Contains(names, path) {
		w.paths[watch] = append(names, path)
	}
	return watch, !isKnown, nil
}

// list calls visit for each entry of a folder, and returns the folder's identity.
func (w *Watcher) list(path string, visit func(entry string, status *unix.Stat_t) error) (fileID, error) {
	fd, err := unix.Open(w.abs(path), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return fileID{}, fmt.Errorf("%s cannot be read: %w", w.abs(path), err)
	}
	dir := os.NewFile(uintptr(fd), w.abs(path))
	defer dir.Close()

	var status unix.Stat_t
	if err := unix.Fstat(fd, &status); err != nil {
		return fileID{}, err
	}
	id := fileID{device: status.Dev, inode: status.Ino}
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return id, err
	}
	for _, name := range names {
		if unix.Fstatat(fd, name, &status, unix.AT_SYMLINK_NOFOLLOW) != nil {
			continue
		}
		if err := visit(Join(path, name), &status); err != nil {
			return id, err
		}
	}
	return id, nil
}

func isGone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}
