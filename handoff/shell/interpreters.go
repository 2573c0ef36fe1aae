package shell

import (
	"path"
	"strings"
)

// interpreter describes how a program is told which file to run.
type interpreter struct {
	valued string
	// With an inert option the operand is not a script, or is only read.
	inert string
	// verb may come before the file.
	verb string
}

var (
	nodeInterpreter = interpreter{
		valued: "-e -p -r --eval --print --require --import --loader --env-file",
		inert:  "-e -p -c --eval --print --check --test",
	}
	interpreters = map[string]interpreter{
		"python":  {valued: "-c -m -W -X", inert: "-c -m"},
		"node":    nodeInterpreter,
		"tsx":     nodeInterpreter,
		"ts-node": nodeInterpreter,
		"bun":     {valued: "-e --cwd", inert: "-e", verb: "run"},
		"deno":    {valued: "-c --config", verb: "run"},
		"ruby":    {valued: "-e -I -r -C", inert: "-e -c"},
		"perl":    {valued: "-e -E -I -M -m", inert: "-e -E -c"},
		"php":     {valued: "-r -d -c", inert: "-r -l"},
		"lua":     {valued: "-e -l"},
		"Rscript": {valued: "-e"},
	}
)

// interpreted returns the file that c gives an interpreter to run, or "".
func interpreted(c call) string {
	kind, ok := interpreters[strings.TrimRight(c.program(), "0123456789.")]
	args := c.args()
	switch {
	case isShell(c.program()):
		kind = interpreter{valued: shellOptions.valued, inert: "-c -n -s"}
	case c.program() == "uv" && len(args) == 2 && args[0] == "run" && path.Ext(args[1]) == ".py":
		return args[1]
	case !ok:
		return ""
	case len(args) > 0 && args[0] == kind.verb:
		args = args[1:]
	}
	line := options{valued: kind.valued}.parse(args)
	if line.has(kind.inert) || len(line.operands) == 0 {
		return ""
	}
	return line.operands[0]
}
