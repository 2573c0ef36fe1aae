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

// maxValue is the largest value that Badger takes. Its own refusal would quote
// the value, so sizes are checked here.
const maxValue = 16 << 20

func oversized() error {
	return fault.New(fault.Usage, "a record is over the limit of 16 MiB; nothing was changed").Try("send less at once")
}

// Commit implements [control.Store].
func (s *Store) Commit(w control.Write) error {
	if w.Empty() {
		return nil
	}
	if err := s.usable(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.compact(); err != nil {
		return err
	}
	// If a failed pull could not be undone at the time, undo it before this write.
	// Undoing it later would delete the events that this write adds.
	if err := s.unstage(); err != nil {
		return err
	}
	if err := s.stage(&w); err != nil {
		return errors.Join(err, s.unstage())
	}
	err := s.db.Update(func(txn *badger.Txn) error {
		b := &batch{txn: txn}
		b.contract(&w)
		b.records(&w)
		return b.err
	})
	if err != nil && w.Arrival != nil {
		return errors.Join(err, s.unstage())
	}
	if err != nil || len(w.Events) == 0 {
		return err
	}
	all := slices.Clone(s.contracts)
	if int(w.Task) > len(all) {
		all = append(all, w.Contract)
	}
	all[w.Task-1], s.contracts = w.Contract, all
	return nil
}

// batch fills a transaction, and keeps the first error.
type batch struct {
	txn *badger.Txn
	err error
}

// contract compares the version, appends the events and stores their result.
func (b *batch) contract(w *control.Write) {
	if len(w.Events) == 0 {
		return
	}
	var stored int64
	b.err = getIn(b.txn, under(w.Task, headKind), &stored)
	if b.err != nil {
		return
	}
	from := w.Events[0].Version - 1
	if w.Arrival != nil {
		from = w.Arrival.Over
		b.delete(undoKey)
	}
	if from != stored {
		b.err = contract.Stale(w.Task, from, stored)
		return
	}
	b.put(under(w.Task, headKind), w.Contract.Version)
	if size := b.put(contractKey(w.Task), w.Contract); size > contract.MaxBytes && w.Contract.Open() { // One at its limit can still be closed.
		b.err = fault.New(fault.Usage, "the contract would be over the limit of 8 MiB; nothing was changed").
			Try("end this task with `stepseal task close`, and carry on in a new one")
	}
	for _, ev := range w.Events {
		b.put(under(w.Task, eventKind)+number(ev.Version), ev)
	}
}

func (b *batch) records(w *control.Write) {
	if cp := w.Checkpoint; cp != nil {
		b.put(under(w.Task, checkpointKind)+number(cp.ID), cp)
		b.put(under(w.Task, handoffKind)+number(cp.ID), w.Handoff)
	}
	for _, id := range w.Prune {
		b.delete(under(w.Task, checkpointKind) + number(id))
		b.delete(under(w.Task, handoffKind) + number(id))
	}
	if e := w.Evidence; e != nil {
		b.put(under(w.Task, evidenceKind)+number(e.ID), e)
		b.put(treePrefix(w.Task, e.Tree)+number(e.ID), e.ID)
	}
	for _, ticket := range w.Tickets {
		b.put(under(w.Task, ticketKind)+number(ticket.ID), ticket)
	}
	if w.Prompt != nil {
		b.put(under(w.Task, promptKind)+number(w.Prompt.N), w.Prompt)
	}
	if w.Activity != nil {
		b.put(under(w.Task, activityKind), w.Activity)
	}
	if w.Place != nil {
		b.put(placePrefix+w.Place.Worktree, w.Place)
	}
	if w.Receipt != nil {
		b.put(receiptKey(w.Receipt.Key), w.Receipt)
	}
}

// put returns the size of the value.
func (b *batch) put(key string, value any) int {
	if b.err != nil {
		return 0
	}
	data, err := json.Marshal(value)
	switch {
	case err != nil:
		b.err = err
	case len(data) >= maxValue:
		b.err = oversized()
	default:
		b.err = b.txn.Set([]byte(key), data)
	}
	return len(data)
}

func (b *batch) delete(key string) {
	if b.err == nil {
		b.err = b.txn.Delete([]byte(key))
	}
}
