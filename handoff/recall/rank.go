package recall

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/search"
)

// These weights multiply an entry's score.
const (
	usersWeight   = 1.6 // the user's words decide, and an agent tends to repeat them
	pinnedWeight  = 1.3
	commandWeight = 0.8 // output mentions much that it is not about
	latestWeight  = 1.4 // of the latest entry; it falls evenly to 1 for the earliest
)

// hit is an entry that matches a search.
type hit struct {
	source *Source
	row    *row
	score  float64
}

// updatedIndex returns a source's index, brought up to date. The caller holds f.mu.
func (f *Finder) updatedIndex(source Source) (*taskIndex, error) {
	if f.indexes == nil {
		f.indexes = map[contract.TaskID]*taskIndex{}
		f.seed = maphash.MakeSeed()
	}
	index := f.indexes[source.Task]
	if index == nil || index.log != source.Log {
		index = &taskIndex{log: source.Log}
		f.indexes[source.Task] = index
	}
	return index, index.update(f.seed)
}

// rank returns the entries that match, the best first. Later sources count as more recent.
func (f *Finder) rank(q Query, words search.Query, sources []Source) ([]hit, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var texts []*search.Index
	rowCount := 0
	for _, source := range sources {
		index, err := f.updatedIndex(source)
		if err != nil {
			return nil, err
		}
		texts = append(texts, &index.texts)
		rowCount += len(index.rows)
	}

	var hits []hit
	scores := words.Score(texts...)
	earlierRows := 0
	for s := range sources {
		index := f.indexes[sources[s].Task]
		for i := range index.rows {
			r := &index.rows[i]
			if score := scores[r.textNumber]; score > 0 && q.selectsKind(r.Kind) && (q.WithStruck || !r.isStruck) {
				recency := float64(earlierRows+i+1) / float64(rowCount)
				hits = append(hits, hit{&sources[s], r, float64(score) * r.weight(recency)})
			}
		}
		scores = scores[index.texts.Len():]
		earlierRows += len(index.rows)
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return hits, nil
}

// weight says how much a match in this entry is worth. recency runs from 0 to 1.
func (r *row) weight(recency float64) float64 {
	w := 1 + (latestWeight-1)*recency
	switch {
	case r.Kind.IsUsers():
		w *= usersWeight
	case r.Kind == record.Command:
		w *= commandWeight
	}
	if r.isPinned {
		w *= pinnedWeight
	}
	return w
}

// withoutRepeats returns the first hits, up to a limit, and counts those that are left. Of
// entries that say exactly the same it keeps one, so that repeats do not fill the list.
func withoutRepeats(hits []hit, limit int) (kept []hit, more int) {
	type content struct {
		kind     record.Kind
		hash     uint64
		isStruck bool
	}
	seen := map[content]bool{}
	for _, h := range hits {
		key := content{h.row.Kind, h.row.hash, h.row.isStruck}
		switch {
		case seen[key]:
		case len(kept) == limit:
			more++
		default:
			seen[key] = true
			kept = append(kept, h)
		}
	}
	return kept, more
}
