package store

import (
	"encoding/json"
	"errors"

	"github.com/dgraph-io/badger/v4"

	"github.com/stepseal/stepseal/handoff/control"
)

// undoKey holds what staged records have replaced, until their write commits.
const undoKey = "undo"

// records maps keys to their JSON. Nothing stands for a key that does not exist.
type records map[string]json.RawMessage

// stage writes the records of a pulled task, which may be more than one
// transaction can hold. They are undone, now or at the next start, unless the
// transaction that stores the contract deletes undoKey.
func (s *Store) stage(w *control.Write) error {
	if w.Arrival == nil {
		return nil
	}
	staged, err := arriving(w)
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
		b := &batch{txn: txn}
		b.put(undoKey, undo)
		return b.err
	})
	if err != nil {
		return err
	}
	return s.writeAll(staged)
}

func arriving(w *control.Write) (records, error) {
	all := records{}
	var errs []error
	add := func(key string, value any) {
		data, err := json.Marshal(value)
		if len(data) >= maxValue {
			err = oversized()
		}
		all[key] = data
		errs = append(errs, err)
	}
	for _, ev := range w.Arrival.Events {
		add(under(w.Task, eventKind)+number(ev.Version), ev)
	}
	for _, cp := range w.Arrival.Checkpoints {
		add(under(w.Task, checkpointKind)+number(cp.ID), cp)
	}
	for _, e := range w.Arrival.Evidence { // It is not listed by its tree, so it is never reused.
		add(under(w.Task, evidenceKind)+number(e.ID), e)
	}
	for _, p := range w.Arrival.Prompts {
		add(under(w.Task, promptKind)+number(p.N), p)
	}
	return all, errors.Join(errs...)
}

// unstage takes back what was staged for a write that did not commit.
func (s *Store) unstage() error {
	undo, err := get[records](s, undoKey)
	if err != nil || undo == nil {
		return err
	}
	if err := s.writeAll(undo); err != nil {
		return err
	}
	return s.writeAll(records{undoKey: nil})
}

func (s *Store) writeAll(all records) error {
	writer := s.db.NewWriteBatch()
	defer writer.Cancel()
	for key, data := range all {
		err := s.compact() // A batch can outgrow the tables that Badger lets pile up.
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
