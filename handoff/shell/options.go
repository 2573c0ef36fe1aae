package shell

import (
	"slices"
	"strings"
)

// optionSyntax describes just enough of a program's options to find its operands.
type optionSyntax struct {
	// withValue lists the options that take a value, separated by spaces.
	withValue string
	// allowAfterOperands is set if options may follow operands.
	allowAfterOperands bool
}

var shellOptions = optionSyntax{withValue: "-o -O --rcfile --init-file"}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, program)
}

// option is one option from a command line. A cluster such as -ec becomes several
// options.
type option struct{ name, value string }

// commandLine is a program's parsed arguments.
type commandLine struct {
	options  []option
	operands []string
}

func (o optionSyntax) parse(args []string) commandLine {
	var line commandLine
	for len(args) > 0 {
		arg := args[0]
		switch {
		case arg == "--":
			line.operands = append(line.operands, args[1:]...)
			return line
		case isOption(arg):
			given, needsValue := o.split(arg)
			args = args[1:]
			if needsValue && len(args) > 0 {
				given[len(given)-1].value = args[0]
				args = args[1:]
			}
			line.options = append(line.options, given...)
		case o.allowAfterOperands:
			line.operands = append(line.operands, arg)
			args = args[1:]
		default:
			line.operands = args
			return line
		}
	}
	return line
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// split returns the options in one argument, and whether the last of them
// takes the next argument as its value.
func (o optionSyntax) split(arg string) (given []option, needsValue bool) {
	withValue := strings.Fields(o.withValue)
	if strings.HasPrefix(arg, "--") {
		name, value, joined := strings.Cut(arg, "=")
		return []option{{name, value}}, !joined && slices.Contains(withValue, name)
	}
	for i := 1; i < len(arg); i++ {
		name := "-" + arg[i:i+1]
		if slices.Contains(withValue, name) {
			return append(given, option{name, arg[i+1:]}), i == len(arg)-1
		}
		given = append(given, option{name: name})
	}
	return given, false
}

// values returns the value of each use of the named options. names is separated by
// spaces.
func (l commandLine) values(names string) []string {
	var values []string
	for _, given := range l.options {
		if slices.Contains(strings.Fields(names), given.name) {
			values = append(values, given.value)
		}
	}
	return values
}

// has reports whether any of the named options was given. names is separated by spaces.
func (l commandLine) has(names string) bool { return len(l.values(names)) > 0 }

// workDir returns the directory that a program enters from dir. names lists the
// program's options that change directory, such as "-C".
func (l commandLine) workDir(dir, names string) string {
	for _, value := range l.values(names) {
		dir = resolvePath(dir, value)
	}
	return dir
}
