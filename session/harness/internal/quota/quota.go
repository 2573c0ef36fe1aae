// Package quota picks the most restrictive of a subscription's allowances.
// A subscription has one allowance for each of several periods.
package quota

import (
	"time"

	"github.com/stepseal/stepseal/session/harness"
)

// Tighter compares current, which may be nil, with an allowance that is percent used and
// resets at resetUnix. It returns the one that is more used or, in a tie, that resets later.
func Tighter(current *harness.Quota, percent float64, resetUnix int64) *harness.Quota {
	other := &harness.Quota{Percent: min(percent, 100)}
	if resetUnix > 0 {
		other.Reset = time.Unix(resetUnix, 0)
	}
	if current == nil || other.Percent > current.Percent {
		return other
	}
	if other.Percent == current.Percent && other.Reset.After(current.Reset) {
		return other
	}
	return current
}
