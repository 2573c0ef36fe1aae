package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

var (
	shellLanguages = []string{"", "bash", "sh", "shell", "zsh", "console", "terminal", "text", "txt", "plaintext", "shell-session", "fish",
		"powershell", "pwsh", "ps1", "cmd", "bat"}
	// recordedRunRE matches a line that reports a run, and so is more than its command.
	recordedRunRE = lazy.Regexp(`(?i): (?:pass|ok\b|exit|all |success)| exit(?:ed|s) \d| passes\b`)
	// scriptTextRE matches what only a script has: a line that names its interpreter, a function or
	// a call of one, or a branch on a variable.
	scriptTextRE = lazy.Regexp(`^#!|(?m:^\w+\(\) *\{$|^\s*local \w+=|^\s+[a-z]*_[a-z_]+ "|^case .* in$|^if \[.*\$[{A-Z1].*then$)`)
	// resultMarkRE matches what people put between a command and its result, in place of a comment's mark.
	resultMarkRE     = lazy.Regexp(` +(?:→|->|—) `)
	absoluteChangeRE = lazy.Regexp(`^cd ["']?(?:[/~]|[A-Za-z]:[\\/])`)
	setLocationRE    = lazy.Regexp(`^Set-Location (?:-\w+ )?([^;&]+)$`) // PowerShell's name for cd
)

// mentionsInCode returns the commands in a block of code. Each includes any "cd" that it depends on.
func mentionsInCode(p *passage) []mention {
	if !isShellBlock(p) {
		return nil
	}
	var found []mention
	var moves []string // each "cd" that the later lines depend on
	heading := ""      // the comment above the next command
	followsCommand := false
	hasPrompts := strings.HasPrefix(p.text(), "$ ") // The other lines are then output.
	for _, line := range commandLines(p.code) {
		line, isTyped := strings.CutPrefix(line, "$ ")
		text, comment := cutComment(setLocationRE().ReplaceAllString(line, "cd $1"))
		label, rest := cutLeadingLabel(text)
		if label != "" && rest != "" && isKnownProgram(strings.Fields(rest)[0]) {
			heading, text = text[:len(text)-len(rest)], rest
		}
		at := resultMarkRE().FindStringIndex(maskQuotes(text))
		if at != nil && bareCommand(text).line == text[:at[0]] {
			text, comment = text[:at[0]], text[at[0]:]
		}
		c := readCommand(text)
		number := leadingRun(text, digits)
		if number != "" && strings.HasPrefix(text[len(number):], ". ") { // The block holds a list.
			text = text[len(number)+len(". "):]
			c = bareCommand(text)
			text, comment = c.line, text[len(c.line):]
		}
		switch {
		case text == "" && followsCommand && expectationRE().MatchString(comment):
			found[len(found)-1].after += comment
			continue
		case text == "":
			heading = comment
		case hasPrompts && !isTyped, recordedRunRE().MatchString(maskQuotes(text)):
			c = command{}
		case strings.HasPrefix(text, "cd ") && !strings.ContainsAny(text, "&;"):
			moves = movesAfter(moves, text)
		case c.effect != noCommand:
			if !strings.HasPrefix(text, "cd ") || strings.HasPrefix(text, "cd ..") {
				c.line = strings.Join(slices.Concat(moves, []string{text}), " && ")
			}
			found = append(found, mention{command: c, before: heading, after: comment})
		}
		followsCommand = c.effect > prepares && len(found) > 0 // A "cd" with a placeholder adds no mention.
	}
	return found
}

// movesAfter adds a "cd" to the earlier ones of its block. People write each as if from the project's
// root, unless it goes up. A path from the root of the author's machine stands for the project's own root.
func movesAfter(earlier []string, move string) []string {
	switch {
	case absoluteChangeRE().MatchString(move):
		return nil
	case strings.HasPrefix(move, "cd .."):
		return append(earlier, move)
	}
	return []string{move}
}

// isShellBlock reports whether a block of code may hold commands to type, and is not a script to save.
func isShellBlock(p *passage) bool {
	return slices.Contains(shellLanguages, p.language) && !scriptTextRE().MatchString(p.code)
}

var (
	// continuationRE matches the end of a line that is continued, by a backslash, a backtick or an operator like "&&".
	continuationRE = lazy.Regexp(`(?: *\\| \x60|( &&| \|\|?)) *\n\s*`)
	loopStartRE    = lazy.Regexp(`(?m)^\s*(?:for|while|until|if) .*; *(?:do|then)$`)
	loopEndRE      = lazy.Regexp(`(?m)^\s*(?:done|fi)\b`)
	hereDocumentRE = lazy.Regexp(`^[^\n]*<<-? ?['"]?(\w+)`)
)

// commandLines splits code into its commands. A command goes on past the end of a line that is
// continued, or that has an open quotation, loop or here-document.
func commandLines(code string) []string {
	var commands []string
	isOpen := false
	for line := range strings.SplitSeq(continuationRE().ReplaceAllString(code, "$1 "), "\n") {
		if isOpen {
			commands[len(commands)-1] += "\n" + line
		} else {
			commands = append(commands, strings.TrimSpace(line))
		}
		isOpen = isUnfinished(commands[len(commands)-1])
	}
	return commands
}

func isUnfinished(command string) bool {
	if len(command) > maxCommandBytes {
		return false
	}
	match := hereDocumentRE().FindStringSubmatch(command)
	if match != nil {
		return !strings.HasSuffix(command, "\n"+match[1])
	}
	if len(loopStartRE().FindAllString(command, -1)) > len(loopEndRE().FindAllString(command, -1)) {
		return true
	}
	command, _ = cutComment(command)
	return strings.Contains(maskQuotes(command), `"`)
}

func cutComment(line string) (command, comment string) {
	at := strings.Index(" "+maskQuotes(line), " #")
	if at < 0 || hereDocumentRE().MatchString(line) || loopStartRE().MatchString(line) {
		return strings.TrimSpace(line), ""
	}
	return strings.TrimSpace(line[:at]), line[at:]
}
