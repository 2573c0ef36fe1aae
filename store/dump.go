package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/dgraph-io/badger/v4"
)

// dumpEntry is one line of a dump. A dump does not interpret keys, so it includes
// every kind of record.
type dumpEntry struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

// Dump writes a consistent snapshot of all records, as one line of JSON each.
func (s *Store) Dump(w io.Writer) error {
	// A pull takes several transactions. The lock keeps the snapshot from falling between them.
	s.mu.RLock()
	s.files.RLock()
	defer s.files.RUnlock()
	txn := s.db.NewTransaction(false)
	s.mu.RUnlock()
	defer txn.Discard()
	return s.dump(txn, w, func(value []byte) []byte { return value })
}

// dump writes the records that a transaction sees, each as edit returns it.
func (s *Store) dump(txn *badger.Txn, w io.Writer, edit func(value []byte) []byte) error {
	// Verify first, because an iterator mistakes a damaged block for the end of its table.
	if err := s.db.VerifyChecksum(); err != nil {
		return fmt.Errorf("read the store: %w", err)
	}
	it := txn.NewIterator(badger.IteratorOptions{})
	defer it.Close()

	out := bufio.NewWriter(w)
	encoder := json.NewEncoder(out)
	for it.Rewind(); it.Valid(); it.Next() {
		e := dumpEntry{Key: string(it.Item().Key())}
		if e.Key == lowestKey || e.Key == highestKey {
			continue
		}
		if err := decode(it.Item(), &e.Value); err != nil {
			return err
		}
		e.Value = edit(e.Value)
		if err := encoder.Encode(e); err != nil {
			return err
		}
	}
	return out.Flush()
}

// Load makes a new store in dir from a dump. It fails unless it can read the whole dump.
func Load(dir string, dump io.Reader) (err error) {
	s, err := Open(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	decoder := json.NewDecoder(dump)
	for {
		next, err := readBatch(decoder)
		if err != nil {
			return err
		}
		if len(next) == 0 {
			return nil
		}
		if err := s.checkUsable(); err != nil {
			return err
		}
		if err := s.writeAll(next); err != nil {
			return err
		}
	}
}

// readBatch reads the next few megabytes of a dump. It returns no records at the end.
func readBatch(decoder *json.Decoder) (records, error) {
	const batchBytes = 4 << 20
	all := records{}
	for size := 0; size < batchBytes; {
		// Decoder.More is not used here, because it reports an error as the end of the input.
		var e dumpEntry
		err := decoder.Decode(&e)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		all[e.Key] = e.Value
		size += len(e.Value)
	}
	return all, nil
}
