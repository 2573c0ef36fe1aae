package claudecode

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

// These are Claude Code's own words in the result of a call that was refused.
const (
	refusalOpening = "The user doesn't want to proceed with this tool use. The tool use was rejected"
	denialOpening  = "Permission for this tool use was denied. The tool use was rejected"
	wordsOpening   = "he user said:"
	refusalClosing = "\n\nNote: The user's next message may contain a correction"
)

// marksRefusalsSince is the earliest release of 2.1 that was seen to mark a refusal in fields of the row.
const marksRefusalsSince = 328

// refusalWords reports whether the user refused a call, and returns what they typed.
// A tool can print a refusal's words, so the words are trusted only if there are no such fields yet.
func refusalWords(row *row, c *call, output string) (words string, isRefusal bool) {
	if row.Feedback != "" {
		return hooks.TypedText(row.Feedback), true
	}
	isDialog := c.tool == planTool || c.tool == questionTool
	isUnmarked := row.DenialKind == "" && (isDialog || !row.isSince(marksRefusalsSince))
	if row.DenialKind != "user-rejected" && !isUnmarked {
		return "", false
	}
	firstLine, rest, _ := strings.Cut(output, "\n")
	switch {
	case !strings.HasPrefix(firstLine, refusalOpening) && !strings.HasPrefix(firstLine, denialOpening):
		return "", false
	case strings.HasSuffix(strings.TrimSpace(firstLine), wordsOpening):
		return hooks.TypedText(cutAtAny(rest, refusalClosing)), true
	}
	return "", strings.HasPrefix(firstLine, refusalOpening)
}

func (r *reader) addRefusal(row *row, c *call, words string) {
	about := c.describe(row.Dir)
	switch {
	case c.tool == planTool:
		plan := r.planText(c, "")
		r.addPlan(row, plan, false)
		about = entry.Tool("the plan", entry.PlanTitle(plan))
	case strings.HasPrefix(words, "The user ") && strings.Contains(words, "Questions asked"):
		r.addPartialAnswers(row, c, words)
		return
	case c.tool == questionTool && len(c.input.Questions) > 0:
		about = entry.Tool("the question", c.input.Questions[0].Text)
	}
	if words != "" || (c.tool != planTool && c.tool != questionTool) {
		r.emit(row, c.ID, record.Entry{Kind: record.Refusal, About: about, Text: words})
	}
}

// addComment adds what the user typed when they approved a call. It follows the result in the same message.
func (r *reader) addComment(row *row, c *call) {
	text := typedText(row.Message.Content)
	if text == "" || row.IsMeta || c.tool == "ToolSearch" { // Claude Code writes "Tool loaded." there.
		return
	}
	about := "Allow " + c.describe(row.Dir) + "?"
	if c.tool == planTool {
		about = "Approve the plan?"
	}
	r.emit(row, c.ID, record.Entry{Kind: record.Answer, About: about, Text: text})
}

func (r *reader) addAnswers(row *row, c *call) {
	var result struct {
		Questions   []entry.Question           `json:"questions"`
		Answers     map[string]json.RawMessage `json:"answers"` // each is a string or a list of them
		Annotations map[string]struct {
			Notes string `json:"notes"`
		} `json:"annotations"`
	}
	jsonl.Unmarshal(row.Result, &result)
	questions := result.Questions
	if len(questions) == 0 {
		questions = c.input.Questions
	}
	for _, q := range questions {
		choices, _ := jsonl.DecodeContent(result.Answers[q.Text], func(text string) string { return text })
		if len(choices) == 1 && choices[0] == "(notes only)" {
			choices = nil
		}
		r.addAnswer(row, c, q, append(choices, result.Annotations[q.Text].Notes)...)
	}
}

// addPartialAnswers reads the list that Claude Code writes, in the user's name, when they
// leave the questions to talk about them. Only the answers and notes in it are the user's.
func (r *reader) addPartialAnswers(row *row, c *call, list string) {
	for _, q := range c.input.Questions {
		_, item, _ := strings.Cut(list, "\n- \""+q.Text+"\"")
		item, _, _ = strings.Cut(item, "\n- \"")
		item, notes, _ := strings.Cut(item, "\n  User notes: ")
		_, answer, _ := strings.Cut(item, "\n  Answer: ")
		r.addAnswer(row, c, q, answer, notes)
	}
}

func (r *reader) addAnswer(row *row, c *call, q entry.Question, choices ...string) {
	if text := hooks.TypedText(q.Answer(choices...)); text != "" {
		r.emit(row, c.ID, record.Entry{Kind: record.Answer, About: cmp.Or(q.Text, "a question"), Text: text})
	}
}
