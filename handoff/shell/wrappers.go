package shell

import "strings"

// wrapper describes a program that runs the rest of its arguments as a command.
// Its lists of options are separated by spaces.
type wrapper struct {
	valued string
	// chdir options move the command, and inert ones keep it from running.
	chdir, inert string
	// script options hold the start of a command line in one word.
	script string
	// skip is the number of operands before the command.
	skip int
}

// wrappers is keyed by the program, followed by its verb if it needs one.
var wrappers = map[string]wrapper{
	"builtin":     {},
	"bundle exec": {},
	"bunx":        {valued: "-p --package"},
	"busybox":     {},
	"caffeinate":  {valued: "-t -w"},
	"command":     {inert: "-v -V"},
	"cross-env":   {},
	"doas":        {valued: "-u -C"},
	"env":         {valued: "-u -C -S --unset --chdir --split-string", chdir: "-C --chdir", script: "-S --split-string"},
	"exec":        {valued: "-a"},
	"flock":       {valued: "-w -E --timeout", skip: 1},
	"ionice":      {valued: "-c -n"},
	"nice":        {valued: "-n --adjustment"},
	"nohup":       {},
	"npm exec":    {valued: "-p --package"},
	"npx":         {valued: "-p --package"},
	"pipenv run":  {},
	"pnpm exec":   {},
	"poetry run":  {},
	"setsid":      {},
	"stdbuf":      {valued: "-i -o -e"},
	"sudo":        {valued: "-u -g -h -p -r -t -C -D -T -U --user --group --chdir", chdir: "-D --chdir"},
	"time":        {valued: "-f -o --format --output"},
	"timeout":     {valued: "-k -s --kill-after --signal", skip: 1},
	"uv run":      {valued: "-p --python --with --extra --group --project --env-file --directory", chdir: "--directory"},
	"watch":       {valued: "-n --interval"},
	"xargs":       {valued: "-a -d -E -I -J -L -n -P -s --max-args --max-procs --delimiter"},
	"xvfb-run":    {valued: "-s -n"},
}

// unwrap follows the command inside c, if c is a wrapper.
func (w *walker) unwrap(c call) {
	args := c.args()
	kind, ok := wrappers[c.program()]
	if !ok && len(args) > 0 {
		kind, ok = wrappers[c.program()+" "+args[0]]
		args = args[1:]
	}
	if !ok {
		return
	}
	line := options{valued: kind.valued}.parse(args)
	if line.has(kind.inert) || len(line.operands) < kind.skip {
		return
	}
	sub := w.fork()
	sub.dir = line.dir(w.dir, kind.chdir)
	sub.run(append(fields(strings.Join(line.values(kind.script), " ")), line.operands[kind.skip:]...))
}
