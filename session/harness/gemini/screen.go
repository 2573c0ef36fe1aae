package gemini

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepseal/stepseal/session/harness"
)

// placeholder fills an empty prompt. Shell mode and Vim's modes have others.
const placeholder = "  Type your message or @path/to/file"

var (
	// composer is the first row of the prompt: its mode's glyph, and then the text.
	composer    = regexp.MustCompile(`^ [>*!](?: (.*))?$`)
	compressing = regexp.MustCompile(`^[⠀-⣿] Compressing chat history`)
	choice      = regexp.MustCompile(`^● +\d+\. `)
	resetTime   = regexp.MustCompile(`^Access resets at (\d+:\d\d)\PL([AP]M) (UTC|GMT)?(?:([+-]\d+)(?::(\d\d))?)?`)
)

// Watch reads the glyph that begins the title. Only a request for permission
// shows there, so other dialogs are looked for on the screen.
func (adapter) Watch(title string, screen []harness.Line) (harness.State, *harness.Limit) {
	glyph, _, _ := strings.Cut(title, " ")
	state := map[string]harness.State{"◇": harness.Idle, "✦": harness.Working, "⏲": harness.Working, "✋": harness.Blocked}[glyph]
	rows := dialog(screen)
	if state == "" || !slices.ContainsFunc(rows, choice.MatchString) {
		return state, nil
	}
	if state == harness.Working && strings.HasPrefix(rows[0], "Usage limit reached") {
		return harness.Blocked, &harness.Limit{Reset: reset(rows, time.Now())}
	}
	return harness.Blocked, nil
}

// dialog returns the rows with text of the box that has taken the prompt's
// place. Whatever an agent prints has the prompt below it.
func dialog(screen []harness.Line) (rows []string) {
	for _, line := range slices.Backward(screen) {
		text := strings.TrimSpace(line.Text)
		if composer.MatchString(line.Text) {
			return nil
		}
		if strings.HasPrefix(text, "╭") {
			break
		}
		if inside := strings.Trim(text, "│ "); inside != "" && strings.HasPrefix(text, "│") {
			rows = append(rows, inside)
		}
	}
	slices.Reverse(rows)
	return rows
}

// reset is the next time that the clock shows what a limit's dialog says. A
// zone that has a name, and not an offset, is the machine's own.
func reset(rows []string, now time.Time) time.Time {
	for _, row := range rows {
		m := resetTime.FindStringSubmatch(row)
		if m == nil {
			continue
		}
		clock, err := time.Parse("3:04PM", m[1]+m[2])
		if err != nil {
			break
		}
		if m[3] != "" {
			hours, _ := strconv.Atoi(m[4]) // What is left out is zero.
			minutes, _ := strconv.Atoi(m[5])
			if hours < 0 {
				minutes = -minutes
			}
			now = now.In(time.FixedZone("", (hours*60+minutes)*60))
		}
		at := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), 0, 0, now.Location())
		if at.Before(now.Truncate(time.Minute)) {
			at = at.AddDate(0, 0, 1)
		}
		return at
	}
	return time.Time{}
}

// Ready looks for the placeholder in the lowest prompt. It is there during a
// compaction too, and so is the idle title.
func (adapter) Ready(screen []harness.Line) bool {
	if slices.ContainsFunc(screen, func(line harness.Line) bool { return compressing.MatchString(line.Text) }) {
		return false
	}
	for _, line := range slices.Backward(screen) {
		if m := composer.FindStringSubmatch(line.Text); m != nil {
			return strings.TrimRight(m[1], " ") == placeholder
		}
		if strings.HasPrefix(strings.TrimSpace(line.Text), "╰") {
			break
		}
	}
	return false
}
