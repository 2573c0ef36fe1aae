package shell

import (
	"slices"
	"strings"
)

// options is as much of a program's syntax as it takes to find its operands.
type options struct {
	// valued lists, separated by spaces, the options that take a value.
	valued string
	// anywhere is set if options may follow operands.
	anywhere bool
}

var shellOptions = options{valued: "-o -O --rcfile --init-file"}

func isShell(program string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "ksh", "zsh"}, program)
}

// option is one option as given, with a cluster such as -ec taken apart.
type option struct{ name, value string }

// commandLine is a program's parsed arguments.
type commandLine struct {
	options  []option
	operands []string
}

func (o options) parse(args []string) commandLine {
	var line commandLine
	for len(args) > 0 {
		arg := args[0]
		switch {
		case arg == "--":
			line.operands = append(line.operands, args[1:]...)
			return line
		case isOption(arg):
			given, hungry := o.split(arg)
			args = args[1:]
			if hungry && len(args) > 0 {
				given[len(given)-1].value = args[0]
				args = args[1:]
			}
			line.options = append(line.options, given...)
		case o.anywhere:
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
func (o options) split(arg string) (given []option, hungry bool) {
	valued := strings.Fields(o.valued)
	if strings.HasPrefix(arg, "--") {
		name, value, joined := strings.Cut(arg, "=")
		return []option{{name, value}}, !joined && slices.Contains(valued, name)
	}
	for i := 1; i < len(arg); i++ {
		name := "-" + arg[i:i+1]
		if slices.Contains(valued, name) {
			return append(given, option{name, arg[i+1:]}), i == len(arg)-1
		}
		given = append(given, option{name: name})
	}
	return given, false
}

// values returns what was given for any of the options in a space-separated list.
func (l commandLine) values(names string) []string {
	var values []string
	for _, given := range l.options {
		if slices.Contains(strings.Fields(names), given.name) {
			values = append(values, given.value)
		}
	}
	return values
}

func (l commandLine) has(names string) bool { return len(l.values(names)) > 0 }

// dir applies to dir the options that change directory.
func (l commandLine) dir(dir, names string) string {
	for _, value := range l.values(names) {
		dir = resolve(dir, value)
	}
	return dir
}
