package trial

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// Outcome is how a run ended.
type Outcome string

// Only the first two say anything about an arm, and only they are never run again.
const (
	Accepted    Outcome = "accepted" // the visible check and every acceptance test passed
	Failed      Outcome = "failed"
	SetupFailed Outcome = "setup_failed"
	Void        Outcome = "void" // it was interrupted, met a usage limit, had no cost to budget by, or only tested the routes
)

func (o Outcome) judged() bool { return o == Accepted || o == Failed }

// Record is one run.
type Record struct {
	Slot
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Unfinished is why the arm stopped before it took its own work to be done.
	Unfinished string `json:"unfinished,omitempty"`
	// PassRate is the share of the acceptance tests that passed, if they were run.
	PassRate *float64 `json:"pass_rate"`
	Figures
	// Confined says that a sandbox kept the held-out tests from being read.
	Confined bool      `json:"confined"`
	Started  time.Time `json:"started"`
	Terms    string    `json:"terms"`
	Folder   string    `json:"folder"` // holds its logs and its diff
}

// format is that of a folder of results.
const format = 1

// manifest is what a report needs to know of the suite.
type manifest struct {
	Format  int            `json:"format"`
	Title   string         `json:"title"`
	Note    string         `json:"note,omitempty"`
	Seed    int64          `json:"seed"`
	Fixed   contract.Route `json:"fixed_route"`
	Arms    map[Arm]string `json:"arms"`
	Planned []Slot         `json:"planned"`
}

// journal is a folder of results: trial.json, and a folder under runs for each
// run that was begun. A file in it is only ever replaced whole.
type journal struct {
	dir string
	manifest
	records []Record // oldest first
	begun   int      // the highest number of a run's folder
}

const manifestFile, recordFile = "trial.json", "record.json"

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return damaged(path, err)
	}
	return nil
}

func damaged(path string, why error) error {
	return fault.New(fault.Usage, "%s is damaged: %v", path, why).Try("restore it, or delete its folder to have that work done again")
}

func writeJSON(path string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return userfile.Write(path, string(content)+"\n")
}

func readJournal(dir string) (*journal, error) {
	j := &journal{dir: dir}
	switch err := readJSON(filepath.Join(dir, manifestFile), &j.manifest); {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, fault.New(fault.NotFound, "%s holds no trial", dir).Try("name the folder that was given to `stepseal trial run` as --out")
	case err != nil:
		return nil, err
	case j.Format != format:
		return nil, fault.New(fault.Usage, "%s is in format %d, and this stepseal reads %d", dir, j.Format, format).Try("use the stepseal that ran it")
	}
	folders, _ := os.ReadDir(filepath.Join(dir, "runs")) // There is none before the first run.
	for _, folder := range folders {
		var (
			r    Record
			n    int
			path = filepath.Join(dir, "runs", folder.Name(), recordFile)
		)
		if _, err := fmt.Sscanf(folder.Name(), "%d-", &n); err != nil {
			continue
		}
		j.begun = max(j.begun, n)
		switch err := readJSON(path, &r); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case !j.plausible(&r):
			return nil, damaged(path, errors.New("it is not the record of a run"))
		default:
			j.records = append(j.records, r)
		}
	}
	return j, nil
}

func (j *journal) plausible(r *Record) bool {
	return r.Outcome == Void || j.Arms[r.Arm] != "" && (r.Outcome == SetupFailed || r.Outcome.judged() && r.PassRate != nil)
}

// openJournal reads a folder of results, which may also be empty or missing.
func openJournal(dir string) (*journal, error) {
	j, err := readJournal(dir)
	if !fault.Is(err, fault.NotFound) {
		return j, err
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.Usage, "%s is neither an empty folder nor a trial's", dir).Try("give --out a new folder")
	}
	return &journal{dir: dir, manifest: manifest{Arms: map[Arm]string{}}}, nil
}

// lock keeps a second trial out of a folder until the file is closed.
func lock(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(fault.New(fault.Conflict, "a trial is already running in %s", dir).Try("wait for it, or stop it"), file.Close())
	}
	return file, nil // A file system with no locks is no reason to refuse.
}

// begin writes a run's record before anything is spent. Should the trial be
// killed, what stays says that an unknown amount was.
func (j *journal) begin(r *Record, name string) error {
	j.begun++
	r.Folder, r.Started = fmt.Sprintf("runs/%05d-%s", j.begun, name), time.Now().UTC().Truncate(time.Second)
	killed := *r
	killed.Outcome = Void
	killed.Reason = "it was interrupted"
	killed.Spend = contract.Spend{Unknown: 1}
	return j.save(&killed)
}

func (j *journal) save(r *Record) error {
	return writeJSON(filepath.Join(j.dir, r.Folder, recordFile), r)
}

// standing is the latest run of each slot that was not void.
func (j *journal) standing() map[Slot]*Record {
	latest := map[Slot]*Record{}
	for i, r := range j.records {
		if r.Outcome != Void {
			latest[r.Slot] = &j.records[i]
		}
	}
	return latest
}

// pending lists the planned runs that have not been judged.
func (j *journal) pending() []Slot {
	latest := j.standing()
	return slices.DeleteFunc(slices.Clone(j.Planned), func(s Slot) bool { return latest[s] != nil && latest[s].Outcome.judged() })
}
