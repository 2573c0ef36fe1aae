// Package sqlite reads another program's SQLite database without changing it,
// whether that program is running, has exited or was killed.
//
// A database in write-ahead mode has up to two more files beside it: the log
// (-wal), which holds the latest commits, and the log's index (-shm). SQLite
// creates both even for a read-only connection, and then leaves them behind.
// [Open] therefore chooses how to connect by which of them already exist.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite" // Registers the "sqlite" driver.
)

const (
	logSuffix   = "-wal"
	indexSuffix = "-shm"
)

// These are the URI parameters for each state that a database can be in.
const (
	// With no log, every commit is in the main file. An immutable connection takes no locks and creates no files.
	withoutLog = "mode=ro&immutable=1"
	// With a log and an index, the owner may be running, so the connection takes part in SQLite's locking.
	// If the owner is not running, readonly_shm makes SQLite rebuild the index in memory instead of in the file.
	withLogAndIndex = "mode=ro&readonly_shm=1&_pragma=busy_timeout(2000)"
	// SQLite may create an index beside a private copy.
	privateCopy = "mode=ro"
)

// Reader is a read-only transaction, so all its queries see the same commit.
type Reader struct {
	*sql.Tx
	db      *sql.DB
	copyDir string // holds the private copy of the database, if one was needed
}

// Open starts to read the database at path. If there is no such file, the error
// wraps [fs.ErrNotExist]. Damage is reported by the query that runs into it.
func Open(ctx context.Context, path string) (*Reader, error) {
	r := &Reader{}
	if err := r.open(ctx, path); err != nil {
		r.Close()
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return r, nil
}

func (r *Reader) open(ctx context.Context, path string) error {
	uri, err := r.chooseURI(path)
	if err != nil {
		return err
	}
	r.db, err = sql.Open("sqlite", uri)
	if err != nil {
		return err
	}
	r.Tx, err = r.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	return err
}

// chooseURI returns a URI that reads every commit of the database and changes none of its files.
func (r *Reader) chooseURI(path string) (string, error) {
	// SQLite keeps the log beside the real file, not beside a symbolic link to it.
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	_, mainErr := regularFileExists(path)
	hasLog, logErr := regularFileExists(path + logSuffix)
	hasIndex, indexErr := regularFileExists(path + indexSuffix)
	if err := errors.Join(mainErr, logErr, indexErr); err != nil {
		return "", err
	}

	if !hasLog {
		return fileURI(path, withoutLog), nil
	}
	if hasIndex {
		return fileURI(path, withLogAndIndex), nil
	}

	// SQLite cannot read a log without creating its index, so it reads a copy.
	// This is rare: a restored backup, for example, may lack the index.
	r.copyDir, err = os.MkdirTemp("", "stepseal-sqlite-")
	if err != nil {
		return "", err
	}
	copyPath := filepath.Join(r.copyDir, "copy.db")
	for _, suffix := range []string{"", logSuffix} {
		if err := copyFile(path+suffix, copyPath+suffix); err != nil {
			return "", err
		}
	}
	return fileURI(copyPath, privateCopy), nil
}

// Close ends the transaction. It reports no error, because nothing was written.
func (r *Reader) Close() {
	if r.Tx != nil {
		_ = r.Rollback()
	}
	if r.db != nil {
		_ = r.db.Close()
	}
	if r.copyDir != "" {
		_ = os.RemoveAll(r.copyDir)
	}
}

// fileURI escapes the path, in which SQLite would give "?", "#" and "%" a meaning.
func fileURI(path, parameters string) string {
	return (&url.URL{Scheme: "file", Path: path, RawQuery: parameters}).String()
}

// regularFileExists returns an error for any other kind of file, because opening a named pipe would block.
func regularFileExists(path string) (bool, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case err != nil:
		return false, err
	case !info.Mode().IsRegular():
		return false, errors.New("not an SQLite database")
	}
	return true, nil
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
