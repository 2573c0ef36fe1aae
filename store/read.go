package store

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/dgraph-io/badger/v4"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
)

// Contracts implements [control.Store].
func (s *Store) Contracts() []contract.Contract {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.contracts
}

// Contract implements [control.Store].
func (s *Store) Contract(task contract.TaskID) (contract.Contract, bool) {
	all := s.Contracts()
	if task < 1 || int(task) > len(all) {
		return contract.Contract{}, false
	}
	return all[task-1], true
}

// Events implements [control.Store].
func (s *Store) Events(task contract.TaskID, after int64) ([]contract.Event, error) {
	return scan[contract.Event](s, kindPrefix(task, eventKind), padded(after+1))
}

// Checkpoints implements [control.Store].
func (s *Store) Checkpoints(task contract.TaskID) ([]contract.Checkpoint, error) {
	return scan[contract.Checkpoint](s, kindPrefix(task, checkpointKind), "")
}

// Checkpoint implements [control.Store].
func (s *Store) Checkpoint(task contract.TaskID, id contract.CheckpointID) (contract.Checkpoint, error) {
	return get[contract.Checkpoint](s, recordKey(task, checkpointKind, id))
}

// LastCheckpoint implements [control.Store].
func (s *Store) LastCheckpoint(task contract.TaskID) (contract.Checkpoint, error) {
	return getLast[contract.Checkpoint](s, kindPrefix(task, checkpointKind))
}

// Handoff implements [control.Store].
func (s *Store) Handoff(task contract.TaskID, id contract.CheckpointID) (string, error) {
	return get[string](s, recordKey(task, handoffKind, id))
}

// Evidence implements [control.Store].
func (s *Store) Evidence(task contract.TaskID, id contract.EvidenceID) (contract.Evidence, error) {
	return get[contract.Evidence](s, recordKey(task, evidenceKind, id))
}

// EvidenceOn implements [control.Store].
func (s *Store) EvidenceOn(task contract.TaskID, tree string) ([]contract.Evidence, error) {
	ids, err := scan[contract.EvidenceID](s, treePrefix(task, tree), "")
	if err != nil {
		return nil, err
	}
	all := make([]contract.Evidence, len(ids))
	for i, id := range ids {
		all[i], err = s.Evidence(task, id)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// LastEvidence implements [control.Store].
func (s *Store) LastEvidence(task contract.TaskID) (contract.Evidence, error) {
	return getLast[contract.Evidence](s, kindPrefix(task, evidenceKind))
}

// Tickets implements [control.Store].
func (s *Store) Tickets(task contract.TaskID) ([]contract.Ticket, error) {
	return scan[contract.Ticket](s, kindPrefix(task, ticketKind), "")
}

// Prompts implements [control.Store].
func (s *Store) Prompts(task contract.TaskID) ([]contract.Prompt, error) {
	return scan[contract.Prompt](s, kindPrefix(task, promptKind), "")
}

// Activity implements [control.Store].
func (s *Store) Activity(task contract.TaskID) (contract.Activity, error) {
	return get[contract.Activity](s, kindPrefix(task, activityKind))
}

// Worktree implements [control.Store].
func (s *Store) Worktree(id string) (control.WorktreeRecord, error) {
	return get[control.WorktreeRecord](s, worktreePrefix+id)
}

// Worktrees implements [control.Store].
func (s *Store) Worktrees() ([]control.WorktreeRecord, error) {
	return scan[control.WorktreeRecord](s, worktreePrefix, "")
}

// Receipt implements [control.Store].
func (s *Store) Receipt(key string) (control.Receipt, error) {
	return get[control.Receipt](s, receiptKey(key))
}

// view runs a read-only transaction.
func (s *Store) view(read func(*badger.Txn) error) error {
	s.files.RLock()
	defer s.files.RUnlock()
	return s.db.View(read)
}

// get reads one value. A key that does not exist gives the zero value.
func get[T any](s *Store, key string) (value T, err error) {
	err = s.view(func(txn *badger.Txn) error { return getIn(txn, key, &value) })
	return value, err
}

// getIn reads one value in a transaction. If the key does not exist, it leaves value as it is.
func getIn[T any](txn *badger.Txn, key string, value *T) error {
	item, err := txn.Get([]byte(key))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return decode(item, value)
}

// scan reads the values under a prefix in key order, starting at the key prefix+from.
func scan[T any](s *Store, prefix, from string) (values []T, err error) {
	err = s.view(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(prefix)})
		defer it.Close()
		for it.Seek([]byte(prefix + from)); it.Valid(); it.Next() {
			var value T
			if err := decode(it.Item(), &value); err != nil {
				return err
			}
			values = append(values, value)
		}
		return nil
	})
	return values, err
}

// getLast reads the value of the highest key under a prefix, or the zero value if there is none.
func getLast[T any](s *Store, prefix string) (value T, err error) {
	err = s.view(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(prefix), Reverse: true})
		defer it.Close()
		it.Seek([]byte(prefix + "\xff"))
		if !it.Valid() {
			return nil
		}
		return decode(it.Item(), &value)
	})
	return value, err
}

func decode[T any](item *badger.Item, value *T) error {
	if err := item.Value(func(data []byte) error { return json.Unmarshal(data, value) }); err != nil {
		return fmt.Errorf("read %s from the store: %w", item.Key(), err)
	}
	return nil
}
