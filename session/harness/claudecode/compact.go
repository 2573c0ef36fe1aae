package claudecode

import (
	"cmp"
	"fmt"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness"
)

// Claude Code compacts by itself at a percentage of its window, after it has reserved some
// tokens for the answer. It uses the model's window, or windowVariable if that is smaller.
const (
	percentVariable = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
	windowVariable  = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"

	reservedTokens = 20_000
	minWindow      = 100_000
	maxWindow      = 10_000_000
)

// userSetsCompaction reports whether the user has configured when Claude Code compacts.
func userSetsCompaction(environ []string, userSettings settingsLayers) bool {
	for _, name := range []string{percentVariable, windowVariable} {
		if env.Get(environ, name) != "" || userSettings.hasKey(name) {
			return true
		}
	}
	return userSettings.hasKey("autoCompactWindow")
}

// compactionEnv returns the variables that make Claude Code compact at a threshold. No variable
// takes a number of tokens, so it picks a window in which the percentage equals that number.
func compactionEnv(at harness.Threshold) []string {
	var environ []string
	percent := at.Percent
	if at.Tokens > 0 {
		window := min(at.Tokens, maxWindow)*100/cmp.Or(percent, 100) + reservedTokens
		if window < minWindow {
			window = minWindow
			percent = max(1, at.Tokens*100/(minWindow-reservedTokens))
		}
		environ = append(environ, fmt.Sprintf("%s=%d", windowVariable, min(window, maxWindow)))
	}
	if percent > 0 {
		environ = append(environ, fmt.Sprintf("%s=%d", percentVariable, percent))
	}
	return environ
}
