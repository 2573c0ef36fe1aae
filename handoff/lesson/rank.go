package lesson

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Query is a search for lessons.
type Query struct {
	Words string
	Paths []contract.Path // files or globs
}

// pathWeight makes a path that matches worth about two rare words.
const pathWeight = 2

// These are the usual parameters of BM25. The first limits what a repeated word
// adds, and the second sets how much a long text is marked down.
const (
	bm25K = 1.2
	bm25B = 0.75
)

// Rank returns the lessons that share a word or a path with the query, the
// best first. Words are scored with BM25, so a rare word counts the most.
func Rank(lessons []Lesson, q Query) []Lesson {
	termCounts := make([]map[string]int, len(lessons))
	lengths := make([]float64, len(lessons))
	lessonsWithTerm := map[string]int{}
	totalLength := 1.0 // It starts at 1 so that it is never a zero divisor.
	for i, l := range lessons {
		termCounts[i] = map[string]int{}
		for _, term := range searchTerms(l.Text + " " + strings.Join(l.Paths, " ")) {
			termCounts[i][term]++
			if termCounts[i][term] == 1 {
				lessonsWithTerm[term]++
			}
			lengths[i]++
			totalLength++
		}
	}

	queryTerms := searchTerms(q.Words)
	slices.Sort(queryTerms)
	queryTerms = slices.Compact(queryTerms)

	n := float64(len(lessons))
	rarity := func(matches int) float64 { return math.Log(1 + (n-float64(matches)+0.5)/(float64(matches)+0.5)) }
	scores := map[string]float64{}
	for i, l := range lessons {
		lengthFactor := 1 - bm25B + bm25B*lengths[i]*n/totalLength
		for _, term := range queryTerms {
			if count := float64(termCounts[i][term]); count > 0 {
				scores[l.ID] += rarity(lessonsWithTerm[term]) * count * (bm25K + 1) / (count + bm25K*lengthFactor)
			}
		}
		if slices.ContainsFunc(q.Paths, l.matchesPath) {
			scores[l.ID] += pathWeight * rarity(1)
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

// stopWords are not searched for, because they would make every lesson match every task.
const stopWords = " a an and are as at be but by did do does for from has have if in into is it its " +
	"no not of on or our so that the then this to was we when why will with work you "

// searchTerms returns a text's words in lower case, without stop words or the usual
// English endings. In a script that has no spaces, each pair of characters is a term.
func searchTerms(text string) []string {
	var all []string
	for _, word := range splitWords(text) {
		runes := []rune(word)
		switch {
		case len(runes) > 1 && slices.ContainsFunc(runes, isUnspacedScript):
			for i := range len(runes) - 1 {
				all = append(all, string(runes[i:i+2]))
			}
		case !strings.Contains(stopWords, " "+word+" "):
			all = append(all, stem(word))
		}
	}
	return all
}

func splitWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}

func isUnspacedScript(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// stem removes an English ending, so that "retry" and "retries" give the same term.
func stem(word string) string {
	const minStem = 3
	for _, ending := range []string{"ies", "ied", "ing", "ed", "es", "s", "e", "y"} {
		rest, ok := strings.CutSuffix(word, ending)
		isDoubleS := ending == "s" && strings.HasSuffix(rest, "s") // "class" is not a plural.
		if ok && len(rest) >= minStem && !isDoubleS {
			return rest
		}
	}
	return word
}
