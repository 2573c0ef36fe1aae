package record

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"
)

// change is one line of a log's file. Every part is optional.
type change struct {
	// Entry is added, or replaces the entry with its id.
	Entry *Entry `json:"entry,omitempty"`
	// Drop lists entries that are no longer part of the record.
	Drop     []ID       `json:"drop,omitempty"`
	Position *Position  `json:"position,omitempty"`
	Break    *breakMark `json:"break,omitempty"`
	// ConvertedUpTo is the time of the last prompt that [Convert] brought in.
	ConvertedUpTo time.Time `json:"converted_up_to,omitzero"`

	// IsConfirmation says that Entry only adds a key to what a hook reported,
	// so that it does not begin a new edition.
	IsConfirmation bool `json:"confirms,omitempty"`
	// Usage is added, or replaces the figures that have the same keys.
	Usage []Usage `json:"usage,omitempty"`
	// DropUsageSince says that the usage from that time on has moved to another task.
	DropUsageSince time.Time `json:"drop_usage_since,omitzero"`
}

// slot says where an entry's latest line is.
type slot struct {
	id     ID
	kind   Kind
	key    keyHash // zero if the entry has no key
	offset int64
	length int
}

// keyHash stands for a text in memory, where a long record has many.
type keyHash uint64

var hashSeed = maphash.MakeSeed()

func hashKey(harness, key string) keyHash {
	return keyHash(maphash.Comparable(hashSeed, [2]string{harness, key}))
}

// index is what is kept in memory about a log.
type index struct {
	size    int64  // of the file, up to the end of its last whole line
	slots   []slot // by id
	idByKey map[keyHash]ID
	version Version

	positions     []Position // the most recently read is last
	positionEnd   int64      // the size of the file after the last line with a position
	convertedUpTo time.Time
	pairing       pairing
	breaks        breaks
	usage         map[keyHash]Usage
}

func newIndex() index {
	return index{idByKey: map[keyHash]ID{}, pairing: newPairing(), usage: map[keyHash]Usage{}}
}

// load applies every whole line of a file, and returns how many of them are damaged.
func (x *index) load(path string) (damaged int, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()

	lines := bufio.NewReaderSize(file, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return damaged, nil // Anything after the last line break is a write that was cut short.
		}
		if err != nil {
			return damaged, err
		}
		var c change
		if json.Unmarshal(line, &c) != nil {
			c = change{}
			if len(bytes.TrimSpace(line)) > 0 { // A blank line is one that was repaired.
				damaged++
			}
		}
		x.apply(c, len(line))
	}
}

// apply takes in the next line of the file.
func (x *index) apply(c change, length int) {
	if len(c.Drop) > 0 {
		x.drop(c.Drop)
	}
	if c.Entry != nil {
		x.put(c, length)
	}
	if c.Position != nil {
		x.setPosition(*c.Position)
		x.positionEnd = x.size + int64(length)
	}
	if c.Break != nil {
		x.breaks.mark(*c.Break, x.version.Last)
	}
	if !c.ConvertedUpTo.IsZero() {
		x.convertedUpTo = c.ConvertedUpTo
	}
	x.applyUsage(c)
	x.size += int64(length)
}

func (x *index) put(c change, length int) {
	e := c.Entry
	s := slot{id: e.ID, kind: e.Kind, offset: x.size, length: length}
	if e.Key != "" {
		s.key = hashKey(e.Harness, e.Key)
		x.idByKey[s.key] = e.ID
	}

	i, isStored := x.find(e.ID)
	if isStored {
		x.slots[i] = s
		if !c.IsConfirmation {
			x.version.Edition++
		}
	} else {
		x.slots = slices.Insert(x.slots, i, s)
		x.breaks.note(e, x.version.Last)
		x.version.Last = max(x.version.Last, e.ID)
	}
	x.pairing.note(*e, isStored)
}

func (x *index) drop(ids []ID) {
	isDropped := make(map[ID]bool, len(ids))
	for _, id := range ids {
		isDropped[id] = true
	}
	first, _ := x.find(slices.Min(ids))
	kept := slices.DeleteFunc(x.slots[first:], func(s slot) bool {
		if isDropped[s.id] {
			delete(x.idByKey, s.key)
		}
		return isDropped[s.id]
	})
	x.slots = x.slots[:first+len(kept)]
	x.pairing.forget(isDropped)
	x.version.Edition++
}

// find returns the place in slots that has an id, or where it would go.
func (x *index) find(id ID) (i int, found bool) {
	return slices.BinarySearchFunc(x.slots, id, func(s slot, id ID) int { return cmp.Compare(s.id, id) })
}
