package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/dgraph-io/badger/v4"
)

// entry is a line of a dump. A dump knows nothing of what keys mean, so it holds
// every kind of record.
type entry struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

// Dump writes all records as they are at one moment, a line of JSON for each.
func (s *Store) Dump(w io.Writer) error {
	if err := s.db.VerifyChecksum(); err != nil { // An iterator takes a bad block for the end of its table.
		return fmt.Errorf("read the store: %w", err)
	}
	s.mu.RLock() // A pull takes several transactions.
	txn := s.db.NewTransaction(false)
	s.mu.RUnlock()
	defer txn.Discard()
	it := txn.NewIterator(badger.IteratorOptions{})
	defer it.Close()

	out := bufio.NewWriter(w)
	lines := json.NewEncoder(out)
	for it.Rewind(); it.Valid(); it.Next() {
		e := entry{Key: string(it.Item().Key())}
		if e.Key == lowestKey || e.Key == highestKey {
			continue
		}
		if err := decode(it.Item(), &e.Value); err != nil {
			return err
		}
		if err := lines.Encode(e); err != nil {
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
		if err := s.usable(); err != nil {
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
		var e entry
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
