package plan

import (
	"slices"
	"strings"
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
	// qualifier matches the words that may come before a noun such as "decisions", and change nothing.
	qualifier   = `^(?:(?:key|important|main|known|open|current|active|recent|notable|remaining|overall|session) )*`
	pastWords   = `done|did|completed|finished|accomplished|achieved|built|shipped|landed|merged|delivered|implemented|fixed|changed|produced|added|resolved`
	thisSession = `(?:this|last|latest|previous|prior|current) (?:session|pass|run|round|turn|sprint|iteration|branch|pr)|today|tonight|so far`
	workNouns   = `work|tasks?|steps?|items?|actions?|priorit(?:y|ies)|features?|fixes|things|milestones?|phases?`
)

// The patterns match normalized names. The first that matches gives the cue, so counter-cues
// like the "files" of "Files changed today" come before the cues that they cancel.
var cuePatterns = []struct {
	cue     cue
	matches func(string) bool
}{
	{cue{kind: kindGoal}, nameMatcher(`^(?:goal|objective|purpose|purpose big picture)$`)},
	{cue{kind: kindConstraint}, nameMatcher(`^constraints(?: (?:and )?assumptions)?$`)},
	{cue{kind: kindFinding}, nameMatcher(`^(?:(?:surprises|discoveries)(?: and)? ?)+$`)},
	{cue{kind: kindDecision}, nameMatcher(qualifier + `decisions?(?: made| taken| log)?(?: ` + `this session)?$`)},
	{cue{kind: kindRisk}, nameMatcher(qualifier + `(?:(?:risks?|blockers?|open questions)(?: and| or)? ?)+$|^(?:watch out for|uncertain|broken or unverified)$`)},
	{cue{kind: kindFailure}, nameMatcher(`^(?:failed(?: approaches| attempts)?|what (?:didnt|did not) work|what failed|do not retry|dead ends)$`)},

	{cue{kind: kindAside}, nameMatcher(`\b(?:not (?:to )?(?:do|touch|change|modify)|dont|never|avoid|definition of|done (?:when|looks|means|criteria)|` +
		`(?:when|once|after|until) (?:\w+ ){0,2}(?:done|finished|completed?)|criteria|intentionally|deliberately|next js|nextjs)\b`)},
	{cue{kind: kindNext}, nameMatcher(`\bnext (?:\w+ ){0,2}(?:steps?|actions?|tasks?)\b|\b(?:remaining|pending|outstanding) (?:work|tasks)\b`)},
	{cue{kind: kindAside}, nameMatcher(`\b(?:files?|commands?|rules?|notes?|context|prompts?|questions?|decisions?|lessons|learn(?:ed|ings)|references?|` +
		`gotchas|pitfalls|warnings?|tips|conventions|constraints|metrics|commits|evidence|results?|links|resources|skills|environment|structure|layout|` +
		`architecture|rationale|why|goals?|examples?|estimates?|how it works|root causes?|risks?|tested|(?:should|to) know|read(?:ing)?)\b|` +
		`^(?:tests?|testing|verification|validation|checks|qa)(?: (?:already )?(?:` + pastWords + `|run|performed|status|suite|coverage)\b|$)|^(?:the )?problem|` + foreignNoWork)},
	{cue{kind: kindLater}, nameMatcher(`^(?:later|optional|ideas|someday|long(?:er)? term|if time)\b|\b(?:deferred|nice to haves?|out of scope|stretch|parked|wishlist)\b|` +
		`\bfuture\b|` + foreignSomeday)},

	{cue{kindDone, true}, nameMatcher(`^(?:previous|prior|earlier|older|past)\b.*\b(?:` + pastWords + `|work|changes|updates)\b|^(?:이전|之前|此前|以前).*(?:완료|完成|完了)`)},
	{cue{kindNext, true}, nameMatcher(`\b(?:not|isnt|wasnt) (?:yet |been )*(?:` + pastWords + `|started|complete)\b|\b(?:unfinished|incomplete)\b|` + foreignNotDone)},
	{cue{kindNext, true}, nameMatcher(`\b(?:start(?:up)?|resume|resuming|resumption|restart|bootstrap) (?:checklist|steps|sequence|instructions)\b|\bsession startup\b`)},
	{cue{kind: kindNext}, nameMatcher(`^(?:(?:the|immediate|suggested|recommended|exact|likely|proposed|possible|planned) )*next\b|\b(?:up|do|whats|is|comes|to) next\b|` +
		`\bto ?dos?\b|\b(?:whats|what is|work|still) (?:still )?(?:left|remaining|pending|missing|open)\b|\bwhat remains\b|\bremaining$|` +
		`^(?:remaining|pending|outstanding|upcoming|open|planned)(?: \w+)? (?:` + workNouns + `)\b|^(?:pending|outstanding|planned|upcoming)$|` +
		`\bneeds? (?:to (?:be (?:done|built|fixed|implemented|finished)|happen)|doing)\b|\baction (?:items|plan)\b|\b(?:your|immediate|priority|first) (?:\w+ )?(?:` + workNouns + `)$|` +
		`\b(?:work|build|task) queue\b|\bwhere to (?:pick up|resume|continue)\b|\bdo (?:this|these) first\b|\bfollow ?ups? (?:required|needed)\b|` + foreignNext)},
	{cue{kind: kindNow}, nameMatcher(`^(?:now|doing|wip|current (?:task|work)|active (?:tasks?|work))$|\bin (?:progress|flight)$|\bcurrently working\b|` + foreignNow)},
	{cue{kind: kindDone}, nameMatcher(`^(?:(?:work|tasks?|features?|recent|recently|already|just|last|latest|previously|session) )*(?:` + pastWords + `)(?:$| (?:and|in|on|since|after|` + workNouns + `|changes|` + thisSession + `)\b)|` +
		`^what(?:s)? (?:\w+ ){0,3}(?:` + pastWords + `)\b|\b(?:` + pastWords + `|changes|work|progress) (?:in |during )?(?:the )?(?:` + thisSession + `)\b|^session \d+ (?:` + pastWords + `)\b|` +
		`\b(?:accomplishments|achievements)\b|\b(?:changes|work|progress) (?:made|done|completed|performed)\b|^complete(?: and \w+| reviewed| verified)?$|` + foreignDone)},

	{cue{kindNext, true}, nameMatcher(`\b(?:follow ?ups?|backlog|next|remaining|pending|outstanding|priorities|roadmap|recommendations)\b|` +
		`\b(?:what (?:we|i) (?:need|want)|actions? (?:required|needed)|to (?:fix|address|implement|build|finish|submit|ship))\b|` + foreignMaybeNext)},
	{cue{kindDone, true}, nameMatcher(`^(?:verified now|what happened.*|summary of (?:changes|work)|(?:recent|latest) (?:\w+ )?(?:changes|work|fixes|progress|updates)|this session)$|` +
		`\b(?:fixes|changes) (?:applied|implemented)\b|^(?:completed|implemented) |\w (?:completed|fixed|delivered|implemented)$|` + foreignMaybeDone)},
	{cue{kind: kindState}, nameMatcher(`\b(?:state|status|progress|snapshot|working set|where (?:we|things) (?:are|stand))\b|` + foreignState)},
}

var nameBreakRE = lazy.Regexp(`[(\[（:：—–]| -+ `)

// cueOfName returns what a heading or a label announces. Its first part decides, unless that says
// little, as "Sprint 5" does in "Sprint 5 — Next steps".
func cueOfName(name string) cue {
	const maxNameBytes = 300
	_, name = cutNumbering(withoutEmphasis(truncate(name, maxNameBytes)))
	parts := nameBreakRE().Split(name, 3)
	if len(parts) == 0 {
		return cue{}
	}
	first := cueOfWords(parts[0])
	if len(parts) == 1 || (first.kind != kindOther && normalize(parts[0]) != "context") {
		return first
	}
	// A single word there, as in "Search (done)", is the mark of one piece of work.
	second := cueOfWords(parts[1])
	if second.kind.holdsSteps() && !second.isWeak && !markOnlyRE().MatchString(normalize(parts[1])) {
		return second
	}
	return first
}

var markOnlyRE = lazy.Regexp(`^(?:\S+|in progress|(?:` + statusWords + `) .*)$`)

func cueOfWords(text string) cue {
	const maxWords = 12
	words := strings.TrimLeft(normalize(text), digits+" ")
	if words == "" || strings.Count(words, " ") >= maxWords {
		return cue{}
	}
	for _, pattern := range cuePatterns {
		if pattern.matches(words) {
			return pattern.cue
		}
	}
	return cue{}
}

// plainWords are the words of which labels are made. None of them names a subject of work.
var plainWords = strings.Fields(strings.ReplaceAll(pastWords, "|", " ") + ` complete now doing wip next todo todos to do up left remains remaining
	pending outstanding upcoming planned open progress flight working needs need be not yet still later future optional deferred ideas follow ups followups backlog
	what whats was is has have been we weve i ive got the a an and or of for in on at so far just already recent recently last latest previous this these current currently
	work task tasks step steps item items action actions feature features fixes changes made things session sessions phase pass run today tomorrow tonight week month
	immediate immediately urgent critical important high highest higher medium mid low lower top priority priorities short near long longer term soon then first
	must should could nice required recommended suggested exact best other others additional also misc minor major quick wins blocking non before after order p0 p1 p2 p3
	goal objective purpose constraints assumptions key decision decisions risk risks blocker blockers questions failed approaches didnt watch out uncertain retry
	state status snapshot set accomplishments surprises discoveries broken unverified verified`)

// isPlainName reports whether a name has only words like "next", "high" and "priority", so that
// it labels what is under it and is not itself a piece of work. A remark after it does not count.
func isPlainName(name string) bool {
	const maxForeignRunes, maxIdeographs = 24, 8
	_, name = cutNumbering(withoutEmphasis(name))
	if at := strings.IndexAny(name, "(（["); at > 0 {
		name = name[:at]
	}
	name = normalize(name)
	hasSubject := slices.ContainsFunc(strings.Fields(name), func(word string) bool { return !isDigits(word) && !slices.Contains(plainWords, word) })
	if !hasSubject {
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
