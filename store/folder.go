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
	"github.com/stepseal/stepseal/handoff/statedir"
)

// Format is the version of the stored format. Format 2 adds kinds of event and fields
// that format 1 lacks, and changes none, so an older folder needs no conversion.
const Format = 2

// minFree is the disk space below which nothing is written. Badger maps its
// files, so on a full disk it dies of SIGBUS instead of failing.
const minFree = 64 << 20

// These are the names that a store uses in its folder.
const (
	FormatFile = "format"
	DataDir    = statedir.StoreName
)

// CheckFormat returns an error if this build cannot read the folder. It changes
// nothing. The version is kept in a plain file, because just opening Badger writes.
func CheckFormat(dir string) error {
	path := filepath.Join(dir, FormatFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if len(text) == 0 {
		return nil // A crash interrupted writeFormatFile, which will write it again.
	}

	format, err := strconv.Atoi(strings.TrimSpace(string(text)))
	switch {
	case err != nil || format < 1:
		return fault.New(fault.Failed, "%s does not hold a format version", path).
			Try("delete that file if this stepseal wrote the state")
	case format > Format:
		return fault.New(fault.Failed, "the state in %s has format %d, and this stepseal reads up to %d; it was left untouched",
			dir, format, Format).Try("upgrade stepseal")
	}
	return nil
}

// writeFormatFile marks the folder with this build's format. An older build then
// refuses the folder, instead of failing on an event that it does not know.
func writeFormatFile(dir string) error {
	path := filepath.Join(dir, FormatFile)
	text := fmt.Sprintln(Format)
	if old, err := os.ReadFile(path); err == nil && string(old) == text {
		return nil
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// CheckPresent returns an error once the store's folder has been deleted or replaced.
// Badger would not notice: it would go on writing to files that no one can open.
func (s *Store) CheckPresent() error {
	s.files.RLock()
	defer s.files.RUnlock()
	if now, err := os.Stat(s.db.Opts().Dir); err != nil || !os.SameFile(now, s.dataDirInfo) {
		return fault.New(fault.Failed, "the state folder %s was deleted while the host had it open", s.dir).
			Try("run `stepseal host stop`; `stepseal recover FILE` then brings back a backup")
	}
	return nil
}

// checkUsable returns an error if writing to the store is unsafe now.
func (s *Store) checkUsable() error {
	if err := s.CheckPresent(); err != nil {
		return err
	}
	return checkWritable(filepath.Join(s.dir, DataDir), s.minFreeBytes)
}

// checkWritable returns an error unless dir can be written and its disk has that many bytes free.
func checkWritable(dir string, minFreeBytes uint64) error {
	var stat unix.Statfs_t
	err := unix.Access(dir, unix.W_OK)
	if err == nil {
		err = unix.Statfs(dir, &stat)
	}
	if err != nil {
		return fault.New(fault.Failed, "cannot write in %s: %v; nothing was changed", dir, err).
			Try("make the state folder writable")
	}
	if stat.Bavail*uint64(stat.Bsize) < minFreeBytes {
		return fault.New(fault.Failed, "the disk that holds %s has under 64 MiB free; nothing was changed", dir).
			Try("free some space")
	}
	return nil
}
