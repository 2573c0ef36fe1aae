package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file finds the commands that stand in prose with no backticks around them.

var (
	// bareStartRE matches the places where a command with no backticks may begin: at the start of a line, after
	// a colon, a bracket or a word like "run", and wherever a common test command stands.
	bareStartRE = lazy.Regexp(`[:：.]\**\s+"?|\(|\b(?i:run|running|execute|with|via) "?|` +
		`\b((?:npm|pnpm|yarn|bun|cargo|dotnet|flutter|mvn|swift|go|npx) ` +
		`(?:run|test|build|lint|check|typecheck|clippy|analyze|vet|tsc|vitest|jest))\b|^(?:\$ )?`)
	// bareEndRE matches the words after such a command, as in "make test passes".
	bareEndRE = lazy.Regexp(`(?i)\s+(?:[—–→]|->|-\s|\(|#|\|$|\+ |` +
		`(?:still |all )?(?:pass(?:es|ed)?|succeeds|completes|compiles|builds|runs|works|returns|shows|exits|` +
		`outputs|prints|produces|reports|finds|lists|matches|contains|exists|has|is|should|must|to|and|` +
		`or|with|without|for|in|on|at|as|if|after|before|from|clean|green|ok)\b|` +
		`[^\x00-\x7f])|\b[^\x00-\x7f][^\s./]*(?:\s|$)|[:,;](?:\s|$)|\b\.(?:\s|$)|["\x60)]`)
	substitutionRE = lazy.Regexp(`\$\([^()]*\)`)
	// argumentRE matches a flag, a path or a file's name, which tell a command from a sentence.
	argumentRE = lazy.Regexp(` --?\w| \S*\w[./]\w| \S*\*\.\w| \./| \.$| ___`)
)

// bareMentions returns the commands that are written without backticks. Each has to start with a known
// program, and to have an argument that a sentence would not have.
func bareMentions(p *passage) []mention {
	var found []mention
	for _, line := range commandLines(withoutBold(withoutCode(p.text()))) {
		line = line[:min(len(line), maxCommandBytes)]
		end := 0
		for _, at := range bareStartRE().FindAllStringSubmatchIndex(line, -1) {
			start := at[1]
			if at[2] >= 0 { // The match is a common test command, and not what comes before one.
				start = at[2]
			}
			c := bareCommand(line[start:])
			isSetting := strings.HasSuffix(line[:start], "run: ") // It is a line of a workflow file.
			isToolName := c.line == "pytest" && strings.HasSuffix(line[:start], "with ")
			if start >= end && c.effect != noCommand && !isSetting && !isToolName {
				end = start + len(c.line)
				found = append(found, mention{command: c, before: sentenceEnd(line[:start]), after: line[end:], isBare: true})
			}
		}
	}
	return found
}

// bareCommand returns the command with which text starts, or one whose effect is noCommand.
func bareCommand(text string) command {
	first, _, _ := strings.Cut(text, " ")
	if !isKnownProgram(first) && !isAmong(first, wrappers) && !strings.Contains(first, "=") && !strings.Contains(text, " && ") {
		return command{}
	}
	unquoted := substitutionRE().ReplaceAllStringFunc(maskQuotes(text), masked)
	at := bareEndRE().FindStringIndex(unquoted)
	if at != nil {
		text = text[:at[0]]
	}
	c := readCommand(text)
	words := strings.Fields(text)
	isPlain := text == "pytest" || ((c.effect >= asserts || strings.Contains(text, " run ")) && startsTask(words))
	hasArguments := len(words) > 1 && (argumentRE().MatchString(maskQuotes(text)) || strings.Contains(text, " && "))
	usesTestAsVerb := first == "test" && !strings.HasPrefix(strings.Replace(text, "! ", "", 1), "test -")
	isSentence := usesTestAsVerb || sentenceStartRE().MatchString(text)
	looksTyped := isPlain || hasArguments || strings.HasPrefix(text, "./")
	if isSentence || !c.isKnown || !looksTyped {
		return command{}
	}
	return c
}

// startsTask reports whether a few plain words are like "cargo test parser", and not like "docker smoke test" or "next build step".
func startsTask(words []string) bool {
	const maxPlainWords = 4
	if len(words) < 2 || len(words) > maxPlainWords || (!isAmong(words[0], launchers) && programs.lookUp(words[0]) != builds) {
		return false
	}
	if isAmong(words[0], englishLaunchers) {
		isWord := func(word string) bool {
			return word == "tests" || (effectOfName(word) == noCommand && !isListed(word) && word != "exec")
		}
		return !slices.ContainsFunc(words[1:], isWord)
	}
	isNoun := isAmong(words[1], "tests checks smoke e2e validation quality") && !isAmong(words[0], "npm pnpm yarn bun")
	return !isNoun && (isAmong(words[1], "run exec compose") || words[0] == "npx" || isListed(words[1]) || effectOf(words[:2]) > runs)
}

// sentenceStartRE matches English that begins with the name of a program.
var sentenceStartRE = lazy.Regexp(`^[\w-]+ (?:v?\d[\d.]*|sure|to|the|a|an|it|all the|through|` +
	`that|this|of|for|and|in|is|confirms|shows|\p{Lu}\pL+(?: |$))\b`)
