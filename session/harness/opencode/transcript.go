package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	// pageSize is how many messages are in memory at once.
	pageSize = 200
	// The cursor remembers this many of the latest messages, and as many earlier ones that hold the user's words.
	rememberedMessages = 60
)

// progress is the content of a cursor.
type progress struct {
	// Settled is the last of the messages that will not change. Those after it are read again each time.
	Settled position `json:"settled"`
	// Recent holds the keys of the latest entries. An undo deletes its messages, so they cannot be read again for them.
	Recent []trace `json:"recent,omitempty"`
	Draft  draft   `json:"draft,omitzero"`
}

// trace lists the entries that came from one message.
type trace struct {
	Message string   `json:"m"`
	Keys    []string `json:"k"`
	IsUsers bool     `json:"u,omitempty"`
}

// reader reads one session once.
type reader struct {
	progress
	store   storage
	session session
	undone  position // the first message that the user has undone; its id is empty if there is none
	add     func(record.Entry) error
	damaged int   // counts the rows that are not JSON
	failure error // the first query that failed
}

// ReadTranscript implements [harness.TranscriptReader].
func (adapter) ReadTranscript(native harness.NativeSession, from harness.Cursor, add func(record.Entry) error) (harness.TranscriptRead, error) {
	read := harness.TranscriptRead{Next: from}
	store, err := openStorage(context.Background(), native.Transcript)
	if errors.Is(err, fs.ErrNotExist) {
		return read, nil
	}
	if err != nil {
		return read, err
	}
	defer store.close()
	r := reader{store: store, add: add}
	jsonl.Unmarshal([]byte(from), &r.progress) // A cursor that cannot be read means the start.
	r.session, err = store.session(native.ID)
	if errors.Is(err, fs.ErrNotExist) {
		return read, nil
	}
	if err != nil {
		return read, fmt.Errorf("read %s: %w", native.Transcript, err)
	}
	r.undone, err = store.find(native.ID, r.session.Revert.Message)
	r.note(err)

	rewound := r.forgetUndone()
	if err := r.readMessages(); err != nil {
		return read, err
	}
	cursor, _ := json.Marshal(r.progress) // Strings and numbers always encode.
	read = harness.TranscriptRead{Next: harness.Cursor(cursor), Rewound: rewound}
	if r.damaged > 0 {
		read.Warnings = append(read.Warnings, fmt.Sprintf("skipped damaged rows in %s: %d", native.Transcript, r.damaged))
	}
	if r.failure != nil {
		read.Warnings = append(read.Warnings, fmt.Sprintf("part of %s could not be read: %v", native.Transcript, r.failure))
	}
	return read, nil
}

func (r *reader) note(err error) {
	if r.failure == nil {
		r.failure = err
	}
}

func (r *reader) isUndone(p position) bool {
	order := p.compare(r.undone)
	return r.undone.ID != "" && (order > 0 || (order == 0 && r.session.Revert.Part == ""))
}

// forgetUndone returns the keys from the messages that were undone or deleted since the last read.
// It moves the cursor back before them, so that a redo adds them again.
func (r *reader) forgetUndone() (keys []string) {
	for i, t := range slices.Backward(r.Recent) {
		p, err := r.store.find(r.session.ID, t.Message)
		r.note(err)
		if err != nil || (p.ID != "" && !r.isUndone(p)) {
			break
		}
		keys = append(keys, t.Keys...)
		r.Recent = r.Recent[:i]
	}
	if r.isUndone(r.Settled) {
		r.Settled = position{Created: r.undone.Created}
	}
	return keys
}

// readMessages adds the entries of the messages after the settled ones.
func (r *reader) readMessages() error {
	after := r.Settled
	for {
		page, err := r.store.messages(r.session.ID, after, pageSize)
		r.note(err)
		isLastPage := len(page) < pageSize
		for i, m := range page {
			if !isLastPage && i == pageSize/2 { // The second half only shows whether the first is settled.
				break
			}
			if r.isUndone(m.position) {
				return nil
			}
			isSettled := m.isSettled(page[i+1:])
			if err := r.readMessage(m, isSettled); err != nil {
				return err
			}
			if isSettled && after == r.Settled {
				r.Settled = m.position
			}
			after = m.position
		}
		if isLastPage {
			return nil
		}
	}
}

// isSettled reports whether OpenCode has finished with a message. A prompt may be queued behind a
// reply that is still being written, so only the end of a reply, or the start of another, shows that.
func (m message) isSettled(later []message) bool {
	return m.Time.Completed != 0 || slices.ContainsFunc(later, func(next message) bool { return next.Role == "assistant" })
}

func (r *reader) readMessage(m message, isSettled bool) error {
	parts, err := r.store.parts(m.position.ID)
	r.note(err)
	if m.isDamaged || slices.ContainsFunc(parts, func(p part) bool { return p.isDamaged }) {
		r.damaged++
	}
	created := cmp.Or(m.Time.Created, m.position.Created)
	t := trace{Message: m.position.ID}
	for i, p := range parts {
		for n, e := range slices.DeleteFunc(r.translate(m, parts, i, isSettled), entry.IsEmpty) {
			e.At = time.UnixMilli(created)
			// A fork gives its copies new ids, but keeps their times.
			e.Key = entry.Key(fmt.Sprint(created, i, n), string(e.Kind), cmp.Or(p.CallID, e.Text))
			if err := r.add(e); err != nil {
				return err
			}
			t.Keys = append(t.Keys, e.Key)
			t.IsUsers = t.IsUsers || e.Kind.IsUsers()
		}
	}
	r.remember(t)
	return nil
}

// remember adds a trace, or replaces the one from an earlier read of its message.
func (r *reader) remember(t trace) {
	if i := slices.IndexFunc(r.Recent, func(old trace) bool { return old.Message == t.Message }); i >= 0 {
		r.Recent[i] = t
		return
	}
	if len(t.Keys) == 0 {
		return
	}
	r.Recent = append(r.Recent, t)
	if i := len(r.Recent) - rememberedMessages - 1; i >= 0 && !r.Recent[i].IsUsers {
		r.Recent = slices.Delete(r.Recent, i, i+1)
	}
	r.Recent = r.Recent[max(0, len(r.Recent)-2*rememberedMessages):]
}
