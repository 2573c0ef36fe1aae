// Package store keeps a repository's contracts, events, checkpoints, evidence
// and tickets in Badger. It implements [control.Store].
//
// Values are JSON. keys.go describes the keys. Only one process may
// have a store open, which the host ensures with a lock of its own.
package store

import (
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
	dir          string
	minFreeBytes uint64 // the free space that a write needs

	// files guards the next two fields, which only a rewrite changes. That holds mu as
	// well, so either lock is enough to use them. No other lock is taken under files.
	files       sync.RWMutex
	db          *badger.DB
	dataDirInfo os.FileInfo // Badger's folder when it was opened, to notice if it is replaced

	// mu guards contracts. It is also held for a whole commit, so that the cache
	// changes in the same order as the store. Only files is taken under it.
	mu sync.RWMutex
	// contracts caches every contract, at the index of its id minus one. Readers
	// share the slice, so a commit replaces it and never changes it in place.
	contracts []contract.Contract
}

// Open opens the store in dir, and creates it if there is none. It refuses a store
// of a newer format without changing it.
func Open(dir string) (*Store, error) {
	dataDir := filepath.Join(dir, DataDir)
	if err := prepareFolders(dir, dataDir); err != nil {
		return nil, err
	}
	s := &Store{dir: dir, minFreeBytes: minFree}
	if err := s.openFiles(); err != nil {
		return nil, err
	}
	if err := s.prepare(); err != nil {
		return nil, openError(dir, errors.Join(err, s.db.Close()))
	}
	return s, nil
}

// openFiles opens Badger on the store's files.
func (s *Store) openFiles() error {
	dataDir := filepath.Join(s.dir, DataDir)
	info, err := os.Stat(dataDir)
	if err != nil {
		return err
	}
	awaitUnlock(dataDir, pauseBriefly)
	db, err := badger.Open(badgerOptions(dataDir))
	if err != nil {
		return openError(s.dir, err)
	}
	s.db = db
	s.dataDirInfo = info
	return nil
}

// prepareFolders creates and checks the state folder and Badger's folder in it.
func prepareFolders(dir, dataDir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := CheckFormat(dir); err != nil {
		return err
	}
	if err := checkWritable(dir, minFree); err != nil {
		return err
	}
	if err := writeFormatFile(dir); err != nil {
		return err
	}
	if err := discardRewrite(dir); err != nil {
		return err
	}

	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	if err := checkWritable(dataDir, minFree); err != nil {
		return err
	}
	return removeEmptyLogs(dataDir)
}

func openError(dir string, err error) error {
	return fault.New(fault.Failed, "cannot open the store in %s: %v", dir, err).
		Try("if it is damaged, `stepseal recover FILE` goes back to a backup, and `stepseal purge` starts afresh")
}

// badgerOptions makes Badger map 49 MiB of files instead of its default 2 GiB, and
// sync every commit. With these sizes, one transaction may hold 1.2 MiB of values
// that are under the value threshold.
func badgerOptions(dir string) badger.Options {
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

// compact merges Badger's tables once a few have piled up, long before Badger
// would stall writes. It replaces Badger's background compactors, which wake 40
// times a second and would be most of the cost of an idle host.
func (s *Store) compact() error {
	if s.db.Levels()[0].NumTables <= s.db.Opts().NumLevelZeroTables {
		return nil
	}
	return s.db.Flatten(1)
}

// removeEmptyLogs deletes the empty log files that Badger leaves if it is killed
// while it starts. Badger refuses to open a folder that has them.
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

// prepare cleans up after the previous host, and loads the contracts.
func (s *Store) prepare() error {
	// Each crash leaves one more table.
	if err := s.compact(); err != nil {
		return err
	}

	// Write the lowest and the highest key, so that the next table overlaps all the
	// others and Badger merges them. Otherwise it would keep one table for each start.
	err := s.db.Update(func(txn *badger.Txn) error {
		if err := txn.Set([]byte(lowestKey), nil); err != nil {
			return err
		}
		return txn.Set([]byte(highestKey), nil)
	})
	if err != nil {
		return err
	}

	// Each call rewrites one file that is at least half garbage, and fails when none is left.
	const garbageRatio = 0.5
	for {
		if err := s.db.RunValueLogGC(garbageRatio); err != nil {
			break
		}
	}

	if err := s.undoStaged(); err != nil {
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

// Close flushes and closes the store. If the folder is gone, full or read-only,
// closing Badger could write into another store, crash or hang. Close then returns
// an error and leaves Badger open. The process should exit, and the next start
// replays Badger's log.
func (s *Store) Close() error {
	if err := s.checkUsable(); err != nil {
		return err
	}
	return s.db.Close()
}
