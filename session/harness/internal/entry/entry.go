// Package entry words the record's entries in the same way for every harness.
package entry

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/record"
	"github.com/stepseal/stepseal/session/harness"
)

const (
	keyBytes      = 12
	maxAboutRunes = 200
)

// Key makes an entry's key from whatever identifies it. The key reveals none of the parts.
func Key(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return base64.RawURLEncoding.EncodeToString(sum[:keyBytes])
}

// Time reads a row's timestamp. It returns the zero time if there is none.
func Time(timestamp string) time.Time {
	at, _ := time.Parse(time.RFC3339Nano, timestamp)
	return at
}

// Tool describes a call of a tool on one short line, such as "Bash: go test".
func Tool(name, subject string) string {
	subject = shortLine(subject)
	if subject == "" {
		return name
	}
	return name + ": " + subject
}

// PlanTitle returns a plan's first line, without its Markdown and without the word "Plan".
func PlanTitle(plan string) string {
	for line := range strings.Lines(plan) {
		title := strings.Trim(line, "#*-= \t\r\n")
		title = strings.TrimPrefix(title, "Implementation Plan:")
		title = strings.TrimPrefix(title, "Plan:")
		if title != "" && title != "Plan" {
			return shortLine(title)
		}
	}
	return ""
}

// shortLine cuts text only between words, so that a secret stays whole and can be redacted.
func shortLine(text string) string {
	var words []string
	length := 0
	for word := range strings.FieldsSeq(text) {
		if length > maxAboutRunes {
			words = append(words, "…")
			break
		}
		words = append(words, word)
		length += len([]rune(word)) + 1
	}
	return strings.Join(words, " ")
}

// Question is what an agent asks in a dialog.
type Question struct {
	ID      string `json:"id"`
	Text    string `json:"question"`
	Options []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
}

// Answer words the options that the user chose or the text that they typed, one to a line.
// An option is followed by its description, because a label such as "B" means nothing alone.
func (q Question) Answer(choices ...string) string {
	var lines []string
	for _, choice := range choices {
		for _, option := range q.Options {
			if option.Label == choice && option.Description != "" {
				choice += ": " + option.Description
				break
			}
		}
		choice = strings.TrimSpace(choice)
		if choice != "" {
			lines = append(lines, choice)
		}
	}
	return strings.Join(lines, "\n")
}

// Opening returns the first thing that the user said in a conversation, or the title of the
// plan that it began with. It reads no further, and returns "" if there is nothing.
func Opening(reader harness.TranscriptReader, native harness.NativeSession) (text string) {
	found := errors.New("found")
	_, _ = reader.ReadTranscript(native, "", func(e record.Entry) error {
		switch e.Kind {
		case record.Prompt:
			text = e.Text
		case record.Plan:
			text = e.About
		default:
			return nil
		}
		return found
	})
	return text
}

// AppendBounded appends to a list in a reader's cursor, and drops its oldest items to keep it within a limit.
func AppendBounded[T any](list []T, item T, limit int) []T {
	list = append(list, item)
	return list[max(0, len(list)-limit):]
}
