package shell

import "strings"

// wrapper describes a program that runs the rest of its arguments as a command.
// Its lists of options are separated by spaces.
type wrapper struct {
	// withValue lists the options that take a value.
	withValue string
	// chdir lists the options that set the command's directory.
	chdir string
	// noRun lists the options that keep the command from running.
	noRun string
	// script lists the options whose value is the start of the command line.
	script string
	// skip is the number of operands before the command.
	skip int
}

// wrappers is keyed by the program, followed by its verb if it needs one, as in "npm exec".
var wrappers = map[string]wrapper{
	"builtin":     {},
	"bundle exec": {},
	"bunx":        {withValue: "-p --package"},
	"busybox":     {},
	"caffeinate":  {withValue: "-t -w"},
	"command":     {noRun: "-v -V"},
	"cross-env":   {},
	"doas":        {withValue: "-u -C"},
	"env":         {withValue: "-u -C -S --unset --chdir --split-string", chdir: "-C --chdir", script: "-S --split-string"},
	"exec":        {withValue: "-a"},
	"flock":       {withValue: "-w -E --timeout", skip: 1},
	"ionice":      {withValue: "-c -n"},
	"nice":        {withValue: "-n --adjustment"},
	"nohup":       {},
	"npm exec":    {withValue: "-p --package"},
	"npx":         {withValue: "-p --package"},
	"pipenv run":  {},
	"pnpm exec":   {},
	"poetry run":  {},
	"setsid":      {},
	"stdbuf":      {withValue: "-i -o -e"},
	"sudo":        {withValue: "-u -g -h -p -r -t -C -D -T -U --user --group --chdir", chdir: "-D --chdir"},
	"time":        {withValue: "-f -o --format --output"},
	"timeout":     {withValue: "-k -s --kill-after --signal", skip: 1},
	"uv run":      {withValue: "-p --python --with --extra --group --project --env-file --directory", chdir: "--directory"},
	"watch":       {withValue: "-n --interval"},
	"xargs":       {withValue: "-a -d -E -I -J -L -n -P -s --max-args --max-procs --delimiter"},
	"xvfb-run":    {withValue: "-s -n"},
}

// walkWrapped follows the command that c runs, if c is a wrapper.
func (w *walker) walkWrapped(c call) {
	args := c.args()
	kind, ok := wrappers[c.program()]
	if !ok && len(args) > 0 {
		kind, ok = wrappers[c.program()+" "+args[0]]
		args = args[1:]
	}
	if !ok {
		return
	}
	line := optionSyntax{withValue: kind.withValue}.parse(args)
	if line.has(kind.noRun) || len(line.operands) < kind.skip {
		return
	}

	sub := w.fork()
	sub.dir = line.workDir(w.dir, kind.chdir)
	leadingWords := splitWords(strings.Join(line.values(kind.script), " "))
	sub.walkCommand(append(leadingWords, line.operands[kind.skip:]...))
}
