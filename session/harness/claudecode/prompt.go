package claudecode

import (
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness/hooks"
	"github.com/stepseal/stepseal/session/harness/internal/entry"
)

const summaryOpening = "This session is being continued from a previous conversation"

// speakingCommands are the built-in commands whose argument is something that the user says about the work.
var speakingCommands = []string{"/plan", "/goal", "/loop", "/compact"}

// readPrompt reads a message in the user's role that holds no tool's result.
func (r *reader) readPrompt(row *row) {
	whole := row.Message.Content.text()
	if row.IsSummary || (strings.HasPrefix(whole, summaryOpening) && !row.isHuman()) {
		r.emit(row, "", record.Entry{Kind: record.Summary, Text: summaryText(whole)})
		return
	}
	text := typedText(row.Message.Content)
	if text != "" && (!row.IsMeta || row.isAutomatic()) {
		r.beginTurnWith(text)
	}
	if !row.IsMeta && (text != "" || strings.HasPrefix(whole, "<command-name>") || strings.HasPrefix(whole, "<bash-input>")) {
		if from, isRewind := r.Branches.beginTurn(row); isRewind {
			r.rewoundRanges = append(r.rewoundRanges, [2]int64{from, row.offset})
			r.Calls = slices.DeleteFunc(r.Calls, func(c *call) bool { return c.Offset >= from })
		}
	}
	if row.Plan != "" || (strings.HasPrefix(text, planPromptOpening) && !row.isHuman() && !row.IsMeta) {
		r.addPlanPrompt(row, text)
		return
	}
	r.addPrompt(row, row.authorship, text)
}

func (r *reader) addPrompt(row *row, author authorship, text string) {
	switch {
	case text == "":
	case author.isAutomatic(), !author.isHuman() && slices.Contains(r.Scheduled, entry.Key(text)):
		r.emit(row, "", record.Entry{Kind: record.Injected, Text: text})
	case !author.IsMeta && author.SourceCall == "":
		r.emit(row, "", record.Entry{Kind: record.Prompt, Text: text})
	}
}

// typedText returns what the user typed in a message, if they sent it.
func typedText(message content) string {
	var texts []string
	for _, b := range message {
		if b.Type != "text" {
			continue
		}
		text, isCommand := slashCommand(b.Text)
		if !isCommand {
			text = hooks.TypedText(b.Text)
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// slashCommand turns the record of a slash command back into what was typed. It returns
// no text for a command that only operates Claude Code, whose record has the name first.
func slashCommand(text string) (typed string, isCommand bool) {
	text = strings.TrimSpace(text)
	isBuiltIn := strings.HasPrefix(text, "<command-name>")
	if !isBuiltIn && !strings.HasPrefix(text, "<command-message>") {
		return "", false
	}
	name := element(text, "command-name")
	argument := hooks.TypedText(element(text, "command-args"))
	if isBuiltIn && (!slices.Contains(speakingCommands, name) || argument == "clear" || argument == "open" || argument == "") {
		return "", true
	}
	return strings.TrimSpace(name + " " + argument), true
}

// element returns the text between a tag and its last closing tag.
func element(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	return rest[:max(0, strings.LastIndex(rest, "</"+tag+">"))]
}

// summaryText removes what Claude Code says around a summary, and the model's notes before it.
func summaryText(text string) string {
	if _, summary, ok := strings.Cut(text, "\nSummary:\n"); ok {
		text = summary
	} else if strings.HasPrefix(text, summaryOpening) {
		_, text, _ = strings.Cut(text, "\n")
	}
	return cutAtAny(text,
		"\nIf you need specific details from before compaction",
		"\nPlease continue the conversation from where we left",
		"\nContinue the conversation from where it left off")
}

// cutAtAny returns the text before the first of some phrases.
func cutAtAny(text string, phrases ...string) string {
	for _, phrase := range phrases {
		text, _, _ = strings.Cut(text, phrase)
	}
	return strings.TrimSpace(text)
}
