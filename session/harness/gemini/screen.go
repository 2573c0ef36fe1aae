package gemini

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/session/harness"
)

// placeholder is shown in an empty prompt. Shell mode and the Vim modes show other text.
const placeholder = "  Type your message or @path/to/file"

var (
	// promptPattern matches the first row of the prompt: the mode's glyph, and then the text.
	promptPattern         = lazy.Regexp(`^ [>*!](?: (.*))?$`)
	compressingPattern    = lazy.Regexp(`^[⠀-⣿] Compressing chat history`)
	selectedChoicePattern = lazy.Regexp(`^● +\d+\. `)
	resetPattern          = lazy.Regexp(`^Access resets at (\d+:\d\d)\PL([AP]M) (UTC|GMT)?(?:([+-]\d+)(?::(\d\d))?)?`)
)

var stateByGlyph = map[string]harness.State{"◇": harness.Idle, "✦": harness.Working, "⏲": harness.Working, "✋": harness.Blocked}

// Watch reads the glyph at the start of the title. The only dialog that the title
// shows is a request for permission, so Watch looks for the others on the screen.
func (adapter) Watch(title string, screen []harness.Line) (harness.State, *harness.Limit) {
	glyph, _, _ := strings.Cut(title, " ")
	state := stateByGlyph[glyph]
	rows := dialogRows(screen)
	if state == "" || !slices.ContainsFunc(rows, selectedChoicePattern().MatchString) {
		return state, nil
	}
	if state == harness.Working && strings.HasPrefix(rows[0], "Usage limit reached") {
		return harness.Blocked, &harness.Limit{Reset: parseResetTime(rows, time.Now())}
	}
	return harness.Blocked, nil
}

// dialogRows returns the non-empty rows of the dialog box that has replaced the prompt.
// A box that an agent printed is not returned, because the prompt is still below it.
func dialogRows(screen []harness.Line) (rows []string) {
	for _, line := range slices.Backward(screen) {
		text := strings.TrimSpace(line.Text)
		if promptPattern().MatchString(line.Text) {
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

// parseResetTime returns the next occurrence of the time of day that a limit's dialog shows,
// or zero if it shows none. Any zone other than UTC or GMT is taken to be the local one.
func parseResetTime(rows []string, now time.Time) time.Time {
	for _, row := range rows {
		m := resetPattern().FindStringSubmatch(row)
		if m == nil {
			continue
		}
		clockText := m[1] + m[2]
		zoneName := m[3]
		offsetHours, offsetMinutes := m[4], m[5]
		clock, err := time.Parse("3:04PM", clockText)
		if err != nil {
			break
		}
		if zoneName != "" {
			hours, _ := strconv.Atoi(offsetHours) // A missing part is zero.
			minutes, _ := strconv.Atoi(offsetMinutes)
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

// Ready looks for the placeholder in the lowest prompt. It rules out a compaction
// separately, because the placeholder and the idle title are both shown during one.
func (adapter) Ready(screen []harness.Line) bool {
	if slices.ContainsFunc(screen, func(line harness.Line) bool { return compressingPattern().MatchString(line.Text) }) {
		return false
	}
	for _, line := range slices.Backward(screen) {
		if m := promptPattern().FindStringSubmatch(line.Text); m != nil {
			return strings.TrimRight(m[1], " ") == placeholder
		}
		if strings.HasPrefix(strings.TrimSpace(line.Text), "╰") {
			break
		}
	}
	return false
}
