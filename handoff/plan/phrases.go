package plan

import "github.com/stepseal/stepseal/handoff/lazy"

// These patterns recognize what a sentence says of a command in it. sentences.go uses them.
var (
	// runIntroRE matches the words before a command that say to run it.
	runIntroRE = lazy.Regexp(`(?i)(?:(?:\b(?:re-?run|run|execute|commands?|(?:by|and|then) running)|^[^\pL]*running)` +
		`(?:\b[^.;\x60]{0,60}[:：(—–]|(?: (?:the|both|a|full|fresh|focused|targeted|whole|only))*)|` + foreignRun + `)[\s:：*_"]*$`)
	// checkIntroRE matches the words before a command that call it a check, such as "Test:" or "verify with".
	checkIntroRE = lazy.Regexp(`(?i)(?:(?:\b|_)(?:check|verif\w+|test|validat\w+|lint|typecheck|build|gate)s?\b[^.;\x60]{0,30}[:：—–]|` +
		`(?:` + foreignVerify + `)[*_]*[:：]|` +
		`\b(?:check|verif(?:y|ied)|test|validate|confirm)(?:e?d)?\b[^.;\x60]{0,40} (?:with|by|via|using)(?: running)?:?)[\s*_"]*$`)
	// cueRE matches words that show work being checked.
	cueRE = lazy.Regexp(`(?i)\b(?:re-?run|run|running|verif\w+|validat\w+|confirm\w*|ensure|make sure|pass(?:es|ed|ing)?|green|checks?|` +
		`type-?check|lint|expect\w*)\b|` + foreignRun + `|` + foreignVerify)
	// passRE matches the words after a command that say that it succeeds.
	passRE = lazy.Regexp(`(?i)^.{0,50}?(?:\b(?:pass(?:es|ed|ing)?|succeed\w*|successful\w*|success(?:\W*$|[),;])|` +
		`green|clean(?:ly)?|works|compiles|exits?(?: with)?(?: code)? (?:0|zero)|` +
		`(?:no|zero|0|without) (?:\w+ ){0,2}(?:errors?|issues|warnings|failures|regressions)|` +
		`to (?:verify|confirm|ensure|check|validate))\b|` + foreignPass + `)`)
	// resultRE matches the words after a command that say what it prints.
	resultRE = lazy.Regexp(`(?i)^[^\pL]*(?:(?:still|and|now) )?(?:returns?|shows?|prints?|outputs?|lists?|` +
		`finds?|has|contains|includes|reports?|produces?|matches|completes|runs|exists|` +
		`should|must|expect\w*|verif(?:y|ies)|confirms?)\b|^\s*(?:→|[-=]>)`)
	// spokenBeforeRE matches the words before a command that is spoken of, and is not to be run.
	spokenBeforeRE = lazy.Regexp(`(?i)\b(?:before|during|(?:that|which|it|CI) runs|runs|instead of|than|like|e\.g\.,?|such as|` +
		`(?:can|may|users?) (?:run|use)|` +
		`(?:add|create|define|install|configure|set up|implement|extend|enhance|update|document|remove|` +
		`replace|keep|modify|file|location|path)s?(?: an?| the)?)[\s:*]*$|` +
		`(?i)\b(?:add|set|change|update|replace)\b[^.;]{0,30}\b(?:scripts?|to|with)[\s:*"]*$`)
	// forbiddenRE matches the words before a command that say not to run it.
	forbiddenRE = lazy.Regexp(`(?i)(?:\b(?:not|never|without|avoid|skip|no need to)|n.t)(?: (?:re-?)?(?:run|running|use|using))?[\s:*]*$|` +
		`(?:` + foreignNot + `) ?(?:` + foreignRun + `)[\s:*]*$`)
	// spokenAfterRE matches the words after such a command.
	spokenAfterRE = lazy.Regexp(`(?i)^\)? ?(?:into |to (?:the )?(?:CI\b|workflow|pipeline|package\.json|Makefile|README|pre-commit)|` +
		`(?:(?:script|command|task|job|step|hook|rule|warning)s?|target|config(?:uration)?|setup|` +
		`flag|output|line|block|entry|call|invocation|section|version)\b|'s )`)
	// reportedRE matches words that tell of the past, or of how things stand before the work.
	reportedRE = lazy.Regexp(`(?i)\b(?:ran|was|were|tried|attempted|observation|evidence|currently|today|baseline|already|previously)\b`)
	// namedCheckRE matches the plainest of the introductions that checkIntroRE matches.
	namedCheckRE = lazy.Regexp(`(?i)(?:\b(?:check|verify|verification)[*_]*:|^[^\pL]*validation[*_]*:|` +
		`^[^\pL]*(?:then )?(?:check|verif(?:y|ied)|validate|confirm)(?: it)? (?:with|by running|using):?)[\s*_]*$`)
	// verbAfterRE matches the start of a statement about a command, as in "puts the files in dist".
	verbAfterRE = lazy.Regexp(`^(?:(?:now|also|only|already) )?(?:[a-z]+s|is|will|can|uses?) `)
	// orderRE matches a sentence that starts with an order to run or to check something.
	orderRE = lazy.Regexp(`(?i)(?:^[^\pL]*|(?:[,:;)]|\band|\bthen)[ *]+)(?:re-?run|run|execute|verify|validate|` +
		`confirm|ensure|make sure|build|compile|test|check|lint) |^\W*(?:then|finally),? $|` +
		`^[^\pL]*(?:` + foreignVerify + `)`)
	// remedyRE matches a condition under which something has gone wrong.
	remedyRE = lazy.Regexp(`(?i)^[^\pL]*(?:(?:if|when|in case)\b.*\b(?:fail\w*|missing|errors?|panics?|` +
		`complains?|stale|breaks?|needed|want|not)|prerequisites?|roll ?back|revert)\b`)
	// delegatedRE matches the words before a command that a script, a job or a user is to run.
	delegatedRE = lazy.Regexp(`(?i)\b(?:will|would|should|can|may|to|that|which|users?|developers?|contributors?) ` +
		`(?:also |now |then )?(?:re-?)?(?:run|execute|call|invoke) $`)
	// ownDutyRE matches the words in which the plan's reader is the one to run it.
	ownDutyRE = lazy.Regexp(`(?i)\b(?:(?:we|you|I) (?:will|should)|(?:needs?|sure|remember|forget|have) to) (?:\w+ )?\S+ $`)
	// deniedRE matches the words after a command that say how things stand, and that it is not to pass now.
	deniedRE = lazy.Regexp(`(?i)^[^\pL]*(?:(?:is|was|were|are|has|does|did|could|can) ?(?:not|n.t)|` +
		`not (?:yet )?(?:run|executed|available)|N/A|currently|(?:show|report|surfac|return)ed\b|` +
		`(?:is |was )?(?:skipped|blocked|unavailable)|first\b|未(?:运行|执行|実行))`)
	// keyRE matches the name of a setting, as in a list of a package's scripts.
	keyRE = lazy.Regexp(`^[^\pL]*(?:\x60|"[\w:-]+") *(?::|→|->|=) *"?$`)
	// interactiveRE matches the words after a command that goes on until a person stops it.
	interactiveRE = lazy.Regexp(`(?i)\b(?:opens|launches|starts|listens|listening|interactive\w*|` +
		`window|menu|browser|ctrl.c|localhost)\b|菜单|启动|起動`)
)
