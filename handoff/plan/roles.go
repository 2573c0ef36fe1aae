package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// role is what a part of a document is for, going by the name of its heading or label.
type role int

const (
	roleUnknown  role = iota
	roleSteps         // The name promises steps: "Tasks", "Progress".
	roleWork          // It describes the work, perhaps in steps: "Changes", "Approach".
	roleTesting       // It may be work, or say how the work is judged: "Tests".
	roleCriteria      // It says how the work is judged: "Verification".
	roleAside         // It is background: "Context", "Risks".
	roleLater         // It is work that the plan does not commit to: "Future work".
)

func (r role) holdsWork() bool { return r == roleSteps || r == roleWork }

func (r role) judgesWork() bool { return r == roleTesting || r == roleCriteria }

// The patterns match normalized names. The first that matches gives the role.
var rolePatterns = []struct {
	role    role
	matches func(string) bool
}{
	{roleLater, nameMatcher(`^optional\b|\boptional$|\b(?:out of scope|not in scope|non goals?|nice to haves?|stretch goals?|deferred|not planned|` +
		`not included|exclusions|excluded)\b|\bfuture (?:work|enhancements|ideas|features|improvements)\b|^(?:future|post mvp|post launch|someday)\b|` +
		`^follow on work$|\bwhat we(?:re| are) not doing|` + foreignLater)},
	{roleCriteria, nameMatcher(`\b(?:criteria|definition of (?:done|complete\w*|finished|success)|(?:done|complete|finished) when|` +
		`dod|success metrics|before merging|must haves|exit conditions?|` +
		`quality gates?|self review|placeholder scan)\b|\b(?:verification|acceptance)(?: (?:steps?|plan|checklist|commands?|tests?|strategy))?$|` +
		`^(?:verification|acceptance|verify(?: by| with)?$|gate$|success$|checkpoint$|independent test$|post ?conditions$|how to (?:verify|test|validate))|` +
		`\b(?:tests?|testing|qa|validation|review|guardrail|compliance|coverage|safety|readiness|visual|quality|deliverables?|completion) checklist(?:$| for )|` + foreignCriteria)},
	{roleTesting, nameMatcher(`^(?:(?:manual|automated|final|unit|integration) )?(?:test|tests|testing|validation|validate|checks?|qa)` +
		`(?: (?:and )?(?:plan|strategy|steps|approach|commands?|validation|testing|gates?|cases|scenarios|instructions))*$|` +
		`\btest(?:ing)? (?:strategy|plan)$|^(?:release|integration|launch|deployment|(?:pre|post) \w+) checklist$|` + foreignTesting)},
	{roleAside, nameMatcher(`\b(?:context|background|risks?|decisions?|notes?|references?|alternatives?|options|questions|` +
		`assumptions|principles|prerequisites|constraints|considerations|trade ?offs|edge cases|problems?|root causes?|` +
		`findings|discoveries|retrospective|rollback|idempotence|reproduce|architecture|structure|stack|dependencies|requirements|` +
		`goals?|purpose|objectives?|examples?|usage|getting started|quick start|setup guide|troubleshooting|rules|guardrails|legend|` +
		`appendix|contents|changelog|constitution|results|deviations|lessons|resources|limitations|conventions|current (?:state|behaviou?r)|how it works|flow|not to do|unchanged|why|` +
		`vision|mission|philosophy|glossary|conclusion|benefits|invariants|threat model|estimates?|estimated|open issues|` +
		`tl dr|(?:target|end) state|current (?:status|baseline)|sources|status legend)\b|^(?:install(?:ation)?|licen[cs]e|agenda|scope|in scope|costs?|result|no (?:\w+ )?(?:changes?|new)\b.*)$|` +
		`\b(?:progress|work|session|implementation|execution|change) log$|^pre ?conditions$|^(?:useful|common|key|run|dev|development|build) commands$|` + foreignAside)},
	{roleSteps, nameMatcher(`\b(?:steps|tasks|to ?dos?|phases|milestones|progress|checklist|action items|work items|workstreams?|roadmap|` +
		`(?:implementation|build|execution|rollout|delivery|recommended|suggested|commit|priority|migration) (?:order|ordering|sequence|sequencing|timeline|priority)|` +
		`phasing|phased|work packages|epics|order of \w+|step by step|(?:task|work) (?:list|breakdown|details))\b|` +
		`^(?:(?:the|proposed|key|planned|required|detailed|implementation|execution|action|code|migration) )*(?:plan|changes|edits)(?: required| needed)?$|` +
		foreignSteps)},
	{roleAside, nameMatcher(`\b(?:overview|summary)$`)},
	{roleWork, nameMatcher(`\b(?:changes?|updates|modifications|implementation|plan|approach|solution|fix|fixes|work|execution|` +
		`(?:files?|tests) to \w+|(?:new|modified) files|what to \w+)\b|^(?:deliverables|(?:migration|refactoring|rollout) strategy|rollout|sequencing)$|` + foreignWork)},
}

func nameMatcher(expr string) func(string) bool {
	re := lazy.Regexp(expr)
	return func(name string) bool { return re().MatchString(name) }
}

// roleOfName returns the role that a heading or a label announces. A name that gives an order,
// such as "Add risk scores", is a piece of work and announces nothing.
func roleOfName(name string) role {
	const maxWords = 7
	name, _ = cutStatusMark(name)
	_, name = cutNumbering(withoutCode(name))
	if remark := strings.IndexAny(name, "(（"); remark > 0 {
		name = name[:remark]
	}
	name = normalize(name)
	if name == "" || strings.Count(name, " ") >= maxWords {
		return roleUnknown
	}
	isPieceOfWork := startsWithVerb(name) && !verbalNameRE().MatchString(name)
	for _, pattern := range rolePatterns {
		if (!isPieceOfWork || pattern.role.judgesWork()) && pattern.matches(name) {
			return pattern.role
		}
	}
	return roleUnknown
}

// todoNameRE matches the name of a plain list of things to do.
var todoNameRE = lazy.Regexp(`^(?:tasks|to ?dos?)(?: list)?$`)

// verbalNameRE matches the names of sections that happen to start with a verb.
var verbalNameRE = lazy.Regexp(`^(?:fix|change|\w+ (?:order|sequence|plan|steps|phases|tasks|checklist|decisions?|notes|principles|commands))$`)

var verbs = strings.Fields(`add adjust allow apply audit build bump capture change check clean commit configure confirm connect convert
	copy create define delete deploy design disable document drop enable enforce enhance ensure expand expose extend extract finalize
	finish fix generate handle harden hide implement improve initialize install integrate introduce investigate make merge migrate modify
	move persist polish port prepare publish rebuild reduce refactor regenerate register remove rename replace restore review rework
	rewrite run scaffold set setup ship show simplify split store support swap switch test update upgrade use validate verify wire wrap write`)

// startsWithVerb reports whether text opens as an instruction in English does.
func startsWithVerb(text string) bool {
	first, _, _ := strings.Cut(normalize(excerpt(text)), " ")
	return slices.Contains(verbs, first)
}

var foreignVerbRE = lazy.Regexp(foreignVerbs)

// isOrder is like startsWithVerb, but knows other languages too.
func isOrder(text string) bool {
	return startsWithVerb(text) || foreignVerbRE().MatchString(normalize(excerpt(text)))
}
