// Package connect sets up a harness that the user starts on their own, and
// undoes that. It is the only code that adds to a harness's own settings.
//
// A plan is worked out whole before anything is written, so a file that cannot
// be edited leaves every file as it was. What an exact undo needs to know is
// kept in a receipt, which holds none of the user's text. Without the receipt,
// what names stepseal is still found and removed.
package connect

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/internal/userfile"
)

// Setup is one user's installation of one harness.
type Setup struct {
	Harness string
	Env     []string
	Self    string // the absolute path by which the harness will run stepseal
}

// Action is what happens to a file.
type Action string

// The actions.
const (
	Create Action = "create"
	Edit   Action = "edit"
	Delete Action = "delete"
)

// Change is what happens to one file.
type Change struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
	// Text is what is added or removed. It holds nothing else of the file, which may have secrets.
	Text string `json:"text"`

	text    string // the whole file, afterwards
	receipt receipt
}

// Plan is the changes that connect or disconnect a harness. With none, that is
// already so.
type Plan struct {
	Changes []Change

	connects bool
	receipts receipts
}

// part is what stepseal has in one file. shown describes a change to the user.
type part interface {
	// present reports whether all of it is in text, and up to date.
	present(text string) bool
	add(text string, r *receipt) (after, shown string, err error)
	remove(text string, r receipt) (after, shown string, err error)
}

// Connect plans a connection, or the repair of one that is out of date.
func (s Setup) Connect() (Plan, error) { return s.plan(true) }

// Disconnect plans the removal of a connection.
func (s Setup) Disconnect() (Plan, error) { return s.plan(false) }

func (s Setup) plan(connects bool) (Plan, error) {
	files, err := s.files()
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{connects: connects}
	plan.receipts, err = openReceipts(s.Env)
	if err != nil {
		return Plan{}, err
	}
	for _, f := range files {
		change, err := f.plan(connects, plan.receipts.read(f.path))
		if _, explained := errors.AsType[*fault.Error](err); explained {
			return Plan{}, fmt.Errorf("%s: %w", f.path, err)
		} else if err != nil {
			return Plan{}, fault.New(fault.Usage, "%s: %v", f.path, err).Try("correct the file and try again; nothing was changed")
		}
		if change.Action == "" {
			continue
		}
		if err := userfile.Writable(f.path); err != nil {
			return Plan{}, fault.New(fault.Failed, "%v", err).Try("make it writable and try again; nothing was changed")
		}
		plan.Changes = append(plan.Changes, change)
	}
	return plan, nil
}

// file is one of a harness's files, and our part in it.
type file struct {
	path string
	part
}

// plan takes out what we have in the file, and for a connection puts it in afresh.
func (f file) plan(connects bool, old receipt) (Change, error) {
	text, exists, err := userfile.Read(f.path)
	if err != nil || connects && f.present(text) {
		return Change{}, err
	}
	bare, shown, err := f.remove(text, old)
	if err != nil {
		return Change{}, err
	}
	if original, ok := strings.CutSuffix(bare, old.Ending); ok && sum(original) == old.Before {
		bare = original
	}
	change := Change{Path: f.path, Action: Edit, Text: shown, text: bare, receipt: old}
	_, whole := f.part.(plugin)
	gone := bare == "" && (old.Created || whole)
	switch {
	case connects:
		if !exists {
			change.Action = Create
			old.Folders = missingFolders(f.path)
		}
		change.receipt = receipt{Before: sum(bare), Created: gone || !exists, Folders: old.Folders}
		change.text, change.Text, err = f.add(bare, &change.receipt)
		change.receipt.After = sum(change.text)
	case shown == "":
		return Change{}, nil
	case gone:
		change.Action = Delete
	}
	return change, err
}

// Apply makes the changes.
func (p Plan) Apply() error {
	for _, c := range p.Changes {
		if err := p.apply(c); err != nil {
			return fault.New(fault.Failed, "cannot %s %s: %v", c.Action, c.Path, err).Try("run the command again once that is mended")
		}
	}
	return nil
}

// apply orders its writes so that a file never holds our part without a receipt.
func (p Plan) apply(c Change) error {
	if p.connects {
		if err := p.receipts.write(c.Path, c.receipt); err != nil {
			return err
		}
	}
	var err error
	if c.Action == Delete {
		err = os.Remove(userfile.Target(c.Path))
		for _, folder := range c.receipt.Folders {
			_ = os.Remove(folder) // One that has been put to use stays.
		}
	} else {
		err = userfile.Write(c.Path, c.text)
	}
	if err != nil || p.connects {
		return err
	}
	return p.receipts.remove(c.Path)
}

// taken is the error for a name that the user has given to something else.
func taken(name string) error {
	return fault.New(fault.Conflict, "%s is there already, and `stepseal connect` did not write it", name).
		Try("remove or rename it, and try again; nothing was changed")
}
