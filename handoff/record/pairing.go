package record

import (
	"cmp"
	"slices"
	"strings"
)

// A prompt, a reply, a command or an edit can arrive twice: from a hook, with no
// key, and from the transcript. Either may come first, and either may never come.
// This file pairs the two, so that each is stored once. The transcript's copy wins.

// maxUnconfirmed is how many of the hooks' latest entries can still be paired.
const maxUnconfirmed = 64

// pairing is the part of the index that pairs entries.
type pairing struct {
	unconfirmed []Entry // what hooks reported and no transcript has shown, oldest first
	shown       map[Conversation]*shown
	injected    map[keyHash]bool // the texts of [Injected] entries, since the host started
}

// shown is what one conversation's transcript has given so far.
type shown struct {
	last     ID
	lastSaid Entry // its latest prompt, plan or reply
	hasKind  map[Kind]bool
}

func newPairing() pairing {
	return pairing{shown: map[Conversation]*shown{}, injected: map[keyHash]bool{}}
}

func conversationOf(e Entry) Conversation {
	return Conversation{Harness: e.Harness, ID: e.Conversation}
}

// shownFor returns what the transcript of an entry's conversation has given.
func (p *pairing) shownFor(e Entry) shown {
	if s := p.shown[conversationOf(e)]; s != nil {
		return *s
	}
	return shown{}
}

// note takes in an entry that was added, or that replaced one with the same id.
func (p *pairing) note(e Entry, isReplacement bool) {
	i := slices.IndexFunc(p.unconfirmed, func(old Entry) bool { return old.ID == e.ID })
	switch {
	case e.Key != "":
		if i >= 0 {
			p.unconfirmed = slices.Delete(p.unconfirmed, i, i+1)
		}
		p.noteShown(e)
	case i >= 0:
		p.unconfirmed[i] = e
	case !isReplacement:
		p.unconfirmed = append(p.unconfirmed[max(0, len(p.unconfirmed)+1-maxUnconfirmed):], e)
	}
}

func (p *pairing) noteShown(e Entry) {
	s := p.shown[conversationOf(e)]
	if s == nil {
		s = &shown{hasKind: map[Kind]bool{}}
		p.shown[conversationOf(e)] = s
	}
	s.hasKind[e.Kind] = true
	s.last = max(s.last, e.ID)
	if isSaid := e.Kind == Prompt || e.Kind == Plan || e.Kind == Reply; isSaid && e.ID >= s.lastSaid.ID {
		s.lastSaid = e
	}
}

func (p *pairing) forget(isDropped map[ID]bool) {
	p.unconfirmed = slices.DeleteFunc(p.unconfirmed, func(e Entry) bool { return isDropped[e.ID] })
	for _, s := range p.shown {
		if isDropped[s.lastSaid.ID] {
			s.lastSaid = Entry{}
		}
	}
}

// heardCopyOf returns the entry that a hook reported for an entry of a transcript.
func (p *pairing) heardCopyOf(read Entry) (Entry, bool) {
	var similar Entry
	for _, heard := range p.unconfirmed {
		// A converted prompt or reply does not name its conversation.
		isConverted := heard.Conversation == "" && heard.Text != ""
		if heard.Harness != read.Harness || (heard.Conversation != read.Conversation && !isConverted) || !canPair(heard, read) {
			continue
		}
		if words(heard) == words(read) {
			return heard, true
		}
		// Once the transcript has gone past an entry, a likeness to it is only chance.
		if heard.ID > p.shownFor(read).lastSaid.ID && !isConverted && overlap(heard, read) {
			similar = heard
		}
	}
	return similar, similar.ID != 0
}

// transcriptCovers reports whether the transcript has given, or is sure to give, what a hook reports.
func (p *pairing) transcriptCovers(heard Entry) bool {
	s := p.shownFor(heard)
	if heard.Kind == Command || heard.Kind == Edit {
		// Only the transcript has a command's result, so it is worth waiting for.
		return s.hasKind[heard.Kind]
	}
	hasHeardSince := slices.ContainsFunc(p.unconfirmed, func(e Entry) bool {
		return e.ID > s.lastSaid.ID && e.Text != "" && conversationOf(e) == conversationOf(heard)
	})
	return !hasHeardSince && IsCopy(heard, s.lastSaid)
}

// IsCopy reports whether a hook's entry and a transcript's, which came at about
// the same time, are one thing.
func IsCopy(heard, read Entry) bool { return canPair(heard, read) && overlap(heard, read) }

// canPair reports whether a hook's entry and a transcript's are of kinds that can be one thing.
func canPair(heard, read Entry) bool {
	return heard.Kind == read.Kind || (heard.Kind == Prompt && (read.Kind == Plan || read.Kind == Injected))
}

// words returns what identifies an entry to both a hook and a transcript.
func words(e Entry) string {
	text := e.Text
	switch e.Kind {
	case Command:
		text = e.About
	case Edit:
		text = strings.Join(e.Paths, " ")
	}
	return strings.Join(strings.Fields(text), " ")
}

// overlap reports whether one entry holds the other. A harness may wrap a prompt
// for one of the two, join several replies, or expand a slash command.
func overlap(a, b Entry) bool {
	x, y := words(a), words(b)
	if x == "" || y == "" {
		return false
	}
	isExpansion := a.Kind == Prompt && b.Kind == Prompt && isSlashCommand(x) != isSlashCommand(y)
	return isExpansion || strings.Contains(x, y) || strings.Contains(y, x)
}

func isSlashCommand(prompt string) bool {
	first, _, _ := strings.Cut(prompt, " ")
	return strings.LastIndexByte(first, '/') == 0
}

// HasSpokenSince reports whether a conversation has given an entry from an id onwards.
func (l *Log) HasSpokenSince(c Conversation, from ID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &l.index.pairing
	isHeard := slices.ContainsFunc(p.unconfirmed, func(e Entry) bool { return e.ID >= from && conversationOf(e).is(c) })
	return isHeard || p.shownFor(Entry{Harness: c.Harness, Conversation: c.ID}).last >= from
}

// Hear adds an entry that a hook reported, already redacted, unless the transcript covers it.
// Read the transcript first.
func (l *Log) Hear(e Entry) error {
	return l.write(func(w *writer) error {
		if w.index.pairing.transcriptCovers(e) {
			return nil
		}
		_, err := w.append(e)
		return err
	})
}

// IsInjected reports whether a transcript has shown that a prompt is not the user's.
// If the user does type the same words, the transcript gives them as a prompt.
func (l *Log) IsInjected(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.index.pairing.injected[injectedHash(text)]
}

func injectedHash(text string) keyHash { return hashKey("", words(Entry{Text: text})) }

// disown removes the hook's copy of a prompt that was not the user's.
func (w *writer) disown(injected Entry) error {
	w.log.mu.Lock()
	w.index.pairing.injected[injectedHash(injected.Text)] = true
	w.log.mu.Unlock()

	// A likeness is not enough here, because a mistake would lose the user's words.
	heard, ok := w.index.pairing.heardCopyOf(injected)
	if !ok || words(heard) != words(injected) {
		return nil
	}
	return w.add(change{Drop: []ID{heard.ID}})
}

// confirm replaces a hook's entry with the transcript's.
func (w *writer) confirm(heard, read Entry) error {
	read.Pinned = heard.Pinned
	read.Struck = heard.Struck
	read.Final = read.Final || heard.Final
	read.At = cmp.Or(read.At, heard.At)

	// The transcript lagged, and has since given entries that came before this one.
	if w.index.pairing.shownFor(read).last > heard.ID && heard.Conversation != "" {
		_, err := w.append(read, heard.ID)
		return err
	}
	read.ID = heard.ID
	isSame := read.Kind == heard.Kind && read.Kind != Command && words(read) == words(heard)
	return w.add(change{Entry: &read, IsConfirmation: isSame})
}
