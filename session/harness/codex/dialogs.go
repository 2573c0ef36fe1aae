package codex

import (
	"cmp"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// These describe a refused call, with the names that Codex gives its tools in hooks.
const (
	shellName = "Bash"
	patchName = "apply_patch"
)

// refusedCall describes a call if its output says that the user refused it. What they type
// next is an ordinary prompt. Codex reports a command that was interrupted in the same
// words as one that was refused with Esc, so those count only if it had to ask.
func refusedCall(request *payload, in arguments, output string) (about string, isRefused bool) {
	// Only Codex's own words count, and not what a command printed.
	notice, printed, _ := strings.Cut(output, "\nOutput:\n")
	if strings.HasPrefix(notice, "Script failed") && strings.HasPrefix(printed, "Script error:") {
		notice = printed
	}
	hadToAsk := in.Patch != "" || strings.Contains(request.Arguments+request.Input, "require_escalated")
	isRefused = strings.Contains(notice, "rejected by user") || (hadToAsk && strings.Contains(notice, "aborted by user"))
	if !isRefused || strings.HasPrefix(notice, "{") {
		return "", false
	}
	if in.Patch != "" {
		return entry.Tool(patchName, strings.Join(hooks.PatchedFiles(in.Patch), ", ")), true
	}
	shellCommand := cmp.Or(string(in.Command), strings.Join(commandsInScript(request.Input), "; "))
	return entry.Tool(shellName, shellCommand), shellCommand != ""
}

func (r *reader) addAnswers(row *row, questions []entry.Question, output string) {
	var result struct {
		Answers map[string]struct {
			Choices []string `json:"answers"`
		} `json:"answers"`
	}
	jsonl.Unmarshal([]byte(output), &result)
	for _, q := range questions {
		choices := result.Answers[q.ID].Choices
		for i, choice := range choices {
			choices[i] = strings.TrimPrefix(choice, "user_note: ")
		}
		if text := q.Answer(choices...); text != "" {
			r.emit(row, row.Payload.CallID, record.Entry{Kind: record.Answer, About: q.Text, Text: text})
		}
	}
}

// addAnswersInPrompt reads the answers to questions that did not stop the agent's turn.
func (r *reader) addAnswersInPrompt(row *row, prompt string) {
	before, list, _ := strings.Cut(prompt, "<"+hooks.AnswersTag+">")
	if strings.HasPrefix(strings.TrimSpace(before), "<") { // Another of Codex's messages quotes the tag.
		return
	}
	list, _, _ = strings.Cut(list, "</"+hooks.AnswersTag+">")
	var answers []struct {
		Question string `json:"question"`
		Answer   string `json:"answer"`
	}
	jsonl.Unmarshal([]byte(list), &answers)
	for _, a := range answers {
		if a.Answer != "" {
			r.emit(row, "", record.Entry{Kind: record.Answer, About: a.Question, Text: a.Answer})
		}
	}
}
