package copies

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// copyPath copies a file or a folder. If source itself is a link, it copies what that leads
// to. Links further down stay links, and sockets and pipes are left out.
//
// Files keep their times, so that a build tool sees them as older than the fresh checkout.
func copyPath(source, target string) error {
	source, err := filepath.EvalSymlinks(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // A dangling link has nothing to copy.
	}
	if err != nil {
		return err
	}
	if clonePath(source, target) == nil {
		return nil
	}
	return filepath.Walk(source, func(from string, info fs.FileInfo, err error) error {
		to := target + strings.TrimPrefix(from, source)
		switch {
		case err != nil:
		case info.IsDir():
			err = os.Mkdir(to, info.Mode().Perm()|0o700)
		case info.Mode()&fs.ModeSymlink != 0:
			err = copyLink(from, to)
		case info.Mode().IsRegular():
			err = copyFile(from, to, info)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil // One of the user's tools has just removed a file from its cache.
		}
		return err
	})
}

func copyLink(from, to string) error {
	destination, err := os.Readlink(from)
	if err != nil {
		return err
	}
	return os.Symlink(destination, to)
}

func copyFile(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source) // On Linux this shares the blocks, where the file system can.
	return errors.Join(err, target.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// isFolder reports whether path is a folder, or a link to one.
func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// relativeTo returns path's name inside dir. It does not follow links.
func relativeTo(dir, path string) (name string, isInside bool) {
	name, err := filepath.Rel(dir, path)
	return name, err == nil && filepath.IsLocal(name)
}
