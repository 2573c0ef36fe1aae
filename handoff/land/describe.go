package land

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/control"
	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/handoff/redact"
	"github.com/stepseal/stepseal/handoff/view"
)

// Describe returns the call's task as a pull request: its objective, its steps with their
// proof, its decisions and its caveats. The user's prompts are in it only if withPrompts is set.
func Describe(ctl *control.Controller, call *control.Call, withPrompts bool) (view.PullRequest, error) {
	c, err := ctl.Task(call)
	if err != nil {
		return view.PullRequest{}, err
	}
	var prompts []string
	if withPrompts {
		prompts, err = promptItems(ctl, c.ID)
		if err != nil {
			return view.PullRequest{}, err
		}
	}

	steps, caveats := stepItems(ctl.Records, &c)
	var body strings.Builder
	body.WriteString(markdownText(c.Objective) + "\n")
	section := func(heading string, items []string) {
		if len(items) > 0 {
			fmt.Fprintf(&body, "\n## %s\n\n- %s\n", heading, strings.Join(items, "\n- "))
		}
	}
	section("Steps", steps)
	section("Requirements", requirementItems(&c))
	section("Decisions", noteItems(&c, contract.Decision))
	section("Caveats", slices.Concat(caveats, noteItems(&c, contract.Risk), noteItems(&c, contract.Blocker)))
	section("Prompts", prompts)

	cleaner := call.Cleaner(&c)
	return view.PullRequest{
		Title:            redact.Line(cleaner.Clean(c.Title)),
		Body:             cleaner.Clean(body.String()),
		FromPrompt:       c.FromPrompt,
		StepsFromPrompts: slices.ContainsFunc(c.Steps, func(step contract.Step) bool { return step.IsAccepted() && step.IsTurn() }),
	}, nil
}

// stepItems describes the accepted steps, and lists what their seals do not show.
func stepItems(records control.Records, c *contract.Contract) (items, caveats []string) {
	for _, step := range c.Steps {
		if !step.IsAccepted() {
			continue
		}
		title := markdownLine(step.Title)
		if step.Status != contract.Verified {
			items = append(items, fmt.Sprintf("[ ] %s: %s, not sealed", title, step.Status))
			continue
		}
		step.Seal = new(records.WithLaterProof(c.ID, *step.Seal))
		shown := view.NewStep(step, true)
		item := "[x] " + title
		if proof := shown.ProofText(); proof != "" {
			item += ": " + proof
		}
		lines := []string{item}
		for _, command := range step.Checks {
			lines = append(lines, view.CodeSpan(command))
		}
		if shown.Tests != nil {
			lines = append(lines, "Tests: "+shown.Tests.String())
		}
		items = append(items, strings.Join(lines, "\n  - "))

		for _, caveat := range shown.Caveats {
			caveats = append(caveats, title+": "+markdownLine(caveat))
		}
		if step.Seal.Flaky {
			caveats = append(caveats, title+": its check passed only on a retry")
		}
	}
	if len(items) > 0 && len(c.Checks) > 0 {
		items = append(items, "Every seal also passed "+view.CodeSpans(c.Checks))
	}
	if !c.HasAnythingToVerify() {
		caveats = append(caveats, "The task has no step or check, so nothing was verified.")
	}
	return items, caveats
}

func requirementItems(c *contract.Contract) []string {
	var items []string
	for _, requirement := range c.Requirements {
		text := markdownLine(requirement.Text)
		if requirement.Check != "" {
			text += " (" + view.CodeSpan(requirement.Check) + ")"
		}
		switch requirement.Status {
		case contract.RequirementDropped:
		case contract.RequirementOpen:
			items = append(items, "[ ] "+text)
		default:
			items = append(items, fmt.Sprintf("[x] %s: %s", text, requirement.Status))
		}
	}
	return items
}

// noteItems lists the notes of a kind that are in force. A decision that is only proposed is not.
func noteItems(c *contract.Contract, kind contract.NoteKind) []string {
	var items []string
	for _, note := range c.Notes {
		if note.Kind == kind && note.Status == contract.NoteOpen {
			note.Step = 0 // A step's id means nothing to the reader.
			items = append(items, markdownLine(view.NoteText(&note)))
		}
	}
	return items
}

// promptItems lists the user's prompts, except those that they have struck.
func promptItems(ctl *control.Controller, task contract.TaskID) ([]string, error) {
	log, err := ctl.Record(task)
	if err != nil {
		return nil, err
	}
	entries, err := log.Entries(0, record.Prompt, record.Message)
	var items []string
	for _, entry := range entries {
		if !entry.Struck {
			items = append(items, markdownLine(entry.Text))
		}
	}
	return items, err
}

// markup matches a code span, which is kept, and anything else that could begin HTML, a
// link, an image, a block of code or a heading.
var markup = lazy.Regexp("(?m)`[^`\n<]+`|[`\\\\<\\[]|^ *(#|~~~|[-=]+ *$)")

// markdownText escapes text so that it adds no markup of its own but code spans, emphasis and lists.
func markdownText(text string) string {
	return markup().ReplaceAllStringFunc(strings.TrimSpace(redact.Plain(text)), func(match string) string {
		switch {
		case match == "<":
			return "&lt;"
		case len(match) > 1 && match[0] == '`':
			return match
		}
		return `\` + strings.TrimLeft(match, " ")
	})
}

func markdownLine(text string) string { return markdownText(redact.Line(text)) }
