package plan

import (
	"path"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/shell"
)

// This file judges what a program like python or node is given to run.

var (
	// productRE matches the name of a script that builds the project itself.
	productRE = lazy.Regexp(`^build(?:[_-](?:all|app|site|docs|web))?$`)
	// writingCodeRE matches a call that saves a file, in a program that is given on the line.
	writingCodeRE = lazy.Regexp(`\.(?:writeFile\w*|toFile|write_text|to_csv|save)\(`)
)

// effectOfInterpreter judges the module, the one-line program or the script that an interpreter is given.
func effectOfInterpreter(args []string) effect {
	for i, arg := range args {
		rest := args[i+1:]
		hasCode := len(rest) > 0 && strings.ContainsAny(rest[0], " (")
		switch {
		case arg == "--test", isAmong(arg, "-c -wc -n -l --check --check-only") && len(rest) > 0 && !hasCode:
			return tests
		case isAmong(arg, "-c -e -m") && len(rest) == 0:
			return incomplete
		case arg == "-m":
			return effectOfModule(rest)
		case hasCode && isAmong(arg, "-c -e") && writingCodeRE().MatchString(rest[0]):
			return runs
		case isAmong(arg, "-c -e -"), isAmong(arg, "-r -p --eval") && hasCode:
			return asserts
		case arg == "-Command" && hasCode:
			return readCommand(rest[0]).effect
		case strings.HasPrefix(arg, "-"), i > 0 && isAmong(args[i-1], interpreterFlagsWithValue):
		case strings.Contains(arg, "bin/") && isListed(usualName(arg)):
			return effectOf(args[i:])
		case appFileRE().MatchString(path.Base(arg)) && len(rest) == 0 && !testPathRE().MatchString(arg):
			return neverEnds
		default:
			return effectOfSource(arg, rest)
		}
	}
	return noCommand
}

// effectOfModule judges the words after "python -m".
func effectOfModule(words []string) effect {
	switch {
	case words[0] == "build":
		return builds
	case strings.Contains(words[0], ".") && !isListed(words[0]):
		return effectOfSource(strings.ReplaceAll(words[0], ".", "/"), words[1:])
	}
	e := effectOf(innerCommand(words))
	if e == rewrites {
		return e
	}
	return max(runs, e)
}

// effectOfSource judges a file that an interpreter runs.
func effectOfSource(file string, args []string) effect {
	name := strings.ReplaceAll(strings.TrimSuffix(path.Base(file), path.Ext(file)), ".", "-")
	e := effectOfScript(path.Join(path.Dir(file), name), args)
	switch {
	case isAmong(path.Ext(file), ".sh .ps1"):
	case shell.IsTest(path.Base(file)):
		return tests // The rest of a name like test_install.py says what is tested.
	case e == builds && effectOfName(name) == builds && !productRE().MatchString(name):
		return runs // A script such as build_index.py makes data.
	}
	return e
}
