package gemini

import (
	"slices"
	"strings"
)

// attachmentHeader separates a prompt from the content of the files that it names with "@".
const attachmentHeader = "\n--- Content from referenced files ---"

// ownPrefixes begin the messages that Gemini CLI writes in the user's role.
var ownPrefixes = []string{
	"[System: You ", "System: Potential loop detected", "System: Please continue.",
	"<session_context>", "This is the Gemini CLI. We are setting up the context", "<state_snapshot>",
	"User has manually exited Plan Mode.", userCommandPrefix,
}

// typedText returns the part of a prompt that the user typed, or "" if Gemini CLI wrote the prompt.
func typedText(prompt string) string {
	prompt, _, _ = strings.Cut(prompt, attachmentHeader)
	// A headless run puts the context from SessionStart before the prompt.
	for strings.HasPrefix(prompt, "<hook_context>") {
		_, prompt, _ = strings.Cut(prompt, "</hook_context>")
	}
	prompt = strings.TrimSpace(prompt)
	if slices.ContainsFunc(ownPrefixes, func(prefix string) bool { return strings.HasPrefix(prompt, prefix) }) {
		return ""
	}
	if hint := steeringHint(prompt); hint != "" {
		return hint
	}
	return prompt
}

// steeringHint returns the words that the user typed during a turn, if text is the wrapper that carries them.
func steeringHint(text string) string {
	rest, found := strings.CutPrefix(text, "User steering update:\n<user_input>\n")
	if !found {
		return ""
	}
	hint, _, _ := strings.Cut(rest, "\n</user_input>")
	return hint
}

// isEditorContext reports whether text describes the files that are open in the user's editor.
func isEditorContext(text string) bool {
	return strings.HasPrefix(text, "Here is the user's editor context") ||
		strings.HasPrefix(text, "Here is a summary of changes in the user's editor context")
}
