package check

import (
	"regexp"
	"strings"
)

// Complaints returns the lines of a check's output that say that something could not be found.
func Complaints(output string) string {
	complains := regexp.MustCompile(`(?i)not found|no such file|no module named|cannot (find|open|import|load|stat|access)|can't (find|open)|` +
		`could(n't| not) (find|read|resolve|open)|failed to (resolve|load|read|open)|does not exist|ENOENT|` +
		`no required module provides|is not in std|no matching files`)
	var lines strings.Builder
	for line := range strings.Lines(output) {
		if complains.MatchString(line) {
			lines.WriteString(line)
		}
	}
	return lines.String()
}

// MissingProgram returns the program for want of which a command failed, or "" if it failed for another reason.
func MissingProgram(command string, result Result) string {
	if strings.Contains(command, "-m pytest") && strings.HasSuffix(strings.TrimSpace(result.Output), ": No module named pytest") {
		return "pytest"
	}
	// make has its own exit status, and prints that of the command.
	if result.Exit != exitNotFound && !strings.HasSuffix(strings.TrimSpace(result.Output), "Error 127") {
		return ""
	}
	notFound := regexp.MustCompile(`(?m): ['‘]?([^\s:'‘’]+)['’]?: (?:not found|command not found|No such file or directory)\r?$`)
	matches := notFound.FindAllStringSubmatch(result.Output, -1)
	if len(matches) == 0 {
		return ""
	}
	program := matches[len(matches)-1][1]
	// bash says the same of a script that it was asked to read, and that is no program.
	if regexp.MustCompile(`sh +` + regexp.QuoteMeta(program) + `\b`).MatchString(command) {
		return ""
	}
	return program
}
