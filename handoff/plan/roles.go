package plan

import (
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
		`^(?:verification|acceptance|verify(?: by| with)?$|gate$|success$|checkpoint$|` +
		`independent test$|post ?conditions$|how to (?:verify|test|validate))|` +
		`\b(?:tests?|testing|qa|validation|review|guardrail|compliance|coverage|safety|readiness|visual|` +
		`quality|deliverables?|completion) checklist(?:$| for )|` + foreignCriteria)},
	{roleTesting, nameMatcher(`^(?:(?:manual|automated|final|unit|integration) )?(?:test|tests|testing|validation|validate|checks?|qa)` +
		`(?: (?:and )?(?:plan|strategy|steps|approach|commands?|validation|testing|gates?|cases|scenarios|instructions))*$|` +
		`\btest(?:ing)? (?:strategy|plan)$|^(?:release|integration|launch|deployment|(?:pre|post) \w+) checklist$|` + foreignTesting)},
	{roleAside, nameMatcher(`\b(?:context|background|risks?|decisions?|notes?|references?|alternatives?|options|questions|` +
		`assumptions|principles|prerequisites|constraints|considerations|trade ?offs|edge cases|problems?|root causes?|` +
		`findings|discoveries|retrospective|rollback|idempotence|reproduce|architecture|structure|stack|dependencies|requirements|` +
		`goals?|purpose|objectives?|examples?|usage|getting started|quick start|setup guide|troubleshooting|rules|guardrails|legend|` +
		`appendix|contents|changelog|constitution|results|deviations|lessons|resources|limitations|conventions|` +
		`current (?:state|behaviou?r)|how it works|flow|not to do|unchanged|why|` +
		`vision|mission|philosophy|glossary|conclusion|benefits|invariants|threat model|estimates?|estimated|open issues|` +
		`tl dr|(?:target|end) state|current (?:status|baseline)|sources|status legend)\b|` +
		`^(?:install(?:ation)?|licen[cs]e|agenda|scope|in scope|costs?|result|no (?:\w+ )?(?:changes?|new)\b.*)$|` +
		`\b(?:progress|work|session|implementation|execution|change) log$|^pre ?conditions$|` +
		`^(?:useful|common|key|run|dev|development|build) commands$|` + foreignAside)},
	{roleSteps, nameMatcher(`\b(?:steps|tasks|to ?dos?|phases|milestones|progress|checklist|action items|work items|workstreams?|roadmap|` +
		`(?:implementation|build|execution|rollout|delivery|recommended|suggested|commit|priority|migration) ` +
		`(?:order|ordering|sequence|sequencing|timeline|priority)|` +
		`phasing|phased|work packages|epics|order of \w+|step by step|(?:task|work) (?:list|breakdown|details))\b|` +
		`^(?:(?:the|proposed|key|planned|required|detailed|implementation|execution|action|code|migration) )*` +
		`(?:plan|changes|edits)(?: required| needed)?$|` +
		foreignSteps)},
	{roleAside, nameMatcher(`\b(?:overview|summary)$`)},
	{roleWork, nameMatcher(`\b(?:changes?|updates|modifications|implementation|plan|approach|solution|fix|fixes|work|execution|` +
		`(?:files?|tests) to \w+|(?:new|modified) files|what to \w+)\b|` +
		`^(?:deliverables|(?:migration|refactoring|rollout) strategy|rollout|sequencing)$|` + foreignWork)},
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
	remark := strings.IndexAny(name, "(（")
	if remark > 0 {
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

// criteriaOfWorkRE matches a name like "Phase 2 exit criteria", which judges that phase and is not another.
var criteriaOfWorkRE = lazy.Regexp(`^\pL+ \w+ (?:\w+ )?(?:criteria|when|verification|acceptance|gate|checkpoint|验收\pL*)$`)

// readHeading finds a heading's number and role. followsWork says whether a phase or a task came before it.
func (p *passage) readHeading(followsWork bool) {
	number, name := cutNumbering(p.text())
	p.number = number
	p.ownRole = roleOfName(p.text())
	if !number.isUnit() {
		p.cue = cueOfName(p.text())
	}
	inner, _ := cutNumbering(name)
	if number.word == "" && inner.word != "" && inner.namesWork() {
		p.number = inner // In "3.1 Phase 2", the first number is only that of the document's section.
	}
	hasSubject := strings.ContainsAny(strings.TrimRight(name, ":* "), "`:")
	if hasSubject && p.number.id != "" && p.ownRole != roleLater && p.ownRole != roleSteps {
		p.ownRole = roleUnknown // "2. Worker: plan updates" is on a subject of its own.
	}
	words := normalize(p.text())
	hasTitle := strings.ContainsAny(strings.TrimRight(p.text(), ":*"), ":—–")
	judgesItsPhase := p.number.namesWork() && !hasTitle && criteriaOfWorkRE().MatchString(words)
	isCheckpoint := followsWork && strings.HasPrefix(words, "checkpoint") // Between tasks, it judges them and is no work of its own.
	if judgesItsPhase || isCheckpoint {
		p.number = numbering{}
		p.ownRole = roleCriteria
	}
	if p.ownRole == roleAside && p.number.id != "" && p.heading != nil && p.heading.isInNamedWork() {
		p.ownRole = roleUnknown // "2.3 Payment flow" is a part of its phase like any other.
	}
	switch {
	case p.role == roleLater:
		// Everything under such a heading is for later.
	case p.number.namesWork() && p.ownRole != roleLater && !p.isChapter():
		p.ownRole = roleUnknown // "Phase 4: Verification" is work like any other phase.
		if p.role != roleCriteria {
			p.role = roleWork
		}
	case (p.ownRole == roleTesting || p.ownRole.holdsWork()) && p.role.judgesWork():
		// A heading like "After the changes" or "Checklist" only divides up the section.
		p.ownRole = roleUnknown
	case p.ownRole != roleUnknown:
		p.role = p.ownRole
	}
}

// isChapter reports whether a heading is like "Part 5: Tasks" or "2. Context", which divide a
// document and not the work.
func (p *passage) isChapter() bool {
	const maxWords = 6 // A longer heading only happens to have a word like "plan" or "context".
	hasChapterRole := p.ownRole == roleAside || p.ownRole == roleSteps
	return hasChapterRole && p.number.mayNumberChapters() && len(strings.Fields(normalize(p.text()))) <= maxWords
}

// takeLabel gives p the label that is over it, unless p has its own, and the role of that label.
func (p *passage) takeLabel(inherited string) {
	if p.isListItem && p.checkbox == "" {
		own, _ := cutLeadingLabel(p.lines[0])
		if roleOfName(own).judgesWork() {
			p.label = own
		}
	}
	if p.label == "" {
		p.label = inherited
	}
	p.labelRole = roleOfName(p.label)
	// A label inside a section of criteria or of later work only divides it up.
	if p.label == "" || p.role == roleLater || p.role == roleCriteria {
		return
	}
	// In the background, a label like "Before the change:" does not announce work.
	if p.labelRole != roleUnknown && (p.labelRole != roleWork || p.role != roleAside) {
		p.role = p.labelRole
	}
}
