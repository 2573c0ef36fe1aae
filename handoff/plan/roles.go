package plan

import (
	"slices"
	"strings"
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
	{roleLater, nameMatcher(`\b(?:optional|out of scope|not in scope|non goals?|nice to haves?|stretch goals?|deferred|not planned)\b|` +
		`^(?:future|post mvp|someday)\b|` + foreignLater)},
	{roleCriteria, nameMatcher(`\b(?:criteria|definition of done|done when|success metrics|before merging|must haves)\b|` +
		`\b(?:verification|acceptance)(?: (?:steps?|plan|checklist|commands?|tests?|strategy))?$|` +
		`^(?:verification|acceptance|verify$|how to (?:verify|test))|` + foreignCriteria)},
	{roleTesting, nameMatcher(`^(?:(?:manual|automated|final|unit|integration) )?(?:test|tests|testing|validation|validate|checks?|qa)` +
		`(?: (?:and )?(?:plan|strategy|checklist|steps|approach|commands?|validation|testing|gates?))?$|^quality gates?$|` +
		`^(?:release|integration|review|launch|deployment|(?:pre|post) \w+) checklist$|` + foreignTesting)},
	{roleAside, nameMatcher(`\b(?:context|background|risks?|decisions?|notes?|references?|alternatives?|options|questions|` +
		`assumptions|principles|prerequisites|constraints|considerations|trade ?offs|edge cases|problems?|root causes?|` +
		`findings|discoveries|retrospective|rollback|reproduce|architecture|structure|stack|dependencies|requirements|` +
		`goals?|purpose|objectives?|examples?|usage|getting started|rules|guardrails|legend|appendix|contents|` +
		`current (?:state|behaviou?r)|how it works|flow|not to do|why)\b|` + foreignAside)},
	{roleSteps, nameMatcher(`\b(?:steps|tasks|to ?dos?|phases|milestones|progress|checklist|action items|work items|roadmap|` +
		`(?:implementation|build|execution) (?:order|sequence)|order of \w+|step by step|task (?:list|breakdown|details))\b|` +
		`^(?:the )?plan$|` + foreignSteps)},
	{roleAside, nameMatcher(`\b(?:overview|summary)$`)},
	{roleWork, nameMatcher(`\b(?:changes?|updates|modifications|implementation|plan|approach|solution|fix|fixes|work|execution|` +
		`files? to \w+|(?:new|modified) files|what to \w+)\b|` + foreignWork)},
}

func nameMatcher(expr string) func(string) bool {
	re := lazyRegexp(expr)
	return func(name string) bool { return re().MatchString(name) }
}

// roleOfName returns the role that a heading or a label announces. A name that gives an order,
// such as "Add risk scores", is a piece of work and announces nothing.
func roleOfName(name string) role {
	const maxWords = 7
	_, name = cutNumbering(name)
	if before, _, hasRemark := strings.Cut(name, "("); hasRemark && before != "" {
		name = before
	}
	name = normalize(name)
	if strings.Count(name, " ") >= maxWords {
		return roleUnknown
	}
	for _, pattern := range rolePatterns {
		isOrder := startsWithVerb(name) && !pattern.role.judgesWork() && !verbalNameRE().MatchString(name)
		if !isOrder && pattern.matches(name) {
			return pattern.role
		}
	}
	return roleUnknown
}

// verbalNameRE matches the names of sections that happen to start with a verb.
var verbalNameRE = lazyRegexp(`^(?:fix|\w+ (?:order|sequence|plan|steps|phases|tasks|checklist|decisions?|notes|principles))$`)

var verbs = strings.Fields(`add adjust allow apply audit build bump change check clean commit configure connect convert create
	define delete deploy design disable document drop enable enhance ensure expose extend extract finish fix generate handle
	implement improve initialize install integrate introduce make merge migrate modify move port publish refactor register
	remove rename replace restore review rewrite run scaffold set ship show simplify split store support switch test update
	upgrade use validate verify wire wrap write`)

// startsWithVerb reports whether text opens as an instruction in English does.
func startsWithVerb(text string) bool {
	first, _, _ := strings.Cut(normalize(excerpt(text)), " ")
	return slices.Contains(verbs, first)
}

// numbering is what puts a heading in a series, such as "Task 2:" or "3.1".
type numbering struct {
	word string // in lower case; empty for a bare number
	id   string // empty if there is no numbering
}

var (
	wordedNumberRE = lazyRegexp(`^[^\pL\pN\x60]*(\pL{2,12})[ -]?#?(\d{1,3}[A-Za-z]?(?:[.-]\d+[a-z]?)*| [A-H]\b|[一二三四五六七八九十])` +
		`[*_]*(?:\s*[:：.)、—–-]+[*_]*\s*|\s+|$)`)
	bareNumberRE = lazyRegexp(`^[^\pL\pN\x60]*(?:(\d{1,3}[a-z]?(?:\.\d+[a-z]?)+|[A-Z]\d{1,3}[a-z]?(?:\.\d+)*)[*_]*(?:\s*[.):—–-])?\s|` +
		`(\d{1,3}[A-Za-z]?|[A-H])[*_]*(?:[.):]\s|\s[—–-]\s|、))\s*`)
	// trailingWordRE matches the Chinese and Korean forms, in which the word follows the number.
	trailingWordRE = lazyRegexp(`^[^\pL\pN\x60]*第? ?(\d{1,3}|[一二三四五六七八九十]) ?(步|阶段|階段|단계)[*_]*[\s:：.、—–-]*`)

	// unitWords name one piece of work, and groupWords a group of such pieces.
	unitWords = strings.Fields("task step todo paso passo tarea tarefa étape tâche schritt aufgabe krok zadanie bước " +
		"шаг задача крок 任务 任務 步骤 步驟 ステップ タスク 작업")
	groupWords = strings.Fields("phase milestone stage part sprint wave week day chunk batch slice iteration tier priority pr " +
		"checkpoint fase etapa etap faza hito этап етап фаза 阶段 階段 里程碑 フェーズ 단계")
	// choiceWords number things that are not all to be done.
	choiceWords = strings.Fields("option alternative approach example scenario case risk question decision appendix version " +
		"test property requirement session attempt 方案")
)

// cutNumbering splits a heading into its numbering and the rest.
func cutNumbering(heading string) (n numbering, rest string) {
	if match := bareNumberRE().FindStringSubmatch(heading); match != nil {
		return numbering{id: match[1] + match[2]}, heading[len(match[0]):]
	}
	if match := trailingWordRE().FindStringSubmatch(heading); match != nil {
		word := "phase"
		if match[2] == "步" {
			word = "step"
		}
		return numbering{word: word, id: match[1]}, heading[len(match[0]):]
	}
	match := wordedNumberRE().FindStringSubmatch(heading)
	if match == nil {
		return numbering{}, heading
	}
	n = numbering{word: strings.ToLower(match[1]), id: strings.TrimSpace(match[2])}
	rest = heading[len(match[0]):]
	// Without punctuation, "Python 3 support" is no member of a series.
	if !n.namesWork() && !strings.ContainsAny(match[0], ":：—–") && !strings.HasSuffix(match[0], "- ") {
		return numbering{}, heading
	}
	return n, rest
}

func (n numbering) isUnit() bool { return slices.Contains(unitWords, n.word) }

func (n numbering) namesWork() bool { return n.isUnit() || slices.Contains(groupWords, n.word) }
