package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file tells a whole command from a part of one, and from prose that the shell could parse.

var versionRE = lazy.Regexp(`^v?\d+\.\d+[.\dx+]*$`)

// readsAsProse reports whether the words of a simple command are more likely to be English, such as
// a line of a program's output.
func readsAsProse(words []string) bool {
	const (
		smallWords    = "the on for of is are with that should sure it to can"
		endings       = "tests pass passes passed failed succeeded"
		maxPlainWords = 4
	)
	program, args := words[0], words[1:]
	e := programs.lookUp(program)
	if e == prepares || e == searches || e == asks || strings.ContainsAny(strings.Join(words, ""), "-./=:$") {
		return false
	}
	switch {
	case containsAny(args, smallWords), program == "test" && len(args) > 1:
		return true
	case isAmong(program, englishLaunchers) && len(args) > 1: // In "task creation tests", no task comes first.
		return effectOfName(args[0]) == noCommand && !isAmong(args[0], "run exec mod tool") && containsAny(args, endings)
	}
	isParticiple := strings.HasSuffix(program, "ing") || strings.HasSuffix(program, "ed")
	return !isKnownProgram(program) && (isParticiple || containsAny(args, endings) || len(words) > maxPlainWords)
}

// lacksArgument reports whether a command only names a tool or one of its options.
func lacksArgument(words []string) bool {
	program := path.Base(words[0])
	operands := withoutFlags(words[1:])
	isRecursive := slices.ContainsFunc(words, func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, "rR") })
	switch {
	case len(words) == 2 && versionRE().MatchString(words[1]), isAmong(program, pythonModules):
		return true
	case program == "grep" && !isRecursive, program == "diff":
		return len(operands) < 2
	case len(words) == 2 && isAmong(program+":"+words[1], needOperands):
		return true
	}
	return len(operands) == 0 && isAmong(program, needOperands) && !slices.Contains(words, "--version")
}

// deletingCodeRE matches a call that removes files, in a program that is given on the line.
var deletingCodeRE = lazy.Regexp(`\b(?:rmtree|rmSync|unlinkSync|os\.remove)\(`)

// deletesFiles reports whether a command removes anything but temporary files.
func deletesFiles(words []string) bool {
	if isAmong(words[0], interpreters) {
		return slices.ContainsFunc(words, deletingCodeRE().MatchString)
	}
	files := withoutFlags(words[1:]) // After xargs it has none.
	isLasting := func(file string) bool { return !strings.HasPrefix(file, "/tmp/") }
	return isAmong(words[0], removers) && (len(files) == 0 || slices.ContainsFunc(files, isLasting))
}

// isUnsetVariable reports whether a word starts with a variable that neither its line nor every shell sets.
func isUnsetVariable(word string) bool {
	name, isVariable := strings.CutPrefix(word, "$")
	name = leadingRun(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")
	return isVariable && name != "" && !isAmong(name, "HOME PATH TMPDIR USER")
}

func withoutFlags(args []string) []string {
	return filter(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}
