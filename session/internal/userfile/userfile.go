// Package userfile finds and rewrites a file that belongs to the user, who may
// keep it behind a symbolic link and with a mode of their own.
package userfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// Read returns the text of a regular file. A missing file is not an error.
func Read(path string) (text string, exists bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", false, nil
	case err != nil:
		return "", false, err
	case !info.Mode().IsRegular():
		return "", false, fmt.Errorf("%s is not a regular file", path)
	}
	data, err := os.ReadFile(path)
	return string(data), true, err
}

// ResolveLinks follows the symbolic links in a path. Unlike [filepath.EvalSymlinks],
// it also follows a link to a file that does not exist yet.
func ResolveLinks(path string) string {
	const maxLinks = 40 // ends a loop of links
	for range maxLinks {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(dir, filepath.Base(path))
		}
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(path), next)
		}
		path = next
	}
	return path
}

// CheckWritable returns an error for a file that the user has made read-only.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only", path)
	}
	return nil
}

// Write replaces the text of a file atomically. It writes through symbolic links
// and keeps the file's mode. Only the user can read a new file or a new folder.
func Write(path, text string) error {
	if err := CheckWritable(path); err != nil {
		return err
	}
	path = ResolveLinks(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// The temporary file stays in the same folder, because the text may hold secrets.
	return renameio.WriteFile(path, []byte(text), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// SameFile reports whether two paths lead to the same existing file or folder.
func SameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// ExpandHome replaces a leading "~/" with the home folder.
func ExpandHome(path, home string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return path
}
