package record

// Heading describes an entry without its text.
type Heading struct {
	ID   ID
	Kind Kind
	// Stamp changes whenever the entry does.
	Stamp int64
}

// Outline lists the entries, oldest first, without reading any.
func (l *Log) Outline() []Heading {
	l.mu.Lock()
	defer l.mu.Unlock()
	headings := make([]Heading, len(l.index.slots))
	for i, s := range l.index.slots {
		headings[i] = Heading{ID: s.id, Kind: s.kind, Stamp: s.offset}
	}
	return headings
}
