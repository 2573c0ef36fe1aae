package handoff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/digest"
	"github.com/stepseal/stepseal/handoff/record"
)

const (
	// These many bytes of the objective, of the latest prompt and of a switch's message
	// weigh at least as much as a rule.
	objectiveBytes    = 900
	latestPromptBytes = 700
	messageBytes      = 2000

	restInPrompts = ": `stepseal prompt list`"
)

// usersHalf is what the user decided, sorted into the places where it is shown.
type usersHalf struct {
	// source is the entry that the objective came from, if it is known.
	source  *digest.Saying
	message *digest.Saying // from the last switch, until the user says something more
	plan    *digest.Saying // the latest that was approved
	latest  *digest.Saying // the last that asks for anything
	// isObjectiveStruck says that the objective is a prompt which the user has struck.
	isObjectiveStruck bool
}

// digest returns the state's digest, which may be empty.
func (s *State) digest() *digest.Digest {
	if s.Record == nil {
		return &digest.Digest{}
	}
	return s.Record
}

func (s *State) usersHalf() usersHalf {
	var u usersHalf
	said := s.digest().Said
	for i := range said {
		saying := &said[i]
		if u.source == nil && saying.Text == s.Task.Objective && saying.Kind != record.Answer {
			u.source = saying
		}
		if len(saying.Plan) > 0 {
			u.plan = saying
		}
		if saying.Words.Heaviest() == digest.Noise && saying.Kind != record.Message {
			continue
		}
		u.latest = saying
		u.message = nil
		if saying.Kind == record.Message && saying != u.source {
			u.message = saying
		}
	}
	u.isObjectiveStruck = u.source == nil && s.Task.FromPrompt && slices.Contains(s.digest().Struck, s.Task.Objective)
	return u
}

// objective returns the objective's section, whose title is the packet's.
func (s *State) objective(u usersHalf) section {
	title := "Objective: " + truncateMiddle(oneLine(s.Task.Title), maxHeadingTitleBytes)
	switch {
	case s.Task.Status == contract.TaskProposed:
		title = "Objective (an agent's proposal, not yet accepted)"
	case s.Task.FromPrompt && u.source != nil && len(u.source.Plan) > 0:
		title = fmt.Sprintf("Objective (a plan that the user approved, %s)", u.source.ID)
	case s.Task.FromPrompt && u.source != nil:
		title = fmt.Sprintf("Objective (the user's request, %s)", u.source.ID)
	case s.Task.FromPrompt:
		title = "Objective (the user's request)"
	}

	var pieces digest.Pieces
	switch {
	case u.isObjectiveStruck:
		pieces = digest.Split("The user has struck the prompt that began this task.", digest.Vital)
	case u.source == nil:
		pieces = digest.WeighPrompt(s.Task.Objective).Raised(digest.Rule, objectiveBytes)
	case u.source.Pinned:
		pieces = pinned(slices.Concat(u.source.Words, u.source.Plan))
	case len(u.source.Plan) > 0:
		pieces = u.source.Plan.Raised(digest.Decision, objectiveBytes)
	default:
		pieces = u.source.Words.Raised(digest.Rule, objectiveBytes)
	}
	if len(pieces) == 0 {
		return section{}
	}
	pieces[0].Weight = digest.Vital
	return section{title: title, entries: []entry{quoted("", pieces)}, share: 6, priority: true}
}

// pinned weighs a pinned entry. Each gets its start before any gets more.
func pinned(pieces digest.Pieces) digest.Pieces {
	pieces = pieces.Raised(digest.Vital, 1)
	for i := range pieces {
		pieces[i].Weight = max(pieces[i].Weight, digest.Standing)
		pieces[i].Repeats = 0
	}
	return pieces
}

// sections returns the sections that hold the user's words. For an auditor, a short answer
// comes with the bare question, and with nothing else that an agent said.
func (u usersHalf) sections(d *digest.Digest, forAuditor bool) []section {
	pins := section{title: "Pinned by the user", share: 40, rest: restInPrompts}
	said := section{
		title: "What the user said (later wins)", entries: make([]entry, 0, len(d.Said)),
		share: 20, keep: keepLast, isUsers: true, rest: restInPrompts,
	}
	for i := range d.Said {
		saying := &d.Said[i]
		if saying == u.source || saying == u.message {
			continue
		}
		e := u.sayingEntry(saying, forAuditor)
		if saying.Pinned {
			e.pieces = pinned(e.pieces)
			if len(saying.Plan) > 0 {
				e = quoted(fmt.Sprintf("- %s approved this plan:", saying.ID), pinned(saying.Plan))
			}
			pins.entries = append(pins.entries, e)
			continue
		}
		if saying == u.latest {
			e.pieces = e.pieces.Raised(digest.Rule, latestPromptBytes).Raised(digest.Vital, 1)
		}
		e.isGround = i < digest.GroundSayings && saying.IsShort()
		said.entries = append(said.entries, e)
	}

	sections := []section{pins, said}
	if u.plan != nil && u.plan != u.source && !u.plan.Pinned {
		sections = append(sections, section{
			title:   fmt.Sprintf("The plan that the user approved (%s)", u.plan.ID),
			entries: []entry{quoted("", u.plan.Plan)}, share: 10, rest: recallID(u.plan.ID),
		})
	}
	return sections
}

func recallID(id record.ID) string { return fmt.Sprintf(": `stepseal recall --id %s`", id) }

// latestRequest points to what the user said last, since the objective itself may be long done.
func (u usersHalf) latestRequest(d *digest.Digest) []entry {
	latest := u.latest
	if u.plan != nil && (latest == nil || u.plan.ID > latest.ID) {
		latest = u.plan
	}
	if latest == nil || latest == u.source {
		return nil
	}
	text := fmt.Sprintf("The user's latest word on it is %s", latest.ID)
	replies := slices.Concat(d.Accounts, d.Since, d.Notes, d.Pinned)
	if len(replies) > 0 && !slices.ContainsFunc(replies, func(c digest.Claim) bool { return c.ID > latest.ID }) {
		text += ", which no account under Claims answers"
	}
	return lines(digest.Statement, text+".")
}

// messageSection returns what the user said to the agent that takes over.
func (u usersHalf) messageSection() section {
	if u.message == nil {
		return section{}
	}
	pieces := u.message.Words.Raised(digest.Standing, messageBytes).Raised(digest.Vital, 1)
	if u.message.Pinned {
		pieces = pinned(pieces)
	}
	title := fmt.Sprintf("The user's message at the switch (%s)", u.message.ID)
	return section{title: title, entries: []entry{quoted("", pieces)}, share: 10, rest: recallID(u.message.ID)}
}

func (u usersHalf) sayingEntry(s *digest.Saying, forAuditor bool) entry {
	// There may be thousands, so the common case avoids formatting.
	lead := "- " + s.ID.String()
	question := s.Question.Text
	if !forAuditor {
		question = strings.TrimSpace(s.Question.Setting + " " + question)
	}
	switch {
	case len(s.Plan) > 0:
		return lineEntry(bullet("%s approved the plan “%s”", s.ID, s.About), digest.Rule)
	case s.Kind == record.Plan:
		return lineEntry(bullet("%s did not approve the plan “%s”", s.ID, s.About), digest.Statement)
	case len(s.Words) == 0:
		return lineEntry(bullet("%s refused %s", s.ID, s.About), digest.Statement)
	case s.Kind == record.Refusal && u.plan != nil && s.ID < u.plan.ID && strings.HasSuffix(s.About, ": "+u.plan.About):
		lead += " refused a draft of the plan, and said"
	case s.Kind == record.Refusal:
		lead += " refused " + s.About + ", and said"
	case s.Kind == record.Message:
		lead += ", at a switch"
	case s.Question.Reply != 0 && question != "":
		lead += " was asked “" + question + "” (" + s.Question.Reply.String() + ") and said"
	case question != "":
		lead += " was asked “" + question + "” and said"
	}
	return entry{lead: lead + ":", pieces: s.Words, isQuoted: true}
}
