package round

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/handoff/statedir"
	"github.com/stepseal/stepseal/handoff/view"
)

// errNoRun says that there is no run to show.
var errNoRun = fault.New(fault.NotFound, "there is no run in this worktree").
	Try("`stepseal run` starts one, and `stepseal ticket list` has the rounds of earlier ones")

// Journal keeps a worktree's latest run in a file, so that its report outlives the host.
// The file says which rounds the run had and how it ended. The tickets say the rest.
type Journal struct {
	ctl  *control.Controller
	path string
	// writing is held while the file is replaced. Only Run.mu is taken under it.
	writing sync.Mutex
}

// NewJournal returns the journal of a worktree.
func NewJournal(ctl *control.Controller, worktreeID string) *Journal {
	return &Journal{ctl: ctl, path: statedir.LastRun(ctl.StateDir(), worktreeID)}
}

// savedRun is the content of a journal's file.
type savedRun struct {
	TaskUID string      `json:"task_uid"` // a short id may name another task after the state is replaced
	At      time.Time   `json:"at"`       // when the run was last known to be alive
	Run     view.Rounds `json:"run"`
}

// saveProgress saves a run that is under way, in case its host is killed.
func (r *Run) saveProgress() {
	if r.View().State == view.RunWorking {
		r.save(r.View)
	}
}

// save only warns of a failure, because the work is worth more than its report.
func (r *Run) save(current func() view.Rounds) {
	if r.Journal == nil {
		return
	}
	if err := r.Journal.save(current); err != nil {
		r.logf("warning: the run's report could not be saved: %v", err)
	}
}

// save calls current with the lock held, so that parallel rounds cannot save their states out of order.
func (j *Journal) save(current func() view.Rounds) error {
	j.writing.Lock()
	defer j.writing.Unlock()
	run := current()
	run.Rounds = slices.Clone(run.Rounds)
	for i := range run.Rounds {
		// What agents and users wrote is kept in one place only.
		round := &run.Rounds[i]
		round.Doing = ""
		round.Reason = ""
		round.Said = ""
		if round.Step != 0 {
			round.Title = ""
		}
	}
	task, _ := j.ctl.Records.Contract(run.Task)
	return j.write(savedRun{TaskUID: task.UID, At: time.Now(), Run: run})
}

func (j *Journal) write(saved savedRun) error {
	data, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	dir := filepath.Dir(j.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(j.path, data, 0o600, renameio.WithTempDir(dir))
}

func (j *Journal) read() (savedRun, error) {
	var saved savedRun
	data, err := os.ReadFile(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return saved, errNoRun
	}
	if err == nil {
		err = json.Unmarshal(data, &saved)
	}
	if err != nil {
		return saved, fault.New(fault.Failed, "the last run cannot be read from %s: %v", j.path, err).
			Try("`stepseal ticket list` has its rounds, and the next run replaces the file")
	}
	return saved, nil
}

// Load returns the latest run that began. Call it only while no run is under way: it takes
// a run that has no end for one whose host was killed.
func (j *Journal) Load() (view.Rounds, error) {
	saved, err := j.read()
	if err != nil {
		return view.Rounds{}, err
	}
	saved.endIfCutShort()
	run := saved.Run
	task, ok := j.ctl.Records.Contract(run.Task)
	if !ok || task.UID != saved.TaskUID {
		return view.Rounds{}, errNoRun
	}
	tickets, err := j.ctl.Records.Tickets(task.ID)
	if err != nil {
		return view.Rounds{}, err
	}

	var spend contract.Spend
	for i := range run.Rounds {
		round := &run.Rounds[i]
		if step, err := task.Step(round.Step); err == nil {
			round.Title = step.Title
		}
		at := slices.IndexFunc(tickets, func(ticket contract.Ticket) bool { return ticket.ID == round.Ticket && ticket.Round != nil })
		if at >= 0 {
			round.CopyEnding(&tickets[at])
		}
		spend = spend.Plus(round.Spend)
	}
	run.SetSpend(spend)
	return run, nil
}

// endIfCutShort gives an end to a run whose host could not.
func (s *savedRun) endIfCutShort() {
	run := &s.Run
	if !run.IsRunning() {
		return
	}
	run.State = view.RunStopped
	run.Summary = fmt.Sprintf("the host was killed or the machine went down, some time after %s", s.At.Local().Format("Jan 2 15:04"))
	run.Hint = resumeHint
	run.Ended = s.At
	run.Unread = true
	for i := range run.Rounds {
		if run.Rounds[i].Ended.IsZero() {
			run.Rounds[i].Ended = s.At
		}
	}
}

// MarkRead records that a workbench has shown the report. Call it only while no run is under way.
func (j *Journal) MarkRead() error {
	j.writing.Lock()
	defer j.writing.Unlock()
	saved, err := j.read()
	if err != nil {
		return err
	}
	saved.endIfCutShort()
	saved.Run.Unread = false
	return j.write(saved)
}
