package round

import (
	"strconv"
	"strings"
	"time"

	"github.com/stepseal/stepseal/handoff/contract"
	"github.com/stepseal/stepseal/handoff/shell"
	"github.com/stepseal/stepseal/session/api"
)

// commandLine returns the command that asks for a run with these parameters. It leaves out
// --yes, because the user may have other unsealed work by the time that they use it.
func commandLine(params api.RunParams) string {
	words := []string{"stepseal", "run"}
	add := func(flag, value string) {
		if value != "" && value != "0" {
			words = append(words, flag, shell.Quote(value))
		}
	}
	add("--planner", string(params.Planner))
	add("--executor", string(params.Executor))
	add("--auditor", string(params.Auditor))
	add("--rounds", strconv.Itoa(params.Rounds))
	add("--attempts", strconv.Itoa(params.Attempts))
	add("--parallel", strconv.Itoa(params.Parallel))
	add("--budget-usd", strconv.FormatFloat(params.BudgetUSD, 'f', -1, 64))
	add("--timeout", durationArgument(params.Timeout))
	add("--turn-timeout", durationArgument(params.TurnTimeout))
	add("--sandbox", params.Sandbox)
	add("--on-limit", params.OnLimit)
	return strings.Join(words, " ")
}

func durationArgument(d contract.Duration) string {
	if d == 0 {
		return ""
	}
	return time.Duration(d).String()
}
