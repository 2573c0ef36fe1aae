package offer

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file says which item of the agent's list stands for which step.

// stepKeys returns the [matchKey] of every step. A dropped step counts, so that it is not offered again.
func stepKeys(c *contract.Contract) map[string]bool {
	keys := map[string]bool{}
	for _, step := range c.Steps {
		keys[matchKey(step.Title)] = true
		if step.Origin != nil {
			keys[matchKey(step.Origin.Title)] = true
		}
	}
	return keys
}

// ticksIn says, by [matchKey], which items of the agent's latest list are ticked off. An item that
// rewords one of the task's steps has that step's key. Of two items with the same key, both must be ticked.
func ticksIn(record *digest.Digest, task *contract.Contract) map[string]bool {
	reworded := rewordings(record.LatestTodos(), task)
	ticks := map[string]bool{}
	for _, todo := range record.LatestTodos() {
		key := matchKey(todo.Text)
		key = cmp.Or(reworded[key], key)
		wasTicked, isRepeat := ticks[key]
		ticks[key] = todo.Done && (wasTicked || !isRepeat)
	}
	return ticks
}

// numberingRE matches the number that an agent may put before an item, such as "2. " or "s2: ".
var numberingRE = lazy.Regexp(`^(?:(?:step |task |phase |s)\d+(?:\.\d+)*[.:)]?|\d+(?:\.\d+)*[.:)]) +`)

// matchKey returns the words by which an item and a step are known to be the same. It leaves
// out case, punctuation and numbering, which change when an agent copies a plan into its list.
func matchKey(title string) string {
	title = numberingRE().ReplaceAllString(strings.ToLower(strings.TrimSpace(title)), "")
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) || r == '`' }
	return strings.Join(strings.FieldsFunc(title, isSeparator), " ")
}

// rewordings pairs the items that are no step's title with the steps that have no item. The result
// maps an item's [matchKey] to its step's. A wrong pair could seal a step that nobody did, so an
// item and a step are paired only if neither is like any other.
func rewordings(todos []digest.Todo, task *contract.Contract) map[string]string {
	known := stepKeys(task)
	listed := map[string]bool{}
	isOpen := map[string]bool{} // for the items that are not ticked, and the steps that are not finished
	var items, steps []string
	for _, todo := range todos {
		key := matchKey(todo.Text)
		listed[key] = true
		isOpen[key] = !todo.Done
		if !known[key] {
			items = append(items, key)
		}
	}
	for _, step := range task.Steps {
		if step.Origin != nil && !listed[matchKey(step.Title)] && !listed[matchKey(step.Origin.Title)] {
			steps = append(steps, matchKey(step.Title))
			isOpen[matchKey(step.Title)] = step.IsUnfinished()
		}
	}

	pairs := map[string]string{}
	for _, item := range items {
		step, isSole := soleMatch(item, steps)
		_, isMutual := soleMatch(step, items)
		isMoreWork := isOpen[item] && !isOpen[step]
		if isSole && isMutual && !isMoreWork {
			pairs[item] = step
		}
	}
	return pairs
}

// soleMatch returns the one candidate that says the same as key. It reports false if there are none, or several.
func soleMatch(key string, candidates []string) (string, bool) {
	words := subjectWords(key)
	var matches []string
	for _, candidate := range candidates {
		if saySame(words, subjectWords(candidate)) {
			matches = append(matches, candidate)
		}
	}
	if len(matches) != 1 {
		return "", false
	}
	return matches[0], true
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
