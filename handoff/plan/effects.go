package plan

import (
	"path"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/shell"
)

// This file judges a command by itself. clues.go judges it by the text around it.

// effect is what a command does, going by its words. A line of several commands has the
// effect that comes last in this list.
type effect int

const (
	noCommand  effect = iota // It is a name, a piece of code or prose.
	prepares                 // It changes folder, moves files or trims output.
	rewrites                 // It formats, generates or adds files. That often comes before a test on the same line.
	shows                    // It prints something for a person to read.
	unknown                  // Neither the program nor its arguments say what it does.
	runs                     // It runs a script or a task whose name says nothing.
	tries                    // It measures something, or shows that a program starts by asking for help or a dry run.
	searches                 // It fails unless it finds some text or a file.
	asks                     // It sends a request to a server, which has to be running.
	asserts                  // It fails unless a condition holds.
	builds                   // It compiles the project.
	tests                    // It tests, lints or checks types.
	changes                  // It installs, fixes, migrates, deploys or commits.
	neverEnds                // It serves or watches until it is stopped.
	incomplete               // It has a placeholder to fill in.
)

// mayVerify reports whether a command with this effect can serve as a check.
func (e effect) mayVerify() bool { return shows <= e && e <= tests }

func (e effect) isChore() bool { return e == changes || e == neverEnds }

func (e effect) isTest() bool { return e == tests || e == builds || e == asserts }

var (
	// commandShapeRE matches text that starts as a command line does, and not as code or prose does.
	commandShapeRE = lazy.Regexp(`^(?:\w+=(?:"[^"]*"|'[^']*'|\$\([^)]*\);?|\S*) +(?:&& )?)*[(!]? ?(?:\[ [-!"$]|"?(?:[a-z.~/][\w.~/+-]*|Rscript)"?(?:$|;| +(?:[^\s=:({+*^~<>\d]|[<>~]+ ?[^=\d ]|\d+(?:$|[^.\d])|\(\w|:\w)))`)
	codeWordRE     = lazy.Regexp(`^(?:import|from|const|let|var|def|class|struct|enum|interface|func|fn|function|type|return|async|await|` +
		`pub|public|private|static|use|using|new|impl|extends|package|module|throw|raise|not|no|the|a|an|is|as|in|on|to|and|or|with) `)
	placeholderRE = lazy.Regexp(`<[\w][\w ./|-]*>|(?:^|[ =(])(?:\.\.\.|…)(?:$|[ )])|(?:^|[^$%@'"])\{[a-z_]+\}|path/to/|Xxx| \[[a-z-]+(?:\|[a-z-]+)*\](?: |$)`)
	elisionRE     = lazy.Regexp(`\(\.\.\.\)|[ ;]\.\.\.["']|…["']|['"]<[a-z]+ [a-zA-Z]+ [^=]*>['"]`) // in text that is quoted
	// quotedPlaceholderRE matches an argument like "<query>". A search may be looking for just such a tag.
	quotedPlaceholderRE = lazy.Regexp(` ["'](?:<[a-z][a-z _-]*>|\.\.\.)["']`)
	testerNameRE        = lazy.Regexp(`^(?:[a-z-]{2,}lint(?:-cli\d?)?|(?:shell|static|err|lua|svelte-)check|[a-z]+-doctor)$`)
	// scriptRE matches the path of something to run, and not of a source file or a document.
	scriptRE   = lazy.Regexp(`^(?:(?:\./|(?:\S*/)?(?:scripts|bin)/)(?:\S*/)?[\w-]+(?:\.(?:sh|py|rb|mjs))?|\S*/[\w.-]+\.sh)$`)
	testPathRE = lazy.Regexp(`(?:^|/)tests?/`)
	appFileRE  = lazy.Regexp(`^(?:main|app|index|run|bot|server|api|\.)(?:\.\w+)?$`)
	nameWordRE = lazy.Regexp(`[A-Z]?[a-z\d]+`)
	arrowRE    = lazy.Regexp(` -> |→`)
	quotedRE   = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'[^']*'`)
)

// maskQuotes hides quoted text from patterns, and keeps every offset.
func maskQuotes(line string) string { return quotedRE().ReplaceAllStringFunc(line, masked) }

func masked(text string) string { return strings.Repeat("_", len(text)) }

// maxCommandBytes is the length beyond which text is not taken for a command.
const maxCommandBytes = 4000

// command is a line of shell, and what can be told from it.
type command struct {
	line   string
	effect effect
	parts  []effect // the effect of each simple command in it
	// alsoChanges says that it installs, migrates or deletes something on the way to its test.
	alsoChanges      bool
	isKnown          bool // It uses a program that vocabulary.go lists, or a script.
	hasUnsetVariable bool // It uses a variable that nothing on its line sets.
	isFragment       bool // It lacks an argument that it cannot run without, as `wc -l` does.
}

func readCommand(line string) command {
	c := command{line: line}
	firstLine, _, _ := strings.Cut(line, "\n")
	unquoted := maskQuotes(line)
	if hereDocumentRE().MatchString(line) {
		unquoted = maskQuotes(firstLine)
	}
	if len(line) > maxCommandBytes || !commandShapeRE().MatchString(line) || codeWordRE().MatchString(line) || arrowRE().MatchString(unquoted) {
		return c
	}
	for i, words := range shell.Commands(line) {
		if readsAsProse(words) {
			return command{line: line}
		}
		words = withoutUnknownWrapper(words)
		part := effectOf(words)
		c.isFragment = c.isFragment || (i == 0 && lacksArgument(words))
		c.hasUnsetVariable = c.hasUnsetVariable || (part != searches && slices.ContainsFunc(words, isUnsetVariable))
		c.alsoChanges = c.alsoChanges || deletesFiles(words)
		c.parts = append(c.parts, part)
		c.effect = max(c.effect, part)
		c.isKnown = c.isKnown || isKnownProgram(words[0])
	}
	if c.effect == changes && slices.ContainsFunc(c.parts[slices.Index(c.parts, changes):], effect.isTest) {
		c.effect = tests
		c.alsoChanges = true
	}
	switch {
	case c.effect == noCommand:
	case placeholderRE().MatchString(unquoted) || elisionRE().MatchString(line), c.effect != searches && quotedPlaceholderRE().MatchString(line):
		c.effect = incomplete
	case strings.HasSuffix(unquoted, " &"):
		c.effect = neverEnds
	}
	return c
}

// effectOf judges one simple command.
func effectOf(words []string) effect {
	program, args := path.Base(words[0]), words[1:]
	e := effectOfProgram(words[0], args)
	if isAmong(program, interpreters) {
		e = effectOfInterpreter(args)
	}
	switch {
	case len(args) == 0 && e == asserts:
		return noCommand
	case e == asks && changesServer(args):
		return changes
	case isAmong(program, "ls stat which") && len(operandsOf(args)) > 0:
		return searches
	case e == noCommand, e == prepares, e == searches, e == asks:
		return e
	}
	return effectWithFlags(e, program, args)
}

// changesServer reports whether the arguments of a client say to delete or to deploy something.
func changesServer(args []string) bool {
	const maxSubcommands = 2
	isDeletion := func(arg string) bool { return isAmong(arg, "DELETE -XDELETE delete") }
	return slices.ContainsFunc(args, isDeletion) || effectOfOperands(operandsOf(args[:min(maxSubcommands, len(args))])) == changes
}

// effectWithFlags returns the effect of a program once its flags are taken into account.
func effectWithFlags(e effect, program string, args []string) effect {
	found := map[effect]bool{}
	for _, arg := range args {
		found[flags.lookUp(arg)] = true
		found[flags.lookUp(program+":"+arg)] = true
		found[changes] = found[changes] || strings.HasPrefix(arg, "--write-")
	}
	switch {
	case found[tries] && e != tests:
		return tries
	case found[neverEnds], e < asserts && slices.Contains(args, "--port"):
		return neverEnds
	case found[changes], e < asserts && slices.Contains(args, "--prod"):
		return changes
	case found[asserts] && e <= unknown:
		return asserts
	case found[tests]:
		return tests
	}
	return e
}

// effectOfProgram goes by the name of a program or a script, and then by its subcommand.
func effectOfProgram(file string, args []string) effect {
	program := path.Base(file)
	operands := operandsOf(args)
	isScript := scriptRE().MatchString(file) || (path.Ext(file) == ".sh" && len(args) > 0)
	before := program
	for _, operand := range operands[:min(2, len(operands))] {
		e := programs.lookUp(before + ":" + operand)
		if e != noCommand {
			return e
		}
		before = operand
	}
	switch {
	case program == "ruff" && slices.Contains(operands, "format"):
		return rewrites
	case program == "xcodebuild" && slices.Contains(operands, "test"), testerNameRE().MatchString(file):
		return tests
	case programs.lookUp(program) != noCommand && (file == program || strings.Contains(file, "bin/")):
		return programs.lookUp(program)
	case isScript && !isAmong(program, launchers) && !slices.Contains([]effect{noCommand, shows}, effectOfName(program)):
		return effectOfName(program)
	case !isScript && !isAmong(program, launchers) && strings.ContainsAny(file, "./"):
		return noCommand // It is the name of a file.
	}

	if !isScript && !isAmong(program, launchers) {
		const maxSubcommands = 2 // Later words are more likely to be data than to say what an unknown program does.
		operands = operands[:min(maxSubcommands, len(operands))]
	}
	e := effectOfOperands(operands)
	switch {
	case isScript && e == shows:
		return runs // Unlike "git status", the project's own script may be broken.
	case e != noCommand && (program != "git" || e == shows):
		return e
	case program == "git":
		return changes
	case program == "make" && (len(operands) == 0 || slices.Contains(operands, "all")), program == "cmake":
		return builds
	case len(args) > 0 && args[len(args)-1] == "run", len(args) == 2 && args[0] == "run" && appFileRE().MatchString(path.Base(args[1])):
		return neverEnds
	case slices.ContainsFunc(args, testPathRE().MatchString) && (isScript || isAmong(program, launchers)):
		return tests
	case isScript, isAmong(program, launchers) && len(operands) > 0:
		return runs
	case isAmong(program, launchers), len(args) == 0 && strings.ContainsAny(program, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ"):
		return noCommand
	}
	return unknown
}

// effectOfInterpreter judges the module, the one-line program or the script that an interpreter is given.
func effectOfInterpreter(args []string) effect {
	for i, arg := range args {
		rest := args[i+1:]
		isSyntaxCheck := slices.Contains([]string{"-c", "-wc", "-n", "-l", "--check"}, arg) && len(rest) > 0 && !strings.ContainsAny(rest[0], " (")
		switch {
		case arg == "--test", isSyntaxCheck:
			return tests
		case arg == "-m" && len(rest) > 0 && !strings.Contains(rest[0], "."), arg == "-m" && len(rest) > 0 && isKnownProgram(rest[0]):
			return max(runs, effectOf(rest))
		case (arg == "-c" || arg == "-e") && len(rest) == 0:
			return incomplete
		case arg == "-c", arg == "-e", arg == "-":
			return asserts
		case strings.HasPrefix(arg, "-"):
		case testPathRE().MatchString(arg) && effectOfName(path.Base(arg)) == noCommand:
			return tests
		case appFileRE().MatchString(path.Base(arg)) && len(rest) == 0:
			return neverEnds
		default:
			name := strings.TrimSuffix(path.Base(arg), path.Ext(arg))
			e := effectOfProgram("./"+strings.ReplaceAll(name, ".", "-"), rest)
			if e == builds && strings.Contains(arg, "build_") {
				return runs // A script such as build_index.py makes data.
			}
			return e
		}
	}
	return noCommand
}

// operandsOf returns the arguments that may name a subcommand or a task.
func operandsOf(args []string) []string {
	const flagsWithValue = "--filter -F -w --workspace --prefix -C --dir --cwd -p --project --package -f --file --profile -c --configuration -e -n -t -k -m"
	var operands []string
	for i, arg := range args {
		isValue := i > 0 && isAmong(args[i-1], flagsWithValue)
		if !isValue && !strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= ") {
			operands = append(operands, arg)
		}
	}
	return operands
}

// effectOfOperands returns the effect of a program among the operands, or else of the first that has one.
func effectOfOperands(operands []string) effect {
	const maxOperands = 7
	found := noCommand
	for i, operand := range operands[:min(maxOperands, len(operands))] {
		if operand == "clean" && i+1 < len(operands) {
			continue // "mvn clean test" only starts afresh.
		}
		if programs.lookUp(operand) == asks {
			return asks
		}
		isProgram := programs.lookUp(operand) >= tests || testerNameRE().MatchString(operand)
		switch {
		case isProgram && found != changes && found != rewrites: // What comes before it may name a container.
			return max(tests, programs.lookUp(operand))
		case found == noCommand && !strings.ContainsAny(operand, "./"):
			found = effectOfName(operand)
		case found == noCommand && (scriptRE().MatchString(operand) || strings.Contains(operand, "scripts/")):
			found = effectOfName(path.Base(operand))
		}
	}
	return found
}

// effectOfName judges a name such as "db:seed", "test-api" or "assembleDebug" by its words.
func effectOfName(name string) effect {
	words := nameWordRE().FindAllString(strings.TrimSuffix(name, path.Ext(name)), -1)
	found := noCommand
	for i, word := range words {
		word = strings.ToLower(word)
		isLast := i == len(words)-1
		e := taskWords.lookUp(word)
		switch {
		case word == "watch", word == "ui" && i > 0 && isLast:
			return neverEnds
		case word == "fix" && (i == 0 || isLast), word == "write" && i > 0:
			return changes
		case i > 0 && isLast && (i == 1 || strings.Contains(name, ":")) && isAmong(word, "setup reset update generate gen"):
			return max(e, rewrites) // "test:setup" only prepares for tests.
		case word == "types" && found != noCommand, e == neverEnds && i > 0 && !strings.Contains(name, ":"):
			// In "gen:types" and "api-server" the word only says what is worked on.
		case found == noCommand, e == tests && isLast: // "seed-test-users" seeds, but "format:check" changes nothing.
			found = e
		}
	}
	return found
}
