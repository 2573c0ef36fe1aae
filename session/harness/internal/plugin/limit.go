package plugin

import (
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/stepseal/stepseal/session/harness"
)

// LongestBackoff is above any wait that OpenCode chooses by itself.
const LongestBackoff = 45 * time.Second

var (
	// spent matches a provider's error, never what an agent says. Not every
	// transport has a status to go by.
	spent = regexp.MustCompile(`(?i)^429\b|usage.?limit|usage exceeded|insufficient_quota|quota exceeded|exceeded your current quota`)
	// tryAgain is how pi words the reset of a ChatGPT plan.
	tryAgain = regexp.MustCompile(`Try again in ~(\d{1,6}) min`)
)

// awaitedLimit tells a usage limit from a hiccup, while the harness waits to retry.
func (p payload) awaitedLimit(now time.Time) *harness.Limit {
	if next := time.UnixMilli(p.Next); next.Sub(now) > LongestBackoff {
		return &harness.Limit{Reset: next}
	}
	return nil
}

// finalLimit is the usage limit that a turn has failed on, if it has.
func (p payload) finalLimit(now time.Time) *harness.Limit {
	if p.Status != http.StatusTooManyRequests && !spent.MatchString(p.Text) {
		return nil
	}
	if seconds, err := strconv.ParseUint(p.RetryAfter, 10, 32); err == nil {
		return &harness.Limit{Reset: now.Add(time.Duration(seconds) * time.Second)}
	}
	if match := tryAgain.FindStringSubmatch(p.Text); match != nil {
		minutes, _ := strconv.Atoi(match[1]) // It is a few digits.
		return &harness.Limit{Reset: now.Add(time.Duration(minutes) * time.Minute)}
	}
	reset, _ := http.ParseTime(p.RetryAfter) // Zero is unknown.
	return &harness.Limit{Reset: reset}
}
