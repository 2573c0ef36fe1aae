// Package connect sets up a harness that the user starts outside stepseal, and
// undoes that. It is the only code that adds to a harness's own settings.
//
// All changes are planned before anything is written, so if one file cannot be edited,
// no file changes. A receipt for each file records what an exact undo needs, and holds
// none of the user's text. If a receipt is lost, the entries that name stepseal are
// still found and removed.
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
	// Text is what is added or removed. It leaves out the rest of the file, which may hold secrets.
	Text string `json:"text"`

	newText string // the whole file after the change
	receipt receipt
}

// Plan holds the changes that connect or disconnect a harness. If it has none,
// the harness is already in the requested state.
type Plan struct {
	Changes []Change

	isConnect bool
	receipts  receiptDir
}

// fileEditor adds and removes stepseal's entries in the text of one file.
// Each summary describes the change to the user, and is empty if nothing changed.
type fileEditor interface {
	// isUpToDate reports whether text has all the entries, exactly as add would write them.
	isUpToDate(text string) bool
	// add also records in r what remove will need for an exact undo.
	add(text string, r *receipt) (after, summary string, err error)
	remove(text string, r receipt) (after, summary string, err error)
}

// Connect plans a connection, or the repair of one that is out of date.
func (s Setup) Connect() (Plan, error) { return s.plan(true) }

// Disconnect plans the removal of a connection.
func (s Setup) Disconnect() (Plan, error) { return s.plan(false) }

func (s Setup) plan(isConnect bool) (Plan, error) {
	files, err := s.files()
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{isConnect: isConnect}
	plan.receipts, err = findReceiptDir(s.Env)
	if err != nil {
		return Plan{}, err
	}

	for _, f := range files {
		change, err := f.plan(isConnect, plan.receipts.read(f.path))
		if _, isFault := errors.AsType[*fault.Error](err); isFault {
			return Plan{}, fmt.Errorf("%s: %w", f.path, err)
		}
		if err != nil {
			return Plan{}, fault.New(fault.Usage, "%s: %v", f.path, err).Try("correct the file and try again; nothing was changed")
		}
		if change.Action == "" {
			continue
		}
		if err := userfile.CheckWritable(f.path); err != nil {
			return Plan{}, fault.New(fault.Failed, "%v", err).Try("make it writable and try again; nothing was changed")
		}
		plan.Changes = append(plan.Changes, change)
	}
	return plan, nil
}

// file is one of a harness's files, with the editor for its format.
type file struct {
	path   string
	editor fileEditor
}

// plan removes our entries from the file's text and, when connecting, adds the current ones.
// old is the receipt of the last connection. The change has no Action if there is nothing to do.
func (f file) plan(isConnect bool, old receipt) (Change, error) {
	text, exists, err := userfile.Read(f.path)
	if err != nil {
		return Change{}, err
	}
	if isConnect && f.editor.isUpToDate(text) {
		return Change{}, nil
	}

	userText, removed, err := f.editor.remove(text, old)
	if err != nil {
		return Change{}, err
	}
	if original, ok := strings.CutSuffix(userText, old.Suffix); ok && hashText(original) == old.HashBefore {
		userText = original
	}
	_, isPlugin := f.editor.(pluginEditor)
	isOnlyOurs := userText == "" && (old.Created || isPlugin)

	if !isConnect {
		if removed == "" {
			return Change{}, nil
		}
		change := Change{Path: f.path, Action: Edit, Text: removed, newText: userText, receipt: old}
		if isOnlyOurs {
			change.Action = Delete
		}
		return change, nil
	}

	change := Change{Path: f.path, Action: Edit}
	change.receipt = receipt{HashBefore: hashText(userText), Created: isOnlyOurs || !exists, CreatedFolders: old.CreatedFolders}
	if !exists {
		change.Action = Create
		change.receipt.CreatedFolders = missingFolders(f.path)
	}
	change.newText, change.Text, err = f.editor.add(userText, &change.receipt)
	if err != nil {
		return Change{}, err
	}
	change.receipt.HashAfter = hashText(change.newText)
	return change, nil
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

// apply writes a receipt before its file and removes it after, so that a file never
// holds our entries without a receipt.
func (p Plan) apply(c Change) error {
	if p.isConnect {
		if err := p.receipts.write(c.Path, c.receipt); err != nil {
			return err
		}
		return c.writeFile()
	}
	if err := c.writeFile(); err != nil {
		return err
	}
	return p.receipts.remove(c.Path)
}

// writeFile writes the file's new text, or deletes the file and the folders that were created for it.
func (c Change) writeFile() error {
	if c.Action != Delete {
		return userfile.Write(c.Path, c.newText)
	}
	if err := os.Remove(userfile.ResolveLinks(c.Path)); err != nil {
		return err
	}
	for _, folder := range c.receipt.CreatedFolders {
		_ = os.Remove(folder) // This fails for a folder that now holds other files, which is intended.
	}
	return nil
}

// nameTakenError is the error for a name that the user already uses for something else.
func nameTakenError(name string) error {
	return fault.New(fault.Conflict, "%s is there already, and `stepseal connect` did not write it", name).
		Try("remove or rename it, and try again; nothing was changed")
}
