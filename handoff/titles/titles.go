// Package titles tells when two titles name the same piece of work. Agents and people reword
// the items of a plan as they go, and a step must not be lost or doubled by that. It does no I/O.
package titles

import (
	"slices"
	"strings"
	"unicode"

	"github.com/stepseal/stepseal/handoff/lazy"
)

var (
	// numberingRE matches the number that may come before a title, such as "2. " or "s2: ".
	numberingRE = lazy.Regexp(`^(?:(?:step |task |phase |s)\d+(?:\.\d+)*[.:)]?|\d+(?:\.\d+)*[.:)]) +`)
	// checkClauseRE matches a check at the end of a title, as in "Add loans. Check: `make test`".
	checkClauseRE = lazy.Regexp("[.;,(—–-] *(?:check|verify|test|run)(?::| with) *`[^`]+`[.)]*$")
)

// Key returns the words by which two titles are known to be the same. It leaves out case,
// punctuation, numbering and a closing check, which change when a plan is copied into a list.
func Key(title string) string {
	title = numberingRE().ReplaceAllString(strings.ToLower(strings.TrimSpace(title)), "")
	title = checkClauseRE().ReplaceAllString(title, "")
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) || r == '`' }
	return strings.Join(strings.FieldsFunc(title, isSeparator), " ")
}

// maxComparisons bounds the work of [Pair]. Lists that differ so much are not rewordings of each other.
const maxComparisons = 250_000

// Pair maps each of the new keys to the old key that it rewords. A wrong pair could seal
// a step that nobody did, so two keys are paired only if neither is like any other.
func Pair(newKeys, oldKeys []string) map[string]string {
	pairs := map[string]string{}
	if len(newKeys)*len(oldKeys) > maxComparisons {
		return pairs
	}
	newWords, inNew := subjectsOf(newKeys)
	oldWords, inOld := subjectsOf(oldKeys)

	matchCounts := map[string]int{} // for each old key
	for i, key := range newKeys {
		var matches []string
		for j, old := range oldKeys {
			// Two titles that each have their equal in the other list are not mistaken for one another.
			newSubject, oldSubject := newWords[i].sorted, oldWords[j].sorted
			areApart := newSubject != oldSubject && inOld[newSubject] && inNew[oldSubject]
			if key == old || !areApart && saySame(newWords[i].words, oldWords[j].words) {
				matches = append(matches, old)
				matchCounts[old]++
			}
		}
		if len(matches) == 1 {
			pairs[key] = matches[0]
		}
	}
	for key, old := range pairs {
		if matchCounts[old] > 1 {
			delete(pairs, key)
		}
	}
	return pairs
}

// subject is what a key says its work is.
type subject struct {
	words  []string
	sorted string // the words, in a form that does not depend on their order
}

// subjectsOf returns the subject of each key, and the set of their sorted forms.
func subjectsOf(keys []string) ([]subject, map[string]bool) {
	subjects := make([]subject, len(keys))
	set := map[string]bool{}
	for i, key := range keys {
		words := subjectWords(key)
		subjects[i] = subject{words: words, sorted: strings.Join(slices.Sorted(slices.Values(words)), " ")}
		set[subjects[i].sorted] = true
	}
	return subjects, set
}

// These lists hold the words as [stem] leaves them.
var (
	// fillerWords do not tell one piece of work from another.
	fillerWords = strings.Fields("a an the to for in into of on and with new add creat implement writ updat modify chang mak")
	// decisiveWords make other work of the same subject: "Test the parser" is not "Add the parser".
	decisiveWords = strings.Fields("test doc document remov delet drop revert not review verify run plan design investigat")
)

// subjectWords returns the words of a key that say what its work is, each once.
func subjectWords(key string) []string {
	var words []string
	for word := range strings.FieldsSeq(key) {
		word = stem(word)
		if !slices.Contains(fillerWords, word) && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// stem removes an English ending, so that "parse", "parses" and "parsing" are one word.
func stem(word string) string {
	const minStemBytes = 3
	for _, ending := range []string{"ing", "ed", "es", "s", "e"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= minStemBytes {
			return rest
		}
	}
	return word
}

// saySame reports whether one list of words only adds detail to the other. A word that is replaced,
// as "parser" is by "lexer", makes it other work.
func saySame(a, b []string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	added := slices.DeleteFunc(slices.Clone(b), func(word string) bool { return slices.Contains(a, word) })
	isContained := len(a) > 0 && len(b)-len(added) == len(a)
	isDecisive := func(word string) bool { return slices.Contains(decisiveWords, word) }
	return isContained && (len(a) > 1 || len(added) == 0) && !slices.ContainsFunc(added, isDecisive)
}
