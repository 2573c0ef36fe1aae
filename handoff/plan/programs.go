package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file finds the program that a command runs, however it is spelled and whatever starts it.

var (
	// programSuffixRE matches what follows the name in "python3.12", "gradlew.bat" and "vitest@latest".
	programSuffixRE = lazy.Regexp(`(?:3(?:\.\d+)?)?(?:\.(?:exe|cmd|bat)|@[\w.^]+)?$`)
	// installedRE matches the path of an installed program, as opposed to a script that happens to share its name.
	installedRE = lazy.Regexp(`^[^/]+$|(?:bin|Scripts|shims|MacOS|/\.\w+)/[^/]+$|\.exe$|/(?:gradlew|mvnw)\b`)
	// windowsRE matches PowerShell's own syntax, or a path with backslashes.
	windowsRE = lazy.Regexp(`^& |\$env:|(?:^|[;|(] *)(?:Get|Set|Select|Test|Invoke|Write|Remove|New|Push|Where|Out)-[A-Z]|` +
		`(?:^| )(?:\.|[A-Z]:|[\w.-]{2,})\\[\w.]{2}`)

	// powerShellAsSh replaces PowerShell's paths and commands with those of sh.
	powerShellAsSh = strings.NewReplacer(`\`, "/", "$env:", "", "Set-Location", "cd", "Push-Location", "cd",
		"Select-String", "grep", "Test-Path", "ls", "Get-Content", "cat", "Get-ChildItem", "find", "Remove-Item", "rm",
		"Invoke-WebRequest", "curl", "Invoke-RestMethod", "curl", "Invoke-Pester", "pester")
)

// isForWindows reports whether a command is written for PowerShell or cmd. Checks run in sh, where it will need correcting.
func isForWindows(line string) bool {
	firstLine, _, _ := strings.Cut(maskQuotes(line), "\n")
	return windowsRE().MatchString(firstLine)
}

// inShTerms rewrites a command for Windows just far enough for it to be judged. The result is never run.
func inShTerms(line string) string {
	if !isForWindows(line) {
		return line
	}
	return powerShellAsSh.Replace(strings.TrimPrefix(line, "& "))
}

// usualName returns the name by which vocabulary.go lists a program, or else the word as it is.
func usualName(word string) string {
	name := path.Base(word)
	name = name[:programSuffixRE().FindStringIndex(name)[0]]
	switch {
	case strings.HasPrefix(word, "@"): // It is a package, such as @redocly/cli.
		return name
	case name == "test" && !path.IsAbs(word), !installedRE().MatchString(word):
		return word
	case strings.HasPrefix(name, "$"), isAmong(name, "Godot Unity MSBuild"):
		name = strings.ToLower(strings.TrimPrefix(name, "$"))
	}
	if !isListed(name) {
		return word
	}
	return name
}

// innerCommand returns the command that another one runs, as in "docker exec web make test" or "quiet go test".
// Its program has its usual name.
func innerCommand(words []string) []string {
	const maxWrapperWords = 3
	words = slices.Concat([]string{usualName(words[0])}, words[1:])
	isUnknown := !isKnownProgram(words[0])
	isHost := isAmong(words[0], hosts)
	if !isUnknown && !isHost && words[0] != "uvx" {
		return words
	}
	for i := 1; i < len(words); i++ {
		name := usualName(words[i])
		followsRun := isHost && containsAny(words[1:i], "run exec dlx develop")
		switch {
		case words[0] == "yarn" && words[i] == "workspace" && i+2 < len(words):
			return slices.Concat(words[:1], words[i+2:])
		case isAmong(words[i-1], flagsWithValue) && words[i-1] != "-c" && words[i-1] != "-m", name == "test", !isListed(name):
		case followsRun, words[0] == "uvx", isUnknown && words[i-1] == "--":
			if !isContainerName(words, i) {
				return innerCommand(words[i:])
			}
		case isUnknown && i <= maxWrapperWords && i+1 < len(words):
			if isAmong(name, "grep rg") || (isAmong(name, launchers) && effectOf(words[i:]).isTest()) {
				return words[i:]
			}
		}
	}
	return words
}

// isContainerName reports whether words[i] is an image or a service that is named after a program, as in "docker run node npm test".
func isContainerName(words []string, i int) bool {
	before := operandsOf(words[1:i])
	return isAmong(words[0], containers) && len(before) > 0 && isAmong(before[len(before)-1], "run exec")
}
