package control

import (
	"github.com/stepseal/stepseal/handoff/contract"
)

// RewriteStore passes the JSON of every stored record through edit, and leaves no earlier
// version on disk. It raises no version, and is only for forgetting a text.
func (ctl *Controller) RewriteStore(edit func(value []byte) []byte) error {
	resume := ctl.PauseWrites()
	defer resume()
	if err := ctl.store.Rewrite(edit); err != nil {
		return err
	}
	ctl.commits.mu.Lock()
	defer ctl.commits.mu.Unlock()
	clear(ctl.commits.byWorktree)
	return nil
}

// RewriteRecord passes every line of a task's record through edit.
func (ctl *Controller) RewriteRecord(task contract.TaskID, edit func(line []byte) []byte) error {
	log, err := ctl.Record(task)
	if err != nil {
		return err
	}
	if err := log.Rewrite(edit); err != nil {
		return err
	}
	t := ctl.logs.of(task)
	t.digesting.Lock()
	defer t.digesting.Unlock()
	t.builder = nil
	return nil
}
