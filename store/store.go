// Package store keeps a repository's contracts, events, checkpoints, evidence
// and tickets in Badger. It implements [control.Store].
//
// Values are JSON. docs/storage.md describes the keys. Only one process may
// have a store open, which the host ensures with a lock of its own.
package store

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// Store is an open store. It is safe for concurrent use.
type Store struct {
	db      *badger.DB
	dir     string
	folder  os.FileInfo // Badger's, as it was opened
	reserve uint64      // the free space that a write needs

	mu        sync.RWMutex        // also orders commits, so that the cache follows the store
	contracts []contract.Contract // by id; replaced, never changed in place
}

// Open opens the store in dir, making it if need be. A store of a newer format
// is refused untouched.
func Open(dir string) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := cmp.Or(CheckFormat(dir), writable(dir, minFree)); err != nil {
		return nil, err
	}
	data := filepath.Join(dir, DataDir)
	if err := markFormat(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(data, 0o700); err != nil {
		return nil, err
	}
	if err := writable(data, minFree); err != nil {
		return nil, err
	}
	if err := removeEmptyLogs(data); err != nil {
		return nil, err
	}
	folder, err := os.Stat(data)
	if err != nil {
		return nil, err
	}
	db, err := badger.Open(tuned(data))
	if err != nil {
		return nil, unopenable(dir, err)
	}
	s := &Store{db: db, dir: dir, folder: folder, reserve: minFree}
	if err := s.prepare(); err != nil {
		return nil, unopenable(dir, errors.Join(err, db.Close()))
	}
	return s, nil
}

func unopenable(dir string, err error) error {
	return fault.New(fault.Failed, "cannot open the store in %s: %v", dir, err).
		Try("if it is damaged, `stepseal recover FILE` goes back to a backup, and `stepseal purge` starts afresh")
}

// tuned trades the defaults' 2 GiB of mapped files for 49 MiB, and syncs every
// commit. A transaction may then hold 1.2 MiB of values under the threshold.
func tuned(dir string) badger.Options {
	return badger.DefaultOptions(dir).
		WithSyncWrites(true).
		WithMemTableSize(8 << 20).WithNumMemtables(2).
		WithValueLogFileSize(maxValue).WithValueThreshold(64 << 10).
		WithCompression(options.None).WithBlockCacheSize(0).
		WithNumCompactors(0).WithNumLevelZeroTables(2).WithNumLevelZeroTablesStall(8).
		WithCompactL0OnClose(true).
		WithVerifyValueChecksum(true).WithChecksumVerificationMode(options.OnBlockRead).
		WithMetricsEnabled(false).WithLogger(nil)
}

// compact stands in for Badger's compactors, which wake 40 times a second and
// were most of what an idle host cost. It merges the tables once a few have
// piled up, long before Badger would stall writes to wait for that.
func (s *Store) compact() error {
	if s.db.Levels()[0].NumTables <= s.db.Opts().NumLevelZeroTables {
		return nil
	}
	return s.db.Flatten(1)
}

// removeEmptyLogs clears what a kill during Badger's own start leaves behind,
// and which it then refuses to open.
func removeEmptyLogs(dir string) error {
	entries, _ := os.ReadDir(dir) // Badger reports a folder that it cannot read.
	for _, entry := range entries {
		if !slices.Contains([]string{".mem", ".vlog"}, filepath.Ext(entry.Name())) {
			continue
		}
		if info, err := entry.Info(); err == nil && info.Size() == 0 {
			if err := os.Remove(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) prepare() (err error) {
	if err := s.compact(); err != nil { // Each crash leaves a table.
		return err
	}
	// With a key at each end, the next table overlaps all the others, so Badger
	// merges them. Otherwise it keeps one for every time that the host has started.
	err = s.db.Update(func(txn *badger.Txn) error {
		return errors.Join(txn.Set([]byte(lowestKey), nil), txn.Set([]byte(highestKey), nil))
	})
	if err != nil {
		return err
	}
	for s.db.RunValueLogGC(0.5) == nil { //nolint:revive // Each call frees one file, until none is worth it.
	}
	if err := s.unstage(); err != nil {
		return err
	}
	if err := syncDir(s.db.Opts().Dir); err != nil {
		return err
	}
	s.contracts, err = scan[contract.Contract](s, contractPrefix, "")
	return err
}

func syncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Close flushes and closes the store. If its folder is gone, full or read-only,
// Badger would write into another store, die or try for ever. It is then left
// open, with an error, for the process to end: the next start replays its log.
func (s *Store) Close() error {
	if err := s.usable(); err != nil {
		return err
	}
	return s.db.Close()
}
