package store

import (
	"encoding/json"
	"errors"

	"github.com/dgraph-io/badger/v4"

	"github.com/stepseal/stepseal/handoff/control"
)

// undoKey holds the values that staged records replaced, until their write commits.
const undoKey = "undo"

// records maps keys to their JSON. A nil or null value means that the key does not exist.
type records map[string]json.RawMessage

// stage writes the records of a pulled task ahead of its contract, because they
// may not fit in one transaction. It first saves the old values under undoKey.
// The transaction that stores the contract deletes that key. If that transaction
// never commits, undoStaged puts the old values back, at the latest on the next start.
func (s *Store) stage(w *control.Write) error {
	if w.Pulled == nil {
		return nil
	}
	staged, err := encodePulledRecords(w)
	if err != nil {
		return err
	}

	undo := records{}
	err = s.db.Update(func(txn *badger.Txn) error {
		for key := range staged {
			var old json.RawMessage
			if err := getIn(txn, key, &old); err != nil {
				return err
			}
			undo[key] = old
		}
		tw := &txnWriter{txn: txn}
		tw.put(undoKey, undo)
		return tw.err
	})
	if err != nil {
		return err
	}
	return s.writeAll(staged)
}

func encodePulledRecords(w *control.Write) (records, error) {
	all := records{}
	var errs []error
	add := func(key string, value any) {
		data, err := encode(value)
		all[key] = data
		errs = append(errs, err)
	}
	for _, ev := range w.Pulled.Events {
		add(recordKey(w.Task, eventKind, ev.Version), ev)
	}
	for _, cp := range w.Pulled.Checkpoints {
		add(recordKey(w.Task, checkpointKind, cp.ID), cp)
	}
	// Pulled evidence is not added to the index by tree, so it is never reused.
	for _, e := range w.Pulled.Evidence {
		add(recordKey(w.Task, evidenceKind, e.ID), e)
	}
	return all, errors.Join(errs...)
}

// undoStaged restores the values that stage replaced, if their write did not commit.
func (s *Store) undoStaged() error {
	undo, err := get[records](s, undoKey)
	if err != nil {
		return err
	}
	if undo == nil {
		return nil
	}
	if err := s.writeAll(undo); err != nil {
		return err
	}
	return s.writeAll(records{undoKey: nil})
}

// writeAll sets or deletes each key, in as many transactions as that takes.
func (s *Store) writeAll(all records) error {
	writer := s.db.NewWriteBatch()
	defer writer.Cancel()
	for key, data := range all {
		// A large batch can fill more tables than Badger allows before it stalls.
		err := s.compact()
		if err != nil {
			return err
		}
		if data == nil || string(data) == "null" {
			err = writer.Delete([]byte(key))
		} else {
			err = writer.Set([]byte(key), data)
		}
		if err != nil {
			return err
		}
	}
	return writer.Flush()
}
