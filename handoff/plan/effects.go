package plan

import (
	"cmp"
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
	commandShapeRE = lazy.Regexp(`^(?:\w+ ?= ?(?:"[^"]*"|'[^']*'); |\w+=(?:"[^"]*"|'[^']*'|\$\([^)]*\);?|\S*) +(?:&& )?)*[(!]? ?` +
		`(?:\[ [-!"$]|["']?(?:(?:[a-z.~/]|[A-Z]:/|\$\{?[A-Z_]+\}?)[\w.~/+-]*|Rscript|Godot|Unity|MSBuild\S*)["']?` +
		`(?:$|;| +(?:[^\s=:({+*^~<>\d]|[<>~]+ ?[^=\d ]|\d+(?:$|[^.\d])|[(:+]\w)))`)
	// codeWordRE matches the start of a statement or a sentence, such as "import os" or "see the log".
	codeWordRE = lazy.Regexp(`^(?:import|from|const|let|var|def|class|struct|enum|interface|func|fn|function|type|return|async|await|` +
		`pub|public|private|static|use|using|new|impl|extends|package|module|mod|namespace|require|include|val|fun|void|bool|int|throw|raise|` +
		`it|all|should|must|see|then|not|no|the|a|an|is|as|in|on|to|and|or|with) `)
	// placeholderRE matches something to fill in, such as <file>, {id}, "..." or path/to/.
	placeholderRE = lazy.Regexp(`<[\pL\d_][\pL\d_ ./|-]*>|(?:^|[ =(-])\.\.\.(?:$|[ )])|…|/\.\.\.[\w/]|` +
		`(?:^|[^$%@'"^])\{[a-z_][\w-]*\}|path/to/|Xxx|[_/-]xxx\b|` +
		`:\*$| \[[a-z-]+(?:\|[a-z-]+)*\](?: |$)`)
	// elisionRE matches a gap in text that is quoted, as in python -c "run(...)".
	elisionRE = lazy.Regexp(`\(\.\.\.\)|[ ;]\.\.\.["']|["']\.\.\. |…["']|['"]<[a-z]+ [a-zA-Z]+ [^=]*>['"]`)
	// quotedPlaceholderRE matches an argument like "<query>" or YOUR_KEY. A search may be looking for just such text.
	quotedPlaceholderRE = lazy.Regexp(` ["'](?:<[a-z][a-z _-]*>|\.\.\.)["']|\bYOUR_|_HERE\b`)
	// testerNameRE matches the name of a linter, such as "eslint" or "shellcheck".
	testerNameRE = lazy.Regexp(`^(?:[a-z-]{2,}lint(?:-cli\d?)?|(?:shell|static|err|lua|svelte-)check|[a-z]+-doctor)$`)
	// scriptRE matches the path of something to run, and not of a source file or a document.
	scriptRE   = lazy.Regexp(`^(?:(?:\./|(?:\S*/)?(?:scripts?|bin)/)(?:\S*/)?[\w-]+(?:\.(?:sh|py|rb|mjs|exe))?|\S*/[\w.-]+\.(?:sh|ps1|bat|cmd))$`)
	testPathRE = lazy.Regexp(`(?:^|/)tests?/`)
	appFileRE  = lazy.Regexp(`^(?:main|app|index|run|bot|server|api|\.)(?:\.\w+)?$`)
	// captureRE matches a line that only keeps a command's output for a later one.
	captureRE = lazy.Regexp(`^\w+=\$\([^()]*\)$`)
	// sampleInputRE matches a line that feeds some text to a program.
	sampleInputRE = lazy.Regexp(`^(?:echo|printf) [^;&]* \| `)
	// writingQueryRE matches a statement that changes a database.
	writingQueryRE = lazy.Regexp(`(?i)^\s*(?:(?:drop|truncate|alter|create|update) \w|delete from|insert into|flush(?:all|db))`)
	arrowRE        = lazy.Regexp(` -> |→`)
	quotedRE       = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'[^']*'`)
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
	line = strings.ReplaceAll(inShTerms(line), "command -v ", "which ")
	firstLine, _, _ := strings.Cut(line, "\n")
	unquoted := maskQuotes(line)
	if hereDocumentRE().MatchString(line) {
		unquoted = maskQuotes(firstLine)
	}
	if len(line) > maxCommandBytes || !commandShapeRE().MatchString(line) || codeWordRE().MatchString(line) || arrowRE().MatchString(unquoted) {
		return c
	}
	first, _, _ := strings.Cut(line, " ")
	c.isKnown = isAmong(first, launchers) // Whatever follows "npx" or "uv run" is a program.
	for _, words := range shell.Commands(line) {
		if readsAsProse(words) {
			return command{line: c.line}
		}
		if first == "uv" && path.Ext(words[0]) == ".py" {
			words = slices.Concat([]string{"python"}, words)
		}
		c.addPart(innerCommand(words))
	}
	if c.effect == changes && slices.ContainsFunc(c.parts[slices.Index(c.parts, changes):], effect.isTest) {
		c.effect = tests
		c.alsoChanges = true
	}
	c.effect = effectOfLine(c.effect, line, unquoted)
	return c
}

// addPart takes in the next simple command of the line.
func (c *command) addPart(words []string) {
	part := effectOf(words)
	isFirst := len(c.parts) == 0
	if !isFirst && len(words) == 1 && isAmong(words[0], "sh bash") {
		part = changes // It runs a download, as installers ask.
	}
	c.isFragment = c.isFragment || (isFirst && lacksArgument(words))
	c.hasUnsetVariable = c.hasUnsetVariable || (part != searches && slices.ContainsFunc(words, isUnsetVariable))
	c.alsoChanges = c.alsoChanges || deletesFiles(words)
	c.parts = append(c.parts, part)
	c.effect = max(c.effect, part)
	c.isKnown = c.isKnown || isKnownProgram(words[0]) || (len(words) > 1 && programs.lookUp(words[0]+":"+words[1]) != noCommand)
}

// effectOfLine returns the effect of a line's parts once its shape is taken into account.
func effectOfLine(e effect, line, unquoted string) effect {
	switch {
	case e == noCommand:
	case placeholderRE().MatchString(unquoted) || elisionRE().MatchString(line), e != searches && quotedPlaceholderRE().MatchString(line):
		return incomplete
	case strings.HasSuffix(unquoted, " &"), strings.HasPrefix(line, "watch "):
		return neverEnds
	case e < changes && captureRE().MatchString(unquoted):
		return prepares
	case e == asserts && strings.HasPrefix(line, "if ") && strings.Contains(line, "\n") && !strings.Contains(line, "exit"):
		return prepares // The condition only chooses a branch.
	case (e == unknown || e == runs) && sampleInputRE().MatchString(unquoted) && !strings.HasPrefix(line, "echo y"):
		return tries
	}
	return e
}

// effectOf judges one simple command.
func effectOf(words []string) effect {
	program, args := usualName(words[0]), words[1:]
	e := effectOfProgram(program, args)
	if isAmong(program, interpreters) {
		e = effectOfInterpreter(args)
	}
	switch {
	case isAmong(program, containers) && e <= runs && staysRunning(args):
		return neverEnds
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

// staysRunning reports whether the arguments of docker start a service or a terminal, or follow a log.
func staysRunning(args []string) bool {
	at := slices.Index(args, "logs")
	if at >= 0 {
		return slices.Contains(args[at:], "-f")
	}
	return slices.Contains(args, "run") && containsAny(args, "-p -d -it")
}

// changesServer reports whether the arguments of a client say to delete or to deploy something.
func changesServer(args []string) bool {
	isDeletion := func(arg string) bool {
		return isAmong(arg, "DELETE -XDELETE delete rm") || writingQueryRE().MatchString(arg)
	}
	isChange := func(operand string) bool {
		return isAmong(operand, "create merge sync cp scale patch") || effectOfOperands([]string{operand}) == changes
	}
	return slices.ContainsFunc(args, isDeletion) || slices.ContainsFunc(subcommandsAmong(operandsOf(args)), isChange)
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
	case found[changes], e < asserts && slices.Contains(args, "--prod"), e < tests && containsAny(args, "--deploy --install --publish"):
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
	isLauncher := isAmong(file, launchers)
	if program == "nx" { // It is given its tasks in a flag.
		operands = strings.FieldsFunc(strings.Join(args, " "), func(r rune) bool { return strings.ContainsRune(" =,", r) })
	}
	before := program
	for _, operand := range subcommandsAmong(operands) {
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
	case programs.lookUp(file) != noCommand:
		return programs.lookUp(file)
	case isScript:
		return effectOfScript(file, args)
	case isLauncher:
		return effectOfTask(program, args, operands)
	case strings.ContainsAny(file, "./$"), len(args) == 0 && strings.ContainsAny(file, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ"):
		return noCommand // It is the name of a file or of a variable.
	case len(args) > 0 && args[len(args)-1] == "run":
		return neverEnds
	}
	return cmp.Or(effectOfOperands(subcommandsAmong(operands)), unknown)
}

// effectOfScript judges a script by its name, its arguments and its folder.
func effectOfScript(file string, args []string) effect {
	e, task := effectOfName(path.Base(file)), effectOfOperands(operandsOf(args))
	// A script may run the task that it is given, as in "./dev test" and "./ci.sh deploy".
	runsTasks := (e == neverEnds && task.isTest()) || (len(args) > 0 && isAmong(args[0], releaseWords))
	if e == noCommand || e == shows || runsTasks {
		e = task
	}
	switch {
	case e != noCommand && e != shows: // Unlike "git status", the project's own script may be broken.
		return e
	case testPathRE().MatchString(file), slices.ContainsFunc(args, testPathRE().MatchString):
		return tests
	case len(args) > 0 && args[len(args)-1] == "run":
		return neverEnds
	}
	return runs
}

// effectOfTask judges what a launcher is told to do.
func effectOfTask(launcher string, args, operands []string) effect {
	e := effectOfOperands(operands)
	runsEach := isAmong(launcher, "make mvn mvnw gradle gradlew rake sbt") // They run every task that is named.
	switch {
	case launcher == "git" && e != shows && !slices.Contains(args, "--show-current"), runsEach && containsAny(operands, releaseWords):
		return changes
	case runsEach && e == rewrites && containsAny(operands, "test lint check"):
		return tests
	case launcher == "git":
		return shows
	case launcher == "bun" && slices.Contains(args, "-e"):
		return asserts
	case e != noCommand:
		return e
	case launcher == "make" && (len(operands) == 0 || slices.Contains(operands, "all")), launcher == "cmake",
		isAmong(launcher, "hugo webpack rollup esbuild tsup") && len(args) > len(operands):
		return builds
	case len(operands) == 0:
		return noCommand
	case args[len(args)-1] == "run", len(args) == 2 && args[0] == "run" && appFileRE().MatchString(path.Base(args[1])):
		return neverEnds
	case slices.ContainsFunc(args, testPathRE().MatchString):
		return tests
	}
	return runs
}

// operandsOf returns the arguments that may name a subcommand or a task.
func operandsOf(args []string) []string {
	var operands []string
	for i, arg := range args {
		isValue := i > 0 && isAmong(args[i-1], flagsWithValue)
		if !isValue && !strings.HasPrefix(arg, "-") && !strings.ContainsAny(arg, "= ") {
			operands = append(operands, arg)
		}
	}
	return operands
}

// subcommandsAmong returns the first operands. Later ones are more likely to be data than to say what a program does.
func subcommandsAmong(operands []string) []string {
	const maxSubcommands = 2
	return operands[:min(maxSubcommands, len(operands))]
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
		isProgram := programs.lookUp(operand) >= tests || (testerNameRE().MatchString(operand) && effectOfName(operand) != changes)
		switch {
		case isProgram && found != changes && found != rewrites: // What comes before it may name a container.
			return max(tests, programs.lookUp(operand))
		case found == noCommand && !strings.ContainsAny(operand, "./"):
			found = effectOfName(operand)
		case found == noCommand && isAmong(path.Ext(operand), ".test .migrate .reset .drop .setup .server"): // It is a task, as in "mix ecto.reset".
			found = effectOfName(path.Ext(operand)[1:])
		case found == noCommand && (scriptRE().MatchString(operand) || strings.Contains(operand, "scripts/")):
			found = effectOfName(path.Base(operand))
		}
	}
	return found
}
