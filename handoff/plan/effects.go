package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file judges what a command does when it is not a known test. Where the author says that
// a command verifies the work, it is enough that the command ends and changes nothing.

var (
	// changeRE matches a subcommand, a target or a script that changes a database, a server or the installed packages.
	changeRE = lazy.Regexp(`[ :/](?:(?:un)?install|publish|deploy|migrate|makemigrations|migration:run|seed|push|` +
		`upgrade|downgrade|rollback|reset|apply|destroy|commit)(?:[ :]|\.(?:sh|py|[jt]s)\b|$)|^npm ci\b`)
	// inspectorRE matches the start of a command to which such a word is only an argument.
	inspectorRE = lazy.Regexp(`\b(?:\w*test|jest|rspec|check|\w*lint|tsc|mypy|py_compile|grep|rg|ls|cat|wc|head|diff|echo|sh -n|bash -n)\b`)
	// rehearsalRE matches the words that make a command only report what it would change.
	rehearsalRE = lazy.Regexp(`--(?:dry-?run|check|help|pretend)\b|[ :](?:status|diff)(?: |$)`)
	// inspectionRE matches a command that is known to read or build something, and to fail if that is wrong.
	inspectionRE = lazy.Regexp(`\b(?:(?:npm|pnpm|yarn|go) (?:ls|list)|ruby -w?c|json\.tool|docker(?:[ -]compose)? (?:build|config))\b|\| *(?:grep|rg) `)
	// argumentRE matches a flag, a path or a file's name, which tell an unquoted command from a sentence.
	argumentRE    = lazy.Regexp(` --?\w| \S*\w[./]\w`)
	placeholderRE = lazy.Regexp(`<[\w -]+>`)
	separatorRE   = lazy.Regexp(`\s*(?:&&|\|\|?|;|\n)\s*`)
	// programRE matches a command that starts with a program which plans often run.
	programRE = lazy.Regexp(commandPrefix + `(?:\./\S|(?:python3?|node|npx|uv|poetry|bun|bunx|deno|ruby|bundle|php|composer|cargo|go|npm|pnpm|yarn|` +
		`make|dart|dotnet|swift|mix) |docker(?:[ -]compose)? (?:build|config))`)
	// applicationRE matches a command that probably starts the application, and so does not end.
	applicationRE = lazy.Regexp(`\b(?:studio|runserver|server|uvicorn|storybook|(?:cargo|dotnet|go|swift) run|(?:main|app|index|run)\.(?:py|[jt]s))\b`)
)

// changesThings reports whether any part of a command installs, migrates, deploys or the like.
func changesThings(command string) bool {
	return slices.ContainsFunc(commandParts(command), func(part string) bool {
		at := changeRE().FindStringIndex(part)
		return at != nil && !strings.HasPrefix(part, "cd ") && !inspectorRE().MatchString(part[:at[0]]) && !rehearsalRE().MatchString(part)
	})
}

// commandParts returns the simple commands in a command, with their quoted text hidden.
func commandParts(command string) []string { return separatorRE().Split(maskQuotes(command), -1) }

// isHarmless reports whether nothing shows that a command changes things or runs for ever.
func isHarmless(command string) bool {
	masked := maskQuotes(command)
	return !isSetup(command) && !serverCommandRE().MatchString(masked) && !applicationRE().MatchString(masked) &&
		!choreScriptRE().MatchString(masked)
}

// isHarmlessProgram reports whether a command is a check if the author lists it as one.
func isHarmlessProgram(command string) bool {
	isUnfinished := strings.HasSuffix(command, " -c") || strings.HasSuffix(command, " -e") // The text describes the program.
	return !isUnfinished && programRE().MatchString(command) && isHarmless(command) && !sourceFileRE().MatchString(command)
}

func isInspection(command string) bool { return inspectionRE().MatchString(maskQuotes(command)) }
