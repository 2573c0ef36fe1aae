package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/stepseal/stepseal/handoff/fault"
)

// Log is one task's record: a file of JSON lines that only grows. Each line is one
// [change], so a kill can tear only the last line, and the next write replaces that.
// Memory holds an index of the file, and texts are read when they are wanted.
//
// It is safe for concurrent use within the one process that owns the state folder.
type Log struct {
	path string

	// writing is held for a whole write, which may read a long transcript.
	// Lock order: after Relay.mu. Only the mu of a log is taken while it is held.
	writing sync.Mutex

	// mu guards index. A writer may read index without it. No lock is taken while it is held.
	mu    sync.Mutex
	index index
}

// Version identifies the content of a log.
type Version struct {
	// Edition rises when an entry that was already stored is changed or removed.
	// Within one edition, a reader needs only the entries after the last that it read.
	Edition int
	// Last is the highest id so far.
	Last ID
}

// Open reads the index of the log at path. The file is made by the first write.
func Open(path string) (*Log, error) {
	log := &Log{path: path, index: newIndex()}
	if _, err := log.index.load(path); err != nil {
		return nil, fmt.Errorf("read the record: %w", err)
	}
	return log, nil
}

// Version returns the log's present version.
func (l *Log) Version() Version {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.index.version
}

// HasKey reports whether the log holds the entry or the usage that a harness's transcript knows by key.
func (l *Log) HasKey(harness, key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	hash := hashKey(harness, key)
	_, isUsage := l.index.usage[hash]
	return isUsage || l.index.idByKey[hash] != 0
}

// Entry returns one entry.
func (l *Log) Entry(id ID) (Entry, error) {
	choose := func() []slot {
		i, found := l.index.find(id)
		if !found {
			return nil
		}
		return []slot{l.index.slots[i]}
	}

	var entry Entry
	err := l.readSlots(choose, func(e Entry) error {
		entry = e
		return nil
	})
	if err == nil && entry.ID == 0 {
		err = fault.New(fault.NotFound, "the task's record has no entry %s", id).Try("`stepseal recall` lists the entries")
	}
	return entry, err
}

// Scan passes visit each entry after an id, oldest first. If kinds are given, it
// reads only entries of those kinds. It stops at the first error from visit, and
// returns that error unless it is [ErrStop].
func (l *Log) Scan(after ID, visit func(Entry) error, kinds ...Kind) error {
	choose := func() []slot {
		first, _ := l.index.find(after + 1)
		wanted := slices.Clone(l.index.slots[first:])
		if len(kinds) == 0 {
			return wanted
		}
		return slices.DeleteFunc(wanted, func(s slot) bool { return !slices.Contains(kinds, s.kind) })
	}
	if err := l.readSlots(choose, visit); !errors.Is(err, ErrStop) {
		return err
	}
	return nil
}

// ErrStop is what a visitor returns when it has seen enough.
var ErrStop = errors.New("stop reading")

// Entries is [Log.Scan] into a slice.
func (l *Log) Entries(after ID, kinds ...Kind) ([]Entry, error) {
	var entries []Entry
	err := l.Scan(after, func(e Entry) error {
		entries = append(entries, e)
		return nil
	}, kinds...)
	return entries, err
}

// readSlots reads the entries that choose picks from the index. It holds the lock only
// until the file is open, because a line of an open file never changes once it is in the index.
// It skips a line that has been damaged since, as the next [Open] will.
func (l *Log) readSlots(choose func() []slot, visit func(Entry) error) error {
	l.mu.Lock()
	slots := choose()
	if len(slots) == 0 {
		l.mu.Unlock()
		return nil
	}
	file, err := os.Open(l.path)
	l.mu.Unlock()
	if err != nil {
		return unreadable(err)
	}
	defer file.Close()

	var line []byte
	for _, s := range slots {
		line = slices.Grow(line[:0], s.length)[:s.length]
		if _, err := file.ReadAt(line, s.offset); err != nil {
			return unreadable(err)
		}
		var c change
		if json.Unmarshal(line, &c) != nil || c.Entry == nil {
			continue
		}
		if err := visit(*c.Entry); err != nil {
			return err
		}
	}
	return nil
}

func unreadable(cause error) error {
	return fault.New(fault.Failed, "cannot read the task's record: %v", cause).Try("run `stepseal fsck`")
}
