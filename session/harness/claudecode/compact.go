package claudecode

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stepseal/stepseal/handoff/env"
	"github.com/stepseal/stepseal/session/harness"
)

// Claude Code compacts by itself at a percentage of a window, less a reserve
// for its answer. The window is the model's, or this one if it is smaller.
const (
	percentVariable = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
	windowVariable  = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"

	reserve   = 20_000
	minWindow = 100_000
	maxWindow = 10_000_000
)

// setsCompaction reports whether the user has said when it is to compact.
func setsCompaction(environ []string, theirs layers) bool {
	return theirs.mention("autoCompactWindow") || slices.ContainsFunc([]string{percentVariable, windowVariable}, func(name string) bool {
		return env.Get(environ, name) != "" || theirs.mention(name)
	})
}

// compactionEnv turns a number of tokens into the window that it is the percentage of.
func compactionEnv(at harness.Threshold) []string {
	var env []string
	percent := at.Percent
	if at.Tokens > 0 {
		window := min(at.Tokens, maxWindow)*100/cmp.Or(percent, 100) + reserve
		if window < minWindow {
			window = minWindow
			percent = max(1, at.Tokens*100/(minWindow-reserve))
		}
		env = append(env, fmt.Sprintf("%s=%d", windowVariable, min(window, maxWindow)))
	}
	if percent > 0 {
		env = append(env, fmt.Sprintf("%s=%d", percentVariable, percent))
	}
	return env
}
