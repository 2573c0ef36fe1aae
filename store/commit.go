package store

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
)

// maxValue is the largest value that Badger accepts. The store checks sizes
// itself, because Badger's error would quote the value.
const maxValue = 16 << 20

// encode returns a value's JSON. If that is too large to store, it also returns an error.
func encode(value any) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if len(data) >= maxValue {
		return data, fault.New(fault.Usage, "a record is over the limit of 16 MiB; nothing was changed").Try("send less at once")
	}
	return data, nil
}

// Commit implements [control.Store].
func (s *Store) Commit(w control.Write) error {
	if w.Empty() {
		return nil
	}
	if err := s.checkUsable(); err != nil {
		return err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.compact(); err != nil {
		return err
	}
	// If a failed pull could not be undone at the time, undo it before this write.
	// Undoing it later would delete the events that this write adds.
	if err := s.undoStaged(); err != nil {
		return err
	}
	if err := s.stage(&w); err != nil {
		return errors.Join(err, s.undoStaged())
	}

	err := s.db.Update(func(txn *badger.Txn) error {
		tw := &txnWriter{txn: txn}
		tw.putContract(&w)
		tw.putRecords(&w)
		return tw.err
	})
	if err != nil {
		return errors.Join(err, s.undoStaged())
	}
	if len(w.Events) > 0 {
		s.cacheContract(w.Task, w.Contract)
	}
	return nil
}

// cacheContract replaces the cache with a copy that has c. The caller holds s.mu.
func (s *Store) cacheContract(task contract.TaskID, c contract.Contract) {
	all := slices.Clone(s.contracts)
	if int(task) > len(all) {
		all = append(all, c)
	}
	all[task-1] = c
	s.contracts = all
}

// txnWriter adds writes to a transaction. After the first error it keeps that
// error and does nothing more.
type txnWriter struct {
	txn *badger.Txn
	err error
}

// putContract checks that the write follows the stored version, and then stores
// the new events and the contract that they produce.
func (tw *txnWriter) putContract(w *control.Write) {
	if len(w.Events) == 0 {
		return
	}
	var stored int64
	tw.err = getIn(tw.txn, kindPrefix(w.Task, headKind), &stored)
	if tw.err != nil {
		return
	}
	from := w.Events[0].Version - 1
	if w.Pulled != nil {
		from = w.Pulled.StoredVersion
		tw.delete(undoKey)
	}
	if from != stored {
		tw.err = contract.VersionConflict(w.Task, from, stored)
		return
	}

	tw.put(kindPrefix(w.Task, headKind), w.Contract.Version)
	size := tw.put(contractKey(w.Task), w.Contract)
	// The limit applies only to open tasks, so that a full contract can still be closed.
	if size > contract.MaxBytes && w.Contract.IsOpen() {
		tw.err = fault.New(fault.Usage, "the contract would be over the limit of 8 MiB; nothing was changed").
			Try("end this task with `stepseal task close`, and carry on in a new one")
	}
	for _, ev := range w.Events {
		tw.put(recordKey(w.Task, eventKind, ev.Version), ev)
	}
}

// putRecords stores the parts of a write that do not change the contract.
func (tw *txnWriter) putRecords(w *control.Write) {
	if cp := w.Checkpoint; cp != nil {
		tw.put(recordKey(w.Task, checkpointKind, cp.ID), cp)
		tw.put(recordKey(w.Task, handoffKind, cp.ID), w.Handoff)
	}
	for _, id := range w.Prune {
		tw.delete(recordKey(w.Task, checkpointKind, id))
		tw.delete(recordKey(w.Task, handoffKind, id))
	}
	if e := w.Evidence; e != nil {
		tw.put(recordKey(w.Task, evidenceKind, e.ID), e)
		tw.put(treePrefix(w.Task, e.Tree)+padded(e.ID), e.ID)
	}
	for _, ticket := range w.Tickets {
		tw.put(recordKey(w.Task, ticketKind, ticket.ID), ticket)
	}
	if w.Worktree != nil {
		tw.put(worktreePrefix+w.Worktree.ID, w.Worktree)
	}
	if w.Receipt != nil {
		tw.put(receiptKey(w.Receipt.Key), w.Receipt)
	}
}

// put stores a value as JSON, and returns the size of that JSON.
func (tw *txnWriter) put(key string, value any) int {
	if tw.err != nil {
		return 0
	}
	data, err := encode(value)
	if err != nil {
		tw.err = err
		return len(data)
	}
	tw.err = tw.txn.Set([]byte(key), data)
	return len(data)
}

func (tw *txnWriter) delete(key string) {
	if tw.err == nil {
		tw.err = tw.txn.Delete([]byte(key))
	}
}
