package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// numbering is what puts a heading in a series, such as "Task 2:" or "3.1".
type numbering struct {
	word string // in lower case; empty for a bare number
	id   string // empty if there is no numbering
}

// decoration matches what may come before a number: symbols, and a checkbox.
const decoration = `^[^\pL\pN\x60]*(?:\[[xX]\][^\pL\pN\x60]*)?`

var (
	// wordedNumberRE matches the start of a heading like "Task 2:" or "Phase B —". Its groups are the word and the id.
	wordedNumberRE = lazy.Regexp(decoration + `(\pL{2,12}|Giai đoạn|(?i:user story|work package))[ -]?#?` +
		`(\d{1,3}[A-Za-z]?(?:[.+-]\d+[a-z]?)*(?:\.[A-Za-z]\b)?| [A-Z][.-]?\d{1,3}[a-z]?(?:\.\d+)*| [A-H]\b| [IVX]{1,4}\b|[一二三四五六七八九十])` +
		`[*_]*(?:\s*[:：.)、—–·|（-]+[*_]*\s*|\s+|$)`)
	// bareNumberRE matches the start of a heading like "3.1 ", "M2: " or "3. ". The id is in one of its two groups.
	bareNumberRE = lazy.Regexp(decoration + `(?:` +
		`(\d{1,3}[a-z]?(?:\.\d+[a-z]?)+|[A-Z][-.]?\d{1,3}[a-z]?(?:[.-]\d+)*)[*_\]]*(?:(?:\s*[.):—–·-])?\s|：)|` +
		`(\d{1,3}[A-Za-z]?|[A-H]|[一二三四五六七八九十])[*_]*(?:\\?[.):]\s|\s[—–·-]\s|\s\s|[、：）]|\x{FE0F}?\x{20E3}))\s*`)
	// trailingWordRE matches the Chinese and Korean forms, in which the word follows the number.
	trailingWordRE = lazy.Regexp(decoration + `第? ?(\d{1,3}|[一二三四五六七八九十]) ?(步|阶段|階段|周|天|단계|주차)[*_]*[\s:：.、—–-]*`)

	// unitWords name one piece of work, and groupWords a group of such pieces.
	unitWords = commaList("task,step,todo,commit,paso,passo,tarea,tarefa,étape,tâche,schritt,aufgabe,krok,zadanie,bước," +
		"stap,taak,steg,langkah,adım,görev,шаг,задача,крок,任务,任務,步骤,步驟,ステップ,タスク,작업")
	groupWords = commaList("phase,milestone,stage,part,sprint,week,day,session,wave,chunk,batch,slice,iteration,tier,priority," +
		"pr,fix,change,deliverable,gate,stream,loop,track,workstream,epic,work package,wp,checkpoint," +
		"fase,etapa,etap,faza,faz,hito,semana,tahap,aşama,giai đoạn,этап,етап,фаза,阶段,階段,里程碑,フェーズ,단계")
	// choiceWords number things that are not all to be done, or people.
	choiceWords = strings.Fields("option alternative approach example scenario case risk question decision appendix version " +
		"test property requirement attempt hypothesis finding rule pattern dev person team opción opção вариант 方案")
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
	if strings.HasSuffix(match[0], "（") {
		rest = "（" + rest
	}
	// Without punctuation, "Python 3 support" is no member of a series.
	if !n.namesWork() && !strings.ContainsAny(match[0], ":：—–·") && !strings.HasSuffix(match[0], "- ") {
		return numbering{}, heading
	}
	return n, rest
}

// whole returns the id as a number, if it is no more than that.
func (n numbering) whole() (number int, isWhole bool) {
	number, err := strconv.Atoi(n.id)
	return number, err == nil
}

func (n numbering) isUnit() bool { return slices.Contains(unitWords(), n.word) }

// namesWork reports whether the numbering calls its heading a piece of work, as "Phase 2" does.
// So do "M2" and "T2", which are short for a milestone and a task.
func (n numbering) namesWork() bool {
	isShortForm := n.word == "" && len(n.id) > 1 && strings.ContainsAny(n.id[:1], "MT")
	return n.isUnit() || slices.Contains(groupWords(), n.word) || isShortForm
}

// mayNumberChapters reports whether a document may number its chapters in this way.
func (n numbering) mayNumberChapters() bool {
	return n.word == "part" || (n.word == "" && !n.namesWork())
}

// namedWork returns the task or phase that a list item or a row of a table starts by naming,
// or the zero numbering.
func (p *passage) namedWork() numbering {
	number := p.number
	switch {
	case p.cells != nil:
		number, _ = cutNumbering(withoutEmphasis(p.cells[0]) + ". ")
		if !number.namesWork() {
			number.word = p.columns[0]
		}
	case !p.isHeading():
		number = p.title().number
	}
	if !number.namesWork() {
		return numbering{}
	}
	return number
}

// follows reports whether the id next comes later than the id previous, as 2.1 does after 1.3.
func follows(previous, next string) bool {
	numbers := func(id string) []int {
		var found []int
		for field := range strings.FieldsFuncSeq(id, func(r rune) bool { return r < '0' || r > '9' }) {
			n, _ := strconv.Atoi(field) // The field is all digits.
			found = append(found, n)
		}
		return found
	}
	return previous != "" && slices.Compare(numbers(next), numbers(previous)) > 0
}

func namesWork(p *passage) bool { return p.namedWork().id != "" }

func namesUnit(p *passage) bool { return p.namedWork().isUnit() }

func isChoice(p *passage) bool { return slices.Contains(choiceWords, p.number.word) }
