package search

import "math"

// These are the usual parameters of BM25. The first limits what a repeated word
// adds, and the second sets how much a long text is marked down.
const (
	bm25K = 1.2
	bm25B = 0.75
)

// fragmentWeight is what a match of part of a term is worth, beside one of the whole.
const fragmentWeight = 0.4

// plentyOfTexts is how many texts must have a whole term for longer terms to be passed over.
// They would add only weak matches, and a short, common word starts thousands of them.
const plentyOfTexts = 1000

// BM25 scores one term in one text. The text has the term count times, and is
// relativeLength times as long as the average. withTerm of all the texts have the term.
func BM25(count, relativeLength float64, withTerm, texts int) float64 {
	return rarity(withTerm, texts) * saturate(count, relativeLength)
}

func rarity(withTerm, texts int) float64 {
	return math.Log(1 + (float64(texts-withTerm)+0.5)/(float64(withTerm)+0.5))
}

func saturate(count, relativeLength float64) float64 {
	return count * (bm25K + 1) / (count + bm25K*(1-bm25B+bm25B*relativeLength))
}

// Scores holds a score for each text. Zero means that the text does not match.
type Scores []float32

// Score scores the texts of several indexes as one collection. It returns the first
// index's scores, followed by the second's, and so on. A rare word counts the most,
// and a text that has all of the words ranks well above one that has a few.
func (q Query) Score(indexes ...*Index) Scores {
	c := newCollection(indexes)
	total := make(Scores, c.size)
	wordsFound := make([]int, c.size)
	for _, w := range q.words {
		for text, score := range c.scoreWord(w) {
			if score > 0 {
				total[text] += score
				wordsFound[text]++
			}
		}
	}
	for text, found := range wordsFound {
		if found > 0 {
			share := float32(found) / float32(len(q.words))
			total[text] *= share * share
		}
	}
	return total
}

// collection numbers the texts of several indexes in one row.
type collection struct {
	indexes       []*Index
	size          int
	averageLength float64
}

func newCollection(indexes []*Index) collection {
	c := collection{indexes: indexes}
	totalLength := 1 // It starts at 1 so that the average is never a zero divisor.
	for _, x := range indexes {
		c.size += x.Len()
		totalLength += x.totalLength
	}
	c.averageLength = float64(totalLength) / float64(max(c.size, 1))
	return c
}

func (c collection) scoreWord(w word) Scores {
	var scores Scores
	for _, p := range w.pieces {
		scores = scores.and(c.scorePiece(p))
	}
	for _, name := range w.joined {
		joined, _ := c.scoreMatches((*Index).eachWithTerm, name.term)
		for text, score := range joined {
			// "dry-run" is also the whole of "dryrun", which has neither piece.
			if scores[text] > 0 || len(w.joined) == 1 {
				scores[text] += score
			}
		}
	}
	return scores
}

func (c collection) scorePiece(p piece) Scores {
	scores := c.scoreTerm(p.whole)
	var parts Scores
	for _, part := range p.parts {
		parts = parts.and(c.scoreTerm(part))
	}
	for text, score := range parts {
		scores[text] += score
	}
	return scores
}

// scoreTerm scores the texts that have a term, and for less those with a term that
// starts with it. Only if there are none does it look inside other terms.
func (c collection) scoreTerm(w wanted) Scores {
	scores, found := c.scoreMatches((*Index).eachWithTerm, w.term)
	if w.fragment == "" || found >= plentyOfTexts {
		return scores
	}
	longer, found := c.scoreMatches((*Index).eachWithFragment, "\n"+w.fragment)
	if found == 0 {
		longer, _ = c.scoreMatches((*Index).eachWithFragment, w.fragment)
	}
	for text, score := range longer {
		scores[text] = max(scores[text], fragmentWeight*score)
	}
	return scores
}

// scoreMatches scores the texts that a method of [Index] finds, and counts them.
func (c collection) scoreMatches(find func(*Index, string, func(text, count int)), term string) (scores Scores, found int) {
	scores = make(Scores, c.size)
	rest := scores
	for _, x := range c.indexes {
		find(x, term, func(text, count int) {
			if rest[text] == 0 {
				found++
			}
			score := saturate(float64(count), float64(x.lengths[text])/c.averageLength)
			rest[text] = max(rest[text], float32(score))
		})
		rest = rest[x.Len():]
	}

	weight := float32(rarity(found, c.size))
	for text := range scores {
		scores[text] *= weight
	}
	return scores, found
}

// and adds other to the scores, and keeps only the texts that match both. Nil scores match every text.
func (s Scores) and(other Scores) Scores {
	if s == nil {
		return other
	}
	for text := range s {
		if s[text] > 0 && other[text] > 0 {
			s[text] += other[text]
		} else {
			s[text] = 0
		}
	}
	return s
}
