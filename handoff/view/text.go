package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/contract"
)

// The packet, the commands and the inbox share the functions in this file, so
// that they all describe a thing in the same words.

// CodeSpan formats a command as a Markdown code span on one line. The fence is longer
// than any run of backticks in the command, so the command cannot close the span.
func CodeSpan(command string) string {
	command = strings.ReplaceAll(strings.TrimSpace(command), "\n", " ⏎ ")
	if !strings.Contains(command, "`") {
		return "`" + command + "`"
	}
	fence := "``"
	for strings.Contains(command, fence) {
		fence += "`"
	}
	return fence + " " + command + " " + fence
}

// CodeSpans formats each command as a code span, and joins them with commas.
func CodeSpans(commands []string) string {
	spans := make([]string, len(commands))
	for i, command := range commands {
		spans[i] = CodeSpan(command)
	}
	return strings.Join(spans, ", ")
}

// RuleLines describes a task's checks and scope, one rule per line.
func RuleLines(checks []string, scope contract.Scope) []string {
	var lines []string
	add := func(label string, values []string) {
		if len(values) > 0 {
			lines = append(lines, label+": "+CodeSpans(values))
		}
	}
	add("must pass at every seal", checks)
	add("change only", scope.Files)
	add("may also change", scope.Granted)
	add("do not edit", scope.Protect)
	add("do not run", scope.Deny)
	add("secrets, by name", scope.Secrets)
	if scope.Network {
		lines = append(lines, "may use the network")
	}
	return lines
}

// StepSpecText describes how a step is checked and which files it may change.
func StepSpecText(s *contract.StepSpec) string {
	parts := []string{"no check, so a person confirms it"}
	if len(s.Checks) > 0 {
		parts[0] = "check " + CodeSpans(s.Checks)
	}
	if s.ExpectFail != "" {
		parts = append(parts, "must fail with "+CodeSpan(s.ExpectFail))
	}
	if len(s.Scope) > 0 {
		parts = append(parts, "change only "+CodeSpans(s.Scope))
	}
	if len(s.ChangesTests) > 0 {
		parts = append(parts, "may change what the tests in "+CodeSpans(s.ChangesTests)+" expect")
	}
	if len(s.Watch) > 0 {
		parts = append(parts, "watches "+CodeSpans(s.Watch))
	}
	if len(s.After) > 0 {
		parts = append(parts, "after "+contract.Join(s.After))
	}
	if s.Phase != "" {
		parts = append(parts, "phase "+s.Phase)
	}
	if s.Risk != "" {
		parts = append(parts, s.Risk+" risk")
	}
	if s.Timeout > 0 {
		parts = append(parts, "timeout "+s.Timeout.String())
	}
	if s.Retries > 0 {
		parts = append(parts, fmt.Sprintf("retries %d", s.Retries))
	}
	if s.Report != "" {
		parts = append(parts, "report "+CodeSpan(s.Report))
	}
	if s.Isolate {
		parts = append(parts, "run in a copy")
	}
	return strings.Join(parts, "; ")
}

// NoteText formats a note with its reason. It labels a note that only an agent stands behind.
func NoteText(n *contract.Note) string {
	text := n.Text
	if n.Step != 0 {
		text = n.Step.String() + ": " + text
	}
	if n.Why != "" {
		text += " (why: " + n.Why + ")"
	}
	if len(n.Paths) > 0 {
		text += " (about " + CodeSpans(n.Paths) + ")"
	}
	// An agent's decision needs no label, because it takes effect only once a person approves it.
	isFromAgent := !n.By.IsPerson() && n.By.Role != contract.Controller
	if isFromAgent && n.Kind != contract.Decision {
		text += " (an agent's word)"
	}
	return text
}

// ProofAndCaveatsText formats a seal's proof and caveats, to be appended to the seal's description.
func ProofAndCaveatsText(seal *contract.Seal) string {
	text := ""
	if seal.Proof != "" {
		text = "; proof: " + string(seal.Proof)
	}
	if seal.Unchanged {
		text += "; no file changed for it"
	}
	for _, caveat := range seal.Caveats {
		text += "; " + caveat
	}
	return text
}

// FailedAttemptText says why an attempt failed, and how to see the check's output.
func FailedAttemptText(attempt *contract.FailedAttempt) string {
	if attempt.Evidence == 0 {
		return attempt.Reason
	}
	return fmt.Sprintf("%s (output: `stepseal evidence %s`)", attempt.Reason, attempt.Evidence)
}

// SkippedText names the files that a snapshot left out.
func SkippedText(skipped []contract.SkippedFile) string {
	names := make([]string, len(skipped))
	for i, s := range skipped {
		names[i] = fmt.Sprintf("%s (%s)", s.Path, s.Reason)
	}
	return strings.Join(names, ", ")
}

// ItemText describes an inbox item's status, its question and the person's reply.
func ItemText(it *contract.Item) string {
	status := "waits for a person"
	if it.Status != contract.ItemOpen {
		status = "was " + string(it.Status)
	}
	text := fmt.Sprintf("%s %s: %s", it.ID, status, it.Summary)
	if it.Answer != "" {
		text += " (the person said: " + it.Answer + ")"
	}
	return text
}

// NewItem returns the item with a list of everything that approving it would accept.
func NewItem(c *contract.Contract, it contract.Item) Item {
	var details []string
	add := func(label, text string) {
		if text != "" {
			details = append(details, label+": "+text)
		}
	}
	add("why", it.Why)
	add("why", WhySettingsWait(&it))
	if s, err := c.Step(it.Step); err == nil && (it.Kind == contract.ItemConfirm || it.Kind == contract.ItemUnchanged) {
		add("the claim", s.Claim)
	}
	if p := it.Plan; p != nil {
		add("title", p.Title)
		add("objective", p.Objective)
		for _, text := range p.Constraints {
			add("constraint", text)
		}
		for _, r := range p.Requirements {
			add("requirement", r.Text)
			if r.Check != "" {
				add("its check", CodeSpan(r.Check))
			}
		}
		details = append(details, RuleLines(p.Checks, p.Scope)...)
	}
	for _, id := range it.Steps {
		if s, err := c.Step(id); err == nil && s.Status != contract.Dropped {
			add(id.String()+" "+s.Title, StepSpecText(&s.StepSpec))
			if s.Status == contract.Proposed {
				add("warning", strings.Join(CheckWarnings(s.Checks), "; "))
			}
		}
	}
	if it.Kind == contract.ItemBlocked && it.Status == contract.ItemOpen {
		ifApproved := "it stays blocked until you edit, start or drop it"
		if len(it.Globs) > 0 {
			ifApproved = "the task's scope is widened, and the step goes back to the agent"
		}
		add("if you approve", ifApproved)
		add("if you reject", "it goes back to the agent, with your reason")
	}
	add("stepseal would run", CodeSpans(it.Checks))
	for _, f := range it.Files {
		add("file", f.Path.String())
	}
	for _, test := range it.Tests {
		add("test", test.String())
	}
	if it.Evidence != 0 {
		add("output", "`stepseal evidence "+it.Evidence.String()+"`")
	}
	if it.Command != "" {
		add("the agent may run, once", CodeSpan(it.Command))
	}
	add("the agent may also change", CodeSpans(it.Globs))
	return Item{Item: it, Task: c.ID, TaskTitle: c.Title, Details: append(details, commandAndLessonDetails(c, &it)...)}
}

// WhySettingsWait explains an item that holds stepseal's own settings as a change out of scope,
// which surprises a user who has just run `stepseal init`. It returns "" for any other item.
func WhySettingsWait(it *contract.Item) string {
	const settingsFile = ".stepseal/config.toml"
	isSettings := func(file contract.FileVersion) bool { return file.Path == settingsFile }
	if it.Kind != contract.ItemOutOfScope || !slices.ContainsFunc(it.Files, isSettings) {
		return ""
	}
	return settingsFile + " can name commands to run and lift guards, and would be committed with the step; " +
		"approve it if the change is yours, as after `stepseal init`"
}
