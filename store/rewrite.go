package store

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/stepseal/stepseal/handoff/contract"
)

// rewriteDir is where a rewrite builds the new store, and where it moves the old one before deleting it.
const rewriteDir = ".rewrite"

func retiredDir(dir string) string { return filepath.Join(dir, rewriteDir, "retired") }

// Rewrite implements [control.Store]. Badger keeps a replaced value in its tables and logs
// for as long as it likes, so the records are copied to new files, and the old files are deleted.
func (s *Store) Rewrite(edit func(value []byte) []byte) error {
	if err := s.checkUsable(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := errors.Join(s.undoStaged(), discardRewrite(s.dir)); err != nil {
		return err
	}

	err := s.copyTo(filepath.Join(s.dir, rewriteDir), edit)
	if err == nil {
		err = s.switchFiles()
	}
	if err != nil {
		return errors.Join(err, discardRewrite(s.dir))
	}
	contracts, err := scan[contract.Contract](s, contractPrefix, "")
	if err != nil {
		return err
	}
	s.contracts = contracts
	return discardRewrite(s.dir)
}

// copyTo makes a new store in dir from the edited records. The caller holds s.mu.
func (s *Store) copyTo(dir string, edit func([]byte) []byte) error {
	txn := s.db.NewTransaction(false)
	defer txn.Discard()
	reader, writer := io.Pipe()
	dumped := make(chan struct{})
	go func() {
		defer close(dumped)
		writer.CloseWithError(s.dump(txn, writer, edit))
	}()
	err := Load(dir, reader)
	_ = reader.Close() // This ends the dump if the load has failed.
	<-dumped
	return err
}

// switchFiles puts the new files in the place of the old, and opens whichever are there afterwards.
func (s *Store) switchFiles() error {
	s.files.Lock()
	defer s.files.Unlock()
	dataDir := filepath.Join(s.dir, DataDir)
	err := s.db.Close()
	if err == nil {
		err = os.Rename(dataDir, retiredDir(s.dir))
	}
	if err == nil {
		err = os.Rename(filepath.Join(s.dir, rewriteDir, DataDir), dataDir)
	}
	if err == nil {
		err = syncDir(s.dir)
	}
	if err := discardRewrite(s.dir); err != nil {
		return err
	}
	return errors.Join(err, s.openFiles())
}

// discardRewrite deletes what a rewrite left. If that was stopped between its two
// renames, the old files first go back to their place.
func discardRewrite(dir string) error {
	dataDir := filepath.Join(dir, DataDir)
	if _, err := os.Lstat(dataDir); errors.Is(err, fs.ErrNotExist) {
		if err := os.Rename(retiredDir(dir), dataDir); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(dir, rewriteDir))
}
