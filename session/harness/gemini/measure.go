package gemini

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/session/harness"
	"github.com/stepseal/stepseal/session/harness/internal/jsonl"
)

const (
	userMarker  = `"type":"user"`
	modelMarker = `"type":"gemini"`
	errorMarker = `"type":"error"`
	// reopenMarker is written when a conversation is resumed or compacted.
	reopenMarker  = `{"$set":{"sessionId"`
	rewriteMarker = `{"$set":{"messages"`
	packetMarker  = "# stepseal packet"
)

// The transcript does not say how large the window is.
const (
	geminiWindow = 1 << 20
	gemmaWindow  = 256_000
)

// limitPattern matches the errors that Gemini CLI records when the user gives up at a usage limit.
var limitPattern = lazy.Regexp(`(?i)quota increase|exhausted your (daily )?quota|RESOURCE_EXHAUSTED`)

// Measure reports the usage of the latest response. If a compaction came after
// that response, the usage is unknown.
func (adapter) Measure(native harness.NativeSession) (reading harness.Reading) {
	isLatestRow := true
	nextRowIsSummary := false
	summaryFollows := false // Newer versions write the summary as rows of its own.
	for r := range jsonl.Latest[row](native.Transcript, userMarker, modelMarker, errorMarker, reopenMarker) {
		if r.Type == "error" && isLatestRow && limitPattern().MatchString(r.Content.text()) {
			reading.Limit = &harness.Limit{}
		}
		if r.isFromModel() && r.Tokens.Input > 0 {
			reading.Usage = &harness.Usage{Used: r.Tokens.Input, Window: windowOf(r.Model)}
			break
		}
		if r.Set.Session != "" && (nextRowIsSummary || summaryFollows) {
			reading.Usage = &harness.Usage{}
			break
		}
		isLatestRow = false
		summaryFollows = summaryFollows || isSummaryReply(r)
		// Both a resume and a compaction rewrite the conversation. Only a resume keeps the model's own rows.
		nextRowIsSummary = len(r.Set.Messages) > 0 && !slices.ContainsFunc(r.Set.Messages, row.isFromModel)
	}
	return reading
}

func windowOf(model string) int {
	if strings.HasPrefix(model, "gemma-4") {
		return gemmaWindow
	}
	return geminiWindow
}

// hasLostPacket reports whether the conversation was last rewritten without a packet, and
// has not received one since. Gemini CLI removes a turn that fails or is cancelled,
// and that also removes a packet that came with the turn's prompt.
func hasLostPacket(transcript string) bool {
	for line := range jsonl.Latest[json.RawMessage](transcript, packetMarker, rewriteMarker) {
		return !bytes.Contains(line, []byte(packetMarker))
	}
	return false
}

// lastMessage returns the model's last message in a turn. It prefers the transcript to
// fallback, the hook's version, which joins all of the turn's messages and puts a space
// between the chunks in which they were streamed.
func lastMessage(transcript, fallback string) string {
	for r := range jsonl.Latest[row](transcript, userMarker, modelMarker) {
		if !r.isFromModel() {
			return "" // The turn was cut short.
		}
		return r.Content.text()
	}
	return strings.TrimSpace(fallback)
}
