package plan

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file tells whether some text gives an order, as "Add a form" does.

// verbs start the title of a piece of work.
var verbs = wordList(`add adjust allow apply audit build bump capture change check clean commit configure confirm connect convert
	copy create define delete deploy design disable document drop enable enforce enhance ensure expand expose extend extract finalize
	finish fix generate handle harden hide implement improve initialize install integrate introduce investigate make merge migrate modify
	move persist polish port prepare publish rebuild reduce refactor regenerate register remove rename replace restore review rework
	rewrite run scaffold set setup ship show simplify split store support swap switch test update upgrade use validate verify wire wrap write`)

// noteVerbs start the orders that a note gives to whoever comes next, beyond those of any plan.
var noteVerbs = wordList(`address ask await begin choose close complete consider continue debug decide diagnose do draft evaluate explore
	figure fill find follow get inspect keep land launch look measure monitor open pick plan proceed profile push re
	read rebase record redeploy release rerun research resolve resume retry revisit rotate send start submit tag
	triage try tune wait watch work`)

var foreignVerbRE = lazy.Regexp(foreignVerbs)

// startsWithVerb reports whether text opens as an instruction in English does.
func startsWithVerb(text string) bool {
	first, _, _ := strings.Cut(normalize(excerpt(text)), " ")
	return slices.Contains(verbs(), first)
}

// hasLeadingVerb is like startsWithVerb, but knows other languages too. In some of them the verb comes last.
func hasLeadingVerb(text string) bool {
	return startsWithVerb(text) || foreignVerbRE().MatchString(normalize(excerpt(text)))
}

// isInstruction reports whether the title of a step in a plan is like "2. Add a form", in any language.
func isInstruction(p *passage) bool { return p.title().isInstruction }

// givesOrder reports whether an entry of a handoff note is like "Then ask the team". It knows more
// English verbs than isInstruction does, and no other language.
func givesOrder(p *passage) bool {
	_, title := cutNumbering(p.lines[0])
	first, _, _ := strings.Cut(strings.TrimPrefix(normalize(excerpt(title)), "then "), " ")
	return startsWithVerb(first) || slices.Contains(noteVerbs(), first)
}
