package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/stepseal/stepseal/handoff/fault"
)

// A fileSwap replaces files in a working tree, all of them or none. It works in a
// folder in the git directory:
//
//  1. It writes every new file under new/. Whatever is likely to fail, such as a
//     smudge filter or a full disk, fails here, before the working tree is touched.
//  2. It writes a journal of the paths.
//  3. It renames the old files to old/, and the new files into place.
//  4. It deletes the journal. Until then, the journal is enough to undo step 3.
type fileSwap struct {
	root, dir string
	changes   []rawChange
	journal   swapJournal
	dirModes  map[string]fs.FileMode // for the folders that it has to create
}

// swapJournal lists what a swap does, in order.
type swapJournal struct {
	// Old are moved out of the working tree. Each is kept as old/N, by its index.
	Old []swapEntry
	// New are then moved into it.
	New []swapEntry
	// NewDirs are the folders that did not exist before, outermost first.
	NewDirs []string
}

// swapEntry identifies a file well enough to notice that someone has edited it.
type swapEntry struct {
	Path    string
	IsDir   bool
	Size    int64
	ModTime int64 // in nanoseconds
}

func newSwapEntry(name string, info fs.FileInfo) swapEntry {
	return swapEntry{Path: name, IsDir: info.IsDir(), Size: info.Size(), ModTime: info.ModTime().UnixNano()}
}

func (e swapEntry) matches(file string) bool {
	info, err := os.Lstat(file)
	if err != nil || info.IsDir() != e.IsDir {
		return false
	}
	isLink := info.Mode()&fs.ModeSymlink != 0 // A link's time is lost when it moves to another file system.
	return e.IsDir || info.Size() == e.Size && (isLink || info.ModTime().UnixNano() == e.ModTime)
}

func swapDir(w *Worktree) string { return filepath.Join(w.GitDir, "stepseal-restore") }

func (s *fileSwap) journalPath() string        { return filepath.Join(s.dir, "journal") }
func (s *fileSwap) newPath(name string) string { return filepath.Join(s.dir, "new", name) }
func (s *fileSwap) oldPath(i int) string       { return filepath.Join(s.dir, "old", strconv.Itoa(i)) }

// newFileSwap notes the state of the files that changes replace.
func newFileSwap(w *Worktree, changes []rawChange) (*fileSwap, error) {
	s := &fileSwap{root: w.Root, dir: swapDir(w), changes: changes}

	var dirsInTheWay []swapEntry
	for _, change := range changes {
		if !hasRealParents(s.root, change.path) {
			continue // Nothing is there. A link in place of a folder leads to other files.
		}
		info, err := os.Lstat(w.abs(change.path))
		if isAbsent(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		switch {
		case info.IsDir() && writesFile(change):
			// It holds no file but those that are deleted, as findUnsavedFile has checked.
			dirsInTheWay = append(dirsInTheWay, newSwapEntry(change.path, info))
		case !info.IsDir() && change.status != 'A':
			s.journal.Old = append(s.journal.Old, newSwapEntry(change.path, info))

		}
	}
	s.journal.Old = append(s.journal.Old, dirsInTheWay...)

	isListed := map[string]bool{}
	for _, change := range changes {
		if change.status == 'D' {
			continue
		}
		dirs := parentDirs(change.path)
		if change.newMode == modeSubmodule {
			dirs = append(dirs, change.path)
		}
		isNew := false
		for _, dir := range dirs {
			isNew = isNew || !isRealDir(w.abs(dir))
			if isNew && !isListed[dir] {
				isListed[dir] = true
				s.journal.NewDirs = append(s.journal.NewDirs, dir)
			}
		}
	}
	return s, nil
}

func writesFile(change rawChange) bool {
	return change.status != 'D' && change.newMode != modeSubmodule
}

// hasRealParents reports whether every folder above a path exists and is not a link.
func hasRealParents(root, name string) bool {
	return !slices.ContainsFunc(parentDirs(name), func(dir string) bool { return !isRealDir(filepath.Join(root, dir)) })
}

func isRealDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// prepare writes the new files, without touching the working tree. g has an index of its own.
func (s *fileSwap) prepare(ctx context.Context, g git, targetTree string, originals originalsIndex) error {
	s.dirModes = originals.DirModes
	for _, name := range []string{"new", "old"} {
		if err := os.MkdirAll(filepath.Join(s.dir, name), 0o700); err != nil {
			return err
		}
	}

	var fromGit []string
	for _, change := range s.changes {
		if _, hasOriginal := originals.find(change); writesFile(change) && !hasOriginal {
			fromGit = append(fromGit, change.path)
		}
	}
	if err := s.checkOut(ctx, g, targetTree, fromGit); err != nil {
		return err
	}

	for _, change := range s.changes {
		if !writesFile(change) {
			continue
		}
		staged := s.newPath(change.path)
		if file, ok := originals.find(change); ok {
			if err := os.MkdirAll(filepath.Dir(staged), 0o700); err != nil {
				return err
			}
			if err := copyRegularFile(file.copyPath, staged, file.Mode); err != nil {
				return err
			}
		} else {
			keepPrivate(filepath.Join(s.root, change.path), staged)
		}
		info, err := os.Lstat(staged)
		if err != nil {
			return err
		}
		s.journal.New = append(s.journal.New, newSwapEntry(change.path, info))
	}
	return nil
}

// checkOut has git write files of a tree under new/, through the user's filters.
func (s *fileSwap) checkOut(ctx context.Context, g git, tree string, names []string) error {
	// This also refuses a tree with a dangerous path, such as one inside .git.
	if err := g.run(ctx, "read-tree", "--no-sparse-checkout", tree); err != nil {
		return err
	}
	g = g.inputRecords(names)
	changesAttributes := slices.ContainsFunc(s.changes, func(c rawChange) bool { return path.Base(c.path) == ".gitattributes" })
	if changesAttributes {
		// In an empty folder git takes the attributes from the tree, not from the working tree.
		return g.in(filepath.Dir(s.dir), s.newPath("")).run(ctx, "checkout-index", "-z", "--stdin")
	}
	// A filter may be a script of the project's, so git runs in the working tree if it can.
	return g.run(ctx, "checkout-index", "--prefix="+s.newPath("")+"/", "-z", "--stdin")
}

// keepPrivate denies a new file to its group or to others, if the file that it
// replaces denied them all access. Git gives each file the mode of the umask.
func keepPrivate(old, replacement string) {
	oldInfo, oldErr := os.Lstat(old)
	info, err := os.Lstat(replacement)
	if oldErr != nil || err != nil || !oldInfo.Mode().IsRegular() || !info.Mode().IsRegular() {
		return
	}
	const groupBits, otherBits fs.FileMode = 0o070, 0o007
	mode := info.Mode()
	for _, bits := range []fs.FileMode{groupBits, otherBits} {
		if oldInfo.Mode()&bits == 0 {
			mode &^= bits
		}
	}
	_ = os.Chmod(replacement, mode) // Some file systems have no modes.
}

// apply swaps the files. If it fails, it undoes what it has done.
func (s *fileSwap) apply() error {
	err := writeGob(s.journalPath(), s.journal)
	if err == nil {
		err = s.moveFiles()
	}
	if err == nil {
		err = os.Remove(s.journalPath())
	}
	if err == nil {
		s.removeEmptyDirs()
		s.discard()
		return nil
	}

	if undoErr := s.undo(); undoErr != nil {
		return fault.New(fault.Failed, "%v; putting the files back failed too: %v", err, undoErr).
			Try("put that right, and the next restore or host finishes putting them back")
	}
	if fault.Is(err, fault.Conflict) {
		return err
	}
	return fmt.Errorf("no file was changed: %w", err)
}

func (s *fileSwap) moveFiles() error {
	for i, entry := range s.journal.Old {
		file := filepath.Join(s.root, entry.Path)
		if !entry.matches(file) {
			return changedDuringRestore(entry.Path)
		}
		if entry.IsDir && (unsavedFinder{root: s.root}).findUnder(entry.Path) != "" {
			return changedDuringRestore(entry.Path)
		}
		if err := moveFile(file, s.oldPath(i)); err != nil {
			return err
		}
	}
	for _, dir := range s.journal.NewDirs {
		if err := os.Mkdir(filepath.Join(s.root, dir), 0o777); err != nil {
			return err
		}
	}
	for _, entry := range s.journal.New {
		file := filepath.Join(s.root, entry.Path)
		if exists(file) {
			return changedDuringRestore(entry.Path)
		}
		if err := moveFile(s.newPath(entry.Path), file); err != nil {
			return err
		}
	}
	for _, dir := range s.journal.NewDirs {
		if mode, ok := s.dirModes[dir]; ok {
			_ = os.Chmod(filepath.Join(s.root, dir), mode) // Some file systems have no modes.
		}
	}
	return nil
}

// removeEmptyDirs removes the folders that the deleted files have left empty, as git does.
func (s *fileSwap) removeEmptyDirs() {
	isNew := setOf(s.journal.NewDirs)
	for _, change := range s.changes {
		if change.status != 'D' {
			continue
		}
		// The path itself is a folder if it was a submodule.
		for _, dir := range slices.Backward(append(parentDirs(change.path), change.path)) {
			if hasRealParents(s.root, dir) && !isNew[dir] {
				_ = syscall.Rmdir(filepath.Join(s.root, dir)) // This fails unless it is an empty folder.
			}
		}
	}
}

// undo reverses as much of moveFiles as has happened. It may be interrupted and
// repeated. A file that someone has edited since it was moved into place is left as it is.
func (s *fileSwap) undo() error {
	for _, entry := range slices.Backward(s.journal.New) {
		file := filepath.Join(s.root, entry.Path)
		wasMoved := !exists(s.newPath(entry.Path))
		if wasMoved && entry.matches(file) {
			if err := moveFile(file, s.newPath(entry.Path)); err != nil {
				return err
			}
		}
	}
	for _, dir := range slices.Backward(s.journal.NewDirs) {
		if hasRealParents(s.root, dir) {
			_ = syscall.Rmdir(filepath.Join(s.root, dir)) // It stays if the user has put something in it.
		}
	}
	for i, entry := range slices.Backward(s.journal.Old) {
		file := filepath.Join(s.root, entry.Path)
		if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) || !exists(s.oldPath(i)) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := moveFile(s.oldPath(i), file); err != nil {
			return err
		}
	}
	if err := os.Remove(s.journalPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.discard()
	return nil
}

// discard removes the swap's folder. If that fails, the next swap removes it.
func (s *fileSwap) discard() { _ = RemoveAll(s.dir) }

// UndoInterruptedRestore puts back the files of a [Worktree.Restore] that was killed
// partway, if there was one. No restore may be under way in the worktree.
func UndoInterruptedRestore(w *Worktree) error {
	s := &fileSwap{root: w.Root, dir: swapDir(w)}
	err := readGob(s.journalPath(), &s.journal)
	if errors.Is(err, fs.ErrNotExist) {
		return RemoveAll(s.dir)
	}
	if err == nil {
		err = s.undo()
	}
	if err != nil {
		return fmt.Errorf("undo an interrupted restore, whose files are in %s: %w", s.dir, err)
	}
	return nil
}

// rename is a variable so that tests can make it fail.
var rename = os.Rename

// moveFile renames a file, a link or a folder that holds no file. If the two paths are on
// different file systems it copies, so that the target still appears whole or not at all.
func moveFile(from, to string) error {
	err := rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	switch {
	case info.IsDir():
		err = os.Mkdir(to, info.Mode().Perm())
	case info.Mode().IsRegular():
		err = copyWhole(from, to, info)
	default:
		var target string
		target, err = os.Readlink(from)
		if err == nil {
			err = os.Symlink(target, to)
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(from)
}

func copyWhole(from, to string, info fs.FileInfo) error {
	temp := filepath.Join(filepath.Dir(to), ".stepseal-restore.tmp")
	defer os.Remove(temp)
	if err := copyRegularFile(from, temp, info.Mode()); err != nil {
		return err
	}
	if err := os.Chtimes(temp, info.ModTime(), info.ModTime()); err != nil {
		return err
	}
	return os.Rename(temp, to)
}
