package testreport

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/shell"
)

// Request is a command whose runners are asked to name every test.
//
// Plain go test says "ok" for a package whose tests were all skipped, and
// pytest names only what failed. Both take more options from the environment,
// which also reaches them behind make or a script.
type Request struct {
	// Env is the environment in which to run the command.
	Env []string

	command              string
	askedGo, askedPytest bool
}

// AskForNames returns the request for a command. savedGoFlags is the value that
// `go env -w` gave GOFLAGS, which the variable would otherwise override.
//
// It asks for nothing if the command pipes or redirects its output, because
// whatever reads that output expects the usual lines.
func AskForNames(command string, environ []string, savedGoFlags string) Request {
	req := Request{Env: slices.Clone(environ), command: command}
	if shell.ReadsOwnOutput(command) {
		return req
	}
	goFlags := env.Get(environ, "GOFLAGS")
	if goFlags == "" {
		goFlags = savedGoFlags
	}
	// Unlike -v, the flag -test.v means nothing to go build and go vet.
	req.askedGo = !goVerboseFlag.matches(goFlags) && !strings.Contains(command, "GOFLAGS=")
	if req.askedGo {
		req.Env = append(req.Env, "GOFLAGS="+strings.TrimSpace(goFlags+" -test.v=true"))
	}
	options := env.Get(environ, "PYTEST_ADDOPTS")
	req.askedPytest = !pytestReportFlag.matches(options)
	if req.askedPytest {
		req.Env = append(req.Env, "PYTEST_ADDOPTS="+strings.TrimSpace(options+" -rpfE"))
	}
	return req
}

var (
	goVerboseFlag    = newPattern(`(?:^|\s)--?(?:test\.)?(?:v|json)\b`)
	pytestReportFlag = newPattern(`(?:^|\s)-[a-z]*r[ a-zA-Z]`)
)

// Read returns the report in the command's output, and that output without the lines that the request added.
func (req Request) Read(text string) (report Report, usualOutput string) {
	out := newOutput(req.command, text)
	isLaunchedWith := func(flag *pattern) bool {
		return slices.ContainsFunc(out.launches, func(l launch) bool { return flag.matches(l.command.text) })
	}
	addedGo := req.askedGo && !isLaunchedWith(goVerboseFlag)
	out.isGoVerbose = addedGo && slices.Contains(out.command.runners, GoTest) && !environmentReset.matches(req.command)
	report = out.read()

	lines := out.lines
	if addedGo && (slices.ContainsFunc(lines, goFraming.matches) || slices.Contains(lines, goNoTests)) {
		lines = out.withoutGoVerbosity()
	}
	if req.askedPytest && !isLaunchedWith(pytestReportFlag) {
		lines = withoutPytestPasses(lines)
	}
	if len(lines) == len(out.lines) {
		return report, text
	}
	return report, redact.Plain(strings.Join(lines, "\n") + "\n")
}

// environmentReset matches the commands that may keep a variable from reaching the runner.
var environmentReset = newPattern(`\b(?:env|sudo|doas|unset)\s`)

const goNoTests = "testing: warning: no tests to run"

// withoutGoVerbosity rewrites the output of `go test -v` as plain go test prints it.
func (out *output) withoutGoVerbosity() []string {
	parts, isQuoted := out.goParts()
	var lines []string
	next := 0
	for _, part := range parts {
		lines = append(lines, out.lines[next:part.first]...)
		next = part.last + 1
		tests, stopped := out.goTestsOf(part, isQuoted)
		hasFailure := slices.ContainsFunc(tests, func(test Test) bool { return test.Outcome == Failed })
		hasBenchmark := slices.ContainsFunc(out.lines[part.first:next], goBenchmark.matches)
		if part.summary != nil && part.summary[1] != "FAIL" && !hasFailure && !hasBenchmark && !stopped {
			if n := len(lines); n > 1 && lines[n-2] == goNoTests {
				lines = lines[:n-2]
			}
			lines = append(lines, out.lines[part.last])
			continue
		}
		lines = append(lines, onlyGoFailures(out.lines[part.first:next])...)
	}
	return append(lines, out.lines[next:]...)
}

// onlyGoFailures drops what passing tests logged, and puts each other test's log under its result.
func onlyGoFailures(verbose []string) []string {
	const indent = "    "
	var lines, order []string
	logs := map[string][]string{}
	current := ""
	for _, line := range verbose {
		if match := goFraming.groups(line); match != nil {
			current = match[2]
			order = append(order, current)
		} else if match := goResultOf(line); match != nil {
			if match[1] == "FAIL" {
				lines = append(lines, line)
				depth := line[:len(line)-len(strings.TrimLeft(line, " "))]
				for _, logged := range logs[match[2]] {
					lines = append(lines, depth+logged)
				}
			}
			delete(logs, match[2])
			current = ""
		} else if current != "" && strings.HasPrefix(line, indent) {
			logs[current] = append(logs[current], line)
		} else {
			lines = append(lines, line)
		}
	}
	// A test that hung or crashed has no result, and its log may say why.
	var unfinished []string
	for _, name := range order {
		unfinished = append(unfinished, logs[name]...)
		delete(logs, name)
	}
	return append(unfinished, lines...)
}

var pytestShortSummary = newPattern(`^=+ short test summary info =+$`)

// withoutPytestPasses removes the passing tests from pytest's short summary, and its heading if nothing is left.
func withoutPytestPasses(lines []string) []string {
	var kept []string
	for i := 0; i < len(lines); i++ {
		kept = append(kept, lines[i])
		if !pytestShortSummary.matches(lines[i]) {
			continue
		}
		for i+1 < len(lines) && strings.HasPrefix(lines[i+1], "PASSED ") {
			i++
		}
		if i+1 == len(lines) || pytestSummary.matches(lines[i+1]) {
			kept = kept[:len(kept)-1]
		}
	}
	return kept
}
