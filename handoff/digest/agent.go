package digest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
)

const (
	// minAccountWords is the length from which a reply can tell how the work stands.
	minAccountWords = 12
	// minFindingWords is the length below which a sentence announces a finding without giving it.
	minFindingWords = 6
	// maxStubWords is the length up to which a reply may only announce the next action.
	maxStubWords = 30
	// maxSince bounds [Digest.Since].
	maxSince = 3
	// Of each harness's findings of one weight, this many of the first and of the last are kept.
	firstFindings, lastFindings = 10, 30
)

// agentHalf follows what the agents said.
type agentHalf struct {
	prompts int
	// isAside says that the present turn answers a courtesy or runs an errand, and has edited nothing.
	isAside bool
	// pending is the latest reply, until the next entry shows whether it ended its turn.
	pending *record.Entry
	// announcement is the latest reply, if it only said what the agent was about to do.
	announcement []Claim

	pinned, accounts, since, findings, notes, summaries []Claim
}

// lastReply returns the reply with which the agent stopped, if the latest entry is one.
func (a *agentHalf) lastReply() record.Entry {
	if a.pending == nil {
		return record.Entry{}
	}
	return *a.pending
}

func (a *agentHalf) add(e record.Entry) {
	if e.Kind != record.Summary && e.Kind != record.Todos {
		a.settle(startsTurn(e) || e.Kind == record.Notes || a.pending != nil && a.pending.Harness != e.Harness)
	}
	if e.Kind == record.Prompt {
		a.prompts++
	}
	if startsTurn(e) {
		if a.isAside && len(a.accounts) == 0 && a.prompts == 2 {
			a.since = nil // The reply to an opening "hi" is not about the task.
		}
		w := readWording(e.Text[:min(len(e.Text), maxPieceBytes)])
		a.isAside = w.isSmallTalk && !w.opening.has(assent) && !w.cues.has(resumption)
	}
	if e.Struck || e.Kind.IsUsers() {
		return
	}
	if e.Pinned {
		a.pinned = append(a.pinned, a.claim(e, weighDocument(wholeText(e))))
		return
	}

	switch e.Kind {
	case record.Reply:
		a.pending = &e
	case record.Edit:
		a.isAside = false
	case record.Notes:
		a.notes = replaceLatest(a.notes, a.claim(e, weighDocument(e.Text)))
	case record.Summary:
		a.summaries = replaceLatest(a.summaries, a.claim(e, weighSummary(e.Text)))
	}
}

// weighSummary weighs a harness's summary. Most of one retells what the user said, which the
// packet has at first hand. So only some of its findings stand out.
func weighSummary(text string) Pieces {
	const findingBytes = 500
	pieces := readReply(text).pieces.AtMost(Context)
	pieces.ration(Context, findingBytes)
	return pieces
}

// wholeText returns all that an entry of any kind holds.
func wholeText(e record.Entry) string {
	lines := slices.Concat([]string{e.About, e.Text}, e.Paths)
	for _, todo := range e.Todos {
		if !todo.Done {
			lines = append(lines, "- "+todo.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func (a *agentHalf) claim(e record.Entry, words Pieces) Claim {
	return Claim{ID: e.ID, Harness: e.Harness, Prompt: a.prompts, Words: words}
}

// replaceLatest returns a copy of claims in which c replaces the one from its harness.
func replaceLatest(claims []Claim, c Claim) []Claim {
	others := slices.DeleteFunc(slices.Clone(claims), func(old Claim) bool { return old.Harness == c.Harness })
	return append(others, c)
}

// settle files the pending reply, now that it is known whether it ended its turn.
func (a *agentHalf) settle(endedTurn bool) {
	if a.pending == nil {
		return
	}
	e := *a.pending
	a.pending = nil
	reply := readReply(e.Text)
	if reply.isStub {
		if len(reply.pieces) > 0 && !isErrorReport(e.Text) {
			a.announcement = []Claim{a.claim(e, reply.pieces)}
		}
		return
	}
	a.announcement = nil
	claim := a.claim(e, reply.pieces)
	endedTurn = e.Final || endedTurn && !reply.goesOn
	// What an agent says to "thanks" or "commit this" is short. After "go on" it may be a full account.
	minWords := minAccountWords
	if a.isAside {
		minWords *= 5
	}
	isAccount := endedTurn && (reply.words >= minWords || reply.pieces.Heaviest() > Detail)

	a.addFindings(claim, isAccount)
	switch {
	case isAccount:
		a.accounts = replaceLatest(a.accounts, claim)
		a.since = nil
	case !a.isAside || len(a.accounts)+len(a.since) == 0 || reply.pieces.Heaviest() > Detail:
		a.addSince(claim)
	}
}

// addSince keeps a reply that is no account. One that says as little as "Done." stays only until the next.
func (a *agentHalf) addSince(c Claim) {
	since := slices.Clone(a.since)
	if n := len(since); n > 0 && readWording(since[n-1].Words.String()).words < minFindingWords {
		since = since[:n-1]
	}
	a.since = keepLast(append(since, c), maxSince)
}

// weighedReply is an agent's reply, in which findings weigh [Context], and failed approaches [Statement].
type weighedReply struct {
	pieces Pieces
	words  int // apart from announcements
	// isStub says that it only announces an action, or is the harness's report of an error.
	isStub bool
	// goesOn says that it is short and ends by announcing an action, so the agent had not finished.
	goesOn bool
}

func readReply(text string) weighedReply {
	var r weighedReply
	carried := Noise // from a line such as "Root cause:" to the line after it
	for _, l := range splitLines(text) {
		inherited := carried
		carried = Noise
		r.pieces = append(r.pieces, l.pieces(func(sentence string) Weight {
			if l.isFenced {
				return Noise
			}
			w := readWording(sentence)
			weight := weighClaim(sentence, w)
			if weight > Noise {
				r.words += w.words
			}
			if weight > Detail && w.words < minFindingWords {
				if w.opening.has(finding|abandoned) || !isListItem(l.text) && !isHeading(l.text) {
					carried, inherited = weight, weight // It is a label, and the finding itself comes next.
				}
				return Detail
			}
			if inherited > Noise && weight > Noise && w.words >= minFindingWords {
				weight = max(weight, inherited)
				carried, inherited = Noise, Noise
			}
			return weight
		})...)
	}
	isAnnouncement := r.words <= maxStubWords && endsIn(text, ":：") && r.pieces.Heaviest() <= Detail
	r.isStub = r.words == 0 || isErrorReport(text) || isAnnouncement
	if !r.isStub && r.words <= maxStubWords {
		last := r.pieces[len(r.pieces)-1].Text
		r.goesOn = readWording(last).opening.has(intent) && !strings.Contains(last, "me know")
	}
	return r
}

func isErrorReport(text string) bool {
	return strings.HasPrefix(text, "API Error") || text == "No response requested."
}

func weighClaim(sentence string, w wording) Weight {
	switch {
	case w.opening.has(intent), w.words <= minAccountWords && w.cues.has(intent) && !w.cues.has(finding|abandoned):
		return Noise
	case isQuestion(sentence):
		return Detail
	case w.cues.has(abandoned):
		return Statement
	case w.cues.has(finding):
		return Context
	}
	return Detail
}

// addFindings keeps the sentences of a reply that later agents may need: its findings,
// and of an account that has none, the opening.
func (a *agentHalf) addFindings(c Claim, isAccount bool) {
	const maxBytes = 400
	weight := c.Words.Heaviest()
	if weight <= Detail && !isAccount {
		return
	}
	var kept []string
	size := 0
	last := -1
	for i, p := range c.Words {
		explains := last >= 0 && i == last+1 && p.Weight > Noise && continues(c.Words[last], p)
		if (p.Weight >= min(weight, Context) || explains) && !isHeading(p.Text) && size < maxBytes {
			if last >= 0 && i > last+1 {
				kept = append(kept, "…")
			}
			kept = append(kept, plain(p.Text, maxPieceBytes))
			size += len(p.Text)
			last = i
		}
	}
	if len(kept) == 0 {
		return
	}
	text := strings.Join(kept, " ")
	if endsIn(text, ":：") {
		text += " …"
	}
	c.Words = Pieces{{Text: text, Weight: weight, Repeats: fingerprint(text, false)}}

	// Drop an earlier finding that says the same, or else one from the middle of the task.
	findings := slices.Clone(a.findings)
	var alike []int
	for i, old := range findings {
		if old.Harness == c.Harness && old.Words[0].Weight == weight {
			alike = append(alike, i)
		}
	}
	if i := slices.IndexFunc(alike, func(i int) bool { return findings[i].Words[0].Repeats == c.Words[0].Repeats }); i >= 0 {
		findings = slices.Delete(findings, alike[i], alike[i]+1)
	} else if len(alike) >= firstFindings+lastFindings {
		findings = slices.Delete(findings, alike[firstFindings], alike[firstFindings]+1)
	}
	findings = append(findings, c)
	a.findings = findings
}

// continues reports whether a sentence is needed to understand the one before it. The
// sentence after a failed approach usually says why it failed.
func continues(before, p Piece) bool {
	return endsIn(before.Text, ":：") || before.Weight == Statement && !strings.Contains(p.Space, "\n") && !isQuestion(p.Text)
}

// fill puts the agents' words in a digest. fixed holds the tests that failed, and when each then passed.
func (a agentHalf) fill(d *Digest, fixed map[string]record.ID) {
	a.settle(true)            // This changes only the copy, because the agent may yet go on.
	if len(a.accounts) == 0 { // An agent that was cut off before any account has left nothing better.
		a.since = slices.Concat(a.since, a.announcement)
	}
	d.Prompts = a.prompts
	d.Pinned = slices.Clip(a.pinned)
	d.Notes = a.notes
	d.Summaries = a.summaries

	// Notes that were asked for are in the transcript as a reply too.
	isNoted := func(c Claim) bool {
		return slices.ContainsFunc(a.notes, func(notes Claim) bool { return notes.Words.String() == c.Words.String() })
	}
	shown := map[record.ID]bool{}
	for _, c := range slices.Concat(a.accounts, a.since) {
		shown[c.ID] = true
	}
	d.Accounts = slices.DeleteFunc(slices.Clone(a.accounts), isNoted)
	d.Since = slices.DeleteFunc(slices.Clone(a.since), isNoted)
	d.Findings = slices.DeleteFunc(slices.Clone(a.findings), func(c Claim) bool { return shown[c.ID] || isResolved(c, fixed) })
	slices.SortFunc(d.Findings, func(a, b Claim) int { return cmp.Compare(a.ID, b.ID) })
}

// isResolved reports whether a finding is about a test that has passed since. A failed
// approach stays, so that it is not tried again.
func isResolved(c Claim, fixed map[string]record.ID) bool {
	if c.Words[0].Weight == Statement {
		return false
	}
	for word := range strings.FieldsFuncSeq(c.Words[0].Text, func(r rune) bool { return strings.ContainsRune(" `'\"(),.:", r) }) {
		if fixed[word] > c.ID {
			return true
		}
	}
	return false
}
