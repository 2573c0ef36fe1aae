package plugin

import (
	"net/http"
	"strconv"
	"time"

	"github.com/stepseal/stepseal/handoff/lazy"
	"github.com/stepseal/stepseal/session/harness"
)

// MaxBackoff is longer than any wait that OpenCode chooses by itself between retries.
const MaxBackoff = 45 * time.Second

var (
	// limitPattern is matched against a provider's error, never against what an agent says.
	// It is needed because not every transport reports an HTTP status.
	limitPattern = lazy.Regexp(
		`(?i)^429\b|usage.?limit|usage exceeded|insufficient_quota|quota exceeded|exceeded your current quota`)
	// tryAgainPattern matches pi's message about when a ChatGPT plan resets.
	tryAgainPattern = lazy.Regexp(`Try again in ~(\d{1,6}) min`)
)

// limitFromRetry returns a limit if the harness waits so long to retry that the
// provider must have asked for the wait. It returns nil for an ordinary back-off.
func (p payload) limitFromRetry(now time.Time) *harness.Limit {
	if next := time.UnixMilli(p.Next); next.Sub(now) > MaxBackoff {
		return &harness.Limit{Reset: next}
	}
	return nil
}

// limitFromFailure returns the usage limit that made a turn fail, or nil for any other failure.
func (p payload) limitFromFailure(now time.Time) *harness.Limit {
	if p.Status != http.StatusTooManyRequests && !limitPattern().MatchString(p.Text) && !harness.IsOutOfCredit(p.Status, p.Text) {
		return nil
	}
	if seconds, err := strconv.ParseUint(p.RetryAfter, 10, 32); err == nil {
		return &harness.Limit{Reset: now.Add(time.Duration(seconds) * time.Second)}
	}
	if match := tryAgainPattern().FindStringSubmatch(p.Text); match != nil {
		minutes, _ := strconv.Atoi(match[1]) // The pattern matched only digits.
		return &harness.Limit{Reset: now.Add(time.Duration(minutes) * time.Minute)}
	}
	reset, _ := http.ParseTime(p.RetryAfter) // A zero time means unknown.
	return &harness.Limit{Reset: reset}
}
