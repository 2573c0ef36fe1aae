package plan

import (
	"path"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file judges a task or a script by the words of its name.

var nameWordRE = lazy.Regexp(`[A-Z]?[a-z\d]+`)

// effectOfName judges a name such as "db:seed", "test-api" or "assembleDebug" by its words.
func effectOfName(name string) effect {
	if first, second, isPair := strings.Cut(strings.ReplaceAll(name, "_", "-"), "-and-"); isPair {
		return max(effectOfName(first), effectOfName(second))
	}
	if strings.HasPrefix(name, ":") { // In Gradle's ":server:test", only the last part names the task.
		name = name[strings.LastIndex(name, ":")+1:]
	}
	words := nameWordRE().FindAllString(strings.TrimSuffix(name, path.Ext(name)), -1)
	hasColon := strings.Contains(name, ":")
	found := noCommand
	for i := range words {
		words[i] = strings.ToLower(words[i])
		e := taskWords.lookUp(words[i])
		switch {
		case words[i] == "watch":
			return neverEnds
		case words[0] == "fix", name == "make:test":
			return changes
		case i > 0 && (words[i-1] == "pre" || (e == neverEnds && !hasColon)):
			// "pre-commit" names a hook, and in "api-server" the word only says what is worked on.
		case found == noCommand:
			found = e // "seed-test-users" seeds.
		}
	}
	if len(words) < 2 {
		return found
	}
	return effectWithEnding(found, words, hasColon)
}

// effectWithEnding returns the effect of a name once its last word is taken into account.
func effectWithEnding(e effect, words []string, hasColon bool) effect {
	first, before, last := words[0], words[len(words)-2], words[len(words)-1]
	ending := taskWords.lookUp(last)
	switch {
	case isAmong(first, "check verify validate"):
		return e // The other words say what is checked.
	case first == "install":
		return changes
	case last == "ui" && hasColon:
		return neverEnds
	case isAmong(last, "fix write"), e == builds && isAmong(last, releaseWords), before == "update" && last == "snapshots":
		return changes
	case isAmong(before, "ci db env") && (ending == changes || ending == rewrites):
		return ending
	case (len(words) == 2 || hasColon) && isAmong(last, "setup prepare reset update generate gen up down"):
		return max(ending, rewrites) // "test:setup" only prepares for tests.
	case last == "types", e == changes && isAmong(last, "test lint"):
		return e // In "gen:types" and "deploy:test" the word only says what is worked on.
	case ending == tests, ending == builds && e == neverEnds:
		return ending // "format:check" changes nothing.
	}
	return e
}
