// Package forgotten recognises the texts that the user has asked stepseal to forget,
// without keeping them. It stores a salted hash of each, so that a text is removed again
// whenever a transcript, a check or a remote brings it back.
//
// A text is recognised however its lines are broken, indented or quoted, and under any
// number of layers of JSON or backslash escapes.
package forgotten

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
)

// List holds a repository's forgotten texts. It is safe for concurrent use.
// A nil List has none.
type List struct {
	path string

	mu       sync.Mutex // guards the fields below; no lock is taken while it is held
	isLoaded bool
	saved    savedList
	loadErr  error
}

// savedList is the content of a list's file.
type savedList struct {
	Fingerprints []fingerprint `json:"fingerprints"`
	// IsUnfinished is set from when a text is added until it has been removed from the state.
	IsUnfinished bool `json:"unfinished,omitempty"`
}

// NewList returns the list that is kept in a file, which need not exist yet.
func NewList(path string) *List { return &List{path: path} }

// load reads the file once. The caller holds l.mu.
func (l *List) load() error {
	if l.isLoaded {
		return l.loadErr
	}
	l.isLoaded = true
	content, err := os.ReadFile(l.path)
	if err == nil {
		err = json.Unmarshal(content, &l.saved)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.loadErr = fault.New(fault.Failed, "cannot read the list of forgotten texts: %v", err).
			Try("delete %s, and run `stepseal forget` again for each text", l.path)
	}
	return l.loadErr
}

// Matcher returns a matcher for all the texts that are in the list now.
func (l *List) Matcher() Matcher {
	if l == nil {
		return Matcher{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.load() // A damaged file is reported by IsUnfinished, which every host calls as it starts.
	return Matcher{fingerprints: l.saved.Fingerprints}
}

// IsUnfinished reports whether a text was added, and [List.Finish] was not called afterwards.
func (l *List) IsUnfinished() (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.load()
	return l.saved.IsUnfinished, err
}

// Prepare returns a text with the marker that it has in the list, or would get.
func (l *List) Prepare(text string, otherForms ...string) (Text, error) {
	if err := checkText(text); err != nil {
		return Text{}, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.load(); err != nil {
		return Text{}, err
	}

	markers := map[string]bool{}
	for _, known := range l.saved.Fingerprints {
		if known.matches(squeeze([]byte(text), false)) {
			return newText(known.Marker, text, otherForms), nil
		}
		markers[known.Marker] = true
	}
	// Each text has a marker of its own, so that two values which differed still do.
	marker := Marker
	if len(markers) > 0 {
		marker = fmt.Sprintf("%s#%d]", contract.ForgottenMark, len(markers)+1)
	}
	return newText(marker, text, otherForms), nil
}

// Add saves a text's fingerprints, and marks the list as unfinished.
func (l *List) Add(text Text) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := savedList{Fingerprints: slices.Clone(l.saved.Fingerprints), IsUnfinished: true}
	for _, form := range text.forms {
		if !slices.ContainsFunc(next.Fingerprints, func(known fingerprint) bool { return known.matches(form) }) {
			next.Fingerprints = append(next.Fingerprints, newFingerprint(form, text.marker))
		}
	}
	return l.save(next)
}

// Finish records that the state holds none of the texts.
func (l *List) Finish() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.save(savedList{Fingerprints: l.saved.Fingerprints})
}

// save replaces the list. The caller holds l.mu.
func (l *List) save(next savedList) error {
	content, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(l.path, content, 0o600, renameio.WithTempDir(filepath.Dir(l.path))); err != nil {
		return err
	}
	l.saved = next
	return nil
}
