package lesson

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/search"
)

// Query is a search for lessons.
type Query struct {
	Words string
	Paths []contract.Path // files or globs
}

// pathWeight makes a path that matches worth about two rare words.
const pathWeight = 2

// Rank returns the lessons that share a word or a path with the query, the
// best first. Words are scored with BM25, so a rare word counts the most.
func Rank(lessons []Lesson, q Query) []Lesson {
	termCounts := make([]map[string]int, len(lessons))
	lengths := make([]float64, len(lessons))
	lessonsWithTerm := map[string]int{}
	totalLength := 1.0 // It starts at 1 so that it is never a zero divisor.
	for i, l := range lessons {
		termCounts[i] = map[string]int{}
		for _, term := range search.Terms(l.Text + " " + strings.Join(l.Paths, " ")) {
			termCounts[i][term]++
			if termCounts[i][term] == 1 {
				lessonsWithTerm[term]++
			}
			lengths[i]++
			totalLength++
		}
	}

	queryTerms := search.Terms(q.Words)
	slices.Sort(queryTerms)
	queryTerms = slices.Compact(queryTerms)

	scores := map[string]float64{}
	for i, l := range lessons {
		relativeLength := lengths[i] * float64(len(lessons)) / totalLength
		for _, term := range queryTerms {
			if count := float64(termCounts[i][term]); count > 0 {
				scores[l.ID] += search.BM25(count, relativeLength, lessonsWithTerm[term], len(lessons))
			}
		}
		if slices.ContainsFunc(q.Paths, l.matchesPath) {
			scores[l.ID] += pathWeight * search.BM25(1, 1, 1, len(lessons))
		}
	}

	ranked := slices.DeleteFunc(slices.Clone(lessons), func(l Lesson) bool { return scores[l.ID] == 0 })
	slices.SortFunc(ranked, func(a, b Lesson) int {
		return cmp.Or(cmp.Compare(scores[b.ID], scores[a.ID]), cmp.Compare(b.Reviewed, a.Reviewed), cmp.Compare(a.ID, b.ID))
	})
	return ranked
}

// matchesPath reports whether p overlaps the lesson's paths. p may itself be a
// glob, and either one may be the wider, so it matches in both directions.
func (l *Lesson) matchesPath(p contract.Path) bool {
	return l.Paths.Match(p) || slices.ContainsFunc(l.Paths, func(glob string) bool {
		return contract.Globs{string(p)}.Match(contract.Path(glob))
	})
}
