package plan

import "github.com/stepseal/stepseal/handoff/lazy"

// These patterns recognize what the text around a command says of it. clues.go weighs them.
var (
	// runIntroRE matches the words before a command that say to run it.
	runIntroRE = lazy.Regexp(`(?i)(?:\b(?:re-?run|run|running|execute|commands?)(?:\b[^.;\x60]{0,60}[:：(—–]| (?:the|both))?|` + foreignRun + `)[\s:：*_"]*$`)
	// checkIntroRE matches the words before a command that call it a check, such as "Test:" or "verify with".
	checkIntroRE = lazy.Regexp(`(?i)(?:\b(?:check|verif\w+|test|validat\w+|lint|typecheck|build|gate)s?\b[^.;\x60]{0,30}[:：]|(?:` + foreignVerify + `)[*_]*[:：]|` +
		`\b(?:check|verif(?:y|ied)|test|validate|confirm)(?:e?d)?\b[^.;\x60]{0,40} (?:with|by|via|using)(?: running)?:?)[\s*_"]*$`)
	// cueRE matches words that show work being checked.
	cueRE = lazy.Regexp(`(?i)\b(?:re-?run|run|running|verif\w+|validat\w+|confirm\w*|ensure|make sure|pass(?:es|ed|ing)?|green|checks?|` +
		`type-?check|lint|expect\w*)\b|` + foreignRun + `|` + foreignVerify)
	// passRE matches the words after a command that say that it succeeds.
	passRE = lazy.Regexp(`(?i)^.{0,50}?(?:\b(?:pass(?:es|ed|ing)?|succe\w+|green|clean(?:ly)?|works|compiles|exits?(?: with)?(?: code)? (?:0|zero)|` +
		`(?:no|zero|0|without) (?:\w+ ){0,2}(?:errors?|issues|warnings|failures|regressions)|to (?:verify|confirm|ensure|check|validate))\b|` + foreignPass + `)`)
	// resultRE matches the words after a command that say what it prints.
	resultRE = lazy.Regexp(`(?i)^[^\pL]*(?:(?:still|and|now) )?(?:returns?|shows?|prints?|outputs?|lists?|finds?|reports?|produces?|matches|completes|runs|exists|` +
		`should|must|expect\w*|verif(?:y|ies)|confirms?)\b|^\s*(?:→|->)`)
	// spokenBeforeRE matches the words before a command that is spoken of, and is not to be run.
	spokenBeforeRE = lazy.Regexp(`(?i)\b(?:before|during|(?:that|which|it|CI) runs|runs|instead of|than|like|e\.g\.,?|such as|` +
		`(?:can|may|users?) (?:run|use)|` +
		`(?:add|create|define|install|configure|set up|implement|extend|enhance|update|document|remove|replace|keep)s?(?: an?| the)?)[\s:*]*$|` +
		`(?i)\b(?:add|set|change|update|replace)\b[^.;]{0,30}\b(?:scripts?|to|with)[\s:*"]*$`)
	// forbiddenRE matches the words before a command that say not to run it.
	forbiddenRE = lazy.Regexp(`(?i)(?:\b(?:not|never|without|avoid|skip|no need to)|n.t)(?: (?:re-?)?(?:run|running|use|using))?[\s:*]*$`)
	// spokenAfterRE matches the words after such a command.
	spokenAfterRE = lazy.Regexp(`(?i)^\)? ?(?:(?:to|into) (?:the )?(?:CI\b|workflow|pipeline|package\.json|Makefile|README|pre-commit)|` +
		`(?:script|command|target|task|job|step|hook|config\w*|setup|flag|output)s?\b)`)
	// conditionRE matches the start of a sentence that applies only sometimes.
	conditionRE = lazy.Regexp(`(?i)^[^\pL]*(?:if|when|in case)\b`)
	// writeRE matches the introduction of text that is to be put in a file.
	writeRE = lazy.Regexp(`(?i)^[^\pL]*(?:add|append|create|write|document|update|replace|insert|record|include|examples?|usage|files?|contents?)\b`)
	// reportedRE matches words that tell of the past, or of how things stand before the work.
	reportedRE = lazy.Regexp(`(?i)\b(?:ran|was|were|observation|evidence|currently|today|baseline|already)\b`)
	// namedCheckRE matches the plainest of the introductions that checkIntroRE matches.
	namedCheckRE = lazy.Regexp(`(?i)\b(?:(?:check|verify|verification)[*_]*:|^[^\pL]*validation[*_]*:|(?:check|verif(?:y|ied)|validate|confirm)(?: it)? (?:with|by running|using):?)[\s*_]*$`)
	// verbAfterRE matches the start of a statement about a command, as in "puts the files in dist".
	verbAfterRE = lazy.Regexp(`^(?:(?:now|also|only|already) )?(?:[a-z]+s|will|can|uses?) `)
	// byHandRE matches words that leave a command to the reader's choice.
	byHandRE = lazy.Regexp(`(?i)\b(?:manual(?:ly)?|optional(?:ly)?|by hand|if (?:available|needed|present))\b`)
)
