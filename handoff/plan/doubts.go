package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file reports the commands about which the rules of checks.go may be wrong: those that
// look like checks and were not taken, and those that were taken on thin evidence.

// commandDoubts collects what is needed for that report while a file is read.
type commandDoubts struct {
	failing  []string   // the commands that are already reported as expected to fail
	guessed  []sighting // the checks that are not known to test, lint or build
	embedded []*passage // the text of <verify> elements, which is not in the document
	// isChecked reports whether a passage of the document belongs to a step that has a check. It may be nil.
	isChecked func(*passage) bool
}

// sighting is a command and the line that has it.
type sighting struct {
	command string
	line    int
}

// reportDoubtfulCommands lists each command that looks like a check and is nobody's check.
// It also warns of those that the text may be asking to run.
func (r markdownReader) reportDoubtfulCommands(d *document) {
	var checks []string
	for _, it := range r.items {
		checks = append(checks, it.Checks...)
	}
	for _, criterion := range r.Criteria {
		if criterion.Check != "" {
			checks = append(checks, criterion.Check)
		}
	}
	settled := map[string]bool{}
	for _, command := range slices.Concat(checks, r.doubts.failing) {
		settled[command] = true
		for part := range strings.SplitSeq(command, " && ") {
			settled[part] = true
		}
	}

	var passedOver []sighting
	listed := map[string]bool{}
	for i, p := range slices.Concat(r.doubts.embedded, d.passages) {
		isChecked := i >= len(r.doubts.embedded) && r.doubts.isChecked != nil && r.doubts.isChecked(p)
		for _, command := range testLikeCommands(p) {
			if settled[command] {
				continue
			}
			if !listed[command] {
				listed[command] = true
				r.skip(p.line, "the command %q, which is not taken for a check", excerpt(command))
			}
			// Once the work has checks, only a known test that is missing where they belong is worth a warning.
			isMissed := isCheckCommand(command) && (p.role.judgesWork() || (p.role.holdsWork() && !isChecked && !buildRE().MatchString(command)))
			isMissed = isMissed || isListedToRun(p, command)
			isRepeat := func(check string) bool { return strings.Contains(check, command) }
			if mayAskToRun(p, command) && (len(checks) == 0 || (isMissed && !slices.ContainsFunc(checks, isRepeat))) {
				settled[command] = true
				passedOver = append(passedOver, sighting{command, p.line})
			}
		}
	}
	r.warnOfCommands(passedOver, "may be a check, but is not imported as one")
	r.warnOfCommands(r.doubts.guessed, "is imported as a check, but may not be one")
}

// isListedToRun reports whether a command is given to be run under a label like "Verify".
func isListedToRun(p *passage, command string) bool {
	if !p.role.judgesWork() || !isHarmless(command) {
		return false
	}
	before, _, isSpan := strings.Cut(p.text(), "`"+command+"`")
	isProgram := programRE().MatchString(command) || choreCommandRE().MatchString(command)
	if p.isCode {
		return isProgram
	}
	return isSpan && strings.Contains(command, " ") && (runIntroRE().MatchString(introOf(before)) || programRE().MatchString(command))
}

// mayAskToRun reports whether a passage may mean a command to be run for its result. Background
// and work for later do not. Nor does text that only speaks of the command, or that only builds.
func mayAskToRun(p *passage, command string) bool {
	before, _, _ := strings.Cut(p.text(), "`"+command)
	if p.role == roleAside || p.role == roleLater || asideRE().MatchString(introOf(before)) {
		return false
	}
	hasCue := p.role.judgesWork() || (!p.isCode && checkCueRE().MatchString(withoutCode(p.text())))
	return hasCue || !buildRE().MatchString(command)
}

// warnOfCommands gives one warning for all the commands, and names the first.
func (b *builder) warnOfCommands(commands []sighting, doubt string) {
	if len(commands) == 0 {
		return
	}
	others := ""
	if len(commands) > 1 {
		others = " The same goes for " + contract.Count(len(commands)-1, "other command") + "."
	}
	b.warn("The command %q on line %d %s.%s", excerpt(commands[0].command), commands[0].line, doubt, others)
}

// testLikeCommands returns the commands in a passage that test, lint or build. Where the passage
// says how work is judged, a search or any program that ends counts too.
func testLikeCommands(p *passage) []string {
	var candidates []string
	switch {
	case p.isCode && isShellBlock(p):
		for _, line := range commandLines(p.text()) {
			command, _ := cutComment(strings.TrimPrefix(line, "$ "))
			candidates = append(candidates, command)
			if _, rest := cutLeadingLabel(strings.TrimSpace(command)); rest != "" && rest != command {
				candidates = append(candidates, unquotedTestRE().FindAllString(rest, -1)...)
			}
		}
	case !p.isCode:
		for _, code := range codeSpans(strings.Join(p.lines, " ")) {
			// A single word, such as "pytest", usually names a tool and does not run it.
			if strings.Contains(code, " ") || strings.HasPrefix(code, "./") || p.role.judgesWork() {
				candidates = append(candidates, code)
			}
		}
		candidates = append(candidates, unquotedTestRE().FindAllString(withoutCode(p.text()), -1)...)
	}
	return filter(candidates, func(command string) bool {
		if isListedToRun(p, command) || (p.role.judgesWork() && programRE().MatchString(command)) {
			return !isSetup(command)
		}
		return isCheckCommand(command) && !proseCommandRE().MatchString(command) &&
			(p.role.judgesWork() || !searchRE().MatchString(command))
	})
}

var (
	buildRE    = lazy.Regexp(`\bbuild\b|^make(?: all)?$`)
	codeSpanRE = lazy.Regexp("`[^`]*`")
	// unquotedTestRE matches the commands that can be told from prose without backticks.
	unquotedTestRE = lazy.Regexp(`\b(?:(?:npm|pnpm|yarn|bun) (?:run )?|(?:cargo|dotnet|flutter|mvn|swift) )` +
		`(?:test|build|lint|check|typecheck|clippy|analyze)\b|\bgo (?:test|vet|build) \./\S*|\bnpx (?:tsc|vitest|jest|eslint|playwright test)\b`)
)

func withoutCode(text string) string { return codeSpanRE().ReplaceAllString(text, "") }
