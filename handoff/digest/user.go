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
	maxAboutBytes  = 90
)

// userHalf collects what the user said. Digests share its lists, so it only appends to
// them, or replaces them with copies.
type userHalf struct {
	said   []Saying
	struck []string
}

// add takes in one of the user's entries. reply is what an agent said just before it, if anything.
func (u *userHalf) add(e, reply record.Entry) {
	text, isPlan := planIn(e)
	if e.Struck {
		u.struck = append(u.struck, text)
		return
	}

	s := Saying{ID: e.ID, Kind: e.Kind, Pinned: e.Pinned, Text: text}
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
