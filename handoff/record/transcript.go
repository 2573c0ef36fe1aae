package record

import (
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Conversation points at a harness's own session.
type Conversation struct {
	Harness    string `json:"harness"`
	ID         string `json:"id"`
	Transcript string `json:"transcript,omitempty"`
}

func (c Conversation) is(other Conversation) bool {
	return c.Harness == other.Harness && c.ID == other.ID
}

// Position says how far a conversation's transcript has been read into a log.
type Position struct {
	Conversation Conversation `json:"conversation"`
	Cursor       string       `json:"cursor,omitempty"`
	UsageCursor  string       `json:"usage_cursor,omitempty"`
	// MovedTo is the task in which the conversation went on, if it has left this one.
	MovedTo contract.TaskID `json:"moved_to,omitempty"`
}

// Position returns how far a conversation has been read, if it has ever fed the log.
func (l *Log) Position(c Conversation) (Position, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.index.positions, func(p Position) bool { return p.Conversation.is(c) })
	if i < 0 {
		return Position{Conversation: c}, false
	}
	return l.index.positions[i], true
}

// Positions lists the conversations that have fed the log. The most recently read is last.
func (l *Log) Positions() []Position {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.index.positions)
}

// SetPosition replaces a conversation's position.
func (l *Log) SetPosition(p Position) error {
	return l.write(func(w *writer) error { return w.add(change{Position: &p}) })
}

// Reader passes add each entry of a transcript after a cursor, already redacted.
// It returns the next cursor, and the keys of the entries that the user has taken back.
type Reader func(cursor string, add func(Entry) error) (next string, rewound []string, err error)

// ReadTranscript adds what a conversation's transcript has gained since it was last read.
//
// The cursor is written after the entries. If the host is killed in between, the
// same entries are read again, and their keys show that they are already stored.
func (l *Log) ReadTranscript(c Conversation, read Reader) error {
	return l.write(func(w *writer) error {
		before, isKnown := l.Position(c)
		if before.MovedTo != 0 {
			return nil
		}
		// The transcript may not exist yet, and a later host must still know to look for it.
		if !isKnown {
			if err := w.add(change{Position: &before}); err != nil {
				return err
			}
		}
		next, rewound, err := read(before.Cursor, func(e Entry) error {
			e.Harness = c.Harness
			e.Conversation = c.ID
			return w.addFromTranscript(e)
		})
		if err != nil {
			return err
		}

		last := change{Position: &Position{Conversation: c, Cursor: next, UsageCursor: before.UsageCursor}}
		for _, key := range rewound {
			if id := w.index.idByKey[hashKey(c.Harness, key)]; id != 0 {
				last.Drop = append(last.Drop, id)
			}
		}
		if next == before.Cursor && len(last.Drop) == 0 {
			return nil
		}
		if len(last.Drop) > 0 || before.Cursor == "" || w.index.isCursorDue(next) {
			return w.add(last)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		w.index.setPosition(*last.Position)
		return nil
	})
}

// isCursorDue reports whether enough has been written since the last cursor to write
// another. Some cursors are long, and an old one only costs a little reading after a restart.
func (x *index) isCursorDue(cursor string) bool {
	const bytesPerCursorByte = 8
	return x.size-x.positionEnd > bytesPerCursorByte*int64(len(cursor))
}

func (x *index) setPosition(p Position) {
	x.positions = slices.DeleteFunc(x.positions, func(old Position) bool { return old.Conversation.is(p.Conversation) })
	x.positions = append(x.positions, p)
}

func (w *writer) addFromTranscript(e Entry) error {
	if e.Kind == Injected {
		return w.disown(e)
	}
	isConverted := !e.At.IsZero() && !e.At.After(w.index.convertedUpTo)
	if isConverted || w.log.HasKey(e.Harness, e.Key) {
		return nil
	}
	if heard, ok := w.index.pairing.heardCopyOf(e); ok {
		return w.confirm(heard, e)
	}
	if e.At.IsZero() {
		e.At = time.Now().UTC().Truncate(time.Millisecond)
	}
	_, err := w.append(e)
	return err
}
