package lesson

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/stepseal/stepseal/handoff/contract"
)

// Query is what lessons are wanted about.
type Query struct {
	Words string
	Paths []contract.Path // files or globs
}

// pathWeight makes a path that matches worth about two rare words.
const pathWeight = 2

// Rank returns the lessons that share a word or a path with the query, the
// best first. Words are scored by BM25, so rare ones count for most.
func Rank(lessons []Lesson, q Query) []Lesson {
	counts := make([]map[string]int, len(lessons))
	sizes := make([]float64, len(lessons))
	holders := map[string]int{}
	total := 1.0
	for i, l := range lessons {
		counts[i] = map[string]int{}
		for _, term := range terms(l.Text + " " + strings.Join(l.Paths, " ")) {
			counts[i][term]++
			if counts[i][term] == 1 {
				holders[term]++
			}
			sizes[i]++
			total++
		}
	}
	n := float64(len(lessons))
	rarity := func(holders int) float64 { return math.Log(1 + (n-float64(holders)+0.5)/(float64(holders)+0.5)) }
	wanted := terms(q.Words)
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)

	scores := map[string]float64{}
	for i, l := range lessons {
		const k, b = 1.2, 0.75
		for _, term := range wanted {
			if count := float64(counts[i][term]); count > 0 {
				scores[l.ID] += rarity(holders[term]) * count * (k + 1) / (count + k*(1-b+b*sizes[i]*n/total))
			}
		}
		if slices.ContainsFunc(q.Paths, l.covers) {
			scores[l.ID] += pathWeight * rarity(1)
		}
	}
	ranked := slices.DeleteFunc(slices.Clone(lessons), func(l Lesson) bool { return scores[l.ID] == 0 })
	slices.SortFunc(ranked, func(a, b Lesson) int {
		return cmp.Or(cmp.Compare(scores[b.ID], scores[a.ID]), cmp.Compare(b.Reviewed, a.Reviewed), cmp.Compare(a.ID, b.ID))
	})
	return ranked
}

// covers tries both ways round, since either side may be the wider glob.
func (l *Lesson) covers(p contract.Path) bool {
	return l.Paths.Match(p) || slices.ContainsFunc(l.Paths, func(glob string) bool {
		return contract.Globs{string(p)}.Match(contract.Path(glob))
	})
}

// common words would make every lesson bear on every task.
const common = " a an and are as at be but by did do does for from has have if in into is it its no not of on or our so that the " +
	"then this to was we when why will with work you "

// terms are a text's words, in lower case and without the usual English endings.
// Scripts that are written with no spaces give each pair of characters.
func terms(text string) []string {
	var all []string
	for _, word := range words(text) {
		switch runes := []rune(word); {
		case len(runes) > 1 && slices.ContainsFunc(runes, unspaced):
			for i := range len(runes) - 1 {
				all = append(all, string(runes[i:i+2]))
			}
		case !strings.Contains(common, " "+word+" "):
			all = append(all, stem(word))
		}
	}
	return all
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
}

func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func stem(word string) string {
	for _, ending := range []string{"ies", "ied", "ing", "ed", "es", "s", "e", "y"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 3 && (ending != "s" || !strings.HasSuffix(rest, "s")) {
			return rest
		}
	}
	return word
}
