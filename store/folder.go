package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Format is the version of the stored format.
const Format = 1

// minFree is the disk space below which nothing is written. Badger maps its
// files, so on a full disk it dies of SIGBUS instead of failing.
const minFree = 64 << 20

// What a store keeps in its folder.
const (
	FormatFile = "format"
	DataDir    = "badger"
)

// CheckFormat refuses a folder that this build cannot read, and changes nothing.
// The version is in a plain file, since opening Badger writes.
func CheckFormat(dir string) error {
	path := filepath.Join(dir, FormatFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) || err == nil && len(text) == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	switch {
	case err != nil || format < 1:
		return fault.New(fault.Failed, "%s does not hold a format version", path).Try("delete that file if this stepseal wrote the state")
	case format > Format:
		return fault.New(fault.Failed, "the state in %s has format %d, and this stepseal reads up to %d; it was left untouched", dir, format, Format).
			Try("upgrade stepseal")
	}
	return nil
}

func markFormat(dir string) error {
	path := filepath.Join(dir, FormatFile)
	if info, err := os.Stat(path); err == nil && info.Size() > 0 {
		return nil
	}
	return os.WriteFile(path, fmt.Appendln(nil, Format), 0o600)
}

// Present returns an error once the store's folder has been deleted or replaced.
// Badger would not notice: it would go on writing to files that no one can open.
func (s *Store) Present() error {
	if now, err := os.Stat(s.db.Opts().Dir); err != nil || !os.SameFile(now, s.folder) {
		return fault.New(fault.Failed, "the state folder %s was deleted while the host had it open", s.dir).
			Try("run `stepseal host stop`; `stepseal recover FILE` then brings back a backup")
	}
	return nil
}

// usable returns why a write is unsafe now, if it is.
func (s *Store) usable() error {
	if err := s.Present(); err != nil {
		return err
	}
	return writable(s.db.Opts().Dir, s.reserve)
}

func writable(dir string, need uint64) error {
	var stat unix.Statfs_t
	if err := errors.Join(unix.Access(dir, unix.W_OK), unix.Statfs(dir, &stat)); err != nil {
		return fault.New(fault.Failed, "cannot write in %s: %v; nothing was changed", dir, err).Try("make the state folder writable")
	}
	if stat.Bavail*uint64(stat.Bsize) < need {
		return fault.New(fault.Failed, "the disk that holds %s has under 64 MiB free; nothing was changed", dir).Try("free some space")
	}
	return nil
}
