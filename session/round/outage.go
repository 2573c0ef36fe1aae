package round

import (
	"context"
	"fmt"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/fault"
	"github.com/stepseal/stepseal/session/config"
)

// An outage is an overload, a server error or a network error. The waits between tries double
// from firstOutageWait to longestOutageWait, until they and the failed tries add up to a whole night.
const (
	firstOutageWait   = 2 * time.Second
	longestOutageWait = 5 * time.Minute
	longestOutage     = 8 * time.Hour
	// triesBeforeSwitch is how often a route is tried before --on-limit switch gives its work to another.
	triesBeforeSwitch = 3
)

// outageWait is how long one request has waited for its route.
type outageWait struct {
	tries int
	total time.Duration
}

// next counts a failed try, and returns how long to wait. It returns false if the outage has lasted too long.
func (o *outageWait) next() (time.Duration, bool) {
	wait := min(backoff(firstOutageWait, o.tries), longestOutageWait)
	o.tries++
	o.total += wait
	return wait, o.total <= longestOutage
}

// getPastOutage waits after a turn that an outage ended. It returns nil once req can be tried again.
func (rs *roundState) getPastOutage(ctx context.Context, req *request, turn turnResult, outage *outageWait) error {
	cause := rs.ShortLine(turn.outage)
	outage.total += time.Duration(turn.Duration) // A harness that retries by itself spends the outage inside its turns.
	wait, mayWait := outage.next()
	if !mayWait || rs.isAttended {
		return fault.New(fault.Failed, "%s could not be reached (%s); no attempt was counted", req.route, cause).
			Try("check your network and the provider's status, and run again")
	}

	rs.metOutage.Store(true)
	req.resumeAfter(turn)
	if next := rs.routeAroundOutage(req, outage); next != "" {
		rs.logf("%s cannot be reached (%s), so %s carries on", req.route, cause, next)
		req.route = next
		req.startAfresh()
	} else {
		rs.showAgentActivity(req.role, req.route, fmt.Sprintf("waiting %s to try again, after an outage: %s", wait, cause))
	}
	return sleep(ctx, wait)
}

// routeAroundOutage returns the route that should take over a request, or "" if it should stay where it is.
func (rs *roundState) routeAroundOutage(req *request, outage *outageWait) contract.Route {
	if rs.router.onLimit != config.SwitchOnLimit || outage.tries%triesBeforeSwitch != 0 {
		return ""
	}
	return rs.router.fallbackRoute(req.query, func(name contract.Route) string {
		switch {
		case name == req.route:
			return "it cannot be reached"
		case req.filter != nil:
			return req.filter(name)
		}
		return ""
	})
}
