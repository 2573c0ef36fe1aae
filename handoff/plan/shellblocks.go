package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

var (
	shellLanguages = []string{"", "bash", "sh", "shell", "zsh", "console", "terminal", "text", "powershell"}
	// recordedRunRE matches a line that reports a run, and so is more than its command.
	recordedRunRE    = lazy.Regexp(`(?i): (?:pass|ok\b|exit|all |success)| exited \d`)
	serverLineRE     = lazy.Regexp(`^[^#]*(?:compose up|(?:npm|pnpm|yarn|bun) (?:run )?(?:dev|start|serve))\b`)
	absoluteChangeRE = lazy.Regexp(`^cd "?(?:[/~]|[A-Za-z]:[\\/])`)
)

// mentionsInCode returns the checks in a block of shell commands. Without a cue that they verify
// anything, they count only if the block has nothing else.
func mentionsInCode(p *passage, hasCue bool) []mention {
	code := p.text()
	if !isShellBlock(p) || strings.Contains(code, "<<") {
		return nil
	}
	var found []mention
	var moves []string // each "cd" that the later lines depend on
	hasOthers := false
	wasCheck := false
	isSetUp := startsServer(p)
	isListed := func(command string) bool {
		return p.role.judgesWork() && (isScript(command) || isToolCheck(command) || (!isSetUp && isHarmlessProgram(command)))
	}
	for _, line := range commandLines(code) {
		command, comment := cutComment(strings.TrimPrefix(line, "$ "))
		switch {
		case command == "":
			if wasCheck && expectationRE().MatchString(comment) {
				found[len(found)-1].result += comment
			}
			continue
		case recordedRunRE().MatchString(maskQuotes(command)):
			hasOthers = true
		case strings.HasPrefix(command, "cd ") && !strings.ContainsAny(command, "&;"):
			moves = movesAfter(moves, command)
		case (isCheckCommand(command) || isListed(command)) && !proseCommandRE().MatchString(command):
			whole := command
			if !strings.HasPrefix(command, "cd ") || strings.HasPrefix(command, "cd ..") {
				whole = strings.Join(slices.Concat(moves, []string{command}), " && ")
			}
			found = append(found, mention{command: whole, result: comment})
			wasCheck = true
			continue
		default:
			hasOthers = true
		}
		wasCheck = false
	}
	if hasOthers && !hasCue {
		return nil
	}
	return found
}

// startsServer reports whether a line of a passage starts a server. The commands beside it only
// prepare for that, unless they are known tests.
func startsServer(p *passage) bool { return slices.ContainsFunc(p.lines, serverLineRE().MatchString) }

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
	return slices.Contains(shellLanguages, p.language) && !strings.HasPrefix(p.lines[0], "#!")
}

// commandLines splits code into lines, and joins a line that ends in a backslash or an open
// quotation to the next.
func commandLines(code string) []string {
	const maxJoinedBytes = 2000
	var lines []string
	isOpen := false
	for line := range strings.SplitSeq(strings.ReplaceAll(code, " \\\n", " "), "\n") {
		if isOpen {
			lines[len(lines)-1] += "\n" + line
		} else {
			lines = append(lines, line)
		}
		last := lines[len(lines)-1]
		command, _ := cutComment(last)
		isOpen = strings.Contains(maskQuotes(command), `"`) && len(last) < maxJoinedBytes
	}
	return lines
}

func cutComment(line string) (command, comment string) {
	at := strings.Index(" "+maskQuotes(line), " #")
	if at < 0 {
		return strings.TrimSpace(line), ""
	}
	return strings.TrimSpace(line[:at]), line[at:]
}
