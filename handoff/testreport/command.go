package testreport

import (
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/shell"
)

// commandLine is what a command's own text tells about its output.
type commandLine struct {
	text string
	// runners has an entry for each time that the command starts a runner by name.
	runners []string
	// startsWithRunner is true if nothing that could run tests comes before the first runner.
	startsWithRunner bool
	onlyShowsText    bool
	isNegated        bool
}

func parseCommand(text string) commandLine {
	line := commandLine{text: text}
	if text == "" {
		return line
	}
	line.onlyShowsText = true
	for _, words := range shell.Commands(text) {
		if runner := runnerOf(words); runner != "" {
			line.startsWithRunner = line.startsWithRunner || line.onlyShowsText
			line.runners = append(line.runners, runner)
		}
		line.onlyShowsText = line.onlyShowsText && shell.IsUtility(words[0])
	}
	line.isNegated = shell.ExpectsFailure(text)
	return line
}

// NamesRunner reports whether a command starts a known test runner by name.
func NamesRunner(command string) bool { return len(parseCommand(command).runners) > 0 }

// runnerOf returns the runner that a simple command starts, or "".
func runnerOf(words []string) string {
	program, args := path.Base(words[0]), words[1:]
	hasAny := func(wanted ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(wanted, arg) })
	}
	if i := slices.Index(args, "-m"); strings.HasPrefix(program, "python") && i >= 0 && i+1 < len(args) {
		program = args[i+1]
	}
	switch {
	case hasAny("--help", "--version", "--collect-only", "--co", "--no-run", "--listTests", "--list", "-list"):
		return ""
	case program == "go" && len(args) > 0 && args[0] == "test" && !hasAny("-c"):
		return GoTest
	case program == "cargo" && hasAny("test"):
		return Cargo
	case program == "node" && hasAny("--test"):
		return NodeTest
	case program == Pytest, program == Unittest, program == Jest, program == Vitest:
		return program
	}
	return ""
}

var (
	lineFilter = newPattern(`\|\s*(head|tail)\b(?:\s+(?:-n\s*|--lines[= ]|-)(\d+))?(\s+-c)?`)
	textFilter = newPattern(`\|\s*(grep|egrep|rg|sed|awk)\b`)
	loop       = newPattern(`\b(for|while|until|xargs|find)\s`)
)

// removesLines reports whether the command's filter may have removed lines from an output of this length.
func (c commandLine) removesLines(length int) bool {
	return textFilter.matches(c.text) || c.filledFilter(length) != ""
}

// cutsTheEnd reports whether head may have removed the end of an output of this length.
func (c commandLine) cutsTheEnd(length int) bool { return c.filledFilter(length) == "head" }

// filledFilter returns "head" or "tail" if the output is as long as that filter allows.
func (c commandLine) filledFilter(length int) string {
	const defaultLimit = 10
	match := lineFilter.groups(c.text)
	if match == nil {
		return ""
	}
	limit := defaultLimit
	if match[2] != "" {
		limit = number(match[2])
	}
	if countsBytes := match[3] != ""; length < limit && !countsBytes {
		return ""
	}
	return match[1]
}

// launch is the start of a runner: the command itself, or a line on which make or npm shows what it runs.
type launch struct {
	line    int // -1 for the command itself
	command commandLine
}

var shownCommand = newPattern(`^(?:[>$+] )?((?:\w+=\S* )*(?:(?:npx|uv run|poetry run) )?(?:\S*/)?(?:go test|cargo test|python[\d.]* -m|pytest|jest|vitest|node -)(?:[ -].*)?)$`)

func findLaunches(command commandLine, lines []string) []launch {
	if len(command.runners) > 0 {
		return []launch{{line: -1, command: command}}
	}
	var launches []launch
	for i, line := range lines {
		match := shownCommand.groups(line)
		if match == nil {
			continue
		}
		if shown := parseCommand(match[1]); len(shown.runners) > 0 {
			launches = append(launches, launch{line: i, command: shown})
		}
	}
	return launches
}

// wasLaunched reports whether a runner is known to have started, by a command that has these words.
func (out *output) wasLaunched(runner, words string) bool {
	return slices.ContainsFunc(out.launches, func(l launch) bool {
		return slices.Contains(l.command.runners, runner) && strings.Contains(l.command.text, words)
	})
}

// extendToLaunches makes a runner's last summary cover everything since its
// launch. What came between was printed by its tests, whatever it looks like.
func (out *output) extendToLaunches(runs []run) {
	for n, l := range out.launches {
		runner := l.command.runners[0]
		if len(l.command.runners) > 1 || !l.command.startsWithRunner || reportsInParts(runner) || loop.matches(l.command.text) {
			continue
		}
		end := len(out.lines)
		if n+1 < len(out.launches) {
			end = out.launches[n+1].line
		}
		var last *run
		for i := range runs {
			r := &runs[i]
			if r.Runners[0] == runner && l.line < r.last && r.last < end && (last == nil || r.last > last.last) {
				last = r
			}
		}
		if last != nil {
			last.first = min(last.first, l.line)
		}
	}
}
