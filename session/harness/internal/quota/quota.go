// Package quota chooses among the allowances of a subscription, which has one
// for each of several periods.
package quota

import (
	"time"

	"github.com/stepseal/stepseal/session/harness"
)

// Tighter returns whichever will stop the agent first, or keep it stopped for
// longer: q, which may be nil, or an allowance that resets at a Unix time.
func Tighter(q *harness.Quota, percent float64, reset int64) *harness.Quota {
	other := harness.Quota{Percent: min(percent, 100)}
	if reset > 0 {
		other.Reset = time.Unix(reset, 0)
	}
	if q == nil || other.Percent > q.Percent || other.Percent == q.Percent && other.Reset.After(q.Reset) {
		return &other
	}
	return q
}
