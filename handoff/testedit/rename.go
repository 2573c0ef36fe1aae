package testedit

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// declaration matches a line of code that gives something a name, in the main languages.
var declaration = lazy.Regexp(`(?m)` +
	`\b(?:def|class|func(?: \([^)]*\))?|function\*?|fn|type|struct|enum|trait|interface|const|let|var|static|mod|package) +(\w+)|` +
	`^\s*(?:pub |self\.|this\.|(?:module\.)?exports\.)?(\w+) *(?:=[^=]|: *\w|\([^()]*\) *\{)|^\t+([A-Z]\w*)(?: +[\w*\[]|$)`)

// declaredNames returns the names that a version of the code declares, with the names of its files and folders.
func (w *Work) declaredNames(version func(edit) (file, text string)) map[string]bool {
	names := map[string]bool{}
	for _, code := range w.code {
		file, text := version(code)
		if !isSource(file) || text == "" {
			continue
		}
		for part := range strings.SplitSeq(stemOf(file), "/") {
			names[part] = true
		}
		for _, match := range declaration().FindAllStringSubmatch(text, -1) {
			names[strings.Join(match[1:], "")] = true
		}
	}
	return names
}

// maxRenamePairs bounds the lines that are compared with each other.
const maxRenamePairs = 1_000_000

// followRenames finds the names that the code replaced and that the tests replaced in
// the same way. A name that the code still declares was not renamed, so a test
// cannot be pointed at a second function while the first stays broken.
func (w *Work) followRenames() {
	if len(w.tests)+len(w.meant) == 0 {
		return
	}
	before := w.declaredNames(func(e edit) (string, string) {
		if e.From != "" {
			return e.From, e.Old
		}
		return e.Path, e.Old
	})
	after := w.declaredNames(func(e edit) (string, string) { return e.Path, e.New })
	isRename := func(from, to string) bool { return before[from] && !after[from] && after[to] && !before[to] }

	var removed, added [][]string
	for _, test := range slices.Concat(w.tests, w.meant) {
		if test.role != dataRole {
			removed = append(removed, renamableWords(test.removedLines())...)
			added = append(added, renamableWords(test.addedLines())...)
		}
	}
	w.renames = map[string]string{}
	if len(removed)*len(added) > maxRenamePairs {
		return
	}
	for _, from := range removed {
		for _, to := range added {
			w.learnRenames(from, to, isRename)
		}
	}
}

// learnRenames records how two lines differ, if they differ only by renames.
func (w *Work) learnRenames(from, to []string, isRename func(from, to string) bool) {
	if len(from) != len(to) {
		return
	}
	for i := range from {
		if from[i] != to[i] && !isRename(from[i], to[i]) && !isLiteral(from[i]) {
			return
		}
	}
	for i := range from {
		if isRename(from[i], to[i]) {
			w.renames[from[i]] = to[i]
		}
	}
}

func isLiteral(token string) bool { return strings.ContainsAny(token[:1], "\"'`0123456789") }

// namesModule reports whether the strings in a line name code. Elsewhere a string may be an expected value.
func namesModule(text string) bool {
	return importLine().MatchString(text) || strings.Contains(text, "patch(") || strings.Contains(text, ".mock(")
}

func renamableWords(lines []line) [][]string {
	var words [][]string
	for _, l := range lines {
		if namesModule(l.text) {
			words = append(words, word().FindAllString(l.text, -1))
		} else {
			words = append(words, l.tokens)
		}
	}
	return words
}

// oldText returns the accepted version of a test, with the code's new names.
func (w *Work) oldText(test edit) string {
	if test.role == dataRole {
		return test.Old
	}
	return w.renamed(test.Old, test.New)
}

// renamed applies the renames to the lines of old that are not in current.
func (w *Work) renamed(old, current string) string {
	if len(w.renames) == 0 {
		return old
	}
	isKept := map[string]bool{}
	for text := range strings.Lines(current) {
		isKept[text] = true
	}
	var renamed strings.Builder
	for text := range strings.Lines(old) {
		switch {
		case isKept[text]:
		case namesModule(text):
			text = word().ReplaceAllStringFunc(text, w.newName)
		default:
			text = token().ReplaceAllStringFunc(text, w.newName)
		}
		renamed.WriteString(text)
	}
	return renamed.String()
}

func (w *Work) newName(name string) string {
	if renamed, ok := w.renames[name]; ok {
		return renamed
	}
	return name
}

// Renames describes the renames that the accepted tests were made to follow.
func (w *Work) Renames() []string {
	var renames []string
	for from, to := range w.renames {
		renames = append(renames, from+" to "+to)
	}
	slices.Sort(renames)
	return renames
}

var handlesError = lazy.Regexp(`^\s*(if err != nil \{|t\.Fatalf?\(.*\berr\b.*|require\.NoError\(t, err\))\s*$`)

// OnlyFollowsInterface reports whether the tests were only adapted to the code's
// new shape. Their imports may change, and their calls may gain arguments and
// results. Every value and comparison must be as it was.
func (w *Work) OnlyFollowsInterface() bool {
	isAdapted := slices.ContainsFunc(w.tests, func(test edit) bool { return test.role == settingsRole || len(test.removedLines()) > 0 })
	if len(w.code) == 0 || !isAdapted || slices.ContainsFunc(w.tests, w.doesMoreThanAdapt) {
		return false
	}
	removed, added := w.changedLines()
	for _, old := range removed {
		i := slices.IndexFunc(added, func(l line) bool { return onlyGainsArguments(old.tokens, l.tokens) })
		if i < 0 {
			return false
		}
		added = slices.Delete(added, i, i+1)
	}

	// What remains is new. It may be anywhere but in an accepted test, where it could overwrite a result.
	isAdded := map[string]bool{}
	for _, l := range added {
		isAdded[l.key()] = true
	}
	accepted := w.oldDefinitions()
	for _, current := range w.newDefinitions().all {
		old := accepted.find(current.name)
		if old == nil {
			continue
		}
		for _, l := range minus(linesOf(current.file, current.body), linesOf(old.file, old.body)) {
			if !handlesError().MatchString(l.text) && isAdded[l.key()] {
				return false
			}
		}
	}
	return true
}

func (w *Work) doesMoreThanAdapt(test edit) bool {
	switch test.role {
	case dataRole:
		return !test.Added && !w.isMoved(test)
	case settingsRole:
		return anyLine(test.addedLines(), func(text string) bool { return word().MatchString(text) && !findsModules().MatchString(text) })
	}
	return test.maySwitchOff()
}

// findsModules matches a setting that only says where the code is.
var findsModules = lazy.Regexp(`^\s*(\[[\w.:]+\]\s*$|pythonpath\b|import (os|sys)\b|sys\.path\.|use \(?|go \d|\./)`)

// onlyGainsArguments reports whether a line is an older one with more arguments, results or qualifiers.
func onlyGainsArguments(old, current []string) bool {
	if len(old) == 0 || len(current) < len(old) {
		return len(current) == 0 && len(old) == 0
	}
	if old[0] == current[0] && onlyGainsArguments(old[1:], current[1:]) {
		return true
	}
	for n := 1; n <= len(current)-len(old); n++ {
		if current[n] == old[0] && isArgument(current[:n]) && onlyGainsArguments(old[1:], current[n+1:]) {
			return true
		}
	}
	return false
}

var argument = lazy.Regexp(`^(, [^=<>!|]*|[^=<>!|]* ,|&( mut)?|\?|\. unwrap \( \)|\w+ (\.|: :)|await)$`)

func isArgument(tokens []string) bool {
	text := strings.Join(tokens, " ")
	return argument().MatchString(text) && !strings.Contains(text, "&&") && strings.Count(text, "(") == strings.Count(text, ")")
}
