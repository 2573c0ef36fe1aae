package plan

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file tells what a section of a handoff note holds from the cue words in its name.

// sectionKind is what a section of a handoff note holds.
type sectionKind int

const (
	kindOther sectionKind = iota
	kindDone
	kindNow
	kindNext
	kindLater // work that the note does not commit to
	kindState // how things stand, perhaps with a mark on each piece of work
	kindAside // plainly no work: files, commands, rules or tests that were run
	kindRisk
	kindDecision
	kindFailure
	kindGoal
	kindConstraint
	kindFinding
)

func (k sectionKind) holdsSteps() bool { return k == kindDone || k == kindNow || k == kindNext }

// holdsTerms reports whether the section becomes the task's objective, constraints or notes.
func (k sectionKind) holdsTerms() bool { return k >= kindRisk }

// cue is what a name says about its section.
type cue struct {
	kind sectionKind
	// isWeak says that such a section often holds something else, or repeats another section.
	isWeak bool
}

const (
	// qualifiers may come before a noun such as "decisions", and change nothing.
	qualifiers  = `(?:(?:the|key|important|main|major|known|open|current|active|recent|notable|remaining|overall|session) )*`
	pastWords   = `done|did|completed|finished|accomplished|achieved|built|shipped|landed|merged|delivered|implemented|fixed|changed|produced|resolved`
	pastVerb    = `(?:` + pastWords + `)`
	thisSession = `(?:(?:this|last|latest|current) (?:session|pass|run|round|turn|sprint|iteration|branch|pr)|today|tonight|so far)`
	workNoun    = `(?:work|tasks?|steps?|items?|actions?|priorit(?:y|ies)|features?|fixes|things|scope|workstreams|milestones?|phases?|threads)`
)

// cuePattern gives a cue to the normalized names that it matches.
type cuePattern struct {
	cue     cue
	matches func(string) bool
}

func plainly(kind sectionKind, patterns ...string) cuePattern {
	return cuePattern{cue{kind: kind}, nameMatcher(strings.Join(patterns, "|"))}
}

func weakly(kind sectionKind, patterns ...string) cuePattern {
	return cuePattern{cue{kind: kind, isWeak: true}, nameMatcher(strings.Join(patterns, "|"))}
}

// The first pattern that matches gives the cue, so a counter-cue like the "files" of
// "Files changed today" comes before the cues that it cancels.
var cuePatterns = sync.OnceValue(func() []cuePattern {
	return []cuePattern{
		// The task's terms go by the whole name, since a plan may well have "Risk scores" to add.
		plainly(kindGoal, `^(?:goal|objective|purpose|purpose big picture)$`),
		plainly(kindConstraint, `^constraints(?: (?:and )?assumptions)?$`),
		plainly(kindFinding, `^(?:(?:surprises|discoveries)(?: and)? ?)+$`),
		plainly(kindDecision, `^`+qualifiers+`decisions?(?: made| taken| log)?(?: this session)?$`),
		plainly(kindRisk, `^`+qualifiers+`(?:(?:risks?|blockers?|open questions)(?: and| or)? ?)+$`, `^(?:watch out for|uncertain|broken or unverified)$`),
		plainly(kindFailure, `^(?:failed(?: approaches| attempts)?|what (?:didnt|did not) work|what failed|do not retry|dead ends)$`),

		// These cancel any cue: what not to do, what to do in some event, and how work is judged.
		plainly(kindAside,
			`\b(?:not (?:to )?(?:do|touch|change|modify)|dont|never|avoid|intentionally|deliberately)\b`,
			`^(?:if (?:you|things|something|it)|when|what to do (?:if|when))\b`,
			`\b(?:definition of|dod|criteria|expected|done (?:when|looks|means))\b`,
			`\b(?:when|once|until) (?:\w+ ){0,2}(?:done|finished|completed?)\b`,
			`\b(?:next ?js|vs)\b`),
		plainly(kindNext, `\bnext (?:\w+ ){0,2}(?:steps?|actions?|tasks?)\b`, `\b(?:remaining|pending|outstanding) (?:work|tasks)\b`),
		weakly(kindNext, `\bnext (?:\w+ )?goals?\b`, `\bgoals? for (?:the )?next\b`, `^remaining files\b`),
		plainly(kindAside,
			`\b(?:files?|commands?|commits|links|references?|resources|skills|environment|structure|layout|architecture|examples?)\b`,
			`\b(?:rules?|conventions|constraints|gotchas|pitfalls|warnings?|tips|risks?|(?:should|must|to) know)\b`,
			`\b(?:notes?|context|prompts?|questions?|decisions?|lessons|learn(?:ed|ings)|rationale|goals?|how it works|root causes?|read(?:ing)?)\b`,
			`\b(?:metrics|evidence|results?|estimates?|tested|tried)\b`,
			`^(?:tests?|testing|verification|validation|checks|qa) (?:already )?(?:`+pastWords+`|run|performed|status|suite|coverage)\b`,
			`^(?:why|(?:the )?problem)\b`,
			foreignNoWork),
		plainly(kindLater,
			`^(?:later|optional|ideas|someday|long(?:er)? term|if time)\b`,
			`\b(?:future|deferred|nice to haves?|out of scope|stretch|parked|wishlist)\b`,
			foreignSomeday),

		// Earlier work and what is missing are often told again in a list of what is next.
		weakly(kindDone, `^(?:previous|prior|earlier|older|past)\b.*\b(?:`+pastWords+`|work|changes|updates)\b`, foreignDoneEarlier),
		weakly(kindNext,
			`\b(?:not|isnt|wasnt) (?:yet |been )*(?:`+pastWords+`|started|complete)\b`,
			`\b(?:unfinished|incomplete)\b`,
			`\b(?:start(?:up)?|resume|resuming|restart) (?:checklist|steps|sequence|instructions|point)\b`,
			`\bsession startup\b|\bquick ?start for\b`,
			foreignNotDone),

		plainly(kindNow,
			`^(?:now|doing|wip|ongoing|partially (?:done|completed?|implemented)|(?:current|active) (?:tasks?|work))$`,
			`\bin (?:progress|flight)(?:$| work| next| tasks| items)`,
			`\b(?:currently (?:working|doing)|working on$)`,
			foreignNow),
		plainly(kindNext,
			`^(?:(?:the|immediate|suggested|recommended|exact|likely|proposed|possible|planned) )*next\b`,
			`\b(?:up|do|go|whats|is|comes|to) next\b`,
			`\b(?:to ?dos?|remaining)$|^to ?dos? (?:list|for|next|known|items|before|and)\b`,
			`\b(?:whats|what is|work|still) (?:still )?(?:left|remaining|pending|missing|open|needed)\b|\bwhat remains\b`,
			`^(?:remaining|pending|outstanding|upcoming|open|planned)(?: \w+)? `+workNoun+`\b`,
			`^(?:pending|outstanding|planned|upcoming|your (?:mission|job))$`,
			`\bneeds? (?:to (?:be `+pastVerb+`|happen|do)|doing)\b`,
			`\b(?:your|immediate|priority) (?:\w+ )?`+workNoun+`$|\bfirst action$`,
			`\b(?:action (?:items|plan)|(?:work|build|task) queue|where to (?:pick up|resume|continue)|do (?:this|these) first)\b`,
			`\b(?:priorities|plan|tasks) for (?:the )?next\b`,
			`\b(?:follow ?ups?|manual steps) (?:required|needed)\b`,
			foreignNext),
		weakly(kindNext, `\b(?:to be|gets?|(?:will|should|must) be|almost|nearly) `+pastVerb+`\b|`+
			`^still (?:broken|failing|open)|^(?:then|also|after that)$`),
		plainly(kindDone,
			`^(?:(?:work|tasks?|features?|recent|recently|already|just|last|latest|previously|session) )*`+pastVerb+
				`(?:$| (?:and|(?:in|on) (?:v?\d+|this|the|\w+ \d+)|since|after|changes|`+workNoun+`|`+thisSession+`)\b)`,
			`^whats? (?:\w+ ){0,3}(?:`+pastWords+`|added)\b`,
			`\b(?:`+pastWords+`|changes|work|progress) (?:in |during )?(?:the )?`+thisSession+`\b`,
			`^session \d+ `+pastVerb+`\b|^(?:this sessions|todays) (?:work|changes)`,
			`\b(?:accomplishments|achievements|(?:changes|work|progress) (?:made|done|completed|performed))\b`,
			`^complete(?: and \w+| reviewed| verified)?$`,
			foreignDone),

		weakly(kindNext,
			`\b(?:follow ?ups?|backlog|next|remaining|outstanding|roadmap|loose ends|needs attention)\b`,
			`^(?:current |top )?(?:priorities|recommendations|focus)$|^pending(?: \w+){1,2}$`,
			`^(?:(?:start|resume|continue|pick up) here|how to (?:continue|proceed)|where to start|`+
				`before (?:merg|ship|releas|launch|deploy)\w*|waiting (?:on|for))\b`,
			`\b(?:what (?:we|i) (?:need|want)|actions? (?:required|needed)|to (?:fix|address|implement|build|finish|submit|ship))\b`,
			foreignMaybeNext),
		weakly(kindDone,
			`^(?:verified now|what happened.*|whats new|actions taken|(?:this|last) session|work summary|summary of (?:changes|work)|already in place)$`,
			`^(?:recent|latest|key) (?:\w+ )?(?:changes|work|fixes|progress|updates)$`,
			`^(?:completed|implemented|fixed|resolved|merged) \w+$`,
			`\w (?:completed|fixed|resolved|delivered|implemented|applied)$`,
			foreignMaybeDone),
		plainly(kindAside, `^how (?:to|it|the|we)\b|^(?:setup|usage|workflow|troubleshooting|quick ?start|getting started|deploy(?:ment)?)$|`+
			`\w (?:workflow|flow)$`),
		plainly(kindState, `\b(?:state|status|progress|snapshot|working set|where (?:we|things) (?:are|stand|left off))\b`, foreignState),
	}
})

var nameBreakRE = lazy.Regexp(`[(\[（:：—–]| -+ `)

// nameStartOf returns a name up to its first colon, dash or bracket.
func nameStartOf(name string) string {
	at := nameBreakRE().FindStringIndex(name)
	if at != nil {
		return name[:at[0]]
	}
	return name
}

// cueOfName returns what a heading or a label announces. Its first part decides, unless that says
// little, as "Sprint 5" does in "Sprint 5 — Next steps".
func cueOfName(name string) cue {
	const maxNameBytes = 300
	_, name = cutNumbering(withoutEmphasis(truncate(name, maxNameBytes)))
	const maxParts = 3 // Only the first two are looked at.
	parts := nameBreakRE().Split(name, maxParts)
	if len(parts) == 0 {
		return cue{}
	}
	first := cueOfWords(parts[0])
	if first.kind == kindNext && len(parts) > 1 && isPlainName(parts[1]) && cueOfWords(parts[1]).kind == kindLater {
		first.isWeak = true // It is like "Next steps (optional)".
	}
	if len(parts) == 1 || (first.kind != kindOther && normalize(parts[0]) != "context") {
		return first
	}
	// A single word there, as in "Search (done)", is the mark of one piece of work.
	second := cueOfWords(parts[1])
	if (second.kind.holdsSteps() || second.kind == kindState) && !second.isWeak && !markOnlyRE().MatchString(normalize(parts[1])) {
		return second
	}
	return first
}

// markOnlyRE matches the normalized words of a mark, such as "done", "3 pending" or "in progress".
var markOnlyRE = lazy.Regexp(`^(?:\d+ )?(?:\S+|in progress|(?:` + statusWords + `) .*)$`)

func cueOfWords(text string) cue {
	const maxWords = 12
	words := strings.TrimLeft(normalize(text), digits+" ")
	if words == "" || strings.Count(words, " ") >= maxWords {
		return cue{}
	}
	for _, pattern := range cuePatterns() {
		if pattern.matches(words) {
			return pattern.cue
		}
	}
	return cue{}
}

// plainWords are the words of which labels are made. None of them names a subject of work.
var plainWords = wordList(strings.ReplaceAll(pastWords, "|", " ") + `
	added complete now doing wip next todo todos to do up left remains remaining pending outstanding upcoming planned open
	progress flight working needs need be not yet still later future optional deferred ideas follow ups followups backlog what
	whats was is has have been we weve i ive got the a an and or of for in on at so far just already recent recently last latest
	previous this these current currently work scope workstreams task tasks step steps item items action actions feature features
	fixes changes made things session sessions phase pass run today tomorrow tonight week month immediate immediately urgent
	critical important high highest higher medium mid low lower top priority priorities short near long longer term soon then
	first must should could nice required recommended suggested exact best other others additional also misc minor major quick
	wins blocking non before after order p0 p1 p2 p3 goal objective purpose constraints assumptions key decision decisions risk
	risks blocker blockers questions failed approaches didnt watch out uncertain retry state status snapshot set accomplishments
	surprises discoveries broken unverified verified`)

// isPlainName reports whether a name has only words like "next", "high" and "priority", so that
// it labels what is under it and is not itself a piece of work. A remark after it does not count.
func isPlainName(name string) bool {
	const maxForeignRunes, maxIdeographs = 24, 8
	_, name = cutNumbering(withoutEmphasis(name))
	at := strings.IndexAny(name, "(（[")
	if at > 0 {
		name = name[:at]
	}
	name = normalize(name)
	isSubject := func(word string) bool { return !isDigits(word) && !slices.Contains(plainWords(), word) }
	if !slices.ContainsFunc(strings.Fields(name), isSubject) {
		return name != ""
	}
	limit := maxForeignRunes
	if strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
		limit = maxIdeographs
	}
	return utf8.RuneCountInString(name) <= limit && foreignLabelRE().MatchString(name)
}

var foreignLabelRE = lazy.Regexp(foreignDone + `|` + foreignNow + `|` + foreignNext + `|` + foreignPriority)

// isDoneLabel reports whether a name says no more than that what is under it is done.
func isDoneLabel(name string) bool {
	return isPlainName(name) && cueOfName(name) == cue{kind: kindDone}
}
