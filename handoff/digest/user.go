package digest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
)

const (
	// openingSayings is how many of the first entries are taken to set out the job.
	openingSayings = 4
	// GroundSayings is how many of the first entries may lay down the job's ground rules.
	GroundSayings = 16
	maxAboutBytes = 90
)

// userHalf collects what the user said. Digests share its lists, so it only appends to
// them, or replaces them with copies.
type userHalf struct {
	said   []Saying
	struck []string
	// hasLedToWork says that an agent has edited or run something since the latest saying.
	hasLedToWork bool
}

// add takes in one of the user's entries. reply is what an agent said just before it, if anything.
func (u *userHalf) add(e, reply record.Entry) {
	text, isPlan := planIn(e)
	if e.Struck {
		u.struck = append(u.struck, text)
		return
	}

	u.raiseGroundRule(reply)
	s := Saying{ID: e.ID, Kind: e.Kind, At: e.At, Pinned: e.Pinned, Text: text}
	switch {
	case isPlan:
		s.Kind = record.Plan
		s.About = cmp.Or(planTitle(e.About), planTitle(text))
		if e.Approved || e.Kind != record.Plan {
			s.Plan = weighDocument(cmp.Or(text, s.About))
			u.dropRefusalOfPlan(s.About)
		}
	case e.Kind == record.Refusal:
		s.About = Shorten(e.About, maxAboutBytes)
		s.Words = weighTyped(text, Decision)
		if text != "" {
			u.dropRefusalOfPlan(s.About)
		}
	case e.Kind == record.Answer:
		s.Question.Text = Shorten(e.About, maxQuestionBytes)
		s.Words = weighAnswer(text)
	default:
		s.Question, s.Words = u.weighPrompt(text, reply)
		if reply.Text == "" {
			u.dropDraft(text)
		}
	}
	if len(s.Words) == 0 && (s.About == "" || s.About == "a tool") {
		return
	}

	// The same words mean something else in answer to another question.
	if context := s.About + s.Question.Setting + s.Question.Text; context != "" {
		for i := range s.Words {
			s.Words[i].Repeats ^= fingerprint(context, true)
		}
	}
	u.said = append(u.said, s)
	u.hasLedToWork = false
}

// raiseGroundRule weighs the latest saying as a rule, if it came early and settled something.
// An answer or a refusal does. So does a remark that the agent only took note of, such as
// "amounts are in cents", whatever its language.
func (u *userHalf) raiseGroundRule(reply record.Entry) {
	if len(u.said) == 0 || len(u.said) > GroundSayings {
		return
	}
	last := u.said[len(u.said)-1]
	if weight := last.Words.Heaviest(); !last.IsShort() || weight < Statement || weight >= Rule {
		return
	}
	isChoice := last.Kind == record.Answer || last.Kind == record.Refusal || last.Question != (Question{})
	isRemark := !u.hasLedToWork && reply.Text != "" && len(reply.Text) <= maxWholeBytes &&
		!isQuestion(last.Text) && !readWording(last.Text).opening.has(work)
	if isChoice || isRemark {
		last.Words = slices.Clone(last.Words)
		last.Words[0].Weight = Rule
		u.said = append(slices.Clip(u.said[:len(u.said)-1]), last)
	}
}

// weighAnswer weighs an answer from a dialog. If it is an option's name and then its
// description, the name is the decision.
func weighAnswer(text string) Pieces {
	const maxNameBytes = 80
	name, description, isOption := strings.Cut(text, ": ")
	if !isOption || len(name) > maxNameBytes || len(description) < maxNameBytes || strings.Contains(text, "\n") {
		return weighTyped(text, Decision)
	}
	pieces := append(Split(name+":", Decision), WeighPrompt(description)...)
	for i := range pieces[1:] {
		pieces[i+1].Space = " "
	}
	return pieces
}

func (u *userHalf) weighPrompt(text string, reply record.Entry) (Question, Pieces) {
	question := questionFor(text, reply.Text)
	if question != (Question{}) {
		question.Reply = reply.ID
		return question, weighTyped(text, Decision)
	}
	words := WeighPrompt(text)
	if len(u.said) < openingSayings {
		for i := range words {
			if words[i].Weight == Statement {
				words[i].Weight = Decision
			}
		}
	}
	return question, words
}

// dropDraft forgets the latest prompt, if the user has sent it again, perhaps with more at its end.
// The first prompt stays, because it may be the objective.
func (u *userHalf) dropDraft(text string) {
	if len(u.said) < 2 {
		return
	}
	last := u.said[len(u.said)-1]
	isDraft := text == last.Text || strings.HasPrefix(text, last.Text) && len(last.Text) > minClearBytes
	if isDraft && last.Kind == record.Prompt && !last.Pinned && last.Question == (Question{}) {
		u.said = slices.Clip(u.said[:len(u.said)-1])
	}
}

// dropRefusalOfPlan forgets that the latest entry refused a plan without a word, if the
// next one names that plan too. The next one then gives the reason, or approves it after all.
func (u *userHalf) dropRefusalOfPlan(about string) {
	for len(u.said) > 0 {
		last := u.said[len(u.said)-1]
		isBareRefusal := len(last.Words) == 0 && len(last.Plan) == 0 && !last.Pinned
		title := strings.TrimSuffix(last.About, "…")
		if !isBareRefusal || !strings.Contains(about, title) && !strings.Contains(title, about) {
			return
		}
		u.said = slices.Clip(u.said[:len(u.said)-1])
	}
}
