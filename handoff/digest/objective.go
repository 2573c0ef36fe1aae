package digest

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/redact"
)

const (
	maxTitleRunes = 60
	// minRequestWords is the length from which a prompt is a request in any language.
	minRequestWords = 4
	// maxAsideWords is the length up to which a prompt may be only an errand or a rule.
	maxAsideWords = 12
)

// Request is an entry in the form of a task's objective.
type Request struct {
	ID    record.ID
	Title string // one line, of at most 60 characters and an ellipsis
	Text  string
	// IsReal is false for a greeting, an errand or the like, which a later request should replace.
	IsReal bool
	// IsSmallTalk says that it has no subject of its own, as "yes" and "go on" have none.
	IsSmallTalk bool
}

// Objective returns the first real request among a task's entries, which are oldest first.
// If there is none, it returns the nearest thing. It returns false if the user said nothing.
//
// The user's entries are enough. The agent's make the choice surer: a prompt that led to
// work is a request, and a short one that led only to git commands is an errand.
func Objective(entries []record.Entry) (Request, bool) {
	var fallback Request
	hasSubstance := false
	for i, e := range entries {
		if !startsTurn(e) && (e.Kind != record.Plan || !e.Approved) || e.Struck {
			continue
		}
		request := RequestOf(e)
		w := readWording(e.Text[:min(len(e.Text), maxPieceBytes)])
		switch worked, ranOnlyGit := outcome(entries[i+1:]); {
		case worked && !w.isSmallTalk && !isAside(w):
			request.IsReal = true
		case ranOnlyGit && w.words <= maxAsideWords && !w.cues.has(work):
			request.IsReal = false
		}
		// An answer to the agent's question makes no sense as an objective.
		if i > 0 && entries[i-1].Kind == record.Reply && w.words <= maxAsideWords && isAnswer(e.Text, w) {
			request.IsReal = false
		}
		// Neither does a correction, which shows that the prompt before it was a request.
		if hasSubstance && w.words <= maxAsideWords && w.cues.has(correction) {
			fallback.IsReal = true
			return fallback, true
		}
		if request.IsReal {
			return request, true
		}
		if fallback.Text == "" || !hasSubstance && !w.isSmallTalk {
			fallback = request
			hasSubstance = !w.isSmallTalk
		}
	}
	return fallback, fallback.Text != ""
}

func startsTurn(e record.Entry) bool { return e.Kind == record.Prompt || e.Kind == record.Message }

func isAnswer(prompt string, w wording) bool {
	return listLabel(prompt+" ") != "" || w.words <= 2 && len(namedLabels(prompt, w)) > 0
}

// outcome says what the agent did in the turn with which the entries start.
func outcome(entries []record.Entry) (worked, ranOnlyGit bool) {
	const minCommands = 3
	if end := slices.IndexFunc(entries, startsTurn); end >= 0 {
		entries = entries[:end]
	}
	edited, committed, ranOthers := false, false, false
	commands := 0
	for _, e := range entries {
		edited = edited || e.Kind == record.Edit
		if e.Kind == record.Command {
			commands++
			committed = committed || strings.Contains(e.About, "git commit") || strings.Contains(e.About, "git push")
			ranOthers = ranOthers || !strings.HasPrefix(e.About, "git ") && !strings.HasPrefix(e.About, "gh ")
		}
	}
	return edited || commands >= minCommands && !committed, committed && !ranOthers && !edited
}

// isAside reports whether a prompt only lays down a rule, and asks for no work.
func isAside(w wording) bool {
	return w.words <= maxAsideWords && w.opening.has(standing|rule) && !w.opening.has(work)
}

// isChat reports whether a prompt only greets the agent and asks after it, as in
// "Good morning! Are you around?".
func isChat(text string, whole wording) bool {
	const maxClauseWords = 6
	if !whole.cues.has(chat) || whole.words > 2*maxAsideWords {
		return false
	}
	for clause := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(clauseEnds, r) }) {
		w := readWording(clause)
		isAboutAgent := w.cues.has(chat) && w.words <= maxClauseWords
		// A greeting may name the one whom it greets.
		isGreeting := w.opening.has(courtesy) && w.words < minRequestWords && !w.cues.has(work)
		if !w.isSmallTalk && !isAboutAgent && !isGreeting {
			return false
		}
	}
	return true
}

// RequestOf returns an entry in the form of an objective, judging by its own text alone.
func RequestOf(e record.Entry) Request {
	request := Request{ID: e.ID, Text: strings.TrimSpace(e.Text)}
	if plan, isPlan := planIn(e); isPlan {
		request.Text = plan
		request.Title = planTitle(plan)
		request.IsReal = true
		return request
	}
	w := readWording(request.Text[:min(len(request.Text), maxPieceBytes)])
	asksForWork := w.words > 1 && w.opening.has(work)
	request.IsReal = (w.words >= minRequestWords || asksForWork) && !w.isSmallTalk && !isAside(w) && !isChat(request.Text, w)
	request.IsSmallTalk = w.isSmallTalk
	request.Title = titleOf(request.Text)
	return request
}

// planIn returns the plan that an entry holds. A harness that clears its context when a
// plan is approved sends the plan as a prompt, after one line of its own.
func planIn(e record.Entry) (plan string, isPlan bool) {
	text := strings.TrimSpace(e.Text)
	first, rest, _ := strings.Cut(text, "\n")
	rest = strings.TrimSpace(rest)
	isIntroduced := strings.HasPrefix(first, "Implement the following plan") && rest != ""
	if isIntroduced {
		// The harness ends it with a pointer to its own transcript.
		text, _, _ = strings.Cut(rest, "\nIf you need specific details from before exiting plan mode")
	}
	return strings.TrimSpace(text), isIntroduced || e.Kind == record.Plan
}

func planTitle(plan string) string {
	title := titleOf(plan)
	for _, label := range []string{"Plan:", "Implementation Plan:"} {
		if rest := strings.TrimSpace(strings.TrimPrefix(title, label)); rest != "" {
			title = rest
		}
	}
	return title
}

// titleOf returns the first line that says something, cut at a space if it is long.
func titleOf(text string) string {
	const maxScanBytes = 4000
	lines := splitLines(text[:min(len(text), maxScanBytes)])
	if len(lines) == 0 {
		return ""
	}
	at := slices.IndexFunc(lines, func(l line) bool { return !l.isFenced && !looksPasted(l.text) && !readWording(l.text).isSmallTalk })
	at = max(at, 0)
	// A line such as "Do this:" leaves the naming to the heading under it.
	if at+1 < len(lines) && endsIn(lines[at].text, ":：") && strings.HasPrefix(lines[at+1].text, "# ") {
		at++
	}
	title := lines[at].text
	if isHeading(title) {
		title = strings.Trim(title, "#* ")
	}

	runes := []rune(redact.Line(title))
	if len(runes) <= maxTitleRunes {
		return string(runes)
	}
	title = string(runes[:maxTitleRunes])
	if space := strings.LastIndexByte(title, ' '); space > len(title)/2 {
		title = title[:space]
	}
	return title + "…"
}
