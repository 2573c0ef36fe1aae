package harness

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/stepseal/stepseal/handoff/lazy"
)

// This file tells a provider's refusals from an agent's own failures. Its patterns are
// matched against errors, never against what an agent says in a turn that succeeded.

func anyOf(patterns ...string) func() *regexp.Regexp {
	return lazy.Regexp("(?i)" + strings.Join(patterns, "|"))
}

// statusPattern matches an HTTP status where an error quotes one. A bare number could be a line number.
func statusPattern(status string) string {
	return `(^|\b(status|error|http(/[\d.]+)?|code)\W{1,3})` + status + `\b`
}

var limitPattern = anyOf(
	`\b429\b`, `(usage|rate)[ _-]limit`, `hit your (\w+ )?limit`,
	`insufficient_quota`, `quota exceeded`, `exceeded your current quota`, `exhausted your .*(quota|capacity)`,
)

var creditPattern = anyOf(
	statusPattern("402"), `payment required`, `credit balance`, `out of (credits|extra usage)`,
	`credits?[ _](are |is )?(depleted|exhausted)`, `insufficient[ _](balance|credits?|funds)`,
	`(spend|spending|billing)[ _](hard[ _])?(limit|cap)`,
)

var outagePattern = anyOf(
	statusPattern(`5\d\d`), `overloaded`, `high demand`, `at capacity`, `server[ _]error`, `internal error encountered`,
	`bad gateway`, `(service|temporarily|currently) unavailable`, `gateway time-?out`, `error occurred while processing your request`,
	// The rest are about the network.
	`\bE(CONN(REFUSED|RESET|ABORTED)|TIMEDOUT|NOTFOUND|AI_AGAIN|(NET|HOST)UNREACH)\b`, `UND_ERR_`, `^terminated\b`,
	`connection (error|failed|refused|reset|closed|timed out)`, `(unable to|cannot|could not|failed to) (connect|resolve host)`,
	`network (error|is unreachable)`, `failure in name resolution`, `fetch failed`, `error sending request`,
	`socket (hang up|connection was closed)`, `request timed out`, `stream (closed|ended) (before|without)`, `idle timeout`,
)

// Fail records why a job failed, and whether that was a usage limit or an outage.
func (r *Report) Fail(reason string) { r.FailWithStatus(0, reason) }

// FailWithStatus is [Report.Fail] for a harness that gives the HTTP status. Zero means that it gave none.
func (r *Report) FailWithStatus(status int, reason string) {
	r.Failure = reason
	r.NoteError(status, reason)
	if r.Limit == nil && isLimit(status, reason) {
		r.Limit = &Limit{}
	}
}

// NoteError records a failed request that the harness may yet retry. Some harnesses retry
// for ever, and a turn that runs out of time in that way is not the agent's failure.
func (r *Report) NoteError(status int, reason string) {
	r.Outage = ""
	if isOutage(status, reason) {
		r.Outage = reason
	}
}

// NoteResponse records that the model has answered a request.
func (r *Report) NoteResponse() {
	r.Responded = true
	r.Outage = ""
}

func isLimit(status int, reason string) bool {
	return status == http.StatusTooManyRequests || limitPattern().MatchString(reason) || IsOutOfCredit(status, reason)
}

// IsOutOfCredit reports whether a provider's error says that the credit is spent, or that a cap on spending is reached.
func IsOutOfCredit(status int, reason string) bool {
	return status == http.StatusPaymentRequired || creditPattern().MatchString(reason)
}

func isOutage(status int, reason string) bool {
	if status >= http.StatusBadRequest {
		return status >= http.StatusInternalServerError || status == http.StatusRequestTimeout
	}
	return outagePattern().MatchString(reason)
}

// StatusOfExit returns the HTTP status of a limit or an outage that an exit code stands for,
// or 0. An exit code keeps only the low 8 bits of the status.
func StatusOfExit(code int) int {
	const statusOverloaded = 529
	for _, status := range []int{
		http.StatusPaymentRequired, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout, statusOverloaded,
	} {
		if status%256 == code {
			return status
		}
	}
	return 0
}
