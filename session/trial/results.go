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

// Accepted and Failed runs are "judged". Only judged runs say anything about an
// arm. The others are tried again when the trial resumes.
const (
	// Accepted means that the visible check and every acceptance test passed.
	Accepted Outcome = "accepted"
	// Failed means that at least one of them did not pass.
	Failed Outcome = "failed"
	// SetupFailed means that the run went wrong for a reason other than the arm's work.
	SetupFailed Outcome = "setup_failed"
	// Void means that the run was interrupted, hit a usage limit, reported no cost
	// to keep the budget by, or only tested the routes.
	Void Outcome = "void"
)

func (o Outcome) isJudged() bool { return o == Accepted || o == Failed }

// Record is the stored result of one run.
type Record struct {
	RunKey
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitempty"`
	// Unfinished says why the arm stopped before it considered its work done.
	Unfinished string `json:"unfinished,omitempty"`
	// PassRate is the share of the acceptance tests that passed, or nil if they were not run.
	PassRate *float64 `json:"pass_rate"`
	Figures
	// Sandboxed is true if a sandbox kept agents from reading the held-out tests.
	Sandboxed bool      `json:"confined"`
	Started   time.Time `json:"started"`
	// InputsDigest identifies the task, limits, routes and prices that the run had.
	InputsDigest string `json:"terms"`
	// Folder holds the run's logs and diff. It is relative to the results folder.
	Folder string `json:"folder"`
}

const (
	resultsFormat = 1 // the version of the results folder's layout
	manifestFile  = "trial.json"
	recordFile    = "record.json"
)

// manifest holds what a report needs to know about the suite.
type manifest struct {
	Format  int            `json:"format"`
	Title   string         `json:"title"`
	Note    string         `json:"note,omitempty"`
	Seed    int64          `json:"seed"`
	Fixed   contract.Route `json:"fixed_route"`
	Arms    map[Arm]string `json:"arms"` // each arm's description
	Planned []RunKey       `json:"planned"`
}

// resultsDir is a results folder. It contains trial.json, and one folder under
// runs/ for each run that was started. Its JSON files are replaced atomically.
type resultsDir struct {
	dir string
	manifest
	records       []Record // oldest first
	lastRunNumber int      // the highest number among the folders under runs/
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return damagedFileError(path, err)
	}
	return nil
}

func damagedFileError(path string, cause error) error {
	return fault.New(fault.Usage, "%s is damaged: %v", path, cause).
		Try("restore it, or delete its folder to have that work done again")
}

func writeJSON(path string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return userfile.Write(path, string(content)+"\n")
}

// readResults reads a results folder. It fails with [fault.NotFound] if dir holds no trial.
func readResults(dir string) (*resultsDir, error) {
	results := &resultsDir{dir: dir}
	err := readJSON(filepath.Join(dir, manifestFile), &results.manifest)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, fault.New(fault.NotFound, "%s holds no trial", dir).
			Try("name the folder that was given to `stepseal trial run` as --out")
	}
	if err != nil {
		return nil, err
	}
	if results.Format != resultsFormat {
		return nil, fault.New(fault.Usage, "%s is in format %d, and this stepseal reads %d", dir, results.Format, resultsFormat).
			Try("use the stepseal that ran it")
	}
	if err := results.readRecords(); err != nil {
		return nil, err
	}
	return results, nil
}

func (d *resultsDir) readRecords() error {
	folders, err := os.ReadDir(filepath.Join(d.dir, "runs"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // No run has started yet.
	}
	if err != nil {
		return err
	}

	for _, folder := range folders {
		var number int
		if _, err := fmt.Sscanf(folder.Name(), "%d-", &number); err != nil {
			continue // This is not a run's folder.
		}
		d.lastRunNumber = max(d.lastRunNumber, number)

		var record Record
		path := filepath.Join(d.dir, "runs", folder.Name(), recordFile)
		err := readJSON(path, &record)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if !d.isValidRecord(&record) {
			return damagedFileError(path, errors.New("it is not the record of a run"))
		}
		d.records = append(d.records, record)
	}
	return nil
}

// isValidRecord reports whether a record has the fields that its outcome requires.
func (d *resultsDir) isValidRecord(record *Record) bool {
	isKnownArm := d.Arms[record.Arm] != ""
	switch record.Outcome {
	case Void:
		return true
	case SetupFailed:
		return isKnownArm
	case Accepted, Failed:
		return isKnownArm && record.PassRate != nil
	}
	return false
}

// openResults is like readResults, but it also accepts an empty or missing folder.
func openResults(dir string) (*resultsDir, error) {
	results, err := readResults(dir)
	if !fault.Is(err, fault.NotFound) {
		return results, err
	}
	entries, err := os.ReadDir(dir)
	isUnreadable := err != nil && !errors.Is(err, fs.ErrNotExist)
	if isUnreadable || len(entries) > 0 {
		return nil, fault.New(fault.Usage, "%s is neither an empty folder nor a trial's", dir).Try("give --out a new folder")
	}
	return &resultsDir{dir: dir, manifest: manifest{Arms: map[Arm]string{}}}, nil
}

// lockDir creates dir, and keeps other trials out of it until the returned file is closed.
func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	// Other errors are ignored, so that a trial can run on a file system that has no locks.
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		busy := fault.New(fault.Conflict, "a trial is already running in %s", dir).Try("wait for it, or stop it")
		return nil, errors.Join(busy, file.Close())
	}
	return file, nil
}

// beginRun gives a run its folder, and saves a placeholder record before anything
// is spent. If the trial is killed, the placeholder shows that an unknown amount was spent.
func (d *resultsDir) beginRun(record *Record, name string) error {
	d.lastRunNumber++
	record.Folder = fmt.Sprintf("runs/%05d-%s", d.lastRunNumber, name)
	record.Started = time.Now().UTC().Truncate(time.Second)

	placeholder := *record
	placeholder.Outcome = Void
	placeholder.Reason = "it was interrupted"
	placeholder.Spend = contract.Spend{Unknown: 1}
	return d.save(&placeholder)
}

func (d *resultsDir) save(record *Record) error {
	return writeJSON(filepath.Join(d.dir, record.Folder, recordFile), record)
}

// latestRecords returns the newest record of each run, ignoring void records.
func (d *resultsDir) latestRecords() map[RunKey]*Record {
	latest := map[RunKey]*Record{}
	for i, record := range d.records {
		if record.Outcome != Void {
			latest[record.RunKey] = &d.records[i]
		}
	}
	return latest
}

// pending returns the planned runs that have not been judged.
func (d *resultsDir) pending() []RunKey {
	latest := d.latestRecords()
	return slices.DeleteFunc(slices.Clone(d.Planned), func(key RunKey) bool {
		return latest[key] != nil && latest[key].Outcome.isJudged()
	})
}
