package opencode

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
	"github.com/stepseal/stepseal/session/harness/internal/home"
)

// These are OpenCode's own words.
const (
	refusalError   = "The user rejected permission to use this specific tool call"
	feedbackPrefix = " with the following feedback: "
	dismissalError = "The user dismissed this question"
)

// translate returns the entries of part i of a message. A prompt's parts count as one, the first.
func (r *reader) translate(m message, parts []part, i int, isSettled bool) []record.Entry {
	p := parts[i]
	isLastWord := !slices.ContainsFunc(parts[i+1:], func(next part) bool { return next.Type == "text" || next.Type == "tool" })
	switch {
	case m.Role == "user" && i == 0:
		return []record.Entry{{Kind: record.Prompt, Text: typedText(parts)}}
	case m.Role != "assistant":
		return nil
	case p.Type == "tool":
		return r.toolEntries(p)
	case p.Type != "text" || p.Synthetic || p.Ignored || (isLastWord && !isSettled):
		return nil
	case m.Summary == true || m.Agent == "compaction":
		if m.Error.Name != "" {
			return nil
		}
		return []record.Entry{{Kind: record.Summary, Text: strings.TrimSpace(p.Text)}}
	}
	return []record.Entry{{Kind: record.Reply, Text: strings.TrimSpace(p.Text), Final: isLastWord && m.Finish == "stop"}}
}

// skillPattern matches the end of the text that replaces "/SKILL" in a prompt. The user's own words follow it.
var skillPattern = lazy.Regexp(`\n\nBase directory for this skill: (.+)\nRelative paths in this skill .*`)

// typedText returns what the user typed for a prompt.
func typedText(parts []part) string {
	var texts []string
	for _, p := range parts {
		switch {
		case p.Type == "subtask" && p.Command != "":
			texts = append(texts, "/"+p.Command)
		case p.Type != "text" || p.Synthetic || p.Ignored:
		case p.Metadata.Typed != "":
			texts = append(texts, p.Metadata.Typed)
		default:
			texts = append(texts, withoutSkill(p.Text))
		}
	}
	return hooks.TypedText(strings.Join(texts, "\n"))
}

// withoutSkill turns the text of a skill back into its name.
func withoutSkill(prompt string) string {
	match := skillPattern().FindStringSubmatchIndex(prompt)
	if match == nil {
		return prompt
	}
	return "/" + filepath.Base(prompt[match[2]:match[3]]) + " " + strings.TrimSpace(prompt[match[1]:])
}

// toolEntries returns the entries of a tool call, once it has ended.
func (r *reader) toolEntries(p part) []record.Entry {
	state := p.State
	switch {
	case p.Tool == "task":
		return r.subagentDecisions(state.Metadata.Session)
	case p.Tool == "plan_exit" && (state.Status == "completed" || strings.Contains(state.Error, dismissalError)):
		return r.planEntries(state.Status == "completed")
	case state.Status != "completed" || p.Tool == "question":
		return decisionEntries(p)
	case p.Tool == "bash":
		return []record.Entry{{Kind: record.Command, About: state.Input.Command, Text: strings.TrimSpace(state.Output), Exit: state.Metadata.Exit}}
	case p.Tool == "todowrite":
		return []record.Entry{entry.Todos(state.Input.Todos)}
	}
	paths := hooks.AbsolutePaths(r.session.Dir, p.writtenFiles()...)
	for _, path := range paths {
		if filepath.Base(filepath.Dir(path)) == "plans" && filepath.Ext(path) == ".md" {
			r.Draft = draft{Path: path, text: state.Input.Content}
		}
	}
	return []record.Entry{{Kind: record.Edit, Paths: paths}}
}

// writtenFiles returns the files that a tool writes. They may be relative.
func (p part) writtenFiles() []string {
	switch p.Tool {
	case "write", "edit", "multiedit":
		return []string{p.State.Input.File}
	case "apply_patch", "patch":
		return hooks.PatchedFiles(p.State.Input.Patch)
	}
	return nil
}

// decisionEntries returns what the user said in a tool's dialog: a refusal, or answers.
func decisionEntries(p part) (list []record.Entry) {
	state := p.State
	if rest, isRefused := strings.CutPrefix(strings.TrimPrefix(state.Error, "Error: "), refusalError); isRefused {
		words, hasWords := strings.CutPrefix(rest, feedbackPrefix)
		if !hasWords {
			words = ""
		}
		return []record.Entry{entry.Refusal(p.Tool, cmp.Or(state.Input.Command, state.Input.File), words)}
	}
	for i, choices := range state.Metadata.Answers {
		if p.Tool == "question" && i < len(state.Input.Questions) {
			list = append(list, state.Input.Questions[i].Answered(choices...))
		}
	}
	return list
}

// subagentDecisions returns what the user said in a sub-agent's dialogs. The rest of its session is
// not the user's. OpenCode's terminal asks for words with a refusal only in these dialogs.
func (r *reader) subagentDecisions(sessionID string) (list []record.Entry) {
	if sessionID == "" {
		return nil
	}
	messages, err := r.store.messages(sessionID, position{}, math.MaxInt32)
	r.note(err)
	for _, m := range messages {
		parts, err := r.store.parts(m.position.ID)
		r.note(err)
		for _, p := range parts {
			list = append(list, decisionEntries(p)...)
		}
	}
	return list
}

// draft is the plan that the agent wrote last. The call that asks for approval does not hold the plan.
type draft struct {
	Path string `json:"path"`
	// text is empty if the agent has since changed a part of the file, or wrote it before this read.
	text string
}

// planEntries returns the plan with the user's verdict. The dialog takes no words.
func (r *reader) planEntries(isApproved bool) []record.Entry {
	if r.Draft.Path == "" {
		return nil
	}
	text := cmp.Or(r.Draft.text, string(home.Read(r.Draft.Path)), "The plan in "+r.Draft.Path)
	return []record.Entry{entry.Plan(text, isApproved)}
}
