package record

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Usage is what one response of a model used. It holds no text, and is no entry of the record.
type Usage struct {
	// Key identifies the response, as [Entry.Key] does an entry.
	Key          string    `json:"key"`
	Harness      string    `json:"harness"`
	Conversation string    `json:"conversation"`
	Model        string    `json:"model,omitempty"`
	At           time.Time `json:"at"`
	// Duration is the time since the prompt or the response before it.
	Duration contract.Duration `json:"duration,omitempty"`
	Tokens   contract.Tokens   `json:"tokens,omitzero"`
	Dollars  float64           `json:"cost_usd,omitempty"` // zero if the harness gave no cost
	// CostSince is set if this is no response, but the cost of all the conversation's
	// responses since that time. Some harnesses report their cost only in that way.
	CostSince time.Time `json:"cost_since,omitzero"`
}

// UsageReader passes add what each response after a cursor used, and returns the next
// cursor. It may pass a response again, with figures that have grown.
type UsageReader func(cursor string, add func(Usage)) (next string, err error)

// ReadUsage adds the responses that a conversation's transcript has gained. Call it after
// [Log.ReadTranscript], which stores the cursor along with its own.
func (l *Log) ReadUsage(c Conversation, read UsageReader) error {
	return l.write(func(w *writer) error {
		position, isKnown := l.Position(c)
		if !isKnown || position.MovedTo != 0 {
			return nil
		}
		var found []Usage
		next, err := read(position.UsageCursor, func(u Usage) {
			u.Harness = c.Harness
			u.Conversation = c.ID
			found = append(found, u)
		})
		if err != nil {
			return err
		}
		if err := w.addUsage(found); err != nil {
			return err
		}

		l.mu.Lock()
		defer l.mu.Unlock()
		i := slices.IndexFunc(w.index.positions, func(p Position) bool { return p.Conversation.is(c) })
		w.index.positions[i].UsageCursor = next
		return nil
	})
}

// AddUsage stores what a hook reported.
func (l *Log) AddUsage(u Usage) error {
	return l.write(func(w *writer) error { return w.addUsage([]Usage{u}) })
}

// addUsage writes the last figures that are given for each response, unless the log has them already.
func (w *writer) addUsage(found []Usage) error {
	news := map[keyHash]Usage{}
	for _, u := range found {
		key := hashKey(u.Harness, u.Key)
		u.Duration = max(u.Duration, w.index.usage[key].Duration, news[key].Duration)
		news[key] = u
	}
	maps.DeleteFunc(news, func(key keyHash, u Usage) bool {
		stored, isStored := w.index.usage[key]
		return isStored && u.Tokens == stored.Tokens && !u.At.After(stored.At)
	})
	if len(news) == 0 {
		return nil
	}
	return w.add(change{Usage: oldestFirst(news)})
}

func oldestFirst(usage map[keyHash]Usage) []Usage {
	return slices.SortedFunc(maps.Values(usage), func(a, b Usage) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Key, b.Key)) })
}

// Usage lists what the task's conversations have used, oldest first.
func (l *Log) Usage() []Usage {
	l.mu.Lock()
	defer l.mu.Unlock()
	return oldestFirst(l.index.usage)
}

// moveUsageTo gives another log the responses since a time.
func (l *Log) moveUsageTo(other *Log, since time.Time) error {
	moving := slices.DeleteFunc(l.Usage(), func(u Usage) bool { return u.At.Before(since) })
	if len(moving) == 0 {
		return nil
	}
	if err := other.write(func(w *writer) error { return w.addUsage(moving) }); err != nil {
		return err
	}
	return l.write(func(w *writer) error { return w.add(change{DropUsageSince: since}) })
}

func (x *index) applyUsage(c change) {
	for _, u := range c.Usage {
		x.usage[hashKey(u.Harness, u.Key)] = u
	}
	if !c.DropUsageSince.IsZero() {
		maps.DeleteFunc(x.usage, func(_ keyHash, u Usage) bool { return !u.At.Before(c.DropUsageSince) })
	}
}
