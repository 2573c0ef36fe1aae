package shell

import (
	"path"
	"strings"
)

// interpreter describes how a program is told which file to run.
type interpreter struct {
	// withValue lists the options that take a value.
	withValue string
	// noScript lists the options with which the operand is not run as a script.
	noScript string
	// verb is a subcommand that may come before the file, as in "deno run".
	verb string
}

var (
	nodeInterpreter = interpreter{
		withValue: "-e -p -r --eval --print --require --import --loader --env-file",
		noScript:  "-e -p -c --eval --print --check --test",
	}
	interpreters = map[string]interpreter{
		"python":  {withValue: "-c -m -W -X", noScript: "-c -m"},
		"node":    nodeInterpreter,
		"tsx":     nodeInterpreter,
		"ts-node": nodeInterpreter,
		"bun":     {withValue: "-e --cwd", noScript: "-e", verb: "run"},
		"deno":    {withValue: "-c --config", verb: "run"},
		"ruby":    {withValue: "-e -I -r -C", noScript: "-e -c"},
		"perl":    {withValue: "-e -E -I -M -m", noScript: "-e -E -c"},
		"php":     {withValue: "-r -d -c", noScript: "-r -l"},
		"lua":     {withValue: "-e -l"},
		"Rscript": {withValue: "-e"},
	}
)

// interpretedFile returns the file that c gives an interpreter to run, or "".
func interpretedFile(c call) string {
	kind, ok := interpreters[strings.TrimRight(c.program(), "0123456789.")]
	args := c.args()
	switch {
	case isShell(c.program()):
		kind = interpreter{withValue: shellOptions.withValue, noScript: "-c -n -s"}
	case c.program() == "uv" && len(args) == 2 && args[0] == "run" && path.Ext(args[1]) == ".py":
		return args[1]
	case !ok:
		return ""
	case len(args) > 0 && args[0] == kind.verb:
		args = args[1:]
	}
	line := optionSyntax{withValue: kind.withValue}.parse(args)
	if line.has(kind.noScript) || len(line.operands) == 0 {
		return ""
	}
	return line.operands[0]
}
